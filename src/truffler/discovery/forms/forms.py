"""`collection.forms`: what a deep crawl would do on a page, and what its queries have brought."""

from collections.abc import Callable

from truffler.discovery.forms import link_cues
from truffler.discovery.forms.classifier import FormClass
from truffler.discovery.forms.filling import FormFiller
from truffler.discovery.forms.history import FormHistory
from truffler.discovery.forms.markup import FormPage
from truffler.discovery.forms.page_endpoints import classified_forms, services
from truffler.ingest.payloads import original_of
from truffler.reading.reader import read
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.forms import FormSurvey, FormVerdict, QueryYield
from truffler.types.reading import Original, ReadOptions
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.polite import PoliteFetcher
from truffler.web.settings import FetchSettings
from truffler.workers import event_loop

_LINKS = 5


class Forms:
    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store

    def survey(self, url: str) -> FormSurvey:
        """What a deep crawl would do on one page. It submits nothing, and needs no collection."""
        address = urls.parse_user_url(url)
        try:
            original = event_loop.run(_fetch(address))
            reading = read(original, ReadOptions(), careful=False)
        except UnreadableError as error:
            cause = str(error).rstrip(".")
            raise TrufflerError(f"{address} cannot be read ({cause}). Check the address, or give another.") from None
        if reading.type != "html":
            raise TrufflerError(f"{address} is {reading.type}, not a web page. Give the page that shows the form.")
        page, is_barred = FormPage.of(original), "nofollow" in reading.robots
        forms = tuple(_described(filler, verdict, is_barred) for filler, verdict in classified_forms(page))
        if is_barred:
            return FormSurvey(page.url, forms, {}, ())
        chances = {
            link.url: link_cues.chance_of_form(link.url, link.anchor, {}) for link in reading.links if not link.nofollow
        }
        likely = [url for url, chance in chances.items() if chance >= link_cues.LIKELY and url != page.url]
        likely.sort(key=lambda url: -chances[url])
        return FormSurvey(page.url, forms, dict(services(page)), tuple(likely[:_LINKS]))

    def queries(self) -> list[QueryYield]:
        """What each query of this collection's deep crawls has brought: by form, the most fruitful first."""
        return FormHistory(self._open_store().database).yields()


async def _fetch(url: str) -> Original:
    async with Fetcher(FetchSettings(Guard.for_user_urls([url]))) as fetcher:
        return original_of(await PoliteFetcher(fetcher).get(url))


def _described(filler: FormFiller, verdict: FormClass, is_barred: bool) -> FormVerdict:
    refusal = verdict.refusal or ("its page asks robots to follow nothing" if is_barred else None)
    form = filler.form
    return FormVerdict(
        form.method,
        form.action or form.stated_action,
        refusal is None,
        refusal or "it is a search form",
        round(verdict.chance, 3),
        verdict.clues,
        filler.box.name if filler.box and not refusal else None,
        {} if refusal else {name: len(options) for name, options in filler.menus.items()},
        () if refusal else filler.left_alone,
    )
