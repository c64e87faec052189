/* Days of a month, years and decades. */
#include "jobs/punctuate/numbers/amount.h"
#include "jobs/punctuate/numbers/readers.h"
#include "jobs/punctuate/numbers/style.h"

#define NONE ((RlxCardinal){ 0, 0 })

static gboolean
is_month (RlxLanguage language, const char *key)
{
  const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS];
  return rlx_number_words_find (language, key, parts) == 1 && parts[0]->kind == RLX_NUMBER_MONTH;
}

gboolean
rlx_follows_month (const RlxPhrase *phrase)
{
  return is_month (phrase->language, phrase->before[0]);
}

static gboolean
is_dated (const RlxPhrase *phrase)
{
  return rlx_phrase_follows (phrase, rlx_number_style (phrase->language)->dating)
         || rlx_follows_month (phrase);
}

/* A year is seldom an amount, so in "twenty twenty five million" the five goes with the million. */
static RlxCardinal
leave_last_unit (RlxPhrase *phrase, RlxCardinal year)
{
  const RlxToken *last = rlx_phrase_at (phrase, year.end - 1);
  if (last->kind != RLX_NUMBER_UNIT || last->gap < RLX_GAP_SPACE
      || rlx_phrase_kind (phrase, year.end - 2) != RLX_NUMBER_TENS)
    return NONE;
  return (RlxCardinal){ year.value - last->value, year.end - 1 };
}

/* "Nineteen eighty four", "twenty oh five". */
static RlxCardinal
read_pair (RlxPhrase *phrase, guint at, gboolean is_expected)
{
  const RlxToken *century = rlx_phrase_at (phrase, at);
  if ((century->kind != RLX_NUMBER_TEEN && century->kind != RLX_NUMBER_TENS) || century->value > 20)
    return NONE;
  RlxCardinal rest = rlx_read_two_digits (phrase, at + 1);
  if (!rest.end || (rest.value < 10 && phrase->language != RLX_LANGUAGE_EN))
    return NONE;

  RlxCardinal year = { century->value * 100 + rest.value, rest.end };
  const RlxToken *last = rlx_phrase_at (phrase, year.end - 1);
  if (last->gap == RLX_GAP_LINE)
    return last->kind == RLX_NUMBER_UNIT ? leave_last_unit (phrase, year) : NONE;
  if (rlx_phrase_kind (phrase, year.end) == RLX_NUMBER_CURRENCY && is_expected)
    return year;
  if (!rlx_goes_on_as_amount (phrase, year.end)
      && !rlx_phrase_goes_on_with (phrase, year.end, rlx_number_style (phrase->language)->counted))
    return year;
  if (rlx_phrase_gap (phrase, year.end) > RLX_GAP_SPACE)
    return year;
  gboolean opens_year = rlx_phrase_match (phrase, year.end - 1, "two+thousand") > 0;
  return is_expected || opens_year ? leave_last_unit (phrase, year) : NONE;
}

/* "Two thousand and five", "nineteen hundred". */
static RlxCardinal
read_full_year (RlxPhrase *phrase, guint at)
{
  if (!rlx_phrase_match (phrase, at, "two+thousand nineteen+hundred"))
    return NONE;
  RlxCardinal year = rlx_read_cardinal (phrase, at);
  RlxAmount amount;
  if (year.value < 2100 && !rlx_goes_on_as_amount (phrase, year.end))
    return year;
  if (!rlx_amount_read (phrase, at, &amount) || amount.whole >= 2100)
    return NONE;
  return leave_last_unit (phrase, (RlxCardinal){ amount.whole, year.end - (year.value >= 2100) });
}

/* "Fifteen twenty minutes" and "twelve thirteen" are rough counts, and "twelve twelve" a stutter.
 */
static gboolean
is_likely_year (guint64 year)
{
  guint64 first = year / 100, second = year % 100;
  if (first == 20 || (first == 19 && second != 19))
    return TRUE;
  if (second >= first && second <= first + 2)
    return FALSE;
  return second < first || second > 30 || second % 5 != 0;
}

RlxReading
rlx_read_year (RlxPhrase *phrase, GString *text)
{
  if (!rlx_number_is_cardinal (rlx_phrase_kind (phrase, 0)))
    return RLX_NO_READING;
  gboolean is_expected = is_dated (phrase);
  RlxCardinal year = read_pair (phrase, 0, is_expected);
  if (year.end && !is_expected && !is_likely_year (year.value))
    return RLX_NO_READING;
  if (phrase->language == RLX_LANGUAGE_DE && year.value < 1900)
    return RLX_NO_READING;
  if (!year.end && is_expected)
    year = read_full_year (phrase, 0);
  if (!year.end)
    return RLX_NO_READING;
  g_string_append_printf (text, "%u", (guint) year.value);
  return RLX_NUMERAL_UP_TO (year.end);
}

