// A loop of at most four turns, written out. The Pi's compiler stops unrolling when it is short of
// registers, and then keeps any array that a loop indexes in memory.
#define UNROLLED(index, count, statement)                                                          \
  {                                                                                                \
    if (0 < (count)) { uint index = 0; statement; }                                                \
    if (1 < (count)) { uint index = 1; statement; }                                                \
    if (2 < (count)) { uint index = 2; statement; }                                                \
    if (3 < (count)) { uint index = 3; statement; }                                                \
  }
