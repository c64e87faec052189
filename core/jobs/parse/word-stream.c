#include "jobs/parse/word-stream.h"

#include <string.h>

#include "files/decoder.h"
#include "jobs/parse/revisions.h"

/* Later channels share the last one's place. */
#define MOST_CHANNELS 32
/* This much silence ends an utterance, as it does for the transcriber. */
#define PAUSE (1500 * RLX_MILLISECOND)

typedef struct {
  RlxRevisions revisions;
  gboolean may_have_missed;

  /* Of the last word of its last final result. */
  gboolean has_final, has_speaker;
  gint64 final_start, final_end;
  guint final_hash;
} Channel;

struct RlxWordStream {
  RlxJob *job;
  GQueue *results;
  Channel channels[MOST_CHANNELS];
  gboolean has_channels; /* more than one */

  gint64 position; /* the end of the last word */
  gint64 offset;   /* from the recogniser's times to ours */
  gint64 last_start;
  const Channel *speaking; /* whose word was the last; NULL after a pause */
  char *speaker;
  gboolean is_speaker_untold, has_warned;
};

RlxWordStream *
rlx_word_stream_new (RlxJob *job, GQueue *results)
{
  RlxWordStream *stream = g_new0 (RlxWordStream, 1);
  stream->job = job;
  stream->results = results;
  for (guint i = 0; i < MOST_CHANNELS; i++) {
    rlx_revisions_init (&stream->channels[i].revisions);
    stream->channels[i].final_start = stream->channels[i].final_end = RLX_NO_TIME;
  }
  return stream;
}

void
rlx_word_stream_free (RlxWordStream *stream)
{
  for (guint i = 0; i < MOST_CHANNELS; i++)
    rlx_revisions_clear (&stream->channels[i].revisions);
  g_free (stream->speaker);
  g_free (stream);
}

/* Characters that whisper.cpp cut are whole by now, so what is not UTF-8 is in another charset. */
static char *
to_utf8 (RlxWordStream *stream, const char *text)
{
  if (!text || g_utf8_validate (text, -1, NULL))
    return g_strdup (text);
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) decoded = g_string_new (NULL);
  /* The space keeps the first bytes from being taken for a byte order mark. */
  g_autofree char *padded = g_strconcat (" ", text, NULL);
  if (!rlx_decoder_push (decoder, (const guint8 *) padded, strlen (padded), decoded, NULL))
    return g_utf8_make_valid (text, -1);
  rlx_decoder_finish (decoder, decoded, NULL);
  g_autofree char *warning = rlx_decoder_take_warning (decoder);
  if (warning && !stream->has_warned)
    rlx_job_warn (stream->job, "%s", warning);
  stream->has_warned = TRUE;
  return g_strdup (decoded->str + 1);
}

static RlxResult *
add_result (RlxWordStream *stream, RlxResultKind kind)
{
  RlxResult *result = g_new (RlxResult, 1);
  *result = (RlxResult){ .kind = kind, .start = RLX_NO_TIME, .end = RLX_NO_TIME };
  g_queue_push_tail (stream->results, result);
  return result;
}

void
rlx_word_stream_pause (RlxWordStream *stream)
{
  if (stream->speaking)
    add_result (stream, RLX_RESULT_PAUSE);
  if (stream->is_speaker_untold)
    g_clear_pointer (&stream->speaker, g_free);
  stream->speaking = NULL;
  stream->is_speaker_untold = FALSE;
}

/* Where there are no labels, each channel is a speaker. */
static void
send_speaker (RlxWordStream *stream, const Channel *channel, const RlxHeardWord *word)
{
  g_autofree char *speaker = word->speaker || !stream->has_channels
                                 ? g_strdup (word->speaker)
                                 : g_strdup_printf ("ch_%td", channel - stream->channels);
  if (!word->opens_turn && (!speaker || !g_strcmp0 (speaker, stream->speaker)))
    return;
  add_result (stream, RLX_RESULT_SPEAKER)->label = to_utf8 (stream, speaker);
  g_free (stream->speaker);
  stream->speaker = g_steal_pointer (&speaker);
  stream->is_speaker_untold = FALSE;
}

static void
send_word (RlxWordStream *stream, const Channel *channel, const GPtrArray *words, guint index)
{
  const RlxHeardWord *word = rlx_heard_word (words, index);
  send_speaker (stream, channel, word);
  RlxResult *result = add_result (stream, RLX_RESULT_TEXT);
  result->text = to_utf8 (stream, word->text->str);
  stream->speaking = channel;
  stream->last_start = word->start;
  if (word->start < 0)
    return;
  /* Of two words that overlap, the first gives way, so that one wrong end moves no other word. */
  gint64 next = index + 1 < words->len ? rlx_heard_word (words, index + 1)->start : RLX_NO_TIME;
  gint64 end = next > word->start ? MIN (word->end, next) : word->end;
  result->start = CLAMP (word->start + stream->offset, stream->position, RLX_FOREVER);
  result->end = stream->position = CLAMP (end + stream->offset, result->start, RLX_FOREVER);
}

static void
send_held (RlxWordStream *stream, Channel *channel, guint count)
{
  while (count--)
    send_word (stream, channel, channel->revisions.words, channel->revisions.sent++);
}

static guint
count_held (const Channel *channel)
{
  return channel->revisions.words->len - channel->revisions.sent;
}

static void
release (RlxWordStream *stream, Channel *channel)
{
  rlx_heard_words_fill_times (channel->revisions.words, channel->revisions.sent, channel->final_end,
                              RLX_NO_TIME);
  send_held (stream, channel, count_held (channel));
}

void
rlx_word_stream_release (RlxWordStream *stream)
{
  for (guint i = 0; i < MOST_CHANNELS; i++)
    release (stream, &stream->channels[i]);
}

