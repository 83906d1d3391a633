"""Running other programs: each in its own process group, and never left behind."""

from filmroom._util.processes.supervisor import (
    Invocation,
    StartError,
    Supervisor,
    describe_exit,
    run_program,
)

__all__ = ["Invocation", "StartError", "Supervisor", "describe_exit", "run_program"]
