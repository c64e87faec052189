"""rlx fetch, against a hub on loopback."""

import hashlib
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache
from huggingface_hub._tree_cache import TreeCacheEntry, write_tree_cache

from support import BUILD, MINILM, ROOT, embed, hub_model, launch_error, rlx, run

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
COMMIT = "c" * 40
BAD_CREDENTIALS = "Invalid credentials in Authorization header"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        hub, name = self.server, self.path.split("/", 5)[-1]
        hub.credentials.append(self.headers["Authorization"])
        hub.revisions.append(self.path.split("/")[4])
        if refusal := hub.refuse(self.command, name):
            return self.answer(*refusal)
        if self.headers["Authorization"] == "Bearer stale":
            return self.answer(401, {"X-Error-Message": BAD_CREDENTIALS})
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.answer(401, {})
        if (content := hub.files.get(name)) is None:
            return self.answer(404, {})

        size, git_blob = len(content), hashlib.sha1(b"blob %d\0" % len(content) + content)
        checksum = (hashlib.sha256(content) if name == WEIGHTS else git_blob).hexdigest()
        if hub.store and name == WEIGHTS:
            linked = {"X-Repo-Commit": COMMIT, "X-Linked-ETag": checksum, "X-Linked-Size": size}
            return self.answer(302, linked | {"Location": hub.store.url + self.path})

        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{checksum}"', "Content-Length": size - start}
        if start:
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.answer(206 if start else 200, headers | hub.headers)
        if self.command == "GET":
            body = hub.spoil(content[start:]) if name == WEIGHTS else content[start:]
            hub.sent.append((name, len(body)))
            self.wfile.write(body)

    do_HEAD = do_GET


class Hub(ThreadingHTTPServer):
    def __init__(self, address, files, home):
        super().__init__((address, 0), Handler)
        self.files, self.headers, self.token, self.store = files, {}, None, None
        self.spoil, self.refuse, self.resumes = bytes, lambda method, name: None, True
        self.sent, self.credentials, self.revisions = [], [], []
        self.url = f"http://{address}:{self.server_port}"
        self.env = dict.fromkeys(["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN"])
        self.env |= dict.fromkeys(["HF_TOKEN_PATH", "HF_HUB_OFFLINE"])
        self.env |= {"HF_ENDPOINT": self.url, "HF_HOME": home, "no_proxy": "*"}

    def weight_bytes_sent(self):
        return sum(size for name, size in self.sent if name == WEIGHTS)


@pytest.fixture
def start_hub(small_bert, tmp_path):
    servers = []

    def start(address="127.0.0.1"):
        files = {path.name: path.read_bytes() for path in small_bert.iterdir()}
        servers.append(Hub(address, files | {"pytorch_model.bin": b"unwanted"}, tmp_path))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def hub(start_hub):
    return start_hub()


