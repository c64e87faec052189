#include "vulkan/weights.h"

#include <string.h>

#include "base/threads.h"

/* Keeps a product's workgroups, of at least 4 columns each, within 65,535 a dimension. */
#define MOST_PRODUCT_ROWS (1 << 17)

/* Shaders store four outputs at a time, and a gated product has two rows for each. */
#define PIECE_ROWS 8

typedef struct {
  RlxVkWeights *weights;
  GArray *arena_sizes; /* gsize */
  GArray *constants;   /* float: an RlxVkProduct for each piece, and then the vectors */
  guint arena;         /* the one being filled with data */
  const gint *cancelled;
} Layout;

static gsize
row_bytes (const RlxMatrix *matrix, const RlxFormat *format)
{
  return rlx_format_bytes (format, rlx_round_up (matrix->columns, RLX_VK_WEIGHT_ALIGNMENT));
}

/* A language model's head is often its table of embeddings. */
static gboolean
share_table (Layout *layout, const RlxVkPiece *whole)
{
  GArray *pieces = layout->weights->pieces;
  guint first = 0, end = 0;
  rlx_vk_weights_find (layout->weights, 0, &first, &end);
  for (guint i = first; i < end; i++) {
    RlxVkPiece piece = *rlx_vk_piece (layout->weights, i);
    if (piece.matrix->data != whole->matrix->data || piece.format != whole->format
        || piece.format->scales != RLX_SCALES_NONE)
      return FALSE;
    piece.op = whole->op;
    piece.matrix = whole->matrix;
    piece.is_shared = TRUE;
    g_array_append_val (pieces, piece);
  }
  return end > first;
}

/* Adds pieces until the whole is placed. */
static void
place_matrix (Layout *layout, RlxVkPiece whole)
{
  gsize bytes = row_bytes (whole.matrix, whole.format),
        limit = layout->weights->context->arena_size;
  for (RlxVkPiece piece = whole; piece.first_row < whole.rows; piece.first_row += piece.rows) {
    piece.arena = layout->arena_sizes->len - 1;
    gsize *used = &g_array_index (layout->arena_sizes, gsize, piece.arena);
    gsize start = rlx_round_up (*used, 16),
          room = start < limit ? (limit - start) / bytes / PIECE_ROWS * PIECE_ROWS : 0;
    piece.rows = MIN (MIN (room, MOST_PRODUCT_ROWS), whole.rows - piece.first_row);
    piece.offset = start * 8 / rlx_format_bits (whole.format);
    if (piece.rows) {
      g_array_append_val (layout->weights->pieces, piece);
      *used = start + piece.rows * bytes;
    } else {
      g_array_set_size (layout->arena_sizes, piece.arena + 2);
    }
  }
}

/* A table is only gathered from, so it keeps its file's type where that is no larger. The embed
 * shader reads no int4. */
static const RlxFormat *
table_format (const RlxMatrix *table, const RlxPlan *plan)
{
  const RlxFormat *stored = rlx_format_of_element (table->type), *usual = plan->format->unquantized;
  if (table->rounds_to_int8)
    return RLX_INT8;
  return stored && stored != RLX_INT4 && rlx_format_bits (stored) <= rlx_format_bits (usual)
             ? stored
             : usual;
}

static void
place_matrices (Layout *layout, const RlxPlan *plan)
{
  for (guint index = 0; index < plan->ops->len; index++) {
    const RlxOp *op = rlx_plan_op (plan, index);
    if (op->kind == RLX_OP_EMBED)
      place_matrix (layout, (RlxVkPiece){ .op = index,
                                          .matrix = &op->embed.table,
                                          .rows = op->embed.table.rows,
                                          .format = table_format (&op->embed.table, plan) });
    for (guint i = 0; op->kind == RLX_OP_LINEAR && i < op->linear.product_count; i++) {
      const RlxProduct *product = &op->linear.products[i];
      RlxVkPiece whole = { .op = index,
                           .matrix = &product->weights,
                           .odd_rows = product->factors.rows ? &product->factors : NULL,
                           .rows = product->weights.rows * rlx_product_rows_an_output (product),
                           .format = op->linear.format };
      if (!share_table (layout, &whole))
        place_matrix (layout, whole);
    }
  }
}

