import hashlib
import os
import subprocess
import sys

import pytest

from tests import sites
from tests.sites import Reply
from truffler.language.foreign import in_other_script, is_foreign
from truffler.language.models import DEFAULT_MODEL, ModelUnavailableError, choose_model


@pytest.fixture(autouse=True)
def no_model_in_the_environment(monkeypatch):
    monkeypatch.delenv("TRUFFLER_MODEL", raising=False)


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Runs code in a process with an empty model cache, whose hub is at the address given."""
    monkeypatch.setattr(sites._Handler, "do_HEAD", sites._Handler.do_GET, raising=False)

    def run(code, hub):
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
        settings = {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": hub, "HF_HUB_DISABLE_XET": "1"}
        command = [sys.executable, "-c", f"from truffler.language.models import *\n{code}"]
        return subprocess.run(command, env=kept | settings, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize(
    "topic",
    [
        "Vögel",
        "Erneuerbare Energien",
        "Deutsche Literatur",
        "oiseaux",
        "cambio climático",
        "Vögel in der Schweiz und in Tirol",
    ],
)
def test_short_foreign_topics_are_noticed(encoder, topic):
    assert is_foreign(topic, encoder)


@pytest.mark.parametrize(
    "topic",
    [
        *("birds", "mycorrhiza", "Drosophila melanogaster", "café culture", "Schrödinger equation", "naïve Bayes"),
        *("El Niño", "de novo assembly", "die casting", "Kubernetes", "cell organelles", "β decay", "C++", "1848", ""),
    ],
)
def test_english_topics_with_rare_words_keep_the_default(topic, caplog):
    assert choose_model(None, topic) == DEFAULT_MODEL
    assert "multilingual" not in caplog.text


@pytest.mark.parametrize("topic", ["鳥", "птицы", "Python 入門", "πουλιά", "นก"])
def test_other_scripts_are_noticed(topic):
    assert in_other_script(topic)


def test_the_users_choice_comes_before_the_environment_and_the_topic(tiny_model, monkeypatch):
    monkeypatch.chdir(tiny_model.parent)
    monkeypatch.setenv("TRUFFLER_MODEL", "None")
    assert choose_model(None, "鳥類") == "none"
    assert choose_model("model", "鳥類") == str(tiny_model.resolve())


@pytest.mark.parametrize("file", ["tokenizer.json", "config.json", "model.safetensors", "model_quantized.onnx"])
def test_a_damaged_file_is_named(tiny_model, file):
    (tiny_model / file).write_text("{ not a model")
    with pytest.raises(ModelUnavailableError, match=file):
        choose_model(str(tiny_model))


def test_a_missing_or_empty_folder_is_an_error(tmp_path):
    with pytest.raises(ModelUnavailableError, match="no such folder"):
        choose_model(str(tmp_path / "absent"))
    with pytest.raises(ModelUnavailableError, match="needs tokenizer"):
        choose_model(str(tmp_path))


def test_without_the_hub_one_request_and_one_notice_lead_to_words_only(python, serve):
    hub = serve({"*": Reply("", 503)})
    result = python("print(choose_model(None, 'birds'))", hub.root)
    assert result.stdout == "none\n"
    assert result.stderr.count("\n") == 1
    assert "words only" in result.stderr
    assert len(hub.log) == 1


def test_without_the_hub_a_named_model_is_an_error(python, serve):
    result = python("choose_model('some/model')", serve({"*": Reply("", 503)}).root)
    assert "some/model cannot be used" in result.stderr.splitlines()[-1]


def test_a_downloaded_model_is_found_again_without_the_hub_or_its_library(python, serve, tiny_model):
    def answer(request):
        file = tiny_model / request.path.partition("/resolve/main/")[2]
        if not file.is_file():
            return Reply("", 404, {"X-Error-Code": "EntryNotFound"})
        body = file.read_bytes()
        headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": "a" * 40, "Content-Length": len(body)}
        return Reply(body if request.method == "GET" else b"", 200, headers)

    hub = serve({"*": answer})
    code = "import sys; print(choose_model('some/model'), 'huggingface_hub' in sys.modules)"
    assert python(code, hub.root).stdout == "some/model True\n"
    hub.log.clear()
    assert python(code, hub.root).stdout == "some/model False\n"
    assert hub.log == []


@pytest.mark.parametrize(("topic", "expected"), [("Vögel", DEFAULT_MODEL), ("鳥類", "none")])
def test_without_the_multilingual_model_the_script_decides_the_fallback(topic, expected, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("truffler.language.models.MULTILINGUAL_MODEL", str(tmp_path))
    assert choose_model(None, topic) == expected
    assert caplog.text.count("Going on with") == 1
