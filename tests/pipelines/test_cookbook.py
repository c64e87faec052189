"""Runs the commands of docs/cookbook.md, as the page has them."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
import soundfile

from support import BUILD, MINILM, ROOT, data, hub_model, launch, run
from support.audio import RATE, WAV2VEC2, WHISPER, joined, read
from support.scoring import bare_words

PAGE = (ROOT / "docs/cookbook.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
NOT_RUN = ["Run inside transcriberbin", "How the recipes are tested"]

RECORDING = "filesrc location=talk.wav ! wavparse"
# A live source makes the mixer live, so that it takes the recording at a microphone's pace.
MICROPHONE = (
    f"{RECORDING} ! audioconvert ! microphone. audiotestsrc is-live=true wave=silence"
    " samplesperbuffer=1600 num-buffers=120 ! audio/x-raw,rate=16000,channels=1"
    " ! audiomixer name=microphone latency=200000000"
)
WIDTH, HEIGHT, FRAMES = 320, 180, 55
PICTURE = f"video/x-raw,format=I420,width={WIDTH},height={HEIGHT}"
CAMERA = f"videotestsrc pattern=black num-buffers={FRAMES} ! {PICTURE},framerate=5/1"
LAST_WORDS = "what you can do for your country"


def blocks(title, language="sh"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", SECTIONS[title], re.M | re.S)
    return [text for kind, text in found if kind == language]


def recipe(title, index=0, **stand_ins):
    command = blocks(title)[index]
    for element, stand_in in stand_ins.items():
        assert element in command
        command = command.replace(element, stand_in)
    return command


class Kitchen:
    """A folder with the files that the recipes name, and a cache with only the small models."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"HF_HUB_CACHE": str(folder / "hub"), "GST_PLUGIN_PATH": str(BUILD / "gst")}
        self.env["PATH"] = f"{BUILD}/tools:{os.environ['PATH']}"
        (folder / "pipelines").symlink_to(ROOT / "pipelines")
        (folder / "hub").mkdir()

    def fetch(self, *models):
        for model in models:
            repository = hub_model(model).parents[1]
            (self.folder / "hub" / repository.name).symlink_to(repository)

    def run(self, command):
        shell = ["bash", "-eo", "pipefail", "-c", command]
        return run(*shell, env=self.env, cwd=self.folder, timeout=200).stdout.decode()

    def play(self, pipeline):
        command = ["gst-launch-1.0", "-q", *pipeline.split(), "!", "fdsink", "sync=false"]
        return run(*command, cwd=self.folder).stdout


@pytest.fixture
def kitchen(tmp_path):
    return Kitchen(tmp_path)


@pytest.fixture
def talk(kitchen):
    kitchen.fetch(WAV2VEC2)
    (kitchen.folder / "talk.wav").symlink_to(data("speech/jfk.wav"))
    launch(
        f"{CAMERA} ! openh264enc ! h264parse ! queue ! mp4mux name=mux ! filesink location=talk.mp4"
        f" {RECORDING} ! audioconvert ! voaacenc ! queue ! mux.",
        cwd=kitchen.folder,
    )
    return kitchen


def check_subtitles(text, line_length=42):
    cues = [cue.split("\n") for cue in text.strip().split("\n\n")]
    assert cues[0][1].startswith("00:00:00,") and cues[0][2].startswith("And so")
    assert re.search(" --> 00:00:(09|10|11),", cues[-1][1])
    assert " ".join(cues[-1][2:]).endswith("your country.")
    assert all(len(cue) <= 4 and max(map(len, cue[2:])) <= line_length for cue in cues)


def sound_of(kitchen, file, demuxer="qtdemux"):
    return kitchen.play(f"filesrc location={file} ! {demuxer} name=tracks tracks.audio_0")


def picture_of(kitchen, file, demuxer="qtdemux"):
    return kitchen.play(f"filesrc location={file} ! {demuxer} ! h264parse ! openh264dec")


