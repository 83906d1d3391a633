"""`filmroom view`: the lab in a browser."""

from typing import Annotated

import typer

from filmroom.cli.common import LabOption, named_lab
from filmroom.cli.hosted.serving import stopping_on_signals, wait_for_ever
from filmroom.cli.text import note

app = typer.Typer()


@app.command(epilog="Example: filmroom view --port 8080")
def view(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    open_browser: Annotated[bool, typer.Option(help="Open the address in a browser.")] = True,
    lab: LabOption = None,
) -> None:
    """Browse the lab: its games, the moments behind each number, and its tests as they run.

    It prints its address, which only this machine can open. A campaign may run meanwhile.
    """
    import gc
    import logging
    import webbrowser

    from filmroom.web import viewing

    hosted = bool(context.find_root().params.get("hosted"))
    with stopping_on_signals(), viewing(named_lab(context, lab), port, hosted=hosted) as url:
        gc.freeze()  # or every full collection walks all that was imported, in mid-request
        print(url, flush=True)
        note("Press Ctrl-C when you are done.")
        if open_browser:
            webbrowser.open(url)
        try:
            wait_for_ever()
        finally:
            logging.disable()  # a page that is cut short would print a traceback
