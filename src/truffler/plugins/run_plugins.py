"""The plug-ins and the language model of one run, squared with those that the collection has recorded."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from truffler.plugins.endpoint import Endpoint
from truffler.plugins.loading import NONE, Kind, Plugin, load
from truffler.types.errors import TrufflerError
from truffler.types.plugins import PageJudge, UrlFilter

_OPTIONS: dict[Kind, str] = {"judge": "--judge", "URL filter": "--url-filter"}


@dataclass(frozen=True, slots=True)
class RunPlugins:
    judge: Plugin[PageJudge] | None = None
    url_filter: Plugin[UrlFilter] | None = None
    endpoint: Endpoint | None = None
    taken_back: tuple[Kind, ...] = ()
    """The kinds for which the user gave "none"."""

    @classmethod
    def of(
        cls, judge: PageJudge | str | None, url_filter: UrlFilter | str | None = None, endpoint: Endpoint | None = None
    ) -> Self:
        return cls(
            None if judge is None or judge == NONE else load("judge", judge),
            None if url_filter is None or url_filter == NONE else load("URL filter", url_filter),
            endpoint,
            tuple(kind for kind, given in zip(_OPTIONS, (judge, url_filter), strict=True) if given == NONE),
        )

    @property
    def names(self) -> dict[str, str]:
        """By kind."""
        return {plugin.kind: plugin.name for plugin in (self.judge, self.url_filter) if plugin}

    def require(self, recorded: Mapping[str, str]) -> None:
        """Refuses a run that would go on without a plug-in by oversight. A recorded name is never loaded."""
        for kind, option in _OPTIONS.items():
            if kind in recorded and kind not in (*self.names, *self.taken_back):
                raise TrufflerError(
                    f"This collection was shaped by the {kind} {recorded[kind]}. Give it again with {option}, or in "
                    f"Python as {option[2:].replace('-', '_')}=. To go on without it, give {option} {NONE}."
                )
