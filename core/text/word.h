/* One run of text between white space: what a tagger reads of it, and how its labels apply. */
#pragma once

#include "text/language.h"

/* Both are in the order of a tagger's logits. */
typedef enum {
  RLX_MARK_NONE,
  RLX_MARK_COMMA,
  RLX_MARK_STOP,
  RLX_MARK_QUESTION
} RlxMark;
typedef enum {
  RLX_CASE_LOWER,
  RLX_CASE_CAPITAL,
  RLX_CASE_UPPER
} RlxCase;

typedef struct {
  char *text;
  /* From the first letter or digit to the last. Empty for what is not speech, such as ">>",
   * "[music]" or an emoji, which passes through untouched. */
  gsize core_start, core_end;
  RlxMark own_mark; /* the kind that it came with */
  gboolean
      may_go_on; /* that mark is dots which need not end the sentence, as in "etc." or "so..." */
  gboolean has_lower, has_upper;
} RlxWord;

/* Takes the text. */
void rlx_word_init (RlxWord *word, char *text);

static inline gboolean
rlx_word_is_speech (const RlxWord *word)
{
  return word->core_end > 0;
}

/* Makes it pass through untouched. */
void rlx_word_mute (RlxWord *word);
/* Whether it is a mark that stands alone, and belongs to the word before it. */
gboolean rlx_word_is_mark (const RlxWord *word);

/* Where a subtitle's override, such as "{\an8}", an entity or a time tag that starts here ends; or
 * NULL. Such text is no part of a word, and is never changed. */
const char *rlx_skip_protected (const char *text);
/* The byte at which a mark goes. */
gsize rlx_word_mark_place (const RlxWord *word);
gboolean rlx_word_is_capitalized (const RlxWord *word);
/* Whether a key is in a list of words with spaces between them. */
gboolean rlx_is_listed (const char *key, const char *list);

/* The core in lower case, with plain apostrophes. */
char *rlx_word_key (const RlxWord *word);

/* The word without a French article or pronoun that is joined to it, as "Europe" of "l'Europe". */
RlxWord rlx_word_after_elision (const RlxWord *word);
/* Whether it opens with a capital and goes on in lower case, or is all in lower case. */
gboolean rlx_word_has_ordinary_case (const RlxWord *word);

typedef struct {
  RlxLanguage language;
  RlxCase letter_case;
  gboolean opens_sentence;
  gboolean capitals_mean_nothing; /* as in a text that has only capitals */
  const char *spelling; /* whose capitals the core takes, in place of the above; or NULL */
} RlxCasing;

/* Appends the word. Only letter case changes, and only if the word has none of its own. */
void rlx_word_write (const RlxWord *word, const RlxCasing *casing, GString *text);
/* A quick test. If TRUE, the word would be written as it is. */
gboolean rlx_word_stays (const RlxWord *word, const RlxCasing *casing);

const char *rlx_mark_text (RlxMark mark, RlxLanguage language);
