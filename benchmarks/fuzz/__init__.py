"""Structure-aware fuzzing of the parsers that read untrusted files. See docs/limits.md."""
