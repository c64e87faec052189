"""The elements among stock ones, in real pipelines."""

import re
import subprocess

import pytest

from support import ROOT, data, json_lines, launch, launch_error, punctuate, run, write_word_cues
from support.scoring import bare_words

SUBTITLES = ROOT / "pipelines/samples/words.srt"
VIDEO = (
    "videotestsrc num-buffers=200 pattern=black"
    " ! video/x-raw,format=I420,width=160,height=96,framerate=10/1"
)
FRAME_BYTES = 160 * 96 * 3 // 2


def cues(srt):
    return re.findall(r"(\S+ --> \S+)\n(.*?)\n\n", srt, re.S)


def lit_frames(pipeline):
    """Whether each frame has text on it."""
    video = run("gst-launch-1.0", "-q", *pipeline.split(), timeout=60).stdout
    return [max(video[i : i + 160 * 96]) > 100 for i in range(0, len(video), FRAME_BYTES)]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mkv"
    text = f"filesrc location={SUBTITLES} ! subparse ! text/x-raw,format=utf8"
    launch(f"{VIDEO} ! matroskamux name=mux ! filesink location={path} {text} ! mux.")
    return path


@pytest.mark.parametrize(
    "name",
    [
        "tears-of-steel.en.srt",
        "tears-of-steel.it.bom-crlf.srt",
        "tears-of-steel.ru.srt",
        "coatools-lesson-1.en.srt",
    ],
)
def test_real_cues_keep_their_times_lines_and_words(name):
    source = f"filesrc location={data('captions') / name} ! subparse ! text/x-raw,format=utf8"
    before = cues(launch(f"{source} ! srtenc ! fdsink sync=false"))
    after = cues(launch(f"{source} ! rlxrwkv ! srtenc ! fdsink sync=false"))

    def outline(found):
        return [(times, [bare_words(line) for line in text.split("\n")]) for times, text in found]

    assert len(before) > 10
    assert outline(after) == outline(before)


@pytest.mark.parametrize("settings", ["", "unit=sentence", "unit=rollup", "latency=1500"])
def test_a_films_sparse_subtitles_show_in_textoverlay(film, settings):
    # Cues that wait need room for the video that the demuxer sends meanwhile.
    room = "max-size-time=8000000000" if "latency" in settings else ""
    lit = lit_frames(
        f"filesrc location={film} ! matroskademux name=demux ! video/x-raw ! queue {room}"
        " ! textoverlay name=overlay ! fdsink sync=false"
        f" demux.subtitle_0 ! queue ! rlxrwkv {settings} ! overlay.text_sink"
    )
    assert len(lit) == 200
    assert all(lit[11:31] + lit[35:42] + lit[141:194]) and not any(lit[:9] + lit[70:139])


def test_a_films_subtitles_go_back_into_a_muxer(film, tmp_path):
    launch(
        f"filesrc location={film} ! matroskademux name=demux ! video/x-raw ! queue"
        f" ! matroskamux name=mux ! filesink location={tmp_path}/out.mkv"
        " demux.subtitle_0 ! queue ! rlxrwkv ! mux.",
        timeout=60,
    )
    demux = f"filesrc location={tmp_path}/out.mkv ! matroskademux ! text/x-raw"
    text = launch(f"{demux} ! fdsink sync=false")
    assert text.startswith("Good morning, everyone.\nCan you hear me at the back?Great.Last week")
    assert text.endswith("under my desk.")


def test_a_roll_up_never_flickers(tmp_path):
    words = "we moved our captions to a small board it was cheap".split()
    write_word_cues(tmp_path / "words.srt", [(i / 2, i / 2 + 0.2, w) for i, w in enumerate(words)])
    lit = lit_frames(
        f"{VIDEO} ! textoverlay name=overlay ! fdsink sync=false"
        f" filesrc location={tmp_path}/words.srt ! subparse ! rlxrwkv unit=rollup ! overlay."
    )
    assert all(lit[1:52]) and not any(lit[53:])


def test_a_tee_with_a_window_on_one_branch_prerolls(small_bert):
    output = launch(
        f"filesrc location={SUBTITLES} ! subparse ! tee name=tee ! queue max-size-buffers=1"
        " ! fakesink tee. ! queue max-size-buffers=1"
        f" ! rlxembed model={small_bert} window=60000 overflow=truncate ! fdsink sync=false",
        timeout=60,
    )
    (window,) = json_lines(output)
    assert (window["start"], window["end"], len(window["text"].split())) == (1, 19.5, 29)


def test_a_stalled_pipe_gets_its_words_out():
    command = "gst-launch-1.0 -q fdsrc ! rlxrwkv latency=800 ! fdsink".split()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipeline:
        for said, read in {"what time is it": "What time is it?", "thanks": "Thanks."}.items():
            pipeline.stdin.write(said.encode() + b"\n")
            pipeline.stdin.flush()
            assert pipeline.stdout.readline().decode() == read + "\n"


@pytest.mark.parametrize("source", ["filesrc location={0}", "fdsrc"])
def test_a_slow_source_or_sink_changes_nothing_in_a_file(source):
    path = ROOT / "pipelines/samples/words.txt"
    slow = "identity sleep-time=20000"
    slow_source = slow if "file" in source else "identity"
    pipeline = f"{source.format(path)} blocksize=20 ! {slow_source} ! rlxrwkv latency=15 ! {slow}"
    assert launch(f"{pipeline} ! fdsink", input=path.read_bytes()) == punctuate(path.read_text())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("window=1000", "this text has no times; use window-words"),
        ("window=1000 window-words=3", "not both"),
        ("hop-words=2", "hop-words needs window-words"),
        ("layer=3", "there are 2 layers"),
        ("dimensions=61", "gives 60 dimensions"),
    ],
)
def test_settings_that_cannot_work_are_errors(small_bert, settings, expected):
    pipeline = f"fdsrc ! rlxembed model={small_bert} {settings} ! fakesink"
    assert expected in launch_error(pipeline, input="a b\n")
