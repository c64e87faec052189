#include "models/transducer.h"

#include <math.h>
#include <string.h>

#include "models/logits.h"

/* A state has the prediction, and then for each layer its cell, and its last output's share of its
 * next four gates. All are in units of the LSTM's width. */
#define LAYER_UNITS 5

static gsize
width_of (const RlxModel *model)
{
  return rlx_plan_result (model->plan).width;
}

static gsize
state_bytes (const RlxModel *model)
{
  return (1 + LAYER_UNITS * (gsize) model->parakeet.lstm_layers) * width_of (model)
         * sizeof (float);
}

static float *
run_part (const RlxModel *model, RlxStream *stream, guint part, const void *input, GError **error)
{
  guint length = 1, width = rlx_plan_result (rlx_plan_part (model->plan, part)).width;
  g_autofree float *result = g_new (float, width);
  RlxWork work = {
    .input = input, .lengths = &length, .sequence_count = 1, .result = result, .part = part
  };
  if (!rlx_stream_run (stream, &work, error))
    return NULL;
  if (!rlx_model_require_numbers (model, result, width, error))
    return NULL;
  return g_steal_pointer (&result);
}

static float
sigmoid (float x)
{
  return 1 / (1 + expf (-x));
}

/* PyTorch's gates are in the order input, forget, candidate, output. */
static void
step_cell (const float *from_below, const float *from_before, gsize width, float *cell,
           float *output)
{
  for (gsize i = 0; i < width; i++) {
    float gates[4];
    for (gsize gate = 0; gate < 4; gate++)
      gates[gate] = from_below[gate * width + i] + from_before[gate * width + i];
    cell[i] = sigmoid (gates[1]) * cell[i] + sigmoid (gates[0]) * tanhf (gates[2]);
    output[i] = sigmoid (gates[3]) * tanhf (cell[i]);
  }
}

GBytes *
rlx_transducer_add (const RlxModel *model, RlxStream *stream, GBytes *state, guint32 token,
                    GError **error)
{
  gsize width = width_of (model);
  g_autofree float *next = g_memdup2 (g_bytes_get_data (state, NULL), state_bytes (model));
  g_autofree float *output = g_new (float, width);
  g_autofree float *result = run_part (model, stream, RLX_PARAKEET_EMBEDDING, &token, error);
  if (!result)
    return NULL;
  const float *from_below = result;
  for (gsize layer = 0; layer < model->parakeet.lstm_layers; layer++) {
    float *cell = next + (1 + LAYER_UNITS * layer) * width;
    step_cell (from_below, cell + width, width, cell, output);
    g_free (result);
    result = run_part (model, stream, RLX_PARAKEET_LSTM + layer, output, error);
    if (!result)
      return NULL;
    memcpy (cell + width, result, 4 * width * sizeof (float));
    from_below = result + 4 * width;
  }
  memcpy (next, from_below, width * sizeof (float));
  return g_bytes_new_take (g_steal_pointer (&next), state_bytes (model));
}

GBytes *
rlx_transducer_start (const RlxModel *model, RlxStream *stream, GError **error)
{
  gsize width = width_of (model);
  float *values = g_malloc0 (state_bytes (model));
  g_autoptr (GBytes) empty = g_bytes_new_take (values, state_bytes (model));
  /* An output of zeros gives only the bias. */
  for (gsize layer = 0; layer < model->parakeet.lstm_layers; layer++) {
    const RlxOp *op = rlx_plan_op (rlx_plan_part (model->plan, RLX_PARAKEET_LSTM + layer), 1);
    memcpy (values + (2 + LAYER_UNITS * layer) * width, op->linear.products[0].bias,
            4 * width * sizeof (float));
  }
  return rlx_transducer_add (model, stream, empty, model->parakeet.blank, error);
}

gboolean
rlx_transducer_choose (const RlxModel *model, RlxStream *stream, GBytes *state, const float *frame,
                       RlxTransducerChoice *choice, GError **error)
{
  const RlxParakeet *head = &model->parakeet;
  const float *prediction = g_bytes_get_data (state, NULL);
  g_autofree float *joined = g_new (float, width_of (model));
  for (gsize i = 0; i < width_of (model); i++)
    joined[i] = MAX (frame[i] + prediction[i], 0);
  g_autofree float *logits = run_part (model, stream, RLX_PARAKEET_JOINT, joined, error);
  if (!logits)
    return FALSE;

  choice->token = rlx_likeliest (logits, head->vocabulary);
  choice->probability = rlx_probability (logits, head->vocabulary, choice->token);
  choice->duration =
      head->durations[rlx_likeliest (logits + head->vocabulary, head->duration_count)];
  if (choice->token == head->blank)
    choice->duration = MAX (choice->duration, 1);
  return TRUE;
}
