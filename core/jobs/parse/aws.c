/* Amazon Transcribe. A mark is an item of its own, and a batch job's times are strings.
 *
 *   { "results": { "items": [ITEM...], "speaker_labels": { "segments": [LABEL...] },
 *                  "channel_labels": { "channels": [{ "channel_label", "items": [ITEM...] }] } } }
 *   ITEM = { "type", "start_time", "end_time", "speaker_label", "alternatives": [{ "content" }] }
 *   LABEL = { "start_time", "speaker_label", "items": [LABEL...] }
 *
 *   { "TranscriptEvent": { "Transcript": { "Results": [RESULT...] } } }, or any inner part of it
 *   RESULT = { "IsPartial", "ChannelId", "StartTime", "EndTime",
 *              "Alternatives": [{ "Transcript", "Items": [STREAMED...] }] }
 *   STREAMED = { "Type", "Content", "StartTime", "EndTime", "Speaker", "Stable" }
 */
#include <string.h>

#include "jobs/parse/formats.h"

typedef struct {
  const char *text, *type, *speaker;
  gint64 start, end;
  RlxStability stability;
} Item;

/* Joins one list's marks to its words. */
typedef struct {
  RlxHypothesis *hypothesis;
  guint first;
  const char *opening; /* a mark that waits for its word */
  gboolean ends_in_mark;
} Joiner;

static gboolean
is_opening (const char *mark)
{
  gunichar c = rlx_take_character (&mark);
  return c == 0xa1 || c == 0xbf || g_unichar_type (c) == G_UNICODE_OPEN_PUNCTUATION;
}

static void
add_item (Joiner *joiner, const Item *item)
{
  GPtrArray *words = joiner->hypothesis->words;
  guint count = words->len;
  gboolean is_mark = !g_ascii_strcasecmp (item->type, "punctuation");
  if (!*item->text)
    return;
  if (is_mark && !joiner->opening && is_opening (item->text)) {
    joiner->opening = item->text;
    return;
  }

  g_autofree char *text = g_strconcat (joiner->opening ? joiner->opening : "", item->text, NULL);
  rlx_hypothesis_add (joiner->hypothesis, text, item->start, item->end, item->speaker);
  for (guint i = count; i < words->len; i++)
    rlx_heard_word (words, i)->stability = item->stability;
  if (is_mark && count > joiner->first && words->len == count + 1) {
    RlxHeardWord *word = rlx_heard_word (words, count - 1);
    g_string_append (word->text, rlx_heard_word (words, count)->text->str);
    word->stability = MIN (word->stability, item->stability);
    g_ptr_array_remove_index (words, count);
  }
  joiner->opening = NULL;
  joiner->ends_in_mark = is_mark;
}

static void
add_batch_items (RlxHypothesis *hypothesis, const cJSON *items, const char *channel)
{
  Joiner joiner = { .hypothesis = hypothesis, .first = hypothesis->words->len };
  for (const cJSON *item = rlx_json_items (items); item; item = item->next)
    add_item (&joiner,
              &(Item){
                  .text = rlx_json_string (rlx_json_first (item, "alternatives"), "content", ""),
                  .type = rlx_json_string (item, "type", ""),
                  .speaker = rlx_json_string (item, "speaker_label", channel),
                  .start = rlx_json_seconds (item, "start_time"),
                  .end = rlx_json_seconds (item, "end_time"),
              });
  rlx_heard_words_fill_times (hypothesis->words, joiner.first, RLX_NO_TIME, RLX_NO_TIME);
}

/* Older jobs list who speaks when apart from the words. Each entry is read as a word of its own. */
static void
add_speakers (GPtrArray *words, const cJSON *segments)
{
  g_autoptr (GPtrArray) list = rlx_hypotheses_new ();
  RlxHypothesis *turns = rlx_hypotheses_add (list, RLX_HYPOTHESIS_DOCUMENT);
  for (const cJSON *segment = rlx_json_items (segments); segment; segment = segment->next) {
    const char *speaker = rlx_json_string (segment, "speaker_label", NULL);
    const cJSON *items = rlx_json_get (segment, "items");
    rlx_hypothesis_add_word (turns, "", 0, rlx_json_seconds (segment, "start_time"), 0, speaker);
    for (const cJSON *item = rlx_json_items (items); item; item = item->next)
      rlx_hypothesis_add_word (turns, "", 0, rlx_json_seconds (item, "start_time"), 0,
                               rlx_json_string (item, "speaker_label", speaker));
  }
  rlx_heard_words_sort (turns->words);

  const char *speaker = NULL;
  for (guint i = 0, turn = 0; i < words->len; i++) {
    RlxHeardWord *word = rlx_heard_word (words, i);
    while (turn < turns->words->len && rlx_heard_word (turns->words, turn)->start <= word->start)
      speaker = rlx_heard_word (turns->words, turn++)->speaker;
    if (!word->speaker)
      word->speaker = g_strdup (speaker);
  }
}

