/* Decides which amounts become numerals. From ten up all do, unless they are vague. Smaller ones do
 * with a unit, as a label, or in a range with a numeral. */
#include "jobs/punctuate/numbers/amount.h"
#include "jobs/punctuate/numbers/readers.h"
#include "jobs/punctuate/numbers/style.h"

#define LEAST_COUNTING 3

static gboolean
is_small (const RlxAmount *amount)
{
  return amount->whole < 10 && rlx_amount_is_plain (amount);
}

static gboolean
opens_with_article (RlxPhrase *phrase, guint at)
{
  return rlx_phrase_kind (phrase, at) == RLX_NUMBER_ARTICLE
         || (phrase->language == RLX_LANGUAGE_EN && rlx_phrase_match (phrase, at, "a"));
}

/* "A million reasons" and "ein Euro" stay, but "$1 million" and "1 %" are figures. */
static gboolean
is_only_article (RlxPhrase *phrase, guint at, const RlxAmount *amount)
{
  if (!opens_with_article (phrase, at) || amount->whole != 1 || *amount->decimals)
    return FALSE;
  if (!at && rlx_phrase_follows (phrase, "half quarter"))
    return TRUE;
  if (!at && rlx_phrase_follows (phrase, "of")
      && rlx_is_among (phrase->before[1], "half third quarter"))
    return TRUE;
  return amount->sign != '%' && !(amount->sign && amount->scale);
}

/* The "a" of "a hundred dollar bill" belongs to the noun. */
static gboolean
keeps_article (RlxPhrase *phrase, const RlxAmount *amount)
{
  return rlx_phrase_match (phrase, 0, "a") && amount->end > 2
         && rlx_is_attribute (phrase, amount->sign ? amount->end - 1 : amount->end);
}

/* "A few hundred", "mille mercis", and the end of "12 mil" or "12 pour cent". */
static gboolean
is_vague (RlxPhrase *phrase, const RlxAmount *amount)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  RlxNumberKind kind = rlx_phrase_kind (phrase, 0);
  gboolean is_bare = kind == RLX_NUMBER_HUNDRED || kind == RLX_NUMBER_THOUSAND;
  if (is_bare && g_ascii_isdigit (*phrase->before[0]) && rlx_phrase_gap (phrase, 1) > RLX_GAP_NONE)
    return TRUE;
  if (!is_bare && kind != RLX_NUMBER_HUNDREDS && !opens_with_article (phrase, 0))
    return FALSE;
  if (amount->whole != 100 && amount->whole != 1000 && amount->whole != 100000)
    return FALSE;
  if (is_bare && rlx_phrase_follows (phrase, style->vague))
    return TRUE;
  return rlx_amount_is_plain (amount)
         && (rlx_phrase_goes_on_with (phrase, amount->end, style->idioms)
             || (amount->end == 1 && rlx_phrase_follows (phrase, style->per))
             || (amount->end == 1 && rlx_phrase_match (phrase, 0, "ciento")));
}

static gboolean
is_pronoun (RlxPhrase *phrase, const RlxAmount *amount)
{
  return amount->whole == 1 && amount->end == 1
         && rlx_phrase_follows (phrase, rlx_number_style (phrase->language)->pointing);
}

/* "Page five", "le cinq mai", "trois heures vingt". */
static gboolean
is_label (RlxPhrase *phrase, const RlxAmount *amount)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  guint at = amount->end;
  if (rlx_phrase_follows (phrase, style->labels) && !rlx_phrase_match (phrase, 0, "neuf")) {
    gboolean is_noun =
        rlx_is_among (phrase->before[1], "the this that a some early every la le un une el");
    if (!is_noun && !rlx_is_counted (phrase, at) && !rlx_phrase_match (phrase, 0, "one+of"))
      return rlx_phrase_gap (phrase, at) >= RLX_GAP_SPACE;
  }
  if (rlx_phrase_goes_on_with (phrase, at, style->hours))
    return rlx_read_below_hundred (phrase, at + 1).value >= 5;
  if (phrase->language == RLX_LANGUAGE_ES)
    at += rlx_phrase_goes_on_with (phrase, at, "de");
  return phrase->language != RLX_LANGUAGE_EN && rlx_phrase_kind (phrase, at) == RLX_NUMBER_MONTH;
}

