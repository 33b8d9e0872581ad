"""What sort of work a page declares itself to be, which decides how much of it is its main text."""

import re
from enum import Enum, auto

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.html.head import Head


class Genre(Enum):
    UNKNOWN = auto()
    ARTICLE = auto()
    """It has tags for social media, as nearly every article does and few manuals do."""
    POST = auto()
    """A blog's post or a news story. The comments under it are no part of it, however long they are."""
    REFERENCE = auto()
    """A page of a wiki or a manual, where short lines and lists of links are content."""
    DISCUSSION = auto()
    """A thread, or a question with its answers."""


_SOCIAL_TAGS = ("og:title", "og:type", "twitter:card", "article:published_time")
_GENERATORS = {
    Genre.REFERENCE: re.compile(r"wiki|docutils|sphinx|mkdocs|docusaurus|docbook|javadoc|doxygen|rustdoc|antora", re.I),
    Genre.DISCUSSION: re.compile(r"discourse|vbulletin|phpbb|mybb|nodebb|flarum|discuz", re.I),
}
_BLOG_GENERATORS = re.compile(r"wordpress|blogger|ghost|hugo|jekyll|pelican|hexo", re.I)
_DISCUSSION_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:DiscussionForumPosting|QAPage)"')
_DISCUSSION_MARKUP = "[itemtype$=DiscussionForumPosting], [itemtype$=QAPage], body.bbpress, body#phpbb, html#XF"
_POST_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:BlogPosting|NewsArticle)"')


def genre_of(tree: LexborHTMLParser, head: Head) -> Genre:
    generator = " ".join(head.meta.get("generator", ()))
    for genre, pattern in _GENERATORS.items():
        if pattern.search(generator):
            return genre
    json_ld = "".join(script.text() for script in head.scripts if "ld+json" in script.attrs.sget("type"))
    if _DISCUSSION_TYPE.search(json_ld) or tree.css_first(_DISCUSSION_MARKUP):
        return Genre.DISCUSSION
    has_social_tags = bool(head.first(*_SOCIAL_TAGS))
    if (
        _POST_TYPE.search(json_ld)
        or head.first("article:published_time")
        or (_BLOG_GENERATORS.search(generator) and tree.css_first(".entry-content, .post-content, .post-body"))
    ):
        return Genre.POST
    return Genre.ARTICLE if has_social_tags else Genre.UNKNOWN
