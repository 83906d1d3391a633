"""The built-in engine: Python policies playing on the kernel."""