void
rlx_word_stream_miss (RlxWordStream *stream)
{
  for (guint i = 0; i < MOST_CHANNELS; i++)
    stream->channels[i].may_have_missed = TRUE;
}

static void
pause_channel (RlxWordStream *stream, const Channel *channel)
{
  if (stream->speaking == channel)
    rlx_word_stream_pause (stream);
}

/* Another recording, or a recogniser that has started again, counts its times from 0. */
static gboolean
starts_again (const Channel *channel, const RlxHypothesis *hypothesis)
{
  const RlxHeardWord *first = hypothesis->words->len ? rlx_heard_word (hypothesis->words, 0) : NULL;
  if (!first || first->start < 0)
    return FALSE;
  if (hypothesis->kind == RLX_HYPOTHESIS_DOCUMENT)
    return first->start < channel->final_end;
  return first->start < channel->final_start / 2 && first->end <= channel->final_start;
}

/* A final result may be sent twice. */
static gboolean
is_repeat (const Channel *channel, const RlxHypothesis *hypothesis)
{
  const RlxHeardWord *last = rlx_heard_words_last (hypothesis->words);
  return hypothesis->kind != RLX_HYPOTHESIS_DOCUMENT && last && last->end > last->start
         && last->start == channel->final_start && last->end == channel->final_end
         && g_str_hash (last->text->str) == channel->final_hash;
}

static void
start_again (RlxWordStream *stream)
{
  rlx_word_stream_release (stream);
  rlx_word_stream_pause (stream);
  stream->offset = stream->position;
  for (guint i = 0; i < MOST_CHANNELS; i++) {
    rlx_revisions_forget (&stream->channels[i].revisions);
    stream->channels[i].final_start = stream->channels[i].final_end = RLX_NO_TIME;
  }
}

/* Vosk may time only its final results, and Amazon labels only those. They are worth the wait. */
static gboolean
lacks_what_finals_have (const Channel *channel, const RlxHeardWord *word)
{
  if (word->start < 0 && (!channel->has_final || channel->final_start >= 0))
    return TRUE;
  return channel->has_speaker && !word->speaker;
}

static void
add_partial (RlxWordStream *stream, Channel *channel, const GPtrArray *words)
{
  guint first_new = rlx_revisions_count_sent (&channel->revisions, words);
  guint steady = rlx_revisions_take_partial (&channel->revisions, words, first_new);
  if (steady && !lacks_what_finals_have (channel, rlx_heard_word (words, first_new)))
    send_held (stream, channel, steady);
}

static void
add_final (RlxWordStream *stream, Channel *channel, GPtrArray *words)
{
  guint first_new = rlx_revisions_count_sent (&channel->revisions, words);
  const RlxHeardWord *last = rlx_heard_words_last (words);
  if (last) {
    channel->has_final = TRUE;
    channel->has_speaker = last->speaker != NULL;
    channel->final_start = last->start;
    channel->final_end = last->end;
    channel->final_hash = g_str_hash (last->text->str);
  }
  /* To name the speaker of words that went out unlabelled would cut their sentence in two. */
  if (first_new && !stream->speaker) {
    stream->speaker = g_strdup (rlx_heard_word (words, first_new - 1)->speaker);
    stream->is_speaker_untold = TRUE;
  }
  rlx_revisions_take_final (&channel->revisions, words, first_new);
  for (guint i = first_new; i < words->len; i++)
    send_word (stream, channel, words, i);
}

/* The news of a pause may come after words that followed it. */
static void
add_pause (RlxWordStream *stream, Channel *channel, gint64 time)
{
  const RlxHeardWord *newest = rlx_heard_words_last (channel->revisions.words);
  if (newest && newest->start < time)
    release (stream, channel);
  if (time < 0 || stream->last_start < time)
    pause_channel (stream, channel);
}

void
rlx_word_stream_add (RlxWordStream *stream, RlxHypothesis *hypothesis)
{
  Channel *channel = &stream->channels[MIN (hypothesis->channel, MOST_CHANNELS - 1)];
  stream->has_channels |= hypothesis->channel > 0;
  if (hypothesis->kind == RLX_HYPOTHESIS_PAUSE) {
    add_pause (stream, channel, hypothesis->until);
    return;
  }
  if (is_repeat (channel, hypothesis))
    g_ptr_array_set_size (hypothesis->words, 0);
  if (starts_again (channel, hypothesis))
    start_again (stream);
  if (hypothesis->kind == RLX_HYPOTHESIS_DOCUMENT
      || (channel->may_have_missed
          && rlx_revisions_are_unrelated (&channel->revisions, hypothesis->words))) {
    release (stream, channel);
    pause_channel (stream, channel);
    rlx_revisions_forget (&channel->revisions);
  }
  channel->may_have_missed = FALSE;

  if (hypothesis->kind == RLX_HYPOTHESIS_PARTIAL)
    add_partial (stream, channel, hypothesis->words);
  else
    add_final (stream, channel, hypothesis->words);
  gboolean is_silent = hypothesis->until >= 0 && !count_held (channel)
                       && hypothesis->until - (stream->position - stream->offset) >= PAUSE;
  if (is_silent || hypothesis->kind >= RLX_HYPOTHESIS_UTTERANCE)
    pause_channel (stream, channel);
}

gint64
rlx_word_stream_get_held (const RlxWordStream *stream)
{
  for (guint i = 0; i < MOST_CHANNELS; i++) {
    const Channel *channel = &stream->channels[i];
    if (count_held (channel) && rlx_heard_words_last (channel->revisions.words)->start >= 0)
      return stream->position;
  }
  return RLX_NO_TIME;
}
