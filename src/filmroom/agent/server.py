"""The MCP server: one tool for each operation, and errors that the agent can read."""

import inspect
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from filmroom._util.version import VERSION
from filmroom.agent import experiments, study
from filmroom.agent.results import as_text
from filmroom.errors import FilmroomError
from filmroom.lab import Lab

_INSTRUCTIONS = (
    "A lab for improving a Coworld policy. Start with `status`. To learn why a policy loses, use "
    "`diagnose`, `survey`, `patterns` and `plot`. To learn whether a change helps, register "
    "a hypothesis and test it; `compare` only explores. Report effects with their intervals."
)


def server_for(root: Path) -> MCPServer[Any]:
    """A server for the lab in that folder."""
    server: MCPServer[Any] = MCPServer(
        "filmroom", instructions=_INSTRUCTIONS, version=VERSION, log_level="WARNING"
    )
    one_at_a_time = threading.Lock()
    writing = (*study.WRITING_TOOLS, *experiments.TOOLS)
    for operations, reads_only in ((study.TOOLS, True), (writing, False)):
        for operation in operations:
            server.add_tool(
                _tool(operation, root, one_at_a_time),
                description=inspect.getdoc(operation),
                annotations=ToolAnnotations(read_only_hint=reads_only),
                structured_output=False,
            )
    return server


def _tool(operation: Callable[..., Any], root: Path, lock: threading.Lock) -> Callable[..., Any]:
    """The operation without its first parameter, the lab, which is opened afresh for each call."""

    @wraps(operation)
    def tool(**arguments: Any) -> Any:
        try:
            with lock, Lab(root) as lab:
                result = operation(lab, **arguments)
        except (FilmroomError, OSError) as error:
            raise ToolError(str(error)) from None
        return list(result) if isinstance(result, tuple) else as_text(result)

    signature = inspect.signature(operation)
    parameters = list(signature.parameters.values())[1:]
    tool.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return tool
