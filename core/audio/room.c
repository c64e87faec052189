#include "audio/room.h"

#include <stdlib.h>

#include "audio/queue.h"

#define FRAME ((gssize) 20 * RLX_SAMPLES_A_MILLISECOND)

/* In decibels: what is this near to the peak is a vowel, and this far above the room a consonant.
 */
#define BELOW_PEAK 12
#define ABOVE_ROOM 6
/* In frames. Less than the first beside the vowels may be all consonant, and no room. */
#define LEAST_ROOM 15
#define LONGEST_HUSH 5

static int
ascending (const void *left, const void *right)
{
  float a = *(const float *) left, b = *(const float *) right;
  return (a > b) - (a < b);
}

/* How many frames belong to the word, of those that lead away from its outermost vowel. */
static gssize
count_consonant (const float *vowel, gssize direction, gssize count)
{
  if (count < LEAST_ROOM)
    return count;
  g_autofree float *sorted =
      g_memdup2 (direction > 0 ? vowel + 1 : vowel - count, count * sizeof *vowel);
  qsort (sorted, count, sizeof *sorted, ascending);
  float room = sorted[count / 3];
  gssize kept = 0;
  for (gssize i = 1; i <= count && i <= kept + LONGEST_HUSH + 1; i++)
    if (vowel[i * direction] > room + ABOVE_ROOM)
      kept = i;
  return kept;
}

RlxSound
rlx_trim_room (const RlxSound *sound)
{
  gssize count = (gssize) sound->count / FRAME;
  RlxSound trimmed = { sound->samples, sound->count, RLX_NO_TIME, RLX_NO_TIME, FALSE };
  if (count < 1)
    return trimmed;
  g_autofree float *levels = g_new (float, count);
  float peak = -G_MAXFLOAT;
  for (gssize i = 0; i < count; i++) {
    levels[i] = rlx_sound_level (sound->samples + i * FRAME, FRAME);
    peak = MAX (peak, levels[i]);
  }
  gssize first = 0, last = count - 1;
  while (first < last && levels[first] < peak - BELOW_PEAK)
    first++;
  while (first < last && levels[last] < peak - BELOW_PEAK)
    last--;
  first -= count_consonant (levels + first, -1, first);
  last += count_consonant (levels + last, 1, count - 1 - last);
  trimmed.samples += first * FRAME;
  trimmed.count = (last + 1 < count ? (gsize) (last + 1) * FRAME : sound->count) - first * FRAME;
  return trimmed;
}
