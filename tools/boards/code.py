"""A compiled shader, in the terms that the three GPUs share, and its inner loop."""

from collections import Counter
from dataclasses import dataclass, field

# A loop's count is not in the code, so this stands for it when loops are compared.
GUESSED_TURNS = 4


@dataclass
class Instruction:
    text: str
    loads: list[int] = field(default_factory=list)  # the bits of each
    stores: int = 0
    float_products: int = 0
    integer_products: int = 0
    loop: range | None = None  # if it branches back, the places of the instructions that repeat


@dataclass
class Code:
    instructions: list[Instruction]
    registers: int  # of 32 bits, for a thread
    spills: int
    fills: int
    threads: str = ""  # how many of the most that the GPU can run at once, as in "2/4"
    memory_cycles: float | None = None
    arithmetic_cycles: float | None = None


@dataclass
class Loop:
    places: range
    load_bits: Counter[int]  # how many loads there are of each width
    stores: int
    multiply_adds: int

    @property
    def accesses_a_multiply_add(self) -> float:
        return (self.load_bits.total() + self.stores) / self.multiply_adds


def measure_loop(code: Code, places: range) -> Loop:
    """A product's arithmetic is of one type. The other type's is for addresses or scales."""
    body = code.instructions[places.start : places.stop]
    return Loop(
        places,
        Counter(bits for instruction in body for bits in instruction.loads),
        sum(instruction.stores for instruction in body),
        max(sum(i.float_products for i in body), sum(i.integer_products for i in body)),
    )


def inner_loop(code: Code) -> Loop | None:
    """Of the loops that load and multiply, and hold no other that does, the one that multiplies
    most. None if the compiler has unrolled them all."""
    # Several branches may go back to one start. The last of them ends the loop.
    by_start = {i.loop.start: i.loop for i in code.instructions if i.loop}
    measured = (measure_loop(code, places) for places in by_start.values())
    loops = [loop for loop in measured if loop.multiply_adds and loop.load_bits]

    def holds_another(loop: Loop) -> bool:
        return any(other is not loop and other.places.start in loop.places for other in loops)

    def weight(loop: Loop) -> int:
        depth = sum(loop.places.start in places for places in by_start.values())
        return int(loop.multiply_adds * GUESSED_TURNS**depth)

    return max((loop for loop in loops if not holds_another(loop)), key=weight, default=None)
