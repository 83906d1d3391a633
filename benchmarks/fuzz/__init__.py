"""Structure-aware fuzzing of the parsers that read strangers' files. See docs/limits.md."""
