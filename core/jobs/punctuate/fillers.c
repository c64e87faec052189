/* Leaves out hesitations, broken-off words and stutters. Only small words of grammar count as
 * stuttered, as any other may be doubled on purpose: "very very", "had had", "Bora Bora". */
#include <string.h>

#include "jobs/punctuate/numbers.h"
#include "jobs/punctuate/rules.h"

#define LONGEST_REPEAT 3

typedef struct {
  const char *hesitations; /* with no letter doubled */
  const char *answers;     /* that a hesitation's sound may open, as in "uh huh" */
  const char *stuttered;
  const char *maybe_stuttered; /* these also end a clause, as in "thank you you are kind" */
  const char *openers;         /* but not after one of these */
  const char *joiners;         /* a phrase with one is repeated on purpose: "on and on and on" */
  const char *continuers;      /* no comma comes before one of these */
} Words;

static const Words languages[] = {
  [RLX_LANGUAGE_EN] = {
    .hesitations = " um uh uhm er erm ehm eh ah hm m ",
    .answers = " huh hmm hm oh ",
    .stuttered = " i i'm i've i'll i'd we we're we've we'll he he's she she's they they're they've "
"you're you've it's that's there's the a an and but or if because when my our "
"your their its of to at from with for as which was were are ",
    .maybe_stuttered = " it you that this there these those is in on so what how can will have has do "
"just not ",
    .openers = " and but so or if because when then well like yeah that think mean ",
    .joiners = " and or by ",
    .continuers = " that to of for with about ",
  },
  [RLX_LANGUAGE_DE] = {
    .hesitations = " äh ähm öh öhm ehm ahm hm mh m ",
    .answers = "",
    .stuttered = " ich wir er du man und aber oder dass weil wenn wie ein eine einen im in mit von "
"für ",
    .maybe_stuttered = " der die das den dem es sie ist was so auch ",
    .openers = " und aber also ja ",
    .joiners = " und oder für um ",
    .continuers = " von mit für im in ",
  },
  [RLX_LANGUAGE_ES] = {
    .hesitations = " eh ehm em hm m ",
    .answers = "",
    .stuttered = " yo el la los las un una de del que y en pero con por porque me se lo al ",
    .maybe_stuttered = " es a si su este esta ",
    .openers = " y pero que pues bueno ",
    .joiners = " y o a ",
    .continuers = " que de del a al con ",
  },
  [RLX_LANGUAGE_FR] = {
    .hesitations = " euh heu euhm hum hm m ",
    .answers = "",
    .stuttered = " je j'ai il ils on tu c'est le la les un une de du des et mais que dans pour au "
"ce ",
    .maybe_stuttered = " elle ça à qui est ",
    .openers = " et mais donc alors ",
    .joiners = " et ou à ",
    .continuers = " que de du des à au avec ",
  },
};

/* Words and signs that are hesitations only by their letters. */
static const char lookalikes[] = " err m em ";

static gboolean
is_hesitation (const RlxRuleStage *stage, const Words *words, const RlxRun *run, const char *key)
{
  char sound[8] = { 0 };
  gsize length = 0;
  for (const char *at = key; *at; at++) {
    if (length + 1 == sizeof sound)
      return FALSE;
    if (at == key || *at != at[-1])
      sound[length++] = *at;
  }
  /* "the ER", and "five mm". */
  gboolean is_short_form =
      (run->word.has_upper && !run->word.has_lower && g_str_equal (key, "er"))
      || (g_str_equal (key, "mm") && rlx_is_number_word (run->language, stage->before[0]));
  gboolean is_lookalike =
      rlx_is_listed (key, lookalikes) && !(*key == 'e' && run->language == RLX_LANGUAGE_ES);
  return rlx_is_listed (sound, words->hesitations) && !is_short_form && !is_lookalike;
}

/* The word after one that opened a sentence takes its capital. */
static gboolean
drop_first (RlxRuleStage *stage, RlxRun *run)
{
  stage->note |= rlx_word_is_capitalized (&run->word) && !*stage->before[0]
                 && (run->word.has_lower || run->word.core_end == 1)
                 && !g_str_has_prefix (run->word.text, "I");
  rlx_rule_drop (stage, run);
  return TRUE;
}

static gboolean
pass (RlxRuleStage *stage, RlxRun *run)
{
  if (stage->note)
    rlx_run_capitalize (run);
  stage->note = FALSE;
  rlx_rule_pass (stage, 1);
  return TRUE;
}

/* "w-w-what" and "I-I" become their last part. */
static void
mend_hyphenated (const Words *words, RlxRun *run, const char *key)
{
  const char *text = run->word.text, *last = strrchr (key, '-');
  if (!last || run->word.core_start || strlen (key) != run->word.core_end)
    return;
  guint parts = 0;
  for (const char *part = key; part < last; part = strchr (part, '-') + 1, parts++)
    if (strncmp (part, last + 1, strcspn (part, "-")) != 0)
      return;
  /* "re-read" and "so-so" are words. */
  gsize first = strcspn (key, "-");
  gboolean is_start =
      first < strlen (last + 1) && (parts > 1 || (first <= 2 && strcspn (key, "aeiou") > first));
  if (!is_start && !rlx_is_listed (last + 1, words->stuttered))
    return;
  gboolean was_capitalized = rlx_word_is_capitalized (&run->word);
  g_autofree char *rest = g_strdup (text + (last + 1 - key));
  rlx_run_set_text (run, rest);
  if (was_capitalized)
    rlx_run_capitalize (run);
}

