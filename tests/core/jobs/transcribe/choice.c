/* The choice of a speech model, with a made-up cache and made-up free memory. */
#include "jobs/transcribe/choice.h"

#include "runtime/model.h"
#include "support/testing.h"

#define CTC "nvidia/parakeet-ctc-0.6b"
#define TDT "nvidia/parakeet-tdt-0.6b-v3"
#define WHISPER "openai/whisper-base"
#define WAV2VEC2 "facebook/wav2vec2-base-960h"

typedef struct {
  const char *language;
  const char *cached[5], *fitting[5];
  const char *expected;
} Case;

static const Case *now;

__typeof__ (rlx_model_locate) __wrap_rlx_model_locate;
__typeof__ (rlx_model_fits) __wrap_rlx_model_fits;

char *
__wrap_rlx_model_locate (const char *name, G_GNUC_UNUSED GError **error)
{
  return g_strv_contains (now->cached, name) ? g_strdup (name) : NULL;
}

gboolean
__wrap_rlx_model_fits (const char *name, G_GNUC_UNUSED const RlxOptions *options)
{
  return g_strv_contains (now->fitting, name);
}

static void
with_little_memory_the_best_that_fits_is_chosen_or_else_the_smallest (void)
{
  static const Case cases[] = {
    { "en", { CTC, WAV2VEC2, TDT }, { WAV2VEC2 }, WAV2VEC2 },
    { "en", { TDT, WHISPER }, { WHISPER }, WHISPER },
    { "en", { WAV2VEC2, TDT }, { NULL }, WAV2VEC2 },
    { "en", { CTC, TDT }, { NULL }, CTC },
    { "de", { TDT, WHISPER, WAV2VEC2 }, { NULL }, WHISPER },
    { "de", { CTC, TDT }, { NULL }, TDT },
    { "ja", { CTC, TDT }, { NULL }, NULL },
  };
  for (now = cases; now < cases + G_N_ELEMENTS (cases); now++) {
    const char *reason = NULL;
    RlxSpeechWish wish = { .language = now->language };
    g_assert_cmpstr (rlx_choose_speech_model (&wish, NULL, &reason, NULL), ==, now->expected);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (with_little_memory_the_best_that_fits_is_chosen_or_else_the_smallest);
  return g_test_run ();
}
