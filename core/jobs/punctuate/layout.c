#include "jobs/punctuate/layout.h"

#include <math.h>
#include <string.h>

#include "jobs/punctuate/numbers.h"
#include "tokenizer/graphemes.h"

/* What lines cost that are a whole line's length from even. Breaks cost from 0 to about 8. */
#define UNEVENNESS 24

#define ZERO_WIDTH_JOINER 0x200d

typedef struct {
  const char *articles; /* with possessives */
  const char *leaders;  /* prepositions and conjunctions, which belong to what follows */
  const char *helpers;  /* subject pronouns and auxiliaries, which do too, but start no phrase */
  const char *units;
} Grammar;

static const Grammar grammars[] = {
  [RLX_LANGUAGE_EN] = {
    .articles = " a an the my your our their its every ",
    .leaders = " of to in on at by for with from into about over under between through and but "
"or because that which who when where while if as than ",
    .helpers = " i we he she they is are was were has have had will would can could should not "
"very his this these those some no ",
    .units = " percent dollars euros pounds cents a.m p.m o'clock point ",
  },
  [RLX_LANGUAGE_DE] = {
    .articles = " der die das den dem des ein eine einen einem einer eines kein keine mein meine "
"unser unsere im am zum zur vom beim ",
    .leaders = " von zu in an auf mit für bei nach aus über unter durch und aber oder weil dass "
"wenn als ob ",
    .helpers = " ich wir er sehr dieser diese dieses seine ihre ",
    .units = " prozent euro dollar uhr komma ",
  },
  [RLX_LANGUAGE_ES] = {
    .articles = " el la los las un una unos unas del al mi mis tu su sus nuestro nuestra ",
    .leaders = " de a en con por para sin sobre entre desde hasta y pero o porque que cuando si "
"como ",
    .helpers = " yo no se me te lo le nos ha han he es muy este esta ",
    .units = " euros pesos dólares coma ",
  },
  [RLX_LANGUAGE_FR] = {
    .articles = " le la les un une des du au aux mon ma mes son sa ses notre votre nos vos leur "
"leurs cet cette ces ",
    .leaders = " de à en dans sur avec pour par sans sous entre et mais ou parce que qui quand "
"si comme ",
    .helpers = " je tu il elle on ils elles ne se est sont a ont très ce ",
    .units = " euros dollars heures virgule ",
  },
  [RLX_LANGUAGE_OTHER] = {
    .articles = "",
    .leaders = "",
    .helpers = "",
    .units = "",
  },
};

static gboolean
is_flag_half (gunichar c)
{
  return c >= 0x1f1e6 && c <= 0x1f1ff;
}

/* As a reader counts: an accent, a flag's second half and a joined emoji add nothing. */
static guint
count_characters (const char *text)
{
  RlxExcerpt excerpt = { .bytes = text, .length = strlen (text) };
  guint count = 0;
  gboolean joins = FALSE, is_in_flag = FALSE;
  for (gsize at = 0; at < excerpt.length;) {
    gunichar c = g_utf8_get_char (text + at);
    const char *after = rlx_skip_protected (text + at);
    gsize end = after ? (gsize) (after - text) : rlx_grapheme_end (excerpt, at);
    gboolean is_unseen = after ? c != '&' : g_unichar_iszerowidth (c);
    count += !is_unseen && !(joins && c >= 0x2600) && !(is_in_flag && is_flag_half (c));
    is_in_flag = is_flag_half (c) && !is_in_flag;
    joins = g_utf8_get_char (g_utf8_prev_char (text + end)) == ZERO_WIDTH_JOINER;
    at = end;
  }
  return count;
}

static gboolean
is_number (const RlxRun *run, const char *key)
{
  return strpbrk (key, "0123456789")
         || (run->language != RLX_LANGUAGE_OTHER && rlx_is_number_word (run->language, key));
}

/* "Mr." and "J." count as commas, but are none. */
static gboolean
is_marked (const RlxWord *word)
{
  return word->own_mark
         && !(word->own_mark == RLX_MARK_COMMA && g_str_equal (word->text + word->core_end, "."));
}

static gboolean
may_be_name (const RlxRun *run, const char *key)
{
  return rlx_word_is_capitalized (&run->word) && !(key[0] == 'i' && (!key[1] || key[1] == '\''));
}

gboolean
rlx_layout_may_bind (const RlxRun *run)
{
  g_autofree char *key = rlx_word_key (&run->word);
  return !is_marked (&run->word)
         && (run->flags & RLX_RUN_IN_TERM || rlx_is_listed (key, grammars[run->language].articles)
             || may_be_name (run, key) || is_number (run, key));
}

