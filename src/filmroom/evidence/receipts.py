"""`manifest.jsonl`: one line, which the official CLI calls a receipt, for each downloaded file."""

import threading
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from filmroom._util.files import write_atomically
from filmroom.wire.artifacts import Receipt, SelectorReceipt

LOG_NAME = "manifest.jsonl"

AnyReceipt = Receipt | SelectorReceipt


class ReceiptLog:
    """Appends each receipt as it comes, unless the log already says the same.

    Opening it repairs it: lines that are not receipts, such as one cut by a kill, are moved to
    `manifest.jsonl.damaged`. Any thread may add.
    """

    def __init__(self, folder: Path) -> None:
        path = folder / LOG_NAME
        self._current: dict[str, AnyReceipt] = {}
        self._lock = threading.Lock()
        if path.exists():
            self._read_and_repair(path)
        self._file = path.open("ab")

    def current(self, artifact_id: str) -> Receipt | None:
        """Returns the last receipt of a file."""
        receipt = self._current.get(artifact_id)
        return receipt if isinstance(receipt, Receipt) else None

    def add(self, receipt: AnyReceipt) -> None:
        """Appends a receipt and flushes it, so that a kill cannot lose it."""
        with self._lock:
            if self._current.get(_key(receipt)) != receipt:
                self._file.write(receipt.model_dump_json().encode() + b"\n")
                self._file.flush()
                self._current[_key(receipt)] = receipt

    def close(self) -> None:
        """Closes the file."""
        with self._lock:
            self._file.close()

    def _read_and_repair(self, path: Path) -> None:
        adapter: TypeAdapter[AnyReceipt] = TypeAdapter(
            Annotated[AnyReceipt, Field(discriminator="kind")]
        )
        data = path.read_bytes()
        valid, damaged = [], []
        for line in data.splitlines():
            try:
                receipt = adapter.validate_json(line)
            except ValidationError:
                damaged.append(line + b"\n")
            else:
                valid.append(line + b"\n")
                self._current[_key(receipt)] = receipt
        if damaged:
            with path.with_name(f"{LOG_NAME}.damaged").open("ab") as aside:
                aside.writelines(damaged)
        if (repaired := b"".join(valid)) != data:
            write_atomically(path, repaired)


def _key(receipt: AnyReceipt) -> str:
    return receipt.artifact_id if isinstance(receipt, Receipt) else f"selector {receipt.id}"