def fetch(hub, **variables):
    """The folder of a fetch that must bring the weights whole."""
    folder = Path(rlx("fetch", "team/model", env=hub.env | variables).stdout.decode().strip())
    assert WEIGHTS not in hub.files or (folder / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    return folder


def fetch_error(hub, *wrapper, **variables):
    """The error of a fetch that must fail, and must not make the model look complete."""
    command = [*wrapper, BUILD / "tools/rlx", "fetch", "team/model"]
    done = run(*command, env=hub.env | variables, check=False)
    assert done.returncode == 1 and not done.stdout, done.errors
    assert not list(hub.env["HF_HOME"].rglob("refs/main"))
    return done.errors.splitlines()[-1]


def test_what_is_fetched_serves_the_element_and_pythons_client(hub, tmp_path):
    assert "100%" in rlx("fetch", "team/model", env=hub.env).errors
    assert {name for name, _ in hub.sent} == {"config.json", "tokenizer.json", WEIGHTS}
    cached = try_to_load_from_cache("team/model", WEIGHTS, cache_dir=tmp_path / "hub")
    assert Path(cached).read_bytes() == hub.files[WEIGHTS]
    assert len(embed(["a line"], "model=team/model", env=hub.env)) == 1


def test_hf_hub_cache_wins_over_hf_home(hub, tmp_path):
    folder = fetch(hub, HF_HUB_CACHE=tmp_path / "a b")
    assert folder == tmp_path / "a b/models--team--model/snapshots" / COMMIT


def test_a_second_fetch_gets_only_what_is_damaged(hub):
    folder = fetch(hub)
    (folder / "config.json").write_text("{")
    hub.sent.clear()
    fetch(hub)
    assert [name for name, _ in hub.sent] == ["config.json"]
    assert (folder / "config.json").read_bytes() == hub.files["config.json"]


def test_a_download_goes_on_while_each_cut_connection_brings_more(hub):
    hub.spoil = lambda rest: rest[: len(hub.files[WEIGHTS]) // 6 + 1]
    fetch(hub)
    assert hub.weight_bytes_sent() == len(hub.files[WEIGHTS])


def test_a_cut_download_resumes_in_the_next_run(hub):
    hub.spoil = lambda rest: b"" if hub.weight_bytes_sent() else rest[:1000]
    assert "run this again to resume" in fetch_error(hub)
    hub.spoil = bytes
    fetch(hub)
    assert hub.weight_bytes_sent() == len(hub.files[WEIGHTS])


def test_a_server_that_cannot_resume_sends_it_all_again(hub):
    hub.resumes = False
    hub.spoil = lambda rest: rest if hub.weight_bytes_sent() else rest[:1000]
    assert (fetch(hub) / WEIGHTS).stat().st_size == len(hub.files[WEIGHTS])


def test_a_server_that_always_cuts_and_cannot_resume_is_given_up(hub):
    hub.resumes, hub.spoil = False, lambda rest: rest[:1000]
    assert f"cannot get {WEIGHTS}" in fetch_error(hub)


def test_wrong_bytes_are_never_cached(hub, tmp_path):
    hub.spoil = lambda content: content[::-1]
    assert "wrong checksum" in fetch_error(hub)
    assert not list(tmp_path.rglob(WEIGHTS)) and not list(tmp_path.rglob("*.incomplete"))


def test_wrong_bytes_once_are_fetched_again(hub):
    hub.spoil = lambda content: content if hub.weight_bytes_sent() else content[::-1]
    fetch(hub)
    assert hub.weight_bytes_sent() == 2 * len(hub.files[WEIGHTS])


def test_a_private_model_needs_the_token(hub):
    hub.token = "letmein"
    assert "set HF_TOKEN" in fetch_error(hub)
    error = fetch_error(hub, HF_TOKEN="outdated")
    assert "with your token" in error and "outdated" not in error
    fetch(hub, HF_TOKEN="letmein")


def test_the_stored_token_is_found_as_pythons_client_finds_it(hub, tmp_path):
    hub.token = "letmein"
    (tmp_path / "token").write_text("letmein\n")
    fetch(hub, HF_TOKEN="", HOME=tmp_path.parent, HF_HOME=f"~/{tmp_path.name}")
    assert set(hub.credentials) == {"Bearer letmein"}


@pytest.mark.parametrize("address", ["127.0.0.2", "127.0.0.1"], ids=["host", "port"])
def test_the_token_never_follows_a_redirect_elsewhere(hub, start_hub, address):
    hub.token, hub.store = "letmein", start_hub(address)
    hub.store.spoil = lambda rest: rest if hub.store.sent else rest[:1000]
    fetch(hub, HF_TOKEN="letmein")
    assert set(hub.credentials) == {"Bearer letmein"}
    assert hub.store.credentials == [None] * 3


def test_a_store_cannot_replace_the_hubs_checksum(hub, start_hub):
    hub.store = start_hub("127.0.0.2")
    other = hub.store.files[WEIGHTS] = hub.files[WEIGHTS][::-1]
    hub.store.headers = {"X-Linked-ETag": hashlib.sha256(other).hexdigest()}
    assert "wrong checksum" in fetch_error(hub)


def test_a_file_that_the_store_has_lost_is_not_called_absent(hub, start_hub):
    hub.store = start_hub("127.0.0.2")
    del hub.store.files[WEIGHTS]
    assert f"HTTP 404 for {WEIGHTS}" in fetch_error(hub)


def test_an_unknown_id_leaves_nothing_behind(hub, tmp_path):
    hub.files.clear()
    assert '"team/model"; check the id' in fetch_error(hub)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [WEIGHTS, "tokenizer.json"])
def test_a_model_in_an_older_format_is_refused_with_how_to_convert_it(hub, name):
    del hub.files[name]
    error = fetch_error(hub)
    assert f"no {name}" in error and "save_pretrained" in error
    assert ("@refs/pr/N" in error) == (name == WEIGHTS)


def change(hub, name, **settings):
    hub.files[name] = json.dumps(json.loads(hub.files.get(name, "{}")) | settings).encode()


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("config.json", {"model_type": "t5"}, 'model_type "t5" is not supported; choose'),
        ("config.json", {"hidden_act": "mish"}, 'hidden_act "mish" is not supported'),
        ("tokenizer.json", {"model": {"type": "WordLevel"}}, '"WordLevel" is not supported'),
        ("1_Pooling/config.json", {"pooling_mode": "max"}, 'pooling by "max"'),
    ],
)
def test_a_model_that_cannot_run_is_refused_before_its_weights(hub, name, settings, expected):
    hub.files["modules.json"] = b'[{"path": "1_Pooling", "type": "models.Pooling"}]'
    change(hub, "1_Pooling/config.json", pooling_mode="mean")
    change(hub, name, **settings)
    assert expected in fetch_error(hub)
    assert not hub.weight_bytes_sent()


