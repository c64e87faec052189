#include "jobs/parse/revisions.h"

#include "text/runs.h"

/* A recogniser mostly revises its newest words. */
#define WORDS_AFTER_STEADY 2

/* An alignment shifts words by at most this many places, so its work grows with their number. */
#define BAND 32
#define COLUMNS (2 * BAND + 1)
/* The costs of an alignment's steps. A pair of words also costs the time between them, which tells
 * repeats apart; but only up to a point, so that equal words still pair if all times have moved. */
#define INSERTION (600 * RLX_MILLISECOND)
#define DELETION (900 * RLX_MILLISECOND)
#define SHORTFALL (300 * RLX_MILLISECOND) /* a deletion after the last fresh word */
#define SUBSTITUTION (600 * RLX_MILLISECOND)
#define MOST_DISTANCE (500 * RLX_MILLISECOND)
#define IMPOSSIBLE (G_MAXINT64 / 2)

/* How far the same word's times may move from one result to the next. */
#define JITTER (100 * RLX_MILLISECOND)

typedef struct {
  guint old, fresh;
} Place;

/* The best way to turn some of the old words into some of the fresh ones. */
typedef struct {
  gint64 cost;
  guint matches;
  Place after_sent; /* just after the last match of a word that is out */
  Place at_unsent;  /* the first match of one that is not */
  gboolean has_unsent;
} Path;

void
rlx_revisions_init (RlxRevisions *revisions)
{
  *revisions = (RlxRevisions){ .words = rlx_heard_words_new () };
}

void
rlx_revisions_clear (RlxRevisions *revisions)
{
  g_ptr_array_unref (revisions->words);
}

void
rlx_revisions_forget (RlxRevisions *revisions)
{
  g_ptr_array_set_size (revisions->words, 0);
  revisions->sent = 0;
  revisions->is_carried = FALSE;
}

static gint64
middle_of (const RlxHeardWord *word)
{
  return word->start + (word->end - word->start) / 2;
}

/* A hash of a word's letters, as a revision may change its marks and case. A long word is not read
 * to its end, because one that is out is read again for each result. */
static guint64
key_of (const RlxHeardWord *word)
{
  guint64 key = 0;
  for (const char *at = word->text->str; *at && at < word->text->str + 64;) {
    gunichar c = rlx_take_character (&at);
    if (g_unichar_isalnum (c))
      key = (key ^ g_unichar_tolower (c)) * G_GUINT64_CONSTANT (0x100000001b3);
  }
  return key;
}

static gint64
distance (const RlxHeardWord *a, const RlxHeardWord *b)
{
  if (a->start < 0 || b->start < 0)
    return 0;
  return MIN (ABS (a->start - b->start) + ABS (a->end - b->end), MOST_DISTANCE);
}

static Path
extend (Path path, gint64 cost)
{
  path.cost = MIN (path.cost + cost, IMPOSSIBLE);
  return path;
}

static Path
match (Path path, Place place, guint sent)
{
  path.matches++;
  if (place.old < sent) {
    path.after_sent = (Place){ place.old + 1, place.fresh + 1 };
  } else if (!path.has_unsent) {
    path.at_unsent = place;
    path.has_unsent = TRUE;
  }
  return path;
}

static Path
cheaper (Path a, Path b)
{
  return b.cost < a.cost ? b : a;
}

/* An edit distance, in which fresh words after the last old one are free. After i old words,
 * column c of the row has the path to i + c - BAND fresh ones. */
static Path
align (const RlxRevisions *revisions, const GPtrArray *words)
{
  guint rows = MIN (revisions->words->len, words->len + BAND),
        count = MIN (words->len, rows + BAND);
  g_autofree guint64 *keys = g_new (guint64, count + 1);
  for (guint i = 0; i < count; i++)
    keys[i] = key_of (rlx_heard_word (words, i));
  const Path none = { .cost = IMPOSSIBLE };
  Path row[COLUMNS + 1];
  for (guint c = 0; c <= COLUMNS; c++)
    row[c] = c >= BAND && c < COLUMNS && c - BAND <= count
                 ? (Path){ .cost = (c - BAND) * INSERTION }
                 : none;

  for (guint i = 0; i < rows; i++) {
    const RlxHeardWord *old = rlx_heard_word (revisions->words, i);
    guint64 key = key_of (old);
    for (guint c = 0; c < COLUMNS; c++) {
      gint64 fresh = (gint64) i + c - BAND;
      if (fresh < -1 || fresh >= count) {
        row[c] = none;
        continue;
      }
      Path best = extend (row[c + 1], fresh + 1 == words->len ? SHORTFALL : DELETION);
      if (fresh >= 0) {
        Path pair = extend (row[c], distance (old, rlx_heard_word (words, fresh)));
        best =
            cheaper (best, keys[fresh] == key ? match (pair, (Place){ i, fresh }, revisions->sent)
                                              : extend (pair, SUBSTITUTION));
      }
      row[c] = c ? cheaper (best, extend (row[c - 1], INSERTION)) : best;
    }
  }
  Path best = none;
  for (guint c = 0; c < COLUMNS; c++)
    best = cheaper (best, row[c]);
  return best;
}

