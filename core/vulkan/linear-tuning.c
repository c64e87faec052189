/* The variants of products. */
#include "vulkan/tuning.h"

/* Up to here a step is bound by its dispatches and loads, not by its arithmetic. */
#define FEW_ROWS 16
/* Up to here each row has workgroups of its own. */
#define LONE_ROWS 2
/* What linear-rows needs beside a row that it prepares. */
#define ROWS_SHARED_BYTES 5120
#define MOST_TURNS 4
#define MOST_TILE_TURNS 6
/* Of linear-coopmat. */
#define STRIP_COLUMNS 32
/* More do not fit in registers. */
#define MOST_SUMS_A_THREAD 128
#define MOST_CELLS_A_THREAD 48
/* So many threads read a whole line of a small GPU's cache together. */
#define DIRECT_LANES 4
#define BROADCOM 0x14e4

/* What one workgroup multiplies: rows x columns outputs, 16-byte cells of the depth at a time. With
 * cooperative matrices, "members" of its subgroups form a team that splits the depth, and "across"
 * teams lie side by side. */
typedef struct {
  guint rows, columns, cells;
  guint subgroups, across, members;
  guint turns; /* that are loaded at once */
} Tile;

/* A size of tile, and the relative time that it takes a compute unit, as measured on an H100. With
 * no other workgroup on the unit to hide its memory latency, it uses the "alone" shape, which has
 * more threads and depth. */
typedef struct {
  Tile shared, alone;
  guint cost;
  gboolean is_basic; /* software has only these, and only their shared shape */
} TileSize;

static const TileSize matrix_tiles[] = {
  { { 16, 8, 64, 8, 1, 8, 1 }, { 16, 8, 96, 24, 1, 24, 1 }, 11, FALSE },
  { { 16, 16, 32, 4, 1, 4, 1 }, { 16, 16, 64, 16, 1, 16, 1 }, 16, TRUE },
  { { 16, 32, 32, 8, 1, 8, 1 }, { 16, 32, 32, 8, 1, 8, 1 }, 22, FALSE },
  { { 32, 32, 16, 4, 1, 4, 1 }, { 32, 32, 32, 8, 2, 4, 1 }, 30, FALSE },
  { { 64, 64, 8, 4, 2, 1, 1 }, { 64, 64, 16, 8, 2, 2, 1 }, 62, TRUE },
  { { 128, 128, 4, 4, 2, 1, 1 }, { 128, 128, 8, 8, 2, 1, 1 }, 145, FALSE },
};

/* The tiles that can norm their own rows. A line's threads lie within one subgroup. */
static const Tile norming_tiles[] = {
  { 16, 16, 32, 8, 1, 8, 1 }, { 16, 32, 32, 16, 1, 16, 1 }, { 16, 32, 32, 8, 1, 8, 1 },
  { 16, 64, 16, 8, 4, 2, 1 }, { 16, 128, 16, 8, 8, 1, 1 },
};

/* The tiles of linear-coopmat-large, with an H100's nanoseconds for a tile's start and end, and for
 * each cell of its depth. Widths of 96 and 192 divide most models' layers. */
static const struct {
  Tile tile;
  guint fixed_cost, cell_cost;
} large_tiles[] = {
  { { 48, 96, 16, 6, 2, 1, 1 }, 1400, 56 },   { { 64, 96, 16, 4, 2, 1, 2 }, 1500, 66 },
  { { 128, 96, 8, 8, 2, 1, 1 }, 1500, 108 },  { { 128, 128, 8, 8, 2, 1, 1 }, 1800, 122 },
  { { 96, 192, 8, 12, 4, 1, 2 }, 2100, 132 }, { { 128, 192, 8, 8, 4, 1, 1 }, 2500, 148 },
};

static const RlxVkMatrixShape *
matrix_for (const RlxVkContext *context, const RlxFormat *format)
{
  return rlx_vk_kernels_matrix (&context->kernels, format);
}

static gboolean
uses_dot (const RlxVkContext *context, const RlxFormat *format)
{
  return context->kernels.has_dot && format->input == RLX_INT8;
}

static gboolean
uses_matrices (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  return matrix_for (context, shape->weights) && (shape->rows >= FEW_ROWS || shape->is_convolution);
}

gboolean
rlx_vk_multiplies_halves (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  return shape->weights->input == RLX_F16
         && (context->kernels.is_direct || uses_matrices (context, shape));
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
        [RLX_VK_SPEC_TURNS] = tile.turns,
    },
  };
}

/* Shaders unpack int4 to int8 as they load it, so a cell has as many weights as inputs. */
static guint
depth_cells (const RlxVkProductShape *shape)
{
  return rlx_divide_up ((gsize) shape->depth * rlx_format_bits (shape->weights->input), 128);
}

/* As many at once as make the rounds equal. */
static guint
even_turns (const RlxVkContext *context, guint turns, guint most)
{
  if (!rlx_vk_specializes (context))
    return 1;
  return rlx_divide_up (turns, rlx_divide_up (turns, most));
}

