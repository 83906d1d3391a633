"""A PostgreSQL and an S3 server on free loopback ports, for tests and benchmarks."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

PASSWORD = "pg-secret-1234"
BUCKET = "episodes"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "TESTKEYID", "AWS_SECRET_ACCESS_KEY": "s3-secret-1234"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_folder():
    """Where PostgreSQL's programs are, if it is installed. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


@contextmanager
def _serving(command, is_ready, ending, **options):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 120
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read().decode()}")
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(ending)
            process.wait()


@contextmanager
def postgres_server(*, durable=False):
    """Gives a function that makes the address of a new, empty store. Its password is `PASSWORD`."""
    import psycopg

    programs, port = postgres_folder(), free_port()
    address = f"postgresql://filmroom@127.0.0.1:{port}/postgres"

    def execute(statement):
        with psycopg.connect(address, password=PASSWORD, autocommit=True) as connection:
            connection.execute(statement)
        return True

    def is_ready():
        with suppress(psycopg.OperationalError):
            return execute("SELECT 1")

    def new_store():
        schema = f"s{uuid.uuid4().hex}"
        execute(f"CREATE SCHEMA {schema}")
        return f"{address}?options=-csearch_path%3D{schema}"

    with tempfile.TemporaryDirectory(prefix="filmroom-postgres-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
            for path in (folder, f"{folder}/password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        first = ["-U", "filmroom", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        subprocess.run(
            [programs / "initdb", "-D", "data", *first, "--no-locale", "--no-sync"],
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        command += ["-k", "", "-c", f"fsync={'on' if durable else 'off'}"]
        with _serving(command, is_ready, signal.SIGQUIT, **options):
            yield new_store


@contextmanager
def s3_server():
    """Gives the environment that leads to moto's S3, which has the bucket `BUCKET`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    environment = S3_KEYS | {
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_REGION": "us-east-1",
        "AWS_SESSION_TOKEN": "",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def has_bucket():
        with suppress(httpx2.TransportError):
            return httpx2.put(f"{url}/{BUCKET}", trust_env=False, timeout=60).is_success

    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with _serving(command, has_bucket, signal.SIGKILL, env=os.environ | environment):
        yield environment
