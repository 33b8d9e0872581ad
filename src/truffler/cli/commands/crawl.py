import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from truffler.cli import crawl_display, device_display, output
from truffler.cli.contact import ask_for_contact
from truffler.cli.options import (
    DEFAULT_FOLDER,
    AlwaysKeep,
    Between,
    Cluster,
    Drop,
    Field,
    Folder,
    Json,
    Judge,
    JudgeCalls,
    JudgeModel,
    JudgeUrl,
    KeepOnly,
    Kinds,
    LiteralTopic,
    Model,
    NeverKeep,
    Select,
    Sense,
    UrlFilter,
    Workers,
)
from truffler.collection import Collection
from truffler.types.crawl import RefreshResult

commands = Typer()


def _text(metavar: str, help: str, *names: str) -> Any:
    """An option that the policy parses, so that it means the same here, in Python and in a policy file."""
    return Option(*names, metavar=metavar, help=help, show_default=False)


MaxPages = Annotated[str | None, _text("N", "Requests to make, redirects and retries included.")]
MaxTime = Annotated[str | None, _text("TIME", "How long to fetch, such as 30m or 2h.")]
Delay = Annotated[str | None, _text("SECONDS", "Between requests to one site.  [default: 1]")]
Headers = Annotated[
    list[str] | None, _text("'NAME: VALUE'", "Sent to the seeds' sites only; never stored.", "--header")
]
Cookies = Annotated[Path | None, _text("FILE", "A browser's cookies.txt, for sites you may log in to; never stored.")]


