#include "jobs/transcribe/choice.h"

#include "jobs/transcribe/whisper-pass.h"
#include "runtime/model.h"

#define PARAKEET_ENGLISH "nvidia/parakeet-ctc-0.6b"
#define PARAKEET_EUROPEAN "nvidia/parakeet-tdt-0.6b-v3"
#define WHISPER "openai/whisper-base"

/* Its card lists them, but none of its files does. */
static const char *const european[] = { "bg", "cs", "da", "de", "el", "en", "es", "et", "fi",
                                        "fr", "hr", "hu", "it", "lt", "lv", "mt", "nl", "pl",
                                        "pt", "ro", "ru", "sk", "sl", "sv", "uk", NULL };

static const char *const smallest_first[] = { WHISPER, RLX_DEFAULT_TRANSCRIPTION_MODEL,
                                              PARAKEET_ENGLISH, PARAKEET_EUROPEAN };

static GPtrArray *
list_candidates (const RlxSpeechWish *wish)
{
  GPtrArray *names = g_ptr_array_new ();
  if (wish->translates) {
    g_ptr_array_add (names, WHISPER);
    return names;
  }
  if (!g_strcmp0 (wish->language, "en")) {
    g_ptr_array_add (names, PARAKEET_ENGLISH);
    g_ptr_array_add (names, RLX_DEFAULT_TRANSCRIPTION_MODEL);
    g_ptr_array_add (names, PARAKEET_EUROPEAN);
    g_ptr_array_add (names, WHISPER);
    return names;
  }
  if (!wish->language || g_strv_contains (european, wish->language))
    g_ptr_array_add (names, PARAKEET_EUROPEAN);
  g_ptr_array_add (names, WHISPER);
  g_ptr_array_add (names, RLX_DEFAULT_TRANSCRIPTION_MODEL);
  return names;
}

static gboolean
is_cached (const char *name)
{
  g_autofree char *folder = rlx_model_locate (name, NULL);
  return folder != NULL;
}

const char *
rlx_choose_speech_model (const RlxSpeechWish *wish, const RlxOptions *options, const char **reason,
                         GError **error)
{
  g_autoptr (GPtrArray) names = list_candidates (wish);
  *reason = "the best for this language that is cached and fits in memory";
  for (guint i = 0; i < names->len; i++)
    if (is_cached (names->pdata[i]) && rlx_model_fits (names->pdata[i], options))
      return names->pdata[i];

  /* Free memory is only an estimate, so the smallest is tried all the same. */
  *reason = "the smallest for this language that is cached, as none seems to fit in memory";
  for (gsize i = 0; i < G_N_ELEMENTS (smallest_first); i++)
    if (g_ptr_array_find_with_equal_func (names, smallest_first[i], g_str_equal, NULL)
        && is_cached (smallest_first[i]))
      return smallest_first[i];
  g_autofree char *folder = rlx_model_locate (names->pdata[0], error);
  return folder ? names->pdata[0] : NULL;
}

gboolean
rlx_knows_only_english (const RlxModel *model)
{
  if (model->task == RLX_TASK_TRANSCRIBE_WHISPER)
    return !model->whisper.languages->len;
  return g_str_equal (model->name, PARAKEET_ENGLISH)
         || g_str_equal (model->name, RLX_DEFAULT_TRANSCRIPTION_MODEL);
}

gboolean
rlx_require_speech_wish (const RlxModel *model, const RlxSpeechWish *wish, GError **error)
{
  gboolean is_multilingual_whisper =
      model->task == RLX_TASK_TRANSCRIBE_WHISPER && model->whisper.languages->len;
  if (wish->translates && !is_multilingual_whisper)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "model \"%s\" cannot translate; choose a Whisper such as " WHISPER,
                     model->name);
  if (!wish->language)
    return TRUE;
  if (is_multilingual_whisper && !rlx_whisper_language (&model->whisper, wish->language)) {
    g_autoptr (GString) codes = g_string_new ("auto");
    for (guint i = 0; i < model->whisper.languages->len; i++)
      g_string_append_printf (codes, ", %s",
                              g_array_index (model->whisper.languages, RlxWhisperLanguage, i).code);
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "model \"%s\" has no language \"%s\"; set language-code to one of %s",
                     model->name, wish->language, codes->str);
  }
  if (g_str_equal (model->name, PARAKEET_EUROPEAN) && !g_strv_contains (european, wish->language))
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "model \"%s\" has no language \"%s\"; choose a Whisper such as " WHISPER,
                     model->name, wish->language);
  return TRUE;
}
