"""The trainer's steps, from the command line to a model that the element runs."""

import json
import lzma

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from support import punctuate
from tools.trainer import checkpoint, vocabulary
from tools.trainer.__main__ import main
from tools.trainer.corpus import Corpus

TEXT = "Where is it? It is here, in Paris. "


def trainer(*arguments):
    main([str(argument) for argument in arguments])


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        trainer(*arguments)
    return str(stop.value)


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/talk-00.txt.xz").write_bytes(lzma.compress((TEXT * 200 + "\n").encode() * 12))
    return tmp_path / "text"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny BERT with random weights, as the seed and the teacher."""
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    pieces = "[UNK] [CLS] [SEP] where is it here in Par ##is é a e h i n p r s t w".split()
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("with_teacher", [False, True])
def test_a_short_training_gives_a_model_that_the_element_runs(
    tmp_path, text, encoder, with_teacher, capsys
):
    work, model = tmp_path / "work", tmp_path / "model"
    trainer("prepare", text, work, "--language", "en")
    trainer("seed", work, "--from", encoder, "--width", 64)
    if with_teacher:
        trainer("teach", work, "--teacher", encoder, "--steps", 300)
    trainer("train", work, model, "--steps", 200, "--streams", 4, "--layers", 2)

    assert ("with a teacher" in capsys.readouterr().out) == with_teacher
    assert punctuate("where is it it is here in paris " * 3, f"model={model}") == TEXT * 3
    assert json.loads((model / "config.json").read_text())["punctuation_languages"] == ["en"]
    assert checkpoint.load(model).label(vocabulary.word_pieces(model, ["it"])).shape == (1, 7, 7)


def test_whole_documents_are_held_out(tmp_path, text):
    trainer("prepare", text, tmp_path, "--language", "en", "--weight", "talk=3", "--shuffled", 0)
    corpus = Corpus.load(tmp_path)
    assert corpus.passages["length"].sum() == len(corpus.rows) == 12 * 1600
    assert corpus.passage_weights().tolist() == [3] * 9 + [0] + [3] * 2


def test_each_language_gets_its_own_frequencies(tmp_path):
    (tmp_path / "text/fr").mkdir(parents=True)
    (tmp_path / "text/de-talk.txt").write_text("Die GmbH hat 3 Autos. " * 300)
    (tmp_path / "text/fr/talk.txt").write_text("Il vient d'Île-de-France en 2CV. " * 300)
    trainer("prepare", tmp_path / "text", tmp_path, "--language", "de,fr", "--shuffled", 0)
    rows = [line.split("\t") for line in (tmp_path / "frequencies.tsv").read_text().splitlines()]
    assert {word for code, word, _ in rows if code == "fr"} == {
        "il",
        "vient",
        "d'île-de-france",
        "en",
    }
    assert ["fr", "il", "200000"] in rows
    assert (tmp_path / "spellings.txt").read_text() == "GmbH\nÎle-de-France\n"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("notes.pdf", b"", "en", "no .txt or .txt.xz files"),
        ("a.txt.xz", b"plain", "en", "not a whole xz file"),
        ("a.txt", b"PK\0\0", "en", "not plain text"),
        ("a.txt", "Привет.".encode("cp1251"), "ru", "save the file as UTF-8"),
        ("a.txt", b"no marks " * 999, "en", "learns from punctuated text"),
        ("a.txt", b"Too short.", "en", "needs at least"),
        ("a.txt", b"Hi.", "de,fr", "cannot tell which of de, fr"),
        ("de-a.txt", b"Hi.", "de,fr", "no text for the language fr"),
        ("a.txt", b"Hi.", "en --weight b=2", 'no kind is named "b"'),
    ],
)
def test_faults_in_the_text_are_explained(tmp_path, name, content, options, message):
    (tmp_path / name).write_bytes(content)
    assert message in refusal("prepare", tmp_path, tmp_path, "--language", *options.split())


def test_a_step_names_the_one_that_must_come_first(tmp_path, text):
    assert 'run "prepare" first' in refusal("train", tmp_path, tmp_path / "model")
    trainer("prepare", text, tmp_path, "--language", "en")
    assert 'run "seed" first' in refusal("train", tmp_path, tmp_path / "model")
