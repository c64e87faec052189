"""Reads what Mesa's three compilers print of one shader."""

import re

from tools.boards.build import BoardError
from tools.boards.code import Code, Instruction

# By the lowest three bits of a memory access's configuration word
V3D_ACCESS_BITS = (8, 16, 64, 96, 128, 8, 16, 32)
V3D_DELAY_SLOTS = 3


def require(pattern: str, dump: str) -> str:
    if not (found := re.findall(pattern, dump)):
        raise BoardError(f"the driver printed nothing like {pattern!r}; has its format changed?")
    return str(found[-1])


def statistic(name: str, dump: str) -> float:
    return float(require(rf"(?m)(?:SHADER-DB|; CL prog).* ([\d.]+) {name}(?:,|$)", dump))


def spills_and_fills(dump: str) -> tuple[int, int]:
    spills, fills = require(r"(\d+:\d+) spills:fills", dump).split(":")
    return int(spills), int(fills)


def count_products(lanes: dict[str, int], text: str) -> int:
    return sum(count * len(re.findall(pattern, text)) for pattern, count in lanes.items())


def read_v3d_instruction(text: str, place: int, has_data: bool) -> Instruction:
    instruction = Instruction(text, [32] * len(re.findall(r"\bldunifa", text)))
    instruction.float_products = count_products({r"\bfmul\b": 1, r"\bvfmul\b": 2}, text)
    instruction.integer_products = count_products({r"\b[su]mul24\b": 1, r"\bv8dot\b": 4}, text)
    if re.search(r"\btmuau?,", text) and has_data:
        instruction.stores = 1
    elif "tmua," in text:
        instruction.loads.append(32)
    elif "tmuau," in text:
        instruction.loads.append(V3D_ACCESS_BITS[int(require(r"\(0x(\w{8}) /", text), 16) & 7])
    if back := re.match(r"bu?(?:\.\w+)? +-(\d+)", text):
        end = place + 1 + V3D_DELAY_SLOTS
        instruction.loop = range(end - int(back[1]) // 8, end)
    return instruction


def read_v3d(dump: str) -> Code:
    """The compiler may try several strategies and print each. The statistics are of the winner."""
    attempts = [re.findall(r"(?m)^0x\w{16} (.*)", part) for part in dump.split(" QPU:\n")[1:]]
    kept = [lines for lines in attempts if len(lines) == statistic("inst", dump)]
    if not kept:
        raise BoardError("V3D's statistics match none of its disassemblies")
    instructions: list[Instruction] = []
    has_data = False
    for place, text in enumerate(kept[-1]):
        # An address that follows data starts a store.
        has_data |= "tmud," in text
        instructions.append(read_v3d_instruction(text, place, has_data))
        has_data &= not instructions[-1].stores
    registers = int(statistic("max-temps", dump))
    threads = f"{statistic('threads', dump):.0f}/4"
    return Code(instructions, registers, *spills_and_fills(dump), threads)


def read_valhall_instruction(text: str, place: int) -> Instruction:
    loads = re.findall(r"^(?:LOAD|LD_BUFFER\w*)\.i(\d+)", text)
    instruction = Instruction(text, [int(bits) for bits in loads], int(text.startswith("STORE")))
    instruction.float_products = count_products({r"^FMA\.f32": 1, r"^FMA\.v2f16": 2}, text)
    instruction.integer_products = count_products(
        {r"^IMUL\.i32": 1, r"^IMUL\.v2": 2, r"^IMUL\.v4": 4, r"^IDP": 4}, text
    )
    if back := re.match(r"BRANCH.*offset:-(\d+)", text):
        instruction.loop = range(place + 1 - int(back[1]), place + 1)
    return instruction


def read_valhall(dump: str) -> Code:
    """The machine code follows the last block of the compiler's own form."""
    lines = re.findall(r"(?m)^   ([A-Z].*)", dump.rpartition("\n}")[2])
    return Code(
        [read_valhall_instruction(text, place) for place, text in enumerate(lines)],
        len(set(re.findall(r"\br\d+", " ".join(lines)))),
        *spills_and_fills(dump),
        threads=f"{statistic('threads', dump):.0f}/2",
        memory_cycles=statistic("ls", dump),
        arithmetic_cycles=max(statistic(unit, dump) for unit in ("fma", "cvt", "sfu")),
    )


def ir3_load_bits(text: str) -> list[int]:
    if found := re.search(r"\bisam\S* \([usf](\d+)\)\(([xyzw]+)\)", text):
        return [int(found[1]) * len(found[2])]
    if found := re.search(r"\bldib\S*\.[usf](\d+)\.(\d)", text):
        return [int(found[1]) * int(found[2])]
    if found := re.search(r"\bld[glp](?:\.a)?\.[usf](\d+) .*, (\d)$", text):
        return [int(found[1]) * int(found[2])]
    return []


def read_ir3_instruction(text: str, place: int, labels: dict[str, int]) -> Instruction:
    stores = len(re.findall(r"\bst(?:ib|[glp])\.", text))
    instruction = Instruction(text, ir3_load_bits(text), stores)
    repeats = 1 + sum(int(count) for count in re.findall(r"\(rpt(\d)\)", text))
    instruction.float_products = repeats * count_products({r"\b(?:mad|mul)\.f": 1}, text)
    instruction.integer_products = repeats * count_products(
        {r"\b(?:mad|mull?)\.[su]": 1, r"\bdp2acc": 2, r"\bdp4acc": 4}, text
    )
    if (branch := re.search(r"#(l\d+)$", text)) and branch[1] in labels:
        instruction.loop = range(labels[branch[1]], place + 1)
    return instruction


def read_ir3(dump: str) -> Code:
    """Its statistics leave out spills, which are the accesses to private memory."""
    listing = dump.rpartition("Native code for")[2].partition("; CL: outputs")[0]
    instructions: list[Instruction] = []
    labels: dict[str, int] = {}
    for text in re.findall(r"(?m)^MESA: info: ([^;@\s].*)", listing):
        if text.endswith(":"):
            labels[text[:-1]] = len(instructions)
        else:
            instructions.append(read_ir3_instruction(text, len(instructions), labels))
    spills, fills = (len(re.findall(rf"\b{name}\.", listing)) for name in ("stp", "ldp"))
    return Code(instructions, 4 * int(statistic("full", dump)), spills, fills)
