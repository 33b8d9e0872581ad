"""Each site's overall category, from the best concept of each of its pages."""

from collections import Counter, defaultdict

from truffler.organise.classify.labels import LabelResolver
from truffler.store.database import Database
from truffler.types.classification import SiteCategory
from truffler.web.urls import site_of


def site_categories(database: Database, labels: LabelResolver) -> list[SiteCategory]:
    """The largest site first."""
    query = """
        select url, concept, label from assignments join documents on id = document
        where rank = 0 and kept and gone_at is null and (url like 'http://%' or url like 'https://%') order by id
    """
    pages: dict[str, Counter[str]] = defaultdict(Counter)
    names = {}
    for url, concept, label in database.execute(query):
        pages[site_of(url)][concept] += 1
        names[concept] = label
    found = []
    for site, counts in pages.items():
        concept, covered = _overall(counts, labels)
        name = names.get(concept) or labels.of(concept).name
        found.append(SiteCategory(site, name, concept, counts.total(), round(covered / counts.total(), 3)))
    return sorted(found, key=lambda category: (-category.pages, category.site))


def _overall(counts: Counter[str], labels: LabelResolver) -> tuple[str, int]:
    """A site on birds, mammals and fish is on animals. Of concepts that cover as much, the narrowest wins."""
    under: Counter[str] = Counter()
    for concept, count in counts.items():
        under.update(dict.fromkeys(labels.with_broader(concept), count))
    depth = {concept: len(labels.with_broader(concept)) for concept in under}
    if majority := [concept for concept in sorted(under) if 2 * under[concept] > counts.total()]:
        best = max(majority, key=lambda concept: (depth[concept], under[concept]))
    else:
        best = max(sorted(under), key=lambda concept: (under[concept], depth[concept]))
    return best, under[best]
