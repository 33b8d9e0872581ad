import pytest

from truffler.discovery.forms.endpoint import FormQuery, ResultPage
from truffler.discovery.forms.oai import Repository, sets_url
from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, Original

REPOSITORY = Repository("https://a.org/oai", ())


def reply(inner):
    body = f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/" xmlns:dc="urn:dc">{inner}</OAI-PMH>'
    return Original(body.encode(), "https://a.org/oai?verb=ListSets")


def test_sets_become_choices():
    sets = "<ListSets><set><setSpec>c:1</setSpec><setName>Zoology</setName></set></ListSets>"
    repository = Repository.from_sets(reply(sets))
    assert list(map(str, repository.choices)) == ["everything", "set: Zoology"]
    url = repository.request(repository.choices[1]).url
    assert url == "https://a.org/oai?verb=ListRecords&metadataPrefix=oai_dc&set=c%3A1"


def test_only_stated_addresses_are_taken_the_repositorys_own_first():
    records = (
        '<record><header status="deleted"><identifier>https://a.org/1</identifier></header></record>'
        "<record><metadata><dc:title>None</dc:title><dc:identifier>oai:a.org:2</dc:identifier></metadata></record>"
        "<record><metadata><dc:title>Owls</dc:title><dc:subject>Birds</dc:subject>"
        "<dc:identifier>https://doi.example/3</dc:identifier><dc:relation>https://a.org/3</dc:relation>"
        "</metadata></record><resumptionToken/>"
    )
    assert REPOSITORY.read(reply(records), FormQuery(), 0, 0) == ResultPage([Link("https://a.org/3", "Owls", "Birds")])


def test_no_match_is_an_empty_list_and_other_errors_are_refusals():
    assert REPOSITORY.read(reply('<error code="noRecordsMatch"/>'), FormQuery(), 0, 0) == ResultPage([])
    with pytest.raises(UnreadableError, match="badResumptionToken"):
        REPOSITORY.read(reply('<error code="badResumptionToken"/>'), FormQuery(), 1, 10)


def test_an_endpoint_is_known_by_its_verb_or_path():
    assert sets_url("https://a.org/x?verb=Identify") == "https://a.org/x?verb=ListSets"
    assert sets_url("https://a.org/cgi/oai2") == "https://a.org/cgi/oai2?verb=ListSets"
    assert sets_url("https://a.org/koha/oai.pl") == "https://a.org/koha/oai.pl?verb=ListSets"
    assert sets_url("https://a.org/oai2d") == "https://a.org/oai2d?verb=ListSets"
    assert sets_url("https://a.org/moai") is None


@pytest.mark.parametrize(
    ("identifier", "url"),
    [("doi:10.1234/a#b", "https://doi.org/10.1234/a%23b"), ("hdl:2027/7", "https://hdl.handle.net/2027/7")],
)
def test_a_bare_doi_or_handle_is_an_address(identifier, url):
    record = f"<record><metadata><dc:identifier>{identifier}</dc:identifier></metadata></record>"
    assert REPOSITORY.read(reply(record), FormQuery(), 0, 0) == ResultPage([Link(url)])
