/* Reads whole numbers, in any of the languages. */
#pragma once

#include "jobs/punctuate/numbers/phrase.h"

typedef struct {
  guint64 value;
  guint end; /* the token after it, or 0 if there is no number */
} RlxCardinal;

/* Each reads the longest number that starts at that token, but leaves out words at its end that
 * open the next number, as the "three" of "two hundred three hundred". Only the last reads zero. */
RlxCardinal rlx_read_below_hundred (RlxPhrase *phrase, guint at);
RlxCardinal rlx_read_hundreds (RlxPhrase *phrase, guint at);
RlxCardinal rlx_read_cardinal (RlxPhrase *phrase, guint at);

/* The value of a word for one digit, as English "oh" is too; or -1. */
int rlx_read_digit (RlxPhrase *phrase, guint at);
/* English 10 to 99, or "oh five": the second half of a year or a time. */
RlxCardinal rlx_read_two_digits (RlxPhrase *phrase, guint at);

/* How many tokens there say "percent", or 0. */
guint rlx_read_percent (RlxPhrase *phrase, guint at);
/* Whether what is there makes an amount of the number before it: a scale, decimals or a unit. */
gboolean rlx_goes_on_as_amount (RlxPhrase *phrase, guint at);
