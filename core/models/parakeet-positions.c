/* A conformer adds (q + v) p' to each score, where p is a projection of the sinusoids of how far
 * the key lies from the query. The plan's queries are q + u, so that is a product with the weights
 * p and the bias (v - u) p'. Neither depends on the sound, so both are worked out once, on the
 * device. */
#include <math.h>

#include "models/model.h"

#define DISTANCES (2 * RLX_PARAKEET_REACH + 1)

/* Row R is for a key that lies R - RLX_PARAKEET_REACH tokens after the query. */
static float *
make_sinusoids (gsize width)
{
  float *rows = g_new (float, DISTANCES *width);
  for (gsize column = 0; column < width; column += 2) {
    float frequency = powf (10000, -(float) column / (float) width);
    for (gsize row = 0; row < DISTANCES; row++) {
      float angle = (RLX_PARAKEET_REACH - (float) row) * frequency;
      rows[row * width + column] = sinf (angle);
      rows[row * width + column + 1] = cosf (angle);
    }
  }
  return rows;
}

static gboolean
project (const RlxModel *model, RlxProduct product, const RlxWork *work, GError **error)
{
  g_autoptr (RlxPlan) plan = rlx_plan_new (model->plan->format->unquantized);
  RlxFeaturesInput input = { product.weights.columns, 1, 0, DISTANCES };
  rlx_add_product (plan, rlx_plan_features (plan, &input), product, RLX_NO_TENSOR);
  rlx_plan_finish (plan);
  g_autoptr (RlxLoadedPlan) loaded = rlx_loaded_plan_new (model->runner, plan, NULL, error);
  if (!loaded)
    return FALSE;
  g_autoptr (RlxStream) stream = rlx_stream_new (loaded);
  return rlx_stream_run (stream, work, error);
}

/* Takes the head's columns of the keys, and returns where its weights end. */
static guint8 *
fill_head (RlxProduct *head, const RlxFormat *format, float *keys, gsize width,
           const float *offsets, guint8 *weights)
{
  gsize size = head->weights.columns, row_bytes = rlx_format_bytes (format, size);
  float scale = 1 / sqrtf ((float) size);
  head->weights.data = weights;
  head->weights.type = format->element;
  for (gsize row = 0; row < DISTANCES; row++) {
    float *key = keys + row * width + head->input_column;
    for (gsize i = 0; i < size; i++)
      key[i] *= scale;
    format->encode (key, weights + row * row_bytes, size);
    ((float *) head->bias)[row] = rlx_dot (key, offsets + head->input_column, size);
  }
  return weights + head->weights.rows * row_bytes;
}

gpointer
rlx_parakeet_fill_positions (RlxModel *model, GError **error)
{
  RlxCheckpoint *checkpoint = model->checkpoint;
  const RlxPlan *plan = model->plan;
  const RlxFormat *format = plan->format->unquantized;
  g_autoptr (GPtrArray) layers = g_ptr_array_new ();
  for (guint i = 1; i < plan->ops->len; i++)
    if (rlx_plan_op (plan, i)->kind == RLX_OP_ATTENTION)
      g_ptr_array_add (layers, &g_array_index (plan->ops, RlxOp, i - 1).linear);

  gsize width = plan->input_size;
  guint length = DISTANCES;
  g_autofree float *sinusoids = make_sinusoids (width);
  g_autofree float *keys = g_new (float, DISTANCES *width);
  g_autofree guint8 *weights = g_malloc0_n (
      layers->len * (gsize) rlx_bias_width (RLX_PARAKEET_REACH), rlx_format_bytes (format, width));
  RlxWork work = { .input = sinusoids, .lengths = &length, .sequence_count = 1, .result = keys };
  guint8 *next = weights;
  for (guint layer = 0; layer < layers->len; layer++) {
    rlx_checkpoint_enter (checkpoint, "encoder.layers.%u.self_attn.", layer);
    RlxProduct projection = rlx_read_product (checkpoint, "relative_k_proj", width, width);
    const float *u = rlx_checkpoint_vector (checkpoint, "bias_u", "", width);
    float *offsets = (float *) rlx_checkpoint_vector (checkpoint, "bias_v", "", width);
    if (!rlx_checkpoint_verify (checkpoint, error))
      return NULL;
    if (!project (model, projection, &work, error))
      return NULL;
    for (gsize i = 0; i < width; i++)
      offsets[i] -= u[i];
    RlxLinear *heads = layers->pdata[layer];
    for (guint head = 0; head < heads->product_count; head++)
      next = fill_head (&heads->products[head], format, keys, width, offsets, next);
  }
  return g_steal_pointer (&weights);
}
