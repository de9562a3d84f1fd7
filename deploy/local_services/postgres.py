"""PostgreSQL, from the system's packages."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .programs import IS_ROOT, program
from .sandbox import HOST, USER, write_private
from .server import Server, hand_over

_DATABASE = "ticketseg"
# Case folding beyond ASCII needs a UTF-8 locale; this is the one that each system always has.
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


class Postgres(Server):
    name = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    def launch(self) -> None:
        write_private(self.folder / "password", self.sandbox.password)
        kind = "hostssl" if self.sandbox.secure else "host"
        (self.folder / "hba.conf").write_text(f"{kind} all all {HOST}/32 scram-sha-256\n")
        if self.sandbox.secure:
            shutil.copy(self.sandbox.certificate, self.folder)
            shutil.copy(self.sandbox.key, self.folder)

        # Root's folders are often closed to the server's account. An open descriptor gives it this one folder
        # without changing who may enter those above.
        descriptor = os.open(self.folder, os.O_RDONLY)
        home = Path(f"/proc/self/fd/{descriptor}") if IS_ROOT else self.folder
        options: dict[str, Any] = {"cwd": "/", "pass_fds": [descriptor], **hand_over(self.folder, "postgres")}
        if not (self.folder / "data").exists():
            self._initialise(home, options)
        # The server is known to be dead, but its pid may be a zombie's, which it would take for a running twin.
        (self.folder / "data" / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in self._settings(home).items()]
        self.spawn([_tool("postgres"), "-D", home / "data", *settings], **options)
        os.close(descriptor)

    def answers(self) -> bool:
        command = [_tool("pg_isready"), "--quiet", "-h", HOST, "-p", str(self.port), "-U", USER, "-d", _DATABASE]
        return subprocess.run(command).returncode == 0

    def variables(self) -> dict[str, str]:
        url = f"postgresql://{USER}:{self.sandbox.password}@{HOST}:{self.port}/{_DATABASE}"
        if self.sandbox.secure:
            url += f"?sslmode=verify-full&sslrootcert={quote(str(self.sandbox.authority))}"
        return {"TICKETSEG_DATABASE_URL": url}

    def _initialise(self, home: Path, options: dict[str, Any]) -> None:
        # Built aside and renamed, so that an interrupted run leaves no half-made cluster.
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        login = [f"--username={USER}", f"--pwfile={home / 'password'}", "--auth=scram-sha-256"]
        self.run([_tool("initdb"), "-D", home / "new", *login, "-E", "UTF8", f"--locale={_LOCALE}", "-N"], **options)
        create = [_tool("postgres"), "--single", "-D", home / "new", "postgres"]
        self.run(create, script=f"CREATE DATABASE {_DATABASE}\n", **options)
        (self.folder / "new").rename(self.folder / "data")

    def _settings(self, home: Path) -> dict[str, object]:
        settings: dict[str, object] = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "hba_file": home / "hba.conf",
            "max_connections": 300,
        }
        if self.sandbox.secure:
            certificate, key = home / self.sandbox.certificate.name, home / self.sandbox.key.name
            settings |= {"ssl": "on", "ssl_cert_file": certificate, "ssl_key_file": key}
        return settings


def _tool(name: str) -> Path:
    return program("initdb", "postgresql", also_in="usr/lib/postgresql/*/bin").resolve().with_name(name)
