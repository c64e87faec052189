/* Cuts text into what gets a vector: lines, units, sentences or sliding windows. */
#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/decoder.h"
#include "rlx.h"
#include "text/runs.h"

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

struct RlxSegmenter {
  RlxSegmentOptions options;
  gint64 now;
  GQueue texts;
  RlxPartialWord partial; /* or, where lines are embedded, the partial line */
  GQueue words;
  gsize word_bytes; /* of those, with a space after each */
  guint fresh;      /* how many of the last words no text has had yet */

  gint64 window_start;
  guint skipped; /* words still to leave out, where the hop is longer than the window */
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
                               .window_start = RLX_NO_TIME };
  return segmenter;
}

void
rlx_segmenter_reset (RlxSegmenter *segmenter)
{
  rlx_texts_clear (&segmenter->texts);
  rlx_runs_clear (&segmenter->words);
  *segmenter = (RlxSegmenter){ .options = segmenter->options,
                               .partial.text = g_string_truncate (segmenter->partial.text, 0),
                               .window_start = RLX_NO_TIME,
                               .has_gathered = segmenter->has_gathered };
}

void
rlx_segmenter_free (RlxSegmenter *segmenter)
{
  rlx_segmenter_reset (segmenter);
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

static RlxText *
send_words (RlxSegmenter *segmenter)
{
  RlxText *text = rlx_runs_join (&segmenter->words, segmenter->words.length);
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
add_to_time_window (RlxSegmenter *segmenter, RlxRun *word)
{
  if (segmenter->window_start < 0)
    segmenter->window_start = word->start;
  slide_to (segmenter, word->start);
  /* Between two windows it is left out. One that comes late, as from cues that overlap, is not. */
  if (word->start < segmenter->window_start && segmenter->options.hop > segmenter->options.window)
    rlx_run_free (word);
  else
    hold (segmenter, word);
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

static gboolean
ends_sentence (const RlxWord *word)
{
  gboolean is_initial = word->core_end == 1 && word->has_upper && word->text[0] != 'I'
                        && g_str_equal (word->text + 1, ".");
  return word->own_mark >= RLX_MARK_STOP && !is_initial;
}

static void
add_to_sentence (RlxSegmenter *segmenter, RlxRun *word)
{
  if (segmenter->words.length && !rlx_word_is_mark (&word->word)
      && (word->arrival >= sentence_deadline (segmenter)
          || segmenter->words.length >= MOST_SENTENCE_WORDS))
    end_words (segmenter);
  hold (segmenter, word);
  if (ends_sentence (&word->word)) {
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
      (segmenter->options.window         ? add_to_time_window
       : segmenter->options.window_words ? add_to_word_window
                                         : add_to_sentence) (segmenter, run);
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
  if (segmenter->options.window)
    slide_to (segmenter, unit->end);
  return TRUE;
}

void
rlx_segmenter_advance (RlxSegmenter *segmenter, gint64 now, gint64 heard)
{
  segmenter->now = now;
  if (segmenter->options.window)
    slide_to (segmenter, heard);
  else if (!has_window (segmenter) && segmenter->words.length
           && (heard >= sentence_deadline (segmenter) || now >= longest_sentence_end (segmenter)))
    end_words (segmenter);
}

void
rlx_segmenter_finish (RlxSegmenter *segmenter)
{
  GQueue runs = G_QUEUE_INIT;
  if (keeps_wholes (segmenter))
    end_line (segmenter);
  rlx_runs_end_word (&runs, &segmenter->partial);
  add_runs (segmenter, &runs);
  if (segmenter->options.window && segmenter->fresh)
    send_window (segmenter, TRUE);
  end_words (segmenter);
  segmenter->window_start = RLX_NO_TIME;
  segmenter->skipped = 0;
}

RlxText *
rlx_segmenter_pop (RlxSegmenter *segmenter)
{
  return g_queue_pop_head (&segmenter->texts);
}

RlxHeld
rlx_segmenter_get_held (RlxSegmenter *segmenter)
{
  RlxHeld held = RLX_NOTHING_HELD;
  const RlxRun *word = g_queue_peek_head (&segmenter->words);
  if (segmenter->options.window)
    rlx_held_include (&held, segmenter->window_start, word ? word->source : G_MAXUINT64,
                      word ? window_end (segmenter) : RLX_NO_TIME);
  else if (word)
    rlx_held_include (&held, word->start, word->source,
                      has_window (segmenter) ? RLX_NO_TIME : sentence_deadline (segmenter));
  return held;
}

gint64
rlx_segmenter_get_latency (const RlxSegmenter *segmenter)
{
  const RlxSegmentOptions *options = &segmenter->options;
  if (has_window (segmenter))
    return options->window * RLX_MILLISECOND + options->window_words * SLOW_WORD;
  return options->unit == RLX_UNIT_SENTENCE || segmenter->has_gathered ? LONGEST_SENTENCE : 0;
}
