"""Whose text a ticket may be shown. Another source may be another company."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....schemas.suggestions import Kind


@dataclass(frozen=True, slots=True)
class Audiences:
    pools: Sequence[Sequence[str]]
    """Sources whose tickets may cite each other."""
    of_articles: Mapping[str, Sequence[str]]
    """For a source of articles, the only sources whose tickets may cite them."""

    def pooled_with(self, source: str) -> list[str]:
        """Itself too. Two sources share nothing just because each is pooled with a third."""
        return sorted({source}.union(*(pool for pool in self.pools if source in pool)))

    def may_cite(self, source: str, kind: Kind, cited_source: str) -> bool:
        if kind == "ticket":
            return cited_source in self.pooled_with(source)
        return source in self.of_articles.get(cited_source, (source,))