/* The constants always end at a whole quad. */
static guint32
add_zeros (Layout *layout, gsize count)
{
  guint32 start = layout->constants->len;
  g_array_set_size (layout->constants, rlx_round_up (start + count, 4));
  return start;
}

static guint32
add_vector (Layout *layout, const float *vector, gsize size)
{
  if (vector && !g_hash_table_contains (layout->weights->offsets, vector)) {
    g_hash_table_insert (layout->weights->offsets, (gpointer) vector,
                         GUINT_TO_POINTER (layout->constants->len));
    g_array_append_vals (layout->constants, vector, size);
    add_zeros (layout, 0);
  }
  return rlx_vk_weights_offset (layout->weights, vector);
}

static void
add_norm (Layout *layout, const RlxNorm *norm, guint width)
{
  add_vector (layout, norm->weight, width);
  add_vector (layout, norm->bias, width);
}

/* The embed shader finds a scale by its id, so those of all pieces lie together. */
static void
add_table_scales (Layout *layout, guint op)
{
  guint first = 0, end = 0, start = 0;
  rlx_vk_weights_find (layout->weights, op, &first, &end);
  for (guint i = first; i < end; i++) {
    RlxVkPiece *piece = &g_array_index (layout->weights->pieces, RlxVkPiece, i);
    if (piece->format->scales == RLX_SCALES_NONE)
      return;
    if (i == first)
      start = add_zeros (layout, piece->matrix->rows);
    piece->scales = start + piece->first_row;
  }
}

/* Those of all products lie end to end, with zeros where one has none. */
static guint32
add_biases (Layout *layout, const RlxLinear *linear)
{
  gboolean has_any = FALSE;
  for (guint i = 0; i < linear->product_count; i++)
    has_any |= linear->products[i].bias != NULL;
  if (!has_any)
    return RLX_VK_NONE;

  guint32 first = layout->constants->len;
  for (guint i = 0; i < linear->product_count; i++) {
    const RlxProduct *product = &linear->products[i];
    gsize count = (gsize) product->weights.rows * rlx_product_rows_an_output (product);
    guint32 start = add_zeros (layout, count);
    if (product->bias)
      memcpy (&g_array_index (layout->constants, float, start), product->bias,
              count * sizeof (float));
  }
  return first;
}

static void
add_products (Layout *layout, guint op, const RlxLinear *linear)
{
  guint first = 0, end = 0, row = 0;
  guint32 biases = add_biases (layout, linear);
  rlx_vk_weights_find (layout->weights, op, &first, &end);
  for (guint i = first, index = 0; i < end; i++) {
    RlxVkPiece *piece = &g_array_index (layout->weights->pieces, RlxVkPiece, i);
    piece->scales = piece->format->scales == RLX_SCALES_ROW ? add_zeros (layout, piece->rows) : 0;
    piece->linear = linear;
    index += piece->matrix != &linear->products[index].weights;
    const RlxProduct *product = &linear->products[index];
    piece->product = (RlxVkProduct){
      .weights = piece->offset,
      .depth = product->weights.columns,
      .columns = piece->rows,
      .source_column = product->input_column,
      .block = product->mix ? index : 0,
      .scales = piece->scales,
      .target_column = row / rlx_product_rows_an_output (product),
      .bias = biases == RLX_VK_NONE ? RLX_VK_NONE : biases + row,
      .mix = add_vector (layout, product->mix, product->weights.columns),
      .activation = product->activation,
    };
    memcpy (layout->constants->data + i * sizeof piece->product, &piece->product,
            sizeof piece->product);
    row += piece->rows;
  }
}

