"""rlx subtitles, and the script that calls it."""

import html
import random
import re
import resource
import stat

import pytest

from support import ROOT, data, rlx, run

SCRIPT = ROOT / "pipelines/restore-subtitles"
# Its weights are frozen, so its answers can be written down.
SMALL = ("--model=punctuate-en-small", "--device=cpu")
T1, T2 = "00:00:01,000 --> 00:00:02,000", "00:00:03,000 --> 00:00:04,000"
V1, V2 = T1.replace(",", "."), T2.replace(",", ".")


@pytest.fixture
def restore(tmp_path):
    """The output's text. The last run's warnings are in the function's "errors"."""

    def call(source, *flags, to="srt"):
        (tmp_path / "in").write_bytes(source.encode() if isinstance(source, str) else source)
        call.errors = rlx("subtitles", *flags, "in", f"out.{to}", cwd=tmp_path).errors
        return (tmp_path / f"out.{to}").read_bytes().decode()

    return call


@pytest.fixture
def no_model(tmp_path):
    """Flags with which "ann" and "bob" get a capital wherever they are read as a cue's words."""
    (tmp_path / "names").write_text("Ann\nBob\n")
    return "--restore=never", f"--spellings={tmp_path}/names"


def clock(milliseconds, point=","):
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"


def srt(*texts, step=2000):
    return "".join(
        f"{i + 1}\n{clock(1000 + i * step)} --> {clock(2000 + i * step)}\n{text}\n\n"
        for i, text in enumerate(texts)
    )


def vtt(*texts):
    return "WEBVTT\n\n" + "".join(
        f"{clock(1000 + i * 2000, '.')} --> {clock(2000 + i * 2000, '.')}\n{text}\n\n"
        for i, text in enumerate(texts)
    )


# A reader that shares nothing with the command's. As in a player, an empty line ends a cue.

TIME = r"(?:(\d+):)?(\d\d):(\d\d)[,.](\d{3})"
CUE = re.compile(rf"^{TIME} --> {TIME}(.*)\n((?:(?!.*-->).+\n)*)", re.M)
MARKUP = re.compile(r"</?[a-z\d][^<>]*>|\{\\[^}]*\}")


def read_cues(text):
    """(start, end, settings, text) for each cue."""

    def milliseconds(h, m, s, ms):
        return ((int(h or 0) * 60 + int(m)) * 60 + int(s)) * 1000 + int(ms)

    return [
        (milliseconds(*found[:4]), milliseconds(*found[4:8]), *found[8:])
        for found in CUE.findall(text + "\n")
    ]


def unmarked(text):
    return re.sub("[,.?¿\u202f]", "", text).lower()


def assert_only_marks_and_case_differ(before, after):
    assert unmarked(after) == unmarked(before)
    assert CUE.sub("", after + "\n") == CUE.sub("", before + "\n")
    exact = re.compile(MARKUP.pattern + r"|&#?\w+;")
    assert [(*cue[:3], exact.findall(cue[3])) for cue in read_cues(after)] == [
        (*cue[:3], exact.findall(cue[3])) for cue in read_cues(before)
    ]


def as_seen(text):
    """Each cue's times, and the words on each of its lines."""

    def lines(cue):
        shown = unmarked(html.unescape(MARKUP.sub("", cue)))
        return [line.split() for line in shown.split("\n") if line.strip()]

    return [(start, end, lines(cue)) for start, end, _, cue in read_cues(text)]


# Reading