static double
break_cost (const GList *link)
{
  const RlxRun *run = link->data, *before = link->prev->data;
  const Grammar *grammar = &grammars[before->language];
  g_autofree char *key = rlx_word_key (&run->word);
  g_autofree char *last = rlx_word_key (&before->word);
  if (rlx_word_is_mark (&run->word) || g_str_has_prefix (run->word.text, "»"))
    return 10 * RLX_BINDING;
  if (is_marked (&before->word) && rlx_word_is_speech (&before->word))
    return before->word.own_mark == RLX_MARK_COMMA ? 0.5 : 0;
  if (before->flags & RLX_RUN_IN_TERM || rlx_is_listed (last, grammar->articles)
      || (may_be_name (before, last) && (may_be_name (run, key) || g_ascii_isdigit (*key)))
      || (is_number (before, last)
          && (is_number (run, key) || rlx_is_listed (key, grammar->units)
              || *run->word.text == '%')))
    return RLX_BINDING;

  /* The tagger knows where a comma would almost do. */
  double cost = 2.5 - before->cut_score / 8;
  if (rlx_is_listed (last, grammar->leaders))
    return cost + 5;
  if (rlx_is_listed (key, grammar->leaders))
    return cost - 1.5;
  /* An adjective may stand between an article and its noun. */
  g_autofree char *second_last =
      link->prev->prev ? rlx_word_key (&((RlxRun *) link->prev->prev->data)->word) : NULL;
  if (second_last && rlx_is_listed (second_last, grammar->articles)
      && !rlx_is_listed (key, grammar->helpers) && !rlx_is_listed (key, grammar->articles))
    return cost + 5;
  return cost
         + (rlx_is_listed (last, grammar->helpers) || is_number (before, last) || !*last ? 3 : 0);
}

void
rlx_layout_measure (GList *word)
{
  RlxRun *run = word->data;
  run->width = count_characters (run->word.text);
  run->break_cost = word->prev ? break_cost (word) : 0;
}

guint
rlx_layout_advance (const RlxRun *run)
{
  return run->width + !rlx_word_is_mark (&run->word);
}

/* Each line takes all that it can, and breaks a bond only if it has no other place. */
guint
rlx_layout_count_lines (const RlxLayout *layout, const GQueue *words, guint count)
{
  guint lines = 0;
  for (const GList *link = words->head; count; lines++) {
    guint taken = 1, good = 0, length = ((RlxRun *) link->data)->width;
    for (const GList *next = link->next; taken < count; next = next->next, taken++) {
      const RlxRun *run = next->data;
      good = run->break_cost < RLX_BINDING ? taken : good;
      length += rlx_layout_advance (run);
      if (length > layout->line_length)
        break;
    }
    taken = taken < count && good ? good : taken;
    link = g_list_nth ((GList *) link, taken);
    count -= taken;
  }
  return lines;
}

void
rlx_layout_break_lines (const RlxLayout *layout, GQueue *words, guint count)
{
  guint lines = rlx_layout_count_lines (layout, words, count);
  gsize stride = count + 1;
  g_autofree RlxRun **runs = g_new (RlxRun *, count);
  /* For each number of lines and of words: the least cost, and where the last line then starts. */
  g_autofree double *costs = g_new0 (double, (lines + 1) * stride);
  g_autofree guint *starts = g_new0 (guint, (lines + 1) * stride);
  double even = 0;
  const GList *link = words->head;
  for (guint i = 0; i < count; i++, link = link->next) {
    runs[i] = link->data;
    even += (double) rlx_layout_advance (runs[i]) / lines;
  }
  for (gsize i = 0; i < (lines + 1) * stride; i++)
    costs[i] = i ? INFINITY : 0;

  for (guint line = 1; line <= lines; line++)
    for (guint start = 0; start < count; start++)
      for (guint end = start + 1, length = runs[start]->width; end <= count; end++) {
        double cost = costs[(line - 1) * stride + start] + (start ? runs[start]->break_cost : 0)
                      + UNEVENNESS * pow ((length + 1 - even) / layout->line_length, 2);
        if (cost < costs[line * stride + end]) {
          costs[line * stride + end] = cost;
          starts[line * stride + end] = start;
        }
        length += end < count ? rlx_layout_advance (runs[end]) : 0;
        if (length > layout->line_length)
          break;
      }
  for (guint line = lines, end = count; line > 1; line--) {
    end = starts[line * stride + end];
    runs[end]->flags |= RLX_RUN_OPENS_LINE;
  }
}
