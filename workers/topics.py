"""The topics that an installation needs: creating them, and checking those that someone else made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..schemas.errors import SettingError
from ..schemas.routed import Stream
from .kafka import MAX_INPUT_BYTES, Admin
from .settings import Settings

# The key, the record's and the batch's own headers count towards a topic's limit too.
_OVERHEAD_BYTES = 4096


@dataclass(frozen=True, slots=True)
class TopicReport:
    topic: str
    created: bool
    warning: str | None


def prepare_topics(settings: Settings, *, create: bool) -> Iterator[TopicReport]:
    sizes = dict.fromkeys(settings.ingest_topics, MAX_INPUT_BYTES)
    sizes |= dict.fromkeys(map(settings.topic, Stream), settings.max_event_bytes + _OVERHEAD_BYTES)
    with Admin(settings) as admin:
        if not create:
            _require(admin, sizes)
        existing = admin.topics()
        for topic, size in sizes.items():
            if topic in existing:
                yield TopicReport(topic, False, _fault(admin.config(topic), size, topic in settings.ingest_topics))
            else:
                admin.create(topic, settings.partitions, settings.replication_factor, size)
                yield TopicReport(topic, True, None)


def require_topics(settings: Settings, topics: Iterable[str]) -> None:
    with Admin(settings) as admin:
        _require(admin, topics)


def _require(admin: Admin, topics: Iterable[str]) -> None:
    if missing := sorted(set(topics) - admin.topics()):
        raise SettingError(f"Kafka has no topic {', '.join(missing)}: `ticketseg init` creates the topics")


def _fault(config: dict[str, str], size: int, is_input: bool) -> str | None:
    if "compact" in config.get("cleanup.policy", ""):
        return "it is compacted, which drops all but one event of a ticket: set its cleanup.policy to delete"
    if (limit := int(config.get("max.message.bytes", size))) < size:
        otherwise = "or the largest tickets cannot be published" if is_input else "or lower TICKETSEG_MAX_EVENT_BYTES"
        return f"it takes {limit:,} bytes a message: raise its max.message.bytes to {size}, {otherwise}"
    return None
