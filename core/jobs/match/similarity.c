#include "jobs/match/similarity.h"

#include <math.h>

#include "base/common.h"

/* The cosines that score 0.5: 0.05 above the highest that unrelated audio reached with
 * whisper-tiny. docs/audio.md has the method. */
#define ALIGNED_LIMIT 0.7
#define MEAN_LIMIT 0.88
#define MOST_STRETCH 2.5

RlxSoundPrint *
rlx_sound_print_new (const float *rows, const float *background, guint frames, guint width,
                     gboolean is_whole)
{
  gsize size = (gsize) frames * width;
  RlxSoundPrint *print = g_malloc0 (sizeof (RlxSoundPrint) + (size + width) * sizeof (float));
  print->frames = frames;
  print->width = width;
  print->is_whole = is_whole;
  for (gsize start = 0; start < size; start += width) {
    for (gsize i = start; i < start + width; i++)
      print->rows[i] = rows[i] - background[i - start];
    rlx_normalize_vector (print->rows + start, width);
    for (gsize i = 0; i < width; i++)
      print->rows[size + i] += print->rows[start + i];
  }
  rlx_normalize_vector (print->rows + size, width);
  return print;
}

static float
cosine (const RlxSoundPrint *a, gsize a_row, const RlxSoundPrint *b, gsize b_row)
{
  return rlx_dot (a->rows + a_row * a->width, b->rows + b_row * b->width, a->width);
}

/* The mean cosine along the best alignment of their frames, by dynamic time warping. A step in both
 * counts twice, so all paths weigh the same. */
static double
aligned_cosine (const RlxSoundPrint *a, const RlxSoundPrint *b)
{
  g_autofree double *sums = g_new (double, b->frames + 1);
  for (guint j = 0; j <= b->frames; j++)
    sums[j] = j ? -G_MAXFLOAT : 0;
  for (guint i = 0; i < a->frames; i++) {
    double diagonal = sums[0];
    sums[0] = -G_MAXFLOAT;
    for (guint j = 1; j <= b->frames; j++) {
      double step = cosine (a, i, b, j - 1), above = sums[j], straight = MAX (above, sums[j - 1]);
      sums[j] = MAX (straight, diagonal + step) + step;
      diagonal = above;
    }
  }
  return sums[b->frames] / (a->frames + b->frames);
}

double
rlx_cosine_score (double cosine_value, double limit)
{
  return exp2 (-MAX (1 - cosine_value, 0) / (1 - limit));
}

double
rlx_sound_similarity (const RlxSoundPrint *a, const RlxSoundPrint *b)
{
  gboolean aligns = a->is_whole && b->is_whole && a->frames < MOST_STRETCH * b->frames
                    && b->frames < MOST_STRETCH * a->frames;
  return aligns ? rlx_cosine_score (aligned_cosine (a, b), ALIGNED_LIMIT)
                : rlx_cosine_score (cosine (a, a->frames, b, b->frames), MEAN_LIMIT);
}
