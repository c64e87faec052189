#include "vulkan/tuning.h"

/* Up to here a step is bound by its dispatches and loads, not by its arithmetic. */
#define FEW_ROWS 16
/* Up to here each row has workgroups of its own. */
#define LONE_ROWS 2
/* What linear-rows needs beside a row that it prepares. */
#define ROWS_SHARED_BYTES 5120
#define MOST_TURNS 4
/* More do not fit in registers. */
#define MOST_SUMS_A_THREAD 128
#define MOST_MATRIX_HEAD 128
/* Fewer would leave most of the device idle. */
#define MATRIX_ATTENTION_TOKENS 128

/* What one workgroup multiplies: rows x columns outputs, 16-byte cells of the depth at a time. With
 * cooperative matrices, "members" of its subgroups form a team that splits the depth, and "across"
 * teams lie side by side. */
typedef struct {
  guint rows, columns, cells;
  guint subgroups, across, members;
} Tile;

/* A size of tile, and the relative time that it takes a compute unit, as measured on an H100. With
 * no other workgroup on the unit to hide its memory latency, it uses the "alone" shape, which has
 * more threads and depth. */
typedef struct {
  Tile shared, alone;
  guint cost;
} TileSize;

static const TileSize matrix_tiles[] = {
  { { 16, 16, 32, 4, 1, 4 }, { 16, 16, 64, 8, 1, 8 }, 16 },
  { { 32, 32, 16, 4, 1, 4 }, { 32, 32, 32, 8, 2, 4 }, 30 },
  { { 64, 64, 8, 4, 2, 1 }, { 64, 64, 16, 8, 2, 2 }, 62 },
  { { 128, 128, 4, 4, 2, 1 }, { 128, 128, 8, 8, 2, 1 }, 145 },
};

/* NULL if no cooperative matrices multiply that format. */
static const RlxVkMatrixShape *
matrix_for (const RlxVkContext *context, const RlxFormat *format)
{
  const RlxVkMatrixShape *const by_input[RLX_FORMAT_COUNT] = {
    [RLX_FORMAT_F16] = &context->gpu->matrix,
    [RLX_FORMAT_INT8] = &context->gpu->int8_matrix,
  };
  const RlxVkMatrixShape *matrix = by_input[format->input->id];
  return context->has_matrices && matrix && matrix->m ? matrix : NULL;
}

static gboolean
uses_dot (const RlxVkContext *context, const RlxFormat *format)
{
  return context->has_dot && format->input == RLX_INT8;
}

const char *
rlx_vk_kernels_name (const RlxVkContext *context, const RlxFormat *format)
{
  if (matrix_for (context, format))
    return "coopmat";
  return uses_dot (context, format) ? "dot" : "baseline";
}

gboolean
rlx_vk_uses_matrices (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  return matrix_for (context, shape->weights) && (shape->rows >= FEW_ROWS || shape->is_convolution);
}

gboolean
rlx_vk_prepares_itself (const RlxVkContext *context, const RlxVkProductShape *shape, guint width)
{
  return shape->rows <= LONE_ROWS
         && sizeof (float) * rlx_round_up (width, (gsize) 4 * RLX_VK_THREADS) + ROWS_SHARED_BYTES
                <= context->shared_bytes;
}

