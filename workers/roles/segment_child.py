"""The process that holds the model. It starts afresh, so it takes its settings from the environment."""

import faulthandler
import gc
import os
import threading
import time
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TextIO

from ...schemas.errors import SettingError, UnavailableError
from ...services.connection import open_for_worker
from ...services.context import Context
from ...services.pipeline.batch_limits import StuckError
from ...services.pipeline.inference import DeviceError, DeviceNotice, failure_of
from ...services.pipeline.stages.segment import Segment, load_model
from ...services.settings import load_settings
from ...services.telemetry import metrics
from ...services.telemetry.log import configure_logging, log
from .. import celery
from .segment import CANNOT_START, DEVICE_STATE_VARIABLE, STACK_FILE_VARIABLE

_WORKED = "worked"
_RETRY_SECONDS = 5.0
_BROKEN_DEVICE = 3

_busy = threading.RLock()


@cache
def _stage() -> Segment:
    """Returns only once the model has segmented a known good text, so that a broken device takes no batch.

    A CUDA error stays for the life of its process. So on any failure this one ends, and Celery starts the next.
    """
    settings = load_settings()
    configure_logging(settings.log_level, "segment")
    metrics.record_as("segment")
    stack_file = _open_stack_file()
    context = Context(settings, open_for_worker(settings))
    state = Path(os.environ[DEVICE_STATE_VARIABLE])
    earlier = state.read_text()  # empty for the first child
    if earlier not in {"", _WORKED}:
        DeviceNotice(context.database, settings).report_broken(earlier)
        time.sleep(_RETRY_SECONDS)
    state.write_text("the model's process hangs or dies as it loads, or on a known good text")
    try:
        segmenter = load_model(settings)
        stage = Segment(context, segmenter, stack_file)
        stage.check_device()
    except Exception as error:
        # What has loaded before is no wrong setting: a GPU that has failed may also be missing.
        if not (earlier or isinstance(error, UnavailableError)):
            raise
        state.write_text(failure_of(error))
        os._exit(_BROKEN_DEVICE)
    state.write_text(_WORKED)
    gc.collect()
    gc.freeze()  # else each full collection stops a batch to search all of torch
    log.info("model loaded", model_version=segmenter.version)
    threading.Thread(target=_beat_while_idle, args=[stage], name="heartbeat", daemon=True).start()
    return stage


def _open_stack_file() -> TextIO:
    """The interpreter writes a stack as plain text, which has no place among JSON lines."""
    path = Path(os.environ[STACK_FILE_VARIABLE])
    if path.exists() and (stack := path.read_text(errors="replace")):
        # The main thread comes last, and each thread's innermost frame first.
        lines = [line.strip() for thread in stack.split("\n\n") for line in thread.splitlines()[:10]]
        log.error("the model's process hung or crashed", stack=lines[-20:])
    file = path.open("w")
    faulthandler.enable(file)
    return file


def _beat_while_idle(stage: Segment) -> None:
    """During a batch the stage beats, so that a batch that hangs is not covered up."""
    while True:
        with _busy:
            if stage.is_idle:
                metrics.beat()
        time.sleep(1)


def _start() -> None:
    try:
        _stage()
        return
    except SettingError as error:
        log.error("cannot work", reason=str(error))
    except Exception:  # noqa: BLE001 - Celery would swallow it
        log.exception("crashed")
    os.kill(os.getppid(), CANNOT_START)
    os._exit(2)


def _process(lease_id: int) -> None:
    """On a GPU the task ends before its lease does. Nothing rests on it, as the database knows what is unfinished."""
    with _busy:
        _stage().begin(lease_id).add_done_callback(partial(_ended, lease_id))


def _ended(lease_id: int, work: Future[int]) -> None:
    try:
        work.result()
    except DeviceError:
        with _busy:
            _stage().close()
            os._exit(_BROKEN_DEVICE)
    except StuckError:
        pass  # the stage has said so, and its parts wait again
    except Exception:  # noqa: BLE001 - Celery would log its message; the lease expires by itself
        log.exception("a batch failed", lease=lease_id)


def _end(interrupted: bool) -> None:
    """The leases in hand get the time that a task would get: until the parent interrupts this process."""
    with _stage() as stage:
        if not interrupted:
            stage.wait()


celery.register(_start, _process, _end)