static guint
fixed_depth (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  return shape->has_one_depth && rlx_vk_specializes (context) ? shape->depth : 0;
}

static RlxVkVariant
few_rows (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  guint cells = depth_cells (shape), rows = shape->rows <= LONE_ROWS ? 1 : 4, lanes = 16;
  guint columns_a_unit = shape->columns / context->gpu->units;
  while (lanes < RLX_VK_THREADS && (columns_a_unit >= 16 ? 3 : 2) * lanes < cells)
    lanes *= 2;
  /* A workgroup takes more columns once the device has work enough. But in a product of many
   * rounds, smaller ones keep more loads in flight. */
  guint columns = lanes <= 32 ? 8 : 4;
  if (columns_a_unit >= 16)
    columns = columns_a_unit < 64 ? 16 : 8;
  guint owned = rows > 1 ? 4 : MIN (columns * lanes / RLX_VK_THREADS, 4);
  RlxVkVariant variant = variant_of (
      RLX_SHADER_LINEAR_ROWS, shape,
      (Tile){ rows, owned * RLX_VK_THREADS / lanes, .cells = lanes,
              .turns = even_turns (context, rlx_divide_up (cells, lanes), MOST_TURNS) });
  variant.constants[RLX_VK_SPEC_WHOLE_TILES] = shape->rows % rows == 0;
  variant.constants[RLX_VK_SPEC_FIXED_DEPTH] = fixed_depth (context, shape);
  return variant;
}

/* A gate multiplies two sums, and so their errors, which leaves no room for arithmetic in f16. Nor
 * does RWKV-7's recurrence, whose gates are among the few products that read f32. */
static RlxShader
direct_shader (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  if (uses_dot (context, shape->weights))
    return RLX_SHADER_LINEAR_DIRECT_DOT;
  if (shape->input == RLX_F16 && context->kernels.has_half_arithmetic && !shape->is_gated)
    return RLX_SHADER_LINEAR_DIRECT_F16;
  return RLX_SHADER_LINEAR_DIRECT;
}

/* A thread keeps a quad of sums for each of its rows, and has registers for fewer if it must unpack
 * its operands. With one row, more threads split the depth, as there is little else to split. */
static RlxVkVariant
direct (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  const RlxVkKernels *kernels = &context->kernels;
  RlxShader shader = direct_shader (context, shape);
  gboolean is_videocore = context->gpu->properties.vendorID == BROADCOM;
  guint own_rows = 4, lanes = DIRECT_LANES, down = 4;
  if (shader == RLX_SHADER_LINEAR_DIRECT)
    own_rows = is_videocore && shape->weights == RLX_INT4 ? 2 : 3;
  if (shape->rows <= LONE_ROWS) {
    own_rows = shape->rows;
    down = 1;
    while (2 * lanes <= MIN (kernels->lanes, depth_cells (shape) / 4))
      lanes *= 2;
  }
  RlxVkVariant variant = variant_of (
      shader, shape, (Tile){ own_rows * down, 4 * RLX_VK_THREADS / lanes / down, .cells = lanes });
  variant.constants[RLX_VK_SPEC_TURNS] = is_videocore;
  variant.constants[RLX_VK_SPEC_MIXED_SIGNS] =
      shader == RLX_SHADER_LINEAR_DIRECT_DOT && kernels->mixes_signs;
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

/* Sums leave through shared memory, a strip for each subgroup. */
static gsize
strip_bytes (const RlxVkMatrixShape *matrix, Tile tile, guint most_columns)
{
  return sizeof (float) * tile.subgroups * matrix->m
         * (MIN (tile.columns / tile.across, most_columns) + 8);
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
  if (tile->columns % matrix->n && !matrix->has_half_width)
    return FALSE;
  while (MIN (tile->rows, tile->columns) * tile->cells < threads)
    tile->cells *= 2;
  return threads <= context->threads && threads % tile->cells == 0
         && strip_bytes (matrix, *tile, STRIP_COLUMNS) <= context->shared_bytes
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
    if (!(size->is_basic || rlx_vk_specializes (context))
        || !fit_tile (context, shape->weights, &tile))
      continue;
    gsize rounds = rlx_divide_up (tile_count (shape, tile), context->gpu->units);
    /* On a short product the largest tile spends much of its time in the epilogue, which more
     * threads make faster. */
    gboolean is_short = size->shared.cells == 4 && cells < 96;
    if (rlx_vk_specializes (context) && fit_tile (context, shape->weights, &alone)
        && (is_short || (rounds == 1 && cells >= 3 * alone.cells)))
      tile = alone;
    double cost = ((double) rounds + 0.4) * size->cost * MAX (tile.cells, cells);
    if (cost < least) {
      least = cost;
      best = tile;
    }
  }
  best.turns = even_turns (context, rlx_divide_up (cells, best.cells),
                           best.rows == 16 ? MOST_TILE_TURNS : 1);
  return best;
}

