#include "jobs/transcribe/whisper-gaps.h"

#include "audio/voice.h"

#define SECOND RLX_SECOND_OF_SOUND

/* The voice that makes a gap: about two words. A translation's times are too rough for so little.
 */
#define LEAST_VOICE (2 * SECOND / 5)
#define LEAST_TRANSLATED_VOICE (3 * SECOND / 2)
/* A voice this far below the window's level is an echo, or in the background. */
#define FAINT_DECIBELS 20
/* A word may reach this far past its times. */
#define SLACK (SECOND / 10)
/* Around the voice, for the consonants. */
#define MARGIN (SECOND / 2)

/* The first words after a leap are often timed within the sound that was passed over. So a run of
 * this many, with such a pause on each side, is heard again with the gap beside it. */
#define MOST_STRAYS 2
#define STRAY_PAUSE (SECOND / 2)

/* Whisper writes something for any sound, so a second hearing must be surer than a first. */
#define MOST_DOUBT 0.6F
#define LEAST_CONFIDENCE 0.5F
#define LEAST_GAIN 1.0F /* in words, each of which counts as its confidence */

/* A longer gap whose hearing fails is cut in two, at the quietest stretch of this length. */
#define SHORTEST_TO_CUT (5 * SECOND)
#define CUT_PAUSE (SECOND / 5)
#define MOST_HEARINGS 8

/* Sound to hear again, and the words that now stand for it. */
typedef struct {
  gint64 start, end;
  guint first_word, end_word;
} Gap;

typedef struct {
  const RlxRecognizer *recognizer;
  const RlxWhisperPass *pass;
  float least_level;
  GArray *words;
  gint64 given_up; /* on the sound before this */
  guint hearings;
  RlxWhisperPass last; /* of them, or else the pass */
} Search;

static const RlxHeardWord *
word_at (const GArray *words, guint index)
{
  return &g_array_index (words, RlxWhisperWord, index).heard;
}

static gint64
end_before (const Search *search, guint index)
{
  gint64 end = index ? word_at (search->words, index - 1)->end : search->pass->prefix_end;
  return MAX (end, search->given_up);
}

static gint64
start_of (const Search *search, guint index)
{
  return index < search->words->len ? word_at (search->words, index)->start : search->pass->reached;
}

static float
level_between (const RlxRecognizer *recognizer, gint64 start, gint64 end)
{
  RlxSound sound = rlx_audio_queue_view (recognizer->queue, start, end);
  return rlx_sound_level (sound.samples, sound.count);
}

static Search
start_search (const RlxRecognizer *recognizer, const RlxWhisperPass *pass, GArray *words)
{
  return (Search){ .recognizer = recognizer,
                   .pass = pass,
                   .least_level =
                       level_between (recognizer, pass->start, pass->end) - FAINT_DECIBELS,
                   .words = words,
                   .given_up = pass->start,
                   .last = *pass };
}

static RlxVoice
voice_between (const Search *search, gint64 start, gint64 end)
{
  if (start >= end)
    return (RlxVoice){ 0 };
  RlxSound sound = rlx_audio_queue_view (search->recognizer->queue, start, end);
  return rlx_find_voice (sound.samples, sound.count, search->least_level);
}

static gboolean
has_voice (const Search *search, gint64 start, gint64 end)
{
  gint64 least = search->recognizer->translates ? LEAST_TRANSLATED_VOICE : LEAST_VOICE;
  return end - start >= least
         && (gint64) voice_between (search, start + SLACK, end - SLACK).length >= least;
}

/* Leaves out the silence at its ends. */
static void
trim (const Search *search, Gap *gap)
{
  RlxVoice voice = voice_between (search, gap->start, gap->end);
  if (!voice.length)
    return;
  gap->end = MIN (gap->start + (gint64) voice.end + MARGIN, gap->end);
  gap->start += MAX ((gint64) voice.start - MARGIN, 0);
}

static gboolean
follows_pause (const Search *search, guint index)
{
  if (!index || index == search->words->len)
    return TRUE;
  return start_of (search, index) - end_before (search, index) >= STRAY_PAUSE;
}

/* The gap before a word, with the strays beside it. */
static Gap
gap_before (const Search *search, guint index)
{
  Gap gap = { .first_word = index, .end_word = index };
  for (guint count = 1; count <= MOST_STRAYS; count++) {
    if (count <= index && follows_pause (search, index - count)
        && start_of (search, index - count) >= search->given_up)
      gap.first_word = index - count;
    if (index + count <= search->words->len && follows_pause (search, index + count))
      gap.end_word = index + count;
  }
  /* Whisper's times are not always in order. */
  gap.start = MIN (end_before (search, gap.first_word), end_before (search, index));
  gap.end = search->pass->end;
  if (gap.end_word < search->words->len)
    gap.end = MAX (start_of (search, gap.end_word), start_of (search, index));
  trim (search, &gap);
  return gap;
}

/* Keeps the part before a pause near its middle. */
static void
halve (const Search *search, Gap *gap)
{
  gint64 third = (gap->end - gap->start) / 3, latest = gap->end - third;
  float quietest = G_MAXFLOAT;
  for (gint64 at = gap->start + third; at + CUT_PAUSE <= latest; at += RLX_FRAME) {
    float level = level_between (search->recognizer, at, at + CUT_PAUSE);
    if (level < quietest) {
      quietest = level;
      gap->end = at + CUT_PAUSE / 2;
    }
  }
  while (gap->end_word > gap->first_word && start_of (search, gap->end_word - 1) >= gap->end)
    gap->end_word--;
}

static float
weight_of (const GArray *words, guint first, guint end)
{
  float weight = 0;
  for (guint i = first; i < end; i++)
    weight += word_at (words, i)->confidence;
  return weight;
}

