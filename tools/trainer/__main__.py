"""The trainer's command line."""

import argparse
import shutil
from pathlib import Path

import torch

from . import checkpoint
from .corpus import mixed_spellings, read_corpus
from .training import train
from .vocabulary import write_seed


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.trainer", description="Train punctuate-en.")
    commands = parser.add_subparsers(dest="command", required=True)
    seed = commands.add_parser("seed", help="derive a vocabulary and first embeddings from BERT")
    seed.add_argument("seed", type=Path, help="the folder to write")
    fit = commands.add_parser("train", help="train, and write a model folder")
    fit.add_argument("seed", type=Path, help="the folder that 'seed' wrote")
    fit.add_argument("text", type=Path, help="a folder of *.txt.xz, one document a line")
    fit.add_argument("model", type=Path, help="the folder to write")
    fit.add_argument("--seconds", type=float, default=360, help="training time (default: 360)")
    fit.add_argument("--steps", type=int, help="train for this many batches, not by the clock")
    fit.add_argument("--streams", type=int, default=256, help="streams a batch (default: 256)")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    if arguments.command == "seed":
        write_seed(arguments.seed)
        return
    corpus = read_corpus(arguments.text)
    arguments.model.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(arguments.seed / "tokenizer.json", arguments.model / "tokenizer.json")
    spellings = "".join(word + "\n" for word in mixed_spellings(corpus.spellings))
    (arguments.model / "spellings.txt").write_text(spellings, encoding="utf-8")
    model = train(corpus, arguments.seed, arguments.seconds, arguments.streams, arguments.steps)
    checkpoint.save(model, arguments.model)


if __name__ == "__main__":
    main()