/* Carried words count only if the next result reaches back to them. */
static void
drop_carried (RlxRevisions *revisions, gint64 next_start)
{
  guint count = 0;
  while (
      count < revisions->sent
      && (next_start < 0 || rlx_heard_word (revisions->words, count)->end + JITTER <= next_start))
    count++;
  g_ptr_array_remove_range (revisions->words, 0, count);
  revisions->sent -= count;
  revisions->is_carried = FALSE;
}

guint
rlx_revisions_count_sent (RlxRevisions *revisions, const GPtrArray *words)
{
  if (revisions->is_carried && words->len)
    drop_carried (revisions, rlx_heard_word (words, 0)->start);
  if (!revisions->sent || !words->len)
    return 0;
  Path path = align (revisions, words);
  guint first = path.after_sent.fresh, stop = path.has_unsent ? path.at_unsent.fresh : words->len;
  guint replaced = revisions->sent - path.after_sent.old;
  if (!replaced || first == stop)
    return first;

  /* The last words that went out are gone. Of those between the matches, some stand in for them. */
  const RlxHeardWord *last = rlx_heard_word (revisions->words, revisions->sent - 1);
  if (last->start >= 0 && rlx_heard_word (words, first)->start >= 0) {
    while (first < stop && middle_of (rlx_heard_word (words, first)) < last->end)
      first++;
    return first;
  }
  if (!path.has_unsent)
    return MIN (first + replaced, stop);
  guint64 between = path.at_unsent.old - path.after_sent.old;
  return first + ((guint64) (stop - first) * replaced + between / 2) / between;
}

gboolean
rlx_revisions_are_unrelated (const RlxRevisions *revisions, const GPtrArray *words)
{
  const RlxHeardWord *last = rlx_heard_words_last (revisions->words);
  if (!last)
    return FALSE;
  if (words->len && last->start >= 0 && rlx_heard_word (words, 0)->start >= 0)
    return rlx_heard_word (words, 0)->start >= middle_of (last);
  return 2 * words->len <= revisions->words->len
         || 2 * align (revisions, words).matches < MIN (words->len, revisions->words->len);
}

static gboolean
is_steady (const RlxRevisions *revisions, const GPtrArray *words, guint index, guint old_index)
{
  const RlxHeardWord *word = rlx_heard_word (words, index);
  if (word->stability != RLX_STABILITY_UNKNOWN)
    return word->stability == RLX_STABILITY_STABLE;
  if (index + WORDS_AFTER_STEADY >= words->len || old_index >= revisions->words->len)
    return FALSE;
  const RlxHeardWord *old = rlx_heard_word (revisions->words, old_index);
  return g_string_equal (word->text, old->text) && !g_strcmp0 (word->speaker, old->speaker);
}

guint
rlx_revisions_take_partial (RlxRevisions *revisions, const GPtrArray *words, guint first_new)
{
  guint steady = 0;
  while (first_new + steady < words->len
         && is_steady (revisions, words, first_new + steady, revisions->sent + steady))
    steady++;
  g_ptr_array_set_size (revisions->words, (int) revisions->sent);
  for (guint i = first_new; i < words->len; i++)
    g_ptr_array_add (revisions->words, rlx_heard_word_copy (rlx_heard_word (words, i)));
  return steady;
}

static void
lend_times (const RlxRevisions *revisions, GPtrArray *words, guint first_new)
{
  const GPtrArray *old = revisions->words;
  for (guint i = first_new, next = revisions->sent; i < words->len; i++) {
    RlxHeardWord *word = rlx_heard_word (words, i);
    for (guint j = next; j < MIN (old->len, next + BAND) && word->start < 0; j++)
      if (key_of (rlx_heard_word (old, j)) == key_of (word)) {
        word->start = rlx_heard_word (old, j)->start;
        word->end = rlx_heard_word (old, j)->end;
        next = j + 1;
      }
  }
  gint64 start = revisions->sent ? rlx_heard_word (old, revisions->sent - 1)->end
                                 : rlx_heard_word (old, 0)->start;
  rlx_heard_words_fill_times (words, first_new, start, RLX_NO_TIME);
}

/* Deepgram's final result may stop short of its partial ones, and the next has the rest again. */
static guint
count_covered (const RlxRevisions *revisions, const GPtrArray *words)
{
  const RlxHeardWord *last = rlx_heard_words_last (words);
  if (!revisions->sent || rlx_heard_word (revisions->words, 0)->start < 0
      || (last && last->end < 0))
    return revisions->sent;
  guint count = last ? align (revisions, words).after_sent.old : 0;
  while (last && count < revisions->sent
         && middle_of (rlx_heard_word (revisions->words, count)) < last->end)
    count++;
  /* An alignment would not reach past that many. */
  return revisions->sent - MIN (revisions->sent - count, BAND);
}

void
rlx_revisions_take_final (RlxRevisions *revisions, GPtrArray *words, guint first_new)
{
  guint covered = count_covered (revisions, words);
  if (revisions->words->len && rlx_heard_word (revisions->words, 0)->start >= 0)
    lend_times (revisions, words, first_new);
  g_ptr_array_set_size (revisions->words, (int) revisions->sent);
  if (covered)
    g_ptr_array_remove_range (revisions->words, 0, covered);
  revisions->sent -= covered;
  revisions->is_carried = revisions->sent > 0;
}
