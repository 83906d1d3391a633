"""Reports on a lab: the HTML report, FINDINGS.md, the status and replay pages."""
