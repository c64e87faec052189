/* Ordinals and fractions. */
#include "jobs/punctuate/numbers/amount.h"
#include "jobs/punctuate/numbers/readers.h"

#define NONE ((RlxCardinal){ 0, 0 })

/* "A thirty second ad" is no ordinal, nor is the start of "fiscal twenty first quarter". */
static gboolean
is_other_sense (RlxPhrase *phrase, RlxCardinal head, guint at)
{
  guint64 value = rlx_phrase_at (phrase, at)->value;
  if (value <= 4 && rlx_phrase_goes_on_with (phrase, at + 1, "quarter half of+all"))
    return TRUE;
  if (value != 2)
    return FALSE;
  if (rlx_phrase_follows (phrase, "the my your his her its our their"))
    return rlx_phrase_goes_on_with (phrase, at + 1, "mark delay timeout rule") > 0;
  if (rlx_phrase_follows (phrase, "a an") || rlx_phrase_gap (phrase, at) == RLX_GAP_COMMA)
    return TRUE;
  return head.value != 20 && rlx_phrase_gap (phrase, at) != RLX_GAP_HYPHEN
         && !rlx_phrase_goes_on_with (phrase, at + 1, "street avenue president birthday");
}

RlxCardinal
rlx_find_ordinal (RlxPhrase *phrase)
{
  const RlxToken *first = rlx_phrase_at (phrase, 0);
  if (first->kind == RLX_NUMBER_ORDINAL)
    return (RlxCardinal){ first->value, 1 };
  RlxCardinal head = rlx_read_cardinal (phrase, 0);
  if (!head.value || head.value >= 1000000)
    return NONE;

  gboolean has_and = head.value % 100 == 0 && rlx_phrase_kind (phrase, head.end) == RLX_NUMBER_AND;
  guint at = head.end + has_and;
  const RlxToken *last = rlx_phrase_at (phrase, at);
  if (last->kind != RLX_NUMBER_ORDINAL || last->gap >= RLX_GAP_LINE)
    return NONE;
  if (last->value >= 100) {
    guint64 count = head.value % (last->value == 100 ? 10 : 1000);
    if (has_and || !count || first->kind == RLX_NUMBER_OTHER)
      return NONE;
    return (RlxCardinal){ head.value - count + count * last->value, at + 1 };
  }

  gboolean is_year = head.value >= 2000 && head.value < 2100 && !rlx_phrase_follows (phrase, "the");
  gboolean has_room =
      head.value % 100 == 0 || (last->value < 10 && head.value % 10 == 0 && head.value % 100 >= 20);
  if (!has_room || is_year || is_other_sense (phrase, head, at))
    return NONE;
  return (RlxCardinal){ head.value + last->value, at + 1 };
}

void
rlx_write_ordinal (guint64 value, GString *text)
{
  static const char *const endings[] = { "th", "st", "nd", "rd" };
  guint64 last = value / 10 % 10 == 1 ? 0 : value % 10;
  rlx_amount_write (&(RlxAmount){ .whole = value }, RLX_LANGUAGE_EN, text);
  g_string_append (text, endings[last < G_N_ELEMENTS (endings) ? last : 0]);
}

/* "First" to "ninth" stay words, as does "a tenth". */
RlxReading
rlx_read_ordinal (RlxPhrase *phrase, GString *text)
{
  RlxCardinal ordinal = rlx_find_ordinal (phrase);
  if (ordinal.value < 10)
    return RLX_NO_READING;
  if (ordinal.end == 1 && rlx_phrase_follows (phrase, "a")
      && (ordinal.value % 10 == 0 || rlx_phrase_goes_on_with (phrase, 1, "of")))
    return RLX_WORDS_UP_TO (1);
  rlx_write_ordinal (ordinal.value, text);
  return RLX_NUMERAL_UP_TO (ordinal.end);
}

/* Quarters are also parts of a year, and coins. */
static gboolean
is_share_in_quarters (RlxPhrase *phrase)
{
  if (rlx_phrase_follows (phrase, "first last past next previous prior remaining other all"))
    return FALSE;
  if (rlx_phrase_gap (phrase, 1) == RLX_GAP_HYPHEN)
    return TRUE;
  if (!rlx_phrase_goes_on_with (phrase, 2, "of"))
    return FALSE;
  return !rlx_phrase_match (phrase, 3, "the+year the+fiscal this+year growth fiscal")
         && rlx_phrase_kind (phrase, 3) >= RLX_NUMBER_OTHER;
}

static guint64
read_denominator (RlxPhrase *phrase, guint64 numerator)
{
  const RlxToken *token = rlx_phrase_at (phrase, 1);
  if (token->gap > RLX_GAP_SPACE)
    return 0;
  if (g_str_equal (token->key, numerator == 1 ? "quarter" : "quarters"))
    return numerator < 4 && is_share_in_quarters (phrase) ? 4 : 0;
  if (numerator > 1)
    return token->kind == RLX_NUMBER_PARTS ? token->value : 0;
  if (g_str_equal (token->key, "half"))
    return token->gap == RLX_GAP_HYPHEN || rlx_phrase_goes_on_with (phrase, 2, "of") ? 2 : 0;
  if (token->kind != RLX_NUMBER_ORDINAL || token->value < 3)
    return 0;
  /* "The one hundredth day", "one third party". */
  if (token->value > 10)
    return !rlx_phrase_follows (phrase, "the") && rlx_phrase_goes_on_with (phrase, 2, "of")
               ? token->value
               : 0;
  if (rlx_phrase_follows (phrase, "phase number")
      || rlx_phrase_goes_on_with (phrase, 2, "party quarter grade grader generation place"))
    return 0;
  return token->value;
}

RlxReading
rlx_read_fraction (RlxPhrase *phrase, GString *text)
{
  const RlxToken *first = rlx_phrase_at (phrase, 0);
  if (first->kind != RLX_NUMBER_UNIT && first->kind != RLX_NUMBER_TEEN)
    return RLX_NO_READING;
  guint64 denominator = read_denominator (phrase, first->value);
  if (denominator <= first->value)
    return RLX_NO_READING;
  g_string_append_printf (text, "%u/%u", (guint) first->value, (guint) denominator);
  return RLX_NUMERAL_UP_TO (2);
}

/* "Vingt et unième" stays words, as its first part is no number of its own. */
RlxReading
rlx_read_french_ordinal (RlxPhrase *phrase, G_GNUC_UNUSED GString *text)
{
  RlxCardinal head = rlx_read_cardinal (phrase, 0);
  if (head.value < 10 || head.value % 10 != 0 || (head.value >= 1900 && head.value < 2100))
    return RLX_NO_READING;
  if (rlx_phrase_goes_on_with (phrase, head.end, "et+unième et+onzième"))
    return RLX_WORDS_UP_TO (head.end + 2);
  const RlxToken *last = rlx_phrase_at (phrase, head.end);
  if (last->kind != RLX_NUMBER_ORDINAL || last->gap > RLX_GAP_SPACE)
    return RLX_NO_READING;
  return RLX_WORDS_UP_TO (head.end + 1);
}