@pytest.mark.parametrize(
    "config",
    sorted(
        [*ROOT.glob("tools/benchmark/shapes/*/config.json"), *ROOT.glob("weights/*/config.json")]
    ),
    ids=lambda path: path.parent.name,
)
def test_no_model_that_runs_is_refused(hub, config):
    hub.files["config.json"] = config.read_bytes()
    fetch(hub)


def test_files_that_the_model_lacks_are_marked_until_it_has_them(hub, tmp_path):
    def cached():
        return try_to_load_from_cache("team/model", "modules.json", cache_dir=tmp_path / "hub")

    fetch(hub)
    assert cached() is _CACHED_NO_EXIST
    hub.files["modules.json"] = b"[]"
    assert fetch(hub) / "modules.json" == Path(cached())


def warnings_of(model, env):
    pipeline = ["fdsrc", "!", "rlxembed", f"model={model}", "!", "fakesink"]
    done = run("gst-launch-1.0", *pipeline, input="a line", env=env)
    return [line for line in (done.stdout.decode() + done.errors).split("\n") if "WARNING" in line]


def test_a_model_that_python_cached_in_part_warns_until_it_is_fetched(hub):
    hub.files["modules.json"] = b"[]"
    script = "import sys, huggingface_hub as h; [h.hf_hub_download('team/model', n) for n in "
    run(
        sys.executable,
        "-c",
        script + "sys.argv[1:]]",
        *hub.files.keys() - {"modules.json"},
        env=hub.env,
    )
    (warning,) = warnings_of("team/model", hub.env)
    assert "no modules.json" in warning and 'run "rlx fetch team/model"' in warning

    (snapshot,) = hub.env["HF_HOME"].glob("hub/*/snapshots/*")
    assert f'"rlx fetch team/model@{COMMIT}"' in warnings_of(snapshot, hub.env)[0]
    fetch(hub)
    assert not warnings_of("team/model", hub.env)


@pytest.mark.parametrize("listed", [[], ["modules.json"]])
def test_pythons_list_of_a_commits_files_says_which_are_absent(hub, listed):
    repository = fetch(hub).parents[1]
    (repository / ".no_exist").rename(repository / "unused")
    files = {name: TreeCacheEntry(1, COMMIT) for name in [*hub.files, *listed]}
    write_tree_cache(str(repository), COMMIT, files)
    assert len(warnings_of("team/model", hub.env)) == len(listed)