UNTIDY_SRT = {
    "no numbers": f"{T1}\nann\n\n{T2}\nbob\n",
    "wrong numbers": f"7\n{T1}\nann\n\n#2a\n{T2}\nbob\n",
    "no blank line": f"1\n{T1}\nann\n2\n{T2}\nbob",
    "neither": f"{T1}\nann\n{T2}\nbob",
    "extra blank lines": f"\n\n1\n\n{T1}\n\nann\n\n\n\n2\n\n{T2}\n\nbob\n\n\n",
    "stray spaces": f" 1 \n {T1}\t\nann \n \u00a0\n2 \n{T2} \nbob\n",
    "dots": f"1\n{V1}\nann\n\n2\n{V2}\nbob\n",
    "short hours": "1\n0:0:1,000 --> 0:00:02,000\nann\n\n2\n00:03,000 --> 0:04,000\nbob\n",
    "short fractions": "1\n00:00:01,0 --> 00:00:02\nann\n\n2\n00:03 --> 00:04\nbob\n",
    "colons": "1\n00:00:01:000 --> 00:00:02:000\nann\n\n2\n00: 00: 03,000 -> 00: 00: 04,000\nbob",
    "arrows": f"1\n{T1.replace(' ', '')}\nann\n\n2\n{T2.replace('--', '—')}\nbob\n",
    "coordinates": f"1\n{T1}  X1:40 X2:600 Y1:20 Y2:50\nann\n\n2\n{T2}\nbob\n",
}
UNTIDY_VTT = {
    "title": f"WEBVTT - ann\nKind: ann\n\n{V1}\nann\n\n{V2}\nbob\n",
    "no blank line": f"WEBVTT\n{V1}\nann\n{V2}\nbob",
    "identifiers": f"WEBVTT\n\n(ann)\n{V1}\nann\n\n2\n{V2}\nbob\n",
    "settings": f"WEBVTT\n\n{V1} region:ann line:0\nann\n\n00:03.000 --> 00:04.000\tsize:5%\nbob\n",
    "blocks": "WEBVTT\n\nREGION\nid:ann\n\nSTYLE\n::cue(.ann) { color: red }\n\n"
    f"{V1}\nann\n\nNOTE ann\n1 --> 2 ann\n\nNOTE\n3\nann\n\n{V2}\nbob\n\nNOTE ann\n",
    "old youtube": "WEBVTT\nKind: captions\nStyle:\n::cue(c.ann) { color: red;\n }\n##\n\n\n"
    f"{V1}\n \nann\n\n{V2}\nbob\n \n",
    "joined segments": f"WEBVTT\n\n{V1}\nann\n\nWEBVTT\nX-TIMESTAMP-MAP=MPEGTS:0\n\n{V2}\nbob\n",
    "commas": f"WEBVTT\n\n1\n{T1}\nann\n2\n{T2}\nbob\n",
}


def with_names(source):
    return re.sub(r"(?<!\n3\n)^(ann|bob)\b", lambda name: name[0].title(), source, flags=re.M)


@pytest.mark.parametrize("source", UNTIDY_SRT.values(), ids=UNTIDY_SRT)
def test_untidy_srt_is_read(restore, no_model, source):
    assert restore(source, *no_model) == with_names(source)
    assert restore(source, *no_model, to="vtt") == vtt("Ann", "Bob") and not restore.errors


@pytest.mark.parametrize("source", UNTIDY_VTT.values(), ids=UNTIDY_VTT)
def test_untidy_webvtt_is_read(restore, no_model, source):
    assert restore(source, *no_model, to="vtt") == with_names(source)
    assert restore(source, *no_model) == srt("Ann", "Bob") and not restore.errors


def test_times_keep_their_values(restore, no_model):
    source = "1:2:3,5 --> 123:00:00,04\nx\n\n75:00.1239 --> 999999:59:59.999\nx\n"
    assert restore(source, *no_model, to="vtt") == (
        "WEBVTT\n\n01:02:03.500 --> 123:00:00.040\nx\n\n01:15:00.123 --> 999999:59:59.999\nx\n\n"
    )


def test_text_that_is_like_a_number_or_times_stays_text(restore, no_model):
    texts = ["42", "go\n3", "10:30 --> 11:30", "this --> that", "1:02.5 is the record", "NOTE it"]
    assert restore(srt(*texts), *no_model, to="vtt").replace("&gt;", ">") == vtt(*texts)
    assert restore(f"{T1}\n42\n{T2}\n43\n", *no_model, to="vtt") == vtt("42", "43")
    assert restore(srt("ann\n\nbob"), *no_model, to="vtt") == vtt("Ann\nBob")


def test_cues_of_any_length_and_order_all_come_back(restore, no_model):
    cues = [(1, 60, "ann\n"), (2, 4, "bob\n"), (9, 9, "ann\n"), (0, 1, ""), (2, 4, "ann\n")]
    cues += [(8, 7, "bob\n"), (70, 71, "")]
    source = "".join(f"{clock(a * 1000)} --> {clock(b * 1000)}\n{text}\n" for a, b, text in cues)
    assert restore(source, *no_model) == with_names(source)
    expected = [(a * 1000, b * 1000, "", text.title()) for a, b, text in cues]
    assert read_cues(restore(source, *no_model, to="vtt")) == expected
    assert "in, line 15: the cue ends before it starts" in restore.errors


