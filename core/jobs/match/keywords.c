#include "jobs/match/keywords.h"

/* With no second example to agree, chance scores this much higher. */
#define LONE_EXAMPLE_FACTOR 0.94

typedef struct {
  char *label;
  GPtrArray *templates;
} Keyword;

struct RlxKeywords {
  GArray *all;  /* Keyword */
  GArray *fits; /* RlxFit, of one keyword's examples */
  RlxSpot waiting;
  gint64 told_until;
};

static void
clear_keyword (gpointer data)
{
  Keyword *keyword = data;
  g_free (keyword->label);
  g_ptr_array_unref (keyword->templates);
}

RlxKeywords *
rlx_keywords_new (void)
{
  RlxKeywords *keywords = g_new0 (RlxKeywords, 1);
  keywords->all = g_array_new (FALSE, FALSE, sizeof (Keyword));
  g_array_set_clear_func (keywords->all, clear_keyword);
  keywords->fits = g_array_new (FALSE, FALSE, sizeof (RlxFit));
  return keywords;
}

void
rlx_keywords_free (RlxKeywords *keywords)
{
  g_array_unref (keywords->all);
  g_array_unref (keywords->fits);
  g_free (keywords);
}

void
rlx_keywords_add (RlxKeywords *keywords, const char *label, RlxTemplate *template)
{
  GArray *all = keywords->all;
  guint index = 0;
  while (index < all->len && !g_str_equal (g_array_index (all, Keyword, index).label, label))
    index++;
  if (index == all->len) {
    Keyword keyword = { g_strdup (label),
                        g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_template_free) };
    g_array_append_val (all, keyword);
  }
  g_ptr_array_add (g_array_index (all, Keyword, index).templates, template);
}

void
rlx_keywords_clear (RlxKeywords *keywords)
{
  keywords->waiting = (RlxSpot){ 0 };
  g_array_set_size (keywords->all, 0);
}

gboolean
rlx_keywords_are_empty (const RlxKeywords *keywords)
{
  return !keywords->all->len;
}

static int
best_first (gconstpointer left, gconstpointer right)
{
  const RlxFit *a = left, *b = right;
  return (a->score < b->score) - (a->score > b->score);
}

/* The better half of the examples decide. So one that fits by chance is outvoted, and one that was
 * badly recorded does no harm. */
static RlxSpot
follow_keyword (GArray *fits, const Keyword *keyword, const float *frame, gint64 number)
{
  guint count = keyword->templates->len, voters = MAX ((count + 1) / 2, MIN (count, 2));
  g_array_set_size (fits, count);
  for (guint i = 0; i < count; i++)
    g_array_index (fits, RlxFit, i) =
        rlx_template_follow (keyword->templates->pdata[i], frame, number);
  g_array_sort (fits, best_first);

  RlxSpot spot = { keyword->label, 0, g_array_index (fits, RlxFit, 0).start, number + 1 };
  for (guint i = 0; i < voters; i++)
    spot.score += g_array_index (fits, RlxFit, i).score / voters;
  if (count == 1)
    spot.score *= LONE_EXAMPLE_FACTOR;
  return spot;
}

static RlxSpot
tell (RlxKeywords *keywords)
{
  RlxSpot spot = keywords->waiting;
  keywords->waiting = (RlxSpot){ 0 };
  keywords->told_until = spot.end;
  return spot;
}

RlxSpot
rlx_keywords_follow (RlxKeywords *keywords, const float *frame, gint64 number, double threshold)
{
  for (guint i = 0; i < keywords->all->len; i++) {
    RlxSpot spot =
        follow_keyword (keywords->fits, &g_array_index (keywords->all, Keyword, i), frame, number);
    /* One that lies mostly within the last match is the same event. */
    if (spot.score >= threshold && spot.score > keywords->waiting.score
        && (spot.start + spot.end) / 2 > keywords->told_until)
      keywords->waiting = spot;
  }
  if (keywords->waiting.label && number + 1 - keywords->waiting.end >= RLX_KEYWORD_WAIT)
    return tell (keywords);
  return (RlxSpot){ 0 };
}

RlxSpot
rlx_keywords_finish (RlxKeywords *keywords)
{
  for (guint i = 0; i < keywords->all->len; i++) {
    const GPtrArray *templates = g_array_index (keywords->all, Keyword, i).templates;
    for (guint j = 0; j < templates->len; j++)
      rlx_template_reset (templates->pdata[j]);
  }
  RlxSpot spot = tell (keywords);
  keywords->told_until = 0;
  return spot;
}
