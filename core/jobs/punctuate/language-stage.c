/* Each language has a sum of the words' doubts, held within bounds so that it can follow a change.
 * It takes a dozen foreign words or more to cross from one bound to the other, which no name has.
 */
#include "jobs/punctuate/language-stage.h"

#include <math.h>
#include <string.h>

#define BOUND 7
#define SURELY_KNOWN (-4)
/* Enough for a short text, or where time is up. */
#define LIKELY_FOREIGN 4.5
/* By which another of the model's languages must lead. */
#define MARGIN 3
/* A text may open with a few foreign names. */
#define SHORTEST_WAIT 12
#define SHORT_WORD 4
#define RARE_WORD (-0.5)
#define JARGON 0.35
#define LONGEST_WAIT 24

void
rlx_language_stage_label (const RlxLanguageStage *languages, RlxRun *run)
{
  const char *code = languages->stated;
  if (languages->lexicon) {
    const char *const *known = rlx_lexicon_languages (languages->lexicon);
    code = code && g_strv_contains (known, code) ? code : known[languages->likeliest];
  }
  run->language = code ? rlx_language_of (code) : RLX_LANGUAGE_EN;
  run->flags |= languages->is_foreign || languages->is_refused ? RLX_RUN_FOREIGN : 0;
}

static void
pass_all (RlxLanguageStage *languages)
{
  for (GList *link = languages->stage.runs.head; link; link = link->next)
    rlx_language_stage_label (languages, link->data);
  languages->was_foreign |= languages->is_foreign;
  rlx_stage_pass_all (&languages->stage);
}

void
rlx_language_stage_decide (RlxLanguageStage *languages)
{
  if (languages->stage.words.length && languages->lexicon && !languages->is_decided) {
    languages->is_decided = TRUE;
    languages->is_foreign =
        languages->doubts[languages->likeliest] >= LIKELY_FOREIGN || !languages->has_script;
  }
  pass_all (languages);
}

/* The most that a word counts against any language. A word that the model's vocabulary has whole is
 * likely a rare one of its own, or a name. Short ones are in every vocabulary. Jargon
 * has long words, so if the user has named the language, those count for less. */
static double
most_doubt (const RlxLanguageStage *languages, const RlxWord *word)
{
  g_autofree char *key = rlx_word_key (word);
  glong length = g_utf8_strlen (key, -1);
  guint32 id = 0;
  if (length < SHORT_WORD || !rlx_lexicon_has_script (languages->lexicon, word))
    return BOUND;
  if (!rlx_tokenizer_find (languages->tokenizer, key, &id))
    return languages->is_vouched_for ? JARGON : BOUND;
  /* A vocabulary of several languages has many words of their neighbours too. */
  gboolean is_telling = length > SHORT_WORD && !rlx_lexicon_languages (languages->lexicon)[1];
  return is_telling ? RARE_WORD : JARGON;
}

/* Returns the least doubt. */
static double
weigh (RlxLanguageStage *languages, const RlxWord *word)
{
  double doubts[RLX_MOST_LANGUAGES], *sums = languages->doubts;
  guint least = languages->likeliest;
  rlx_lexicon_weigh (languages->lexicon, word, doubts);
  languages->has_script |= rlx_lexicon_has_script (languages->lexicon, word);
  double lowest = BOUND;
  for (guint i = 0; rlx_lexicon_languages (languages->lexicon)[i]; i++)
    lowest = MIN (lowest, doubts[i]);
  double most = lowest > 0 ? most_doubt (languages, word) : BOUND;
  for (guint i = 0; rlx_lexicon_languages (languages->lexicon)[i]; i++)
    sums[i] = CLAMP (sums[i] + MIN (doubts[i], most), -BOUND, BOUND);
  for (guint i = 0; rlx_lexicon_languages (languages->lexicon)[i]; i++)
    least = sums[i] < sums[least] ? i : least;
  if (sums[least] < sums[languages->likeliest] - (languages->is_decided ? MARGIN : 0))
    languages->likeliest = least;
  return sums[least];
}

/* Once the language is decided, no run waits. */
static void
follow (RlxLanguageStage *languages, RlxRun *run)
{
  if (languages->lexicon && rlx_word_is_speech (&run->word)) {
    double doubt = weigh (languages, &run->word);
    languages->is_foreign = languages->is_foreign ? doubt > SURELY_KNOWN : doubt >= BOUND;
    languages->was_foreign |= languages->is_foreign;
  }
  rlx_language_stage_label (languages, run);
  rlx_stage_add (languages->stage.next, run);
}

static void
add (RlxStage *stage, RlxRun *run)
{
  RlxLanguageStage *languages = (RlxLanguageStage *) stage;
  if (languages->is_decided && !stage->runs.length) {
    follow (languages, run);
    return;
  }
  rlx_stage_hold (stage, run);
  if (languages->lexicon && rlx_word_is_speech (&run->word)) {
    double doubt = weigh (languages, &run->word);
    gboolean may_be_known =
        doubt <= (stage->words.length > languages->lookahead ? 0 : SURELY_KNOWN);
    if (may_be_known || stage->words.length >= (doubt >= BOUND ? SHORTEST_WAIT : LONGEST_WAIT))
      rlx_language_stage_decide (languages);
  }
  const RlxRun *newest = g_queue_peek_tail (&stage->words);
  if (languages->is_decided || !languages->lexicon || !newest || newest->flags & RLX_RUN_ENDS_TEXT)
    rlx_language_stage_decide (languages);
}

static gboolean
advance (RlxStage *stage, RlxMoment moment, G_GNUC_UNUSED const RlxRun *coming,
         G_GNUC_UNUSED GError **error)
{
  if (rlx_stage_is_due (stage, rlx_stage_oldest (stage), moment))
    rlx_language_stage_decide ((RlxLanguageStage *) stage);
  return TRUE;
}

static guint
count_languages (const RlxLanguageStage *languages)
{
  return languages->lexicon ? g_strv_length ((GStrv) rlx_lexicon_languages (languages->lexicon))
                            : 0;
}

static GVariant *
save (const RlxStage *stage)
{
  const RlxLanguageStage *languages = (const RlxLanguageStage *) stage;
  return g_variant_new ("(@adubbb)",
                        g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, languages->doubts,
                                                   count_languages (languages), sizeof (double)),
                        languages->likeliest, languages->is_decided, languages->is_foreign,
                        languages->has_script);
}

static gboolean
load (RlxStage *stage, GVariant *saved)
{
  RlxLanguageStage *languages = (RlxLanguageStage *) stage;
  g_autoptr (GVariant) sums = NULL;
  gsize count = 0;
  if (!g_variant_is_of_type (saved, G_VARIANT_TYPE ("(adubbb)")))
    return FALSE;
  g_variant_get_child (saved, 0, "@ad", &sums);
  const double *doubts = g_variant_get_fixed_array (sums, &count, sizeof (double));
  /* It was saved with restore=never, or is being loaded with it. */
  if (!count || count != count_languages (languages))
    return TRUE;
  g_variant_get (saved, "(adubbb)", NULL, &languages->likeliest, &languages->is_decided,
                 &languages->is_foreign, &languages->has_script);
  for (gsize i = 0; i < count; i++)
    languages->doubts[i] = fmax (fmin (doubts[i], BOUND), -BOUND);
  return languages->likeliest < count;
}

const RlxStageKind rlx_language_stage_kind = {
  .key = "language", .add = add, .advance = advance, .save = save, .load = load
};
