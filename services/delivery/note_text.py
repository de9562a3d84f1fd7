"""What a note says. It is composed from the database when it is written, and stored nowhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Row

from ...connectors.messages import Inline, Message, Paragraph, Strong, link, paragraph, verbatim, with_links
from ...schemas.briefs import Software
from ...schemas.environments import Kind
from ...schemas.suggestions import BASIS_CAPTIONS, Result
from ...storage.delivery import errors, notes
from ...storage.delivery.errors import Spread
from ...storage.errors import choices
from ...storage.tickets import state
from ..briefs import stored as stored_briefs
from ..queries import suggestions
from ..queries.access import Access, Caller
from .own_notes import HEADING, signature
from .wording import counted, is_for, line, page_link, shortened, ticket_link

_MAX_ERRORS = 3
_MAX_TAGS = 5
_MAX_SUGGESTIONS = 5
_LINE_CHARS = 200
_FIX_CHARS = 700
_LONG_TICKET_CHARS = 2000
_MAX_EXCERPTS = 2
_EXCERPT_CHARS = 300
_TAG_CHARS = len("v1-24fcbb70aa")


@dataclass(frozen=True, slots=True)
class Draft:
    note: Message = ()
    """Empty if there is nothing to say."""
    tags: Sequence[str] = ()


def draft(access: Access, ticket_ref: int, purpose: str = notes.NEW) -> Draft:
    [ticket] = access.query(state.fields, [ticket_ref])
    author = _Author(access, ticket_ref, ticket["source"])
    if purpose == notes.NEW:
        errors_known, (likely, unlikely), brief = list(author.errors()), author.suggestions(), list(author.brief())
        said = [*errors_known, *likely, *unlikely, *brief] if errors_known or likely or brief else []
        tags = author.tags()
    else:
        said, tags = list(author.resolution(purpose.split()[1])), []
    note = [paragraph(Strong(HEADING)), *said, paragraph(signature(ticket["ticket_id"], purpose))]
    return Draft(note if said else (), tags)


class _Author:
    def __init__(self, access: Access, ticket_ref: int, source: str) -> None:
        self._access = access
        self._settings = access.settings
        self._ref = ticket_ref
        self._source = source
        self._account = access.settings.helpdesks.get(source)
        self._now = access.clock()
        self._pool = access.settings.audiences.pooled_with(source)
        # Internal text counts, as the note is private. But of errors, only this ticket's own words are shown.
        self._of_pool = replace(access, caller=Caller("a note", frozenset(self._pool), internal=True))
        self._groups = self._of_pool.query(errors.of_ticket, ticket_ref, self._now)

    def tags(self) -> list[str]:
        groups = self._groups if self._account and self._account.tags else ()
        return [f"ticketseg-{group.fingerprint[:_TAG_CHARS]}" for group in groups if not group.generic][:_MAX_TAGS]

    def errors(self) -> Iterator[Paragraph]:
        """Those with an analyst's word first, then the commonest."""
        known: list[tuple[list[Paragraph], Spread, Row[Any]]] = []
        with self._of_pool.read() as tx:
            for group in self._groups[: 10 * _MAX_ERRORS]:
                others, advice = errors.spread(tx, group.id, self._now, but_ticket=self._ref), list(self._advice(group))
                if advice or (others.tickets and not (group.muted or group.generic)):
                    known.append((advice, others, group))
        known.sort(key=lambda one: (not one[0], -one[1].tickets))
        for advice, others, group in known[:_MAX_ERRORS]:
            yield paragraph(Strong("Error:"), " ", line(group.title, _LINE_CHARS), *self._spread(group, others))
            yield from advice

    def resolution(self, fingerprint: str) -> Iterator[Paragraph]:
        """Nothing if the group has been reopened since, is back, or has lost this ticket."""
        ref = self._access.query(choices.group_ref, fingerprint)
        for group in self._groups:
            if group.id == ref and group.state == "resolved" and is_for(group.resolved_sources, self._pool):
                yield paragraph(Strong("Error:"), " ", line(group.title, _LINE_CHARS))
                yield from self._advice(group)

    def suggestions(self) -> tuple[list[Paragraph], list[Paragraph]]:
        """The likely ones with their fixes, and a line that only names the others."""
        stored = self._access.query(suggestions.of_tickets, [self._ref], self._settings.audiences).get(self._ref, [])
        least = self._account.min_confidence if self._account else 0
        likely: list[Paragraph] = []
        others: list[Inline] = []
        for result in list(filter(self._is_shown, stored))[:_MAX_SUGGESTIONS]:
            if result.confidence is None or round(result.confidence, 2) >= least:
                likely += self._suggestion(result)
            else:
                others += (", " if others else " ", self._cited(result), f" ({result.confidence:.0%})")
        return likely, [paragraph(Strong("Less likely:"), *others)] if others else []

    def brief(self) -> Iterator[Paragraph]:
        with self._access.read() as tx:
            if notes.public_chars(tx, self._ref) <= _LONG_TICKET_CHARS:
                return
            brief = stored_briefs.of_ref(tx, self._ref, self._settings, _FIX_CHARS)
        lists = {"Symptom": brief.symptom, "Tried": brief.tried, "Ask": brief.ask, "Errors": brief.errors}
        lines: list[Inline] = []
        for name, excerpts in lists.items():
            if text := " … ".join(line(one.text, _EXCERPT_CHARS) for one in excerpts[:_MAX_EXCERPTS]):
                lines += ("\n", Strong(f"{name}:"), f" {text}")
        if lines and brief.environment:
            software = ", ".join(map(_software, brief.environment))
            lines += ("\n", Strong("Environment:"), f" {line(software, _LINE_CHARS)}")
        if lines or brief.digest:
            yield paragraph(Strong("This ticket in brief:"))
            yield paragraph(*lines[1:] or [brief.digest], quoted=True)

    def _suggestion(self, result: Result) -> Iterator[Paragraph]:
        chance = None if result.confidence is None else f" ({result.confidence:.0%} likely the same problem)"
        if result.kind == "article":
            yield paragraph(Strong("Article:"), " ", self._cited(result), chance)
        else:
            subject = result.subject and f" {line(result.subject, _LINE_CHARS)}"
            basis = result.answer_basis and f"\n{BASIS_CAPTIONS[result.answer_basis]}:"
            yield paragraph(Strong("Similar ticket:"), " ", self._cited(result), subject, chance, basis)
        if result.answer:
            yield verbatim(shortened(result.answer.strip(), _FIX_CHARS))

    def _cited(self, result: Result) -> Inline:
        if result.kind == "article":
            return link(line(result.subject or result.ticket_id, _LINE_CHARS), result.url)
        return ticket_link(self._settings, result, within=self._source)

    def _is_shown(self, result: Result) -> bool:
        """The pools may have changed since it was stored."""
        may_cite = self._settings.audiences.may_cite(self._source, result.kind, result.source)
        return may_cite and result.helpful is not False

    def _spread(self, group: Row[Any], others: Spread) -> Iterator[Inline]:
        if others.since:
            count = f"{counted(others.tickets, 'other ticket')} {'has' if others.tickets == 1 else 'have'} this error"
            recent = f", {others.last_day:,} of them in the last day" if 0 < others.last_day < others.tickets else ""
            yield f"\n{count} since {_day(others.since, self._now)}{recent}."
        if "page_url" in self._settings.model_fields_set:  # the default is of no use on an agent's machine
            yield from (" ", page_link(self._settings, "See the error group", f"error?fingerprint={group.fingerprint}"))

    def _advice(self, group: Row[Any]) -> Iterator[Paragraph]:
        if group.state != "open" and is_for(group.resolved_sources, self._pool):
            version = f" in {group.resolved_in}" if group.resolved_in else ""
            is_back = group.state == "regressed"
            yield paragraph(
                f"This error was resolved{version}, and is back." if is_back else f"This error is resolved{version}."
            )
        if group.note and is_for(group.note_sources, self._pool):
            yield paragraph(Strong("Workaround:"), " ", *with_links(group.note))
        if group.issue_url and is_for(group.issue_sources, self._pool):
            yield paragraph(Strong("Linked issue:"), " ", link(group.issue_url, group.issue_url))


def _software(one: Software) -> str:
    """A product that the ticket does not name is the helpdesk's own, which the agent knows."""
    return f"{'version' if one.name == Kind.PRODUCT else one.name} {one.version or ''}".strip()


def _day(time: datetime, now: datetime) -> str:
    """In UTC. A note is read later than it is written, so it says neither "today" nor "yesterday"."""
    if (days := (now.date() - time.date()).days) >= 7:
        return f"{time.day} {time:%B %Y}"
    return f"{time:%A}" if days > 0 else f"{time:%A, %H:%M} UTC"
