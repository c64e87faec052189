/* The kinds of number. Each reader looks at the start of a phrase. If its kind is there, it appends
 * the numeral to the text and says how far that goes; if not, it leaves the text alone. */
#pragma once

#include "jobs/punctuate/numbers/cardinal.h"

typedef struct {
  guint end;      /* the token after it, or 0 if it is not there */
  gboolean stays; /* as words, though it is a number */
} RlxReading;

#define RLX_NO_READING ((RlxReading){ 0, FALSE })
#define RLX_NUMERAL_UP_TO(end) ((RlxReading){ end, FALSE })
#define RLX_WORDS_UP_TO(end) ((RlxReading){ end, TRUE })

typedef RlxReading (*RlxNumberReader) (RlxPhrase *phrase, GString *text);

/* In quantities.c, for all languages. */
RlxReading rlx_read_counting (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_quantity (RlxPhrase *phrase, GString *text);

/* In dates.c. Years in pairs are English and German, and days are English. */
RlxReading rlx_read_day (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_year (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_decade (RlxPhrase *phrase, GString *text);
gboolean rlx_follows_month (const RlxPhrase *phrase);

/* In clock.c, for English. */
RlxReading rlx_read_time (RlxPhrase *phrase, GString *text);

/* In ordinals.c, for English but for the last. */
RlxReading rlx_read_ordinal (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_fraction (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_french_ordinal (RlxPhrase *phrase, GString *text);
/* The value of the English ordinal that the phrase opens with. */
RlxCardinal rlx_find_ordinal (RlxPhrase *phrase);
void rlx_write_ordinal (guint64 value, GString *text);

/* In codes.c, for English. */
RlxReading rlx_read_set_phrase (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_code (RlxPhrase *phrase, GString *text);
RlxReading rlx_read_digit_string (RlxPhrase *phrase, GString *text);
/* Adds the letter of "5G" or "401K" to a reading. */
RlxReading rlx_add_code_letter (RlxPhrase *phrase, RlxReading reading, GString *text);
