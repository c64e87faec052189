// What every variant of attention shares. The source is [token][Q, K, V][head][DEPTH], and a
// workgroup's y is its query head.
layout (push_constant) uniform Push { RlxVkAttentionPush op; };
layout (constant_id = RLX_VK_SPEC_DEPTH) const uint DEPTH = 64;
layout (constant_id = RLX_VK_SPEC_BIASED) const bool BIASED = false;
layout (constant_id = RLX_VK_SPEC_RECALLS) const bool RECALLS = false;
layout (constant_id = RLX_VK_SPEC_SPLITS) const uint SPLITS = 1;

const uint QUADS = DEPTH / 4;
// Far below any real score; and far below that again, so that a masked key weighs exactly 0.
const float NO_SCORE = -1e30, MASKED = -1e38;

#define key_head (gl_WorkGroupID.y / (op.query_heads / op.key_heads))
#define query_quad (gl_WorkGroupID.y * QUADS)
#define key_quad ((op.query_heads + key_head) * QUADS)
#define value_quad (key_quad + op.key_heads * QUADS)

// The first row whose key a query sees, and the end of them.
uvec2
visible_rows (uint row)
{
  RlxVkSequence sequence = tokens[row].sequence;
  return uvec2 (row + 1 - min (op.back, row + 1 - sequence.start),
                min (row + op.ahead, sequence.start + sequence.size));
}

// The same where keys are kept, as positions in the stream.
uvec2
visible_positions (RlxVkSequence sequence, uint position)
{
  uint end = RECALLS ? sequence.position + sequence.size
                     : op.is_cross != 0 ? op.cache.positions : position + 1;
  return uvec2 (end - min (RECALLS ? op.cache.positions + sequence.size : op.back, end), end);
}

// A workgroup whose queries are in several sequences multiplies the other sequences' values by a
// weight of 0, which would not hide a NaN or an infinity. So it replaces such a value by 0, and its
// key by NaN. Masking discards that key's score, and a query that does see the key still gets NaN.
bool
spans_sequences (uint first_row, uint last_row)
{
  return tokens[first_row].sequence.start != tokens[last_row].sequence.start;
}

// Where workgroups split a query's keys, each leaves its weighted sum of values in the scratch
// memory, and then a quad with its top score and its total weight.
uint
split_start (uint row, uint split)
{
  return op.splits / 4 + ((row * op.query_heads + gl_WorkGroupID.y) * SPLITS + split) * (QUADS + 1);
}

// The distance is the key's position less the query's.
float
distance_bias (uint row, uint distance)
{
  int reach = int (op.bias_reach);
  uint place = reach + clamp (int (distance), -reach, reach);
  if (op.bias != RLX_VK_NONE)
    return constants[op.bias + gl_WorkGroupID.y * (2 * reach + 1) + place];
  return source[at (op.biases, row, gl_WorkGroupID.y * ((2 * reach + 4) & ~3) + place)];
}
