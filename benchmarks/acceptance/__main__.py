"""Entry point of `python -m benchmarks.acceptance`."""

from benchmarks.acceptance.command import main

raise SystemExit(main())
