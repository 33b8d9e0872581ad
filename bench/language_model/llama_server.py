"""Runs the language-model client against llama.cpp's own server, on loopback, with a very small model.

    pip install gguf ml_dtypes
    python bench/language_model/llama_server.py PATH/TO/llama-server

It proves the protocol only: the key, the schema, the replies and what is stored. A model this small cannot judge.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx2
import ml_dtypes
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

from truffler import Collection

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.sites import Site, page

MODEL, KEY = "HuggingFaceTB/SmolLM2-135M-Instruct", "a-key-for-this-run"
PAGES = {
    "Kiwi": "The kiwi is a flightless bird of New Zealand. It eats worms and seeds.",
    "Eagle": "The eagle is a large bird that soars over mountains. It eats rabbits.",
    "Toaster": "This toaster has four slots and costs 20 dollars. Order it today.",
}


def convert(path: Path) -> None:
    """Writes the hub's weights as GGUF, which is all that llama.cpp reads."""
    names = ("config.json", "tokenizer.json", "tokenizer_config.json")
    config, tokenizer, chat = (json.loads(Path(hf_hub_download(MODEL, name)).read_bytes()) for name in names)
    layers, heads, shared = config["num_hidden_layers"], config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, stored in safetensors.deserialize(Path(hf_hub_download(MODEL, "model.safetensors")).read_bytes()):
        tensor = np.frombuffer(stored["data"], ml_dtypes.bfloat16).reshape(stored["shape"]).astype(np.float32)
        if count := {"q_proj": heads, "k_proj": shared}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs of a head's rows, where the hub's layout pairs its two halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(renamed.get_name(name, [".weight"]), tensor.astype(np.float16) if tensor.ndim > 1 else tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def served(program: str, weights: Path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--model", weights, "--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--threads", 1, "-c", 4096]
    with subprocess.Popen(
        [program, *map(str, options)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with suppress(httpx2.HTTPError):
                    if httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def main() -> None:
    routes = {f"/{name}": page(name, text) for name, text in PAGES.items()}
    site = Site(routes | {"/": page("Index", "", {path: path[1:] for path in routes})})
    with tempfile.TemporaryDirectory() as scratch, Collection(Path(scratch, "birds")) as birds:
        convert(weights := Path(scratch, "model.gguf"))
        with served(sys.argv[1], weights) as url:
            model = {"judge_url": url, "judge_model": "SmolLM2-135M-Instruct"}
            options = {"seeds": site.url(), "delay": 0, "timeout": 300, "threshold": 0, "model": "none", "workers": 1}
            os.environ["TRUFFLER_JUDGE_KEY"] = "a-wrong-key"
            assert birds.crawl("flightless birds", **options, **model).status.verdicts == 0
            os.environ["TRUFFLER_JUDGE_KEY"] = KEY
            assert birds.crawl(workers=1, judge_calls=3, **model).status.verdicts == 3
            (food,) = birds.fields({"food": "What does it eat?"}, judge_calls=2, **model)
            assert food.pages == 2
        for document in birds.documents():
            print(document.title, document.score, document.verdict, document.attributes, document.quotations, sep=" | ")
    print("A wrong key was refused, and all five replies fitted their schemas.")


if __name__ == "__main__":
    main()
