"""Finds the servers' programs, and installs those that it can."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

IS_ROOT = os.geteuid() == 0


class ServiceError(Exception):
    """A server did not start or stop."""


class MissingError(ServiceError):
    """A program is not on this machine and could not be installed."""


def say(message: str) -> None:
    print(f"local-services: {message}", file=sys.stderr, flush=True)


@contextmanager
def locked(path: Path) -> Generator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cache_folder() -> Path:
    # Root's home is closed to the accounts that its servers run as.
    base = "/var/cache" if IS_ROOT else os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(base) / "ticketseg"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def install(what: str, *command: str | Path) -> None:
    say(f"installing {what}")
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise MissingError(f"could not install {what}:\n{(done.stdout + done.stderr)[-2000:]}")


def program(name: str, debian_package: str, *, also_in: str | None = None) -> Path:
    """Finds a program on PATH or, newest first, in the folders that match the pattern `also_in`."""

    def find() -> Path | None:
        folders = sorted(Path("/").glob(also_in), reverse=True) if also_in else []
        found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))
        return Path(found) if found else None

    if not find() and IS_ROOT and shutil.which("apt-get"):
        with locked(cache_folder() / "apt.lock"):
            install("the package lists", "apt-get", "update")
            install(debian_package, "apt-get", "install", "--yes", "--no-install-recommends", debian_package)
    if found := find():
        return found
    raise MissingError(f"{name} is missing. On Debian or Ubuntu: sudo apt-get install {debian_package}")


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns a folder of the user's cache, which `fill` creates on first use."""
    folder = cache_folder() / name
    complete = folder / ".complete"
    with locked(cache_folder() / f"{name}.lock"):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            complete.touch()
    return folder


def conda_prefix(name: str, *packages: str) -> Path:
    """Returns a cached installation of conda-forge packages."""

    def fill(prefix: Path) -> None:
        if not shutil.which("micromamba"):
            raise MissingError(f"micromamba is missing. It installs {', '.join(packages)} from conda-forge")
        with locked(cache_folder() / "micromamba.lock"):  # all prefixes share its cache of packages
            install(name, "micromamba", "create", "--yes", "--quiet", "-p", prefix, "-c", "conda-forge", *packages)

    return cached(name, fill)
