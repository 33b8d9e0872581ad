import pytest

from tests.reading.html.pages import read

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
WITH_TEX = (
    f'<math><semantics>{HALF}<annotation encoding="application/x-tex">'
    r"{\displaystyle \frac{1}{2}}</annotation></semantics></math>"
)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>5</sup> m<sup>−2</sup>", "10⁵ m⁻²"),
        ("H<sub>2</sub>O, x<sub>max</sub>", "H₂O, x_(max)"),
        ("2<sup><i>n</i></sup> on the 1<sup>st</sup>, Owl<sup>®</sup>", "2ⁿ on the 1st, Owl®"),
        ('10<span style="vertical-align: super">5</span>', "10⁵"),
        ('<a href="/x">km<sup>2</sup></a> 10<sup><a href="/5">5</a></sup>', "km² 10⁵"),
        ('1<span class=sr-only>+</span><span class=num>3</span><span class="sr-only">/</span><span class=den>4</span>',
         "1+3/4"),
        ('<span class="numerator">3</span><span class="denominator">4</span>', "3/4"),
        (f"<math>{HALF}</math>", "1/2"),
        (f"<math><mn>3</mn>{HALF}<mo>=</mo>{HALF}</math>", "3(1/2)=1/2"),
        ("<math><msqrt><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mn>1</mn></msqrt></math>", "√(x²+1)"),
        ("<ruby>野<rt>や</rt>鳥<rp>(</rp><rtc>ちょう</rtc><rp>)</rp></ruby>", "野鳥"),
    ],
)  # fmt: skip
def test_notation_keeps_its_meaning(markup, text):
    assert read(f"<p>{markup}").text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (f'<span class="katex-mathml">{WITH_TEX}</span><span class="katex-html">21</span>', "1/2"),
        (f'<span hidden>{WITH_TEX}</span><img class="mwe-math-fallback-image-inline" aria-hidden="true" alt=x>', "1/2"),
        (r'<span class="MathJax_Preview">1 2</span><script type="math/tex">\frac{1}{2}</script>', r"\frac{1}{2}"),
        (r'<span class="math inline">\(\frac{1}{2}\)</span>', r"\frac{1}{2}"),
        (r'<img class="latex" alt="\frac{1}{2}">', r"\frac{1}{2}"),
    ],
)
def test_a_formula_is_read_once_and_is_tex_in_the_markdown(markup, text):
    reading = read(f"<p>So {markup} hatch")
    assert (reading.text, reading.markdown) == (f"So {text} hatch", r"So $\frac{1}{2}$ hatch")


def test_tex_cannot_become_a_tag_or_a_link():
    assert read('<img class="tex" alt="<img> [a](b)">').markdown == "$< img> [a] (b)$"


@pytest.mark.parametrize(
    "listing",
    [
        '<pre><span class="linenos">9</span>if a:\n<span class="linenos">10</span>    1\n</pre>',
        '<pre><span><span style="user-select:none"> 9</span>if a:\n</span><span class="ln">10</span>    1</pre>',
        "<table><tr><td><div><pre>9\n10</pre></div><td><pre>if a:\n    1</pre></table>",
        "<pre><table><tr><td><pre><a>9</a><br><a>10</a></pre><td><pre>if a:\n    1</pre></table></pre>",
    ],
)
def test_code_loses_its_line_numbers(listing):
    assert read(listing).markdown == "```\nif a:\n    1\n```"


def test_numbers_that_are_the_code_stay():
    assert read('<pre><span class="mi">1</span>\n<span class="mi">2</span></pre>').text == "1\n2"


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e", "a b c/a d e"),
        ("<tr><td>a<td>b<td rowspan=0>c<tr><td>d<td>e<tr><td>f<td>g", "a b c/d e c/f g c"),
        ("<tr><td colspan=2>a<td>b<tr><td><td>c<td>d", "a  b/ c d"),
        ("<tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d<tr><td>e<td>f<td>g", "a b b/a c d/e f g"),
        ("<tr><td rowspan=2>a<td>b<tr><td><tr><td>c<td>d", "a b/c d"),
    ],
)
def test_cells_stay_in_their_columns(rows, text):
    reading = read(f"<table>{rows}</table>")
    expected = [row.split(" ") for row in text.split("/")]
    assert [line.split("\t") for line in reading.text.splitlines()] == expected
    assert all(f"| {' | '.join(row)} |" in reading.markdown for row in expected)


def test_a_table_with_a_header_is_not_broken_by_a_long_cell_or_by_code():
    long = "word " * 400
    reading = read(f"<table><tr><th>a<th>b<tr><td>c<td><pre>x |\n y</pre><tr><td>d<td>{long}</table>")
    assert reading.markdown == f"| a | b |\n| --- | --- |\n| c | `x \\| y` |\n| d | {long}|"


def test_merged_cells_cannot_blow_up_a_page(monkeypatch):
    monkeypatch.setattr("truffler.reading.html.tables.MAX_SPANNED", 50)
    assert read("<table><tr>" + "<td rowspan=0>x" * 10 + "<tr><td>y" * 100).text.count("x") == 10 + 50
