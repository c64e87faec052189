/* Deepgram, pre-recorded and streaming.
 *
 *   { "results": { "channels": [CHANNEL...] } }
 *   { "channel": CHANNEL, "channel_index": [INDEX, COUNT], "start", "duration", "is_final",
 *     "speech_final" }
 *   { "type": "UtteranceEnd", "channel": [INDEX, COUNT], "last_word_end" }
 *   CHANNEL = { "alternatives": [{ "transcript", "words": [WORD...] }...] }
 *   WORD = { "word", "punctuated_word", "start", "end", "speaker" }
 */
#include "jobs/parse/formats.h"

typedef struct {
  guint index, count;
  gint64 start, end;
} Channel;

/* Each channel numbers its own speakers. */
static char *
label_of (const cJSON *word, const Channel *channel)
{
  g_autofree char *speaker = rlx_json_label (word, "speaker");
  if (channel->count < 2)
    return g_steal_pointer (&speaker);
  return g_strdup_printf ("ch_%u%s%s", channel->index, speaker ? ":" : "", speaker ? speaker : "");
}

static void
add_channel (RlxHypothesis *hypothesis, const cJSON *object, const Channel *channel)
{
  const cJSON *best = rlx_json_first (object, "alternatives"),
              *words = rlx_json_get (best, "words");
  guint first = hypothesis->words->len;
  for (const cJSON *word = rlx_json_items (words); word; word = word->next) {
    g_autofree char *label = label_of (word, channel);
    const char *text =
        rlx_json_string (word, "punctuated_word", rlx_json_string (word, "word", ""));
    rlx_hypothesis_add (hypothesis, text, rlx_json_seconds (word, "start"),
                        rlx_json_seconds (word, "end"), label);
  }
  if (hypothesis->words->len == first) {
    g_autofree char *label = label_of (NULL, channel);
    rlx_hypothesis_add (hypothesis, rlx_json_string (best, "transcript", ""), RLX_NO_TIME,
                        RLX_NO_TIME, label);
  }
  rlx_heard_words_fill_times (hypothesis->words, first, channel->start, channel->end);
}

static void
add_recording (GPtrArray *hypotheses, const cJSON *root, const cJSON *channels)
{
  RlxHypothesis *hypothesis = rlx_hypotheses_add (hypotheses, RLX_HYPOTHESIS_DOCUMENT);
  gint64 duration = rlx_json_seconds (rlx_json_get (root, "metadata"), "duration");
  Channel channel = { 0, cJSON_GetArraySize (channels), duration < 0 ? RLX_NO_TIME : 0, duration };
  for (const cJSON *object = rlx_json_items (channels); object; object = object->next) {
    add_channel (hypothesis, object, &channel);
    channel.index++;
  }
  if (channel.count > 1)
    rlx_heard_words_sort (hypothesis->words);
}

static guint
number_at (const cJSON *array, int index)
{
  guint64 number = 0;
  rlx_json_to_size (cJSON_GetArrayItem (array, index), G_MAXUINT, &number);
  return number;
}

static void
add_streamed (GPtrArray *hypotheses, const cJSON *root)
{
  RlxHypothesisKind kind = RLX_HYPOTHESIS_CHUNK;
  if (!rlx_json_boolean (root, "is_final", TRUE))
    kind = RLX_HYPOTHESIS_PARTIAL;
  else if (rlx_json_boolean (root, "speech_final", FALSE))
    kind = RLX_HYPOTHESIS_UTTERANCE;
  const cJSON *place = rlx_json_array (root, "channel_index");
  gint64 start = rlx_json_seconds (root, "start"), duration = rlx_json_seconds (root, "duration");
  Channel channel = { number_at (place, 0), number_at (place, 1), start,
                      start < 0 || duration < 0 ? RLX_NO_TIME : start + duration };
  RlxHypothesis *hypothesis = rlx_hypotheses_add (hypotheses, kind);
  hypothesis->channel = channel.index;
  hypothesis->until = channel.end;
  add_channel (hypothesis, rlx_json_get (root, "channel"), &channel);
}

static void
add_utterance_end (GPtrArray *hypotheses, const cJSON *root)
{
  gint64 end = rlx_json_seconds (root, "last_word_end");
  /* An end of -1 is that of an utterance that a result has already closed. */
  if (end < 0 && rlx_json_get (root, "last_word_end"))
    return;
  RlxHypothesis *pause = rlx_hypotheses_add (hypotheses, RLX_HYPOTHESIS_PAUSE);
  pause->channel = number_at (rlx_json_array (root, "channel"), 0);
  pause->until = end;
}

gboolean
rlx_read_deepgram (const cJSON *root, GPtrArray *hypotheses)
{
  static const char *const wordless[] = { "Metadata", "SpeechStarted", "Open", "Close", NULL };
  const char *type = rlx_json_string (root, "type", "");
  const cJSON *results = rlx_json_get (root, "results");
  if (rlx_json_array (rlx_json_first (results, "channels"), "alternatives"))
    add_recording (hypotheses, root, rlx_json_array (results, "channels"));
  else if (rlx_json_array (rlx_json_get (root, "channel"), "alternatives"))
    add_streamed (hypotheses, root);
  else if (g_str_equal (type, "UtteranceEnd"))
    add_utterance_end (hypotheses, root);
  else
    return g_strv_contains (wordless, type) || rlx_json_get (root, "transaction_key");
  return TRUE;
}