static char *
letters_of (const char *text)
{
  GString *letters = g_string_new (NULL);
  for (; *text; text = g_utf8_next_char (text))
    if (g_unichar_isalnum (g_utf8_get_char (text)))
      g_string_append_unichar (letters, g_unichar_tolower (g_utf8_get_char (text)));
  return g_string_free (letters, FALSE);
}

static gboolean
are_same (const RlxHeardWord *a, const RlxHeardWord *b)
{
  g_autofree char *first = letters_of (a->text), *second = letters_of (b->text);
  return g_str_equal (first, second);
}

/* How many of the words before one index are said again from another index on. */
static guint
count_overlap (const GArray *earlier, guint end, const GArray *later, guint first)
{
  for (guint count = MIN (end, later->len - first); count; count--) {
    guint same = 0;
    while (same < count
           && are_same (word_at (earlier, end - count + same), word_at (later, first + same)))
      same++;
    if (same == count)
      return count;
  }
  return 0;
}

/* A lone word that opens a sentence before a gap often belongs to the words after it. A second
 * hearing then has it neither first nor last, and leaves its sound over. */
static gboolean
belongs_at_end (const Search *search, const Gap *gap, const GArray *found)
{
  if (gap->end_word != gap->first_word + 1 || gap->end_word == search->words->len
      || gap->end != start_of (search, gap->end_word))
    return FALSE;
  const RlxHeardWord *stray = word_at (search->words, gap->first_word);
  const RlxHeardWord *last = word_at (found, found->len - 1);
  return stray->is_mid_sentence && !are_same (stray, word_at (found, 0)) && !are_same (stray, last)
         && last->end + STRAY_PAUSE <= gap->end
         && voice_between (search, last->end + SLACK, gap->end).length;
}

/* Puts what was found in the gap's place, if that is better. A gap can come from words that were
 * only timed badly, so those beside it are not taken twice. */
static gboolean
take_words (const Search *search, const Gap *gap, GArray *found)
{
  GArray *words = search->words;
  g_array_remove_range (found, 0, count_overlap (words, gap->first_word, found, 0));
  g_array_set_size (found, found->len - count_overlap (found, found->len, words, gap->end_word));
  float weight = weight_of (found, 0, found->len);
  if (weight < LEAST_CONFIDENCE * (float) found->len
      || weight < weight_of (words, gap->first_word, gap->end_word) + LEAST_GAIN)
    return FALSE;

  if (belongs_at_end (search, gap, found)) {
    RlxHeardWord *stray = &g_array_index (words, RlxWhisperWord, gap->first_word).heard;
    stray->start = gap->end - MIN (stray->end - stray->start, STRAY_PAUSE);
    stray->end = gap->end;
  } else {
    g_array_remove_range (words, gap->first_word, gap->end_word - gap->first_word);
  }
  gsize count = 0;
  g_autofree RlxWhisperWord *taken = g_array_steal (found, &count);
  g_array_insert_vals (words, gap->first_word, taken, count);
  return TRUE;
}

/* The same sound would only give the same words. */
static gboolean
was_heard (const Search *search, const Gap *gap)
{
  const RlxWhisperPass *last = &search->last;
  return ABS (gap->start - last->start) + ABS (gap->end - last->end) < SECOND;
}

static gboolean
hear_alone (Search *search, const Gap *gap, gboolean *is_filled, GError **error)
{
  if (was_heard (search, gap))
    return TRUE;
  search->hearings++;
  search->last = (RlxWhisperPass){ .start = gap->start,
                                   .end = gap->end,
                                   .prefix_end = gap->start,
                                   .horizon = search->pass->horizon,
                                   .most_doubt = MOST_DOUBT,
                                   .language = search->pass->language };
  g_autoptr (GArray) found = rlx_whisper_pass (search->recognizer, &search->last, error);
  if (!found)
    return FALSE;
  *is_filled = take_words (search, gap, found);
  return TRUE;
}

/* The last hearing failed, though the model takes its sound for speech. */
static gboolean
is_worth_halving (const Search *search, const Gap *gap)
{
  return search->last.doubt <= RLX_USUAL_DOUBT && search->hearings < MOST_HEARINGS
         && gap->end - gap->start >= SHORTEST_TO_CUT;
}

gboolean
rlx_whisper_fill_gaps (const RlxRecognizer *recognizer, const RlxWhisperPass *pass,
                       gboolean hears_last_gap, GArray *words, GError **error)
{
  Search search = start_search (recognizer, pass, words);
  guint index = 0;
  while (index < words->len + !!hears_last_gap && search.hearings < MOST_HEARINGS) {
    if (!has_voice (&search, end_before (&search, index), start_of (&search, index))) {
      index++;
      continue;
    }
    Gap gap = gap_before (&search, index);
    gboolean is_filled = FALSE;
    if (!hear_alone (&search, &gap, &is_filled, error))
      return FALSE;
    while (!is_filled && is_worth_halving (&search, &gap)) {
      halve (&search, &gap);
      if (!hear_alone (&search, &gap, &is_filled, error))
        return FALSE;
    }
    /* New words may have gaps of their own. */
    if (is_filled)
      index = gap.first_word;
    else
      search.given_up = MAX (gap.end, search.given_up + RLX_FRAME);
  }
  return TRUE;
}

gint64
rlx_whisper_find_rest (const RlxRecognizer *recognizer, const RlxWhisperPass *pass, gint64 position)
{
  Search search = start_search (recognizer, pass, NULL);
  Gap rest = { .start = position, .end = pass->reached };
  if (!has_voice (&search, rest.start, rest.end))
    return -1;
  trim (&search, &rest);
  return rest.start;
}
