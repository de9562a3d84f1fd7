"""Correcting as an agent does, on anything with a `database` and `settings`."""

from ticketseg.schemas.spans import Label, Mark
from ticketseg.services.queries.access import OPERATOR, Access
from ticketseg.services.queries.tickets import get_ticket
from ticketseg.services.tickets import corrections


def access_to(desk):
    return Access(desk.database, desk.settings, OPERATOR)


def read_part(desk, ticket_id="1", part_id="description"):
    return next(one for one in get_ticket(access_to(desk), "default", ticket_id)["parts"] if one["part_id"] == part_id)


def correct(desk, *marks, ticket_id="1", part_id="description", version=None):
    """Each mark is a start, an end and a label."""
    text_version = read_part(desk, ticket_id, part_id)["text_version"]
    marks = [Mark(start, end, Label(label)) for start, end, label in marks]
    return corrections.correct(access_to(desk), ("default", ticket_id, part_id), text_version, marks, version)


def drop_correction(desk, ticket_id="1", version=None):
    corrections.drop(access_to(desk), ("default", ticket_id, "description"), version)
