from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from truffler import Collection
from truffler.annotate.cues import CueFinder, CueText, taught_cues
from truffler.annotate.stated import stated
from truffler.store.querylog import QueryRecorder


def proposed(annotations, name):
    return {p.name: (p.value, p.source) for p in reversed(annotations(name).proposals)}


def chances(annotations, name):
    return {question.name: question.content_value for question in annotations(name, questions=None).form}


def test_what_a_page_states_is_proposed_and_its_prose_is_not(annotations):
    assert proposed(annotations, "g3.html") == {
        "Author": ("Test Desk", "metadata"),
        "Brand": ("Acme & Co", "JSON-LD"),
        "Weight": ("410 g", "JSON-LD"),
        "Sensor": ("CCD", "JSON-LD"),
        "Price": ("499.5", "JSON-LD"),
        "Availability": ("InStock", "JSON-LD"),
        "Zoom": ("4x", "table"),
        "Colour": ("Black", "table"),
        "Battery life": ("450 shots", "line"),
        "Screen": ("1.8 in", "line"),
        "Source": ("https://example.org/a", "line"),
    }
    assert proposed(annotations, "chinese") == {"风速": ("45 米", "line")}


def test_a_label_may_end_in_a_preposition(annotations):
    assert proposed(annotations, "hugo") == {"Posted by": ("the desk", "line")}


def test_pairs_that_were_run_together_come_apart_but_a_subtitle_does_not(annotations):
    text = "Kingdom: Animalia Phylum: Arthropoda Class: Insecta\nFilm: Star Wars: A New Hope\no Order: Odonata"
    assert {pair.name: pair.value for pair in stated(replace(annotations("ike").document, text=text))} == {
        "Kingdom": "Animalia",
        "Phylum": "Arthropoda",
        "Class": "Insecta",
        "Film": "Star Wars: A New Hope",
        "Order": "Odonata",
    }


def test_terms_are_stemmed_without_stop_words_for_text_and_meta_tags(annotations):
    sheet = annotations("g3.html", terms=None)
    assert sheet.terms["test"] == 2
    assert "the" not in sheet.terms
    assert sheet.meta_terms == {"camera": 2, "test": 1, "compar": 1, "g3": 1, "optic": 1}


def test_values_like_those_given_elsewhere_are_proposed(annotations):
    annotations.edit("ike", set={"Storm category": 2, "Wind": "110 mph", "Landfall": "Texas"})
    annotations.edit("camera", set={"Zoom": "4x"})
    found = proposed(annotations, "andrew")
    assert [found[name][0] for name in ("Storm category", "Wind", "Landfall")] == ["5", "165 mph", "South Florida"]
    assert proposed(annotations, "rita")["Landfall"] == ("Texas", "known value")
    assert proposed(annotations, "other camera") == {"Zoom": ("10x", "similar value")}


def test_a_stated_name_that_a_user_reworded_is_reworded_next_time(annotations):
    annotations.edit("ike", set={"Cost": "$38 billion"})
    assert annotations("andrew").form[0].proposal.name == "Cost"
    assert proposed(annotations, "andrew")["Cost"] == ("$27 billion", "line")


def test_a_value_that_many_attributes_take_is_proposed_for_none(annotations):
    annotations.edit("camera", set=dict.fromkeys(["Focus", "Screen", "Flash", "Menu"], "sharp"))
    assert proposed(annotations, "other camera") == {}


def test_the_value_that_similar_documents_share_is_proposed(annotations):
    for name in ("ike", "andrew", "rita"):
        annotations.edit(name, set={"Basin": "Atlantic", "Code": f"{name}-code"})
    found = proposed(annotations, "hugo")
    assert (found["Basin"], "Code" in found) == (("Atlantic", "usual value"), False)
    assert "Basin" not in proposed(annotations, "g3.html")


def test_content_value_follows_similar_documents_even_with_no_cue(annotations):
    annotations.edit("rita", set={"Basin": "Atlantic"})
    annotations.edit("camera", set={"Maker": "Acme"})
    assert chances(annotations, "hugo")["Basin"] > 1.5 * chances(annotations, "hugo")["Maker"]
    assert chances(annotations, "other camera")["Maker"] > chances(annotations, "other camera")["Basin"]


def test_accepting_and_rejecting_teach_and_taking_back_unteaches(annotations):
    before = chances(annotations, "andrew")["Damage"]
    annotations.edit("ike", accept="damage")
    assert chances(annotations, "andrew")["Damage"] > before + 0.1
    annotations.edit("ike", unset="Damage", reject="Damage")
    assert chances(annotations, "andrew")["Damage"] < before - 0.1
    annotations.edit("ike", unset="Damage")
    assert chances(annotations, "andrew")["Damage"] == before


def test_searches_move_an_attribute_up_the_form_only_where_it_is_likely(annotations, store):
    for name in ("ike", "andrew", "rita"):
        annotations.edit(name, set={"Basin": "Atlantic"})
    assert "Screen" not in [question.name for question in annotations("g3.html").form]
    for name in ["screen"] * 3 + ["Basin"] * 4 + ["never_given"]:
        QueryRecorder(store.folder).record(name, 1, [name])
    first = annotations("g3.html").form[0]
    assert (first.name, first.query_value) == ("Screen", 3 / 8)
    assert annotations("hugo").form[0].name == "Basin"
    assert "Never given" in chances(annotations, "hugo")


def test_a_damaged_query_log_costs_only_the_query_value(annotations, store, caplog):
    (store.folder / "queries.db").write_bytes(b"not a database" * 100)
    assert annotations("ike").form[0].name == "Damage"
    assert "query log" in caplog.text


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["@graph", "@type", "name", "value", "a", "", ":"]), inner, max_size=4)
    ),
    max_leaves=8,
)
awkward = st.text(st.sampled_from("aZİß: \n\t;|-−1.٣²風：\u0301_=") | st.characters(codec="utf-8"), max_size=40)


@given(awkward, awkward, json_values)
def test_any_document_gives_pairs_that_can_be_stored_and_cues_that_point_into_it(unannotated, text, value, thing):
    with Collection(unannotated) as collection:
        metadata = {"json_ld": [{"@graph": thing, "b": thing}], "pairs": [[text, value]]}
        document = replace(collection.document("ike"), title="", text=f"{text} {value}", metadata=metadata)
    assert all(pair.name.strip() and pair.value.strip() and "\n" not in pair.value for pair in stated(document))
    sample = CueText(document, 1000)
    for cue, values in CueFinder(taught_cues("name", value, sample, "en")).find(sample).items():
        assert cue.kind == "stated" or all(found in " ".join(document.text.split()) for found in values)
