import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from truffler.language.encoder import Encoder, unit
from truffler.language.files import locate
from truffler.language.models import MULTILINGUAL_MODEL, choose_model
from truffler.language.reranker import load_reranker
from truffler.types.errors import TrufflerError


@pytest.mark.parametrize("kind", ["encode", "encode_by_table"])
def test_related_texts_lie_closer(encoder, kind):
    birds, sparrows, taxes = getattr(encoder, kind)(["birds", "sparrows and finches", "income tax"])
    assert birds @ sparrows > birds @ taxes + 0.2


@pytest.mark.parametrize("kind", ["encode", "encode_by_table"])
def test_a_vector_does_not_depend_on_its_batch(encoder, kind):
    embed = getattr(encoder, kind)
    assert np.allclose(embed(["birds of prey"])[0], embed(["birds of prey"] + ["tax"] * 60)[0], atol=1e-6)
    assert embed([]).shape == (0, 384)


def test_odd_and_overlong_texts_get_vectors(encoder):
    assert np.isfinite(encoder.encode(["", "\ud800", "a " * 2000], max_tokens=9999)).all()
    assert not encoder.encode_by_table([""]).any()


def test_whole_words_leave_out_endings_numbers_and_marks(tiny_model):
    encoder = Encoder(locate(str(tiny_model)))
    assert [encoder.spelling(token) for token in encoder.whole_words] == ["bird", "nest", "egg"]


def plain_bert(weights, ids):
    def affine(x, name):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, position, kind = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = norm(word[ids] + position[: len(ids)] + kind[0], "embeddings")
    heads = zip(*(np.hsplit(affine(x, f"attention.self.{n}"), 2) for n in ("query", "key", "value")), strict=True)
    mixed = np.hstack([softmax(q @ k.T / 4, axis=1) @ v for q, k, v in heads])
    x = norm(x + affine(mixed, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = affine(x, "intermediate.dense")
    return norm(x + affine(wide * (1 + erf(wide / 2**0.5)) / 2, "output.dense"), "encoder.layer.0.output")


@pytest.mark.parametrize(
    ("mode", "pool"),
    [("mean_tokens", lambda x: x.mean(0)), ("cls_token", lambda x: x[0]), ("max_tokens", lambda x: x.max(0))],
)
def test_a_converted_model_agrees_with_the_arithmetic_and_keeps_its_pooling(tiny_model, mode, pool):
    (tiny_model / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{mode}": True}))
    expected = unit(pool(plain_bert(load_file(tiny_model / "model.safetensors"), [2, 4, 7, 5, 3])))
    assert Encoder(locate(str(tiny_model))).encode(["birds nest"])[0] @ expected > 0.999


def test_a_roberta_counts_positions_from_past_its_padding_token(tiny_model):
    config = json.loads((tiny_model / "config.json").read_text()) | {"model_type": "xlm-roberta", "pad_token_id": 1}
    (tiny_model / "config.json").write_text(json.dumps(config))
    weights = load_file(tiny_model / "model.safetensors")
    weights["embeddings.position_embeddings.weight"] = weights["embeddings.position_embeddings.weight"][2:]
    expected = unit(plain_bert(weights, [2, 4, 3]).mean(0))
    assert Encoder(locate(str(tiny_model))).encode(["bird"])[0] @ expected > 0.999


def test_processes_that_start_together_convert_and_build_once(tiny_model):
    code = (
        f"from truffler.language.encoder import load_encoder; print(load_encoder({str(tiny_model)!r}).table[[4]][0, 0])"
    )
    started = [subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1, text=True) for _ in range(3)]
    results, notices = zip(*(process.communicate() for process in started), strict=True)
    assert len(set(map(float, results))) == 1
    assert "".join(notices).count("Converting") == "".join(notices).count("Preparing") == 1


def test_an_interrupted_table_is_built_again(tiny_model):
    def interrupt(step, done, total):
        raise KeyboardInterrupt

    encoder = Encoder(locate(str(tiny_model)))
    with pytest.raises(KeyboardInterrupt):
        encoder.prepare(interrupt)
    assert np.allclose(np.load(encoder.prepare()).mean(axis=0), 0, atol=1e-5)


def test_the_table_of_bytes_agrees_with_the_unrounded_vectors(tiny_model):
    encoder = Encoder(locate(str(tiny_model)))
    exact, table, tokens = np.load(encoder.prepare()), encoder.table, np.array([[4, 7], [5, 5]])
    close = np.abs(exact).max() / 100
    assert np.allclose(table[tokens], exact[tokens], atol=close)
    assert np.allclose(table.sums(tokens, [1, -1]), exact[tokens[:, 0]] - exact[tokens[:, 1]], atol=close)
    assert np.allclose(table.products(unit(exact[:2])), exact @ unit(exact[:2]).T, atol=close)


def test_a_prepared_table_needs_no_more_writing(tiny_model):
    encoder = Encoder(locate(str(tiny_model)))
    cache = encoder.prepare().parent
    prepared = set(cache.iterdir())
    assert len(encoder.table) and set(cache.iterdir()) == prepared


def test_a_cache_that_cannot_be_written_is_named(tiny_model, monkeypatch):
    monkeypatch.setenv("TRUFFLER_CACHE", str(tiny_model / "config.json"))
    with pytest.raises(TrufflerError, match="TRUFFLER_CACHE"):
        locate(str(tiny_model))


@pytest.mark.slow  # It downloads and converts a large model.
def test_a_german_topic_gets_a_model_that_reads_across_languages(caplog, monkeypatch):
    monkeypatch.delenv("TRUFFLER_MODEL", raising=False)
    assert choose_model(None, "Vögel") == choose_model(None, "鳥類") == MULTILINGUAL_MODEL
    assert "multilingual" in caplog.text
    encoder = Encoder(locate(MULTILINGUAL_MODEL))
    birds, german, japanese, taxes = encoder.encode(["birds", "Vögel", "鳥類", "Steuern"])
    assert min(birds @ german, birds @ japanese) > 0.8 > 0.4 > birds @ taxes
    assert {"Energie", "water"} <= {encoder.spelling(token) for token in encoder.whole_words}


def test_the_cross_encoder_prefers_the_answer_to_a_mention():
    passages = ["A kiwi's egg weighs about 450 grams.", "The kiwi is a symbol of New Zealand.", "tax " * 900, ""]
    answer, *others = load_reranker().score("How heavy is a kiwi egg?", passages, max_tokens=9999)
    assert answer > 0 > max(others)
