"""Finds the text files of a folder, and reads them as documents."""

import codecs
import lzma
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import TrainerError

SUFFIX = re.compile(r"\.txt(\.xz)?$", re.IGNORECASE)
# A file in one of these languages that is not Unicode is most likely in Windows-1252.
WESTERN_LANGUAGES = {"ca", "da", "de", "en", "es", "fi", "fr", "it", "nb", "nl", "no", "pt", "sv"}
DOCUMENT_CHARACTERS = 5000
SENTENCE_END = re.compile(r"[.!?\u2026\u3002\u0964\u061f]\W*$")


@dataclass(frozen=True)
class TextFile:
    path: Path
    kind: str  # "de-plays" for de-plays-01.txt.xz, and for de/plays.txt
    language: str


def language_of(path: Path, folder: Path, languages: list[str]) -> str:
    """With several languages, a file's name or its first folder's starts with the code."""
    if len(languages) == 1:
        return languages[0]
    code = re.split(r"[-_.]", path.relative_to(folder).parts[0])[0].lower()
    if code not in languages:
        raise TrainerError(
            f"{path}: cannot tell which of {', '.join(languages)} it is in; "
            f"name it as in {languages[0]}-{path.name}, or move it to a folder {languages[0]}/"
        )
    return code


def find_text_files(folder: Path, languages: list[str]) -> list[TextFile]:
    if not folder.is_dir():
        raise TrainerError(f"{folder} is not a folder; name one that holds .txt or .txt.xz files")
    files = []
    for path in sorted(folder.rglob("*")):
        name = "-".join(path.relative_to(folder).parts)
        if SUFFIX.search(name) and path.is_file() and not path.name.startswith("."):
            kind = re.sub(r"[-_]\d+$", "", SUFFIX.sub("", name))
            files.append(TextFile(path, kind, language_of(path, folder, languages)))
    if not files:
        raise TrainerError(f"no .txt or .txt.xz files in {folder}")
    for language in languages:
        if all(file.language != language for file in files):
            raise TrainerError(f"no text for the language {language} in {folder}")
    return files


def _decode(raw: bytes, path: Path, language: str) -> str:
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in raw and not is_wide:
        raise TrainerError(f"{path} is not plain text; save it as UTF-8")
    try:
        return raw.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        # A few bad bytes among good accents are damage, not another encoding.
        lenient = raw.decode("utf-8", errors="ignore")
        if len(lenient.encode()) - len(lenient) > len(raw) - len(lenient.encode()):
            return lenient
        if is_wide or language not in WESTERN_LANGUAGES:
            raise TrainerError(
                f"{path}: byte {error.start} is not {error.encoding}; save the file as UTF-8"
            ) from None
        print(f"{path} is not UTF-8; reading it as Windows-1252", flush=True)
        return raw.decode("cp1252", errors="replace")


def read_text(path: Path, language: str) -> str:
    """The file's text, with composed accents and plain line ends."""
    raw = path.read_bytes()
    if path.suffix.lower() == ".xz":
        try:
            raw = lzma.decompress(raw)
        except lzma.LZMAError as error:
            raise TrainerError(f"{path} is not a whole xz file: {error}") from None
    text = unicodedata.normalize("NFC", _decode(raw, path, language))
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00ad", "")


def documents(text: str) -> Iterator[str]:
    """A long line is a document. Short ones, such as those of wrapped text, are gathered."""
    lines: list[str] = []
    size = 0
    for line in text.split("\n"):
        lines.append(line)
        size += len(line)
        is_long = len(line) >= DOCUMENT_CHARACTERS
        if is_long or (size >= DOCUMENT_CHARACTERS and SENTENCE_END.search(line)):
            yield "\n".join(lines)
            lines, size = [], 0
    if size:
        yield "\n".join(lines)
