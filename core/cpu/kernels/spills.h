/* Prepares a row for exact int8 products on x86 without VNNI, whose instruction for bytes has only
 * 16 bits for a sum.
 *
 * Weights are stored plus 128, as one side must be unsigned. Of each run of inputs, an output has
 * two 16-bit sums: one for the first two of every four inputs, and one for the others. They are
 * exact for any weights, as long as
 *
 *   - two neighbouring inputs add up to at most 128 either way, or their products would saturate;
 *   - the magnitudes of a sum's inputs add up to at most 255, or it could wrap.
 *
 * Nearly all inputs keep to that. The few that do not are spilled: they become 0, and their
 * products are added afterwards.
 */
#pragma once

#include "cpu/kernels/rows.h"

#define WEIGHT_OFFSET 128
#define MOST_PAIR 128
#define MOST_MAGNITUDES 255
/* Long runs take less work, but only rows of mostly small values keep to the limits in them. */
#define SHORT_RUN 8
#define LONG_RUN 16
#define MOST_MEAN_FOR_LONG_RUNS 16
/* Room for three of every four inputs to spill, which is the most that can. */
#define QUANTIZED_SIZE 6

G_STATIC_ASSERT (LONG_RUN == RLX_INT8_BLOCK);

typedef struct {
  guint32 place : 24;
  gint32 value : 8;
} Spill;

/* A row has its values, then a Starts for each block of them, and then its Spills. Sums start at
 * what takes back the weights' offset. */
typedef struct {
  gint16 short_runs[2][2], long_run[2];
} Starts;

typedef struct {
  gboolean has_long_runs;
  gint32 start;
  guint32 count;
  Spill spills[];
} Spills;

INLINE gsize
starts_offset (gsize depth)
{
  return rlx_round_up (depth, LONG_RUN);
}

INLINE gsize
spills_offset (gsize depth)
{
  return starts_offset (depth) + starts_offset (depth) / LONG_RUN * sizeof (Starts);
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

/* Every 32 bits get the two sums of their run. */
INLINE __m128i
sum_runs (__m128i pairs, gboolean are_long)
{
  pairs = _mm_add_epi16 (pairs, _mm_shuffle_epi32 (pairs, _MM_SHUFFLE (2, 3, 0, 1)));
  if (are_long)
    pairs = _mm_add_epi16 (pairs, _mm_shuffle_epi32 (pairs, _MM_SHUFFLE (1, 0, 3, 2)));
  return pairs;
}

INLINE gboolean
suits_long_runs (const gint8 *values, gsize count)
{
  __m128i sums = _mm_setzero_si128 ();
  for (gsize k = 0; k < count; k += LONG_RUN)
    sums += _mm_sad_epu8 (_mm_abs_epi8 (load_block (values + k)), _mm_setzero_si128 ());
  return (gsize) (sums[0] + sums[1]) <= MOST_MEAN_FOR_LONG_RUNS * count;
}

/* A mask of the inputs whose pair or sum is past its limit. */
INLINE __m128i
find_excess (__m128i block, gboolean has_long_runs)
{
  __m128i pairs = _mm_abs_epi16 (sum_pairs (block));
  __m128i magnitudes = sum_runs (sum_pairs (_mm_abs_epi8 (block)), has_long_runs);
  return _mm_cmpgt_epi16 (pairs, _mm_set1_epi16 (MOST_PAIR))
         | _mm_cmpgt_epi16 (magnitudes, _mm_set1_epi16 (MOST_MAGNITUDES));
}

/* Spills the largest of the inputs that are in excess, until none is. */
INLINE void
spill_block (gint8 *values, gsize first, Spills *spills)
{
  const __m128i places = _mm_setr_epi8 (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __m128i block = load_block (values + first), excess = find_excess (block, spills->has_long_runs);
  do {
    __m128i ranks = ~(_mm_abs_epi8 (block) & excess);
    __m128i best = _mm_minpos_epu16 (
        _mm_min_epu16 (_mm_unpacklo_epi8 (places, ranks), _mm_unpackhi_epi8 (places, ranks)));
    gsize place = first + (guint8) best[0];
    spills->spills[spills->count++] = (Spill){ place, values[place] };
    spills->start -= WEIGHT_OFFSET * values[place];
    block &= ~_mm_cmpeq_epi8 (places, _mm_broadcastb_epi8 (best));
    excess = find_excess (block, spills->has_long_runs);
  } while (_mm_movemask_epi8 (excess));
  memcpy (values + first, &block, sizeof block);
}

/* Blocks are marked 64 at a time, as a branch for each would often be mispredicted. */
INLINE void
spill_row (gint8 *values, gsize count, Spills *spills)
{
  const gsize span = (gsize) 64 * LONG_RUN;
  for (gsize first = 0; first < count; first += span) {
    guint64 marks = 0;
    for (gsize k = 0; k < MIN (span, count - first); k += LONG_RUN) {
      __m128i excess = find_excess (load_block (values + first + k), spills->has_long_runs);
      marks |= (guint64) (_mm_movemask_epi8 (excess) != 0) << k / LONG_RUN;
    }
    for (; marks; marks &= marks - 1)
      spill_block (values, first + (gsize) __builtin_ctzll (marks) * LONG_RUN, spills);
  }
}

static float
quantize_for_int8 (const float *x, void *bytes, gsize count)
{
  float scale = quantize (x, bytes, count);
  gint8 *values = bytes;
  Spills *spills = (Spills *) (values + spills_offset (count));
  *spills = (Spills){ .has_long_runs = suits_long_runs (values, count) };
  spill_row (values, count, spills);

  Starts *starts = (Starts *) (values + starts_offset (count));
  for (gsize k = 0; k < count; k += LONG_RUN, starts++) {
    __m128i pairs =
        _mm_mullo_epi16 (sum_pairs (load_block (values + k)), _mm_set1_epi16 (-WEIGHT_OFFSET));
    __m128i short_runs = _mm_shuffle_epi32 (sum_runs (pairs, FALSE), _MM_SHUFFLE (2, 0, 2, 0));
    __m128i long_run = sum_runs (pairs, TRUE);
    memcpy (starts->short_runs, &short_runs, sizeof starts->short_runs);
    memcpy (starts->long_run, &long_run, sizeof starts->long_run);
  }
  return scale;
}
