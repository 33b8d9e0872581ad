"""What each kind of job does. The routes have checked the arguments, and none of them is a path."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from truffler.collection import Collection
from truffler.plugins.endpoint import operator_endpoint
from truffler.plugins.run_plugins import RunPlugins
from truffler.server.collection_internals import activity_of, add_bookmarks, add_upload
from truffler.server.job_log import Kind
from truffler.types.evaluation import Evaluation
from truffler.types.progress import Progress
from truffler.types.results import AddResult


@dataclass(frozen=True, slots=True)
class JobContext:
    collection: Collection
    state: Path
    """The server's state folder."""
    folder: Path
    """Holds what was uploaded for it."""
    user: str
    progress: Progress
    added: AddResult = field(default_factory=AddResult)
    """What an upload has done so far."""

    @property
    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())


def run_job(kind: Kind, task: JobContext, arguments: dict[str, Any]) -> object:
    from truffler.store.runs import CrawlRunningError

    while True:
        try:
            return _work(kind, task)(progress=task.progress, **arguments)
        except CrawlRunningError:  # A mark is being applied, or someone has started a crawl from a terminal.
            task.progress("Waiting for the collection", 0, None)
            time.sleep(1)


def _work(kind: Kind, task: JobContext) -> Callable[..., object]:
    collection = task.collection
    work: dict[Kind, Callable[..., object]] = {
        "crawl": lambda ended_runs, **given: _once(collection, ended_runs, partial(_crawl, collection), given),
        "refresh": partial(_refresh, task),
        "topic": lambda **given: collection.topic.change(**given),
        "fields": lambda judge_calls, **given: collection.fields(**given, **_model_options(judge_calls)),
        "review": lambda **given: _review(collection, **given),
        "reread": collection.reread,
        "sites": lambda **given: collection.sites(**given),
        "add": lambda urls, **given: collection.add(*urls, **given),
        "upload": lambda **given: add_upload(collection, task.folder, result=task.added, **given),
        "bookmarks": lambda **given: _bookmarks(task, given),
        "ontology": lambda **given: _ontology(task, **given),
        "classify": lambda **given: collection.classify(**given),
        "cluster": lambda **given: collection.clusters.make(**given),
        "evaluate": lambda **given: named(collection.evaluate(task.files[0], **given)),
    }
    return work[kind]


def named(evaluation: Evaluation) -> Evaluation:
    """With the collection's name in place of its path."""
    rows = (replace(row, collection=Path(row.collection).name) for row in evaluation.rows)
    return replace(evaluation, rows=tuple(rows))


def _crawl(
    collection: Collection,
    progress: Progress,
    topic: str | None = None,
    *,
    seeds: Sequence[str] = (),
    remove_seeds: Sequence[str] = (),
    examples: Sequence[str] = (),
    unwanted: Sequence[str] = (),
    allow: Sequence[str] = (),
    literal: bool | None = None,
    threshold: float | None = None,
    sense: str | None = None,
    change_topic: bool = False,
    this_run: dict[str, Any] | None = None,
    judge_calls: int | None = None,
    **policy: Any,
) -> object:
    """`Collection.crawl`, with the parts of a `CrawlOptions` that only the server and the assistant give."""
    from truffler import wiring
    from truffler.crawl import run as crawling
    from truffler.crawl.coordinator import RunOptions
    from truffler.crawl.options import CrawlOptions
    from truffler.workers import event_loop

    brief = CrawlOptions(topic, seeds, examples, unwanted, threshold, sense=sense, changes=policy, allow=allow)
    brief = replace(
        brief, literal=literal, remove_seeds=remove_seeds, changes_topic=change_topic, this_run=this_run or {}
    )
    store = collection._open(create=topic is not None or bool(seeds))
    # With no topic and no question, the operator's model has nothing to answer, and the crawl would refuse it.
    has_use = topic is not None or store.topic or store.policy.changed(policy).questions
    plugins = RunPlugins(endpoint=operator_endpoint(judge_calls) if has_use else None)
    options = RunOptions(wiring.stages(), wiring.url_sources, progress, plugins=plugins)
    collection._reread_if_due(progress)
    return event_loop.run(crawling.crawl(store, brief, options), store.database)


def _review(collection: Collection, judge_calls: int | None, progress: Progress) -> None:
    collection.topic.review(0, progress=progress, **_model_options(judge_calls))


def _model_options(calls: int | None) -> dict[str, Any]:
    """The operator's language model, if there is one, as the keywords of a call."""
    named = operator_endpoint(calls)
    return {"judge_url": named.url, "judge_model": named.model, "judge_calls": named.calls} if named else {}


def _refresh(task: JobContext, ended_runs: int, turn: dict[str, Any] | None = None, **given: Any) -> object:
    from truffler.store.document_reader import LANGUAGE_MODEL

    # Pages go to the operator's model only if an editor has already had it judge, or has put questions to it.
    store = task.collection._open()
    has_use = LANGUAGE_MODEL in store.database.settings.plugins or store.policy.questions
    model = _model_options(None) if has_use else {}
    if turn is None:
        return _once(task.collection, ended_runs, task.collection.refresh, given | model)
    from truffler.server.watches import take_turn

    return take_turn(task.collection, task.state, task.progress, **turn, **model)


def _once(collection: Collection, ended_runs: int, run: Callable[..., object], given: dict[str, Any]) -> object:
    """Runs a crawl unless it has already ended, as when its process died before the job was recorded as done."""
    return run(**given) if activity_of(collection).ended_runs <= ended_runs else None


def _bookmarks(task: JobContext, given: dict[str, Any]) -> object:
    result = add_bookmarks(task.collection, task.files, task.user, **given)
    prefix = str(task.folder / "_").removesuffix("_")
    return replace(result, problems=[problem.replace(prefix, "") for problem in result.problems])


def _ontology(task: JobContext, **given: Any) -> None:
    from truffler.ontology.loading import DEFAULT

    source = next(iter(task.files), DEFAULT)
    task.collection.ontology.add(source, **given)
