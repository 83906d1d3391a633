from tests.executors.fixtures import executor  # noqa: F401
from tests.platform.backends import postgres, s3  # noqa: F401
