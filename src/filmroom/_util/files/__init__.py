"""Reading users' files within size limits, and writing files atomically."""

from filmroom._util.files.disk import read_bytes, write_atomically
from filmroom._util.files.json_text import digest_of, parse_json, read_json
from filmroom._util.files.removal import remove
from filmroom._util.files.text import decode_text, read_text
from filmroom._util.files.toml_text import read_toml

__all__ = [
    "decode_text",
    "digest_of",
    "parse_json",
    "read_bytes",
    "read_json",
    "read_text",
    "read_toml",
    "remove",
    "write_atomically",
]
