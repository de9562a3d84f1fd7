"""The roles: each wires a stage to its servers, in a process of its own."""

from functools import partial
from importlib import import_module

from ...services.settings import Settings

ROLES = {
    "ingest": "reads ticket events from Kafka into the database",
    "dispatch": "leases waiting parts in batches, hands their ids to Celery, and runs retention and purges",
    "segment": "runs the model, and commits spans with their routed events",
    "relay": "sends routed events from the outbox to Kafka",
    "logs": "groups errors, learns log templates and raises alerts",
    "retrieval": "keeps the search index, and suggests answers for new tickets",
}
"""Each has a module of its name here, with `run(context)`. It is imported only by the process that plays it."""


def run_role(name: str, settings: Settings) -> int:
    """Plays a role until SIGTERM. Returns the exit status."""
    from ...schemas.errors import SettingError
    from ...services.connection import open_database
    from ...services.context import Context, StoppedError
    from ...services.telemetry import metrics
    from ...services.telemetry.log import configure_logging, log
    from ...storage.db import schema

    configure_logging(settings.log_level, name)
    metrics.record_as(name)
    try:
        with open_database(settings, unattended=True) as database:
            context = Context(settings, database)
            context.stop_on_signals()
            context.retry(partial(schema.check, database))
            log.info("started")
            import_module(f"{__name__}.{name}").run(context)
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
