#include "jobs/transcribe/listener.h"

#include <math.h>

#include "jobs/job.h"
#include "text/word.h"

#define SECOND RLX_SECOND_OF_SOUND
/* The silence that an utterance keeps at each end. */
#define EDGE (SECOND / 2)
/* The time without words that is told as a pause. */
#define PAUSE (3 * SECOND / 2)
/* Words that lie further apart do not vouch for each other, unless they share a sentence. */
#define PHRASE_GAP (SECOND * 4 / 5)
/* Spelling has a letter up to three times in a row, as in "Schifffahrt". */
#define DRAWN_OUT 4

static void
clear_word (gpointer word)
{
  g_free (((RlxHeardWord *) word)->text);
}

void
rlx_listener_init (RlxListener *listener, const RlxRecognizerClass *klass)
{
  *listener = (RlxListener){ .recognizer = g_malloc0 (klass->size),
                             .recent = g_array_new (FALSE, FALSE, sizeof (RlxHeardWord)) };
  g_array_set_clear_func (listener->recent, clear_word);
  rlx_audio_queue_init (&listener->queue);
  /* New words go straight after the recent ones, which they are judged with. */
  *listener->recognizer = (RlxRecognizer){
    .klass = klass, .queue = &listener->queue, .words = listener->recent, .lone_power = 2
  };
}

void
rlx_listener_clear (RlxListener *listener)
{
  if (!listener->recognizer)
    return;
  if (listener->recognizer->klass->clear)
    listener->recognizer->klass->clear (listener->recognizer);
  g_free (listener->recognizer);
  g_queue_clear_full (&listener->results, (GDestroyNotify) rlx_result_free);
  rlx_audio_queue_clear (&listener->queue);
  g_array_unref (listener->recent);
}

static gint64
settled (const RlxListener *listener)
{
  if (listener->is_in_utterance)
    return MAX (listener->recognizer->settled, listener->last_word_end);
  return MAX (listener->position - EDGE, listener->last_step);
}

gint64
rlx_listener_held (const RlxListener *listener)
{
  return rlx_audio_queue_time (&listener->queue, MAX (settled (listener), listener->last_word_end));
}

static void
note_silence_until (RlxListener *listener, gint64 position)
{
  if (!listener->owes_pause || position - listener->last_word_end < PAUSE)
    return;
  g_queue_push_tail (
      &listener->results,
      rlx_result_from_text (RLX_RESULT_PAUSE, rlx_text_new ("", RLX_NO_TIME, RLX_NO_TIME, 0)));
  listener->owes_pause = FALSE;
}

static gboolean
share_phrase (const RlxHeardWord *word, const RlxHeardWord *next)
{
  return next->start - word->end < (word->is_mid_sentence ? PAUSE : PHRASE_GAP);
}

/* Such as "Aaaah", which a model writes for a baby or a saw, the surer the longer it lasts. */
static gboolean
is_cry (const char *text)
{
  gunichar last = 0;
  for (guint run = 0; *text; text = g_utf8_next_char (text)) {
    gunichar letter = g_unichar_tolower (g_utf8_get_char (text));
    run = letter == last ? run + 1 : 1;
    if (run == DRAWN_OUT && g_unichar_isalpha (letter))
      return TRUE;
    last = letter;
  }
  return FALSE;
}

/* A translation has many right wordings, so it is judged the more mildly, the surer the model is
 * that its sound is speech. */
static float
weight_of (const RlxHeardWord *word, gboolean is_translated)
{
  if (is_cry (word->text))
    return 0;
  float power = is_translated ? MIN (0.5F + 0.5F * word->doubt / RLX_USUAL_DOUBT, 1) : 1;
  return powf (word->confidence, power) * MIN ((1 - word->doubt) / (1 - RLX_USUAL_DOUBT), 1);
}

static char *
key_of (const RlxHeardWord *heard)
{
  RlxWord word;
  rlx_word_init (&word, heard->text);
  return rlx_word_key (&word);
}

/* The words of a phrase's first round, if it only says those over again. Otherwise all of them. */
static guint
count_first_round (const RlxHeardWord *words, guint count)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (keys, key_of (&words[i]));
  for (guint period = 1; 2 * period <= count; period++) {
    guint same = period;
    while (same < count && g_str_equal (keys->pdata[same], keys->pdata[same - period]))
      same++;
    if (same == count)
      return period;
  }
  return count;
}

/* One unsure word in a sentence is better shown than dropped, whereas noise gives a few unsure
 * words on their own. So a word is judged with its neighbours, and more strictly if it has few. */
static float
sureness (const RlxRecognizer *recognizer, guint index)
{
  const GArray *recent = recognizer->words;
  const RlxHeardWord *words = &g_array_index (recent, RlxHeardWord, 0);
  guint first = index, last = index;
  while (first && index - first < RLX_NEIGHBOURS && share_phrase (&words[first - 1], &words[first]))
    first--;
  while (last + 1 < recent->len && last - index < RLX_NEIGHBOURS
         && share_phrase (&words[last], &words[last + 1]))
    last++;
  if (recognizer->echoes)
    last = first + count_first_round (&words[first], last - first + 1) - 1;
  float sum = 0;
  for (guint i = first; i <= last; i++)
    sum += weight_of (&words[i], recognizer->translates);
  float count = (float) (last - first + 1);
  return powf (sum / count, first == last ? recognizer->lone_power : 1 + 1 / (count * count));
}

