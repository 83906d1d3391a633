"""`filmroom mcp`: the lab as tools for a coding agent."""

import typer

from filmroom.cli.common import LabOption, open_lab

app = typer.Typer()


@app.command(epilog="Example: filmroom mcp --lab my-lab")
def mcp(context: typer.Context, lab: LabOption = None) -> None:
    """Serve the lab's operations to a coding agent, over standard input and output."""
    from filmroom._util.extras import require_extra

    require_extra("mcp", "mcp")
    from filmroom.agent.server import server_for

    server_for(open_lab(context, lab).root).run("stdio")
