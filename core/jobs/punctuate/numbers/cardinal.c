#include "jobs/punctuate/numbers/cardinal.h"

#include "jobs/punctuate/numbers/style.h"

#define NONE ((RlxCardinal){ 0, 0 })

typedef RlxCardinal (*Reader) (RlxPhrase *phrase, guint at);

static gboolean
is_unit (const RlxToken *token)
{
  return token->kind == RLX_NUMBER_UNIT || token->kind == RLX_NUMBER_ARTICLE;
}

static gboolean
is_scale (RlxNumberKind kind)
{
  return kind == RLX_NUMBER_HUNDRED || kind == RLX_NUMBER_THOUSAND || kind == RLX_NUMBER_MILLION;
}

static gboolean
is_tied (const RlxToken *token)
{
  return token->gap < RLX_GAP_STOP;
}

static RlxCardinal
read_below_twenty (RlxPhrase *phrase, guint at)
{
  const RlxToken *token = rlx_phrase_at (phrase, at);
  if (!is_unit (token) && token->kind != RLX_NUMBER_TEEN)
    return NONE;
  if (phrase->language == RLX_LANGUAGE_FR && token->value == 10) {
    const RlxToken *unit = rlx_phrase_at (phrase, at + 1);
    if (is_unit (unit) && unit->value >= 7 && is_tied (unit))
      return (RlxCardinal){ 10 + unit->value, at + 2 };
  }
  return (RlxCardinal){ token->value, at + 1 };
}

static gboolean
is_eighty (RlxPhrase *phrase, guint at)
{
  return rlx_phrase_match (phrase, at, "quatre+vingt quatre+vingts")
         && is_tied (rlx_phrase_at (phrase, at + 1));
}

/* Sixty and eighty count on to nineteen. One takes "et", as eleven does, but not after eighty. */
static RlxCardinal
read_french (RlxPhrase *phrase, guint at)
{
  const RlxToken *first = rlx_phrase_at (phrase, at);
  gboolean is_score = is_eighty (phrase, at);
  if (!is_score && first->kind != RLX_NUMBER_TENS)
    return read_below_twenty (phrase, at);

  RlxCardinal tens = { is_score ? 80 : first->value, at + 1 + is_score };
  const RlxToken *next = rlx_phrase_at (phrase, tens.end);
  gboolean has_and = next->kind == RLX_NUMBER_AND;
  if (!is_tied (next) || (has_and && is_score) || is_eighty (phrase, tens.end))
    return tens;
  RlxCardinal rest = read_below_twenty (phrase, tens.end + has_and);
  guint64 limit = tens.value == 60 || is_score ? 20 : 10;
  if (!rest.end || rest.value >= limit)
    return tens;
  if (has_and ? rest.value % 10 != 1 : rest.value == 1 && !is_score && next->gap >= RLX_GAP_SPACE)
    return tens;
  return (RlxCardinal){ tens.value + rest.value, rest.end };
}

/* Units come before tens. In "zwischen drei und zwanzig" they are two numbers. */
static RlxCardinal
read_german (RlxPhrase *phrase, guint at)
{
  const RlxToken *first = rlx_phrase_at (phrase, at);
  if (first->kind == RLX_NUMBER_TENS)
    return (RlxCardinal){ first->value, at + 1 };
  if (!is_unit (first) || (first->value == 1 && !g_str_equal (first->key, "ein")))
    return read_below_twenty (phrase, at);

  const RlxToken *link = rlx_phrase_at (phrase, at + 1);
  gboolean is_range = link->gap >= RLX_GAP_SPACE && rlx_phrase_follows (phrase, "zwischen");
  if (link->kind != RLX_NUMBER_AND || !is_tied (link) || is_range
      || rlx_phrase_kind (phrase, at + 2) != RLX_NUMBER_TENS)
    return read_below_twenty (phrase, at);
  return (RlxCardinal){ first->value + rlx_phrase_at (phrase, at + 2)->value, at + 3 };
}