@pytest.mark.parametrize(
    ("encoding", "line_end", "flags"),
    [
        ("utf-8-sig", "\r\n", []),
        ("utf-16", "\r\n", []),
        ("cp1252", "\r", []),
        ("cp850", "\r\n", ["--encoding=CP850"]),
        ("utf-16-be", "\r\n", ["--encoding=UTF-16BE"]),
    ],
)
def test_the_output_is_utf8_with_line_feeds(restore, no_model, encoding, line_end, flags):
    source = srt("ann\nà côté", "bob")
    saved = source.replace("\n", line_end).encode(encoding)
    assert restore(saved, *no_model, *flags) == with_names(source)


def test_a_guessed_charset_gets_a_warning(restore, no_model):
    restore(srt("привет").encode("cp1251"), *no_model)
    assert "in: the text is not all UTF-8" in restore.errors


def test_what_is_in_no_cue_gets_a_warning(restore, no_model):
    assert restore("ann's film\n\n" + srt("ann"), *no_model) == "ann's film\n\n" + srt("Ann")
    assert "in, line 1: this text is in no cue" in restore.errors
    assert restore("", *no_model, to="vtt") == "WEBVTT\n\n" and "in has no cues" in restore.errors


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (srt("a") + "2\n00:00:0x,000 --> 00:00:04,000\nb\n", 6, 'no "-->" follows the start'),
        (srt("a") + "2\n-00:00:03,000 --> 00:00:04,000\nb\n", 6, "the start is not a time"),
        (srt("a") + "2\n00:00:03:12 --> 00:00:04:00\nb\n", 6, "the start is not a time"),
        (srt("a") + "00:00:03,000 00:00:04,000\nb\n", 5, 'no "-->" follows the start'),
        (srt("a") + "2\n00:00:03,000 --> 00:", 6, "the end is not a time"),
        (srt("a") + "2\n00:00:03,000 --> 00:61:00,000\nb\n", 6, "minutes and seconds go up to 59"),
        (srt("a") + f"2\nb\n\n3\n{T2}\nc\n", 5, "no times follow this cue number"),
        (srt("a") + "2\n", 5, "no times follow this cue number"),
        (f"1\n{T1} hello\n", 2, "the text must start on the line after the times"),
        (f"{T1}\na\n00:00:03,000 --> soon\nb\n", 3, "the end is not a time"),
        (vtt("a") + "intro\nnow --> later\nb\n", 7, "the start is not a time"),
        ("WEBVTT\n00:01.000 --> \na\n", 2, "the end is not a time"),
        ("\n[Script Info]\nTitle: a\n", 2, "not an SRT or WebVTT file"),
    ],
)
def test_a_malformed_file_says_why_and_writes_nothing(tmp_path, source, line, cause):
    (tmp_path / "in.srt").write_text(source)
    (tmp_path / "out.srt").write_text("old")
    done = rlx("subtitles", "in.srt", "out.srt", cwd=tmp_path, check=False)
    assert done.returncode == 1 and f"in.srt, line {line}: " in done.errors and cause in done.errors
    assert (tmp_path / "out.srt").read_text() == "old"


# Restoring

STYLED = [
    ("{\\an8}i left my keys at home", "{\\an8}I left my keys at home."),
    ("{\\pos(320,50)}{y:i}THE TRAIN IS LATE.", "{\\pos(320,50)}{y:i}The train is late."),
    ("you must be <i>very</i> careful", "You must be <i>very</i> careful."),
    ('<FONT color="red">i know</FONT>', '<FONT color="red">I know.</FONT>'),
    ("<i>\nwhere are you going\n</i>", "<i>\nWhere are you going?\n</i>"),
    ("i live in\n<i></i>\nlondon", "I live in\n<i></i>\nLondon."),
    ("i live in<br>london", "I live in<br>London."),
    ("<v ann lee>where<00:01.150><c> are you</c>", "<v ann lee>Where<00:01.150><c> are you?</c>"),
    ("&gt;&gt; i met tom&nbsp;at a caf&eacute;", "&gt;&gt; I met Tom&nbsp;at a caf&eacute;."),
    ("i like <ruby>rome<rt>roma</rt></ruby>", "I like <ruby>Rome.<rt>roma</rt></ruby>"),
]


@pytest.mark.parametrize(("text", "expected"), STYLED)
def test_markup_stays_around_the_same_words(restore, text, expected):
    assert restore(srt(text), *SMALL) == srt(expected)


def test_a_finished_file_comes_back_the_same(restore):
    source = vtt("<v Ann>Where have you <i>been</i>?", "At work,\nwith Tom &amp; Jerry.", "Oh!")
    assert restore(source, *SMALL, to="vtt") == source and not restore.errors


