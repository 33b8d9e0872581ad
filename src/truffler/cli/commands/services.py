from collections.abc import Sequence
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from truffler.cli import output
from truffler.cli.options import DEFAULT_FOLDER, Folder, Json
from truffler.collection import Collection
from truffler.types.errors import UsageError
from truffler.types.service import Operation, Parameter, Service, ServiceGroup, ServiceHit

commands = Typer()

_SHOWN_PARAMETERS = 6


@commands.command()
def services(
    words: Annotated[list[str] | None, Argument(metavar="[WORDS]...", show_default=False)] = None,
    like: Annotated[Path | None, Option(metavar="FILE", help="Find services like the one that this describes.")] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="NAME", help="What it must take. Repeatable.")
    ] = None,
    outputs: Annotated[
        list[str] | None, Option("--output", metavar="NAME", help="What it must give. Repeatable.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="At most this many. By default, 10 hits.")] = None,
    groups: Annotated[bool, Option("--groups", help="List together the services that do the same.")] = False,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the catalogue as .jsonl, .xml, .ttl, .rdf or .owl.")
    ] = None,
    all: Annotated[bool, Option("--all", help="Take in those that a crawl found to be off its topic.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: Json = False,
) -> None:
    """List the web services in the collection, or find the one that does what you need.

    They come from `crawl --services` and from `add`.

    \b
      truffler services "postcode to coordinates"
      truffler services --input postcode --output latitude
      truffler services --like geocoder.wsdl
      truffler services --export catalogue.ttl
    """

    is_search = bool(words or like or inputs or outputs)
    if is_search + groups + (export is not None) > 1 or (export and limit):
        raise UsageError("--groups and --export each take the whole catalogue. Give one of them, or a search.")
    with Collection(folder) as collection:
        catalogue = collection.services
        if export:
            written = catalogue.export(export, all=all)
            output.emit({"services": written}) if json else output.note(f"Wrote {output.count(written, 'service')}.")
            return
        shown: Sequence[object]
        if is_search:
            asked = " ".join(words or ())
            shown = hits = catalogue(
                asked, like=like, inputs=inputs or (), outputs=outputs or (), limit=limit or 10, all=all
            )
            _show_hits(hits, json)
        elif groups:
            shown = grouped = catalogue.groups(all=all)[:limit]
            _show_groups(grouped, json)
        else:
            shown = listed = catalogue.catalogue(all=all)[:limit]
            _show_catalogue(listed, json)
        if not all and (not shown or not is_search) and (dropped := catalogue.count(all=True) - catalogue.count()):
            output.note(f"--all takes in {output.count(dropped, 'more service')}, off the crawl's topic.")
        elif not shown:
            empty = "The collection has no services. Find some with `truffler crawl TOPIC --services`, or add files."
            output.note("No service matches. Try other words." if catalogue.count(all=all) else empty)


def _show_hits(hits: list[ServiceHit], json: bool) -> None:
    if json:
        for hit in hits:
            stated = _record(hit.service) | {"operations": len(hit.service.operations)}
            output.emit(stated | {"score": round(hit.score, 4), "operation": hit.operation, "signals": hit.signals})
        return
    families: dict[int, list[ServiceHit]] = {}
    for hit in hits:
        families.setdefault(hit.service.family, []).append(hit)
    for number, (hit, *others) in enumerate(families.values(), 1):
        service = hit.service
        output.say(
            f"{number}. {_title(service)}  ({service.format}, {service.provider or 'no provider'})  {hit.score:.2f}"
        )
        reasons = sorted(hit.signals, key=lambda signal: -signal.value * signal.weight)[:4]
        lines = [
            _signature(hit.operation) if hit.operation else service.description[:200],
            "why: " + "; ".join(f"{signal.reason} {signal.value:.2f}" for signal in reasons),
            " ".join(["endpoint:", *service.endpoints[:1], *(f"[{way}]" for way in service.authentication)])
            if service.endpoints
            else "",
            service.url,
            *(f"also: {url}" for url in service.also_at),
            *(f"also: {_title(other.service)}  {other.service.url}" for other in others),
        ]
        for line in filter(None, lines):
            output.say(f"   {line}")


def _show_groups(groups: list[ServiceGroup], json: bool) -> None:
    for number, group in enumerate(groups, 1):
        if json:
            for service in group.services:
                output.emit(_record(service) | {"group": number, "group_label": group.label})
        else:
            output.say(f"Like {group.label}: {output.count(len(group.services), 'service')}")
            _show_catalogue(sorted(group.services, key=lambda service: service.family), False, indent=2)


def _show_catalogue(listed: list[Service], json: bool, indent: int = 0) -> None:
    if json:
        for service in listed:
            output.emit(_record(service))
        return
    rows = []
    for _, family in groupby(listed, lambda service: service.family):
        for place, service in enumerate(family):
            title = ("+ " if place else "") + _title(service)[:60]
            filed = ", ".join(concept.label for concept in service.concepts)
            rows.append((title, service.format, output.count(len(service.operations), "operation"), filed, service.url))
            rows += [("+ the same", "", "", "", url) for url in service.also_at]
    output.table(rows, indent)


def _record(service: Service) -> dict[str, Any]:
    return {field.name: getattr(service, field.name) for field in fields(service)}


def _title(service: Service) -> str:
    return f"{service.name} {service.version}".strip()


def _signature(operation: Operation) -> str:
    def named(parameters: tuple[Parameter, ...]) -> str:
        names = [parameter.name for parameter in parameters]
        if len(parameters) == 1 and parameters[0].fields:
            return f"{names[0]} {{{named(parameters[0].fields)}}}"
        return ", ".join(names[:_SHOWN_PARAMETERS] + ["…"] * (len(names) > _SHOWN_PARAMETERS))

    return f"{operation.label} ({named(operation.inputs)})" + (
        f" -> {named(operation.outputs)}" * bool(operation.outputs)
    )
