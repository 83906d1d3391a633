"""A process of the pool: runs jobs from its parent until the connection closes."""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from filmroom.errors import describe
from filmroom.executors.protocol import Failure


def serve(connection: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            function, job = connection.recv()
            try:
                result = function(job)
            except Exception as error:
                result = Failure(describe(error))
            connection.send(result)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