/* Reads the other end of a range that the amount opens. */
static gboolean
find_range (RlxPhrase *phrase, const RlxAmount *amount, RlxAmount *other)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  const RlxToken *next = rlx_phrase_at (phrase, amount->end);
  guint link = rlx_phrase_goes_on_with (phrase, amount->end, style->to);
  if (next->kind == RLX_NUMBER_AND && rlx_phrase_follows (phrase, style->between))
    link = 1;
  /* "Two, three percent" and "five, ten minutes" need no word between. */
  gboolean is_rough = is_small (amount) && amount->whole > 1 && next->gap <= RLX_GAP_COMMA
                      && (next->kind == RLX_NUMBER_UNIT || next->kind == RLX_NUMBER_TEEN);
  if (!link && !is_rough)
    return FALSE;
  guint at = amount->end + link;
  if (!rlx_amount_read (phrase, at, other) || is_only_article (phrase, at, other))
    return FALSE;
  return link || (other->whole > amount->whole && !rlx_is_attribute (phrase, other->end));
}

/* The amount itself is whole, so it is not cut off if time runs out in the other end. */
static gboolean
read_range (RlxPhrase *phrase, const RlxAmount *amount, RlxAmount *other)
{
  gboolean ran_out = phrase->ran_out, is_range = find_range (phrase, amount, other);
  if (phrase->window->is_cut_off && phrase->ran_out) {
    phrase->ran_out = ran_out;
    return FALSE;
  }
  return is_range;
}

/* "$5 to $10 million" is said with one "dollars". */
static void
share_currency (RlxPhrase *phrase, RlxAmount *amount)
{
  RlxAmount other;
  if (!rlx_number_style (phrase->language)->sign_leads || amount->sign || amount->is_measure
      || amount->fraction || is_pronoun (phrase, amount))
    return;
  if (!read_range (phrase, amount, &other) || other.sign == '%')
    return;
  if (amount->scale ? other.scale != NULL : amount->whole <= other.whole)
    amount->sign = other.sign;
}

static gboolean
stays_words (RlxPhrase *phrase, const RlxAmount *amount)
{
  RlxAmount other;
  if (is_only_article (phrase, 0, amount) || is_vague (phrase, amount))
    return TRUE;
  /* The Spanish charity, and the Chilean meal. */
  if (amount->end == 1 && rlx_phrase_follows (phrase, "la") && rlx_phrase_match (phrase, 0, "once"))
    return TRUE;
  if (!is_small (amount))
    return FALSE;
  if (is_pronoun (phrase, amount))
    return TRUE;
  if (is_label (phrase, amount))
    return FALSE;
  return !read_range (phrase, amount, &other) || is_small (&other);
}

/* A year has no separator. English says those before 2000 in other ways than it says counts. */
static gboolean
is_year (RlxPhrase *phrase, const RlxAmount *amount)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  if (!rlx_amount_is_plain (amount) || amount->whole < 1000 || amount->whole > 2100)
    return FALSE;
  if (rlx_phrase_goes_on_with (phrase, amount->end, style->counted))
    return FALSE;
  gboolean is_dated = rlx_phrase_follows (phrase, style->dating);
  if (amount->whole % 100 == 0)
    return amount->whole >= 1800 && (is_dated || rlx_follows_month (phrase));
  if (phrase->language == RLX_LANGUAGE_EN && amount->whole < 1900)
    return is_dated;
  return TRUE;
}

RlxReading
rlx_read_quantity (RlxPhrase *phrase, GString *text)
{
  RlxAmount amount;
  if (!rlx_amount_read (phrase, 0, &amount) || keeps_article (phrase, &amount))
    return RLX_NO_READING;
  gboolean stays = stays_words (phrase, &amount);
  if (!stays && is_year (phrase, &amount)) {
    g_string_append_printf (text, "%u", (guint) amount.whole);
    return RLX_NUMERAL_UP_TO (amount.end);
  }
  if (!stays)
    share_currency (phrase, &amount);
  rlx_amount_write (&amount, phrase->language, text);
  return (RlxReading){ amount.end, stays };
}

/* "Eight nine ten" and "ten nine eight" stay words, all of them. */
RlxReading
rlx_read_counting (RlxPhrase *phrase, G_GNUC_UNUSED GString *text)
{
  const RlxToken *first = rlx_phrase_at (phrase, 0);
  if (first->kind != RLX_NUMBER_UNIT && (first->kind != RLX_NUMBER_TEEN || first->value != 10))
    return RLX_NO_READING;
  gboolean goes_up = first->value < 10 && rlx_phrase_at (phrase, 1)->value > first->value;
  guint end = 1;
  for (;; end++) {
    const RlxToken *token = rlx_phrase_at (phrase, end);
    if (token->kind > RLX_NUMBER_TEEN || token->gap == RLX_GAP_LINE
        || token->value != (goes_up ? first->value + end : first->value - end))
      break;
  }
  if (end < LEAST_COUNTING || rlx_goes_on_as_amount (phrase, end))
    return RLX_NO_READING;
  return RLX_WORDS_UP_TO (end);
}
