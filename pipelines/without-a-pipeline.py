#!/usr/bin/python3
"""Punctuates bare words and embeds each sentence, through librlx's typelib and no pipeline.

pipelines/without-a-pipeline.py [ENCODER] < pipelines/samples/words.txt
"""

import sys
from collections.abc import Iterator

import gi

gi.require_version("Rlx", "0")
from gi.repository import GLib, Rlx  # noqa: E402


def results(job: Rlx.Job) -> Iterator[Rlx.Result]:
    while result := job.pop():
        yield result


def main(encoder: str | None = None) -> None:
    punctuator = Rlx.Punctuator(unit="sentence", max_chars=0)
    embedder = Rlx.Embedder(model=encoder)
    punctuator.start()
    embedder.start()

    def embed_sentences() -> None:
        for sentence in results(punctuator):
            embedder.push_text(sentence.text.encode())
        for vector in results(embedder):
            first = ", ".join(f"{value:.3f}" for value in vector.values[:3])
            print(f"{vector.text}\t[{first}, ... {len(vector.values)} values]")

    for line in sys.stdin.buffer:
        punctuator.push_text(line)
        embed_sentences()
    punctuator.finish(more_follows=False)
    embed_sentences()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except GLib.Error as error:
        sys.exit(error.message)