@pytest.mark.parametrize(
    ("revision", "in_url"), [("refs/pr/7", "refs%2Fpr%2F7"), ("v1.0", "v1.0"), (COMMIT, COMMIT)]
)
def test_a_revision_is_fetched_and_loaded(hub, tmp_path, revision, in_url):
    name = f"team/model@{revision}"
    rlx("fetch", name, env=hub.env)
    assert hub.revisions[0] == in_url and set(hub.revisions[1:]) == {COMMIT}
    assert try_to_load_from_cache("team/model", WEIGHTS, tmp_path / "hub", revision)
    assert len(embed(["a line"], f"model={name}", env=hub.env)) == 1
    error = launch_error("fdsrc ! rlxembed model=team/model ! fakesink", env=hub.env)
    assert "is not cached" in error

    hub.revisions.clear()
    assert name in rlx("fetch", "--revision", revision, "team/model", env=hub.env).errors
    assert hub.revisions[0] == in_url


@pytest.mark.parametrize("revision", ["", "..", "../../out", "/out", "a/../b", "a?b"])
def test_a_revision_that_is_a_path_is_refused_before_any_request(hub, revision):
    done = rlx("fetch", f"team/model@{revision}", env=hub.env, check=False)
    assert "is not a revision" in done.errors and not hub.credentials


@pytest.mark.parametrize(
    ("variable", "value"),
    [("HF_HUB_CACHE", "$PLACE/$UNSET"), ("HF_HOME", "${PLACE}x"), ("XDG_CACHE_HOME", "~/caches")],
)
def test_paths_are_expanded_as_pythons_client_does(hub, tmp_path, variable, value):
    variables = {"HF_HOME": None, "HOME": tmp_path, "PLACE": tmp_path / "é"} | {variable: value}
    script = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE)"
    theirs = run(sys.executable, "-c", script, env=hub.env | variables).stdout.decode().strip()
    assert fetch(hub, **variables).parents[2] == Path(theirs)


@pytest.mark.parametrize("value", ["1", "On", "YES", "true"])
def test_offline_sends_no_request(hub, value):
    assert "HF_HUB_OFFLINE" in fetch_error(hub, HF_HUB_OFFLINE=value) and not hub.credentials
    fetch(hub, HF_HUB_OFFLINE="0")


def test_the_token_may_be_in_another_file(hub, tmp_path):
    hub.token = "letmein"
    (tmp_path / "other").write_text("letmein\n")
    fetch(hub, HF_TOKEN_PATH="$HF_HOME/other")


def test_a_stale_token_is_named_and_does_not_stop_a_public_model(hub, tmp_path):
    (tmp_path / "token").write_text("stale")
    hub.token = "letmein"
    assert f"refused the token in {tmp_path}/token" in fetch_error(hub)
    hub.token = None
    errors = rlx("fetch", "team/model", env=hub.env | {"HF_TOKEN": "stale"}).errors
    assert errors.count("refused the token in HF_TOKEN") == 1


def test_a_used_up_quota_is_waited_for_or_passed_on(hub):
    hub.refuse = lambda method, name: (
        429,
        {"RateLimit": '"resolvers";r=0;t=999', "Retry-After": 1},
    )
    assert "try again in 1000 s (a token in HF_TOKEN raises" in fetch_error(hub)
    refusals = {"GET": (429, {"RateLimit": '"resolvers";r=0;t=0'})}
    hub.refuse = lambda method, name: refusals.pop(method, None)
    assert "waiting 1 s" in rlx("fetch", "team/model", env=hub.env).errors


@pytest.mark.parametrize("busy_method", ["HEAD", "GET"])
def test_a_busy_hub_is_asked_again(hub, busy_method):
    refusals = [(429, {"X-Repo-Commit": "d" * 40}), (503, {})]
    hub.refuse = lambda method, name: method == busy_method and refusals and refusals.pop()
    assert fetch(hub).name == COMMIT and not refusals


def test_a_hub_that_stays_busy_is_given_up(hub):
    hub.refuse = lambda method, name: (429, {})
    assert "HTTP 429" in fetch_error(hub)
    assert len(hub.credentials) == 4


