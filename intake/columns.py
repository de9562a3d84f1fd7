"""Which column of an export, or key of a plain JSON record, holds which field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..schemas.errors import BadInputError

# For each field, its names from the surest to the least sure. Names that `|` joins are equally sure.
_NAMES = {
    "ticket_id": "ticketid|issueid|vorgangsid sysid id caseid|requestid|incidentid",
    "ticket_key": "ticketkey|issuekey|vorgangsschlüssel ticketnumber|ticketno|ticketnr|ticketnummer|issuenumber "
    "casenumber|incidentnumber key number nummer ticket #",
    "part_id": "partid commentid",
    "subject": "subject|ticketsubject summary title shortdescription betreff|zusammenfassung|titel",
    "body": "description|body|ticketdescription|issuedescription|ticketbody|beschreibung "
    "text|message|content|details|commentbody|descriptiontext|bodytext",
    "body_format": "bodyformat format",
    "created_at": "createdat created createdtime|createddate|createdon|datecreated|creationdate|syscreatedon "
    "openedat|opened|requested|erstellt date",
    "updated_at": "updatedat updated sysupdatedon lastupdated|lastupdatetime|updatedon|updateddate|updatedtime "
    "lastmodified|modified|modifiedat|latestupdate|aktualisiert",
    "status": "statuscategory status ticketstatus state",
    "url": "url ticketurl link",
    "internal": "internal private isprivate",
    "public": "public ispublic",
    "author_role": "authorrole",
    "deleted": "deleted isdeleted",
    "attachments": "attachments",
}
_REPEATABLE = {
    **dict.fromkeys(("tags", "tag", "labels", "label", "stichwörter"), "tags"),
    **dict.fromkeys(("comment", "comments", "additionalcomments", "commentsandworknotes", "kommentar"), "replies"),
    **dict.fromkeys(("answers", "replies"), "replies"),
    **dict.fromkeys(("worknotes", "internalnotes"), "notes"),
}
_ATTRIBUTES = {
    **{name: name for name in ("product", "project", "type", "priority", "severity", "category", "subcategory")},
    **{name: name for name in ("customer", "organization", "company", "brand", "group", "resolution", "version")},
    **dict.fromkeys(("component", "components"), "components"),
    "projectkey": "project",
    "issuetype": "type",
    "tickettype": "type",
    "assignmentgroup": "group",
}
_RANKS = {
    name: (field, rank)
    for field, names in _NAMES.items()
    for rank, equals in enumerate(names.split())
    for name in equals.split("|")
}
_CUSTOM_FIELD = re.compile(r"custom field \((.+)\)", re.IGNORECASE)
_NOT_IN_NAME = re.compile(r"[\W_]+")
_JIRA_NAMES = frozenset(("issuekey", "vorgangsschlüssel"))


@dataclass(frozen=True, slots=True)
class Columns:
    """Indexes into a row."""

    headers: tuple[str, ...]
    single: dict[str, int]
    repeated: dict[str, list[int]]
    attributes: dict[str, list[int]]
    rivals: dict[str, list[int]]
    """Columns that have an equal claim to one field."""
    is_jira: bool
    is_servicenow: bool

    @property
    def recognised(self) -> int:
        return len(self.single) + len(self.repeated) + len(self.attributes)

    def check_unambiguous(self) -> None:
        for field, noun in (("ticket_id", "id"), ("body", "body")):
            if field in self.rivals:
                names = " or ".join(f'"{self.headers[index].strip()}"' for index in self.rivals[field])
                raise BadInputError(f"no clear {noun} column: it may be {names}; pass --{noun}-column")


def plain_name(header: str) -> str:
    """The same for `Ticket ID`, `ticket_id` and `ticketId`."""
    return _NOT_IN_NAME.sub("", header).casefold() or header.strip()


@lru_cache(maxsize=64)
def find_columns(
    headers: tuple[str, ...], id_column: str | None, subject_column: str | None, body_column: str | None
) -> Columns:
    """A column that an option names takes the place of the usual ones."""
    names = [plain_name(header) for header in headers]
    chosen = {"ticket_id": id_column, "subject": subject_column, "body": body_column}
    claims: dict[str, dict[int, list[int]]] = {}
    repeated: dict[str, list[int]] = {}
    attributes: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if fields := [field for field, column in chosen.items() if column and plain_name(column) == name]:
            for field in fields:
                claims.setdefault(field, {0: [index]})
        elif name in _RANKS and not chosen.get(_RANKS[name][0]):
            field, rank = _RANKS[name]
            claims.setdefault(field, {}).setdefault(rank, []).append(index)
        elif name in _REPEATABLE:
            repeated.setdefault(_REPEATABLE[name], []).append(index)
        elif attribute := _attribute(headers[index], name):
            attributes.setdefault(attribute, []).append(index)
    best = {field: by_rank[min(by_rank)] for field, by_rank in claims.items()}
    if "ticket_id" not in best and "ticket_key" in best and not id_column:
        best["ticket_id"] = best["ticket_key"]
    return Columns(
        headers=headers,
        single={field: indexes[0] for field, indexes in best.items()},
        repeated=repeated,
        attributes=attributes,
        rivals={field: indexes for field, indexes in best.items() if len(indexes) > 1},
        is_jira=not _JIRA_NAMES.isdisjoint(names),
        is_servicenow=_is_servicenow(names),
    )


def _attribute(header: str, name: str) -> str | None:
    custom = _CUSTOM_FIELD.fullmatch(header.strip())
    return custom[1] if custom else _ATTRIBUTES.get(name)


def _is_servicenow(names: Sequence[str]) -> bool:
    return "sysid" in names or ("shortdescription" in names and "number" in names)
