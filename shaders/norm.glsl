// The norm and the token shift before a product, for ROWS rows from first_row on.
//
// A slot holds two copies of the last token's normed row. A step reads one and writes the other,
// so no workgroup overwrites what another still reads.
layout (constant_id = RLX_VK_SPEC_SHIFT) const bool SHIFT = false;
layout (constant_id = RLX_VK_SPEC_ROWS) const uint ROWS = 1;

layout (binding = RLX_VK_BIND_STATE) buffer State4 { vec4 state4[]; };

// Index ROWS stands for the row before the first, which only a shift needs.
const uint MEASURED = ROWS + (SHIFT ? 1 : 0);
const uint MEASURERS = THREADS / MEASURED < 32 ? THREADS / MEASURED : 32;

shared vec2 moments[THREADS];
shared vec2 mean_and_scale[ROWS + 1];

uint first_row;

uint
row_of (uint index)
{
  return index == ROWS ? max (first_row, 1) - 1 : min (first_row + index, row_count - 1);
}

// One pass. Sums are taken about a value near the mean, so that the variance does not cancel out.
void
measure_rows ()
{
  uint index = thread / MEASURERS, lane = thread % MEASURERS, quads = op.width / 4;
  float pivot = 0;
  if (index < MEASURED) {
    uint start = at4 (op.source, row_of (index), 0);
    pivot = op.norm.is_rms != 0 ? 0 : sum4 (source4[start]) / 4;
    vec2 sums = vec2 (0);
    for (uint first = lane; first < quads; first += 4 * MEASURERS) {
      [[unroll]] for (uint i = 0; i < 4; i++) {
        uint quad = first + i * MEASURERS;
        vec4 x = source4[start + min (quad, quads - 1)] - pivot;
        sums += quad < quads ? vec2 (sum4 (x), dot (x, x)) : vec2 (0);
      }
    }
    moments[thread] = sums;
  }
  barrier ();
  if (index < MEASURED && lane == 0) {
    vec2 means = vec2 (0);
    [[unroll]] for (uint i = 0; i < MEASURERS; i++)
      means += moments[thread + i];
    means = vec2 (op.norm.is_rms != 0 ? 0 : means.x, means.y) / op.width;
    float variance = max (means.y - means.x * means.x, 0);
    mean_and_scale[index] = vec2 (pivot + means.x, inversesqrt (variance + op.norm.epsilon));
  }
  barrier ();
}

vec4
normed (uint index, uint quad)
{
  vec2 measures = mean_and_scale[index];
  vec4 x = (source4[at4 (op.source, row_of (index), quad)] - measures.x) * measures.y;
  // Without a bias this loads the weight twice, which costs less than a branch between loads.
  bool has_bias = op.norm.bias != RLX_VK_NONE;
  vec4 bias = constant4 (has_bias ? op.norm.bias : op.norm.weight, quad);
  return x * (constant4 (op.norm.weight, quad) + op.norm.weight_offset)
         + (has_bias ? bias : vec4 (0));
}

uint
shift_copy (RlxVkSequence sequence, bool second)
{
  return (sequence.slot_offset + op.shift_state + (second ? op.width : 0)) / 4;
}

// The normed row of the token before, which for a sequence's first token is in the slot.
vec4
previous (uint index, RlxVkSequence sequence, uint quad)
{
  vec4 carried = state4[shift_copy (sequence, has_flag (sequence, RLX_VK_ODD)) + quad];
  vec4 above = normed (index == 0 ? ROWS : index - 1, quad);
  return row_of (index) != sequence.start    ? above
         : has_flag (sequence, RLX_VK_RESET) ? vec4 (0)
                                             : carried;
}

// Keeps a sequence's last row for its next step.
void
carry (uint row, RlxVkSequence sequence, uint quad, vec4 x)
{
  if (row == sequence.start + sequence.size - 1)
    state4[shift_copy (sequence, !has_flag (sequence, RLX_VK_ODD)) + quad] = x;
}