static void
add_constants (Layout *layout, const RlxPlan *plan, guint index)
{
  const RlxOp *op = rlx_plan_op (plan, index);
  gsize width = op->output.width;
  switch (op->kind) {
  case RLX_OP_EMBED:
    add_table_scales (layout, index);
    add_vector (layout, op->embed.id_scales, op->embed.ids_per_token * width);
    add_vector (layout, op->embed.bias, width);
    add_vector (layout, op->embed.positions, op->embed.position_count * width);
    break;
  case RLX_OP_NORM:
  case RLX_OP_TIME_NORM:
    add_norm (layout, &op->norm, width);
    break;
  case RLX_OP_LINEAR:
    add_norm (layout, &op->linear.norm, op->input.width);
    add_products (layout, index, &op->linear);
    break;
  case RLX_OP_RWKV7:
    add_norm (layout, &op->rwkv7.norm, width);
    add_vector (layout, op->rwkv7.erase_scale, width);
    add_vector (layout, op->rwkv7.rate_mix, width);
    add_vector (layout, op->rwkv7.bonus, width);
    break;
  case RLX_OP_ATTENTION:
    add_vector (layout, op->attention.bias,
                op->attention.heads.queries * (2 * (gsize) op->attention.bias_reach + 1));
    break;
  case RLX_OP_ROPE:
    add_norm (layout, &op->rope.query_norm, op->rope.heads.size);
    add_norm (layout, &op->rope.key_norm, op->rope.heads.size);
    add_vector (layout, op->rope.table, (gsize) plan->most_tokens * op->rope.rotary_dims);
    break;
  case RLX_OP_GLA:
    add_norm (layout, &op->gla.norm, width / op->gla.heads);
    break;
  case RLX_OP_DEPTHWISE:
    add_vector (layout, op->depthwise.weights,
                width * op->depthwise.taps * op->depthwise.band_taps);
    add_vector (layout, op->depthwise.bias, width);
    break;
  case RLX_OP_SCORES:
  case RLX_OP_KEEP:
  case RLX_OP_FEATURES:
  case RLX_OP_SAMPLE:
  case RLX_OP_POOL:
    break;
  }
}

static void
write_piece (const RlxVkPiece *piece, guint8 *bytes, float *constants)
{
  const RlxFormat *format = piece->format;
  gsize stride = row_bytes (piece->matrix, format),
        size = rlx_format_bytes (format, piece->matrix->columns);
  g_autofree float *values = g_new (float, piece->matrix->columns);

  for (guint line = piece->first_row; line < piece->first_row + piece->rows;
       line++, bytes += stride) {
    const RlxMatrix *matrix = piece->odd_rows && line % 2 ? piece->odd_rows : piece->matrix;
    guint row = piece->odd_rows ? line / 2 : line;
    memset (bytes + size, 0, stride - size);
    float scale = piece->linear ? rlx_linear_read_row (piece->linear, matrix, row, values, bytes)
                                : rlx_format_read_row (format, matrix, row, values, bytes);
    rlx_matrix_release_behind (matrix, row);
    if (piece->scales)
      constants[piece->scales + line - piece->first_row] = scale;
  }
}

typedef struct {
  const Layout *layout;
  guint8 *bytes;
} Filling;

static void
fill_piece (gconstpointer data, guint index)
{
  const Filling *filling = data;
  const Layout *layout = filling->layout;
  const RlxVkPiece *piece = rlx_vk_piece (layout->weights, index);
  if (piece->arena == layout->arena && !piece->is_shared && !rlx_is_cancelled (layout->cancelled))
    write_piece (piece,
                 filling->bytes + (gsize) piece->offset * rlx_format_bits (piece->format) / 8,
                 &g_array_index (layout->constants, float, 0));
}

static void
fill_arena (guint8 *bytes, gconstpointer data)
{
  Filling filling = { .layout = data };
  filling.bytes = bytes;
  rlx_threads_run_once (0, fill_piece, &filling, filling.layout->weights->pieces->len);
}

