"""Reports what the compilers of small boards' GPUs make of a model's shaders."""

import argparse
import signal
import sys
from pathlib import Path

from tools.boards import build
from tools.boards.bench import BOARDS, Report, Shader, Workload, compile_workload
from tools.boards.code import inner_loop

COLUMNS = ("INSTR", "REGS", "THREADS", "SPILLS", "FILLS", "PRIVATE", "SHARED", "LS CYC", "ALU CYC")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tools.boards", description=__doc__)
    add = parser.add_argument
    add("model", help="a folder, or a name in tools/benchmark/shapes or weights")
    add("shapes", nargs="+", metavar="shape", help="as for rlx bench, such as 1x16")
    add("--board", action="append", choices=BOARDS, help="may be repeated (default: all)")
    add("--precision", default="f16", choices=["f32", "f16", "int8", "int4"])
    add("--layers", type=int, metavar="N", help="keep only so many, to load faster")
    add("--decoder", action="store_true", help="Whisper's decoder, on shapes of tokens")
    add("--dump", metavar="WORDS", help='disassemble shaders with all these words: "norm held=1"')
    add("--raw", action="store_true", help="with --dump, give all that the compiler printed")
    add("--checkout", type=Path, default=build.SOURCE, help="the source to build (default: this)")
    return parser.parse_args()


def print_row(cells: tuple[object, ...], name: object) -> None:
    print(*(f"{'-' if cell in (None, '') else cell:>7}" for cell in cells), "", name)


def describe_loop(shader: Shader) -> str:
    loop = inner_loop(shader.code)
    if not loop:
        return "no loop loads and multiplies"
    loads = " + ".join(f"{count} x {bits}" for bits, count in sorted(loop.load_bits.items()))
    return (
        f"inner loop: {len(loop.places)} instructions, loads of {loads} bits, "
        f"{loop.stores} stores, {loop.multiply_adds} multiply-adds: "
        f"{loop.accesses_a_multiply_add:.3f} accesses for each"
    )


def print_report(board: str, report: Report) -> None:
    print(f"{board}: {report.device}")
    print_row(COLUMNS, "SHADER")
    for shader in report.shaders:
        code = shader.code
        cells = (len(code.instructions), code.registers, code.threads, code.spills, code.fills)
        cycles = (code.memory_cycles, code.arithmetic_cycles and round(code.arithmetic_cycles, 1))
        print_row((*cells, shader.private_bytes, shader.shared_bytes, *cycles), shader)
        if shader.is_product:
            print(f"{'':10}{describe_loop(shader)}")
    # Only the Pi's driver allocates it for every workgroup of a recording.
    for recording in report.recordings if board == "pi5" else []:
        megabytes = recording.shared_bytes / 1e6
        print(f"A recording of {len(recording.shaders)} dispatches: {megabytes:.1f} MB shared")
    print(flush=True)


def print_disassembly(shader: Shader) -> None:
    loop = inner_loop(shader.code)
    print(describe_loop(shader))
    for place, instruction in enumerate(shader.code.instructions):
        print(f"{place:5} {'|' if loop and place in loop.places else ' '} {instruction.text}")


def print_dumps(board: str, report: Report, words: str, is_raw: bool) -> None:
    chosen = [shader for shader in report.shaders if set(words.split()) <= set(str(shader).split())]
    if not chosen:
        known = "\n".join(map(str, report.shaders))
        raise build.BoardError(f'no shader on {board} has "{words}"; there are:\n{known}')
    for shader in chosen:
        print(f"{board}: {shader}")
        if is_raw:
            print(shader.dump)
        else:
            print_disassembly(shader)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    given = parse_arguments()
    if missing := build.missing_programs():
        raise build.BoardError(
            f"{', '.join(missing)} not found; docs/board-compilers.md has the list"
        )
    if given.layers is not None and given.layers < 1:
        raise build.BoardError("--layers takes 1 or more")
    workload = Workload(
        given.model, tuple(given.shapes), given.precision, given.layers, given.decoder
    )
    for board in given.board or BOARDS:
        report = compile_workload(board, workload, given.checkout.resolve())
        if given.dump:
            print_dumps(board, report, given.dump, given.raw)
        else:
            print_report(board, report)


if __name__ == "__main__":
    try:
        main()
    except build.BoardError as error:
        sys.exit(f"tools.boards: {error}")