static void
give_word (RlxListener *listener, const RlxHeardWord *word, gint64 earliest)
{
  gint64 start = MAX (word->start, MAX (earliest, listener->last_word_end));
  gint64 end = MAX (word->end, start + RLX_FRAME);
  note_silence_until (listener, start);
  RlxResult *result = rlx_result_from_text (
      RLX_RESULT_TEXT, rlx_text_new (word->text, rlx_audio_queue_time (&listener->queue, start),
                                     rlx_audio_queue_time (&listener->queue, end), 0));
  result->score = word->confidence;
  result->label = g_strdup (word->language);
  g_queue_push_tail (&listener->results, result);
  listener->last_word_end = end;
  listener->owes_pause = TRUE;
}

static gboolean
step (RlxListener *listener, gint64 end, gboolean is_last, GError **error)
{
  RlxRecognizer *recognizer = listener->recognizer;
  GArray *words = listener->recent;
  guint old = words->len;
  gint64 earliest = recognizer->settled;
  listener->last_step = end;
  recognizer->tentative = 0;
  /* A step that fails may leave the recogniser anywhere, so the next sound starts an utterance. */
  listener->is_in_utterance = FALSE;
  if (!recognizer->klass->step (recognizer, end, is_last, error))
    return FALSE;
  listener->is_in_utterance = !is_last;
  guint sure = words->len - recognizer->tentative;
  for (guint i = old; i < sure; i++) {
    if (sureness (recognizer, i) >= recognizer->least_confidence)
      give_word (listener, &g_array_index (words, RlxHeardWord, i), earliest);
  }
  g_array_set_size (words, sure);
  g_array_remove_range (words, 0, words->len - MIN (words->len, RLX_NEIGHBOURS));
  return TRUE;
}

static gboolean
end_utterance (RlxListener *listener, gint64 position, GError **error)
{
  const RlxRecognizer *recognizer = listener->recognizer;
  gint64 end = recognizer->pause ? MIN (position, recognizer->last_sound + EDGE) : position;
  return step (listener, MIN (MAX (end, listener->last_step), recognizer->limit), TRUE, error);
}

static gboolean
take_frame (RlxListener *listener, GError **error)
{
  RlxRecognizer *recognizer = listener->recognizer;
  RlxSound frame =
      rlx_audio_queue_view (&listener->queue, listener->position, listener->position + RLX_FRAME);
  gboolean may_be_speech = rlx_gate_passes (&listener->gate, frame.samples, frame.count);
  if (!listener->is_in_utterance && (may_be_speech || !recognizer->pause)) {
    recognizer->klass->begin (recognizer, settled (listener));
    /* Only now has the recogniser said whether it wants to hear silence. */
    listener->is_in_utterance = may_be_speech || !recognizer->pause;
  }
  listener->position += RLX_FRAME;
  if (may_be_speech)
    recognizer->last_sound = listener->position;
  if (!listener->is_in_utterance)
    return TRUE;
  if (recognizer->pause && listener->position - recognizer->last_sound >= recognizer->pause)
    return end_utterance (listener, listener->position, error);
  if (listener->position >= (listener->is_behind ? recognizer->limit : recognizer->due))
    return step (listener, listener->position, FALSE, error);
  return TRUE;
}

gboolean
rlx_listener_push (RlxListener *listener, const RlxSound *sound, GError **error)
{
  rlx_audio_queue_push (&listener->queue, sound);
  while (listener->position + RLX_FRAME <= rlx_audio_queue_end (&listener->queue)) {
    if (!take_frame (listener, error))
      return FALSE;
    note_silence_until (listener, settled (listener));
  }
  rlx_audio_queue_drop_before (&listener->queue, listener->is_in_utterance
                                                     ? listener->recognizer->needed
                                                     : settled (listener));
  return TRUE;
}

static void
start_afresh (RlxListener *listener)
{
  rlx_audio_queue_reset (&listener->queue);
  g_array_set_size (listener->recent, 0);
  listener->position = listener->last_step = listener->last_word_end = 0;
  listener->is_in_utterance = listener->owes_pause = FALSE;
}

gboolean
rlx_listener_finish (RlxListener *listener, GError **error)
{
  gboolean done = TRUE;
  if (listener->is_in_utterance)
    done = end_utterance (listener, rlx_audio_queue_end (&listener->queue), error);
  note_silence_until (listener, listener->last_word_end + PAUSE);
  start_afresh (listener);
  return done;
}

void
rlx_listener_reset (RlxListener *listener)
{
  g_queue_clear_full (&listener->results, (GDestroyNotify) rlx_result_free);
  start_afresh (listener);
  listener->gate = (RlxGate){ 0 };
  if (listener->recognizer->klass->forget)
    listener->recognizer->klass->forget (listener->recognizer);
}
