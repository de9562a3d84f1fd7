"""What a word on the command line means: an id, failing that a key, and failing that a `SOURCE:ID`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...schemas.errors import NotFoundError, SettingError
from ...schemas.routed import ticket_name
from ...storage.tickets import names
from ...storage.tickets.names import Name
from ...storage.tickets.names import Named as Named
from .access import Access
from .operation import list_dead_letters
from .tickets import list_articles


def living_tickets(access: Access, words: Sequence[str], sources: Sequence[str]) -> tuple[list[Named], list[str]]:
    """The ticket of each word that names exactly one, and what is wrong with each other word."""
    meanings = _meanings(words, sources, access.query(names.look_up, words))
    tickets: list[Named] = []
    problems: list[str] = []
    for word in words:
        living = [one for one in meanings[word] if not one.deleted]
        try:
            tickets.append(_only(word, living, "ticket"))
        except SettingError as wrong:
            problems.append(f"the ticket {word} is deleted" if meanings[word] and not living else str(wrong))
    return tickets, problems


def any_tickets(access: Access, words: Sequence[str], sources: Sequence[str]) -> tuple[list[Name], list[str]]:
    """Also deleted tickets, and those known only from dead letters; and the words that name none.

    An ambiguous word is an error, so that nothing is done to the wrong ticket.
    """
    meanings = _meanings(words, sources, access.query(names.look_up, words))
    if unknown := [word for word in words if not meanings[word]]:
        refused = dict.fromkeys((one["source"], one["ticket_id"]) for one in list_dead_letters(access))
        meanings |= _meanings(unknown, sources, (_unstored(name) for name in refused if all(name)))
    found = {_only(word, meant, "ticket").name: None for word, meant in meanings.items() if meant}
    return list(found), [word for word in unknown if not meanings[word]]


def articles(access: Access, words: Sequence[str] | None, source: str | None) -> list[Name]:
    """Every word has to name exactly one. Without words, all of them."""
    stored = [(one["source"], one["article_id"]) for one in list_articles(access, source)]
    meanings = _meanings(words or (), (), map(_unstored, stored))
    return [_only(word, meant, "article").name for word, meant in meanings.items()] if words else stored


def _meanings(words: Iterable[str], sources: Sequence[str], candidates: Iterable[Named]) -> dict[str, list[Named]]:
    by: dict[tuple[str, str | None], list[Named]] = defaultdict(list)
    for one in candidates:
        if not sources or one.source in sources:
            for way in (("id", one.ticket_id), ("key", one.ticket_key), ("name", ticket_name(*one.name))):
                by[way].append(one)
    return {word: by["id", word] or by["key", word] or by["name", word] for word in words}


def _only(word: str, meant: Sequence[Named], noun: str) -> Named:
    if not meant:
        raise NotFoundError(f"there is no {noun} {word}")
    if len(meant) > 1:
        raise SettingError(f"{word} can mean {' or '.join(ticket_name(*one.name) for one in meant)}: give one of these")
    return meant[0]


def _unstored(name: Name) -> Named:
    return Named(0, *name, ticket_key=None, deleted=False, subject=None)