def test_a_cue_sees_the_next_however_far_off_it_is(restore):
    """A pause counts for no more past three seconds, so only a deadline could tell these apart."""
    texts = ["i think that we should all go to", "new york and", "see what is", "going on there"]
    near, far = (
        [cue[3] for cue in read_cues(restore(srt(*texts, step=step), *SMALL))]
        for step in (5000, 3600000)
    )
    assert near == far and "New" in near[1]


def test_a_pause_counts(restore):
    texts = ["we went home", "and then we ate", "and then we slept"]
    close, apart = (restore(srt(*texts, step=step), *SMALL) for step in (1000, 5000))
    assert "home,\n" in close and "home.\n" in apart


def test_cues_are_read_in_the_order_of_their_times(restore):
    source = f"{T2}\nyou going\n\n00:00:02,000 --> 00:00:03,000\nwhere are\n"
    assert restore(source, *SMALL) == source.replace("going", "going?").replace("wh", "Wh")


@pytest.mark.parametrize("header", ["Language: es", "lang:es-MX"])
def test_a_header_names_the_language_unless_a_flag_does(restore, header):
    source = f"WEBVTT\n{header}\n\n{V1}\n<i>dónde está la casa?</i>\n"
    assert "<i>¿Dónde" in restore(source, "--restore=always", "--device=cpu", to="vtt")
    assert "¿" not in restore(source, "--restore=always", "--language-code=en", *SMALL)


def test_the_punctuators_warnings_are_printed(restore):
    source = srt("hvor er du")
    assert restore(source, "--language-code=no", *SMALL) == source
    assert restore.errors.startswith("rlx subtitles: warning: language-code says")


# Converting


def test_webvtt_becomes_srt(restore, no_model):
    pairs = {
        "<v Ann><i.loud>a</i> <b>b</b> <u>c</u></v><v Bob>d": "<i>a</i> <b>b</b> <u>c</u> d",
        "<c.red>\na<00:00:03.500><c> b</c>\n</c>\n<lang en>c</lang>": "a b\nc",
        "&lt;3 &amp;&nbsp;&#233;&#xE9;&EACUTE; &odd; &#0;": "<3 &\u00a0ééÉ &odd; &#0;",
        "<ruby>漢<rt>kan</rt></ruby> <i>open": "漢 <i>open</i>",
        "a\n00:01.000 --&gt; 00:02.000": "a\n00:01.000 --&gt; 00:02.000",
    }
    assert restore(vtt(*pairs), *no_model, to="txt") == srt(*pairs.values())


def test_srt_becomes_webvtt(restore, no_model):
    pairs = {
        "a < b & c --> d &amp; <unk> R&D;": "a &lt; b &amp; c --&gt; d &amp; &lt;unk&gt; R&amp;D;",
        '{\\an8}\n<font color="red"><I>a</I></font><br/>b\\Nc': "<i>a</i>\nb\nc",
        "{\\i1}a{\\i0} {b}b{/b} {c}": "<i>a</i> <b>b</b> {c}",
        "<b>a<i>b</b>c</i></u>": "<b>a<i>b</i></b><i>c</i>",
    }
    assert restore(srt(*pairs), *no_model, to="VTT") == vtt(*pairs.values())


def test_webvtt_without_its_first_line_gets_one(restore, no_model):
    source = f"{V1} align:start\n<v Ann>hello\n\n"
    assert restore(source, *no_model, to="vtt") == "WEBVTT\n\n" + source


# Whole files

WORDS = """where are you i think so THE BRIDGE paris Tom it's what no well 42 é ß 東京 r&amp;d &lt;
&gt;&gt; - ... , . ? ! so. (laughs) [door slams] "yes" a@b.org 🙂""".split()
TAGS = ["<i>", "</i>", "<b>", "</b>", "<c.x>", "</c>", "<00:00:01.500>", "{\\an8}", "<font a=b>"]


def random_line(rng):
    line = rng.choice([" ", " ", "  ", "&nbsp;"]).join(rng.choices(WORDS, k=rng.randrange(6)))
    parts = re.findall(r"&\w+;|.", line)
    for _ in range(rng.randrange(not parts, 4)):
        parts.insert(rng.randint(0, len(parts)), rng.choice(TAGS))
    return "".join(parts) + "\n"


def random_file(rng, kind):
    text, point = ("WEBVTT\n\n", ".") if kind == "vtt" else ("", ",")
    for number in range(60):
        start = max(0, number * 2000 + rng.randrange(-3000, 3000))
        end = start + rng.choice([0, 1500, 1500, 60000])
        text += rng.choice(["", f"{rng.randrange(99)}\n"])
        text += f"{clock(start, point)} --> {clock(end, point)}{rng.choice(['', ' line:0'])}\n"
        text += "".join(random_line(rng) for _ in range(rng.randrange(4)))
        text += "\n" * rng.randint(1, 3) + rng.choice(["", "NOTE a b\n\n"]) * (kind == "vtt")
    return text


