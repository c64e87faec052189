"""The stages that make captions of a transcript, and the faults of real subtitles."""

import re

import pytest

from support import launch, punctuate
from support.cues import cue_texts, read_cues, through_cues, word_cues

# A stage's own work shows best with no model.
ALONE = "restore=never"


@pytest.mark.parametrize(
    ("language", "said", "written"),
    [
        ("en", "um so i i i think that uh we we won uh", "so i think that we won"),
        ("en", "we had had a very very good year", None),
        ("en", "it was the the best th- thing", "it was the best thing"),
        ("en", "we want to we want to go", "we want to go"),
        ("en", "uh huh it went on and on and on", None),
        ("en", "thank you you are kind to err is human", None),
        ("en", "Um, I think, uh, that we should go. Uh. Yes.", "I think that we should go. Yes."),
        ("en", "W-w-what? The ER is so-so.", "What? The ER is so-so."),
        ("en", '"Um, hello," she said.', '"Hello," she said.'),
        ("en", "if you can do it do it now", None),
        ("en", "it is spelled a a r o n", None),
        ("de", "äh ich ich komme ähm um drei uhr", "ich komme um drei uhr"),
        ("de", "die frau die die zeitung liest", None),
        ("es", "eh yo yo creo que es muy muy bueno mmm", "yo creo que es muy muy bueno"),
        ("fr", "euh je je pense que nous nous sommes euh vus", "je pense que nous nous sommes vus"),
    ],
)
def test_fillers_go_and_meant_repeats_stay(language, said, written):
    settings = f"{ALONE} drop-fillers=true language-code={language}"
    assert punctuate(said, settings) == (written or said)


@pytest.mark.parametrize(
    ("language", "said", "written"),
    [
        ("en", "dear sir comma new line it came period", "dear sir,\nit came."),
        ("en", "why question mark new paragraph go exclamation mark", "why?\n\ngo!"),
        ("en", "he said open quote hello close quote full stop", "he said “hello”."),
        ("en", "the trial period ended", None),
        ("en", "put a comma here for a period of time", None),
        ("en", "we sell a new line of shoes", None),
        ("en", "there is a big question mark over comma separated values", None),
        ("en", "period pains are awful", None),
        ("de", "wir kommen zu punkt drei", None),
        ("es", "ganamos por dos puntos", None),
        ("fr", "tournez au rond point", None),
        ("de", "hallo komma der punkt ist gut punkt", "hallo, der punkt ist gut."),
        ("de", "drei komma fünf neue zeile wo fragezeichen", "drei komma fünf\nwo?"),
        ("es", "hola coma es un buen punto de vista punto", "hola, es un buen punto de vista."),
        ("es", "abrir interrogación vienes cerrar interrogación", "¿vienes?"),
        ("fr", "oui virgule ça va point d'interrogation", "oui, ça va\u202f?"),
        ("fr", "c'est un point important point", "c'est un point important."),
    ],
)
def test_spoken_marks_are_obeyed_only_as_commands(language, said, written):
    settings = f"{ALONE} spoken-marks=true language-code={language}"
    assert punctuate(said, settings) == (written or said)


def test_a_sentence_starts_after_a_spoken_stop():
    said = "thank you exclamation mark see you soon period"
    assert punctuate(said, "spoken-marks=true") == "Thank you! See you soon."


