import pytest

from support import data, punctuate
from support.scoring import bare_words, f1_scores


@pytest.mark.parametrize(
    ("kind", "least_marks"), [("earnings", 77), ("podcast", 72), ("meeting", 66)]
)
def test_real_transcripts_are_punctuated_well(kind, least_marks):
    truths = [path.read_text() for path in sorted(data("punctuation").glob(kind + "*.txt"))]
    restored = [punctuate(" ".join(bare_words(truth)) + "\n") for truth in truths]
    marks, cases = f1_scores("\n".join(truths), "\n".join(restored))
    assert marks >= least_marks
    assert cases >= 80