static RlxVkVariant
variant_of (RlxShader shader, const RlxVkProductShape *shape, Tile tile)
{
  return (RlxVkVariant){
    shader,
    {
        [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
        [RLX_VK_SPEC_WEIGHT_BITS] = rlx_format_bits (shape->weights),
        [RLX_VK_SPEC_INPUT_BITS] = rlx_format_bits (shape->input),
        [RLX_VK_SPEC_ROWS] = tile.rows,
        [RLX_VK_SPEC_COLUMNS] = tile.columns,
        [RLX_VK_SPEC_DEPTH] = tile.cells,
        [RLX_VK_SPEC_ACROSS] = tile.across,
        [RLX_VK_SPEC_MEMBERS] = tile.members,
    },
  };
}

/* Shaders unpack int4 to int8 as they load it, so a cell has as many weights as inputs. */
static guint
depth_cells (const RlxVkProductShape *shape)
{
  return rlx_divide_up ((gsize) shape->depth * rlx_format_bits (shape->weights->input), 128);
}

static RlxVkVariant
few_rows (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  guint cells = depth_cells (shape), rows = shape->rows <= LONE_ROWS ? 1 : 4, lanes = 16;
  while (lanes < RLX_VK_THREADS && 2 * lanes < cells)
    lanes *= 2;
  /* A thread takes more columns once the device has work enough. */
  guint owned = rows > 1 ? 4 : MAX (4 * lanes / RLX_VK_THREADS, 1);
  while (owned < 4 && shape->columns / (owned * RLX_VK_THREADS / lanes) > 4 * context->gpu->units)
    owned *= 2;
  RlxVkVariant variant =
      variant_of (RLX_SHADER_LINEAR_ROWS, shape,
                  (Tile){ rows, owned * RLX_VK_THREADS / lanes, .cells = lanes });
  guint turns = rlx_divide_up (cells, lanes);
  variant.constants[RLX_VK_SPEC_TURNS] = rlx_divide_up (turns, rlx_divide_up (turns, MOST_TURNS));
  return variant;
}

static gsize
tile_count (const RlxVkProductShape *shape, Tile tile)
{
  return rlx_divide_up (shape->rows, tile.rows) * rlx_divide_up (shape->columns, tile.columns);
}

static RlxVkVariant
portable_tiles (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  static const Tile large = { 32, 64, .cells = 8 }, small = { 16, 32, .cells = 16 };
  return variant_of (uses_dot (context, shape->weights) ? RLX_SHADER_LINEAR_DOT
                                                        : RLX_SHADER_LINEAR_TILES,
                     shape, tile_count (shape, large) >= context->gpu->units ? large : small);
}

static RlxVkVariant
with_matrices (RlxVkVariant variant, const RlxVkMatrixShape *matrix, guint subgroups)
{
  variant.constants[RLX_VK_SPEC_THREADS] = subgroups * matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_LANES] = matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_MATRIX_M] = matrix->m;
  variant.constants[RLX_VK_SPEC_MATRIX_N] = matrix->n;
  variant.constants[RLX_VK_SPEC_MATRIX_K] = matrix->k;
  return variant;
}

/* Tiles are written for matrices of 16 x 16 x 32 bytes. A smaller shape gets as many of its own. */
static gboolean
fit_tile (const RlxVkContext *context, const RlxFormat *format, Tile *tile)
{
  const RlxVkMatrixShape *matrix = matrix_for (context, format);
  guint threads = tile->subgroups * matrix->subgroup_size;
  tile->rows = tile->rows * matrix->m / 16;
  tile->columns = tile->columns * matrix->n / 16;
  tile->cells = tile->cells * matrix->k * rlx_format_bits (format->input) / 256;
  while (MIN (tile->rows, tile->columns) * tile->cells < threads)
    tile->cells *= 2;
  return threads <= context->threads && tile->cells <= threads
         && tile->rows * tile->columns * tile->members <= MOST_SUMS_A_THREAD * threads
         && 16 * (tile->rows + tile->columns) * (tile->cells + 1) <= context->shared_bytes;
}

/* Chooses the size for which the busiest compute unit ends first. */
static Tile
choose_matrix_tile (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  guint cells = depth_cells (shape);
  double least = G_MAXDOUBLE;
  Tile best = { 0 };
  for (const TileSize *size = matrix_tiles; size < matrix_tiles + G_N_ELEMENTS (matrix_tiles);
       size++) {
    Tile tile = size->shared, alone = size->alone;
    if (!fit_tile (context, shape->weights, &tile))
      continue;
    gsize rounds = rlx_divide_up (tile_count (shape, tile), context->gpu->units);
    /* On a short product the largest tile spends much of its time in the epilogue, which more
     * threads make faster. */
    gboolean is_short = size->shared.cells == 4 && cells < 96;
    if (fit_tile (context, shape->weights, &alone)
        && (is_short || (rounds == 1 && cells >= 3 * alone.cells)))
      tile = alone;
    double cost = ((double) rounds + 0.4) * size->cost * MAX (tile.cells, cells);
    if (cost < least) {
      least = cost;
      best = tile;
    }
  }
  return best;
}

