"""Which text gets its marks and case, in which language, and from which model."""

import re

import pytest

from support import ROOT, data, launch, punctuate, run
from support.cues import cue_texts, through_cues
from support.scoring import bare_words, f1_scores

FINISHED = (
    "We met at noon and talked for an hour about the roof, which had leaked since May. Nobody knew "
    "who should pay for it. So we asked the owner. She said that she would think about it and call "
    "us back on Monday. Did she call? No, she did not."
)
BARE = " ".join(bare_words(FINISHED))
ITALIAN = (
    "ieri sera siamo andati al mercato perché volevamo comprare qualcosa per la cena ma purtroppo "
    "era già tutto chiuso e così siamo tornati a casa senza niente"
)


def warnings_and_text(text, settings=""):
    pipeline = f"fdsrc ! rlxrwkv {settings} ! fdsink fd=2".split()
    done = run("gst-launch-1.0", *pipeline, input=text)
    return re.findall("WARNING: .*", done.stdout.decode() + done.errors), done.errors


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", "What time is it?"),
        ("de", "Wie spät ist es?"),
        ("de-AT", "Der Zug fährt um acht Uhr nach Wien."),
        ("es", "¿Qué hora es?"),
        ("es-MX", "Hola, ¿cómo estás?"),
        ("fr", "Quelle heure est-il\u202f?"),
        ("fr", "J'habite près de l'Allemagne."),
    ],
)
def test_short_utterances_read_well(language, written):
    bare = re.sub("[,.?¿\u202f]", "", written.lower())
    assert punctuate(bare, f"language-code={language}") == written


def test_a_long_spanish_question_opens_where_it_fits_a_caption():
    bare = "por qué no viniste ayer a la reunión con los vecinos del barrio"
    written = punctuate(bare, "language-code=es unit=sentence")
    assert written.startswith("¿Por qué") and written.endswith("?\n")


def test_the_streams_tag_picks_the_model():
    tagged = "fdsrc ! taginject tags=language-code=de ! rlxrwkv {} ! fdsink"
    assert launch(tagged.format(""), input="wie spät ist es") == "Wie spät ist es?"
    assert launch(tagged.format("language-code=es"), input="qué hora es") == "¿Qué hora es?"


def test_finished_text_stays_unless_restore_is_always():
    loose = "Well I think we should go. So do you want to come or not"
    assert punctuate(FINISHED) == FINISHED
    assert punctuate(loose).startswith("Well I think we should go. So do")
    assert punctuate(loose, "restore=always").startswith("Well, I think")
    assert punctuate(BARE, "restore=never") == BARE


@pytest.mark.parametrize(
    "text", [BARE, FINISHED.lower(), FINISHED.upper(), re.sub("[,.?]", "", FINISHED), BARE.upper()]
)
def test_text_that_lacks_marks_or_case_is_restored(text):
    marks, cases = f1_scores(FINISHED, punctuate(text))
    assert marks > 70 and cases > 80


def test_a_change_of_kind_is_followed_within_30_words():
    alone = punctuate(f"{BARE} {BARE}").split()
    words = punctuate(f"{FINISHED} {BARE} {BARE} {FINISHED} {FINISHED}").split()
    count = len(FINISHED.split())
    assert words[:count] == FINISHED.split()
    marks, cases = f1_scores(" ".join(alone[30:-6]), " ".join(words[count + 30 : 3 * count - 6]))
    assert marks > 80 and cases > 80
    assert words[3 * count + 30 :] == f"{FINISHED} {FINISHED}".split()[30:]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (ITALIAN, ""),
        (ITALIAN, "language-code=it"),
        (ITALIAN, "language-code=de"),
        ("wir sind gestern abend zum markt gegangen weil wir etwas kaufen wollten", ""),
        ("вчера вечером мы пошли на рынок", ""),
    ],
)
def test_an_unknown_language_is_left_alone_with_one_warning(text, settings):
    warnings, written = warnings_and_text(text, settings)
    assert text in written
    assert len(warnings) == 1 and "language-code" in warnings[0]


def test_foreign_names_set_nothing_off():
    text = "giuseppe di lampedusa and françois de la rochefoucauld never met did they"
    warnings, written = warnings_and_text(text)
    assert not warnings and written.startswith("Giuseppe") and written.endswith("?")


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("rio de janeiro", ""),
        ("preheat oven saute onions garlic cumin coriander turmeric", ""),
        ("alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima", ""),
        ("orthopnea paroxysmal dyspnea furosemide lisinopril metoprolol edema", "language-code=en"),
    ],
)
def test_rare_words_are_not_foreign(text, settings):
    assert punctuate(text, settings)[0].isupper()


def test_finished_subtitles_keep_their_cues():
    paths = [*data("captions").glob("*.srt"), *data("captions").glob("[aw]*.vtt")]
    assert len(paths) >= 12
    for path in paths:
        pipeline = f"filesrc location={path} ! subparse ! rlxrwkv {{}} ! srtenc ! fdsink"
        given, written = (cue_texts(launch(pipeline.format(s))) for s in ("restore=never", ""))
        changed = sum(a != b for a, b in zip(given, written, strict=True))
        assert changed <= 0.02 * len(given), path.name


def test_the_first_cue_of_finished_text_stays(tmp_path):
    cues = ["So tell me", "what you saw there", "on that night.", "Nothing"]
    assert cue_texts(through_cues(tmp_path, cues)) == cues


@pytest.mark.parametrize(
    ("name", "most_bytes"), [("punctuate-en", 27e6), ("punctuate-de-es-fr", 14e6)]
)
def test_the_models_are_small(name, most_bytes):
    assert sum(path.stat().st_size for path in (ROOT / "weights" / name).iterdir()) <= most_bytes