def frames_with_text(video):
    frames = np.frombuffer(video, np.uint8).reshape(-1, WIDTH * HEIGHT * 3 // 2)
    return list(frames[:, : WIDTH * HEIGHT].max(1) > 150)


def test_every_recipe_has_a_test():
    source = (ROOT / "tests/pipelines/test_cookbook.py").read_text()
    assert [title for title in SECTIONS if f'"{title}"' not in source] == []
    assert not set(NOT_RUN) - SECTIONS.keys()


def test_a_subtitle_file_is_written(talk):
    talk.run(recipe("Write a subtitle file"))
    check_subtitles((talk.folder / "talk.srt").read_text())


@pytest.mark.parametrize(
    ("title", "file", "demuxer"),
    [
        ("Add subtitles to a Matroska file", "subtitled.mkv", "matroskademux"),
        ("Add subtitles to an MP4 file", "subtitled.mp4", "qtdemux"),
    ],
    ids=["matroska", "mp4"],
)
def test_subtitles_are_muxed_beside_the_same_picture_and_sound(talk, title, file, demuxer):
    talk.run(recipe(title))
    subtitles = f"filesrc location={file} ! {demuxer} name=tracks tracks.subtitle_0 ! srtenc"
    check_subtitles(talk.play(subtitles).decode())
    assert sound_of(talk, file, demuxer) == sound_of(talk, "talk.mp4") != b""
    assert picture_of(talk, file, demuxer) == picture_of(talk, "talk.mp4") != b""


def test_captions_are_burnt_in_and_the_sound_is_kept(talk):
    talk.run(recipe("Burn captions into the picture"))
    lit = frames_with_text(picture_of(talk, "burnt.mp4"))
    # The speech lasts from 0.4 s to 10.4 s.
    assert len(lit) == FRAMES and not lit[0] and all(lit[4:52])
    assert sound_of(talk, "burnt.mp4") == sound_of(talk, "talk.mp4")


@pytest.mark.slow
def test_a_camera_gets_captions_and_no_frame_is_late(talk):
    camera = CAMERA.replace("videotestsrc", "videotestsrc is-live=true")
    screen = f"{PICTURE} ! filesink sync=true max-lateness=200000000 location=screen.yuv"
    talk.run(
        recipe("Caption a camera", v4l2src=camera, autoaudiosrc=MICROPHONE, autovideosink=screen)
    )
    lit = frames_with_text((talk.folder / "screen.yuv").read_bytes())
    assert len(lit) == FRAMES and not lit[0] and all(lit[4:])


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.slow
@pytest.mark.parametrize("title", ["Caption an RTP stream", "Caption an SRT stream"])
def test_a_network_stream_gets_words_while_it_plays(talk, title):
    port = free_port()
    receiver, sender = (re.sub("5004|7001", str(port), command) for command in blocks(title))
    receiver = receiver.replace("udpsrc", "udpsrc address=127.0.0.1")
    receiver = receiver.replace("srt://:", "srt://127.0.0.1:")
    words = talk.folder / "words.txt"
    with (
        words.open("wb") as output,
        subprocess.Popen(
            ["bash", "-c", f"exec {receiver}"], env=os.environ | talk.env, stdout=output
        ) as process,
    ):
        try:
            time.sleep(5)  # for the model to load
            talk.run(sender.replace("autoaudiosrc", MICROPHONE))
            so_far = words.read_text()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
    assert "your country can do" in " ".join(bare_words(so_far))
    assert LAST_WORDS in " ".join(bare_words(words.read_text()))


def test_captions_for_cea_608_fit_its_lines(talk):
    before_encoder, _ = recipe("Write CEA-608 captions").split("tttocea608")
    check_subtitles(talk.run(before_encoder + "srtenc ! fdsink sync=false"), line_length=32)


def test_vosks_results_become_sentences(kitchen):
    results = [{"partial": "how much"}, {"partial": "how much is it"}, {"text": "how much is it"}]
    results += [{"partial": ""}, {"text": "it costs twelve dollars"}]
    lines = [f"print({json.dumps(result, indent=2)!r})\n" for result in results]
    (kitchen.folder / "recognise.py").write_text("".join(lines))
    assert kitchen.run(recipe("Punctuate what Vosk hears")) == "How much is it?\nIt costs $12.\n"


@pytest.mark.slow
def test_whisper_cpps_transcript_becomes_subtitles(talk):
    from support.ggml import write_whisper

    prefix = BUILD / "whisper.cpp-packages"
    if not (prefix / "bin/whisper-cli").exists():
        if not shutil.which("micromamba"):
            pytest.skip("micromamba is not installed")
        source = ["--override-channels", "-c", "conda-forge"]
        env = {"CONDA_OVERRIDE_CUDA": ""}
        run("micromamba", "create", "-qy", "-p", prefix, *source, "whisper.cpp=1.8.3", env=env)
    talk.env["PATH"] += f":{prefix}/bin"
    write_whisper(hub_model(WHISPER), talk.folder / "ggml-base.bin")
    talk.run(recipe("Lay out what whisper.cpp hears"))
    check_subtitles((talk.folder / "talk.srt").read_text())


def test_dictation_is_taken(talk):
    heard = talk.run(recipe("Take dictation", autoaudiosrc=RECORDING))
    assert heard.startswith("And ") and heard.strip().endswith(f"{LAST_WORDS}.")
    assert [talk.run(recipe("Take dictation", 1))] == blocks("Take dictation", "")


def test_voice_commands_are_recognised(kitchen):
    kitchen.fetch(MINILM)
    title = "Recognise voice commands"
    assert [kitchen.run(recipe(title))] == blocks(title, "")


def test_a_wake_word_is_heard(kitchen):
    kitchen.fetch(WHISPER)
    *takes, said = sorted(data("speech/keywords/computer").glob("*.opus"))[1:8]
    (kitchen.folder / "keywords/computer").mkdir(parents=True)
    for number, take in enumerate(takes):
        soundfile.write(kitchen.folder / f"keywords/computer/{number}.wav", read(take), RATE)
    other = read(data("speech/ljspeech/LJ001-0002.flac"))
    soundfile.write(kitchen.folder / "talk.wav", joined([other, read(said), other], 1)[0], RATE)
    assert kitchen.run(recipe("Listen for a wake word", autoaudiosrc=RECORDING)) == "computer\n"


def test_a_topic_raises_an_alert(talk):
    talk.fetch(MINILM)
    alerts = talk.run(recipe("Raise an alert on a topic", autoaudiosrc=RECORDING))
    assert set(alerts.split()) == {"duty"}


def test_a_moment_is_found_in_a_folder_of_recordings(kitchen):
    kitchen.fetch(WAV2VEC2, MINILM)
    (kitchen.folder / "recordings").mkdir()
    for name, clip in {"cooking": "367-130732-0007", "novel": "1688-142285-0006"}.items():
        (kitchen.folder / f"recordings/{name}.flac").symlink_to(
            data(f"speech/librispeech/{clip}.flac")
        )
    title = "Index recordings and find a moment"
    found = kitchen.run(recipe(title) + recipe(title, 1))
    assert found.startswith("recordings/cooking.flac.jsonl\t0:00:0") and "lobster" in found
