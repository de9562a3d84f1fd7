"""The command line: `up`, `down` and `kill`."""

import argparse
import os
import shlex
from pathlib import Path

from .kafka import Kafka
from .opensearch import OpenSearch
from .postgres import Postgres
from .programs import MissingError, ServiceError, locked, say
from .redis import Redis
from .sandbox import STATE_FILE, Sandbox
from .server import Server

_SERVERS: dict[str, type[Server]] = {kind.name: kind for kind in (Kafka, Postgres, Redis, OpenSearch)}
_DEFAULT_NAMES = ("kafka", "postgres", "redis")
_DESCRIPTION = f"""Real servers on free loopback ports, with their data and logs in DIR.

  up DIR [NAME...]    start those that are not running, wait until they answer, and print their settings:
                      eval "$(deploy/local-services up DIR)"
  down DIR [NAME...]  stop them; their data and ports are kept for the next `up`
  kill DIR NAME...    end them with SIGKILL

NAME is one of {", ".join(_SERVERS)}. Without one, `up` starts all but OpenSearch and `down` stops all.
Exit status: 1 a server failed, 2 a wrong call, 3 a program is missing and could not be installed."""


def main() -> int:
    arguments = _parse_arguments()
    folder: Path = arguments.folder.resolve()
    os.umask(0o022)  # what root installs must be readable by the accounts that its servers run as
    try:
        if arguments.action == "up":
            _up(folder, arguments.names or list(_DEFAULT_NAMES), secure=arguments.secure)
        else:
            _end(folder, arguments.names or list(_SERVERS), gently=arguments.action == "down")
    except (ServiceError, OSError) as error:
        say(str(error))
        return 3 if isinstance(error, MissingError) else 1
    return 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=_DESCRIPTION, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["up", "down", "kill"])
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", default=[])
    parser.add_argument(
        "--secure", action="store_true", help="for a new DIR: TLS and passwords for Kafka (SCRAM), Redis and PostgreSQL"
    )
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.names if name not in _SERVERS]:
        parser.error(f"no server is called {unknown[0]}; choose from {', '.join(_SERVERS)}")
    if arguments.action == "kill" and not arguments.names:
        parser.error("name the server to kill")
    return arguments


def _up(folder: Path, names: list[str], *, secure: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / "services.lock"):
        sandbox = Sandbox.load(folder) if (folder / STATE_FILE).exists() else Sandbox.create(folder, secure=secure)
        if secure and not sandbox.secure:
            raise ServiceError(f"{folder} was made without --secure; use a new folder")
        servers = [_SERVERS[name](sandbox) for name in names]
        new = [server for server in servers if not server.is_running()]
        try:
            for server in new:
                server.start()
            for server in servers:
                server.wait_until_ready()
        except BaseException:
            for server in new:
                server.stop()
            raise
    for server in servers:
        for name, value in server.variables().items():
            print(f"export {name}={shlex.quote(value)}")


def _end(folder: Path, names: list[str], *, gently: bool) -> None:
    if not (folder / STATE_FILE).exists():
        say(f"no servers were started in {folder}")
        return
    with locked(folder / "services.lock"):
        for name in names:
            server = _SERVERS[name](Sandbox.load(folder))
            if gently:
                server.stop()
            else:
                server.kill()
