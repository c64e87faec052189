/* Takes sound through Parakeet's stem and encoder. */
#include <math.h>
#include <string.h>

#include "models/model.h"

#define FRAMES RLX_PARAKEET_FRAMES_A_TOKEN
#define MOST_BINS 256
/* The stem has hundreds of rows a token, so it takes a chunk in pieces. */
#define LEAST_PIECE 16
#define MOST_PIECE 128

/* The model's own floor would drown very quiet sound, which is therefore taken as if louder. */
static float
floor_of (const float *powers, gsize count)
{
  float loudest = 1e-12F;
  for (gsize i = 0; i < count; i++)
    loudest = MAX (loudest, powers[i]);
  return 0x1p-24F * MIN (1, 100 * loudest);
}

void
rlx_parakeet_standardize (const float *powers, gsize frames, gsize bins, gsize wanted,
                          float *features)
{
  double sums[MOST_BINS] = { 0 }, squares[MOST_BINS] = { 0 };
  float least = floor_of (powers, frames * bins);
  for (gsize frame = 0; frame < frames; frame++)
    for (gsize bin = 0; bin < bins; bin++) {
      float value = logf (powers[frame * bins + bin] + least);
      sums[bin] += value;
      squares[bin] += (double) value * value;
      if (frame + wanted >= frames)
        features[(frame + wanted - frames) * bins + bin] = value;
    }
  for (gsize bin = 0; bin < bins; bin++) {
    double mean = sums[bin] / (double) frames;
    double variance = MAX (squares[bin] - mean * sums[bin], 0) / (double) (frames - 1);
    float factor = (float) (1 / (sqrt (variance) + 1e-5));
    for (gsize frame = 0; frame < wanted; frame++)
      features[frame * bins + bin] = (features[frame * bins + bin] - (float) mean) * factor;
  }
}

/* The first convolution's input: 3 by 3 values around every other bin of every other frame. */
static void
cut_patches (const float *features, gsize frames, gsize bins, float *patches)
{
  memset (patches, 0, frames / 2 * (bins / 2) * RLX_PARAKEET_PATCH * sizeof (float));
  for (gsize frame = 0; frame < frames; frame += 2)
    for (gsize bin = 0; bin < bins; bin += 2, patches += RLX_PARAKEET_PATCH)
      for (gsize i = frame ? 0 : 1; i < 3; i++)
        for (gsize j = bin ? 0 : 1; j < 3; j++)
          patches[3 * i + j] = features[(frame + i - 1) * bins + bin + j - 1];
}

/* A token also depends on the frames of the one before it, which each piece therefore opens with.
 */
static gboolean
run_stem (const RlxModel *model, RlxStream *stream, const RlxParakeetChunk *chunk, float *rows,
          GError **error)
{
  gsize bins = model->front_end.mel_bins, width = model->plan->input_size;
  gsize piece = CLAMP (rlx_batch_tokens (model->loaded) / 8, LEAST_PIECE, MOST_PIECE);
  g_autofree float *patches =
      g_new (float, (piece + 1) * rlx_plan_part (model->plan, RLX_PARAKEET_STEM)->input_size);
  g_autofree float *result = g_new (float, (piece + 1) * width);
  for (gsize done = 0; done < chunk->tokens; done += piece) {
    gsize lead = done || chunk->has_lead, count = MIN (piece, chunk->tokens - done);
    guint length = lead + count;
    cut_patches (chunk->features + (done + !!chunk->has_lead - lead) * FRAMES * bins,
                 (gsize) length * FRAMES, bins, patches);
    RlxWork work = { .input = patches,
                     .lengths = &length,
                     .sequence_count = 1,
                     .result = result,
                     .profile = chunk->profile,
                     .part = RLX_PARAKEET_STEM };
    if (!rlx_stream_run (stream, &work, error))
      return FALSE;
    memcpy (rows + done * width, result + lead * width, count * width * sizeof (float));
  }
  return TRUE;
}

float *
rlx_parakeet_encode (const RlxModel *model, RlxStream *stream, const RlxParakeetChunk *chunk,
                     GError **error)
{
  gsize values = (gsize) chunk->tokens * rlx_plan_result (model->plan).width;
  g_autofree float *tokens = g_new (float, (gsize) chunk->tokens * model->plan->input_size);
  g_autofree float *rows = g_new (float, values);
  RlxWork work = { .input = tokens,
                   .lengths = &chunk->tokens,
                   .extents = &chunk->kept,
                   .sequence_count = 1,
                   .result = rows,
                   .profile = chunk->profile };
  if (!run_stem (model, stream, chunk, tokens, error))
    return NULL;
  if (!rlx_stream_run (stream, &work, error))
    return NULL;
  if (!model->has_random_weights && !rlx_model_require_numbers (model, rows, values, error))
    return NULL;
  return g_steal_pointer (&rows);
}
