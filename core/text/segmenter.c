/* Cuts text into what gets a vector: lines, units, sentences or sliding windows. */
#include "text/segmenter.h"

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/decoder.h"
#include "rlx.h"
#include "text/runs.h"
#include "text/sentences.h"

/* Where no mark ends a sentence, these do. */
#define SENTENCE_PAUSE (1500 * RLX_MILLISECOND)
#define LONGEST_SENTENCE (15000 * RLX_MILLISECOND)
#define MOST_SENTENCE_WORDS 100
/* How long a word takes, for the latency of a window of words. */
#define SLOW_WORD (600 * RLX_MILLISECOND)

#define LONGEST_WINDOW 86400000 /* milliseconds */
#define MOST_WINDOW_WORDS 100000
/* A word is copied into each window that has it. */
#define MOST_HOPS_A_WINDOW 1000
#define MOST_LATER_WORDS 100000

struct RlxSegmenter {
  RlxSegmentOptions options;
  gint64 now;
  GQueue texts;
  RlxPartialWord partial; /* or, where lines are embedded, the partial line */
  GQueue words;
  gsize word_bytes; /* of those, with a space after each */
  guint fresh;      /* how many of the last words no text has had yet */

  gint64 window_start;
  GSequence *later; /* words by their start; a cue that is still to come may have earlier ones */
  guint skipped;    /* words still to leave out, where the hop is longer than the window */
  gboolean has_marks, has_gathered;
  guint line_ends; /* since the last word */
};

static const char *
find_fault (const RlxSegmentOptions *options)
{
  if (options->window && options->window_words)
    return "set window or window-words, not both";
  if (options->hop && !options->window)
    return "hop needs a window";
  if (options->hop_words && !options->window_words)
    return "hop-words needs window-words";
  if (options->unit == RLX_UNIT_WORD || options->unit == RLX_UNIT_ROLLUP)
    return "the unit must be auto, buffer or sentence";
  if (options->window > LONGEST_WINDOW)
    return "window is longer than the limit of " G_STRINGIFY (LONGEST_WINDOW) " ms";
  if (options->window_words > MOST_WINDOW_WORDS)
    return "window-words is more than the limit of " G_STRINGIFY (MOST_WINDOW_WORDS);
  guint64 hop = MAX (options->hop, options->hop_words);
  if (hop && MAX (options->window, options->window_words) > hop * MOST_HOPS_A_WINDOW)
    return "the window is longer than the limit of " G_STRINGIFY (
        MOST_HOPS_A_WINDOW) " hops; shorten it, or lengthen the hop";
  return NULL;
}

RlxSegmenter *
rlx_segmenter_new (const RlxSegmentOptions *options, GError **error)
{
  RlxSegmentOptions settings = options ? *options : (RlxSegmentOptions){ 0 };
  const char *fault = find_fault (&settings);
  if (fault) {
    rlx_fail (error, RLX_ERROR_SETTING, "%s", fault);
    return NULL;
  }
  settings.hop = settings.hop ? settings.hop : settings.window;
  settings.hop_words = settings.hop_words ? settings.hop_words : settings.window_words;
  RlxSegmenter *segmenter = g_new (RlxSegmenter, 1);
  *segmenter = (RlxSegmenter){ .options = settings,
                               .partial.text = g_string_new (NULL),
                               .later = g_sequence_new (NULL),
                               .window_start = RLX_NO_TIME };
  return segmenter;
}

static RlxRun *
earliest (const RlxSegmenter *segmenter)
{
  GSequenceIter *first = g_sequence_get_begin_iter (segmenter->later);
  return g_sequence_iter_is_end (first) ? NULL : g_sequence_get (first);
}

static RlxRun *
take_earliest (RlxSegmenter *segmenter)
{
  RlxRun *word = earliest (segmenter);
  g_sequence_remove (g_sequence_get_begin_iter (segmenter->later));
  return word;
}

void
rlx_segmenter_reset (RlxSegmenter *segmenter)
{
  g_return_if_fail (segmenter);
  while (!g_sequence_is_empty (segmenter->later))
    rlx_run_free (take_earliest (segmenter));
  rlx_texts_clear (&segmenter->texts);
  rlx_runs_clear (&segmenter->words);
  *segmenter = (RlxSegmenter){ .options = segmenter->options,
                               .partial.text = g_string_truncate (segmenter->partial.text, 0),
                               .window_start = RLX_NO_TIME,
                               .later = segmenter->later,
                               .has_gathered = segmenter->has_gathered };
}

