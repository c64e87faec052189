/* How each language writes numbers, and the words around one that tell what it is. */
#pragma once

#include "text/language.h"

/* The lists are for rlx_phrase_match (). */
typedef struct {
  const char *separator; /* of thousands */
  guint64 least_separated;
  const char *space;    /* before a sign that follows the number */
  gboolean sign_leads;  /* "$5", not "5 $" */
  const char *percent;  /* what is said for that sign */
  const char *per;      /* its first word, after which "hundred" is no number */
  const char *cents;    /* a hundredth of a currency */
  const char *with;     /* between an amount and its cents */
  const char *measures; /* before which even a small number is a numeral */
  const char *labels;   /* after which it is */
  const char *hours;    /* between a time's hours and its minutes */
  const char *counted;  /* nouns that show the number before them to be a count of its own */
  const char *vague;    /* before "hundred" or "thousand", when that is no exact number */
  const char *idioms;   /* the same, after it */
  const char *dating;   /* before a year */
  const char *to;       /* between the ends of a range */
  const char *between;  /* before a range whose ends "and" joins */
  const char *pointing; /* before "one" as a pronoun */
} RlxNumberStyle;

const RlxNumberStyle *rlx_number_style (RlxLanguage language);
