#include "jobs/transcribe/whisper-pass.h"

#include <string.h>

#include "jobs/transcribe/alignment.h"
#include "models/logits.h"

/* A loop has at least so many rounds, and so many tokens in all. */
#define LOOP_ROUNDS 3
#define LOOP_TOKENS 16

/* A short or noisy window often seems to be in another language. */
#define SURE_OF_LANGUAGE 0.8F
#define ENOUGH_FOR_LANGUAGE (3 * RLX_SECOND_OF_SOUND)

/* How far before the prefix's end the next word may start, in frames. */
#define OVERLAP 10
/* Attention that leaps further to the window's end has nothing else to look at, and means nothing.
 */
#define LONGEST_LEAP 150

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

/* Leaves the decoder about to write the token after the prefix. */
static gboolean
prompt (const RlxRecognizer *recognizer, RlxWhisperPass *pass, RlxWhisperStep *step, GError **error)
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
  return rlx_whisper_decode (model, recognizer->stream, &g_array_index (tokens, guint32, 0),
                             tokens->len, step, error);
}

/* How many of the last tokens only repeat what came just before them, if that makes a loop. */
static guint
count_looped (const GArray *tokens)
{
  const guint32 *end = &g_array_index (tokens, guint32, 0) + tokens->len;
  for (gssize period = 1; period * LOOP_ROUNDS <= tokens->len; period++) {
    gssize same = 0;
    while (same + period < tokens->len && end[-1 - same] == end[-1 - same - period])
      same++;
    if (same + period >= MAX (period * LOOP_ROUNDS, LOOP_TOKENS))
      return same;
  }
  return 0;
}

static GArray *
decode (const RlxRecognizer *recognizer, RlxWhisperPass *pass, gboolean *is_cut, GError **error)
{
  const RlxModel *model = recognizer->model;
  RlxSound sound = rlx_audio_queue_view (recognizer->queue, pass->start, pass->end);
  g_auto (RlxWhisperStep) step = { 0 };
  if (!rlx_whisper_encode (model, recognizer->stream, sound.samples, sound.count, error))
    return NULL;
  if (!prompt (recognizer, pass, &step, error))
    return NULL;

  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (RlxPiece));
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_array_append_vals (tokens, pass->prefix, pass->prefix_length);
  g_autoptr (GArray) attention = g_array_new (FALSE, FALSE, sizeof (float));
  guint frames = CLAMP (rlx_divide_up (sound.count, RLX_FRAME), 1, model->plan->context);
  guint room = rlx_plan_part (model->plan, RLX_WHISPER_DECODER)->context - 4;
  guint first = MAX ((pass->prefix_end - pass->start) / RLX_FRAME - OVERLAP, 0), reached = first;
  while (pass->doubt <= pass->most_doubt) {
    guint peak = rlx_add_attention_row (attention, model, step.scores, frames);
    RlxPiece piece = { 0 };
    piece.token =
        rlx_whisper_choose (&model->whisper, step.logits, !tokens->len, &piece.probability);
    if (piece.token == model->whisper.end || tokens->len >= room || pieces->len + 1 >= frames)
      break;
    g_array_append_val (pieces, piece);
    g_array_append_val (tokens, piece.token);
    *is_cut = pass->start + peak * RLX_FRAME >= pass->horizon && peak <= reached + LONGEST_LEAP;
    reached = pass->start + peak * RLX_FRAME < pass->horizon ? peak : reached;
    guint looped = MIN (count_looped (tokens), pieces->len);
    if (looped || *is_cut) {
      g_array_set_size (pieces, pieces->len - looped);
      break;
    }
    if (!rlx_whisper_decode (model, recognizer->stream, &piece.token, 1, &step, error))
      return NULL;
  }
  rlx_align_pieces (pieces, attention, first, frames, pass->start);
  return g_steal_pointer (&pieces);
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
  gboolean is_cut = FALSE;
  g_autoptr (GArray) pieces = decode (recognizer, pass, &is_cut, error);
  return pieces ? make_words (recognizer, pass, pieces, is_cut) : NULL;
}