void
rlx_segmenter_free (RlxSegmenter *segmenter)
{
  g_return_if_fail (segmenter);
  rlx_segmenter_reset (segmenter);
  g_sequence_free (segmenter->later);
  g_string_free (segmenter->partial.text, TRUE);
  g_free (segmenter);
}

static gboolean
has_window (const RlxSegmenter *segmenter)
{
  return segmenter->options.window || segmenter->options.window_words;
}

static gboolean
keeps_wholes (const RlxSegmenter *segmenter)
{
  return !has_window (segmenter) && segmenter->options.unit != RLX_UNIT_SENTENCE;
}

static void
send_whole (RlxSegmenter *segmenter, const RlxText *whole)
{
  const char *start = rlx_skip_space (whole->text);
  g_autofree char *trimmed = g_strndup (start, rlx_trimmed_length (start, strlen (start)));
  if (*trimmed)
    g_queue_push_tail (&segmenter->texts,
                       rlx_text_new (trimmed, whole->start, whole->end, whole->source));
}

static void
end_line (RlxSegmenter *segmenter)
{
  send_whole (segmenter, &(RlxText){ segmenter->partial.text->str, RLX_NO_TIME, RLX_NO_TIME, 0 });
  g_string_truncate (segmenter->partial.text, 0);
}

/* Where a line that is too long is cut: at its last space, or else between characters. */
static gsize
find_cut (const char *line)
{
  for (gsize cut = RLX_MAX_LINE_BYTES; cut; cut--)
    if (g_ascii_isspace (line[cut]))
      return cut;
  return g_utf8_find_prev_char (line, line + RLX_MAX_LINE_BYTES + 1) - line;
}

static void
add_to_line (RlxSegmenter *segmenter, const char *text, gsize length)
{
  GString *line = g_string_append_len (segmenter->partial.text, text, (gssize) length);
  gsize done = 0;
  for (gsize cut = 0; line->len - done > RLX_MAX_LINE_BYTES; done += cut) {
    cut = find_cut (line->str + done);
    g_autofree char *part = g_strndup (line->str + done, cut);
    send_whole (segmenter, &(RlxText){ part, RLX_NO_TIME, RLX_NO_TIME, 0 });
  }
  if (done)
    g_string_erase (line, 0, (gssize) done);
}

static void
drop_words (RlxSegmenter *segmenter, guint count)
{
  while (count--) {
    RlxRun *word = g_queue_pop_head (&segmenter->words);
    segmenter->word_bytes -= strlen (word->word.text) + 1;
    rlx_run_free (word);
  }
}

static int
by_source (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  guint64 first = ((const RlxRun *) a)->source, second = ((const RlxRun *) b)->source;
  return (first > second) - (first < second);
}

/* The words of cues that overlap are not shuffled together. */
static RlxText *
send_words (RlxSegmenter *segmenter)
{
  g_autoptr (GQueue) words = g_queue_copy (&segmenter->words);
  if (segmenter->options.window)
    g_queue_sort (words, by_source, NULL);
  RlxText *text = rlx_runs_join (words, words->length, FALSE);
  g_queue_push_tail (&segmenter->texts, text);
  segmenter->fresh = 0;
  return text;
}

static void
end_words (RlxSegmenter *segmenter)
{
  if (segmenter->fresh)
    send_words (segmenter);
  drop_words (segmenter, segmenter->words.length);
}

static void
hold (RlxSegmenter *segmenter, RlxRun *word)
{
  gsize length = strlen (word->word.text);
  if (segmenter->word_bytes + length > RLX_MAX_LINE_BYTES)
    end_words (segmenter);
  g_queue_push_tail (&segmenter->words, word);
  segmenter->word_bytes += length + 1;
  segmenter->fresh++;
}

/* Windows of time. A word lies where it starts. */

static gint64
window_end (const RlxSegmenter *segmenter)
{
  return segmenter->window_start + segmenter->options.window * RLX_MILLISECOND;
}

static void
send_window (RlxSegmenter *segmenter, gboolean is_partial)
{
  RlxText *text = send_words (segmenter);
  text->start = segmenter->window_start;
  text->end =
      is_partial ? CLAMP (text->end, text->start, window_end (segmenter)) : window_end (segmenter);
}

static void
slide_to (RlxSegmenter *segmenter, gint64 time)
{
  gint64 hop = segmenter->options.hop * RLX_MILLISECOND;
  while (segmenter->window_start >= 0 && time >= window_end (segmenter)) {
    if (segmenter->words.length)
      send_window (segmenter, FALSE);
    segmenter->window_start +=
        hop * (segmenter->words.length ? 1 : (time - window_end (segmenter)) / hop + 1);
    while (segmenter->words.length
           && ((RlxRun *) g_queue_peek_head (&segmenter->words))->start < segmenter->window_start)
      drop_words (segmenter, 1);
  }
}

