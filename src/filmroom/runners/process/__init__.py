"""Playing a game and its players as plain processes, by Coworld's runtime contract."""

from filmroom.runners.process.runner import ProcessRunner, check_process_policy

__all__ = ["ProcessRunner", "check_process_policy"]
