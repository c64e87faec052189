#include "audio/room.h"

#include <math.h>
#include <string.h>

#include "support/testing.h"

#define FRAME ((gsize) RLX_SAMPLE_RATE / 50)
#define ROOM "55555555555555555555"

/* Each digit is a frame of noise, 4 dB louder than the digit below. */
static void
assert_trims (const char *before, const char *word, const char *after)
{
  g_autofree char *levels = g_strconcat (before, word, after, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gsize count = strlen (levels) * FRAME;
  g_autofree float *samples = g_new0 (float, count + 1);
  for (gsize i = 0; i < count; i++) {
    int decibels = 4 * (levels[i / FRAME] - '9');
    samples[i] = (float) (g_rand_double_range (random, -1, 1) * pow (10, decibels / 20.0));
  }
  RlxSound trimmed = rlx_trim_room (&(RlxSound){ .samples = samples, .count = count });
  g_assert_cmpuint (trimmed.samples - samples, ==, strlen (before) * FRAME);
  g_assert_cmpuint (trimmed.count, ==, strlen (word) * FRAME);
}

static void
a_loud_room_goes_from_both_ends (void)
{
  assert_trims (ROOM, "899833339998", ROOM);
}

static void
a_consonant_stays_even_after_a_hush (void)
{
  assert_trims ("11111111111111111111", "44499981114444", "1111111111441111111111111");
}

static void
a_recording_with_no_room_stays_whole (void)
{
  assert_trims ("", "44444499984444444", "");
  assert_trims ("", ROOM, "");
  assert_trims ("", "9", "");
  assert_trims ("", "", "");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_loud_room_goes_from_both_ends);
  ADD_TEST (a_consonant_stays_even_after_a_hush);
  ADD_TEST (a_recording_with_no_room_stays_whole);
  return g_test_run ();
}
