from truffler.reading.html import read_html
from truffler.types.reading import Original, ReadOptions

URL = "https://example.org/a/b/page"
SHARED = '<meta property="og:type" content="article">'
PROSE = [
    "Barn owls hunt over rough grassland at dusk, and find their prey by sound alone, even under snow.",
    "A pair that is raising young will catch several thousand voles and shrews in the course of one summer.",
    "Their numbers fell when old barns were converted, and nest boxes have since made up much of the loss.",
]
PARAGRAPHS = "".join(f"<p>{paragraph}</p>" for paragraph in PROSE)


def read(source, *, url=URL, careful=True, content_type="", **options):
    body = source.encode() if isinstance(source, str) else source
    return read_html(Original(body, url, content_type=content_type), ReadOptions(**options), careful=careful)
