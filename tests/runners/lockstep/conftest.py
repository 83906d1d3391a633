from tests.executors.fixtures import executor  # noqa: F401
