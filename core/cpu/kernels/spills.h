/* Prepares a row for exact int8 products on x86 without VNNI, whose instruction for bytes has only
 * 16 bits for a sum.
 *
 * Weights are stored plus 128, as one side must be unsigned. A run is one, two or four groups of
 * four inputs. An output has two 16-bit sums for each run: one for the first two inputs of every
 * group, and one for the others. Such a sum is exact for any weights if its positive inputs add up
 * to at most 128, and its negative ones to at least -128.
 *
 * Nearly all inputs keep to that. The few that do not are spilled: they become 0, and their
 * products are added afterwards.
 */
#pragma once

#include "cpu/kernels/rows.h"

#define WEIGHT_OFFSET 128
#define MOST_TOTAL 128
/* Longer runs take less work, but only rows of smaller values have few spills in them. */
#define MOST_MEAN_FOR_TWO_GROUPS 24
#define MOST_MEAN_FOR_FOUR_GROUPS 14
/* With those means, at most half of a row's inputs can spill. */
#define QUANTIZED_SIZE 4

G_STATIC_ASSERT (RLX_INT8_BLOCK == sizeof (__m128i));

typedef struct {
  guint32 place : 24;
  gint32 value : 8;
} Spill;

/* These follow a row's values. */
typedef struct {
  guint32 run;  /* in groups; any shorter run is exact too */
  gint32 start; /* takes back the weights' offset */
  guint32 count;
  Spill spills[];
} Spills;

INLINE gsize
spills_offset (gsize depth)
{
  return rlx_round_up (depth, RLX_INT8_BLOCK);
}

INLINE __m128i
load_block (const gint8 *values)
{
  return _mm_loadu_si128 ((const void *) values);
}

INLINE __m128i
sum_pairs (__m128i bytes)
{
  return _mm_maddubs_epi16 (_mm_set1_epi8 (1), bytes);
}

/* Every group gets the two sums of its run. */
INLINE __m128i
sum_runs (__m128i pairs, gsize run)
{
  if (run >= 2)
    pairs = _mm_add_epi16 (pairs, _mm_shuffle_epi32 (pairs, _MM_SHUFFLE (2, 3, 0, 1)));
  if (run >= 4)
    pairs = _mm_add_epi16 (pairs, _mm_shuffle_epi32 (pairs, _MM_SHUFFLE (1, 0, 3, 2)));
  return pairs;
}

/* Chooses the run, and has no spills yet. */
INLINE void
survey_row (const gint8 *values, gsize count, Spills *spills)
{
  const __m128i zero = _mm_setzero_si128 ();
  __m128i magnitudes = zero, raised = zero;
  for (gsize k = 0; k < count; k += RLX_INT8_BLOCK) {
    magnitudes += _mm_sad_epu8 (_mm_abs_epi8 (load_block (values + k)), zero);
    raised += _mm_sad_epu8 (load_block (values + k) ^ _mm_set1_epi8 (G_MININT8), zero);
  }
  gsize magnitude = magnitudes[0] + magnitudes[1];
  gint64 total = raised[0] + raised[1] + G_MININT8 * (gint64) spills_offset (count);
  *spills = (Spills){ .run = 1, .start = (gint32) (-WEIGHT_OFFSET * total) };
  if (magnitude <= MOST_MEAN_FOR_FOUR_GROUPS * count)
    spills->run = 4;
  else if (magnitude <= MOST_MEAN_FOR_TWO_GROUPS * count)
    spills->run = 2;
}

INLINE __m128i
keep_excess (__m128i magnitudes, gsize run)
{
  __m128i totals = sum_runs (sum_pairs (magnitudes), run);
  return magnitudes & _mm_cmpgt_epi16 (totals, _mm_set1_epi16 (MOST_TOTAL));
}

/* The magnitudes of the inputs whose total is past its limit, and 0 for the others. */
INLINE __m128i
find_excess (__m128i block, gsize run)
{
  __m128i positive = _mm_max_epi8 (block, _mm_setzero_si128 ());
  return keep_excess (positive, run) | keep_excess (_mm_sub_epi8 (positive, block), run);
}

/* Spills the largest of the inputs that are in excess, until none is. */
INLINE void
spill_block (gint8 *values, gsize first, gsize run, Spills *spills)
{
  const __m128i places = _mm_setr_epi8 (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __m128i block = load_block (values + first), excess = find_excess (block, run);
  do {
    __m128i best = _mm_minpos_epu16 (
        _mm_min_epu16 (_mm_unpacklo_epi8 (places, ~excess), _mm_unpackhi_epi8 (places, ~excess)));
    gsize place = first + (guint8) best[0];
    spills->spills[spills->count++] = (Spill){ place, values[place] };
    block &= ~_mm_cmpeq_epi8 (places, _mm_broadcastb_epi8 (best));
    excess = find_excess (block, run);
  } while (!_mm_testz_si128 (excess, excess));
  memcpy (values + first, &block, sizeof block);
}

/* Blocks are marked 64 at a time, as a branch for each would often be mispredicted. */
INLINE void
spill_row (gint8 *values, gsize count, Spills *spills)
{
  const gsize span = (gsize) 64 * RLX_INT8_BLOCK, run = spills->run;
  for (gsize first = 0; first < count; first += span) {
    guint64 marks = 0;
    for (gsize k = 0; k < MIN (span, count - first); k += RLX_INT8_BLOCK) {
      __m128i excess = find_excess (load_block (values + first + k), run);
      marks |= (guint64) !_mm_testz_si128 (excess, excess) << k / RLX_INT8_BLOCK;
    }
    for (; marks; marks &= marks - 1)
      spill_block (values, first + (gsize) __builtin_ctzll (marks) * RLX_INT8_BLOCK, run, spills);
  }
}

static float
quantize_for_int8 (const float *x, void *bytes, gsize count)
{
  float scale = quantize (x, bytes, count);
  gint8 *values = bytes;
  Spills *spills = (Spills *) (values + spills_offset (count));
  survey_row (values, count, spills);
  spill_row (values, count, spills);
  return scale;
}
