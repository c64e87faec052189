"""Subtitles into and out of a pipeline."""

import re

from support import launch, write_word_cues


def word_cues(folder, cues):
    """The start of a pipeline that gives each (start, end, text) as a buffer."""
    write_word_cues(folder / "cues.srt", cues)
    return f"filesrc location={folder}/cues.srt ! subparse"


def through_cues(folder, texts, settings=""):
    source = word_cues(folder, [(1 + 2 * i, 3 + 2 * i, text) for i, text in enumerate(texts)])
    return launch(f"{source} ! rlxrwkv {settings} ! srtenc ! fdsink")


def read_cues(srt):
    def seconds(clock):
        hours, minutes, rest = clock.replace(",", ".").split(":")
        return int(hours) * 3600 + int(minutes) * 60 + float(rest)

    cues = re.findall(r"(\S+) --> (\S+)\n(.*?)\n\n", srt, re.DOTALL)
    return [(seconds(start), seconds(end), text) for start, end, text in cues]


def cue_texts(srt):
    return [text for _, _, text in read_cues(srt)]
