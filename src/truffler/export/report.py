"""One self-contained HTML page on how a corpus was made."""

from collections import Counter
from importlib import resources
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from truffler.crawl.inspect.activity import harvest_curve
from truffler.export import charts, crawl_statistics, destination
from truffler.export.records import printable
from truffler.export.redaction import Redactor, public_model
from truffler.store.store import Store
from truffler.types import clock

_MOST_BARS = 10
_HALF_WIDTH = 420
_UNITS = {"max_storage": "bytes", "max_time": "s", "delay": "s", "timeout": "s"}


class Reporter:
    """`Collection.report`: renders the crawl statistics, redacted, as HTML."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __call__(self, output: destination.Output | None = None) -> str:
        """Returns the page, and writes it to `output` if that is given."""
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        environment.filters.update(number="{:,}".format, time=_time, duration=_duration, settings=_settings)
        template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        page = printable(environment.from_string(template).render(self._facts()))
        if output is not None:
            with destination.opened(destination.checked(output)) as stream:
                stream.write(page.encode())
        return page

    def _facts(self) -> dict[str, Any]:
        database = self._store.database
        redactor = Redactor(database)
        make_up = crawl_statistics.make_up(database, redactor)
        return {
            "name": self._store.folder.resolve().name,
            "now": clock.now(),
            "topic": redactor.value(database.settings.topic or None),
            "example_addresses": crawl_statistics.example_addresses(database, redactor),
            "threshold": database.settings.threshold,
            "ontology": redactor.value(database.settings.ontology_name or None),
            "model": public_model(self._store.model),
            "plugins": database.settings.plugins,
            "fields": [self._store.documents.count_field(*field) for field in self._store.policy.fields.items()],
            "verdicts": crawl_statistics.verdicts(self._store, redactor),
            "totals": crawl_statistics.totals(database),
            "runs": crawl_statistics.runs(database, redactor),
            "exclusions": crawl_statistics.exclusions(database, redactor),
            "sites": len(make_up["Sites"].keys() - {"local files"}),
            "harvest": _harvest(harvest_curve(self._store)),
            "scores": _scores(crawl_statistics.scores(database)),
            "make_up": {title: _bars(title, counts) for title, counts in make_up.items() if counts},
        }


def _harvest(points: list[charts.Point]) -> Markup:
    series = {"Kept": points}
    chart = charts.line_chart(series, title="Harvest curve", x_label="Requests", y_label="Documents kept", width=880)
    return Markup(chart if points else "")


def _scores(bands: list[tuple[float, int, int]]) -> Markup:
    labels = [f"{low:.1f} to {low + 1 / len(bands):.1f}" for low, _, _ in bands]
    series = {"Kept": [kept for _, kept, _ in bands], "Left out": [others for _, _, others in bands]}
    return Markup(charts.bar_chart(labels, series, title="Scores", stacked=True, width=880) if bands else "")


def _bars(title: str, counts: Counter[str]) -> Markup:
    rows = counts.most_common()
    if len(rows) > _MOST_BARS:
        rest = rows[_MOST_BARS - 1 :]
        rows = [*rows[: _MOST_BARS - 1], (f"{len(rest):,} others", sum(count for _, count in rest))]
    # Addresses of licences differ at the end, where a long label is cut.
    labels = [name.rpartition("/licenses/")[2] for name, _ in rows]
    return Markup(charts.bar_chart(labels, {title: [count for _, count in rows]}, title=title, width=_HALF_WIDTH))


def _time(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]} UTC"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _settings(policy: dict[str, Any]) -> list[tuple[str, str]]:
    """Those that are set, named as on the command line."""
    return [
        (name.replace("_", "-"), f"{_setting(value)} {_UNITS.get(name, '')}".strip())
        for name, value in policy.items()
        if value not in (None, [], {}, "")
    ]


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}".removesuffix(".0")
    return ", ".join(map(str, value)) if isinstance(value, list | dict) else str(value)