def test_replacements_take_whole_phrases_and_keep_marks(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("gee streamer,GStreamer\ngee,G\nyou know,\ncolour,color\n")
    said = "Gee streamer's log, you know, is good. Colour it, gee. Streamer colours."
    written = "GStreamer's log is good. Color it, G. Streamer colours."
    assert punctuate(said, f"{ALONE} replacements={table}") == written


@pytest.mark.parametrize(
    ("settings", "said", "written"),
    [
        ("", "You know, it was late. Fine, you know. Next.", "It was late. Fine. Next."),
        ("", "you know i think it is great you know", "I think it is great."),
        ("", "I heard that.", "I heard that."),
        ("language-code=fr", "Vive l'europe.", "Vive l'Union."),
    ],
)
def test_a_replacement_leaves_a_whole_sentence(tmp_path, settings, said, written):
    (tmp_path / "table").write_text("heard,write\nyou know,\neurope,Union\n")
    assert punctuate(said, f"replacements={tmp_path}/table {settings}") == written


def test_a_mask_finds_words_between_signs(tmp_path):
    (tmp_path / "mask").write_text("darn\ndon\n")
    said = "Oh darn--I l'darn (Darn!) [Bob yells darn] darn/darn darn'll don't"
    written = "Oh d***--I l'd*** (D***!) [Bob yells d***] d***/d*** d***'ll don't"
    assert punctuate(said, f"{ALONE} mask={tmp_path}/mask") == written


@pytest.mark.parametrize(("seconds", "written"), [(0.4, "s** o* a g**"), (0.9, "a g**")])
def test_slow_speech_gets_no_phrase_past_the_mask(tmp_path, seconds, written):
    (tmp_path / "mask").write_text("son of a gun\n")
    words = "well he is a real son of a gun and he knows it".split()
    source = word_cues(tmp_path, [(i * seconds, (i + 1) * seconds, w) for i, w in enumerate(words)])
    settings = f"mask={tmp_path}/mask spoken-marks=true drop-fillers=true separator=space"
    assert written in launch(f"{source} ! rlxrwkv {settings} ! fdsink sync=false")


def test_a_mask_takes_whole_words_only(tmp_path):
    (tmp_path / "mask").write_text("darn\nson of a gun\nétron\n")
    said = "Darn! Darning is a son of a gun, son. DARN's e\u0301tron"
    written = "D***! Darning is a s** o* a g**, son. D***'s e\u0301****"
    assert punctuate(said, f"{ALONE} mask={tmp_path}/mask") == written


@pytest.mark.parametrize(
    ("settings", "cues", "right"),
    [
        ("", r"{\i1}We should leave now.{\i0}", None),
        ("", r"{\an8}i left my keys at home", r"{\an8}I left my keys at home."),
        ("", r"{\an8}THE BRIDGE IS CLOSED.", r"{\an8}The bridge is closed."),
        ("", r"{\pos(320,50)}the train is late", r"{\pos(320,50)}The train is late."),
        ("", "Anchor: THE ROADS ARE CLOSED TONIGHT.", "Anchor: The roads are closed tonight."),
        ("", "Woman: I SAW IT.|IT WAS OVER.", "Woman: I saw it.|It was over."),
        ("", "- OPEN THE GATE.\n- Right away.", "- Open the gate.\n- Right away."),
        ("", "THE LIFT IS BROKEN.|Take the stairs.", "The lift is broken.|Take the stairs."),
        ("", "YOUR TURN...\nIS OVER.", "Your turn...\nis over."),
        ("", "I waited...|...and nobody came.", None),
        ("", "Where have you been?|(door slams)|I was at work.", None),
        ("", "That is a good one. (laughs)", None),
        ("", "(APPLAUSE)|Thank you all.", None),
        ("", ".תודה רבה|?איפה אתה גר", None),
        ("", "!مرحبا بكم", None),
        ("unit=sentence", "It was written by J. K. Smith last year.", None),
        ("unit=sentence", "Sgt. Diaz was there.", None),
        ("unit=sentence", "She has a Ph.D. in physics.", None),
        ("unit=sentence", "The shop opens on Jan. 3 this year.", None),
        ("unit=sentence", "Es war am 3. Oktober, z. B. in der 2. Etage.", None),
        ("unit=sentence", "Viven en EE. UU. desde hace años.", None),
        ("unit=sentence", "She is 25. He is not.", "She is 25.|He is not."),
        ("keep-markup=true", "you must be <i>very</i> careful", "You must be <i>very</i> careful."),
        ("keep-markup=true", "<b>do not open the door</b>", "<b>Do not open the door.</b>"),
        ("keep-markup=true", "<i>It was a cold night.</i>", None),
    ],
)
def test_real_subtitles_come_out_right(tmp_path, settings, cues, right):
    assert cue_texts(through_cues(tmp_path, cues.split("|"), settings)) == (right or cues).split(
        "|"
    )


@pytest.mark.parametrize(
    ("cue", "right"),
    [
        ("where<00:00:01.150><c> are</c><00:00:01.300><c> you</c>", "Where are you?"),
        ("&gt;&gt; we saw Tom &amp; Jerry", "&gt;&gt; We saw Tom &amp; Jerry."),
    ],
)
def test_webvtt_tags_and_entities_are_no_words(tmp_path, cue, right):
    (tmp_path / "in.vtt").write_text(f"WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n{cue}\n\n")
    assert launch(f"filesrc location={tmp_path}/in.vtt ! subparse ! rlxrwkv ! fdsink") == right


ROLLING = ["can you hear me at the", "can you hear me at the\nback of the room"]
ROLLING += ["back of the room\ngood then let us start"]


def test_a_rolling_line_is_written_the_same_each_time(tmp_path):
    lines = [text.split("\n") for text in cue_texts(through_cues(tmp_path, ROLLING))]
    assert lines[0] == ["Can you hear me at the"] == lines[1][:1]
    assert lines[1][1] == "back of the room?" == lines[2][0]


def test_a_rolling_line_is_in_one_sentence_only(tmp_path):
    text = " ".join(cue_texts(through_cues(tmp_path, ROLLING, "unit=sentence"))).lower()
    assert re.findall(r"\w+", text) == f"{ROLLING[0]} {ROLLING[2]}".split()


def lay_out(text, settings):
    return punctuate(text, f"{ALONE} unit=sentence separator=none {settings}")


@pytest.mark.parametrize(
    "lines",
    [
        "When the rain had stopped,\nwe walked back to the car.",
        "She put all of her savings\ninto the old wooden boat.",
        "We sent the new report\nto Anna Maria Lopez today.",
        "They raised close\nto 25 million dollars last year.",
        "Wir haben gestern Abend\ndie neue Brücke gesehen.",
    ],
)
def test_lines_break_where_the_sense_does(lines):
    language = "de" if "Wir" in lines else "en"
    assert lay_out(lines.replace("\n", " "), f"line-length=36 language-code={language}") == lines


def test_characters_are_counted_as_a_reader_sees_them():
    text = "Cafe\u0301 🇫🇷 👩‍👩‍👧 ok."
    assert lay_out(text, "line-length=12") == text
    assert "\n" in lay_out(text, "line-length=11")


def test_a_brief_caption_stays_up_where_there_is_room(tmp_path):
    source = word_cues(tmp_path, [(1, 1.2, "Yes."), (1.5, 1.7, "No."), (9, 9.2, "Why?")])
    cues = read_cues(
        launch(f"{source} ! rlxrwkv unit=sentence min-duration=1500 ! srtenc ! fdsink")
    )
    assert cues == [(1, 1.5, "Yes."), (1.5, 3, "No."), (9, 10.5, "Why?")]


def test_a_roll_up_keeps_an_article_with_its_noun(tmp_path):
    words = "nehmen sie bitte platz die sitzung ist eröffnet guten morgen liebe kollegen".split()
    source = word_cues(tmp_path, [(i * 0.3, (i + 1) * 0.3, w) for i, w in enumerate(words)])
    for length in range(28, 42):
        element = f"rlxrwkv unit=rollup line-length={length} language-code=de"
        assert "die\nsitzung" not in launch(f"{source} ! {element} ! srtenc ! fdsink").lower()


@pytest.mark.parametrize("numbers", ["false", "true"])
@pytest.mark.parametrize("ending", ["two thirty p m", "Plan B", "the dr"])
def test_a_spoken_stop_ends_a_sentence_after_what_looks_like_an_abbreviation(ending, numbers):
    said = f"we agreed on {ending} full stop can you bring the report question mark"
    text = punctuate(said, f"spoken-marks=true numbers={numbers} restore=always")
    assert text.endswith(". Can you bring the report?") and ".." not in text
