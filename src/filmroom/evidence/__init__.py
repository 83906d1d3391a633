"""Watching batches and downloading their evidence, from any platform.

Each module is imported by name, so that a command loads only what it uses:

- `collect`: episodes as ready folders, as they finish. Most callers need only this.
- `watch`, `checkpoint`: follow the change feed.
- `download`, `index`, `unpack`: fetch the files, list them, and make a folder per episode.
- `receipts`: the outcome of each file's download, which the official CLI calls its receipt.
- `selection`: reads that take any number of ids.
"""
