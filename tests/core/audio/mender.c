#include "audio/mender.h"

#include <math.h>

#include "support/testing.h"

#define MS G_GINT64_CONSTANT (1000000)
#define PACKET 320

/* How many samples were put before a packet of 20 ms. */
static gsize
filled_before (RlxMender *mender, gint64 start, gboolean follows_loss)
{
  static const float packet[PACKET] = { 0.5F };
  gboolean has_bad_samples = TRUE;
  g_assert_false (follows_loss ? rlx_mender_miss (mender, start)
                               : rlx_mender_breaks_at (mender, start));
  g_autoptr (RlxSound) sound = rlx_mender_mend (mender, packet, PACKET, start, &has_bad_samples);
  g_assert_false (has_bad_samples);
  g_assert_cmpint (sound->end, ==, start + 20 * MS);
  g_assert_cmpfloat (sound->samples[sound->count - PACKET], ==, 0.5F);
  return sound->count - PACKET;
}

static void
a_short_hole_is_filled_and_a_long_one_breaks (void)
{
  RlxMender mender = { 0 };
  g_assert_cmpuint (filled_before (&mender, 1000 * MS, TRUE), ==, 0);
  g_assert_cmpuint (filled_before (&mender, 1040 * MS, TRUE), ==, PACKET);
  g_assert_cmpuint (filled_before (&mender, 1360 * MS, FALSE), ==, 15 * (gsize) PACKET);
  g_assert_true (rlx_mender_breaks_at (&mender, 1900 * MS));
  g_assert_true (rlx_mender_breaks_at (&mender, 800 * MS));
  g_assert_true (rlx_mender_miss (&mender, 1900 * MS));
}

static void
jitter_adds_next_to_no_silence (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (gboolean is_flagged = FALSE; is_flagged <= TRUE; is_flagged++) {
    RlxMender mender = { 0 };
    gsize filled = 0;
    for (gint64 i = 10; i < 3010; i++)
      filled +=
          filled_before (&mender, (20 * i + g_rand_int_range (random, -30, 31)) * MS, is_flagged);
    g_assert_cmpuint (filled, <=, is_flagged ? 3000 * PACKET / 50 : 0);
  }
}

static void
only_bad_samples_are_replaced (void)
{
  float samples[] = { 0.25F, NAN, -1.5F, INFINITY, 1e30F, -1000, 1 };
  const float expected[] = { 0.25F, 0, -1.5F, 0, 0, 0, 1 };
  g_autoptr (RlxSound) clean =
      rlx_sound_clean (&(RlxSound){ .samples = samples, .count = G_N_ELEMENTS (samples) });
  g_assert_cmpmem (clean->samples, clean->count * sizeof (float), expected, sizeof expected);
}

static void
a_stream_that_is_loud_throughout_comes_through (void)
{
  float samples[RLX_SAMPLE_RATE];
  for (gsize i = 0; i < G_N_ELEMENTS (samples); i++)
    samples[i] = 20000 * sinf ((float) i / 10);
  g_autoptr (RlxSound) clean = rlx_mender_clean (
      &(RlxMender){ 0 }, &(RlxSound){ .samples = samples, .count = G_N_ELEMENTS (samples) });
  gsize changed = 0;
  for (gsize i = RLX_SAMPLE_RATE / 4; i < clean->count; i++)
    changed += clean->samples[i] != samples[i];
  g_assert_cmpuint (changed, ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_short_hole_is_filled_and_a_long_one_breaks);
  ADD_TEST (jitter_adds_next_to_no_silence);
  ADD_TEST (only_bad_samples_are_replaced);
  ADD_TEST (a_stream_that_is_loud_throughout_comes_through);
  return g_test_run ();
}