static void
end_windows (RlxSegmenter *segmenter)
{
  if (segmenter->fresh)
    send_window (segmenter, TRUE);
  drop_words (segmenter, segmenter->words.length);
}

static void
place_in_window (RlxSegmenter *segmenter, RlxRun *word)
{
  gint64 hop = segmenter->options.hop * RLX_MILLISECOND;
  if (segmenter->window_start < 0)
    segmenter->window_start = word->start;
  /* After a time that was wrong, go back to the last window that has the word. */
  gint64 early = segmenter->window_start - word->start,
         steps = (gint64) rlx_divide_up (MAX (early, 0), hop);
  if (steps && steps * hop - early < segmenter->options.window * RLX_MILLISECOND) {
    end_windows (segmenter);
    segmenter->window_start = MAX (segmenter->window_start - steps * hop, 0);
  }
  slide_to (segmenter, word->start);
  /* Between two windows it is left out. */
  if (word->start < segmenter->window_start)
    rlx_run_free (word);
  else
    hold (segmenter, word);
}

static int
by_start (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  gint64 first = ((const RlxRun *) a)->start, second = ((const RlxRun *) b)->start;
  return (first > second) - (first < second);
}

static void
add_to_time_window (RlxSegmenter *segmenter, RlxRun *word)
{
  g_sequence_insert_sorted (segmenter->later, word, by_start, NULL);
  if (g_sequence_get_length (segmenter->later) > MOST_LATER_WORDS)
    place_in_window (segmenter, take_earliest (segmenter));
}

/* No word that is still to come starts before this time. */
static void
reach (RlxSegmenter *segmenter, gint64 time)
{
  while (earliest (segmenter) && earliest (segmenter)->start <= time)
    place_in_window (segmenter, take_earliest (segmenter));
  slide_to (segmenter, time);
}

static void
add_to_word_window (RlxSegmenter *segmenter, RlxRun *word)
{
  guint size = segmenter->options.window_words, hop = segmenter->options.hop_words;
  if (segmenter->skipped) {
    segmenter->skipped--;
    rlx_run_free (word);
    return;
  }
  hold (segmenter, word);
  if (segmenter->words.length == size) {
    send_words (segmenter);
    drop_words (segmenter, MIN (hop, size));
    segmenter->skipped = hop - MIN (hop, size);
  }
}

/* Sentences */

static gint64
longest_sentence_end (const RlxSegmenter *segmenter)
{
  return ((RlxRun *) segmenter->words.head->data)->arrival + LONGEST_SENTENCE;
}

static gint64
sentence_deadline (const RlxSegmenter *segmenter)
{
  const RlxRun *last = segmenter->words.tail->data;
  gint64 pause_end = MAX (last->arrival, last->end) + SENTENCE_PAUSE;
  return MIN (longest_sentence_end (segmenter), segmenter->has_marks ? RLX_FOREVER : pause_end);
}

static void
add_to_sentence (RlxSegmenter *segmenter, RlxRun *word)
{
  if (segmenter->words.length && !rlx_word_is_mark (&word->word)
      && (rlx_sentence_ends_between (&((RlxRun *) segmenter->words.tail->data)->word, &word->word)
          || word->arrival >= sentence_deadline (segmenter)
          || segmenter->words.length >= MOST_SENTENCE_WORDS))
    end_words (segmenter);
  hold (segmenter, word);
  if (rlx_ends_sentence (&word->word)) {
    segmenter->has_marks = TRUE;
    end_words (segmenter);
  }
}

static void
add_runs (RlxSegmenter *segmenter, GQueue *runs)
{
  for (RlxRun *run = NULL; (run = g_queue_pop_head (runs));) {
    if (run->kind == RLX_RUN_WORD) {
      segmenter->line_ends = 0;
      if (segmenter->options.window)
        add_to_time_window (segmenter, run);
      else if (segmenter->options.window_words)
        add_to_word_window (segmenter, run);
      else
        add_to_sentence (segmenter, run);
      continue;
    }
    for (const char *at = run->word.text; *at; at++)
      segmenter->line_ends += *at == '\n';
    if (segmenter->line_ends > 1 && !has_window (segmenter))
      end_words (segmenter);
    rlx_run_free (run);
  }
}

static gboolean
accepts (const RlxSegmenter *segmenter, const char *text, gboolean is_timed, GError **error)
{
  if (segmenter->options.window && !is_timed)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "window counts milliseconds, but this text has no times; use window-words");
  return rlx_require_utf8 (text, error);
}

