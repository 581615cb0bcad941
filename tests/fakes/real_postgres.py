"""A real PostgreSQL server of our own, on loopback, gone when the block ends."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def _programs():
    # Debian keeps them off the PATH.
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = next(filter(None, found), None)
    if initdb is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PostgreSQL's server programs are not installed")
    return Path(initdb).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def real_postgres():
    """Gives the URL of an empty database."""
    programs, port, password = _programs(), free_port(), secrets.token_hex(8)
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        data, password_file = Path(folder, "data"), Path(folder, "password")
        password_file.write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(password_file, user)

        def run(program, *arguments):
            command = [programs / program, "-D", data, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        access = ("-U", "greenroute", "-A", "password", f"--pwfile={password_file}")
        run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        with (data / "postgresql.conf").open("a") as configuration:
            configuration.write(
                f"listen_addresses = '127.0.0.1'\nport = {port}\n"
                "unix_socket_directories = ''\nfsync = off\n"
                # Far from UTC, to catch any date that depends on the server's zone.
                "timezone = 'Pacific/Kiritimati'\n"
            )
        run("pg_ctl", "start", "--wait", "-l", Path(folder, "log"))
        try:
            yield f"postgresql://greenroute:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
