"""`ticketseg resegment`: stored tickets through another model."""

from typing import TYPE_CHECKING, Annotated

import typer

from ....services.settings import Settings, load_settings
from ..options import DatabaseFlag, DeviceFlag, FormatFlag, ModelFlag
from ..output import complain, counted, for_people, printable, progress, write_json_lines

if TYPE_CHECKING:
    from ....storage.db.database import Database

_SHOWN_CHARS = 70


def resegment(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
) -> None:
    """Segment again what another model segmented. Safe to repeat.

    With Redis set, the workers do it, behind live tickets, so give them the model first. Otherwise this command does.
    """
    from ....model.catalog import describe
    from ....services.connection import open_database
    from ....services.context import Context
    from ....services.pipeline import resegmenting
    from ....services.pipeline.local import LocalPipeline
    from ....services.telemetry.log import configure_logging
    from ....storage.db import schema

    settings = load_settings({"database_url": db, "model": model, "device": device})
    configure_logging("error", "resegment")
    version = describe(settings.model).version
    with open_database(settings) as database:
        schema.check(database)
        if dry_run:
            _preview(database, settings, for_people(output))
            return
        queued, segmented = sum(resegmenting.queue_outdated(database, version)), 0
        if settings.redis_url is None:
            pipeline = LocalPipeline(Context(settings, database))
            with progress(lambda: f"{pipeline.progress.segmented_parts:,} of {counted(queued, 'part')} done"):
                pipeline.finish()
            segmented = pipeline.progress.segmented_parts
    if not for_people(output):
        write_json_lines([{"model_version": version, "queued": queued, "segmented": segmented}])
    elif settings.redis_url is None:
        print(f"Segmented {counted(segmented, 'part')} with {version}.")
    else:
        print(f"Queued {counted(queued, 'part')} for the workers; `ticketseg status` shows how far they are.")


def _preview(database: "Database", settings: Settings, as_text: bool) -> None:
    from ....services.pipeline import resegmenting
    from ....services.pipeline.stages.segment import load_model

    seen = changed = 0
    with progress(lambda: f"{counted(seen, 'part')} compared", shown=not as_text):
        for part in resegmenting.preview(database, load_model(settings)):
            seen += 1
            if not (part["removed"] or part["added"]):
                continue
            changed += 1
            if not as_text:
                write_json_lines([part])
                continue
            print(printable(f"{part['source']}:{part['ticket_id']} {part['part_id']}"))
            for sign, side in (("-", "removed"), ("+", "added")):
                for span in part[side]:
                    opening = " ".join(span["text"][:_SHOWN_CHARS].split())
                    print(printable(f"  {sign} {span['label']} {span['start']}-{span['end']}  {opening}"))
    complain(f"{changed:,} of {counted(seen, 'outdated part')} would change")
