"""What kind of page it is: by the conventions of the site's software, and failing those by its structure."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.html.head import Head
from truffler.reading.html.layout import Layout, Line
from truffler.reading.html.teasers import is_listing
from truffler.types.keeping import PageKind
from truffler.web.url_patterns import is_machinery

# MediaWiki's namespaces have local names, but the same numbers everywhere. A file's page leads to the file.
_NAMESPACES: dict[str, PageKind] = {
    **dict.fromkeys(["ns-6", "ns-14"], "listing"),
    **dict.fromkeys(["ns-special", "ns-2", "ns-4", "ns-8", "ns-10", "ns-828"], "machinery"),
    "ns-talk": "talk",
}
_WORDPRESS: dict[str, PageKind] = {
    **dict.fromkeys(["attachment", "login"], "machinery"),
    "single-post": "content",
    **dict.fromkeys(["archive", "blog", "search-results", "search-no-results"], "listing"),
}
_PHPBB: dict[str, PageKind] = {
    "section-viewtopic": "content",
    **dict.fromkeys(["section-index", "section-viewforum", "section-search"], "listing"),
    **dict.fromkeys(["section-faq", "section-memberlist", "section-posting", "section-ucp"], "machinery"),
}
_XENFORO: dict[str, PageKind] = {"thread": "content", "forum": "listing", "member": "machinery"}
_GHOST: dict[str, PageKind] = {"post-template": "content", "tag-template": "listing", "author-template": "listing"}
_JAVADOC: dict[str, PageKind] = {
    "class-declaration-page": "content",
    **dict.fromkeys(["all-classes-index-page", "all-packages-index-page", "index-page"], "listing"),
    **dict.fromkeys(["deprecated-list-page", "package-tree-page", "tree-page"], "listing"),
}
_CGIT: dict[str, PageKind] = {
    **dict.fromkeys(["index", "summary", "refs"], "listing"),
    **dict.fromkeys(["log", "commit", "diff", "blame", "stats"], "machinery"),
}


class _Page:
    """What the conventions are read from."""

    def __init__(self, url: str, tree: LexborHTMLParser, head: Head) -> None:
        self.url, self.tree, self.head, self.body = url, tree, head, tree.body
        self.classes = set(self.body.attrs.sget("class").split()) if self.body else set()
        self.generator = " ".join(head.meta.get("generator", ())).lower()

    def by_class(self, kinds: dict[str, PageKind]) -> PageKind | None:
        return next((kind for name, kind in kinds.items() if name in self.classes), None)


def page_kind(url: str, tree: LexborHTMLParser, head: Head, layout: Layout, main: list[Line]) -> PageKind:
    """`main` is the main text. A page is content unless there is good evidence against that."""
    if is_machinery(url):
        return "machinery"
    page = _Page(url, tree, head)
    if kind := next(filter(None, (convention(page) for convention in _CONVENTIONS)), None):
        return kind
    return "listing" if is_listing(url, head, layout, main) else "content"


def _mediawiki(page: _Page) -> PageKind | None:
    if "mediawiki" not in page.classes:
        return None
    if "action-view" not in page.classes and any(name.startswith("action-") for name in page.classes):
        return "machinery"
    if "ns-0" not in page.classes:
        return page.by_class(_NAMESPACES)
    if page.tree.css_first(".redirectMsg"):
        return "machinery"
    if page.tree.css_first("#disambigbox, meta[property='mw:PageProp/disambiguation']"):
        return "listing"
    is_front = any('"wgIsMainPage":true' in script.text() for script in page.head.scripts[:2])
    return None if is_front else "content"


def _wordpress(page: _Page) -> PageKind | None:
    """Other sites use class names such as "blog" for their posts too, so WordPress itself must show."""
    if (kind := page.by_class(_WORDPRESS)) is None:
        return None
    addresses = (attributes.get("href") or "" for _, attributes in page.head.relations)
    if "wordpress" not in page.generator and not any("/wp-" in address for address in addresses):
        return None
    # Some themes add "blog" to every page.
    return None if kind == "listing" and not page.classes.isdisjoint(("single", "page")) else kind


def _dokuwiki(page: _Page) -> PageKind | None:
    if "dokuwiki" not in page.generator or not (site := page.tree.css_first(".dokuwiki[class*='mode_']")):
        return None
    classes = site.attrs.sget("class").split()
    if "mode_show" in classes:
        return None
    return "listing" if "mode_index" in classes or "mode_search" in classes else "machinery"


def _forum(page: _Page) -> PageKind | None:
    if page.body and page.body.id == "phpbb":
        return page.by_class(_PHPBB)
    root = page.tree.root
    return _XENFORO.get(root.attrs.sget("data-template").partition("_")[0]) if root and root.id == "XF" else None


def _ghost(page: _Page) -> PageKind | None:
    return page.by_class(_GHOST) if page.generator.startswith("ghost") else None


def _javadoc(page: _Page) -> PageKind | None:
    return page.by_class(_JAVADOC) if page.generator.startswith("javadoc") else None


def _cgit(page: _Page) -> PageKind | None:
    if not page.generator.startswith("cgit"):
        return None
    tab = page.tree.css_first("table.tabs a.active")
    name = tab.text() if tab else ""
    if name == "tree":
        return "content" if page.tree.css_first("table.blob") else "listing"
    return _CGIT.get(name)


def _sphinx(page: _Page) -> PageKind | None:
    """Its search page loads the search index, and its index names itself as the site's."""
    if any(script.attrs.sget("src").partition("?")[0].endswith("searchindex.js") for script in page.head.scripts):
        return "machinery" if page.tree.css_first("#search-results") else None
    is_index = any("index" in words and attributes.get("href") == "#" for words, attributes in page.head.relations)
    return "listing" if is_index or page.url.endswith("-modindex.html") else None


def _directory_index(page: _Page) -> PageKind | None:
    return "listing" if page.head.title.startswith(("Index of /", "Directory listing for /")) else None


_CONVENTIONS: tuple[Callable[[_Page], PageKind | None], ...] = (
    *(_mediawiki, _wordpress, _dokuwiki, _forum, _ghost, _javadoc, _cgit, _sphinx, _directory_index),
)
