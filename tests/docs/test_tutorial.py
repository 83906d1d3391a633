"""The tutorial and the README show what their commands really print."""

import pytest

from tests.docs.tutorial import PICTURES, Terminal, masked, pages_as_run

REMEDY = "If the new output is right, run: python -m tests.docs.refresh"


@pytest.mark.slow
def test_the_commands_print_what_the_pages_show_and_make_their_pictures(tmp_path):
    terminal = Terminal(tmp_path)
    for page, text in pages_as_run(terminal).items():
        assert masked(text) == masked(page.read_text()), f"{page.name} differs. {REMEDY}"
    assert [
        name for name, source in PICTURES.items() if not any(terminal.folder.glob(source))
    ] == []
