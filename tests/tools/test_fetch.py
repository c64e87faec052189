"""rlx fetch, against a hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from support import MINILM, embed, hub_model, rlx

WEIGHTS = "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def describe(self):
        hub = self.server
        self.name = self.path.split("/", 5)[-1]
        content = hub.files.get(self.name)
        allowed = hub.token is None or self.headers["Authorization"] == f"Bearer {hub.token}"
        if content is None or not allowed:
            self.send_error(404 if allowed else 401)
            return None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        git_blob = hashlib.sha1(b"blob %d\0" % len(content) + content)
        checksum = hashlib.sha256(content) if self.name == WEIGHTS else git_blob
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{checksum.hexdigest()}"')
        self.send_header("Content-Length", len(content) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        return content[start:]

    def do_HEAD(self):
        self.describe()

    def do_GET(self):
        if (content := self.describe()) is not None:
            content = self.server.spoil(content) if self.name == WEIGHTS else content
            self.server.sent.append((self.name, len(content)))
            self.wfile.write(content)


@pytest.fixture
def hub(small_bert, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in small_bert.iterdir()}
    server.files["pytorch_model.bin"] = b"unwanted"
    server.token, server.spoil, server.sent = None, bytes, []
    server.env = {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": tmp_path,
        "HF_HUB_CACHE": None,
        "HF_TOKEN": None,
        "no_proxy": "127.0.0.1",
    }
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()


def fetch(hub, check=True, **variables):
    return rlx("fetch", "team/model", env=hub.env | variables, check=check)


def test_what_is_fetched_serves_the_element_and_pythons_client(hub, tmp_path):
    assert "100%" in fetch(hub).errors
    assert {name for name, _ in hub.sent} == {"config.json", "tokenizer.json", WEIGHTS}
    cached = try_to_load_from_cache("team/model", WEIGHTS, cache_dir=tmp_path / "hub")
    assert Path(cached).read_bytes() == hub.files[WEIGHTS]
    assert len(embed(["a line"], "model=team/model", env=hub.env)) == 1


def test_hf_hub_cache_wins_over_hf_home(hub, tmp_path):
    folder = fetch(hub, HF_HUB_CACHE=tmp_path / "a b").stdout.decode()
    assert folder.startswith(f"{tmp_path}/a b/models--team--model/snapshots/")


def test_a_second_fetch_gets_only_what_is_damaged(hub):
    folder = Path(fetch(hub).stdout.decode().strip())
    (folder / "config.json").write_text("{")
    hub.sent.clear()
    fetch(hub)
    assert [name for name, _ in hub.sent] == ["config.json"]
    assert (folder / "config.json").read_bytes() == hub.files["config.json"]


def test_a_cut_download_resumes_in_the_next_run(hub):
    hub.spoil = lambda content: content[:1000]
    assert "run this again to resume" in fetch(hub, check=False).errors
    hub.spoil = bytes
    fetch(hub)
    assert sum(size for name, size in hub.sent if name == WEIGHTS) == len(hub.files[WEIGHTS])


def test_wrong_bytes_are_never_cached(hub, tmp_path):
    hub.spoil = lambda content: content[::-1]
    assert "wrong checksum" in fetch(hub, check=False).errors
    assert not list(tmp_path.rglob(WEIGHTS)) and not list(tmp_path.rglob("refs"))


def test_a_private_model_needs_the_token(hub):
    hub.token = "letmein"
    assert "set HF_TOKEN" in fetch(hub, check=False).errors
    fetch(hub, HF_TOKEN="letmein")


def test_a_model_without_safetensors_is_refused(hub):
    del hub.files[WEIGHTS]
    assert f"no {WEIGHTS}" in fetch(hub, check=False).errors


def test_the_real_hub_gives_what_pythons_client_gets(tmp_path):
    theirs = hub_model(MINILM)
    ours = Path(rlx("fetch", MINILM, env={"HF_HUB_CACHE": tmp_path}).stdout.decode().strip())
    for name in (WEIGHTS, "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"):
        assert (ours / name).read_bytes() == (theirs / name).read_bytes()


def test_shards_and_dense_modules_are_fetched(hub):
    hub.files["a.safetensors"] = hub.files.pop(WEIGHTS)
    hub.files["model.safetensors.index.json"] = b'{"weight_map": {"x": "a.safetensors"}}'
    hub.files["modules.json"] = b'[{"path": "2_Dense", "type": "models.Dense"}]'
    hub.files |= {"2_Dense/config.json": b"{}", "2_Dense/model.safetensors": b"dense"}
    folder = Path(rlx("fetch", "some/model", env=hub.env).stdout.decode().strip())
    assert (folder / "a.safetensors").read_bytes() == hub.files["a.safetensors"]
    assert (folder / "2_Dense/model.safetensors").read_bytes() == b"dense"

    hub.files["model.safetensors.index.json"] = b'{"weight_map": {"x": "../a"}}'
    assert (
        "not one of the model's files"
        in rlx("fetch", "some/model", env=hub.env, check=False).errors
    )
