import pytest

from truffler.agent.relevance import Relevance
from truffler.devices.distil import ScoredText, distil
from truffler.focus.features.extractor import FeatureExtractor
from truffler.types.topic import Topic

HERON = "Heron", "The heron wades on long legs, and nests in colonies. Its plumage is grey, its beak and wings long."
TAX = "Income tax", "The state levies a tax on wages and profits, at rates that parliament sets in each year's budget."


def test_a_document_is_wanted_for_its_meaning_before_any_page_is_read(encoder):
    model = distil(FeatureExtractor(Topic("birds"), encoder))
    assert (model.wants(*HERON), model.wants(*TAX)) == (True, False)
    assert len(model.to_bytes()) < 25_000
    assert distil(FeatureExtractor(Topic("birds"), encoder), threshold=0).wants(*TAX)


@pytest.mark.parametrize(
    ("topic", "wanted", "other"),
    [
        ("birds", "Garden birds and what a bird eats", "Income tax"),
        ("Vögel und Eulen", "Die Eule gehört zu den Vögeln.", "Die Steuer und der Staat"),
        ("перелётные птицы", "О перелётных птицах", "О налогах"),
        ("渡り鳥", "日本に来る渡り鳥について", "所得税について"),
    ],
)
def test_words_alone_in_several_languages(topic, wanted, other):
    model = distil(FeatureExtractor(Topic(topic), None))
    assert (model.wants("", wanted), model.wants("", other)) == (True, False)


def test_what_is_ruled_out_counts_against_a_document():
    text = "", "Bird flu spreads. The flu is a virus."
    assert distil(FeatureExtractor(Topic("birds", unwanted=("flu",)), None)).score(*text) < distil(
        FeatureExtractor(Topic("birds"), None)
    ).score(*text)


def test_it_learns_from_verdicts_but_repeats_no_word_of_a_single_document():
    extractor = FeatureExtractor(Topic("birds"), None)
    verdicts = [ScoredText(name, "It nests in colonies, in grey plumage.", True) for name in ("Egret", "Stork", "Ibis")]
    model = distil(extractor, None, [*verdicts, ScoredText(*TAX, False)])
    assert (distil(extractor).wants(*HERON), model.wants(*HERON), model.wants(*TAX)) == (False, True, False)
    assert b"egret" not in model.to_bytes()


@pytest.mark.parametrize("data", [b"", b"[1]", b"\xff", b'[2,{},0,{},"",[],[],{}]', b'[1,{},0,{"x":"a"},"",[],[],{}]'])
def test_a_damaged_model_is_refused(data):
    with pytest.raises(ValueError, match="damaged"):
        Relevance.from_bytes(data)
