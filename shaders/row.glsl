// Prepares one row for products: norm, token shift and int8. Each thread holds HELD quads of it.
#include "prepare.glsl"

layout (constant_id = RLX_VK_SPEC_HELD) const uint HELD = 1;

const uint HELD_ROOM = HELD > 0 ? HELD : 1;

shared vec4 terms[THREADS], subtotals[THREADS / 8];

// The row, the way from it to the row before, and one product's input.
vec4 held[HELD_ROOM], towards[HELD_ROOM], prepared[HELD_ROOM];

#define holds(i) (thread + (i) * THREADS < op.width / 4)
#define held_quad(i) min (thread + (i) * THREADS, op.width / 4 - 1)

// The workgroup's sum, or its greatest.
vec4
combine (vec4 own, bool sums)
{
  terms[thread] = own;
  barrier ();
  if (thread < THREADS / 8) {
    [[unroll]] for (uint i = 1; i < 8; i++) {
      vec4 term = terms[thread + i * (THREADS / 8)];
      own = sums ? own + term : max (own, term);
    }
    subtotals[thread] = own;
  }
  barrier ();
  own = subtotals[0];
  [[unroll]] for (uint i = 1; i < THREADS / 8; i++)
    own = sums ? own + subtotals[i] : max (own, subtotals[i]);
  return own;
}

// Every load comes before the first barrier. One workgroup of a row keeps it for the next step.
void
hold_row (uint row, bool keeps)
{
  uint start = at4 (op.source, row, 0), above = at4 (op.source, max (row, 1) - 1, 0);
  [[unroll]] for (uint i = 0; i < HELD; i++)
    held[i] = source4[start + held_quad (i)];
  if (!NORM)
    return;

  // Sums are taken about a value near the mean, so that the variance does not cancel out.
  float centres = op.norm.is_rms != 0 ? 0 : 1;
  vec2 pivots = centres * vec2 (sum4 (source4[start]), SHIFT ? sum4 (source4[above]) : 0) / 4;
  RlxVkSequence sequence = tokens[SHIFT ? row : 0].sequence;
  bool is_odd = has_flag (sequence, RLX_VK_ODD);
  vec4 weights[HELD_ROOM], biases[HELD_ROOM], carried[HELD_ROOM], moments = vec4 (0);
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    weights[i] = norm_weight (held_quad (i));
    biases[i] = norm_bias (held_quad (i));
    towards[i] = SHIFT ? source4[above + held_quad (i)] - pivots.y : vec4 (0);
    carried[i] = SHIFT ? state4[shift_copy (sequence, is_odd) + held_quad (i)] : vec4 (0);
    held[i] -= pivots.x;
    if (holds (i))
      moments += vec4 (sum4 (held[i]), sum4 (towards[i]), dot (held[i], held[i]),
                       dot (towards[i], towards[i]));
  }
  moments = combine (moments, true) / op.width;
  vec2 means = centres * moments.xy;
  vec2 scales = inversesqrt (max (moments.zw - means * means, 0) + op.norm.epsilon);

  [[unroll]] for (uint i = 0; i < HELD; i++) {
    held[i] = (held[i] - means.x) * scales.x * weights[i] + biases[i];
    if (!SHIFT)
      continue;
    vec4 before = row != sequence.start ? (towards[i] - means.y) * scales.y * weights[i] + biases[i]
                  : has_flag (sequence, RLX_VK_RESET) ? vec4 (0)
                                                      : carried[i];
    towards[i] = before - held[i];
    if (keeps && holds (i) && row == sequence.start + sequence.size - 1)
      state4[shift_copy (sequence, !is_odd) + held_quad (i)] = held[i];
  }
}

void
load_mix (RlxVkProduct product)
{
  [[unroll]] for (uint i = 0; i < HELD; i++)
    prepared[i] = SHIFT ? early_constant4 (product.mix, held_quad (i)) : vec4 (0);
}

vec4
rotate (vec4 x)
{
  barrier ();
  terms[thread] = rotate_quad (x);
  barrier ();
  vec2 signs = 1 - vec2 (2 * thread & 2, thread & 2);
  uint first = thread & ~3;
  return terms[first] + signs.x * terms[first + 1] + signs.y * (terms[first + 2] + signs.x * terms[first + 3]);
}

// After load_mix. Zero past the width. Returns the scale of int8's whole numbers.
float
prepare (bool is_int8)
{
  vec4 tops = vec4 (0);
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    prepared[i] = !holds (i) ? vec4 (0) : SHIFT ? held[i] + towards[i] * prepared[i] : held[i];
    if (ROTATES)
      prepared[i] = rotate (prepared[i]);
    tops = max (tops, abs (prepared[i]));
  }
  if (!is_int8)
    return 1;
  if (ROTATES)
    barrier ();
  float top = combine (vec4 (max (max (tops.x, tops.y), max (tops.z, tops.w))), false).x;
  [[unroll]] for (uint i = 0; i < HELD; i++)
    prepared[i] = to_whole (prepared[i], top);
  return top / 127;
}
