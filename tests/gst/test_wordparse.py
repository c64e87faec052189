import json
import os
import re
import select
import socket
import subprocess
import threading

import pytest

from support import BUILD, data, launch, launch_error, run

TO_SUBTITLES = "rlxwordparse ! srtenc ! fdsink sync=false"


def cues(subtitles):
    def seconds(clock):
        hours, minutes, rest = clock.replace(",", ".").split(":")
        return 3600 * int(hours) + 60 * int(minutes) + float(rest)

    found = re.findall(r"(\S+) --> (\S+)\n(.*)", subtitles)
    return [(text, seconds(start), seconds(end)) for start, end, text in found]


def deepgram(document):
    best = document["results"]["channels"][0]["alternatives"][0]
    return best["transcript"], [(word["start"], word["end"]) for word in best["words"]]


def whisper(document):
    words = [word for segment in document["segments"] for word in segment["words"]]
    return document["text"], [(word["start"], word["end"]) for word in words]


def amazon(document):
    items = [item for item in document["results"]["items"] if item["type"] == "pronunciation"]
    times = [(float(item["start_time"]), float(item["end_time"])) for item in items]
    return document["results"]["transcripts"][0]["transcript"], times


FILES = {
    "spacewalk.deepgram": deepgram,
    "spacewalk.deepgram-whisper": deepgram,
    "spacewalk.whisper-timestamped": whisper,
    "readings.aws-transcribe": amazon,
}


def letters(text):
    return re.sub(r"\W", "", text).lower()


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_its_own_text_and_times(name):
    path = data(f"captions/asr-{name}.json")
    text, times = FILES[name](json.loads(path.read_text()))
    words = cues(launch(f"filesrc location={path} ! {TO_SUBTITLES}"))
    assert [word for word, _, _ in words] == text.split()
    for (_, *found), stated in zip(words, times, strict=True):
        assert found == pytest.approx(stated, abs=0.0011)


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_becomes_subtitles(name, tmp_path):
    path, out = data(f"captions/asr-{name}.json"), tmp_path / "out.srt"
    text, _ = FILES[name](json.loads(path.read_text()))
    sentences = "rlxwordparse ! rlxrwkv device=cpu unit=sentence ! srtenc"
    launch(f"filesrc location={path} ! {sentences} ! filesink location={out}")
    found = cues(out.read_text())
    assert letters("".join(cue for cue, _, _ in found)) == letters(text)
    assert len(found) < len(text.split()) / 4


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_that_is_cut_off_gives_its_first_words_and_an_error(name, tmp_path):
    whole = data(f"captions/asr-{name}.json").read_bytes()
    text, _ = FILES[name](json.loads(whole))
    (tmp_path / "cut.json").write_bytes(whole[: len(whole) // 2])
    pipeline = f"filesrc location={tmp_path}/cut.json ! {TO_SUBTITLES}"
    done = run(BUILD / "tests/launch", *pipeline.split(), check=False)
    assert done.returncode == 1 and "cut off at line" in done.errors
    words = [word for word, _, _ in cues(done.stdout.decode())]
    assert len(words) > 15 and " ".join(text.split()).startswith(" ".join(words))


def test_another_recognisers_file_gets_an_error_that_names_the_formats():
    path = data("captions/asr-spacewalk.assemblyai.json")
    error = launch_error(f"filesrc location={path} ! rlxwordparse ! fakesink")
    assert re.search("Vosk.*Whisper.*Deepgram.*Amazon Transcribe", error)


def test_six_hours_in_one_object_with_no_space(tmp_path):
    """It has more values than a model's JSON may, and a longer run than a word of text may."""
    count = 65_000
    items = [
        {
            "start_time": f"{i / 3:.2f}",
            "end_time": f"{(i + 1) / 3:.2f}",
            "speaker_label": f"spk_{i // 40 % 2}",
            "alternatives": [{"confidence": "1.0", "content": f"w{i}"}],
            "type": "pronunciation",
        }
        for i in range(count)
    ]
    path = tmp_path / "long.json"
    path.write_text(json.dumps({"results": {"items": items}}, separators=(",", ":")))
    words = cues(launch(f"filesrc location={path} ! {TO_SUBTITLES}"))
    assert [word for word, _, _ in words] == [f"w{i}" for i in range(count)]
    assert words[-1][2] == pytest.approx(count / 3, abs=0.01)


def timed(text, start):
    return [
        {"word": word, "start": start + i / 4, "end": start + (i + 1) / 4}
        for i, word in enumerate(text.split())
    ]


def test_the_end_of_a_chunk_does_not_end_a_sentence():
    def result(text, start, is_last):
        channel = {"alternatives": [{"transcript": text, "words": timed(text, start)}]}
        return json.dumps({"is_final": True, "speech_final": is_last, "channel": channel})

    stream = result("we are going to the", 0, False) + result("station", 1.25, True)
    pipeline = (
        "fdsrc ! rlxwordparse ! rlxrwkv device=cpu unit=sentence ! srtenc ! fdsink sync=false"
    )
    assert cues(launch(pipeline, input=stream)) == [("We are going to the station.", 0, 1.5)]


@pytest.mark.parametrize("has_times", [False, True])
def test_a_stalled_pipe_gives_the_end_of_each_utterance(has_times):
    """The latency is so long that only the final result can release the words."""
    pipeline = "fdsrc ! rlxwordparse ! rlxrwkv device=cpu latency=600000 ! fdsink sync=false"
    with subprocess.Popen(
        ["gst-launch-1.0", "-q", *pipeline.split()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"GST_PLUGIN_PATH": str(BUILD / "gst")},
        bufsize=0,
    ) as process:
        for start, text in enumerate(["thank you very much", "see you tomorrow"]):
            result = {"text": text} | ({"result": timed(text, 5 * start)} if has_times else {})
            process.stdin.write(json.dumps(result).encode() + b"\nnot JSON\n")
            sent = ""
            while letters(sent) != letters(text) or not sent.rstrip().endswith("."):
                assert select.select([process.stdout], [], [], 60)[0], sent
                more = process.stdout.read(4096).decode()
                assert more, sent
                sent += more
    assert process.returncode == 0


def test_it_reads_from_a_socket():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as client:
                client.sendall(b'{"text": "over the wire"}')

        threading.Thread(target=serve, daemon=True).start()
        source = f"tcpclientsrc host=127.0.0.1 port={server.getsockname()[1]}"
        assert launch(f"{source} ! rlxwordparse ! fdsink") == "over the wire "