static void
fill_constants (guint8 *bytes, gconstpointer data)
{
  const GArray *constants = data;
  memcpy (bytes, constants->data, constants->len * sizeof (float));
}

gboolean
rlx_vk_weights_load (RlxVkWeights *weights, const RlxVkContext *context, const RlxPlan *plan,
                     const RlxLoading *loading, GError **error)
{
  *weights = (RlxVkWeights){
    .context = context,
    .pieces = g_array_new (FALSE, TRUE, sizeof (RlxVkPiece)),
    .arenas = g_array_new (FALSE, TRUE, sizeof (RlxVkBuffer)),
    .offsets = g_hash_table_new (NULL, NULL),
  };
  g_autoptr (GArray) arena_sizes = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (gsize)), 1);
  g_autoptr (GArray) constants = g_array_new (FALSE, TRUE, sizeof (float));
  Layout layout = { weights, arena_sizes, constants, 0, loading->cancelled };

  place_matrices (&layout, plan);
  add_zeros (&layout, weights->pieces->len * sizeof (RlxVkProduct) / sizeof (float));
  for (guint i = 0; i < plan->ops->len; i++)
    add_constants (&layout, plan, i);

  g_array_set_size (weights->arenas, arena_sizes->len);
  for (; layout.arena < arena_sizes->len; layout.arena++)
    if (!rlx_vk_buffer_upload (context, &g_array_index (weights->arenas, RlxVkBuffer, layout.arena),
                               g_array_index (arena_sizes, gsize, layout.arena), fill_arena,
                               &layout, loading, error))
      return FALSE;
  return rlx_vk_buffer_upload (context, &weights->constants, constants->len * sizeof (float),
                               fill_constants, constants, loading, error);
}

void
rlx_vk_weights_clear (RlxVkWeights *weights)
{
  for (guint i = 0; i < weights->arenas->len; i++)
    rlx_vk_buffer_clear (weights->context, &g_array_index (weights->arenas, RlxVkBuffer, i));
  rlx_vk_buffer_clear (weights->context, &weights->constants);
  g_array_unref (weights->arenas);
  g_array_unref (weights->pieces);
  g_hash_table_unref (weights->offsets);
}

gsize
rlx_vk_weights_size (const RlxVkWeights *weights)
{
  gsize size = weights->constants.size;
  for (guint i = 0; i < weights->arenas->len; i++)
    size += g_array_index (weights->arenas, RlxVkBuffer, i).size;
  return size;
}

guint32
rlx_vk_weights_offset (const RlxVkWeights *weights, const float *vector)
{
  return vector ? GPOINTER_TO_UINT (g_hash_table_lookup (weights->offsets, vector)) : RLX_VK_NONE;
}

void
rlx_vk_weights_find (const RlxVkWeights *weights, guint op, guint *first, guint *end)
{
  for (*first = 0; *first < weights->pieces->len && rlx_vk_piece (weights, *first)->op < op;)
    (*first)++;
  for (*end = *first; *end < weights->pieces->len && rlx_vk_piece (weights, *end)->op == op;)
    (*end)++;
}

gboolean
rlx_vk_weights_join (const RlxVkWeights *weights, guint first, guint end, RlxVkProduct *joined)
{
  const RlxVkPiece *lead = rlx_vk_piece (weights, first);
  gsize stride = row_bytes (lead->matrix, lead->format) * 8 / rlx_format_bits (lead->format);
  *joined = lead->product;
  for (guint i = first + 1; i < end; i++) {
    const RlxVkPiece *piece = rlx_vk_piece (weights, i);
    const RlxVkProduct *next = &piece->product;
    if (piece->arena != lead->arena || next->weights != joined->weights + joined->columns * stride
        || next->depth != joined->depth || next->source_column != joined->source_column
        || next->block != joined->block || next->activation != joined->activation
        || (next->scales && next->scales != joined->scales + joined->columns))
      return FALSE;
    joined->columns += next->columns;
  }
  return joined->columns <= MOST_PRODUCT_ROWS;
}
