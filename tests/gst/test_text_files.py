"""Text as people save it."""

import pytest

from support import embed, json_lines, launch, launch_error, punctuate, run
from support.scoring import bare_words

TEXT = "we met zoë at the café\nit’s €5 isn’t it\n"
SAVED = {
    "utf-8-sig": lambda text: text.encode("utf-8-sig"),
    "utf-16-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "windows-1252-cr": lambda text: text.replace("\n", "\r").encode("cp1252"),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_and_spellings_read_like_clean_files(form, tmp_path, small_bert):
    (tmp_path / "clean").write_text("ZOË\nCafé\n")
    (tmp_path / "saved").write_bytes(SAVED[form]('"Café",\n\n ZOË\u00a0'))
    expected = punctuate(TEXT, f"spellings={tmp_path}/clean")
    assert "ZOË" in expected and "Café" in expected
    saved = SAVED[form](TEXT)
    pipeline = f"fdsrc blocksize=3 ! rlxrwkv spellings={tmp_path}/saved ! fdsink"
    assert launch(pipeline, input=saved) == expected
    lines = json_lines(launch(f"fdsrc ! rlxembed model={small_bert} ! fdsink", input=saved))
    assert [line["text"] for line in lines] == TEXT.splitlines()


def test_binary_input_is_an_error_that_says_so(tmp_path, small_bert):
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
    (tmp_path / "picture").write_bytes(png)
    for element in ("rlxrwkv", f"rlxembed model={small_bert}"):
        assert "binary, not text" in launch_error(f"fdsrc ! {element} ! fakesink", input=png)
    error = launch_error(f"fdsrc ! rlxrwkv spellings={tmp_path}/picture ! fakesink")
    assert "spellings" in error and "binary, not text" in error
    assert "spellings" in launch_error(f"fdsrc ! rlxrwkv spellings={tmp_path}/none ! fakesink")


def test_an_empty_file_gives_nothing(small_bert):
    assert punctuate("") == ""
    assert embed(["", " "], f"model={small_bert}") == []


def test_json_is_valid_for_any_text_in_any_locale(small_bert):
    lines = ['say "hi" \\ \x1b[0m\tend', "a\u2028b\u0085c", "{}", "🙂 </script>"]
    results = embed(lines, f"model={small_bert}", env={"LC_ALL": "de_DE.UTF-8"})
    assert [result["text"] for result in results] == lines
    assert results == embed(lines, f"model={small_bert}", env={"LC_ALL": "C"})


def test_a_stray_control_code_in_a_pipe_loses_no_word():
    assert bare_words(punctuate("hello\nhow \x01 are you\nfine\n")) == bare_words(
        "hello how are you fine"
    )


@pytest.mark.parametrize("encoding", ["ISO-8859-2", "UTF-16LE", "SHIFT_JIS", "ISO-2022-JP"])
def test_encoding_names_any_charset(small_bert, encoding):
    line = "日本語です" if "J" in encoding else "zażółć gęślą"
    pipeline = f"fdsrc blocksize=3 ! rlxembed model={small_bert} encoding={encoding} ! fdsink"
    assert json_lines(launch(pipeline, input=line.encode(encoding)))[0]["text"] == line


def test_a_spreadsheet_of_spellings_gives_the_clean_lists_text(tmp_path):
    text = "the name of our client is red kite ltd and the notes say so"
    (tmp_path / "clean").write_text("Red Kite LTD\n")
    (tmp_path / "sheet").write_text("Name;Notes\nRed Kite LTD;OUR CLIENT\n")
    expected = punctuate(text, f"spellings={tmp_path}/clean")
    assert "Red Kite LTD" in expected
    assert punctuate(text, f"spellings={tmp_path}/sheet") == expected


def test_an_ambiguous_table_posts_a_warning(tmp_path, small_bert):
    (tmp_path / "table").write_text('a\tb\nc\t"d\n')
    for element, name in (("rlxrwkv", "spellings"), (f"rlxmatch model={small_bert}", "examples")):
        pipeline = f"fdsrc ! {element} {name}={tmp_path}/table ! fakesink"
        done = run("gst-launch-1.0", *pipeline.split(" "), input="a b")
        assert f"{name}: {tmp_path}/table, line 2: a quote" in done.stdout.decode() + done.errors
