import os
import socketserver
import subprocess
import sys

import pytest

from tests import sites
from tests.sites import Reply
from tests.stand_in_hub import SocksProxy, hub_routes
from truffler.language.foreign import in_other_script, is_foreign
from truffler.language.hub import REVISIONS
from truffler.language.models import DEFAULT_MODEL, ModelUnavailableError, choose_model


@pytest.fixture(autouse=True)
def no_model_in_the_environment(monkeypatch):
    monkeypatch.delenv("TRUFFLER_MODEL", raising=False)


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Runs code in a process with an empty model cache, whose hub is at the address given."""
    monkeypatch.setattr(sites._Handler, "do_HEAD", sites._Handler.do_GET, raising=False)

    def run(code, hub, **variables):
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
        settings = {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": hub, "TRUFFLER_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-c", f"from truffler.language.models import *\n{code}"]
        return subprocess.run(command, env=kept | settings | variables, capture_output=True, text=True, check=False)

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
        "Mail-, Web- und Dateiserver",
        "RAID, virtualisation et supervision",
    ],
)
def test_short_foreign_topics_are_noticed(encoder, topic):
    assert is_foreign(topic, encoder)


@pytest.mark.parametrize(
    "topic",
    [
        *("birds", "mycorrhiza", "Drosophila melanogaster", "café culture", "Schrödinger equation", "naïve Bayes"),
        *("El Niño", "de novo assembly", "die casting", "Kubernetes", "cell organelles", "β decay", "C++", "1848", ""),
        "Smith et al citations",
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
    hub = serve(hub_routes(tiny_model))
    code = "import sys; print(choose_model('some/model'), 'huggingface_hub' in sys.modules)"
    assert python(code, hub.root).stdout == "some/model True\n"
    hub.log.clear()
    assert python(code, hub.root).stdout == "some/model False\n"
    assert hub.log == []


def test_the_pinned_revision_is_downloaded_without_xet_and_through_a_socks_proxy(python, serve, tiny_model):
    xet = {"X-Xet-Hash": "b" * 64}
    hub = serve(hub_routes(tiny_model, REVISIONS[DEFAULT_MODEL], xet))
    xet["X-Xet-Refresh-Route"] = hub.url("/xet-token")
    with SocksProxy(int(hub.root.rstrip("/").rpartition(":")[2])) as proxy:
        address = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        result = python("print(choose_model(DEFAULT_MODEL))", hub.root, ALL_PROXY=address)
    assert result.stdout == f"{DEFAULT_MODEL}\n", result.stderr
    assert proxy.connections
    assert all(f"/resolve/{REVISIONS[DEFAULT_MODEL]}/" in path for path in hub.paths)


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [("socks4://ada:secret@{}", "socks5://"), ("socks5://{}", "through the proxy"), ("", "lacks its revision")],
)
def test_a_download_that_cannot_work_costs_one_line(python, serve, tiny_model, proxy, cause):
    hub = serve(hub_routes(tiny_model))
    with SocksProxy(0) as broken:  # It closes the connection where a SOCKS server would answer.
        broken.RequestHandlerClass = socketserver.BaseRequestHandler
        address = proxy.format(f"127.0.0.1:{broken.server_address[1]}")
        result = python("print(choose_model(None, 'birds'))", hub.root, ALL_PROXY=address)
    assert (result.stdout, result.stderr.count("\n")) == ("none\n", 1), result.stderr
    assert cause in result.stderr
    assert "secret" not in result.stderr


def test_the_main_branch_that_an_earlier_release_cached_is_used_offline(python, serve, tiny_model):
    hub = serve(hub_routes(tiny_model))
    names = [path.name for path in tiny_model.iterdir() if path.is_file()]
    python(f"import huggingface_hub as h\nfor name in {names}: h.hf_hub_download(DEFAULT_MODEL, name)", hub.root)
    hub.log.clear()
    assert python("print(choose_model(DEFAULT_MODEL))", hub.root).stdout == f"{DEFAULT_MODEL}\n"
    assert hub.log == []


@pytest.mark.parametrize(("topic", "expected"), [("Vögel", DEFAULT_MODEL), ("鳥類", "none")])
def test_without_the_multilingual_model_the_script_decides_the_fallback(topic, expected, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("truffler.language.models.MULTILINGUAL_MODEL", str(tmp_path))
    assert choose_model(None, topic) == expected
    assert caplog.text.count("Going on with") == 1
