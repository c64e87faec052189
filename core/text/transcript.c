#include "text/transcript.h"

#include "text/unicode.h"

/* Capitals are the writer's choice if a small letter stands at most this many words before. */
#define CASE_MEMORY 12

typedef struct {
  RlxWord word; /* or white space, which is never speech */
  gboolean ends_unit;
  gboolean is_waiting;
  gboolean mark_follows; /* as a word of its own */
  guint64 last_lower;    /* the count of spoken words, at the last so far that has a small letter */
  RlxMark mark;
  RlxCasing casing;
} Item;

struct RlxTranscript {
  GHashTable *spellings;
  GString *partial;
  gboolean partial_is_space;
  GQueue items;   /* all that is held, in order */
  GQueue unasked; /* spoken words among them */
  GQueue waiting;
  Item *last_spoken; /* while it is held, and only white space has followed */
  guint64 spoken_count, labelled_count, last_lower;
  guint open_units;
  GString *written;
  gboolean mid_sentence;
};

static void
free_item (gpointer data)
{
  Item *item = data;
  g_free (item->word.text);
  g_free (item);
}

RlxTranscript *
rlx_transcript_new (GHashTable *spellings)
{
  RlxTranscript *transcript = g_new0 (RlxTranscript, 1);
  transcript->spellings = spellings;
  transcript->partial = g_string_new (NULL);
  transcript->written = g_string_new (NULL);
  return transcript;
}

void
rlx_transcript_free (RlxTranscript *transcript)
{
  g_queue_clear (&transcript->unasked);
  g_queue_clear (&transcript->waiting);
  g_queue_clear_full (&transcript->items, free_item);
  g_string_free (transcript->partial, TRUE);
  g_string_free (transcript->written, TRUE);
  g_free (transcript);
}

static Item *
add_item (RlxTranscript *transcript, const char *text)
{
  Item *item = g_new0 (Item, 1);
  rlx_word_init (&item->word, g_strdup (text));
  g_queue_push_tail (&transcript->items, item);
  return item;
}

void
rlx_transcript_end_word (RlxTranscript *transcript)
{
  if (!transcript->partial->len)
    return;
  Item *item = add_item (transcript, transcript->partial->str);
  g_string_truncate (transcript->partial, 0);
  if (transcript->partial_is_space)
    return;

  if (rlx_word_is_speech (&item->word)) {
    transcript->spoken_count++;
    if (item->word.has_lower)
      transcript->last_lower = transcript->spoken_count;
    item->last_lower = transcript->last_lower;
    item->is_waiting = TRUE;
    g_queue_push_tail (&transcript->unasked, item);
    transcript->last_spoken = item;
  } else if (transcript->last_spoken) {
    transcript->last_spoken->mark_follows = item->word.own_mark != RLX_MARK_NONE;
    transcript->last_spoken = NULL;
  }
}

void
rlx_transcript_append (RlxTranscript *transcript, const char *text)
{
  for (const char *at = text; *at; at = g_utf8_next_char (at)) {
    gboolean is_space = rlx_is_space (g_utf8_get_char (at));
    if (is_space != transcript->partial_is_space)
      rlx_transcript_end_word (transcript);
    transcript->partial_is_space = is_space;
    g_string_append_len (transcript->partial, at, g_utf8_next_char (at) - at);
  }
  if (transcript->partial_is_space)
    rlx_transcript_end_word (transcript);
}

void
rlx_transcript_end_unit (RlxTranscript *transcript)
{
  rlx_transcript_end_word (transcript);
  add_item (transcript, "")->ends_unit = TRUE;
  transcript->open_units++;
}

char *
rlx_transcript_next_key (RlxTranscript *transcript)
{
  Item *item = g_queue_pop_head (&transcript->unasked);
  if (!item)
    return NULL;
  g_queue_push_tail (&transcript->waiting, item);
  return rlx_word_key (&item->word);
}

guint
rlx_transcript_waiting (const RlxTranscript *transcript)
{
  return transcript->waiting.length;
}

void
rlx_transcript_label (RlxTranscript *transcript, RlxMark mark, RlxCase letter_case)
{
  /* One word ahead is the most that is there however the text was cut, with any lookahead but 0. */
  const Item *next = g_queue_peek_nth (&transcript->waiting, 1);
  Item *item = g_queue_pop_head (&transcript->waiting);
  guint64 last_lower = (next ? next : item)->last_lower;

  transcript->labelled_count++;
  item->is_waiting = FALSE;
  item->mark = mark;
  item->casing = (RlxCasing){
    .letter_case = letter_case,
    .capitals_mean_nothing = !last_lower || last_lower + CASE_MEMORY < transcript->labelled_count,
    .spellings = transcript->spellings,
  };
}

static void
write_item (RlxTranscript *transcript, Item *item)
{
  static const char *const marks[] = {
    [RLX_MARK_NONE] = "", [RLX_MARK_COMMA] = ",", [RLX_MARK_STOP] = ".", [RLX_MARK_QUESTION] = "?"
  };
  RlxMark added = item->word.own_mark || item->mark_follows ? RLX_MARK_NONE : item->mark;
  RlxMark mark = MAX (added, item->word.own_mark);

  item->casing.opens_sentence = !transcript->mid_sentence;
  rlx_word_write (&item->word, &item->casing, transcript->written);
  g_string_append (transcript->written, marks[added]);
  if (mark >= RLX_MARK_STOP || rlx_word_is_speech (&item->word))
    transcript->mid_sentence = mark < RLX_MARK_STOP;
}

static void
take_written (RlxTranscript *transcript, GQueue *pieces)
{
  g_queue_push_tail (pieces, g_strdup (transcript->written->str));
  g_string_truncate (transcript->written, 0);
}

void
rlx_transcript_take (RlxTranscript *transcript, GQueue *pieces)
{
  for (Item *item = NULL; (item = g_queue_peek_head (&transcript->items)) && !item->is_waiting;) {
    write_item (transcript, item);
    if (item->ends_unit) {
      transcript->open_units--;
      take_written (transcript, pieces);
    }
    if (item == transcript->last_spoken)
      transcript->last_spoken = NULL;
    free_item (g_queue_pop_head (&transcript->items));
  }
  if (!transcript->open_units && transcript->written->len)
    take_written (transcript, pieces);
}
