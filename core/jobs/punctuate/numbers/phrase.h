/* A rule's window as tokens, which are its words or their parts.
 *
 * Readers ask for one token at a time, and only for those that their answer depends on. So the
 * phrase knows whether an answer is final: it is, unless one asked for a word that has not come. */
#pragma once

#include "jobs/punctuate/numbers/words.h"
#include "text/rule.h"

#define RLX_MOST_TOKENS 96

/* What stands before a token, from the closest tie to the loosest. */
typedef enum {
  RLX_GAP_NONE,
  RLX_GAP_HYPHEN,
  RLX_GAP_SPACE,
  RLX_GAP_COMMA, /* the tagger's, which may be wrong */
  RLX_GAP_LINE,  /* in running text, where a line may be a sentence or be wrapped */
  RLX_GAP_STOP   /* the tagger's too */
} RlxGap;

typedef struct {
  RlxNumberKind kind;
  guint64 value;
  const char *text; /* of a number word, as it is written */
  char key[16];     /* cut short, if it is long */
  RlxGap gap;
  guint word;       /* in the window */
  gsize start, end; /* in that word's text */
} RlxToken;

typedef struct {
  const RlxWordWindow *window;
  char *const *before;
  RlxLanguage language;
  RlxToken tokens[RLX_MOST_TOKENS];
  guint count, words_read;
  gboolean has_ended; /* at a mark or sign of the input's own */
  gboolean ran_out;   /* a reader asked for a token that may yet come */
  gboolean is_full;   /* and there is no room for it */
} RlxPhrase;

/* It starts in the window's first word, after any prefix such as "mid-" or "d'". */
void rlx_phrase_init (RlxPhrase *phrase, const RlxRuleStage *stage, const RlxWordWindow *window);
/* Past the end, the kind is RLX_NUMBER_END and the gap RLX_GAP_STOP. */
const RlxToken *rlx_phrase_at (RlxPhrase *phrase, guint at);

/* Lists have spaces between their entries. */
gboolean rlx_is_among (const char *key, const char *list);
/* How many tokens there match an entry, in which "+" parts words: "percent per+cent". Or 0. */
guint rlx_phrase_match (RlxPhrase *phrase, guint at, const char *list);
/* The same, unless a mark or a line end comes first. */
guint rlx_phrase_goes_on_with (RlxPhrase *phrase, guint at, const char *list);

static inline RlxNumberKind
rlx_phrase_kind (RlxPhrase *phrase, guint at)
{
  return rlx_phrase_at (phrase, at)->kind;
}

static inline RlxGap
rlx_phrase_gap (RlxPhrase *phrase, guint at)
{
  return rlx_phrase_at (phrase, at)->gap;
}

/* Whether the word just before the phrase is in the list. */
static inline gboolean
rlx_phrase_follows (const RlxPhrase *phrase, const char *list)
{
  return rlx_is_among (phrase->before[0], list);
}
