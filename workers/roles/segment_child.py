"""The process that holds the model. It starts afresh, so it takes its settings from the environment."""

import os
from functools import cache

from ...schemas.errors import SettingError
from .. import celery
from ..lifetime import Context, open_database
from ..logs import configure_logging, log
from ..settings import load_settings
from ..stages.segment import Segment, load_model
from .segment import CANNOT_START


@cache
def _stage() -> Segment:
    settings = load_settings()
    configure_logging(settings.log_level, "segment")
    segmenter = load_model(settings)
    log.info("model loaded", model_version=segmenter.version)
    return Segment(Context(settings, open_database(settings, unattended=True)), segmenter)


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
    try:
        _stage().process(lease_id)
    except Exception:  # noqa: BLE001 - Celery would log its message; the lease expires by itself
        log.exception("a batch failed", lease=lease_id)


celery.register(_start, _process)