RlxVkVariant
rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  if (!rlx_vk_uses_matrices (context, shape))
    return shape->rows <= FEW_ROWS && !shape->is_convolution ? few_rows (context, shape)
                                                             : portable_tiles (context, shape);
  Tile tile = choose_matrix_tile (context, shape);
  return with_matrices (variant_of (shape->weights->input == RLX_INT8
                                        ? RLX_SHADER_LINEAR_COOPMAT_INT8
                                        : RLX_SHADER_LINEAR_COOPMAT,
                                    shape, tile),
                        matrix_for (context, shape->weights), tile.subgroups);
}

/* Several threads, its parts, can share a row of the state. More parts help when there are too few
 * heads to fill the device, but cost two barriers a token, which adds up in long sequences. */
RlxVkVariant
rlx_vk_choose_rwkv7 (const RlxVkContext *context, guint head_size, guint heads,
                     gboolean has_long_sequences)
{
  guint parts = has_long_sequences             ? 4
                : heads <= context->gpu->units ? 8
                                               : 2,
        chunk = has_long_sequences ? 16 : 1;
  while (parts > 1 && (head_size / 4 % parts || parts * head_size > context->threads))
    parts /= 2;
  while (head_size * (chunk * (22 + 4 * parts) + 8 * parts) > context->shared_bytes)
    chunk /= 2;
  return (RlxVkVariant){ RLX_SHADER_RWKV7,
                         { [RLX_VK_SPEC_THREADS] = parts * head_size,
                           [RLX_VK_SPEC_DEPTH] = head_size,
                           [RLX_VK_SPEC_ROWS] = chunk } };
}

static gboolean
choose_matrix_attention (const RlxVkContext *context, gsize head_size, RlxVkVariant *variant)
{
  const RlxVkMatrixShape *matrix = &context->gpu->matrix;
  if (!context->has_matrices || !matrix->has_half_sums || head_size % 16
      || head_size > MOST_MATRIX_HEAD || matrix->subgroup_size < matrix->m)
    return FALSE;
  /* Each of a query's lanes needs a whole octet of keys. */
  gsize subgroups = 4, queries = subgroups * matrix->m,
        keys = MAX (2 * matrix->m, 8 * matrix->subgroup_size / matrix->m);
  *variant = with_matrices ((RlxVkVariant){ RLX_SHADER_ATTENTION_COOPMAT,
                                            { [RLX_VK_SPEC_ROWS] = queries,
                                              [RLX_VK_SPEC_COLUMNS] = keys,
                                              [RLX_VK_SPEC_DEPTH] = head_size } },
                            matrix, subgroups);
  return MAX (2 * keys, queries) * (2 * head_size + 16) + (6 * keys + 32) * queries
             + 4 * subgroups * matrix->subgroup_size
         <= context->shared_bytes;
}

static gsize
attention_shared_bytes (gsize keys, gsize head_size)
{
  return sizeof (float) * (keys * (2 * head_size + 4) + RLX_VK_ATTENTION_QUERIES * (keys + 1));
}

RlxVkVariant
rlx_vk_choose_attention (const RlxVkContext *context, guint tokens, guint head_size,
                         const RlxFormat *format)
{
  RlxVkVariant variant;
  if (format->unquantized == RLX_F16 && tokens >= MATRIX_ATTENTION_TOKENS
      && choose_matrix_attention (context, head_size, &variant))
    return variant;

  guint keys = tokens <= 16 ? 16 : 32;
  while (attention_shared_bytes (keys, head_size) > MIN (context->shared_bytes, 32768))
    keys /= 2;
  return (RlxVkVariant){ RLX_SHADER_ATTENTION,
                         { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                           [RLX_VK_SPEC_ROWS] = RLX_VK_ATTENTION_QUERIES,
                           [RLX_VK_SPEC_COLUMNS] = keys,
                           [RLX_VK_SPEC_DEPTH] = head_size } };
}
