#include "jobs/punctuate/numbers/amount.h"

#include <string.h>

#include "jobs/punctuate/numbers/cardinal.h"
#include "jobs/punctuate/numbers/style.h"

#define PAYING                                                                                     \
  "cost costs costing pay pays paid paying spend spends spent spending worth price priced charge " \
  "charged charges fee fine fined earn earns earned owe owes owed save saved budget salary rent"

gboolean
rlx_is_counted (RlxPhrase *phrase, guint at)
{
  const RlxToken *token = rlx_phrase_at (phrase, at);
  gsize length = strlen (token->key);
  if (rlx_phrase_goes_on_with (phrase, at, rlx_number_style (phrase->language)->counted))
    return TRUE;
  return phrase->language == RLX_LANGUAGE_EN && token->gap <= RLX_GAP_SPACE && length > 3
         && token->key[length - 1] == 's' && !strchr ("'isu", token->key[length - 2])
         && !rlx_is_among (token->key, "does always perhaps thanks works sounds seems");
}

gboolean
rlx_is_attribute (RlxPhrase *phrase, guint at)
{
  const RlxToken *token = rlx_phrase_at (phrase, at);
  if (phrase->language != RLX_LANGUAGE_EN || token->gap > RLX_GAP_SPACE)
    return FALSE;
  return (token->gap == RLX_GAP_HYPHEN && token->kind == RLX_NUMBER_OTHER)
         || rlx_is_among (token->key, "second minute hour day week month year foot inch mile "
                                      "meter metre ounce gallon page pound dollar");
}

/* English leaves "hundred" out of "one fifty five". But "five ten minutes" is a rough count, and
 * "two twenty dollar bills" and "slide five twenty people" are two numbers. */
static RlxCardinal
add_tens_to_digit (RlxPhrase *phrase, guint at, RlxCardinal digit)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  if (digit.value == 1 && !at && rlx_phrase_follows (phrase, style->pointing)
      && !rlx_phrase_follows (phrase, "the a"))
    return digit;
  if (!at && rlx_phrase_follows (phrase, "slide phase tier stage day week quarter number"))
    return digit;
  RlxCardinal rest = rlx_read_two_digits (phrase, digit.end);
  if (!rest.end || rlx_phrase_gap (phrase, digit.end) > RLX_GAP_SPACE)
    return digit;

  gboolean is_rough = rest.value >= 10 && rest.value <= 20 && rest.value <= 4 * digit.value
                      && (rest.value % 5 == 0 || rest.value == 12);
  if (is_rough || rlx_is_attribute (phrase, rest.end)
      || rlx_phrase_kind (phrase, rest.end) == RLX_NUMBER_HUNDRED
      || (digit.value > 1 && rlx_read_percent (phrase, rest.end)))
    return digit;
  if ((rest.value == 19 || rest.value == 20) && rlx_read_two_digits (phrase, rest.end).end)
    return digit;

  RlxCardinal number = { digit.value * 100 + rest.value, rest.end };
  if (rlx_phrase_kind (phrase, number.end) == RLX_NUMBER_THOUSAND)
    return (RlxCardinal){ number.value * 1000, number.end + 1 };
  return number;
}

static gboolean
read_whole (RlxPhrase *phrase, guint at, RlxAmount *amount)
{
  gboolean is_english = phrase->language == RLX_LANGUAGE_EN;
  RlxCardinal number = rlx_read_cardinal (phrase, at);
  if (is_english && !number.end && rlx_phrase_match (phrase, at, "a+dollar a+euro"))
    number = (RlxCardinal){ 1, at + 1 };
  else if (is_english && !number.end && rlx_phrase_match (phrase, at, "nought+point"))
    number = (RlxCardinal){ 0, at + 1 };
  else if (is_english && number.end == at + 1 && number.value >= 1 && number.value <= 9)
    number = add_tens_to_digit (phrase, at, number);
  if (!number.end)
    return FALSE;

  /* "25 million" keeps its scale as a word, but "25,200,000" cannot. */
  const RlxToken *last = rlx_phrase_at (phrase, number.end - 1);
  guint scales = 0;
  for (guint i = at; i < number.end; i++)
    scales += rlx_phrase_kind (phrase, i) == RLX_NUMBER_MILLION;
  if (scales == 1 && last->kind == RLX_NUMBER_MILLION) {
    amount->scale = last->text;
    number.value /= last->value;
  }
  amount->whole = number.value;
  amount->end = number.end;
  return TRUE;
}