RlxCardinal
rlx_read_below_hundred (RlxPhrase *phrase, guint at)
{
  if (phrase->language == RLX_LANGUAGE_FR)
    return read_french (phrase, at);
  if (phrase->language == RLX_LANGUAGE_DE)
    return read_german (phrase, at);
  const RlxToken *first = rlx_phrase_at (phrase, at);
  if (first->kind != RLX_NUMBER_TENS)
    return read_below_twenty (phrase, at);

  RlxCardinal tens = { first->value, at + 1 };
  gboolean needs_and = phrase->language == RLX_LANGUAGE_ES;
  const RlxToken *next = rlx_phrase_at (phrase, tens.end);
  if (!is_tied (next) || (needs_and && next->kind != RLX_NUMBER_AND))
    return tens;
  const RlxToken *unit = rlx_phrase_at (phrase, tens.end + needs_and);
  if (!is_unit (unit))
    return tens;
  return (RlxCardinal){ tens.value + unit->value, tens.end + needs_and + 1 };
}

/* Where the rest of a number would start after a word such as "hundred", or 0. */
static guint
find_rest (RlxPhrase *phrase, guint at)
{
  const RlxToken *next = rlx_phrase_at (phrase, at);
  gboolean takes_and = phrase->language == RLX_LANGUAGE_EN || phrase->language == RLX_LANGUAGE_DE;
  if (!is_tied (next))
    return 0;
  return takes_and && next->kind == RLX_NUMBER_AND ? at + 1 : at;
}

/* A German "ein" that stands alone after a number is an article, or part of a verb. */
static gboolean
is_stray_article (RlxPhrase *phrase, RlxCardinal rest)
{
  const RlxToken *last = rlx_phrase_at (phrase, rest.end - 1);
  return phrase->language == RLX_LANGUAGE_DE && last->kind == RLX_NUMBER_ARTICLE
         && last->gap >= RLX_GAP_SPACE;
}

/* Adds what follows the scale's word, which is the head's last. */
static RlxCardinal
add_rest (RlxPhrase *phrase, RlxCardinal head, guint64 scale, Reader read)
{
  guint start = find_rest (phrase, head.end);
  RlxCardinal rest = start ? read (phrase, start) : NONE;
  if (!rest.end || rest.value >= scale || is_stray_article (phrase, rest))
    return head;

  const RlxToken *next = rlx_phrase_at (phrase, rest.end),
                 *last = rlx_phrase_at (phrase, rest.end - 1);
  gboolean is_own_word =
      rlx_phrase_gap (phrase, start) < RLX_GAP_SPACE && next->gap >= RLX_GAP_SPACE;
  if (!is_scale (next->kind) || next->value > scale || is_own_word || next->gap >= RLX_GAP_LINE)
    return (RlxCardinal){ head.value + rest.value, rest.end };

  /* The scale comes again, so another number has begun. In "two thousand twenty two thousand
   * twenty one" that is only at the last unit. */
  gboolean ends_in_unit = rest.value > 20 && rest.value < 100 && last->kind == RLX_NUMBER_UNIT
                          && rlx_phrase_kind (phrase, rest.end - 2) == RLX_NUMBER_TENS;
  if (ends_in_unit && (scale == 100 || last->value * scale == head.value))
    return (RlxCardinal){ head.value + rest.value - last->value, rest.end - 1 };
  return head;
}

/* English "a" is a number only before a scale. */
static RlxCardinal
read_multiplier (RlxPhrase *phrase, guint at)
{
  if (phrase->language != RLX_LANGUAGE_EN || !rlx_phrase_match (phrase, at, "a"))
    return rlx_read_below_hundred (phrase, at);
  return is_scale (rlx_phrase_kind (phrase, at + 1)) ? (RlxCardinal){ 1, at + 1 } : NONE;
}

/* French "dix cents" and "vingt cents" are coins. */
static gboolean
counts_hundreds (RlxLanguage language, guint64 count)
{
  if (language == RLX_LANGUAGE_EN)
    return TRUE;
  if (language == RLX_LANGUAGE_DE)
    return count < 20;
  return count > 1 && count != 10 && count < (language == RLX_LANGUAGE_FR ? 20 : 10);
}

RlxCardinal
rlx_read_hundreds (RlxPhrase *phrase, guint at)
{
  const RlxToken *first = rlx_phrase_at (phrase, at);
  RlxCardinal head = { first->value, at + 1 };
  if (first->kind == RLX_NUMBER_HUNDRED && g_str_has_suffix (first->key, "s"))
    return NONE;
  if (first->kind != RLX_NUMBER_HUNDRED && first->kind != RLX_NUMBER_HUNDREDS) {
    RlxCardinal count = read_multiplier (phrase, at);
    if (!count.end || !counts_hundreds (phrase->language, count.value)
        || rlx_phrase_kind (phrase, count.end) != RLX_NUMBER_HUNDRED)
      return count;
    head = (RlxCardinal){ count.value * 100, count.end + 1 };
  }
  if (g_str_equal (first->key, "cien"))
    return head;
  return add_rest (phrase, head, 100, rlx_read_below_hundred);
}