/* For text with marks: "wh- what", "I, I think" and "it was, uh, late". */
static gboolean
decide_marked (RlxRuleStage *stage, const Words *words, const RlxWordWindow *window,
               const char *key)
{
  RlxRun *run = window->words[0];
  if (window->count == 1)
    return window->is_closed ? pass (stage, run) : FALSE;
  const RlxWord *next = &window->words[1]->word;
  g_autofree char *next_key = rlx_word_key (next);
  gboolean is_broken_off = run->word.text[run->word.core_end] == '-';
  gboolean is_small = rlx_is_listed (key, words->stuttered);
  if (!run->word.core_start
      && (is_broken_off ? g_str_has_prefix (next_key, key)
                        : is_small && g_str_equal (key, next_key)))
    return drop_first (stage, run);
  if (is_broken_off || next->core_start
      || !is_hesitation (stage, words, window->words[1], next_key))
    return pass (stage, run);
  /* A pair of commas goes with the hesitation where the sentence needs none. */
  gboolean is_set_off = next->own_mark == RLX_MARK_COMMA && *stage->before[0];
  if (is_set_off && window->count == 2 && !window->is_closed)
    return FALSE;
  g_autofree char *after =
      window->count > 2 ? rlx_word_key (&window->words[2]->word) : g_strdup ("");
  if (next->own_mark >= RLX_MARK_STOP
      || (is_set_off && (is_small || rlx_is_listed (after, words->continuers)))) {
    g_autofree char *text =
        g_strdup_printf ("%.*s%s", (int) run->word.core_end, run->word.text,
                         next->own_mark >= RLX_MARK_STOP ? next->text + next->core_end : "");
    rlx_run_set_text (run, text);
    rlx_rule_drop (stage, window->words[1]);
  }
  return pass (stage, run);
}

/* How many of the words say the last ones again; -1 if that needs more words. */
static int
count_repeated (const RlxRuleStage *stage, const Words *words, const RlxWordWindow *window,
                const char *key)
{
  gboolean is_small = rlx_is_listed (key, words->stuttered);
  if (!is_small && !rlx_is_listed (key, words->maybe_stuttered))
    return 0;
  /* Letters that are spelled out may well come twice. */
  if (!key[1] && g_str_equal (key, stage->before[0])) {
    if (window->count == 1 && !window->is_closed)
      return -1;
    const RlxWord *next = window->count > 1 ? &window->words[1]->word : NULL;
    if (next && next->core_end == 1 && g_ascii_isalpha (*next->text)
        && g_ascii_tolower (*next->text) != *key && !strchr ("aAiI", *next->text))
      return 0;
  }
  for (guint length = 1; length <= LONGEST_REPEAT; length++) {
    guint same = 0;
    if (!is_small && *stage->before[length]
        && !rlx_is_listed (stage->before[length], words->openers))
      continue;
    for (; same < MIN (length, window->count); same++) {
      const RlxRun *run = window->words[same];
      g_autofree char *said = rlx_word_key (&run->word);
      if (!g_str_equal (said, stage->before[length - 1 - same]) || run->word.own_mark
          || (length > 1 && rlx_is_listed (said, words->joiners))
          || (same && rlx_is_number_word (run->language, said)))
        break;
    }
    if (same == length)
      return (int) length;
    if (same == window->count && !window->is_closed)
      return -1;
  }
  return 0;
}

gboolean
rlx_fillers_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  RlxRun *run = window->words[0];
  if (run->flags & RLX_RUN_FOREIGN || run->language == RLX_LANGUAGE_OTHER)
    return pass (stage, run);
  const Words *words = &languages[run->language];
  g_autofree char *whole = rlx_word_key (&run->word);
  mend_hyphenated (words, run, whole);
  g_autofree char *key = rlx_word_key (&run->word);

  if (is_hesitation (stage, words, run, key)) {
    /* An opening quote or bracket goes to the next word, unless it closes here too. */
    if (run->word.core_start) {
      if (window->count == 1 && !window->is_closed)
        return FALSE;
      const char *tail = run->word.text + run->word.core_end;
      if (window->count == 1 || window->ends_line[0] || (*tail && !g_str_equal (tail, ",")))
        return pass (stage, run);
      g_autofree char *opening = g_strndup (run->word.text, run->word.core_start);
      rlx_run_insert (window->words[1], 0, opening);
      return drop_first (stage, run);
    }
    gboolean may_answer = *words->answers && !run->word.own_mark && rlx_is_listed (key, " uh mm ");
    if (may_answer && window->count == 1 && !window->is_closed)
      return FALSE;
    g_autofree char *next =
        may_answer && window->count > 1 ? rlx_word_key (&window->words[1]->word) : NULL;
    if (!next || !rlx_is_listed (next, words->answers))
      return drop_first (stage, run);
    pass (stage, run);
    return pass (stage, window->words[1]);
  }
  if (run->word.own_mark == RLX_MARK_COMMA && !(run->flags & RLX_RUN_DICTATED))
    return decide_marked (stage, words, window, key);

  int count =
      run->word.own_mark || run->word.core_start ? 0 : count_repeated (stage, words, window, key);
  for (int i = 0; i < count; i++)
    rlx_rule_drop (stage, window->words[i]);
  return count ? count > 0 : pass (stage, run);
}
