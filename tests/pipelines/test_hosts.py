"""caption-host.py and caption-client.py, on loopback."""

import fcntl
import itertools
import os
import signal
import socket
import subprocess
import termios
import time

import pytest

from support import BUILD, ROOT, data, hub_model, punctuate, run
from support.audio import WAV2VEC2
from support.scoring import bare_words

HOST, CLIENT = ROOT / "pipelines/caption-host.py", ROOT / "pipelines/caption-client.py"
WORDS = (ROOT / "pipelines/samples/words.txt").read_text()
# No deadline passes, so captions depend on the words alone.
PATIENT = "latency=600000 accumulate-time=600000"


def unbroken(text):
    return punctuate(text, f"device=cpu unit=sentence separator=newline {PATIENT}")


@pytest.fixture
def start():
    processes = []

    def start(*command, plugins=""):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = os.environ | {"GST_PLUGIN_PATH": str(plugins), "G_DEBUG": "fatal-criticals"}
        processes.append(subprocess.Popen(command, env=env, bufsize=0, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def start_host(start):
    def start_host(settings=PATIENT):
        arguments = ["--port=0", "--device=cpu", f"--settings={settings}"]
        host = start(HOST, *arguments, plugins=BUILD / "gst")
        host.address = host.stdout.readline().decode().removeprefix("listening on ").strip()
        return host

    return start_host


def say(client, content):
    """Returns once the client has read it all."""
    client.stdin.write(content)
    while any(fcntl.ioctl(client.stdin, termios.FIONREAD, bytes(4))) and client.poll() is None:
        time.sleep(0.01)


def move(client):
    client.send_signal(signal.SIGUSR1)
    return client.stderr.readline().decode()


def finish(client, content=b""):
    output, errors = client.communicate(content, timeout=120)
    assert client.returncode == 0 and not errors, errors
    return output.decode()


def test_clients_of_one_host_get_their_own_captions_while_all_are_connected(start, start_host):
    host = start_host()
    assert host.address.startswith("127.0.0.1:")
    texts = [WORDS, "\n".join(reversed(WORDS.splitlines())), WORDS[WORDS.index("last") :]]
    clients = [start(CLIENT, "text", host.address) for _ in texts]
    for client, text in zip(clients, texts, strict=True):
        say(client, text.encode())
    firsts = [client.stdout.readline().decode() for client in clients]
    for client, text, first in zip(clients, texts, firsts, strict=True):
        assert first + finish(client) == unbroken(text)


def test_text_that_moves_in_mid_word_comes_out_as_if_unbroken(start, start_host):
    first, second = start_host(), start_host()
    client = start(CLIENT, "text", first.address, second.address)
    text = WORDS.replace("london", "zürich").encode()
    cuts = [0, text.index(b"hear") + 2, text.index("ü".encode()) + 1, text.index(b"think")]
    for begin, end, host in zip(cuts, cuts[1:], [second, first, second], strict=False):
        say(client, text[begin:end])
        assert move(client) == f"moved to {host.address}\n"
    first.kill()
    assert finish(client, text[cuts[-1] :]) == unbroken(text)


def test_moves_lose_and_repeat_no_word_while_deadlines_pass(start, start_host):
    host = start_host("latency=5 accumulate-time=5")
    client = start(CLIENT, "text", host.address)
    for line in WORDS.splitlines(keepends=True):
        say(client, line.encode())
        assert move(client).startswith("moved")
    assert bare_words(finish(client)) == WORDS.split()


def test_a_stream_stays_if_the_next_host_is_down(start, start_host):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = start(CLIENT, "text", start_host().address, f"127.0.0.1:{closed.getsockname()[1]}")
        say(client, WORDS[:100].encode())
        assert move(client).startswith("staying on")
    assert finish(client, WORDS[100:].encode()) == unbroken(WORDS)


def test_a_bad_client_is_told_why_and_the_host_goes_on(start_host):
    address = start_host().address
    for request, reason in [
        (b"hello\n", b"the first line must be"),
        (b"text 9 0\nshort", b"the state is cut off"),
        (b"text 5 0\nwrong words", b"the state is damaged"),
    ]:
        with socket.create_connection(tuple(address.split(":")), timeout=60) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            assert connection.makefile("rb").read().startswith(b"\0error " + reason)
    done = run(CLIENT, "text", address, input=bytes(range(256)) * 20000, check=False, timeout=60)
    assert done.returncode == 1 and "binary" in done.errors
    assert run(CLIENT, "text", address, input="thank you").stdout == b"Thank you.\n"


def test_a_client_fails_when_its_host_dies(start, start_host):
    host = start_host()
    client = start(CLIENT, "text", host.address)
    say(client, WORDS.encode())
    client.stdout.readline()
    host.kill()
    assert client.wait(60) == 1 and b"the connection broke" in client.stderr.read()


@pytest.mark.slow
def test_speech_that_moves_in_mid_word_loses_and_repeats_none(start, start_host):
    hub_model(WAV2VEC2)
    decode = (
        f"filesrc location={data('speech/ljspeech/LJ001-0001.flac')} ! decodebin ! audioconvert"
        " ! audioresample ! audio/x-raw,format=S16LE,rate=16000,channels=1 ! fdsink sync=false"
    )
    sound = run("gst-launch-1.0", "-q", *decode.split()).stdout
    hosts = [start_host("").address for _ in range(2)]
    staying, moving = start(CLIENT, "sound", hosts[0]), start(CLIENT, "sound", *hosts)
    # Odd cuts part a sample, and the second move comes before its host has heard anything new.
    cuts = [0, 100001, 100003, 200001, 270001]
    for begin, end in itertools.pairwise(cuts):
        say(moving, sound[begin:end])
        assert move(moving).startswith("moved")
    expected = finish(staying, sound)
    assert "in the only sense" in expected
    assert bare_words(finish(moving, sound[cuts[-1] :])) == bare_words(expected)
