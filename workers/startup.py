"""Starting and ending the process of one role."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

from ..schemas.errors import SettingError
from ..services.connection import check_database, open_for_worker
from ..services.context import Context, StoppedError
from ..services.pipeline.stages import STAGES, Entry
from ..services.settings import Settings
from ..services.telemetry import metrics
from ..services.telemetry.log import configure_logging, log
from . import roles


def module_of(entry: Entry) -> str:
    own = f"{roles.__name__}.{entry.name}"
    return own if find_spec(own) else f"{roles.__name__}.consumer"


def run_role(name: str, settings: Settings) -> int:
    """Runs until SIGTERM, and returns the exit status."""
    (entry,) = (entry for entry in STAGES if entry.name == name)
    configure_logging(settings.log_level, name)
    metrics.record_as(name)
    try:
        with open_for_worker(settings) as database:
            context = Context(settings, database)
            context.stop_on_signals()
            context.retry(partial(check_database, database))
            log.info("started")
            import_module(module_of(entry)).run(context, entry)
    except StoppedError:
        pass
    except SettingError as error:
        log.error("cannot work", reason=str(error))
        return 2
    except Exception:  # noqa: BLE001 - the default report would quote the exception's message
        log.exception("crashed")
        return 1
    log.info("stopped")
    return 0
