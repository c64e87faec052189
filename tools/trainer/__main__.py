"""The trainer's command line."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

import torch

from . import TrainerError
from .lessons import remove_lessons
from .objective import TRUTH_SHARE
from .preparation import Recipe, prepare
from .recurrence import HEAD_SIZE
from .schedule import Schedule
from .teacher import teach
from .training import Settings, train
from .vocabulary import write_seed

XLM_R = "FacebookAI/xlm-roberta-base"


def _whole(least: int, multiple: int = 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least or int(text) % multiple:
            wanted = "a whole number" if multiple == 1 else f"a multiple of {multiple}"
            raise argparse.ArgumentTypeError(f'"{text}" is not {wanted} of at least {least}')
        return int(text)

    return parse


def _real(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f'"{text}" is not a number from {least} to {most}')
        return value

    return parse


def _for_kind(least: float, most: float) -> Callable[[str], tuple[str, float]]:
    def parse(text: str) -> tuple[str, float]:
        kind, _, number = text.rpartition("=")
        if not kind:
            raise argparse.ArgumentTypeError(f'"{text}" is not of the form KIND=NUMBER')
        return kind, _real(least, most)(number)

    return parse


def _languages(text: str) -> list[str]:
    if not re.fullmatch(r"[a-z]{2,3}(,[a-z]{2,3})*", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not ISO 639 codes, as in "it" or "de,es,fr"')
    return list(dict.fromkeys(text.split(",")))


def _add_prepare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("text", type=Path, help="a folder of punctuated text, in .txt or .txt.xz files")
    add("work", type=Path, help="a folder for the steps' files")
    add("--language", type=_languages, required=True, help='a code such as "it", or "de,es,fr"')
    add(
        "--weight",
        type=_for_kind(0.01, 100),
        nargs="+",
        action="extend",
        default=[],
        metavar="KIND=TIMES",
        help="how often a pass reads a kind of text (default: 1)",
    )
    add(
        "--shuffled",
        type=_real(0, 10),
        default=0.1,
        metavar="SHARE",
        help="add this share of short sentences in random order (default: 0.1)",
    )
    add(
        "--patterns",
        type=Path,
        metavar="FOLDER",
        help="make some of those from this folder's LANGUAGE.txt",
    )


def _add_seed(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("work", type=Path, help="the folder that 'prepare' wrote")
    add("--from", dest="source", default=XLM_R, help=f"a hub id or a folder (default: {XLM_R})")
    add("--pieces", type=_whole(500), default=24000, help="most pieces to keep (default: 24000)")
    add("--width", type=_whole(HEAD_SIZE, HEAD_SIZE), default=256, help="(default: 256)")


def _add_schedule(command: argparse.ArgumentParser, seconds: int) -> None:
    add = command.add_argument
    add("--seconds", type=_real(1, 10**7), default=seconds, help=f"(default: {seconds})")
    add("--steps", type=_whole(1), help="run this many batches, not by the clock")


def _add_teach(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("work", type=Path, help="the folder that 'prepare' wrote")
    add("--teacher", default=XLM_R, help=f"a hub id or a folder (default: {XLM_R})")
    add("--batch", type=_whole(1), help="windows a batch (default: 40 on a GPU, 2 on a CPU)")
    _add_schedule(command, 150)


def _add_train(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("work", type=Path, help="the folder that the earlier steps wrote")
    add("model", type=Path, help="the folder to write")
    add("--layers", type=_whole(1), default=6, help="(default: 6)")
    add("--streams", type=_whole(2), help="streams a batch (default: 512 on a GPU, 16 on a CPU)")
    add(
        "--truth",
        type=_for_kind(0, 1),
        nargs="+",
        action="extend",
        default=[],
        metavar="KIND=SHARE",
        help=f"the true labels' share beside the teacher's (default: {TRUTH_SHARE})",
    )
    _add_schedule(command, 360)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m tools.trainer",
        description="Train a punctuation model for rlxrwkv. docs/training.md is the manual.",
    )
    add = parser.add_subparsers(dest="command", required=True).add_parser
    _add_prepare(add("prepare", help="label a folder of text"))
    _add_seed(add("seed", help="take a vocabulary and first embeddings from a pretrained model"))
    _add_teach(add("teach", help="optional: fine-tune a large model, and let it label the text"))
    _add_train(add("train", help="train, and write a model folder"))
    return parser


def _run(options: argparse.Namespace) -> None:
    if options.command == "prepare":
        recipe = Recipe(options.language, dict(options.weight), options.shuffled, options.patterns)
        prepare(options.text, options.work, recipe)
        remove_lessons(options.work)  # they were about the earlier corpus
    elif options.command == "seed":
        write_seed(options.work, options.source, options.pieces, options.width)
    elif options.command == "teach":
        teach(
            options.work, options.teacher, Schedule(options.seconds, options.steps), options.batch
        )
    else:
        schedule = Schedule(options.seconds, options.steps)
        settings = Settings(schedule, options.layers, options.streams, dict(options.truth))
        train(options.work, options.model, settings)


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    torch.manual_seed(0)
    try:
        _run(options)
    except (TrainerError, OSError) as error:
        sys.exit(f"error: {error}")
    except torch.OutOfMemoryError:
        sys.exit("error: the GPU's memory is full; lower --batch or --streams, or use less text")


if __name__ == "__main__":
    main()
