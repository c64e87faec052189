/* English numbers that name something: phone numbers, strings of digits, and codes with letters. */
#include <string.h>

#include "jobs/punctuate/numbers/amount.h"
#include "jobs/punctuate/numbers/readers.h"
#include "jobs/punctuate/numbers/style.h"

#define LEAST_DIGITS 3
#define LONGEST_PHONE_NUMBER 11
#define BEFORE_DIGITS "number code pin extension room flight dial call zip passcode id"

typedef struct {
  const char *said, *written;
} Spelling;

typedef struct {
  char text[4 * RLX_MOST_TOKENS];
  gsize length;
  guint end;
} Digits;

RlxReading
rlx_read_set_phrase (RlxPhrase *phrase, GString *text)
{
  static const Spelling phrases[] = {
    { "twenty+four+seven", "24/7" },
    { "nine+eleven", "9/11" },
    { "fifty+fifty", "50-50" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (phrases); i++) {
    guint end = rlx_phrase_match (phrase, 0, phrases[i].said);
    if (!end || rlx_goes_on_as_amount (phrase, end) || rlx_read_digit (phrase, end) >= 0
        || rlx_phrase_match (phrase, end, "am pm a+m p+m a.m p.m"))
      continue;
    g_string_append (text, phrases[i].written);
    return RLX_NUMERAL_UP_TO (end);
  }
  return RLX_NO_READING;
}

/* "A", "I" and "O" are words. */
static gboolean
is_letter (const char *key)
{
  return g_ascii_isalpha (key[0]) && !key[1] && !strchr ("aio", key[0]);
}

/* The last letter of "u s" or "r and d" opens no code. */
static gboolean
ends_initials (const RlxPhrase *phrase)
{
  return is_letter (phrase->before[rlx_phrase_follows (phrase, "and") ? 1 : 0]);
}

/* Quarters and halves have one digit, and a year may follow. */
static RlxCardinal
read_code_number (RlxPhrase *phrase, guint at)
{
  const RlxToken *first = rlx_phrase_at (phrase, at);
  if (first->gap > RLX_GAP_COMMA)
    return (RlxCardinal){ 0, 0 };
  if (rlx_phrase_match (phrase, 0, "q h") && first->kind == RLX_NUMBER_UNIT && first->value <= 4)
    return (RlxCardinal){ first->value, at + 1 };

  RlxAmount amount;
  RlxCardinal number = rlx_read_below_hundred (phrase, at);
  if (number.value == 20 || number.value == 19) {
    RlxCardinal rest = rlx_read_two_digits (phrase, number.end);
    if (rest.end && !rlx_goes_on_as_amount (phrase, rest.end))
      return (RlxCardinal){ number.value * 100 + rest.value, rest.end };
  }
  if (!number.end || !rlx_amount_read (phrase, at, &amount) || !rlx_amount_is_plain (&amount))
    return (RlxCardinal){ 0, 0 };
  return (RlxCardinal){ amount.whole, amount.end };
}

RlxReading
rlx_read_code (RlxPhrase *phrase, GString *text)
{
  static const Spelling prefixes[] = {
    { "fy f+y", "FY" }, { "mp m+p", "MP" }, { "ipv", "IPv" }, { "c+o", "CO" }, { "x", "x" },
  };
  const RlxToken *first = rlx_phrase_at (phrase, 0);
  if (rlx_phrase_match (phrase, 0, "covid+nineteen")) {
    g_string_append (text, "COVID-19");
    return RLX_NUMERAL_UP_TO (2);
  }

  char letter[] = { g_ascii_toupper (first->key[0]), '\0' };
  const char *prefix = is_letter (first->key) ? letter : NULL;
  guint length = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (prefixes) && !length; i++) {
    length = rlx_phrase_match (phrase, 0, prefixes[i].said);
    prefix = length ? prefixes[i].written : prefix;
  }
  if (!prefix || ends_initials (phrase) || rlx_phrase_follows (phrase, "plan vitamin series type"))
    return RLX_NO_READING;
  RlxCardinal number = read_code_number (phrase, MAX (length, 1));
  if (!number.end
      || (prefix == letter && *letter != 'Q'
          && rlx_phrase_goes_on_with (phrase, number.end,
                                      rlx_number_style (phrase->language)->counted)))
    return RLX_NO_READING;

  g_string_append_printf (text, "%s%u", prefix, (guint) number.value);
  /* "B2B", "H2O". */
  if (number.value == 2 && *letter != 'Q'
      && rlx_phrase_goes_on_with (phrase, number.end, "b c d o p"))
    g_string_append_c (text, g_ascii_toupper (rlx_phrase_at (phrase, number.end++)->key[0]));
  return RLX_NUMERAL_UP_TO (number.end);
}

RlxReading
rlx_add_code_letter (RlxPhrase *phrase, RlxReading reading, GString *text)
{
  if (!text->len || text->str[strspn (text->str, "0123456789.")]
      || !rlx_phrase_goes_on_with (phrase, reading.end, "d g k p q x"))
    return reading;
  /* The letter may open a spelled word, or a code of its own. */
  char letter = rlx_phrase_at (phrase, reading.end)->key[0];
  const RlxToken *next = rlx_phrase_at (phrase, reading.end + 1);
  if (next->gap <= RLX_GAP_SPACE
      && (is_letter (next->key) || (next->kind == RLX_NUMBER_UNIT && strchr ("qx", letter))))
    return reading;
  if (letter == 'q' && text->len > 1 && !g_str_equal (text->str, "10"))
    return reading;
  g_string_append_c (text, strchr ("px", letter) ? letter : g_ascii_toupper (letter));
  return RLX_NUMERAL_UP_TO (reading.end + 1);
}