/* Whether a digit after the first decimal is rather the start of something else. */
static gboolean
ends_decimals (RlxPhrase *phrase, guint at)
{
  const RlxToken *token = rlx_phrase_at (phrase, at);
  if (token->gap >= RLX_GAP_LINE)
    return TRUE;
  const RlxToken *next = rlx_phrase_at (phrase, at + 1);
  if (next->gap >= RLX_GAP_LINE)
    return FALSE;
  if (next->kind == RLX_NUMBER_POINT)
    return rlx_goes_on_as_amount (phrase, at + 1);
  if (next->kind == RLX_NUMBER_HUNDRED || (token->value == 1 && g_str_equal (next->key, "of")))
    return TRUE;
  if (next->kind == RLX_NUMBER_THOUSAND)
    return token->value == 2;
  return token->kind == RLX_NUMBER_ARTICLE && next->kind == RLX_NUMBER_OTHER
         && !rlx_read_percent (phrase, at + 1);
}

/* Decimals are single digits, or zeros and then one number: "point two five", "virgule zéro
 * vingt-cinq". Appends them, and returns where they end. */
static guint
read_digits (RlxPhrase *phrase, guint start, char *digits)
{
  gboolean has_only_zeros = TRUE;
  digits += strlen (digits);
  for (guint at = start;; at++) {
    if (has_only_zeros && (at == start || rlx_phrase_gap (phrase, at) <= RLX_GAP_SPACE)) {
      RlxCardinal group = phrase->language == RLX_LANGUAGE_EN ? rlx_read_below_hundred (phrase, at)
                                                              : rlx_read_hundreds (phrase, at);
      if (group.value >= 10) {
        g_snprintf (digits, sizeof "9999", "%u", (guint) group.value);
        return group.end;
      }
    }
    int digit = rlx_read_digit (phrase, at);
    if (digit < 0 || (at > start && ends_decimals (phrase, at)))
      return at;
    has_only_zeros &= !digit;
    *digits++ = (char) ('0' + digit);
    *digits = '\0';
  }
}

/* A version, such as "one point two point three", has more than one point. */
static void
read_decimals (RlxPhrase *phrase, RlxAmount *amount)
{
  while (rlx_phrase_kind (phrase, amount->end) == RLX_NUMBER_POINT) {
    const RlxToken *point = rlx_phrase_at (phrase, amount->end);
    gsize length = strlen (amount->decimals);
    amount->decimals[length] = (char) point->value;
    guint end = read_digits (phrase, amount->end + 1, amount->decimals);
    if (end == amount->end + 1) {
      amount->decimals[length] = '\0';
      return;
    }
    amount->end = end;
  }
}

