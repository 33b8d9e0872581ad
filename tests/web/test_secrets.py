import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.web.secrets import without_secrets

SITE = "https://example.org/a"
RANDOM = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("tail", "left"),
    [
        ("?api_key=hunter", ""),
        ("?apiKey=x&page=2", "?page=2"),
        ("?page=2&access_token=x&password=a;b(c&sort=up#top", "?page=2&sort=up#top"),
        ("?page=2&amp;Api-Key=x&amp;sort=up", "?page=2&amp;sort=up"),
        ("?user%5Bpassword%5D=x&page=2", "?page=2"),
        ("?X-Amz-Credential=x&X-Amz-Expires=60&X-Amz-Signature=y", "?X-Amz-Expires=60"),
        (f"?sv=2020&sig={RANDOM}%3D", "?sv=2020"),
        (f"?token={RANDOM}&key={RANDOM}&sid={RANDOM}&s={RANDOM}&code={RANDOM}", ""),
        ("?user=anna&pass=sommer", "?user=anna"),
        (";jsessionid=AB12?page=2", "?page=2"),
        ("/(S(lit3py55t21z5v55vlm25s55))/b", "/b"),
        ("#access_token=x&state=1", "#state=1"),
        ("?t=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", ""),
        ("?next=https%3A%2F%2Fb.org%2F%3Fapi_key%3Dx%26n%3D1&page=2", "?next=https%3A%2F%2Fb.org%2F%3Fn%3D1&page=2"),
    ],
)
def test_secrets_are_taken_out_of_an_address_wherever_it_stands(tail, left):
    assert without_secrets(SITE + tail) == SITE + left
    if "(c" not in tail:
        text = "See [{0}]({0}), <{0}> or {0}."
        assert without_secrets(text.format(SITE + tail)) == text.format(SITE + left)


@pytest.mark.parametrize(
    "query",
    [
        *("key=title", "key=PROJ-1234", "key=smith2020", "sid=4711", "session=2019-2020", "token=the", "s=owls"),
        *(f"pageToken={RANDOM}", f"resumptionToken={RANDOM}", f"id={RANDOM}", "author=x", "keyword=owl", "monkey=1"),
        *("api_key=YOUR_API_KEY", "api_key={key}", "code=DE", "pass=brenner", "auth=darwin"),
    ],
)
def test_other_parameters_stay(query):
    assert without_secrets(f"{SITE}?{query}") == f"{SITE}?{query}"


def test_logins_and_escaped_markdown():
    assert without_secrets("at https://ada:p@ss@example.org/@ada now") == "at https://example.org/@ada now"
    assert without_secrets(rf"at {SITE}?n=1\&api\_key=x now") == f"at {SITE}?n=1 now"


def test_a_url_needs_no_scheme():
    assert (
        without_secrets("See www.example.org/d?api_key=x&n=1, or /d?n=1&pwd=y.")
        == "See www.example.org/d?n=1, or /d?n=1."
    )


def test_evidence_keeps_an_identifier_but_never_a_credential():
    url = f"{SITE}?session_id={RANDOM}"
    assert without_secrets(f"{url}&token={RANDOM}&api_key=x", lambda *_: True) == url


@given(st.lists(st.sampled_from([SITE, " ", "?", "&", ";", "#", "=", "api_key=x", "n=1", "%26", ")", "@", "é"])))
def test_offsets_can_be_kept(pieces):
    text = "".join(pieces)
    assert len(without_secrets(text, keep_length=True)) == len(text)