@pytest.mark.parametrize("seed", range(4))
def test_a_random_file_keeps_all_but_its_marks_and_case(restore, no_model, seed):
    kind, other = ("srt", "vtt") if seed % 2 else ("vtt", "srt")
    source = random_file(random.Random(seed), kind)
    restored = restore(source, "--restore=always", *SMALL, to=kind)
    assert restored != source and not restore.errors and len(read_cues(source)) == 60
    assert_only_marks_and_case_differ(source, restored)
    assert restore(source, *no_model, to=kind) == source
    assert as_seen(restore(source, *no_model, to=other)) == as_seen(source)


def test_every_published_file_keeps_its_cues(restore, no_model):
    paths = [path for path in data("captions").iterdir() if path.suffix in (".srt", ".vtt")]
    assert len(paths) >= 13
    for path in paths:
        kind, other = ("srt", "vtt") if path.suffix == ".srt" else ("vtt", "srt")
        saved = path.read_bytes()
        encoding = "utf-16" if saved[0] == 0xFF else "cp1252" if "1252" in path.name else None
        source = saved.decode(encoding or "utf-8-sig").replace("\r\n", "\n")
        assert len(read_cues(source)) == source.count("-->"), path.name
        restored = restore(saved, "--device=cpu", to=kind)
        assert "left as it is" not in restore.errors or "language" in restore.errors
        assert_only_marks_and_case_differ(source, restored)
        assert restored == source or not path.name.startswith("tears-of-steel"), path.name
        assert as_seen(restore(saved, *no_model, to=other)) == as_seen(source), path.name


@pytest.mark.parametrize("part", ["<i ", "<i>", "{\\ ", "&aaaaaaa ", "\n", "- ", f"{T1}\n"])
def test_ten_times_the_input_takes_about_ten_times_as_long(restore, no_model, part):
    def seconds(size):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        restore(srt("a " + part * (size // len(part)) + "b"), *no_model, to="vtt")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    assert seconds(200000) < 30 * max(seconds(20000), 0.01)


# The command line


def test_the_script_takes_any_names_and_passes_flags_on(tmp_path, no_model):
    (tmp_path / "-a ! 'b'.srt").write_text(srt("ann"))
    run(SCRIPT, "-a ! 'b'.srt", "--$c.vtt", *no_model, cwd=tmp_path)
    assert (tmp_path / "--$c.vtt").read_text() == vtt("Ann")
    assert run(SCRIPT, "in.srt", check=False).returncode == 2


def test_out_may_be_in_a_link_or_a_pipe(tmp_path, no_model):
    path, link = tmp_path / "a.srt", tmp_path / "link.srt"
    link.symlink_to(path)
    for out in path, link:
        path.write_text(srt("ann"))
        path.chmod(0o660)
        rlx("subtitles", *no_model, path, out)
        assert path.read_text() == srt("Ann") and stat.S_IMODE(path.stat().st_mode) == 0o660
    assert link.is_symlink()
    done = rlx("subtitles", *no_model, "/dev/stdin", "/dev/stdout", input=srt("ann"))
    assert done.stdout.decode() == srt("Ann")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("in", 2, "expected IN OUT"),
        ("in out --restore=maybe", 2, '--restore cannot be "maybe"'),
        ("in out --model=./absent", 1, "absent"),
        ("in out --device=abacus", 1, "abacus"),
        ("in out --spellings=absent --restore=never", 1, "absent"),
        ("in out --encoding=runes", 1, 'the encoding "runes" is unknown'),
        ("in out --encoding=ASCII", 1, "in cannot be read as ASCII"),
        ("absent out", 1, "absent cannot be opened"),
        ("in absent/out --restore=never", 1, "absent/out cannot be written"),
        ("large out", 1, "limit of 8 MiB"),
        ("large out --encoding=UTF-8", 1, "limit of 8 MiB"),
    ],
)
def test_a_failure_names_its_cause(tmp_path, arguments, status, cause):
    (tmp_path / "in").write_bytes(srt("café").encode())
    if "large" in arguments:
        (tmp_path / "large").write_text("\n" * (2**23 + 1))
    done = rlx("subtitles", *arguments.split(), cwd=tmp_path, check=False)
    assert done.returncode == status and cause in done.errors
    assert not (tmp_path / "out").exists()
