"""The shaders of the models that boards run, through those boards' own compilers.

Compiling is what takes the time, so one test has all of the models, which share many shaders.
"""

import dataclasses

import pytest

from support.boards import require_emulator
from tools.boards.bench import BOARDS, Workload, compile_workloads
from tools.boards.code import inner_loop

MOST_SHARED_BYTES = 16e6
LOAD_BITS = 128
# Loads and stores for each multiply-add, when Mali ran MiniLM's 16 rows with the baseline kernels.
BASELINE_ACCESSES = {16: 0.621, 8: 0.457, 4: 0.457}
# A product whose input is still f32 has twice as much of it to load, and so gains less.
GAIN, GAIN_FROM_F32 = 8, 5.9
LONE_ROWS = 2

# These only size matrices, which the emulator is slow to fill.
SIZES = {"vocab_size": 1025, "intermediate_size": 1024}
TAGGING = ("1x1", "1x2048")
# Each has its number of layers. A tagger's first layer is unlike the rest.
PUNCTUATOR = Workload("punctuate-en", TAGGING, layers=2), 8
MINILM = Workload("minilm-l6", ("1x16", "16x128"), layers=1), 6
OTHERS = [
    (Workload("punctuate-en-small", TAGGING, layers=2), 6),
    (Workload("punctuate-de-es-fr", TAGGING, layers=2), 8),
    (Workload("whisper-base", ("1x30",), layers=1), 6),
    (Workload("whisper-base", ("1x1", "1x16"), layers=1, decoder=True), 6),
    (Workload("parakeet-ctc-0.6b", ("1x2", "1x30"), layers=1), 24),
]
MODELS = {"f16": [PUNCTUATOR, MINILM, *OTHERS], "int8": [PUNCTUATOR, MINILM], "int4": [MINILM]}


def faults_of_product(shader):
    loop = inner_loop(shader.code)
    if not loop:
        yield "no inner loop"
        return
    if set(loop.load_bits) != {LOAD_BITS}:
        yield f"its inner loop loads {sorted(loop.load_bits)} bits at a time"
    gain = GAIN_FROM_F32 if shader.constants["input_bits"] == 32 else GAIN
    most = BASELINE_ACCESSES[shader.constants["weight_bits"]] / gain
    if shader.constants["rows"] > LONE_ROWS and loop.accesses_a_multiply_add > most:
        yield f"{loop.accesses_a_multiply_add:.3f} accesses a multiply-add, over {most:.3f}"


def faults_of(shader):
    if shader.code.spills or shader.code.fills:
        yield f"{shader.code.spills} spills and {shader.code.fills} fills"
    # This is how the Pi's compiler spills an array.
    if shader.private_bytes:
        yield f"{shader.private_bytes} bytes of arrays in memory"
    if shader.is_product:
        yield from faults_of_product(shader)


@pytest.mark.slow
@pytest.mark.parametrize("precision", MODELS)
@pytest.mark.parametrize("board", BOARDS)
def test_shaders_suit_a_board(board, precision):
    require_emulator()
    models = MODELS[precision]
    workloads = [dataclasses.replace(w, precision=precision, sizes=SIZES) for w, _ in models]
    faults = set()
    for (model, layers), report in zip(models, compile_workloads(board, workloads), strict=True):
        assert any(shader.is_product for shader in report.shaders)
        faults |= {f"{shader}: {fault}" for shader in report.shaders for fault in faults_of(shader)}
        # The cut model's recording, taken once for each layer, is more than the whole model's.
        most = layers * max(recording.shared_bytes for recording in report.recordings)
        if board == "pi5" and most > MOST_SHARED_BYTES:
            faults.add(f"{model.model}: a recording may have {most / 1e6:.0f} MB of shared memory")
    assert not faults, "\n".join(sorted(faults))
