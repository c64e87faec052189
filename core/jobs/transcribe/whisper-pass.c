#include "jobs/transcribe/whisper-pass.h"

#include <string.h>

#include "jobs/transcribe/alignment.h"
#include "jobs/transcribe/whisper-search.h"
#include "models/logits.h"

/* A short or noisy window often seems to be in another language. */
#define SURE_OF_LANGUAGE 0.8F
#define ENOUGH_FOR_LANGUAGE (3 * RLX_SECOND_OF_SOUND)

const RlxWhisperLanguage *
rlx_whisper_language (const RlxWhisper *whisper, const char *code)
{
  for (guint i = 0; i < whisper->languages->len; i++)
    if (!g_strcmp0 (g_array_index (whisper->languages, RlxWhisperLanguage, i).code, code))
      return &g_array_index (whisper->languages, RlxWhisperLanguage, i);
  return NULL;
}

static void
choose_language (const RlxRecognizer *recognizer, RlxWhisperPass *pass, const float *logits)
{
  const RlxWhisper *whisper = &recognizer->model->whisper;
  const GArray *languages = whisper->languages;
  if (recognizer->language || !languages->len) {
    pass->language = rlx_whisper_language (whisper, recognizer->language);
    return;
  }
  g_autofree float *own = g_new (float, languages->len);
  for (guint i = 0; i < languages->len; i++)
    own[i] = logits[g_array_index (languages, RlxWhisperLanguage, i).token];
  guint best = rlx_likeliest (own, languages->len);
  if (!pass->language
      || (pass->end - pass->start >= ENOUGH_FOR_LANGUAGE
          && rlx_probability (own, languages->len, best) >= SURE_OF_LANGUAGE))
    pass->language = &g_array_index (languages, RlxWhisperLanguage, best);
}

/* Leaves the decoder about to write the token after the prefix, and says how many it was given. */
static gboolean
prompt (const RlxRecognizer *recognizer, RlxWhisperPass *pass, RlxWhisperStep *step, guint *given,
        GError **error)
{
  const RlxModel *model = recognizer->model;
  const RlxWhisper *whisper = &model->whisper;
  guint vocabulary = rlx_plan_input (rlx_plan_part (model->plan, RLX_WHISPER_DECODER))->table.rows;
  if (!rlx_whisper_decode (model, recognizer->stream, &whisper->start, 1, step, error))
    return FALSE;
  pass->doubt = rlx_probability (step->logits, vocabulary, whisper->no_speech);
  choose_language (recognizer, pass, step->logits);

  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  if (pass->language) {
    g_array_append_val (tokens, pass->language->token);
    g_array_append_vals (tokens,
                         recognizer->translates ? &whisper->translate : &whisper->transcribe, 1);
  }
  g_array_append_val (tokens, whisper->no_timestamps);
  g_array_append_vals (tokens, pass->prefix, pass->prefix_length);
  *given = 1 + tokens->len;
  return rlx_whisper_decode (model, recognizer->stream, &g_array_index (tokens, guint32, 0),
                             tokens->len, step, error);
}

static void
clear_word (gpointer data)
{
  RlxWhisperWord *word = data;
  g_free (word->heard.text);
  g_array_unref (word->tokens);
}

static gboolean
ends_sentence (const char *text)
{
  return *text && strchr (".?!", text[strlen (text) - 1]);
}

/* If the pieces were cut, the last of them lies at the horizon. */
static GArray *
make_words (const RlxRecognizer *recognizer, RlxWhisperPass *pass, const GArray *pieces,
            gboolean is_cut)
{
  g_autoptr (GArray) joined = rlx_join_pieces (recognizer->model->tokenizer, pieces);
  GArray *words = g_array_new (FALSE, FALSE, sizeof (RlxWhisperWord));
  g_array_set_clear_func (words, clear_word);
  const char *written = recognizer->translates || !pass->language ? "en" : pass->language->code;
  gint64 last_end = pass->prefix_end;
  pass->reached = MIN (pass->end, pass->horizon);
  for (guint i = 0, piece = 0; i < joined->len; i++) {
    RlxJoinedWord *next = &g_array_index (joined, RlxJoinedWord, i);
    rlx_trim_word (&next->heard, recognizer->queue, last_end, pass->end);
    if (next->heard.end > pass->horizon || (is_cut && next->end_piece == pieces->len)) {
      pass->reached = MIN (pass->reached, next->heard.start);
      break;
    }
    RlxWhisperWord word = { next->heard, g_array_new (FALSE, FALSE, sizeof (guint32)),
                            pass->language };
    next->heard.text = NULL;
    word.heard.is_mid_sentence = !ends_sentence (word.heard.text);
    word.heard.doubt = pass->doubt;
    word.heard.language = g_intern_string (written);
    for (; piece < next->end_piece; piece++)
      g_array_append_val (word.tokens, g_array_index (pieces, RlxPiece, piece).token);
    g_array_append_val (words, word);
    last_end = word.heard.end;
  }
  return words;
}

GArray *
rlx_whisper_pass (const RlxRecognizer *recognizer, RlxWhisperPass *pass, GError **error)
{
  RlxSound sound = rlx_audio_queue_view (recognizer->queue, pass->start, pass->end);
  g_auto (RlxWhisperStep) step = { 0 };
  guint given = 0;
  if (!rlx_whisper_encode (recognizer->model, recognizer->stream, sound.samples, sound.count,
                           error))
    return NULL;
  if (!prompt (recognizer, pass, &step, &given, error))
    return NULL;
  gboolean is_cut = FALSE;
  g_autoptr (GArray) pieces =
      pass->doubt <= pass->most_doubt
          ? rlx_whisper_search (recognizer, pass, &step, given, &is_cut, error)
          : g_array_new (FALSE, FALSE, sizeof (RlxPiece));
  return pieces ? make_words (recognizer, pass, pieces, is_cut) : NULL;
}