static RlxCardinal
read_thousands (RlxPhrase *phrase, guint at)
{
  RlxCardinal count = { 1, at };
  if (rlx_phrase_kind (phrase, at) != RLX_NUMBER_THOUSAND) {
    count = rlx_read_hundreds (phrase, at);
    if (!count.end || count.value >= 1000
        || rlx_phrase_kind (phrase, count.end) != RLX_NUMBER_THOUSAND)
      return count;
  }
  RlxCardinal head = { count.value * 1000, count.end + 1 };
  return add_rest (phrase, head, 1000, rlx_read_hundreds);
}

/* Few people say a million to the last digit, so a small number after one is usually the next:
 * "fifty million two years ago". */
static gboolean
is_rest_of_millions (RlxPhrase *phrase, guint start, RlxCardinal rest)
{
  if (rlx_read_percent (phrase, rest.end) || rlx_phrase_kind (phrase, rest.end) == RLX_NUMBER_POINT
      || is_stray_article (phrase, rest))
    return FALSE;
  if (rest.value >= 1000 || rlx_phrase_gap (phrase, rest.end) >= RLX_GAP_LINE)
    return TRUE;
  return rest.value >= 100 && rlx_phrase_gap (phrase, start) <= RLX_GAP_SPACE;
}

RlxCardinal
rlx_read_cardinal (RlxPhrase *phrase, guint at)
{
  if (rlx_phrase_kind (phrase, at) == RLX_NUMBER_ZERO)
    return (RlxCardinal){ 0, at + 1 };

  /* A group is below a million and a scale at most a trillion, and each product is below the scale
   * before it. So the sum fits. */
  RlxCardinal total = NONE;
  for (guint64 limit = G_MAXUINT64;;) {
    RlxCardinal group = read_thousands (phrase, at);
    if (!group.end)
      return total;
    const RlxToken *scale = rlx_phrase_at (phrase, group.end);
    if (scale->kind != RLX_NUMBER_MILLION) {
      if (total.end && !is_rest_of_millions (phrase, total.end, group))
        return total;
      return (RlxCardinal){ total.value + group.value, group.end };
    }
    if (group.value * scale->value >= limit)
      return total;
    total = (RlxCardinal){ total.value + group.value * scale->value, group.end + 1 };
    limit = scale->value;
    at = find_rest (phrase, total.end);
    if (!at || rlx_phrase_gap (phrase, total.end) >= RLX_GAP_LINE)
      return total;
  }
}

int
rlx_read_digit (RlxPhrase *phrase, guint at)
{
  const RlxToken *token = rlx_phrase_at (phrase, at);
  if (token->kind <= RLX_NUMBER_UNIT)
    return (int) token->value;
  return phrase->language == RLX_LANGUAGE_EN && rlx_is_among (token->key, "oh o nought") ? 0 : -1;
}

RlxCardinal
rlx_read_two_digits (RlxPhrase *phrase, guint at)
{
  if (rlx_phrase_gap (phrase, at) >= RLX_GAP_LINE)
    return NONE;
  int digit = rlx_read_digit (phrase, at);
  if (digit < 0)
    return rlx_read_below_hundred (phrase, at);
  if (digit || rlx_phrase_kind (phrase, at + 1) != RLX_NUMBER_UNIT)
    return NONE;
  return (RlxCardinal){ rlx_phrase_at (phrase, at + 1)->value, at + 2 };
}

guint
rlx_read_percent (RlxPhrase *phrase, guint at)
{
  guint count = rlx_phrase_match (phrase, at, rlx_number_style (phrase->language)->percent);
  /* "Dix pour cent mille habitants" is a rate. */
  if (count > 1 && phrase->language != RLX_LANGUAGE_EN
      && rlx_phrase_goes_on_with (phrase, at + count, "mille mil"))
    return 0;
  return count;
}

gboolean
rlx_goes_on_as_amount (RlxPhrase *phrase, guint at)
{
  RlxNumberKind kind = rlx_phrase_kind (phrase, at);
  if (kind == RLX_NUMBER_POINT)
    return rlx_read_digit (phrase, at + 1) >= 0;
  return is_scale (kind) || kind == RLX_NUMBER_CURRENCY || rlx_read_percent (phrase, at);
}
