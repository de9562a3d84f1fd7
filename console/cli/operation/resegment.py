"""`ticketseg resegment`: stored tickets through another model."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from ....services.context import Context
from ....services.pipeline import resegmenting
from ....services.pipeline.models import model_version
from ....services.pipeline.stages import segment
from ....services.queries.access import operator_access
from ....services.settings import load_settings
from ....services.telemetry.log import configure_logging
from ..options import DatabaseFlag, DeviceFlag, FormatFlag, ModelFlag
from ..output import complain, counted, for_people, progress, report

_SHOWN_CHARS = 70


def resegment(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
) -> None:
    """Segment again the stored tickets whose spans came from another model or other error codes. It is safe to repeat.

    If Redis is set, the workers do it after the live tickets, so switch them to the new model first. Otherwise this
    command does it.
    """
    # Late, so that --help need not wait for the pipeline.
    from ....services.pipeline.local import LocalPipeline

    settings = load_settings({"database_url": db, "model": model, "device": device})
    configure_logging("error", "resegment")
    version = model_version(settings)
    with operator_access(settings) as access:
        if dry_run:
            _preview(resegmenting.preview(access.database, segment.load_model(settings)), output)
            return
        queued, segmented = sum(resegmenting.queue_outdated(access.database, version)), 0
        text = f"Queued {counted(queued, 'part')} for the workers; `ticketseg status` shows how far they are."
        if settings.redis_url is None:
            pipeline = LocalPipeline(Context(settings, access.database))
            with progress(lambda: f"{pipeline.progress.segmented_parts:,} of {counted(queued, 'part')} done"):
                pipeline.finish()
            segmented = pipeline.progress.segmented_parts
            text = f"Segmented {counted(segmented, 'part')} with {version}."
    report(output, text, {"model_version": version, "queued": queued, "segmented": segmented})


def _preview(parts: Iterable[dict[str, Any]], output: FormatFlag) -> None:
    seen = changed = 0
    with progress(lambda: f"{counted(seen, 'part')} compared", shown=not for_people(output)):
        for part in parts:
            seen += 1
            lines = [
                f"  {sign} {one['label']} {one['start']}-{one['end']}  {' '.join(one['text'][:_SHOWN_CHARS].split())}"
                for sign, side in (("-", "removed"), ("+", "added"))
                for one in part[side]
            ]
            if lines:
                changed += 1
                report(output, "\n".join([f"{part['source']}:{part['ticket_id']} {part['part_id']}", *lines]), part)
    complain(f"{changed:,} of {counted(seen, 'outdated part')} would change")
