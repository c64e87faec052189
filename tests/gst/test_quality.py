import sys

import pytest

from support import ROOT, data, json_lines, launch, punctuate, run, write_word_cues
from support.scoring import bare_words, f1_scores, marks_f1, paired_marks

SMALL = "model=punctuate-en-small"


@pytest.mark.parametrize(
    ("files", "settings", "least_marks", "least_cases"),
    [
        ("earnings*.txt", "", 83, 80.6),
        ("podcast*.txt", "", 76, 84.7),
        ("meeting*.txt", "", 68.5, 82.3),
        ("more/en-hearings.txt", "", 75, 80),
        ("more/en-interviews.txt", "", 65, 80),
        ("more/en-roleplay.txt", "", 74, 80),
        ("more/en-briefings.txt", "", 79, 80),
        ("more/de-bundestag.txt", "language-code=de", 88, 80),
        ("more/de-plays.txt", "language-code=de", 65, 80),
        ("more/es-congreso.txt", "language-code=es", 76, 80),
        ("more/es-mananeras.txt", "language-code=es", 75.5, 80),
        ("more/fr-europarl.txt", "language-code=fr", 79, 80),
        ("more/fr-debats.txt", "language-code=fr", 68.5, 80),
        ("tatoeba-de.txt", "language-code=de", 85, 80),
        ("tatoeba-es.txt", "language-code=es", 60, 80),
        ("tatoeba-fr.txt", "language-code=fr", 72, 80),
        ("earnings*.txt", SMALL, 77, 80),
        ("podcast*.txt", SMALL, 72, 80),
        ("meeting*.txt", SMALL, 66, 80),
    ],
)
def test_real_transcripts_are_punctuated_well(files, settings, least_marks, least_cases):
    truths = [path.read_text() for path in sorted(data("punctuation").glob(files))]
    restored = [punctuate(" ".join(bare_words(truth)) + "\n", settings) for truth in truths]
    marks, cases = f1_scores("\n".join(truths), "\n".join(restored))
    assert marks >= least_marks
    assert cases >= least_cases


def marks_against(truth, restored):
    return marks_f1(paired_marks(truth, restored))


# The larger model leaves less for pauses to add.
@pytest.mark.parametrize(("settings", "gain"), [(SMALL, 3), ("", 1)])
def test_a_recognisers_pauses_raise_the_score(tmp_path, settings, gain):
    """In f32, as int8's rounding turns a mark or two differently on each kind of processor."""
    settings += " precision=f32"
    table = data("punctuation/earnings21-4386541.asr.tsv").read_text()
    rows = [line.split("\t") for line in table.splitlines() if "<" not in line]
    write_word_cues(tmp_path / "words.srt", rows)
    source = f"filesrc location={tmp_path}/words.srt ! subparse"
    timed = launch(f"{source} ! rlxrwkv {settings} separator=space ! fdsink sync=false")
    untimed = punctuate(" ".join(word for _, _, word in rows), settings)

    truth = data("punctuation/earnings21-4386541.txt").read_text()
    print(scores := (marks_against(truth, untimed), marks_against(truth, timed)))
    assert scores[1] >= scores[0] + gain


@pytest.mark.slow
def test_a_long_line_ends_as_accurately_as_it_starts():
    paths = data("punctuation").glob("podcast*.txt")
    tenths = json_lines(run(sys.executable, ROOT / "tests/support/soak.py", 400000, *paths).stdout)
    assert tenths[-1]["marks"] >= tenths[0]["marks"] - 0.2
    assert tenths[-1]["case"] >= tenths[0]["case"] - 0.2