RlxReading
rlx_read_decade (RlxPhrase *phrase, GString *text)
{
  const RlxToken *first = rlx_phrase_at (phrase, 0);
  if (first->kind == RLX_NUMBER_DECADE) {
    g_string_append_printf (text, "%us", (guint) first->value);
    return RLX_NUMERAL_UP_TO (1);
  }
  if (rlx_phrase_match (phrase, 0, "two+thousands")) {
    g_string_append (text, "2000s");
    return RLX_NUMERAL_UP_TO (2);
  }
  if (first->kind != RLX_NUMBER_TEEN && (first->kind != RLX_NUMBER_TENS || first->value != 20))
    return RLX_NO_READING;

  const RlxToken *second = rlx_phrase_at (phrase, 1);
  guint64 year = first->value * 100;
  if (second->kind == RLX_NUMBER_DECADE)
    year += second->value;
  else if (g_str_equal (second->key, "tens") && first->value >= 19)
    year += 10;
  else if (!g_str_equal (second->key, "hundreds"))
    return RLX_NO_READING;
  g_string_append_printf (text, "%us", (guint) year);
  return RLX_NUMERAL_UP_TO (2);
}

static RlxCardinal
read_year_of_day (RlxPhrase *phrase, RlxCardinal day)
{
  if (!day.end || day.value > 31 || rlx_phrase_gap (phrase, day.end) == RLX_GAP_LINE)
    return NONE;
  RlxCardinal year = read_pair (phrase, day.end, TRUE);
  if (!year.end)
    year = read_full_year (phrase, day.end);
  return year.value >= 1700 ? year : NONE;
}

/* "May" and "march" are verbs too, and "in June two left" names no day. */
static gboolean
expects_day (const RlxPhrase *phrase)
{
  if (rlx_phrase_follows (phrase, "the"))
    return TRUE;
  if (rlx_phrase_follows (phrase, "may march"))
    return !*phrase->before[1]
           || rlx_is_among (phrase->before[1], "on of by from to until since through after before "
                                               "ended ending is was for monday tuesday wednesday "
                                               "thursday friday saturday sunday");
  return !rlx_is_among (phrase->before[1], "in last next this");
}

/* "June thirty two thousand nineteen" is the 30th, and "June twenty two thousand" the 20th. */
static RlxReading
read_cardinal_day (RlxPhrase *phrase, GString *text)
{
  RlxCardinal day = rlx_read_below_hundred (phrase, 0), year = read_year_of_day (phrase, day);
  if (!year.end && day.end == 2) {
    RlxCardinal tens = { day.value - day.value % 10, 1 };
    year = read_year_of_day (phrase, tens);
    day = year.end ? tens : day;
  }
  if (year.end) {
    g_string_append_printf (text, "%u, %u", (guint) day.value, (guint) year.value);
    return RLX_NUMERAL_UP_TO (year.end);
  }
  if (!day.end || day.value >= 10 || !expects_day (phrase) || rlx_phrase_follows (phrase, "the")
      || rlx_goes_on_as_amount (phrase, 1) || rlx_is_counted (phrase, 1)
      || rlx_phrase_goes_on_with (phrase, 1, "of"))
    return RLX_NO_READING;
  g_string_append_printf (text, "%u", (guint) day.value);
  return RLX_NUMERAL_UP_TO (1);
}

RlxReading
rlx_read_day (RlxPhrase *phrase, GString *text)
{
  if (rlx_phrase_kind (phrase, 0) > RLX_NUMBER_ORDINAL)
    return RLX_NO_READING;
  gboolean is_after_month =
      is_month (phrase->language, phrase->before[rlx_phrase_follows (phrase, "the") ? 1 : 0]);
  RlxCardinal day = rlx_find_ordinal (phrase);
  if (!day.end)
    return is_after_month ? read_cardinal_day (phrase, text) : RLX_NO_READING;
  if (day.value > 31)
    return RLX_NO_READING;

  RlxCardinal year = is_after_month ? read_year_of_day (phrase, day) : NONE;
  if (!year.end && is_after_month
      && (!expects_day (phrase) || rlx_phrase_goes_on_with (phrase, day.end, "quarter half time")))
    return RLX_NO_READING;
  if (!is_after_month
      && (!rlx_phrase_goes_on_with (phrase, day.end, "of")
          || rlx_phrase_kind (phrase, day.end + 1) != RLX_NUMBER_MONTH))
    return RLX_NO_READING;
  rlx_write_ordinal (day.value, text);
  if (year.end)
    g_string_append_printf (text, ", %u", (guint) year.value);
  return RLX_NUMERAL_UP_TO (MAX (day.end, year.end));
}