/* The smallest that leaves no unit a second one. Its rows are 0 if there is none. */
static Tile
choose_norming_tile (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  if (!shape->only_norms || !rlx_vk_multiplies_halves (context, shape)
      || context->kernels.is_direct)
    return (Tile){ 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (norming_tiles); i++) {
    Tile tile = norming_tiles[i];
    if (!fit_tile (context, shape->weights, &tile))
      continue;
    tile.turns = rlx_divide_up (depth_cells (shape), tile.cells);
    /* Rows are two cells of f32 for each cell of weights, and so are the norm's two vectors. */
    guint threads = tile.subgroups * context->kernels.matrix.subgroup_size;
    guint held = tile.turns * ((2 * tile.rows + tile.columns) * tile.cells / threads + 4);
    if (held <= MOST_CELLS_A_THREAD && (tile.turns == 1 || rlx_vk_specializes (context))
        && tile.cells <= context->kernels.lanes && shape->rows % tile.rows == 0
        && tile_count (shape, tile) <= context->gpu->units)
      return tile;
  }
  return (Tile){ 0 };
}

gboolean
rlx_vk_prepares_itself (const RlxVkContext *context, const RlxVkProductShape *shape, guint width)
{
  if (shape->rows > LONE_ROWS)
    return choose_norming_tile (context, shape).rows > 0;
  return !context->kernels.is_direct
         && sizeof (float) * rlx_round_up (width, (gsize) 4 * RLX_VK_THREADS) + ROWS_SHARED_BYTES
                <= context->shared_bytes;
}

static gboolean
fit_large_tile (const RlxVkContext *context, const RlxVkProductShape *shape, Tile *tile)
{
  const RlxVkMatrixShape *matrix = &context->kernels.matrix;
  if (!fit_tile (context, RLX_F16, tile))
    return FALSE;
  guint threads = tile->subgroups * matrix->subgroup_size;
  /* Every thread has the same number of cells to load, and to store. */
  return tile->rows * tile->cells % threads == 0 && tile->columns * tile->cells % threads == 0
         && matrix->m * tile->columns / tile->across % (8 * matrix->subgroup_size) == 0
         && strip_bytes (matrix, *tile, tile->columns) <= context->shared_bytes
         && shape->rows % tile->rows == 0 && shape->columns % tile->columns == 0
         && shape->depth % (8 * tile->cells) == 0;
}

/* Its rows are 0 unless some tile divides the product and keeps half of the device busy. */
static Tile
choose_large_tile (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  Tile best = { 0 };
  if (!context->kernels.matrix.has_half_sums || shape->input != RLX_F16 || !shape->is_plain)
    return best;
  gsize least = G_MAXSIZE;
  for (gsize i = 0; i < G_N_ELEMENTS (large_tiles); i++) {
    Tile tile = large_tiles[i].tile;
    if (!fit_large_tile (context, shape, &tile)
        || 2 * tile_count (shape, tile) < context->gpu->units)
      continue;
    gsize cost = rlx_divide_up (tile_count (shape, tile), context->gpu->units)
                 * (large_tiles[i].fixed_cost + large_tiles[i].cell_cost * depth_cells (shape));
    if (cost < least) {
      least = cost;
      best = tile;
    }
  }
  return best;
}

static RlxVkVariant
matrices (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  RlxShader shader = RLX_SHADER_LINEAR_COOPMAT_LARGE;
  Tile tile = choose_large_tile (context, shape);
  if (!tile.rows) {
    shader = shape->weights->input == RLX_INT8 ? RLX_SHADER_LINEAR_COOPMAT_INT8
                                               : RLX_SHADER_LINEAR_COOPMAT;
    tile = choose_norming_tile (context, shape);
  }
  if (!tile.rows)
    tile = choose_matrix_tile (context, shape);
  RlxVkVariant variant = variant_of (shader, shape, tile);
  variant.constants[RLX_VK_SPEC_FIXED_DEPTH] =
      shader == RLX_SHADER_LINEAR_COOPMAT_LARGE ? shape->depth : fixed_depth (context, shape);
  /* Where a unit has several tiles, it pays to skip those past the step's rows. */
  variant.constants[RLX_VK_SPEC_WHOLE_TILES] =
      rlx_vk_specializes (context) && shape->rows % tile.rows == 0
      && tile_count (shape, tile) <= (gsize) 2 * context->gpu->units;
  RlxVkMatrixShape matrix = *matrix_for (context, shape->weights);
  if (tile.columns % matrix.n)
    matrix.n /= 2;
  return rlx_vk_with_matrices (variant, &matrix, tile.subgroups);
}

RlxVkVariant
rlx_vk_choose_linear (const RlxVkContext *context, const RlxVkProductShape *shape)
{
  if (context->kernels.is_direct)
    return direct (context, shape);
  if (uses_matrices (context, shape))
    return matrices (context, shape);
  return shape->rows <= FEW_ROWS && !shape->is_convolution ? few_rows (context, shape)
                                                           : portable_tiles (context, shape);
}