def test_a_short_retry_after_is_waited_for(hub):
    refusals = [(429, {"Retry-After": 1})]
    hub.refuse = lambda method, name: refusals and refusals.pop()
    assert "waiting 1 s" in rlx("fetch", "team/model", env=hub.env).errors


def test_a_long_retry_after_is_passed_on(hub):
    hub.refuse = lambda method, name: (429, {"Retry-After": 3600})
    assert "try again in 3600 s" in fetch_error(hub)
    assert len(hub.credentials) == 1


def test_two_fetches_at_once_download_each_file_once(hub):
    both_want_weights = threading.Barrier(2, timeout=60)

    def meet(method, name):
        if (method, name) == ("HEAD", WEIGHTS):
            both_want_weights.wait()

    hub.refuse = meet
    hub.spoil = lambda rest: rest if hub.weight_bytes_sent() else rest[:1000]
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(fetch, [hub, hub])
    assert first == second and hub.weight_bytes_sent() == len(hub.files[WEIGHTS])


@pytest.mark.parametrize("header", ["X-Repo-Commit", "ETag"])
def test_a_header_never_becomes_a_path(hub, tmp_path, header):
    hub.headers = {header: "../../../" + COMMIT}
    assert "no commit, checksum and size" in fetch_error(hub)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["..", "../../../../out", "{}/out", "a/../../out", "out\n"])
@pytest.mark.parametrize("source", [INDEX, "modules.json"])
def test_a_name_in_a_models_file_never_leads_outside(hub, tmp_path, source, name):
    name = name.format(tmp_path)
    modules = [{"path": name, "type": "models.Pooling"}]
    index = {"weight_map": {"x": name}}
    hub.files[source] = json.dumps(index if source == INDEX else modules).encode()
    hub.files[name] = hub.files[f"{name}/config.json"] = hub.files.pop(WEIGHTS)
    error = fetch_error(hub)
    assert f"{source} names" in error and "not one of the model's" in error
    assert not list(tmp_path.rglob("out*"))


@pytest.mark.parametrize("name", ["../model", "team/../model", "/team/model", "a/b/c", "a/b?c"])
def test_an_id_that_is_a_path_is_refused_before_any_request(hub, name):
    assert "is not a hub id" in rlx("fetch", name, env=hub.env, check=False).errors
    assert not hub.credentials


def test_a_full_disk_is_named_with_what_to_do(hub, tmp_path):
    checksum = hashlib.sha256(hub.files[WEIGHTS]).hexdigest()
    partial = tmp_path / f"hub/models--team--model/blobs/{checksum}.incomplete"
    partial.parent.mkdir(parents=True)
    partial.symlink_to("/dev/full")
    assert f"{partial}: No space left on device; make room" in fetch_error(hub)


def test_a_fetch_that_ran_out_of_room_resumes(hub):
    room = len(hub.files[WEIGHTS]) - 1000
    assert "File too large; make room" in fetch_error(hub, "prlimit", f"--fsize={room}")
    hub.sent.clear()
    fetch(hub)
    assert hub.sent == [(WEIGHTS, 1000)]


def test_the_real_hub_gives_what_pythons_client_gets(tmp_path):
    theirs = hub_model(MINILM)
    ours = Path(rlx("fetch", MINILM, env={"HF_HUB_CACHE": tmp_path}).stdout.decode().strip())
    for name in (WEIGHTS, "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"):
        assert (ours / name).read_bytes() == (theirs / name).read_bytes()


def test_shards_and_dense_modules_are_fetched(hub):
    hub.files["a.safetensors"] = hub.files.pop(WEIGHTS)
    hub.files[INDEX] = b'{"weight_map": {"x": "a.safetensors"}}'
    hub.files["modules.json"] = b'[{"path": "2_Dense", "type": "models.Dense"}]'
    hub.files |= {"2_Dense/config.json": b"{}", "2_Dense/model.safetensors": b"dense"}
    folder = fetch(hub)
    assert (folder / "a.safetensors").read_bytes() == hub.files["a.safetensors"]
    assert (folder / "2_Dense/model.safetensors").read_bytes() == b"dense"
