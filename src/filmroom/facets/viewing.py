"""The report and the replay viewer."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.facets.parts import Parts
from filmroom.files import write_atomically

if TYPE_CHECKING:
    pass


class ViewingFacet(Parts):
    """What is opened in a browser."""

    def report(self) -> Path:
        """Writes the HTML report and FINDINGS.md, and returns the report's path."""
        from filmroom.report.page import report_html

        path = self.root / "reports" / "report.html"
        write_atomically(path, report_html(self.root.name, self._record, self._warehouse))
        self._write_findings()
        return path
