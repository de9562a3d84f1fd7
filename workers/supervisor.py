"""Several roles under one command: a child process for each, in our process group."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from ..services.telemetry.log import log

_LOOK_SECONDS = 0.2
_RESTART_SECONDS = 2.0
_WRONG_SETTING = 2
_SUPERVISOR_VARIABLE = "_TICKETSEG_SUPERVISOR_PID"


def supervise(command: Sequence[str], roles: Sequence[str], grace_seconds: float) -> int:
    """Runs `command ROLE` for each role until SIGTERM, and returns the exit status.

    A role that dies is started again. One that cannot work with its settings stops them all.
    """
    signals: list[int] = []

    def start(role: str) -> subprocess.Popen[bytes]:
        environment = os.environ | {_SUPERVISOR_VARIABLE: str(os.getpid())}
        return subprocess.Popen([*command, role], stdin=subprocess.DEVNULL, env=environment)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _frame: signals.append(received))
    children = [start(role) for role in roles]
    restart_at: dict[int, float] = {}
    try:
        while not signals:
            for index, child in enumerate(children):
                if child.poll() is None:
                    continue
                if child.returncode == _WRONG_SETTING:
                    return _WRONG_SETTING
                if index not in restart_at:
                    log.error("a role ended, and starts again", child=roles[index], status=child.returncode)
                    restart_at[index] = time.monotonic() + _RESTART_SECONDS
                elif time.monotonic() >= restart_at[index]:
                    children[index] = start(roles[index])
                    del restart_at[index]
            time.sleep(_LOOK_SECONDS)
        return 0
    finally:
        _stop(children, grace_seconds)


def is_supervised() -> bool:
    return _SUPERVISOR_VARIABLE in os.environ


def end_with_supervisor() -> None:
    """In a child: a supervisor that is killed must leave no role running that nobody watches."""
    supervisor = os.environ.pop(_SUPERVISOR_VARIABLE)

    def watch() -> None:
        while os.getppid() == int(supervisor):
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="supervisor", daemon=True).start()


def _stop(children: Sequence[subprocess.Popen[bytes]], grace_seconds: float) -> None:
    deadline = time.monotonic() + grace_seconds + 1  # a role ends itself when its time is up
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            log.warning("a role did not stop in time, and is killed", child_pid=child.pid)
            child.kill()
            child.wait()