/* "And a half" is ".5" before a unit or a scale, and "1/2" elsewhere. */
static void
read_fraction (RlxPhrase *phrase, RlxAmount *amount)
{
  static const struct {
    const char *said, *fraction, *decimals;
  } fractions[] = {
    { "and+a+half and+one+half", "1/2", ".5" },
    { "and+a+quarter and+one+quarter", "1/4", ".25" },
    { "and+three+quarters and+three+fourths", "3/4", ".75" },
    { "and+a+third and+one+third", "1/3", NULL },
    { "and+two+thirds", "2/3", NULL },
  };
  if (phrase->language != RLX_LANGUAGE_EN || amount->whole > 999)
    return;
  for (gsize i = 0; i < (amount->scale ? 1 : G_N_ELEMENTS (fractions)); i++) {
    guint count = rlx_phrase_goes_on_with (phrase, amount->end, fractions[i].said);
    if (!count)
      continue;
    amount->end += count;
    if (fractions[i].decimals && (amount->scale || rlx_goes_on_as_amount (phrase, amount->end)))
      g_strlcpy (amount->decimals, fractions[i].decimals, sizeof amount->decimals);
    else
      amount->fraction = fractions[i].fraction;
    return;
  }
}

static void
read_scale (RlxPhrase *phrase, RlxAmount *amount)
{
  const RlxToken *token = rlx_phrase_at (phrase, amount->end);
  if (token->kind != RLX_NUMBER_THOUSAND && token->kind != RLX_NUMBER_MILLION)
    return;
  amount->scale = token->text;
  amount->end++;
  if (phrase->language == RLX_LANGUAGE_ES && token->kind == RLX_NUMBER_THOUSAND
      && rlx_phrase_match (phrase, amount->end, "millones")) {
    amount->scale = "mil millones";
    amount->end++;
  }
}

/* With no word for cents, they must not be the start of something else: "five dollars ten years
 * ago". */
static void
read_cents (RlxPhrase *phrase, RlxAmount *amount)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  if (amount->scale || *amount->decimals || rlx_phrase_gap (phrase, amount->end) >= RLX_GAP_LINE)
    return;
  guint link = rlx_phrase_match (phrase, amount->end, style->with);
  RlxCardinal cents = rlx_read_below_hundred (phrase, amount->end + link);
  if (!cents.end)
    return;
  guint named = rlx_phrase_match (phrase, cents.end, style->cents);
  if (!named) {
    const RlxToken *first = rlx_phrase_at (phrase, amount->end);
    if (first->kind == RLX_NUMBER_AND || first->gap > RLX_GAP_SPACE || cents.value < 10
        || amount->whole > 999)
      return;
    const RlxToken *next = rlx_phrase_at (phrase, cents.end);
    if (next->gap < RLX_GAP_LINE
        && (next->kind < RLX_NUMBER_AND || rlx_goes_on_as_amount (phrase, cents.end)
            || rlx_is_counted (phrase, cents.end) || rlx_is_attribute (phrase, cents.end)))
      return;
  }
  g_snprintf (amount->decimals, sizeof amount->decimals, "%c%02u", style->sign_leads ? '.' : ',',
              (guint) cents.value);
  amount->end = cents.end + named;
}

/* Pounds are also a weight. The amount ends with that word. */
static gboolean
is_sterling (RlxPhrase *phrase, RlxAmount *amount)
{
  if (rlx_phrase_goes_on_with (phrase, amount->end, "sterling")) {
    amount->end++;
    return TRUE;
  }
  for (guint i = 0; i < RLX_RULE_MEMORY; i++)
    if (rlx_is_among (phrase->before[i], PAYING))
      return TRUE;
  if (rlx_phrase_goes_on_with (phrase, amount->end, "of"))
    return FALSE;
  RlxAmount with_pence = *amount;
  read_cents (phrase, &with_pence);
  return amount->scale || *with_pence.decimals;
}

static void
read_unit (RlxPhrase *phrase, RlxAmount *amount)
{
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  const RlxToken *token = rlx_phrase_at (phrase, amount->end);
  guint percent = rlx_read_percent (phrase, amount->end);
  if (percent) {
    amount->sign = '%';
    amount->end += percent;
    return;
  }
  if (token->kind != RLX_NUMBER_CURRENCY) {
    amount->is_measure = rlx_phrase_goes_on_with (phrase, amount->end, style->measures) > 0;
    return;
  }

  /* Where the sign would follow, "3 Millionen Euro" reads better. */
  amount->is_measure = TRUE;
  if (!token->value || amount->fraction || (amount->scale && !style->sign_leads))
    return;
  RlxAmount money = *amount;
  money.end++;
  if (token->value == RLX_POUND_SIGN && !is_sterling (phrase, &money))
    return;
  money.sign = (gunichar) token->value;
  read_cents (phrase, &money);
  *amount = money;
}

