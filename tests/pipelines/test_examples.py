import pytest

from support import BUILD, MINILM, ROOT, hub_model, run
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
            "2\n00:00:03,400 --> 00:00:04,300\nGreat.\n\n"
        )
    )


def test_live_words_come_through_a_pipe():
    output = run(ROOT / "pipelines/live-words").stdout.decode()
    assert "get started. Last week" in output
    assert bare_words(output) == (SAMPLES / "words.txt").read_text().split()


@pytest.mark.parametrize("program", [BUILD / "pipelines/search", ROOT / "pipelines/search.py"])
def test_what_was_said_is_found_by_meaning(program):
    hub_model(MINILM)
    done = run(program, "was it expensive", input=(SAMPLES / "words.txt").read_text())
    assert " It was cheap, " in done.stdout.decode()
