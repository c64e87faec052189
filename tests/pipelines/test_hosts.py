"""caption-host.py and caption-client.py, on loopback."""

import contextlib
import ctypes
import fcntl
import itertools
import os
import re
import signal
import socket
import struct
import subprocess
import termios
import time
from pathlib import Path

import numpy as np
import pytest

from support import BUILD, ROOT, data, hub_model, punctuate, run
from support.audio import WAV2VEC2
from support.scoring import bare_words

HOST, CLIENT = ROOT / "pipelines/caption-host.py", ROOT / "pipelines/caption-client.py"
WORDS = (ROOT / "pipelines/samples/words.txt").read_text()
# No deadline passes, so captions depend on the words alone.
PATIENT = "latency=600000 accumulate-time=600000"
BY_LINE = f"{PATIENT} boundary=line"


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
    def start_host(settings=PATIENT, *options):
        arguments = ["--port=0", "--device=cpu", f"--settings={settings}", *options]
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


def connect(address):
    return socket.create_connection(tuple(address.split(":")), timeout=120)


def ask(address, request):
    with connect(address) as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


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
        assert ask(address, request).startswith(b"\0error " + reason)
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


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--settings=colour=red", "colour"),
        ("--settings=model=/no/such/folder", "no such folder"),
        ("--timeout=0", "--timeout must be"),
    ],
)
def test_a_host_with_wrong_options_does_not_start(option, reason):
    done = run(HOST, "--port=0", "--device=cpu", option, check=False, timeout=120)
    assert done.returncode == 2 and reason in done.errors


def count_descriptors(host, kind=""):
    targets = []
    for link in Path(f"/proc/{host.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed meanwhile
            targets.append(str(link.readlink()))
    return sum(target.startswith(kind) for target in targets)


def wait_for_descriptors(host, count, kind=""):
    """The host cleans up after its client has gone. The limit only keeps a leak from hanging."""
    for _ in range(60000):
        if count_descriptors(host, kind) == count:
            return
        time.sleep(0.001)
    assert count_descriptors(host, kind) == count


def resident_kilobytes(host):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{host.pid}/status").read_text())[1])


def start_stream(address):
    """A connection whose pipeline is running."""
    connection = connect(address)
    connection.sendall(b"text 0 0\nwhat time is it\n")
    assert connection.makefile("rb").readline() == b"What time is it?\n"
    return connection


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def end_well(address):
    reply = ask(address, b"text 0 0\nthank you\n")
    assert reply.startswith(b"Thank you.\n") and reply.endswith(b"\0end\n")


def be_refused(address, request):
    assert ask(address, request).splitlines()[-1].startswith(b"\0error ")


VISITS = [
    *[end_well] * 4,
    lambda address: reset(connect(address)),
    lambda address: be_refused(address, b"hello\n"),
    lambda address: be_refused(address, b"text 5 0\nwrong"),
    lambda address: be_refused(address, b"text 0 0\n\x89PNG" + bytes(64)),
    lambda address: reset(start_stream(address)),
    lambda address: start_stream(address).close(),
]


@pytest.mark.parametrize("clients", [150, pytest.param(5000, marks=pytest.mark.slow)])
def test_clients_one_after_another_leave_nothing_behind(start_host, clients):
    host = start_host(BY_LINE)
    descriptors = count_descriptors(host)
    memory = []
    for visit in itertools.islice(itertools.cycle(VISITS), clients):
        visit(host.address)
        wait_for_descriptors(host, descriptors)
        memory.append(resident_kilobytes(host))
    # The allocator needs the first third to settle, and a median ignores its swings.
    _, middle, last = (np.median(third) for third in np.array_split(memory, 3))
    print(f"{descriptors} descriptors; kB at each fifteenth: {memory[:: len(memory) // 15]}")
    assert last - middle <= 1024
    host.kill()
    assert not host.stderr.read()


def test_clients_with_sound_leave_no_descriptors_behind(start_host):
    hub_model(WAV2VEC2)
    host = start_host()
    descriptors = count_descriptors(host)
    assert ask(host.address, b"sound 0 0\n" + bytes(16000)).endswith(b"\0end\n")
    wait_for_descriptors(host, descriptors)


def go_deaf(connection):
    """Drops every packet that reaches this socket, as if its cable were pulled."""
    so_attach_filter, bpf_return = 26, 6
    keep_no_bytes = ctypes.create_string_buffer(struct.pack("HBBI", bpf_return, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(keep_no_bytes))
    connection.setsockopt(socket.SOL_SOCKET, so_attach_filter, program)


def test_clients_that_vanish_are_dropped_and_a_quiet_one_stays(start_host):
    host = start_host(BY_LINE, "--timeout=2")
    descriptors = count_descriptors(host)
    with start_stream(host.address) as quiet:
        sockets = count_descriptors(host, "socket")
        with (
            connect(host.address),  # It never sends its first line.
            start_stream(host.address) as idle,
            start_stream(host.address) as busy,
        ):
            go_deaf(idle)
            go_deaf(busy)
            busy.sendall(b"thank you\n")
            wait_for_descriptors(host, sockets, "socket")
        quiet.sendall(b"thank you\n")
        assert quiet.makefile("rb").readline() == b"Thank you.\n"
    wait_for_descriptors(host, descriptors)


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
