"""The `train` step: fits the tagger, and writes the model folder."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from . import TrainerError, checkpoint
from .batches import STEPS, Batches
from .corpus import Corpus, check_kind_names
from .labels import END_WORD, NO_MARK
from .lessons import load_lessons
from .objective import AnswerKey, Objective
from .optimizer import Optimizer
from .recurrence import recurrence
from .schedule import Schedule, Ticker, best_device, mixed_precision
from .scoring import Answers, best_bias, held_out_places, print_scores
from .tagger import LOOKAHEAD, Recurrence, Tagger
from .vocabulary import read_embeddings, word_pieces

PEAK_RATE = 3e-3  # for batches of 256 streams or more
LAST_SIDE_WEIGHT = 0.3  # the side tasks fade with the rate, which leaves more room for the labels
SCORED_LOOKAHEAD = 4  # the element's default


@dataclass
class Settings:
    schedule: Schedule
    layers: int
    streams: int | None
    truth: dict[str, float]


def _speed_up(objective: Objective) -> Recurrence:
    # Triton comes only with the GPU builds of PyTorch.
    from . import recurrence_kernels

    for module in (objective, *objective.tagger.layers):
        module.compile(dynamic=False)
    return recurrence_kernels.recurrence


def _fit(
    tagger: Tagger, corpus: Corpus, pieces: Tensor, work: Path, model: Path, settings: Settings
) -> None:
    device = pieces.device
    on_gpu = device.type == "cuda"
    streams = settings.streams or (512 if on_gpu else 16)
    peak_rate = PEAK_RATE * min(1, streams / 256) ** 0.25
    key = AnswerKey(corpus, load_lessons(work, device), settings.truth, device)
    print(
        f"training on {device.type}, {'with a' if key.lessons else 'with no'} teacher", flush=True
    )
    objective = Objective(tagger).to(device)
    optimizer = Optimizer(objective, device)
    recur = _speed_up(objective) if on_gpu else recurrence
    embed = torch.compile(tagger.embed, dynamic=False) if on_gpu else tagger.embed

    states, ticker, step = tagger.empty_state(streams), Ticker(30), 0
    batches = iter(Batches(corpus, streams, device))
    for step, rate in enumerate(settings.schedule.rates(), 1):
        batch = next(batches)
        with mixed_precision(device):
            hidden, states = tagger(embed(pieces[batch.words]), states, batch.resets, recur)
            loss, side_loss = objective(hidden, key.targets(batch))
        side_weight = LAST_SIDE_WEIGHT + (1 - LAST_SIDE_WEIGHT) * rate
        torch.autograd.backward(loss + side_weight * side_loss)
        optimizer.step(peak_rate * rate)
        if ticker.is_due():
            if not math.isfinite(loss.item()):
                raise TrainerError(f"training diverged by step {step}; try more --streams")
            print(f"{ticker.elapsed()}, step {step}: loss {loss.item():.4f}", flush=True)
            checkpoint.save(tagger, corpus.languages, work, model)
    passes = step * streams * STEPS / len(corpus.rows)
    print(f"trained for {step} steps, or {passes:.1f} passes, in {ticker.elapsed()}", flush=True)


def _held_out_answers(tagger: Tagger, corpus: Corpus, pieces: Tensor) -> dict[str, Answers]:
    answers = {}
    for name, places in held_out_places(corpus).items():
        truth, parts = corpus.rows[places.numpy()], []
        for words in torch.split(torch.tensor(truth["word"].copy()), 8192):
            padded = torch.nn.functional.pad(words, (0, SCORED_LOOKAHEAD), value=END_WORD)
            parts.append(tagger.label(pieces[padded])[SCORED_LOOKAHEAD:, SCORED_LOOKAHEAD].cpu())
        answers[name] = Answers(torch.cat(parts), truth)
    return answers


def favour_marks(tagger: Tagger, bias: float) -> None:
    """Lowers the logit of "no mark", except for the newest word.

    With nothing read after a word, a doubtful mark would often break a short phrase.
    """
    tagger.classifier.bias.data.view(LOOKAHEAD + 1, -1)[1:, NO_MARK] -= bias


def train(work: Path, model: Path, settings: Settings) -> None:
    corpus, embeddings, device = Corpus.load(work), read_embeddings(work), best_device()
    check_kind_names("--truth", list(settings.truth), [kind.name for kind in corpus.kinds])
    model.mkdir(parents=True, exist_ok=True)
    tagger = Tagger(len(embeddings), embeddings.shape[1], settings.layers)
    tagger.embeddings.weight.data = embeddings
    pieces = word_pieces(work, corpus.words).to(device)
    _fit(tagger, corpus, pieces, work, model, settings)
    checkpoint.save(tagger, corpus.languages, work, model)

    # The rounded weights are the ones that will run.
    tagger = checkpoint.load(model).to(device)
    answers = _held_out_answers(tagger, corpus, pieces)
    bias = best_bias(answers)
    favour_marks(tagger, bias)
    checkpoint.save(tagger, corpus.languages, work, model)
    print_scores(answers, bias)
    print(f'wrote {model}, with {bias} taken from the logit of "no mark"', flush=True)