static gboolean
read_batch (const cJSON *results, GPtrArray *hypotheses)
{
  const cJSON *channels = rlx_json_array (rlx_json_get (results, "channel_labels"), "channels");
  if (!rlx_json_array (results, "transcripts")
      && !rlx_json_array (rlx_json_first (results, "items"), "alternatives"))
    return FALSE;

  RlxHypothesis *hypothesis = rlx_hypotheses_add (hypotheses, RLX_HYPOTHESIS_DOCUMENT);
  for (const cJSON *channel = rlx_json_items (channels); channel; channel = channel->next)
    add_batch_items (hypothesis, rlx_json_get (channel, "items"),
                     rlx_json_string (channel, "channel_label", NULL));
  rlx_heard_words_sort (hypothesis->words);
  if (!hypothesis->words->len)
    add_batch_items (hypothesis, rlx_json_get (results, "items"), NULL);
  if (!hypothesis->words->len)
    rlx_hypothesis_add (hypothesis,
                        rlx_json_string (rlx_json_first (results, "transcripts"), "transcript", ""),
                        RLX_NO_TIME, RLX_NO_TIME, NULL);
  add_speakers (hypothesis->words,
                rlx_json_get (rlx_json_get (results, "speaker_labels"), "segments"));
  return TRUE;
}

static RlxStability
stability_of (const cJSON *item)
{
  if (!rlx_json_get (item, "Stable"))
    return RLX_STABILITY_UNKNOWN;
  return rlx_json_boolean (item, "Stable", FALSE) ? RLX_STABILITY_STABLE : RLX_STABILITY_CHANGING;
}

static void
add_streamed (GPtrArray *hypotheses, const cJSON *result)
{
  gboolean is_partial = rlx_json_boolean (result, "IsPartial", FALSE);
  RlxHypothesis *hypothesis = rlx_hypotheses_add (
      hypotheses, is_partial ? RLX_HYPOTHESIS_PARTIAL : RLX_HYPOTHESIS_UTTERANCE);
  const char *channel = rlx_json_string (result, "ChannelId", "");
  if (g_str_has_prefix (channel, "ch_"))
    hypothesis->channel = g_ascii_strtoull (channel + strlen ("ch_"), NULL, 10);

  const cJSON *best = rlx_json_first (result, "Alternatives"),
              *items = rlx_json_get (best, "Items");
  Joiner joiner = { .hypothesis = hypothesis };
  for (const cJSON *item = rlx_json_items (items); item; item = item->next) {
    g_autofree char *speaker = rlx_json_label (item, "Speaker");
    add_item (&joiner, &(Item){ .text = rlx_json_string (item, "Content", ""),
                                .type = rlx_json_string (item, "Type", ""),
                                .speaker = speaker,
                                .start = rlx_json_seconds (item, "StartTime"),
                                .end = rlx_json_seconds (item, "EndTime"),
                                .stability = stability_of (item) });
  }
  /* A stable word may yet get a mark. */
  RlxHeardWord *last = rlx_heard_words_last (hypothesis->words);
  if (last && !joiner.ends_in_mark)
    last->stability = MIN (last->stability, RLX_STABILITY_CHANGING);
  if (!last)
    rlx_hypothesis_add (hypothesis, rlx_json_string (best, "Transcript", ""), RLX_NO_TIME,
                        RLX_NO_TIME, NULL);
  rlx_heard_words_fill_times (hypothesis->words, 0, rlx_json_seconds (result, "StartTime"),
                              rlx_json_seconds (result, "EndTime"));
}

gboolean
rlx_read_aws (const cJSON *root, GPtrArray *hypotheses)
{
  static const char *const wrappers[] = { "TranscriptResultStream", "TranscriptEvent",
                                          "Transcript" };
  if (read_batch (rlx_json_get (root, "results"), hypotheses))
    return TRUE;
  if (rlx_json_get (root, "IsPartial")) {
    add_streamed (hypotheses, root);
    return TRUE;
  }

  const cJSON *inner = root;
  for (gsize i = 0; i < G_N_ELEMENTS (wrappers); i++)
    if (rlx_json_get (inner, wrappers[i]))
      inner = rlx_json_get (inner, wrappers[i]);
  const cJSON *results = rlx_json_array (inner, "Results");
  if (!results || (results->child && !rlx_json_array (results->child, "Alternatives")))
    return FALSE;
  for (const cJSON *result = rlx_json_items (results); result; result = result->next)
    add_streamed (hypotheses, result);
  return TRUE;
}
