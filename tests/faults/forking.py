"""Workers forked from one process that has done their imports, which are most of what a hundred restarts cost."""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from ticketseg.services.pipeline.stages import STAGES
from ticketseg.workers.startup import module_of

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        *map(module_of, STAGES),
        *(
            "ticketseg.console.cli.main",
            "ticketseg.storage.db.postgresql",
            "ticketseg.services.pipeline.stages.segment",
            "ticketseg.services.pipeline.stages.log_analysis",
        ),
        "ticketseg.services.delivery.note_writer",
        "ticketseg.services.privacy.upkeep",
        "ticketseg.analysis.search.tantivy_engine",
        "ticketseg.workers.overview",
        *("celery.apps.worker", "celery.concurrency.prefork", "kombu.transport.redis"),
    ]
)
_reaping = threading.Lock()  # an exit status can be read only once


class Forked:
    """Runs a script in a process group of its own, and is handled like a `Popen`."""

    def __init__(self, argv, environment, folder, log):
        self._process = _forks.Process(target=_become, args=(argv, environment, folder, log))
        self._status = None
        with _reaping:
            self._process.start()
        self.pid = self._process.pid
        with suppress(ProcessLookupError):
            while os.getpgid(self.pid) != self.pid:
                time.sleep(0.01)

    def poll(self):
        with _reaping:
            if self._status is None and (status := self._process.exitcode) is not None:
                self._status = status
                self._process.close()  # a thousand would use up the descriptors
            return self._status

    returncode = property(poll)

    def terminate(self):
        with suppress(ProcessLookupError):
            if self.poll() is None:  # or the id may be another's by now
                os.kill(self.pid, signal.SIGTERM)

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(f"worker {self.pid}", timeout)
            time.sleep(0.1)
        return self.poll()


def _become(argv, environment, folder, log):
    gc.freeze()  # searching what it inherited would copy every page
    gc.set_threshold(20_000)  # as the command does
    os.setpgid(0, 0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment, FAULT_FORKED="1")
    output = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
