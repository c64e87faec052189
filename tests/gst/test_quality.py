import sys

import pytest

from support import ROOT, data, json_lines, launch, punctuate, run, write_word_cues
from support.scoring import bare_words, f1_scores, marks_f1, paired_marks


@pytest.mark.parametrize(
    ("kind", "least_marks"), [("earnings", 77), ("podcast", 72), ("meeting", 66)]
)
def test_real_transcripts_are_punctuated_well(kind, least_marks):
    truths = [path.read_text() for path in sorted(data("punctuation").glob(kind + "*.txt"))]
    restored = [punctuate(" ".join(bare_words(truth)) + "\n") for truth in truths]
    marks, cases = f1_scores("\n".join(truths), "\n".join(restored))
    assert marks >= least_marks
    assert cases >= 80


def marks_against(truth, restored):
    return marks_f1(paired_marks(truth, restored))


def test_a_recognisers_pauses_raise_the_score(tmp_path):
    table = data("punctuation/earnings21-4386541.asr.tsv").read_text()
    rows = [line.split("\t") for line in table.splitlines() if "<" not in line]
    write_word_cues(tmp_path / "words.srt", rows)
    source = f"filesrc location={tmp_path}/words.srt ! subparse"
    timed = launch(f"{source} ! rlxrwkv separator=space ! fdsink sync=false")
    untimed = punctuate(" ".join(word for _, _, word in rows))

    truth = data("punctuation/earnings21-4386541.txt").read_text()
    print(scores := (marks_against(truth, untimed), marks_against(truth, timed)))
    assert scores[1] >= scores[0] + 3


@pytest.mark.slow
def test_a_long_line_ends_as_accurately_as_it_starts():
    paths = data("punctuation").glob("podcast*.txt")
    tenths = json_lines(run(sys.executable, ROOT / "tests/support/soak.py", 400000, *paths).stdout)
    assert tenths[-1]["marks"] >= tenths[0]["marks"] - 0.2
    assert tenths[-1]["case"] >= tenths[0]["case"] - 0.2
