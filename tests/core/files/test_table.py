"""Tables as people type them and as spreadsheets save them."""

import csv
import io
import random
import re

import pytest

from support import BUILD, ROOT, json_lines, run

TABLE = BUILD / "tests/table"
LATE, SOUP = ["trains", "is it late"], ["food", "soup, then bread"]
FIXES = [["gonna", "going to"], ["a grand", "1,000"], ["you know", ""]]
NAMES = ["Red Kite Ltd", "OpenGL"]


@pytest.fixture
def read_all(tmp_path):
    def read(kind, texts):
        paths = [tmp_path / str(number) for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        output = run(TABLE, kind, *paths).stdout.decode()
        return json_lines(re.sub(rf"{re.escape(str(tmp_path))}/\d+", "FILE", output))

    return read


@pytest.fixture
def read(read_all):
    return lambda kind, text: read_all(kind, [text])[0]


def clean(entries):
    return {"entries": entries, "warning": "", "error": ""}


CLEAR = {
    "examples": {
        "typed": ("trains\tis it late\n\n# a note\nfood\tsoup, then bread", [LATE, SOUP]),
        "commas": ('trains,is it late\nfood,"soup, then bread"', [LATE, SOUP]),
        "semicolons": ("trains;is it late\nfood;soup, then bread", [LATE, SOUP]),
        "sep line": ("sep=|\ntrains|is it late\nfood|soup, then bread", [LATE, SOUP]),
        "other names": ("Intent\tUtterances\tAuthor\ntrains\tis it late\tMo", [LATE]),
        "swapped": ("PHRASE , LABEL\nis it late, trains", [LATE]),
        "title": ("Alerts\t\n\t\nlabel\tphrase\ntrains\tis it late", [LATE]),
        "title, no header": ("Alerts,,\n,,\n,trains,is it late", [LATE]),
        "export details": ("Saved,today\n\nlabel,phrase\ntrains,is it late", [LATE]),
        "merged label": ("label,phrase\ntrains,a\n,\n,b", [["trains", "a"], ["trains", "b"]]),
        "merged label, no header": ("trains\ta\n\tb", [["trains", "a"], ["trains", "b"]]),
        "several phrases": ("label,Phrase 1,notes,Phrase 2\nx,a,n,b", [["x", "a"], ["x", "b"]]),
        "unnamed phrases": ("label\tphrase\nx\ta\tb", [["x", "a"], ["x", "b"]]),
        "lined up with tabs": ("label\t\tphrase\nx\t\ta\nlong\tb", [["x", "a"], ["long", "b"]]),
        "line break": ('label,phrase\nfood,"soup,\r\nthen bread"', [SOUP]),
        "comment in a cell": ('label,phrase\nx,"a\n# b"\n"# 1",c', [["x", "a # b"], ["# 1", "c"]]),
        "quote in a comment": ('label,phrase\n# say,"\ntrains,is it late\n# "', [LATE]),
        "inches": ('label,phrase\n5" nail,"a, b"', [['5" nail', "a, b"]]),
        "speech": ('x\t"Stop" she said', [["x", '"Stop" she said']]),
        "joined files": ("label,phrase\nx,a\nLabel,Phrase\ny,b", [["x", "a"], ["y", "b"]]),
        "label with a column's name": ("topic\twhat is it about", [["topic", "what is it about"]]),
    },
    "replacements": {
        "commas": ('gonna,going to\na grand,"1,000"\nyou know,', FIXES),
        "semicolons": ("gonna;going to\na grand;1,000\nyou know;", FIXES),
        "tabs": ("gonna\tgoing to\na grand\t1,000\nyou know\t", FIXES),
        "swapped": ("Replace with,Why,Find\ngoing to,slang,gonna\n,to do,", FIXES[:1]),
        "drop first": ("um,\ngonna,going to", [["um", ""], FIXES[0]]),
        "empty columns": (",gonna,,going to,\n,you know,,,", [FIXES[0], FIXES[2]]),
        "empty": ("", []),
    },
    "spellings": {
        "list": ("# Names\nRed Kite Ltd, OpenGL;\n\nrlx", [*NAMES, "rlx"]),
        "notes": ("Name,Notes\nRed Kite Ltd,Our Client\nOpenGL,", NAMES),
        "one column": ("TERMS\nRed Kite Ltd\nOpenGL", NAMES),
        "one column with commas": ('term\n"Kite, Inc"\na, b', ["Kite, Inc", "a", "b"]),
        "title that is a name": ("Terms;\n;\nnotes;term\nx;OpenGL", ["OpenGL"]),
        "name as a term": ("terms\nWord\nterms", ["Word", "terms"]),
        "name further down": ("Excel\nWord\nOutlook", ["Excel", "Word", "Outlook"]),
        "name with a number": ("Word 2019\nExcel", ["Word 2019", "Excel"]),
        "sep line": ("sep=;\nRed Kite Ltd;OpenGL", NAMES),
    },
    "mask": {
        "list": ("darn, heck\nson of a gun", ["darn", "heck", "son of a gun"]),
        "one column": ("word\ndarn", ["darn"]),
        "notes": ("Severity\tWord\nmild\tdarn", ["darn"]),
    },
}

# After the text and its entries comes the start of the warning.
AMBIGUOUS = {
    "examples": {
        "merged or indented": (
            "label\tphrase\nx\ta\n\tb\tc",
            [["x", "a"], ["x", "b"], ["x", "c"]],
            'line 3: the label is empty, so "b" is read as a phrase of "x"',
        ),
        "indented, as released": (
            "x\ta\n\tb\tc",
            [["x", "a"], ["b", "c"]],
            'line 2: the first cell is empty, and "b" is read as the label',
        ),
        "all indented": (
            "label\tphrase\n\tx\ta\n\ty\tb",
            [["x", "a"], ["y", "b"]],
            "line 2 and 1 more: the label's column is empty",
        ),
        "quoted tab, as released": ('x\t"a\tb"', [["x", '"a'], ["x", 'b"']], "line 1: a quote"),
        "late header, as released": (
            "x\ta\nlabel\tphrase",
            [["x", "a"], ["label", "phrase"]],
            "line 2: this looks like a header, but is read as an entry",
        ),
        "late header": ("x,a\nlabel,phrase\ny,b", [["y", "b"]], "line 2: this is read as the head"),
        "half a header": ("Kind\tPhrase", [["Kind", "Phrase"]], "line 1: this looks like a header"),
        "unknown column": ("label,phrase,or\nx,a,b", [["x", "a"]], 'line 1: the column "or" is'),
        "two labels": ("tag,topic,text\nx,y,a", [["x", "a"]], 'line 1: the column "topic" is'),
        "row numbers": (",label,phrase\n0,x,a", [["x", "a"]], 'line 2: "0" is left out'),
        "swapped": ("is the train late\tx", [["is the train late", "x"]], 'line 1: "is the train'),
        "bare comma": ("label,phrase\nx,a, b", [["x", "a"], ["x", "b"]], 'line 2: "b" is read as'),
        "no phrase": ("label,phrase\nx,\ny,b", [["y", "b"]], 'line 2: the label "x" has no phrase'),
        "title or label": ("x\ny\tb", [["y", "b"]], 'line 1: "x" has no second cell'),
        "stray quote": (
            'label,phrase\nx,"a\ny,b\nz,"c, d"',
            [["x", '"a'], ["y", "b"], ["z", "c, d"]],
            "line 2: a quote opens a cell but does not close it",
        ),
        "two stray quotes, tabs": (
            'label\tphrase\nx\t"a\ny\tb"',
            [["x", '"a'], ["y", 'b"']],
            "line 2: a quote opens",
        ),
        "two stray quotes, commas": (
            'label,phrase\nx,"a\ny,b"',
            [["x", "a y,b"]],
            "line 2: quotes join this and the lines up to 3",
        ),
    },
    "replacements": {
        "repeat": (
            'heard,written\n"a\nb",1\nA  B,2',
            [["a b", "1"], ["A  B", "2"]],
            'line 4: "A  B" is also on line 2; the later row is used',
        ),
        "separator": ("a;1,5", [["a", "1,5"]], "line 1: either commas or semicolons"),
        "third column": ("a\tb\tc", [["a", "b"]], 'line 1: "c" is left out'),
        "title or drop": ("Fixes,\n,\na,b", [["Fixes", ""], ["a", "b"]], 'line 1: "Fixes" is read'),
        "loose sign": ("50 %,half", [["50 %", "half"]], 'line 1: "50 %" is left out, as "%"'),
    },
    "spellings": {
        "header or term": ("Word\nExcel", ["Excel"], 'line 1: "Word" is read as the header'),
        "names in a list": ("Word, Excel, Notes", ["Word", "Excel", "Notes"], "line 1: this looks"),
        "unknown name": ("Term,Who\nA,b\nC", ["Term", "Who", "A", "b", "C"], "line 1: this looks"),
        "name under a title": ("Ours\n\nterm\nA", ["Ours", "term", "A"], "line 3: this looks"),
        "title or term": ("Ours\nterm,notes\nA,b", ["A"], "line 2: this is read as the header"),
        "notes or terms": ("A,b\nC,", ["A", "b", "C"], "line 1: every row has 2 cells"),
        "quoted comma": ('"Kite, Inc"', ['"Kite', 'Inc"'], "line 1: a quote opens a cell that"),
    },
    "mask": {
        "unknown name": ("word,who\ndarn,Mo", ["darn"], 'line 1: the column "who" is left out'),
        "name in a list": ("word, darn\nheck", ["word", "darn", "heck"], "line 1: this looks"),
        "name under a title": ("Ours\n\nword\ndarn", ["darn"], "line 3: this is read as the head"),
        "stray quote": ('"darn\nheck', ['"darn', "heck"], "line 1: a quote opens"),
    },
}

REFUSED = {
    "examples": {
        "no labels": ("label\tphrase\n\ta", "line 2: the label, in column 1, is empty"),
        "no tab": ("x\ta\ny b", "line 2: expected a label, a tab and a phrase"),
        "no comma": ('label,phrase\nx,"a\nb"\ny', "line 4: expected a label, a comma and a phrase"),
        "too many": ("label,phrase\n" + "x,a\n" * 100_001, "line 100002: there are more than"),
    },
    "replacements": {
        "arrow": ("a -> b", "line 1: expected what is heard, a tab and what to write"),
        "bare comma": ("heard,written\na grand,1,000", 'line 2: "000" is a cell too many'),
        "nothing heard": ("a,b\n,c", "line 2: what is heard, in column 1, is empty"),
        "lined up with tabs": ("a\tb\nc\t\td", "line 2: what to write is empty, but column 3 has"),
        "nine words": ("a " * 8 + ",b\n" + "a " * 9 + ",b", "line 2: .* the limit of 8 words"),
        "long text": ("a," + "b" * 1025, "line 1: a term is longer than the limit of 1024 bytes"),
    },
    "mask": {
        "too many": ("a b c d e\n" * 100_001, "line 100001: .* the limit of 500000 words"),
        "swallowed": ('"' + "a\n" * 9 + '"', "line 1: .* 8 words\n.* line 1: quotes join"),
    },
}


def cases(table):
    return [
        pytest.param(kind, *case, id=f"{kind}: {name}")
        for kind, named in table.items()
        for name, case in named.items()
    ]


@pytest.mark.parametrize(("kind", "text", "entries"), cases(CLEAR))
def test_a_clear_table_is_read_without_a_warning(read, kind, text, entries):
    assert read(kind, text) == clean(entries)


@pytest.mark.parametrize(("kind", "text", "entries", "warning"), cases(AMBIGUOUS))
def test_a_warning_names_the_file_the_line_and_the_doubt(read, kind, text, entries, warning):
    result = read(kind, text)
    assert result["entries"] == entries
    assert result["warning"].startswith(f"{kind}: FILE, {warning}")


@pytest.mark.parametrize(("kind", "text", "error"), cases(REFUSED))
def test_an_error_names_the_file_the_line_and_the_cause(read, kind, text, error):
    assert re.match(f"{kind}: FILE, {error}", read(kind, text)["error"])


HEADERS = {
    "examples": ["label", "phrase"],
    "replacements": ["heard", "written"],
    "spellings": ["term"],
    "mask": ["word"],
}


def test_each_column_name_in_the_docs_is_known(read_all):
    page = (ROOT / "docs/tables.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| [^|`]+ \| (`.*`) \|$", page, re.MULTILINE)
    assert len(rows) == 6
    notes = re.findall("`(.+?)`", re.search(r"^\| Any \| Notes \| (.*)", page, re.MULTILINE)[1])
    for kind, cell in rows:
        names = re.findall("`(.+?)`", cell)
        header = HEADERS[kind]
        headers = [[name if own == names[0] else own for own in header] for name in names]
        headers = [[*each, "notes"] for each in headers]
        headers += [[*header, note] for note in notes if (kind, note) != ("examples", "category")]
        entry = ["a", "b"][: len(header)]
        texts = [",".join(each) + "\n" + ",".join([*entry, "c"]) for each in headers]
        assert read_all(kind, texts) == [clean([entry] if entry[1:] else entry)] * len(texts)


def saved_sheet(rng, kind):
    """A random table as Python's csv module writes it, and its entries."""

    def cell(number):
        words = ["ab", "é", "x,y", "p;q", '5"', '"so"', "it's", "#1", "日本"]
        return " ".join([*rng.choices(words, k=rng.randint(0, 3)), f"n{number}"])

    names = HEADERS[kind]
    entries = [[cell(number) for _ in names] for number in range(rng.randint(1, 6))]
    rows = [[*entry, rng.choice(["", cell(0), "two\nlines"])] for entry in entries]
    for number, row in enumerate(rows):
        if kind == "examples" and number and rng.random() < 0.3:
            row[0], entries[number][0] = "", entries[number - 1][0]
        elif rng.random() < 0.2:
            row[0] = row[0].replace(" ", "\n", 1)
    case = rng.choice([str.lower, str.upper, str.title])
    rows = [[case(name) for name in [*names, "notes"]], *rows]
    order = [*range(len(names) + 1), *[None] * rng.randint(0, 2)]
    rng.shuffle(order)
    rows = [["" if column is None else row[column] for column in order] for row in rows]
    if rng.random() < 0.3:
        rows.insert(0, ["Our list, of May"] + [""] * (len(order) - 1))
    for _ in range(rng.randint(0, 3)):
        rows.insert(rng.randint(0, len(rows)), [""] * rng.choice([0, len(order)]))

    separator, line_end = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
    text = io.StringIO()
    text.write(rng.choice(["", "\ufeff"]) + rng.choice(["", "", f"sep={separator}{line_end}"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(rows)
    return text.getvalue(), entries if len(names) == 2 else [entry[0] for entry in entries]


@pytest.mark.parametrize("kind", HEADERS)
def test_any_saved_sheet_gives_its_entries(read_all, kind):
    rng = random.Random(1)
    sheets = [saved_sheet(rng, kind) for _ in range(500)]
    results = read_all(kind, [text for text, _ in sheets])
    for (text, entries), result in zip(sheets, results, strict=True):
        assert (result["entries"], result["error"]) == (entries, ""), text
        # A cell of two lines may look like two rows, if both have separators.
        assert re.fullmatch("(.*: quotes join .*)?", result["warning"]), text


def released_lines(text):
    return [line for line in text.split("\n") if not line.lstrip().startswith("# ")]


def released_examples(text):
    """What version 0.1.0 made of a file without a header, or None if it refused it."""

    def unquote(cell):
        is_quoted = len(cell) >= 2 and cell[0] == cell[-1] == '"'
        return re.sub('""', '"', cell[1:-1]) if is_quoted else cell

    rows = [line.strip().split("\t") for line in released_lines(text) if line.strip()]
    if any(len(row) < 2 for row in rows):
        return None
    rows = [[unquote(cell.strip()) for cell in row] for row in rows]
    return [[row[0], phrase] for row in rows for phrase in row[1:] if phrase] or None


def released_spellings(text):
    cells = re.split("[,;\t\n]", "\n".join(released_lines(text)))
    return [cell.strip() for cell in cells if cell.strip()]


@pytest.mark.parametrize(
    ("kind", "released"), [("examples", released_examples), ("spellings", released_spellings)]
)
def test_a_file_without_a_header_means_what_it_did_when_released(read_all, kind, released):
    rng = random.Random(2)
    parts = ["a", "bé", "notes", " ", "\t", "\t", "\t", '"', '"', '""', ",", ";", "# x"]
    texts = [
        "\n".join("".join(rng.choices(parts, k=10)) for _ in range(rng.randint(1, 3)))
        for _ in range(1500)
    ]
    texts = [text for text in texts if released(text)]
    assert len(texts) > 500
    for text, result in zip(texts, read_all(kind, texts), strict=True):
        assert result["entries"] == released(text), text


@pytest.mark.slow
@pytest.mark.parametrize("kind", HEADERS)
def test_a_table_of_100000_rows_loads_in_a_second(tmp_path, kind):
    rng = random.Random(3)

    def words(count):
        letters = "abcdefghijklmnopqrstuvwxyzé"
        return " ".join("".join(rng.choices(letters, k=7)) for _ in range(count))

    with (tmp_path / "table").open("w", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*HEADERS[kind], "notes"])
        for _ in range(100_000):
            cells = [words(rng.randint(1, 3)), words(2) + ", " + words(1)]
            writer.writerow([*cells[: len(HEADERS[kind])], words(1)])
    seconds = float(run(TABLE, "--time", kind, tmp_path / "table").stdout)
    print(f"{kind}: {seconds} s")
    assert seconds < 1
