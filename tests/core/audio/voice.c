#include "audio/voice.h"

#include <math.h>

#include "support/testing.h"

#define SECOND ((gsize) RLX_SAMPLE_RATE)
#define FRAME (SECOND / 50)

/* A second of silence, a second of a sawtooth at -31 dB, and a second of silence. */
static RlxVoice
find_sawtooth (float pitch, float least_level)
{
  g_autofree float *samples = g_new0 (float, 3 * SECOND);
  for (gsize i = SECOND; i < 2 * SECOND; i++)
    samples[i] = 0.1F * fmodf ((float) i * pitch / (float) SECOND, 1);
  return rlx_find_voice (samples, 3 * SECOND, least_level);
}

static void
low_and_high_voices_are_found_unless_they_are_faint (void)
{
  for (guint pitch = 80; pitch < 400; pitch += 37) {
    RlxVoice voice = find_sawtooth ((float) pitch, -50);
    g_assert_cmpuint (voice.start, ==, SECOND);
    g_assert_cmpuint (voice.end, <=, 2 * SECOND);
    g_assert_cmpuint (voice.length, >=, SECOND - 2 * FRAME);
    g_assert_cmpuint (find_sawtooth ((float) pitch, -25).length, ==, 0);
  }
}

static void
a_hiss_a_rumble_and_a_hum_have_no_voice (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree float *hiss = g_new0 (float, 3 * SECOND), *rumble = g_new0 (float, 3 * SECOND);
  g_autofree float *hum = g_new (float, 3 * SECOND);
  for (gsize i = SECOND; i < 3 * SECOND; i++) {
    hiss[i] = (float) g_rand_double_range (random, -0.1, 0.1);
    rumble[i] = 0.99F * rumble[i - 1] + hiss[i];
  }
  for (gsize i = 0; i < 3 * SECOND; i++)
    hum[i] = 0.1F * sinf ((float) i * 2 * (float) G_PI * 100 / (float) SECOND);
  g_assert_cmpuint (rlx_find_voice (hiss, 3 * SECOND, -50).length, ==, 0);
  g_assert_cmpuint (rlx_find_voice (rumble, 3 * SECOND, -50).length, ==, 0);
  g_assert_cmpuint (rlx_find_voice (hum, 3 * SECOND, -50).length, ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (low_and_high_voices_are_found_unless_they_are_faint);
  ADD_TEST (a_hiss_a_rumble_and_a_hum_have_no_voice);
  return g_test_run ();
}