@commands.command()
def crawl(
    topic: Annotated[
        str | None, Argument(metavar="TOPIC", help="What to look for. With none, all under the seeds.")
    ] = None,
    seed: Annotated[list[str] | None, _text("URL|FILE", "Where to start. Repeat it for more.")] = None,
    remove_seed: Annotated[list[str] | None, _text("URL|FILE", "Take back an earlier seed.")] = None,
    example: Annotated[list[str] | None, _text("URL|FILE", "A page or file that is on the topic.")] = None,
    unwanted: Annotated[list[str] | None, _text("TEXT", "What the topic is not.", "--not")] = None,
    literal: LiteralTopic = None,
    threshold: Annotated[float | None, _text("0..1", "The least score that is kept.  [default: 0.5]")] = None,
    ontology: Annotated[
        str | None, _text("FILE", "Steer by this vocabulary, or 'default', and file pages under it.")
    ] = None,
    sense: Sense = None,
    learn_from: Annotated[Path | None, _text("DIR", "Start from what another collection has learned.")] = None,
    policy: Annotated[Path | None, _text("FILE", "A TOML file with any of the settings below.")] = None,
    search_engine: Annotated[
        str | None, _text("URL|NAME", "Find starting points with wikipedia, brave, a SearXNG or an OpenSearch address.")
    ] = None,
    max_searches: Annotated[str | None, _text("N", "Requests to the search engine, at most.  [default: 30]")] = None,
    bookmarks: Annotated[bool | None, _text("", "Start from imported bookmarks.", "--bookmarks/--no-bookmarks")] = None,
    deep: Annotated[bool | None, _text("", "Reach the pages behind search forms.", "--deep/--no-deep")] = None,
    query: Annotated[list[str] | None, _text("TEXT", "A query of your own, for forms and engines.")] = None,
    services: Annotated[bool | None, _text("", "Look for web services.", "--services/--no-services")] = None,
    devices: Annotated[bool, Option("--devices", help="Listen for phones and small devices too.")] = False,
    devices_only: Annotated[bool, Option("--devices-only", help="Listen, and let only devices fetch pages.")] = False,
    listen: Annotated[str | None, _text("HOST[:PORT]", "Where to listen for them.  [default: 0.0.0.0:7843]")] = None,
    max_pages: MaxPages = None,
    max_depth: Annotated[str | None, _text("N", "Links to follow in a row from a seed.")] = None,
    max_pages_per_host: Annotated[str | None, _text("N", "Requests to one host, over all runs.")] = None,
    max_storage: Annotated[str | None, _text("SIZE", "The folder's size, such as 500MB.")] = None,
    max_time: MaxTime = None,
    scope: Annotated[
        str | None, _text("web|domain|path", "Any site (default with a topic), the seeds' domains, or paths.")
    ] = None,
    include: Annotated[list[str] | None, _text("PATTERN", "Follow only addresses with this in them.")] = None,
    exclude: Annotated[list[str] | None, _text("PATTERN", "Follow no address with this in it.")] = None,
    kinds: Kinds = None,
    keep_only: KeepOnly = None,
    always_keep: AlwaysKeep = None,
    never_keep: NeverKeep = None,
    strategy: Annotated[
        str | None, _text("focused|breadth|depth", "The order of fetching.  [default: focused]")
    ] = None,
    delay: Delay = None,
    timeout: Annotated[str | None, _text("SECONDS", "For a whole reply.  [default: 60]")] = None,
    concurrency: Annotated[str | None, _text("N", "Requests at a time, at most.  [default: 128]")] = None,
    sitemaps: Annotated[
        bool | None, _text("", "Read sitemaps and feeds (default).", "--sitemaps/--no-sitemaps")
    ] = None,
    skip_traps: Annotated[
        bool | None, _text("", "Skip likely traps and near copies (default).", "--skip-traps/--no-skip-traps")
    ] = None,
    render: Annotated[str | None, _text("auto|always|never", "Run JavaScript in a browser.  [default: auto]")] = None,
    select: Select = None,
    between: Between = None,
    drop: Drop = None,
    field: Field = None,
    judge: Judge = None,
    url_filter: UrlFilter = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    ocr: Annotated[bool | None, _text("", "Read scanned documents with Tesseract.", "--ocr/--no-ocr")] = None,
    allow_private: Annotated[
        bool | None, _text("", "Follow links into private networks.", "--allow-private/--no-private")
    ] = None,
    contact: Annotated[str | None, _text("ADDRESS", "Your e-mail or web address, for the User-Agent.")] = None,
    headers: Headers = None,
    cookies: Cookies = None,
    model: Model = None,
    workers: Workers = None,
    cluster: Cluster = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Crawl the part of the web that is about a topic, or with no topic, all that lies under the seeds.

    Run the same command again to resume an interrupted crawl, or to go on with a new budget. The collection remembers
    its topic, seeds and settings; 'none' lifts a limit.

    \b
      truffler crawl "birds" --seed https://en.wikipedia.org/wiki/Bird --max-pages 300 -c birds
      truffler crawl "jaguars" --not "cars" --seed seeds.txt --scope domain --max-time 1h
      truffler crawl --seed https://docs.python.org/3/library/ -c python
    """
    changes = _given(
        max_pages=max_pages,
        max_depth=max_depth,
        max_pages_per_host=max_pages_per_host,
        max_storage=max_storage,
        max_time=max_time,
        scope=scope,
        include=include,
        exclude=exclude,
        kinds=kinds,
        keep_only=keep_only,
        always_keep=always_keep,
        never_keep=never_keep,
        strategy=strategy,
        delay=delay,
        timeout=timeout,
        concurrency=concurrency,
        sitemaps=sitemaps,
        skip_traps=skip_traps,
        search_engine=search_engine,
        max_searches=max_searches,
        bookmarks=bookmarks,
        deep=deep,
        queries=query,
        services=services,
        render=render,
        select=select,
        between=between,
        drop=", ".join(drop) if drop else None,
        fields=field,
        ocr=ocr,
        allow_private=allow_private,
        contact=contact,
    )
    if not (contact or json):
        has_start = seed or example or bookmarks or policy or devices or devices_only or folder.exists()
        is_wikipedia = search_engine.lower().startswith("wikipedia") if search_engine else not has_start
        ask_for_contact([*(seed or ()), *(example or ()), search_engine or ""], searches_wikipedia=is_wikipedia)
    with Collection(folder) as collection, crawl_display.watching() as (watch, progress):
        result = collection.crawl(
            topic,
            seeds=seed or (),
            remove_seeds=remove_seed or (),
            examples=example or (),
            unwanted=unwanted or (),
            literal=literal,
            threshold=threshold,
            ontology=ontology,
            sense=sense,
            learn_from=learn_from,
            policy_file=policy,
            headers=headers or (),
            cookies=cookies,
            judge=judge,
            url_filter=url_filter,
            judge_url=judge_url,
            judge_model=judge_model,
            judge_calls=judge_calls,
            devices=devices,
            devices_only=devices_only,
            listen=listen,
            invite=device_display.invite,
            model=model,
            workers=workers,
            cluster=cluster,
            watch=watch,
            progress=progress,
            **changes,
        )
    if json:
        output.emit(result)
    else:
        crawl_display.summarise(result, shlex.quote(str(folder)))


@commands.command()
def refresh(
    due: Annotated[bool, Option("--due", help="Only the pages whose turn it is, by how often they change.")] = False,
    max_pages: MaxPages = None,
    max_time: MaxTime = None,
    delay: Delay = None,
    judge: Judge = None,
    url_filter: UrlFilter = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
    judge_calls: JudgeCalls = None,
    headers: Headers = None,
    cookies: Cookies = None,
    workers: Workers = None,
    cluster: Cluster = None,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """Ask for the crawled pages again, and report what is new, changed and gone.

    \b
      truffler refresh -c birds
      truffler refresh --due --max-time 1h -c birds    # from cron
    """
    changes = _given(max_pages=max_pages, max_time=max_time, delay=delay)
    show = output.emit if json else crawl_display.summarise_refresh
    with (
        Collection(folder) as collection,
        _reporting_interruption(collection, show),
        crawl_display.watching() as (watch, progress),
    ):
        result = collection.refresh(
            due=due,
            judge=judge,
            url_filter=url_filter,
            judge_url=judge_url,
            judge_model=judge_model,
            judge_calls=judge_calls,
            headers=headers or (),
            cookies=cookies,
            workers=workers,
            cluster=cluster,
            watch=watch,
            progress=progress,
            **changes,
        )
    show(result)
    raise Exit(has_only_failed(result))


def has_only_failed(result: RefreshResult) -> bool:
    return bool(result.failed) and not any(
        (result.new, result.changed, result.gone, result.off_topic, result.unchanged)
    )


@contextmanager
def _reporting_interruption(collection: Collection, show: Callable[[RefreshResult], None]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if (result := collection.last_refresh()) and result.stopped == "interrupted":
            show(result)
        raise


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
