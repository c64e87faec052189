#include "jobs/transcribe/alignment.h"

#include <math.h>
#include <string.h>

#include "models/logits.h"

/* All in frames. */
#define FURTHEST_FROM_PEAK 25
#define LONGEST_HUSH 10 /* within a word */

#define QUIET_DECIBELS 22  /* below a word's loudest frame */
#define SILENT_DECIBELS 35 /* below the sound nearby */

guint
rlx_add_attention_row (GArray *rows, const RlxModel *model, const float *scores, guint frames)
{
  guint heads = model->whisper.alignment_heads;
  g_autofree float *weights = g_new (float, frames);
  g_array_set_size (rows, rows->len + frames);
  float *row = memset (&g_array_index (rows, float, rows->len - frames), 0, frames * sizeof *row);
  for (guint head = 0; head < heads; head++, scores += model->plan->context) {
    float greatest = scores[rlx_likeliest (scores, frames)], sum = 0;
    for (guint i = 0; i < frames; i++) {
      weights[i] = scores[i] > greatest - 12 ? expf (scores[i] - greatest) : 0;
      sum += weights[i];
    }
    for (guint i = 0; i < frames; i++)
      row[i] += weights[i] / sum / (float) heads;
  }
  return rlx_likeliest (row, frames);
}

/* Dynamic time warping: gives the frames to the rows in order, so that they get the most attention.
 * Fills in each row's first frame. There must be a frame for each row. */
static void
warp (const float *weights, gsize count, gsize first, gsize frames, guint *starts)
{
  g_autofree float *totals = g_new (float, count);
  g_autofree guint8 *opens = g_new0 (guint8, count * frames);
  for (gsize row = 0; row < count; row++)
    totals[row] = row ? -G_MAXFLOAT : 0;
  for (gsize frame = first + 1; frame < frames; frame++) {
    for (gsize row = count; row--;) {
      opens[frame * count + row] = row && totals[row - 1] > totals[row];
      totals[row] = totals[row - opens[frame * count + row]] + weights[row * frames + frame];
    }
  }
  starts[0] = first;
  for (gsize frame = frames - 1, row = count - 1; row; frame--)
    if (opens[frame * count + row])
      starts[row--] = frame;
}

void
rlx_align_pieces (GArray *pieces, const GArray *rows, guint first_frame, guint frames,
                  gint64 window_start)
{
  const float *weights = &g_array_index (rows, float, 0);
  gsize count = MIN (rows->len / frames, pieces->len + 1);
  g_autofree guint *starts = g_new0 (guint, pieces->len + 2);
  if (!pieces->len)
    return;
  warp (weights, count, MIN (first_frame, frames - count), frames, starts);
  starts[count] = frames;
  for (gsize i = 0; i < pieces->len; i++) {
    gint64 start = starts[i], end = MAX (starts[i + 1], start + 1);
    gint64 peak = start + rlx_likeliest (weights + i * frames + start, end - start);
    RlxPiece *piece = &g_array_index (pieces, RlxPiece, i);
    piece->start = window_start + MAX (start, peak - FURTHEST_FROM_PEAK) * RLX_FRAME;
    piece->end = window_start + MIN (end, peak + FURTHEST_FROM_PEAK) * RLX_FRAME;
  }
}

static float
level_at (const RlxAudioQueue *queue, gint64 position)
{
  RlxSound sound = rlx_audio_queue_view (queue, position, position + RLX_FRAME);
  return rlx_sound_level (sound.samples, sound.count);
}

static float
loudest_in (const RlxAudioQueue *queue, gint64 start, gint64 end)
{
  float loudest = -G_MAXFLOAT;
  for (gint64 at = start; at + RLX_FRAME <= end; at += RLX_FRAME)
    loudest = fmaxf (loudest, level_at (queue, at));
  return loudest;
}

void
rlx_trim_word (RlxHeardWord *word, const RlxAudioQueue *queue, gint64 earliest, gint64 latest)
{
  gint64 origin = word->start, end = MIN (word->end, latest);
  gint64 wider_start = MAX (origin - FURTHEST_FROM_PEAK * RLX_FRAME, MIN (earliest, origin)),
         wider_end = MIN (end + FURTHEST_FROM_PEAK * RLX_FRAME, latest);
  if (loudest_in (queue, origin, end)
      < loudest_in (queue, wider_start, wider_end) - SILENT_DECIBELS) {
    origin = wider_start;
    end = wider_end;
  }
  gint64 frames = (end - origin) / RLX_FRAME;
  if (frames <= 1)
    return;
  g_autofree float *levels = g_new (float, frames);
  for (gint64 i = 0; i < frames; i++)
    levels[i] = level_at (queue, origin + i * RLX_FRAME);

  float least = levels[rlx_likeliest (levels, frames)] - QUIET_DECIBELS;
  for (gint64 i = 0, first = 0, last = -LONGEST_HUSH - 2, loud = 0, most = 0; i < frames; i++) {
    if (levels[i] < least)
      continue;
    if (i - last > LONGEST_HUSH + 1) {
      first = i;
      loud = 0;
    }
    last = i;
    if (++loud > most) {
      most = loud;
      word->start = origin + first * RLX_FRAME;
      word->end = origin + (last + 1) * RLX_FRAME;
    }
  }
}
