/* The words that numbers are made of, in each language. */
#pragma once

#include "text/language.h"

#define RLX_POUND_SIGN 0xa3
#define RLX_YEN_SIGN 0xa5
#define RLX_EURO_SIGN 0x20ac

/* The cardinals come first, from small to large. */
typedef enum {
  RLX_NUMBER_ZERO,
  RLX_NUMBER_ARTICLE, /* one, but far more often "a" */
  RLX_NUMBER_UNIT,
  RLX_NUMBER_TEEN, /* or any other word for two digits that takes no unit, as "veintidós" */
  RLX_NUMBER_TENS,
  RLX_NUMBER_HUNDRED,
  RLX_NUMBER_HUNDREDS, /* with the multiplier in the word, as "doscientos" */
  RLX_NUMBER_THOUSAND,
  RLX_NUMBER_MILLION, /* and above */

  RLX_NUMBER_ORDINAL,
  RLX_NUMBER_PARTS,  /* "thirds" */
  RLX_NUMBER_DECADE, /* "eighties" */
  RLX_NUMBER_AND,
  RLX_NUMBER_POINT,    /* its value is the sign to write */
  RLX_NUMBER_CURRENCY, /* the same, or 0 if it has no sign of its own */
  RLX_NUMBER_MONTH,
  RLX_NUMBER_OTHER,
  RLX_NUMBER_END /* no word, as the phrase has ended */
} RlxNumberKind;

typedef struct {
  RlxNumberKind kind;
  guint64 value;
  const char *text; /* as it is written */
} RlxNumberWord;

/* The longest German compound below a million has ten parts or so. */
#define RLX_MOST_NUMBER_PARTS 16

/* Finds a key that has no hyphen: one word, or the parts of a German compound. Returns how many,
 * which is 0 for any other key. The words last for ever. */
guint rlx_number_words_find (RlxLanguage language, const char *key,
                             const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS]);

static inline gboolean
rlx_number_is_cardinal (RlxNumberKind kind)
{
  return kind <= RLX_NUMBER_MILLION;
}
