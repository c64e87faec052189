/* A number with its decimals, its scale and its unit, as in "$7.5 million". */
#pragma once

#include "jobs/punctuate/numbers/phrase.h"

typedef struct {
  guint end; /* the token after it */
  guint64 whole;
  char decimals[2 * RLX_MOST_TOKENS]; /* with their point, or empty */
  const char *fraction;               /* such as "1/2", or NULL */
  const char *scale;                  /* such as "million", or NULL */
  gunichar sign;                      /* of a currency, '%', or 0 */
  gboolean is_measure;                /* a unit follows that stays a word */
} RlxAmount;

gboolean rlx_amount_read (RlxPhrase *phrase, guint at, RlxAmount *amount);
/* Whether it is a whole number and nothing else. */
gboolean rlx_amount_is_plain (const RlxAmount *amount);
void rlx_amount_write (const RlxAmount *amount, RlxLanguage language, GString *text);

/* Whether the token is a noun that the number before it counts, as far as words alone can tell. */
gboolean rlx_is_counted (RlxPhrase *phrase, guint at);
/* Whether it makes an adjective of that number, as in English "a ten minute break". */
gboolean rlx_is_attribute (RlxPhrase *phrase, guint at);
