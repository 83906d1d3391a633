"""Usage: python -m tests.docs.refresh

Runs the tutorial, and rewrites its output, its pictures and the verdict in the README.
The screenshots need Chromium on the PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.docs.tutorial import PICTURES, ROOT, Terminal, pages_as_run

_NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND"


def screenshot(chromium: str, address: str, picture: Path, width: int, height: int) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[_NO_NETWORK])
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(address, wait_until="networkidle")
        page.screenshot(path=picture)


def save_pictures(terminal: Terminal, chromium: str) -> None:
    for name, pattern in PICTURES.items():
        [source], picture = terminal.folder.glob(pattern), ROOT / "docs/images" / name
        if source.suffix == ".png":
            shutil.copyfile(source, picture)
        elif source.parent.name == "replays":
            moment = "#tick={TICK}&seat={SLOT}".format_map(terminal.example())
            screenshot(chromium, source.as_uri() + moment, picture, 1360, 820)
        else:
            screenshot(chromium, source.as_uri(), picture, 1100, 665)
        print(f"Wrote {picture.relative_to(ROOT)}")


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if sys.argv[1:] or not chromium:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        terminal = Terminal(Path(home))
        for page, text in pages_as_run(terminal).items():
            page.write_text(text)
            print(f"Wrote {page.relative_to(ROOT)}")
        save_pictures(terminal, chromium)


if __name__ == "__main__":
    main()
