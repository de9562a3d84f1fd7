"""`ticketseg mask`: today's masking for what is stored."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer

from ....schemas.routed import ticket_name
from ....services.context import Context
from ....services.telemetry.log import configure_logging
from ..database import opened
from ..options import DatabaseFlag, DeviceFlag, FormatFlag, ModelFlag, with_read_flags
from ..output import counted, progress, report
from .erase import purge_files


@partial(with_read_flags, prefix="mask_")
def mask(
    read: dict[str, Any],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the tickets, and change nothing.")] = False,
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
) -> None:
    """Mask the secrets in stored tickets and articles, by the present rules and settings. It cannot be undone.

    Use it after an upgrade or after turning on more masking. The changed parts are segmented again: by the workers if
    Redis is set, and otherwise by this command.
    """
    # Late, so that --help need not wait for the pipeline.
    from ....services.pipeline.local import LocalPipeline
    from ....services.privacy.masking import MaskCounts, mask_stored

    def show(name: tuple[str, str]) -> None:
        if dry_run:
            report(output, ticket_name(*name), {"source": name[0], "ticket_id": name[1]})

    configure_logging("error", "mask")
    done = MaskCounts()
    with (
        opened(db, model=model, device=device, read=read) as access,
        progress(lambda: f"{counted(done.checked_tickets, 'ticket')} checked", shown=not dry_run),
    ):
        mask_stored(access.database, access.settings.read, done, show, dry_run=dry_run)
        if not dry_run and access.settings.redis_url is None:
            LocalPipeline(Context(access.settings, access.database)).finish()
        purged = not dry_run and purge_files(access)
    found = f"{done.masked_tickets:,} of {counted(done.checked_tickets, 'ticket')}"
    text = f"{'Would mask' if dry_run else 'Masked'} {found}, and {counted(done.masked_articles, 'article')}."
    report(output, text, asdict(done) | {"dry_run": dry_run, "purged": purged})