/* "Point" is a common noun, so with no whole number before it there must be a unit after. */
static gboolean
read_bare_decimals (RlxPhrase *phrase, guint at, RlxAmount *amount)
{
  if (phrase->language != RLX_LANGUAGE_EN || rlx_phrase_kind (phrase, at) != RLX_NUMBER_POINT)
    return FALSE;
  if (!at
      && rlx_phrase_follows (phrase, "the this that which some any one a my your his her our their "
                                     "good what basis percentage price data starting"))
    return FALSE;
  if (rlx_read_digit (phrase, at + 1) < 0 || rlx_phrase_gap (phrase, at + 1) > RLX_GAP_SPACE)
    return FALSE;
  amount->end = at;
  read_decimals (phrase, amount);
  read_scale (phrase, amount);
  read_unit (phrase, amount);
  return amount->sign || amount->scale || amount->is_measure || strlen (amount->decimals) > 2;
}

/* "At one point two people left" has no decimals. */
static gboolean
is_point_in_time (RlxPhrase *phrase, const RlxAmount *amount)
{
  if (!rlx_phrase_follows (phrase, "at") || !rlx_phrase_match (phrase, 0, "one+point"))
    return FALSE;
  return rlx_read_digit (phrase, 2) < 0 || rlx_phrase_gap (phrase, 2) > RLX_GAP_SPACE
         || !(amount->sign || amount->scale || amount->is_measure
              || rlx_phrase_match (phrase, amount->end, "times x"));
}

gboolean
rlx_amount_read (RlxPhrase *phrase, guint at, RlxAmount *amount)
{
  *amount = (RlxAmount){ 0 };
  if (!read_whole (phrase, at, amount))
    return read_bare_decimals (phrase, at, amount);
  if (!amount->scale)
    read_decimals (phrase, amount);
  if (!*amount->decimals)
    read_fraction (phrase, amount);
  if (!amount->scale && (*amount->decimals || amount->whole < 1000))
    read_scale (phrase, amount);
  read_unit (phrase, amount);
  if (!at && is_point_in_time (phrase, amount))
    *amount = (RlxAmount){ .whole = 1, .end = 1 };
  return TRUE;
}

gboolean
rlx_amount_is_plain (const RlxAmount *amount)
{
  return !*amount->decimals && !amount->fraction && !amount->scale && !amount->sign
         && !amount->is_measure;
}

void
rlx_amount_write (const RlxAmount *amount, RlxLanguage language, GString *text)
{
  const RlxNumberStyle *style = rlx_number_style (language);
  gboolean sign_leads = style->sign_leads && amount->sign != '%';
  /* Spanish may have a decimal point, and then cannot part thousands with one too. */
  gboolean is_separated =
      amount->whole >= style->least_separated && *amount->decimals != *style->separator;
  char digits[24];
  int length = g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, amount->whole);

  if (amount->sign && sign_leads)
    g_string_append_unichar (text, amount->sign);
  for (int i = 0; i < length; i++) {
    if (is_separated && i && (length - i) % 3 == 0)
      g_string_append (text, style->separator);
    g_string_append_c (text, digits[i]);
  }
  g_string_append (text, amount->decimals);
  if (amount->fraction)
    g_string_append_printf (text, " %s", amount->fraction);
  if (amount->scale)
    g_string_append_printf (text, " %s", amount->scale);
  if (amount->sign && !sign_leads) {
    g_string_append (text, style->space);
    g_string_append_unichar (text, amount->sign);
  }
}