gboolean
rlx_segmenter_push (RlxSegmenter *segmenter, const char *text, GError **error)
{
  g_return_val_if_fail (segmenter && text, FALSE);
  GQueue runs = G_QUEUE_INIT;
  if (!accepts (segmenter, text, FALSE, error))
    return FALSE;
  if (!keeps_wholes (segmenter)) {
    rlx_runs_add_text (&runs, &segmenter->partial, text, segmenter->now);
    add_runs (segmenter, &runs);
    return TRUE;
  }
  for (const char *end = NULL; (end = strchr (text, '\n')); text = end + 1) {
    add_to_line (segmenter, text, end - text);
    end_line (segmenter);
  }
  add_to_line (segmenter, text, strlen (text));
  return TRUE;
}

gboolean
rlx_segmenter_push_unit (RlxSegmenter *segmenter, const RlxText *unit, GError **error)
{
  g_return_val_if_fail (segmenter && unit && unit->text, FALSE);
  GQueue runs = G_QUEUE_INIT;
  if (!accepts (segmenter, unit->text, unit->start >= 0, error))
    return FALSE;
  rlx_runs_add_unit (&runs, unit, segmenter->now, FALSE);
  gboolean is_word = unit->start >= 0 && (((RlxRun *) runs.head->data)->flags & RLX_RUN_ALONE);
  if (!keeps_wholes (segmenter) || (segmenter->options.unit == RLX_UNIT_AUTO && is_word)) {
    add_runs (segmenter, &runs);
    segmenter->has_gathered |= segmenter->words.length > 0;
  } else if (*rlx_skip_space (unit->text)) {
    end_words (segmenter);
    send_whole (segmenter, unit);
  }
  rlx_runs_clear (&runs);
  /* The next cue may start before a long one ends, as speech does under a sign's caption. */
  if (segmenter->options.window)
    reach (segmenter, is_word && unit->end - unit->start <= 2 * SLOW_WORD
                          ? MAX (unit->start, unit->end)
                          : unit->start);
  return TRUE;
}

void
rlx_segmenter_advance (RlxSegmenter *segmenter, gint64 now, gint64 heard)
{
  g_return_if_fail (segmenter);
  segmenter->now = now;
  if (segmenter->options.window)
    reach (segmenter, MIN (now, heard));
  else if (!has_window (segmenter) && segmenter->words.length
           && (heard >= sentence_deadline (segmenter) || now >= longest_sentence_end (segmenter)))
    end_words (segmenter);
}

void
rlx_segmenter_finish (RlxSegmenter *segmenter)
{
  g_return_if_fail (segmenter);
  GQueue runs = G_QUEUE_INIT;
  if (keeps_wholes (segmenter))
    end_line (segmenter);
  rlx_runs_end_word (&runs, &segmenter->partial);
  add_runs (segmenter, &runs);
  while (earliest (segmenter))
    place_in_window (segmenter, take_earliest (segmenter));
  if (segmenter->options.window)
    end_windows (segmenter);
  end_words (segmenter);
  segmenter->window_start = RLX_NO_TIME;
  segmenter->skipped = 0;
}

RlxText *
rlx_segmenter_pop (RlxSegmenter *segmenter)
{
  g_return_val_if_fail (segmenter, NULL);
  return g_queue_pop_head (&segmenter->texts);
}

RlxHeld
rlx_segmenter_get_held (RlxSegmenter *segmenter)
{
  g_return_val_if_fail (segmenter, RLX_NOTHING_HELD);
  RlxHeld held = RLX_NOTHING_HELD;
  const RlxRun *word = g_queue_peek_head (&segmenter->words);
  const RlxRun *later = earliest (segmenter);
  if (later)
    rlx_held_include (&held, later->start, later->source, later->start);
  if (segmenter->options.window)
    rlx_held_include (&held, segmenter->window_start, word ? word->source : G_MAXUINT64,
                      word ? window_end (segmenter) : RLX_NO_TIME);
  else if (word)
    rlx_held_include (&held, word->start, word->source,
                      has_window (segmenter) ? RLX_NO_TIME : sentence_deadline (segmenter));
  return held;
}

gint64
rlx_segments_latency (const RlxSegmentOptions *options, gboolean has_gathered)
{
  if (options->window || options->window_words)
    return options->window * RLX_MILLISECOND + options->window_words * SLOW_WORD;
  return options->unit == RLX_UNIT_SENTENCE || has_gathered ? LONGEST_SENTENCE : 0;
}

gint64
rlx_segmenter_get_latency (const RlxSegmenter *segmenter)
{
  g_return_val_if_fail (segmenter, 0);
  return rlx_segments_latency (&segmenter->options, segmenter->has_gathered);
}
