"""The `prepare` step: from a folder of text to a corpus."""

import multiprocessing
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import TrainerError
from .corpus import PASSAGE, Corpus, Kind, check_kind_names
from .labels import END_WORD, STOP, Labeller, Rows, hide_sentence_capitals
from .patterns import Patterns
from .shuffling import SentencePool
from .spoken_numbers import spell_numbers
from .text_files import TextFile, documents, find_text_files, read_text
from .word_lists import write_frequencies, write_spellings

SPELLED_OUT_SHARE = 0.35  # of the documents
PASSAGE_WORDS = 2000
LEAST_WORDS = 1000
MOST_WORDS_A_SENTENCE = 200
HELD_OUT_EVERY, FIRST_HELD_OUT = 64, 9  # documents of a kind
PATTERN_SHARE = 0.4  # of the shuffled words
WORDS_A_PATTERN = 6  # roughly


@dataclass
class Recipe:
    languages: list[str]
    weights: dict[str, float]
    shuffled_share: float
    patterns: Path | None


@dataclass
class Document:
    rows: Rows
    kind: str
    is_held_out: bool


@dataclass
class Shard:
    """Texts whose rows index a word list of their own."""

    texts: list[Rows]
    words: list[str]
    spellings: Counter[str]


def _label(texts: list[str], language: str, chance: random.Random) -> Shard:
    labeller, labelled = Labeller(language), []
    for text in texts:
        if chance.random() < SPELLED_OUT_SHARE:
            text = spell_numbers(text, language, chance)
        rows = labeller.label(text, joins_slashes=chance.random() < 0.5)
        if len(rows):
            labelled.append(rows)
    return Shard(labelled, list(labeller.indices), labeller.spellings())


def _read_file(file: TextFile) -> Shard:
    texts = list(documents(read_text(file.path, file.language)))
    shard = _label(texts, file.language, random.Random(file.path.name))
    words = sum(map(len, shard.texts))
    stops = sum(int((rows["mark"] >= STOP).sum()) for rows in shard.texts)
    if words > MOST_WORDS_A_SENTENCE * (stops + 1):
        raise TrainerError(
            f"{file.path} has {stops} full stops in {words} words; "
            "the model learns from punctuated text, so leave this file out"
        )
    return shard


def _passage_lengths(rows: Rows) -> list[int]:
    starts = np.flatnonzero(rows["mark"][:-1] >= STOP) + 1
    cuts = starts[np.diff(starts // PASSAGE_WORDS, prepend=0) > 0]
    return [int(length) for length in np.diff([0, *cuts, len(rows)])]


class _Builder:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.indices = {"": END_WORD}
        self.spellings: Counter[str] = Counter()
        self.documents: dict[str, list[Document]] = defaultdict(list)  # by language
        self.document_counts: Counter[str] = Counter()  # by kind

    def _renumber(self, shard: Shard) -> list[Rows]:
        numbers = np.array([self.indices.setdefault(w, len(self.indices)) for w in shard.words])
        for rows in shard.texts:
            rows["word"] = numbers[rows["word"]]
        self.spellings += shard.spellings
        return shard.texts

    def add_file(self, file: TextFile, shard: Shard) -> None:
        for rows in self._renumber(shard):
            is_held_out = self.document_counts[file.kind] % HELD_OUT_EVERY == FIRST_HELD_OUT
            self.document_counts[file.kind] += 1
            self.documents[file.language].append(Document(rows, file.kind, is_held_out))

    def _pattern_sentences(self, language: str, word_count: float) -> list[Rows]:
        path = self.recipe.patterns / f"{language}.txt" if self.recipe.patterns else None
        if not path or not path.is_file():
            return []
        chance = random.Random(language)
        texts = Patterns(path, language).draw(round(word_count / WORDS_A_PATTERN), chance)
        return self._renumber(_label(texts, language, chance))

    def add_shuffled(self, language: str) -> None:
        """Sentences of held-out documents are shuffled apart, and stay held out."""
        chance = np.random.default_rng(0)
        originals = list(self.documents[language])
        for is_held_out in (False, True):
            pool, word_count = SentencePool(), 0.0
            for document in originals:
                if document.is_held_out == is_held_out:
                    pool.add(document.rows, self.recipe.weights.get(document.kind, 1.0))
                    word_count += self.recipe.shuffled_share * len(document.rows)
            sentences: list[Rows] = []
            if not is_held_out:
                sentences = self._pattern_sentences(language, PATTERN_SHARE * word_count)
            sentences += pool.draw(max(0, round(word_count) - sum(map(len, sentences))), chance)
            if sentences:
                rows = np.concatenate([sentences[i] for i in chance.permutation(len(sentences))])
                self.documents[language].append(Document(rows, f"{language}-shuffled", is_held_out))

    def finish(self) -> Corpus:
        kinds: list[Kind] = []
        parts, passages, start = [], [], 0
        for language in self.recipe.languages:
            parts.append(np.concatenate([document.rows for document in self.documents[language]]))
            hide_sentence_capitals(parts[-1], len(self.indices))
            for document in self.documents[language]:
                kind = Kind(document.kind, language, self.recipe.weights.get(document.kind, 1.0))
                if kind not in kinds:
                    kinds.append(kind)
                for length in _passage_lengths(document.rows):
                    passages.append((start, length, kinds.index(kind), document.is_held_out))
                    start += length
        return Corpus(list(self.indices), kinds, np.concatenate(parts), np.array(passages, PASSAGE))


def _describe(corpus: Corpus) -> None:
    passages = corpus.passages
    read = corpus.passage_weights() * passages["length"]
    print(f"{'kind':24}{'words':>12}{'held out':>12}{'share':>8}")
    for index, kind in enumerate(corpus.kinds):
        own = passages["kind"] == index
        words, held = (
            passages["length"][own].sum(),
            passages["length"][own & passages["held"]].sum(),
        )
        print(f"{kind.name:24}{words:12,}{held:12,}{read[own].sum() / read.sum():8.1%}")


def prepare(text: Path, work: Path, recipe: Recipe) -> None:
    files = find_text_files(text, recipe.languages)
    names = [file.kind for file in files] + [f"{code}-shuffled" for code in recipe.languages]
    check_kind_names("--weight", list(recipe.weights), list(dict.fromkeys(names)))
    if recipe.patterns and not recipe.patterns.is_dir():
        raise TrainerError(f"--patterns: {recipe.patterns} is not a folder")

    builder = _Builder(recipe)
    with multiprocessing.Pool(min(len(files), multiprocessing.cpu_count())) as pool:
        for file, shard in zip(files, pool.imap(_read_file, files), strict=True):
            builder.add_file(file, shard)
    for language in recipe.languages:
        words = sum(len(document.rows) for document in builder.documents[language])
        if words < LEAST_WORDS:
            raise TrainerError(
                f"{text} has {words} words in the language {language}; training needs at least "
                f"{LEAST_WORDS}, and a useful model needs millions"
            )
        builder.add_shuffled(language)
    corpus = builder.finish()

    work.mkdir(parents=True, exist_ok=True)
    corpus.save(work)
    write_spellings(builder.spellings, work)
    write_frequencies(corpus, work)
    _describe(corpus)
