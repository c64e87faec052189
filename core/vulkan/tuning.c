#include "vulkan/tuning.h"

/* Up to here a step is bound by its dispatches and loads, not by its arithmetic. */
#define FEW_ROWS 16
/* A larger tile is worth it only if there are still about this many. */
#define ENOUGH_TILES 128
#define MOST_TURNS 6
/* More do not fit in registers. */
#define MOST_SUMS_A_THREAD 128
#define MOST_MATRIX_HEAD 128
/* Fewer would leave most of the device idle. */
#define MATRIX_ATTENTION_TOKENS 128

typedef struct {
  guint rows, columns, depth;
} Tile;

static RlxVkVariant
few_rows (const RlxVkProductShape *shape)
{
  guint quads = shape->depth / 4;
  guint lanes = quads > 192 ? 64 : quads > 16 ? 32 : 16;
  guint turns = rlx_divide_up (quads, lanes), rounds = rlx_divide_up (turns, MOST_TURNS);
  return (RlxVkVariant){
    RLX_SHADER_LINEAR_ROWS,
    {
        [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
        [RLX_VK_SPEC_WEIGHT_BITS] = shape->weight_bits,
        [RLX_VK_SPEC_ROWS] = shape->rows <= 2 ? 1 : 4,
        [RLX_VK_SPEC_COLUMNS] = RLX_VK_THREADS / lanes * RLX_VK_ROWS_COLUMNS_A_THREAD,
        [RLX_VK_SPEC_TURNS] = rlx_divide_up (turns, rounds),
    },
  };
}

/* Tiles come largest first. */
static RlxVkVariant
tiled (RlxShader shader, const RlxVkProductShape *shape, const Tile *tiles, guint count)
{
  const Tile *tile = tiles;
  while (
      tile < tiles + count - 1
      && (shape->rows < tile->rows
          || rlx_divide_up (shape->rows, tile->rows) * rlx_divide_up (shape->columns, tile->columns)
                 < ENOUGH_TILES))
    tile++;
  return (RlxVkVariant){
    shader,
    {
        [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
        [RLX_VK_SPEC_WEIGHT_BITS] = shape->weight_bits,
        [RLX_VK_SPEC_ROWS] = tile->rows,
        [RLX_VK_SPEC_COLUMNS] = tile->columns,
        [RLX_VK_SPEC_DEPTH] = tile->depth,
    },
  };
}

static RlxVkVariant
with_matrices (RlxVkVariant variant, const RlxVkMatrixShape *matrix)
{
  variant.constants[RLX_VK_SPEC_THREADS] = 4 * matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_LANES] = matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_MATRIX_M] = matrix->m;
  variant.constants[RLX_VK_SPEC_MATRIX_N] = matrix->n;
  variant.constants[RLX_VK_SPEC_MATRIX_K] = matrix->k;
  return variant;
}

RlxVkVariant
rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  static const Tile portable_tiles[] = { { 32, 64, 32 }, { 16, 32, 64 } };
  static const Tile matrix_tiles[] = { { 128, 128, 32 }, { 64, 64, 64 }, { 32, 32, 128 } };
  if (shape->rows <= FEW_ROWS && !shape->is_convolution)
    return few_rows (shape);
  if (!context->has_matrices || shape->weight_bits != 16)
    return tiled (RLX_SHADER_LINEAR_TILES, shape, portable_tiles, G_N_ELEMENTS (portable_tiles));

  const RlxVkMatrixShape *matrix = &context->gpu->matrix;
  guint threads = 4 * matrix->subgroup_size, first = 0;
  while (matrix_tiles[first].rows * matrix_tiles[first].columns > MOST_SUMS_A_THREAD * threads)
    first++;
  RlxVkVariant variant = tiled (RLX_SHADER_LINEAR_COOPMAT, shape, matrix_tiles + first,
                                G_N_ELEMENTS (matrix_tiles) - first);
  return with_matrices (variant, matrix);
}

static gsize
attention_shared_bytes (gsize keys, gsize head_size)
{
  return sizeof (float) * (keys * (2 * head_size + 4) + RLX_VK_ATTENTION_QUERIES * (keys + 1));
}

/* How many keys the cooperative matrix shader can take at a time; 0 if it does not suit. */
static guint
matrix_attention_keys (const RlxVkContext *context, gsize head_size)
{
  const RlxVkMatrixShape *matrix = &context->gpu->matrix;
  if (!context->has_matrices || head_size % 16 || head_size > MOST_MATRIX_HEAD
      || matrix->subgroup_size < matrix->m)
    return 0;
  for (gsize keys = 4 * matrix->m;
       keys >= 2 * matrix->m && keys >= 8 * matrix->subgroup_size / matrix->m; keys /= 2) {
    gsize lines = 2 * keys * (2 * head_size + 16),
          scores_and_weights = (6 * keys + 32) * 4 * matrix->m;
    if (lines + scores_and_weights + 4 * sizeof (float) * matrix->subgroup_size
        <= context->shared_bytes)
      return keys;
  }
  return 0;
}

RlxVkVariant
rlx_vk_choose_attention (const RlxVkContext *context, guint tokens, guint head_size, guint bits)
{
  guint keys = bits == 16 && tokens >= MATRIX_ATTENTION_TOKENS
                   ? matrix_attention_keys (context, head_size)
                   : 0;
  RlxVkVariant variant = { RLX_SHADER_ATTENTION_COOPMAT,
                           { [RLX_VK_SPEC_ROWS] = 4 * context->gpu->matrix.m,
                             [RLX_VK_SPEC_COLUMNS] = keys,
                             [RLX_VK_SPEC_DEPTH] = head_size } };
  if (keys)
    return with_matrices (variant, &context->gpu->matrix);

  keys = tokens <= 16 ? 16 : 32;
  while (attention_shared_bytes (keys, head_size) > MIN (context->shared_bytes, 32768))
    keys /= 2;
  return (RlxVkVariant){ RLX_SHADER_ATTENTION,
                         { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                           [RLX_VK_SPEC_ROWS] = RLX_VK_ATTENTION_QUERIES,
                           [RLX_VK_SPEC_COLUMNS] = keys,
                           [RLX_VK_SPEC_DEPTH] = head_size } };
}
