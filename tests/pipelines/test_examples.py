import pytest

from support import BUILD, MINILM, MULTILINGUAL, ROOT, SMOLLM2, data, embed, hub_model, launch, run
from support.audio import WAV2VEC2, WHISPER, parse_matches
from support.scoring import bare_words

SAMPLES = ROOT / "pipelines/samples"


def test_a_subtitle_file_is_restored(tmp_path):
    run(ROOT / "pipelines/restore-subtitles", SAMPLES / "words.srt", tmp_path / "a b.srt")
    assert (
        (tmp_path / "a b.srt")
        .read_text()
        .startswith(
            "1\n00:00:01,000 --> 00:00:03,200\n"
            "Good morning, everyone.\nCan you hear me at the back?\n\n"
            "2\n00:00:03,400 --> 00:00:04,300\n<i>Great.</i>\n\n"
        )
    )


@pytest.mark.parametrize("script", ["live-captions", "spoken-keyword", "topic-alert"])
def test_help_is_not_taken_for_a_file(script):
    assert run(ROOT / "pipelines" / script, "--help", check=False).errors.startswith("usage: ")


def test_live_words_come_through_a_pipe():
    output = run(ROOT / "pipelines/live-words").stdout.decode()
    assert "get started. Last week" in output
    assert bare_words(output) == (SAMPLES / "words.txt").read_text().split()


@pytest.mark.parametrize("program", [BUILD / "pipelines/search", ROOT / "pipelines/search.py"])
def test_what_was_said_is_found_by_meaning(program):
    hub_model(MINILM)
    done = run(program, "was it expensive", input=(SAMPLES / "words.txt").read_text())
    assert " It was cheap, " in done.stdout.decode()


@pytest.fixture
def speech(tmp_path_factory, monkeypatch):
    """The scripts take the best model in the cache, so they get one that has only these."""
    cache = tmp_path_factory.mktemp("hub")
    for name in (WAV2VEC2, MINILM):
        repository = hub_model(name).parents[1]
        (cache / repository.name).symlink_to(repository)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))
    return data("speech/jfk.wav")


def test_a_file_gets_subtitles(speech, tmp_path):
    run(ROOT / "pipelines/transcribe-file", speech, tmp_path / "out.srt")
    cues = [cue.split("\n") for cue in (tmp_path / "out.srt").read_text().strip().split("\n\n")]
    assert cues[0][1].startswith("00:00:00,") and cues[0][2].startswith("And so")
    assert " --> 00:00:10," in cues[-1][1] and cues[-1][2].endswith("for your country.")


def test_captions_are_printed(speech):
    output = run(ROOT / "pipelines/live-captions", speech).stdout.decode()
    assert "Americans" in output and "what your country can do for you" in output
    assert output.endswith("what you can do for your country.\n")


def test_a_roll_up_grows_word_by_word(speech):
    lines = run(ROOT / "pipelines/live-captions", "--rollup", speech).stdout.decode().splitlines()
    assert [len(line.split()) for line in lines[:3]] == [1, 2, 3] and lines[0] == "And"
    assert lines[1].startswith(lines[0]) and lines[2].startswith(lines[1])
    assert max(map(len, lines)) <= 42 and lines[-1].endswith("country.")


def test_captions_are_burned_into_video(speech, tmp_path):
    picture = "video/x-raw,format=I420,width=320,height=180"
    launch(
        f"videotestsrc pattern=black num-buffers=55 ! {picture},framerate=5/1 ! queue"
        f" ! matroskamux name=mux ! filesink location={tmp_path}/in.mkv"
        f" filesrc location={speech} ! wavparse ! mux."
    )
    run(ROOT / "pipelines/burn-captions", tmp_path / "in.mkv", tmp_path / "out.webm")
    decode = f"filesrc location={tmp_path}/out.webm ! decodebin ! {picture} ! fdsink sync=false"
    video, size = run("gst-launch-1.0", "-q", *decode.split()).stdout, 320 * 180
    lit = [max(video[i : i + size]) > 150 for i in range(0, len(video), size * 3 // 2)]
    assert len(lit) == 55 and not lit[0] and all(lit[4:])


def test_a_spoken_keyword_is_heard(tmp_path):
    hub_model(WHISPER)
    for digit in "37":
        (tmp_path / digit).mkdir()
        (tmp_path / digit / "a.wav").symlink_to(data(f"speech/digits/{digit}_theo_0.wav"))
    done = run(ROOT / "pipelines/spoken-keyword", tmp_path, data("speech/digits/7_theo_1.wav"))
    assert [match["label"] for match in parse_matches(done.stdout.decode())] == ["7"]


def test_a_topic_in_speech_raises_an_alert(speech):
    done = run(ROOT / "pipelines/topic-alert", SAMPLES / "topics.tsv", speech)
    assert [match["label"] for match in parse_matches(done.stdout.decode())] == ["duty"]


def test_captions_are_rewritten(tmp_path):
    hub_model(SMOLLM2)
    run(ROOT / "pipelines/rewrite-captions", SAMPLES / "spoken.srt", tmp_path / "out.srt")
    cue = "2\n00:00:03,500 --> 00:00:06,000\nThey were late for the meeting.\n\n"
    assert cue in (tmp_path / "out.srt").read_text()


def test_german_captions_are_found_by_an_english_query():
    hub_model(MULTILINGUAL)
    captions = data("captions/tears-of-steel.de.srt")
    found = run(ROOT / "pipelines/search-captions", captions, "I am afraid of your robot hand")
    lines = found.stdout.decode().splitlines()
    assert "Roboterhand" in lines[0] and all("Roboter" in line for line in lines)


def test_python_punctuates_and_embeds_with_no_pipeline():
    hub_model(MINILM)
    paths = {"GI_TYPELIB_PATH": BUILD / "core", "LD_LIBRARY_PATH": BUILD / "core"}
    done = run(ROOT / "pipelines/without-a-pipeline.py", input="what time is it\n", env=paths)
    (line,) = embed(["What time is it?"])
    first = ", ".join(f"{value:.3f}" for value in line["embedding"][:3])
    assert done.stdout.decode() == f"What time is it?\t[{first}, ... 384 values]\n"
