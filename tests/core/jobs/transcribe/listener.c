/* Which words the listener keeps, of those that a made-up recogniser hears. */
#include "jobs/transcribe/listener.h"

#include "support/testing.h"

typedef struct {
  const char *heard;
  float confidence, doubt;
  gboolean echoes;
  const char *kept;
} Case;

static const Case *now;

static void
begin (RlxRecognizer *self, gint64 position)
{
  self->due = self->limit = G_MAXINT32;
  self->settled = self->needed = position;
  self->echoes = now->echoes;
}

static gboolean
step (RlxRecognizer *self, G_GNUC_UNUSED gint64 end, G_GNUC_UNUSED gboolean is_last,
      G_GNUC_UNUSED GError **error)
{
  g_auto (GStrv) texts = g_strsplit (now->heard, " ", -1);
  for (gint64 i = 0; texts[i]; i++) {
    RlxHeardWord word = { .text = g_strdup (texts[i]),
                          .start = i * RLX_FRAME,
                          .end = (i + 1) * RLX_FRAME,
                          .confidence = now->confidence,
                          .doubt = now->doubt };
    g_array_append_val (self->words, word);
  }
  return TRUE;
}

static char *
kept_words (float least_confidence)
{
  static const RlxRecognizerClass klass = { sizeof (RlxRecognizer), begin, step, NULL, NULL };
  static float samples[RLX_SAMPLE_RATE];
  RlxListener listener;
  rlx_listener_init (&listener, &klass);
  listener.recognizer->least_confidence = least_confidence;
  RlxSound sound = { .samples = samples, .count = G_N_ELEMENTS (samples) };
  g_assert_true (rlx_listener_push (&listener, &sound, NULL));
  g_assert_true (rlx_listener_finish (&listener, NULL));
  GString *kept = g_string_new (NULL);
  for (const GList *link = listener.results.head; link; link = link->next)
    g_string_append_printf (kept, "%s ", ((RlxResult *) link->data)->text);
  rlx_listener_clear (&listener);
  return g_strchomp (g_string_free (kept, FALSE));
}

static void
what_noise_gives_is_dropped_unless_every_word_is_wanted (void)
{
  static const Case cases[] = {
    { "Yeah.", 0.55F, 0, FALSE, "" },
    { "Yeah.", 0.9F, 0, FALSE, "Yeah." },
    { "Yeah, right.", 0.55F, 0, TRUE, "Yeah, right." },
    { "Yeah, yeah.", 0.55F, 0, FALSE, "Yeah, yeah." },
    { "Yeah, yeah.", 0.55F, 0, TRUE, "" },
    { "Are you there?", 0.9F, 1, FALSE, "" },
    { "Aaaah!", 0.99F, 0, FALSE, "" },
    { "Аааа", 0.99F, 0, FALSE, "" },
    { "It was soooo good.", 0.9F, 0, FALSE, "It was soooo good." },
    { "Schifffahrt", 0.9F, 0, FALSE, "Schifffahrt" },
    { "10000", 0.9F, 0, FALSE, "10000" },
  };
  for (now = cases; now < cases + G_N_ELEMENTS (cases); now++) {
    g_autofree char *kept = kept_words (0.4F), *every = kept_words (0);
    g_assert_cmpstr (kept, ==, now->kept);
    g_assert_cmpstr (every, ==, now->heard);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (what_noise_gives_is_dropped_unless_every_word_is_wanted);
  return g_test_run ();
}