/* Adds "five", "oh" or "double five". */
static gboolean
add_digit (RlxPhrase *phrase, Digits *digits)
{
  guint at = digits->end, times = 1;
  if (at && rlx_phrase_gap (phrase, at) == RLX_GAP_LINE)
    return FALSE;
  if (rlx_phrase_match (phrase, at, "double triple"))
    times = rlx_phrase_match (phrase, at++, "double") ? 2 : 3;
  int digit = rlx_read_digit (phrase, at);
  if (digit < 0 || rlx_goes_on_as_amount (phrase, at + 1))
    return FALSE;
  memset (digits->text + digits->length, '0' + digit, times);
  digits->length += times;
  digits->end = at + 1;
  return TRUE;
}

/* Adds "twelve", "thirty four", "eight hundred" or "five thousand". */
static gboolean
add_group (RlxPhrase *phrase, Digits *digits)
{
  if (digits->end && rlx_phrase_gap (phrase, digits->end) == RLX_GAP_LINE)
    return FALSE;
  RlxCardinal group = rlx_read_below_hundred (phrase, digits->end);
  if (!group.end)
    return FALSE;
  const RlxToken *scale = rlx_phrase_at (phrase, group.end);
  if (scale->kind == RLX_NUMBER_HUNDRED || scale->kind == RLX_NUMBER_THOUSAND)
    group = (RlxCardinal){ group.value * scale->value, group.end + 1 };
  if (group.value < 10)
    return FALSE;
  digits->length +=
      g_snprintf (digits->text + digits->length, sizeof "99000", "%u", (guint) group.value);
  digits->end = group.end;
  return TRUE;
}

static gboolean
is_phone_number (const Digits *digits)
{
  return digits->length == 7 || digits->length == 10
         || (digits->length == LONGEST_PHONE_NUMBER && digits->text[0] <= '1');
}

/* A phone number may have larger numbers in it, once single digits have shown what it is. */
static Digits
read_digits (RlxPhrase *phrase)
{
  Digits digits = { 0 };
  while (add_digit (phrase, &digits))
    continue;

  Digits mixed = digits;
  if (digits.length < LEAST_DIGITS) {
    gboolean may_open = !digits.length || (digits.length == 1 && digits.text[0] <= '1');
    if (!may_open || !rlx_phrase_match (phrase, digits.end, "eight+hundred nine+hundred"))
      return digits;
  }
  guint groups = 0, singles = digits.length;
  while (mixed.length <= LONGEST_PHONE_NUMBER) {
    if (add_digit (phrase, &mixed))
      singles++;
    else if (add_group (phrase, &mixed))
      groups++;
    else
      break;
  }
  return groups && singles >= LEAST_DIGITS && is_phone_number (&mixed) ? mixed : digits;
}

/* Counting and stuttering are more common than such codes as 123 and 222. */
static gboolean
is_patterned (const Digits *digits)
{
  int step = digits->text[1] - digits->text[0];
  gboolean is_even = ABS (step) <= 1, is_stutter = digits->length == LEAST_DIGITS;
  for (gsize i = 1; i < digits->length; i++) {
    int next_step = digits->text[i] - digits->text[i - 1];
    is_even &= next_step == step;
    is_stutter &= (next_step == 0 || next_step == 1) && digits->text[i - 1] != '0';
  }
  return is_stutter || (is_even && (step || digits->length < 7));
}

/* North American numbers are 1-800-555-0199, and British ones 01632 960123. */
static void
write_digits (const Digits *digits, GString *text)
{
  gboolean is_british = digits->length == LONGEST_PHONE_NUMBER && digits->text[0] == '0';
  for (gsize i = 0; i < digits->length; i++) {
    gsize left = digits->length - i;
    if (is_british && i == 5)
      g_string_append_c (text, ' ');
    else if (!is_british && is_phone_number (digits) && i && (left == 4 || left == 7 || left == 10))
      g_string_append_c (text, '-');
    g_string_append_c (text, digits->text[i]);
  }
}

RlxReading
rlx_read_digit_string (RlxPhrase *phrase, GString *text)
{
  if (rlx_read_digit (phrase, 0) < 0 && !rlx_phrase_match (phrase, 0, "double triple"))
    return RLX_NO_READING;
  Digits digits = read_digits (phrase);
  if (digits.length < LEAST_DIGITS)
    return RLX_NO_READING;
  gboolean is_expected =
      rlx_phrase_follows (phrase, BEFORE_DIGITS)
      || (rlx_phrase_follows (phrase, "is") && rlx_is_among (phrase->before[1], BEFORE_DIGITS));
  if (!is_expected && is_patterned (&digits))
    return digits.text[0] == digits.text[1] ? RLX_WORDS_UP_TO (digits.end) : RLX_NO_READING;
  /* "Oh, one, two..." */
  if (!is_expected && digits.length == LEAST_DIGITS && rlx_phrase_match (phrase, 0, "oh o"))
    return RLX_NO_READING;
  write_digits (&digits, text);
  return RLX_NUMERAL_UP_TO (digits.end);
}
