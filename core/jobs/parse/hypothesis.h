/* What a recogniser says of a stretch of speech, in a form that is the same for all of them. */
#pragma once

#include "rlx.h"

/* In all the hypotheses of one JSON object. */
#define RLX_MOST_HEARD_WORDS 500000

typedef enum {
  RLX_STABILITY_UNKNOWN,
  RLX_STABILITY_CHANGING,
  RLX_STABILITY_STABLE, /* the recogniser will not revise it */
} RlxStability;

typedef struct {
  GString *text;     /* with its marks; it may hold bytes that are not UTF-8 */
  gint64 start, end; /* both or neither are RLX_NO_TIME */
  char *speaker;     /* NULL if it has no label */
  gboolean opens_turn;
  RlxStability stability;
} RlxHeardWord;

typedef enum {
  RLX_HYPOTHESIS_PARTIAL,   /* the next one of its channel replaces it */
  RLX_HYPOTHESIS_CHUNK,     /* final, but the sentence may go on */
  RLX_HYPOTHESIS_UTTERANCE, /* final, and the speaker has stopped */
  RLX_HYPOTHESIS_DOCUMENT,  /* a whole recording */
  RLX_HYPOTHESIS_PAUSE,     /* no words: the speaker stopped at "until" */
} RlxHypothesisKind;

typedef struct {
  RlxHypothesisKind kind;
  GPtrArray *words;
  guint channel;
  gint64 until; /* how far the recogniser has listened, or RLX_NO_TIME */
  guint room;   /* for more words */
  gboolean is_too_long;
} RlxHypothesis;

GPtrArray *rlx_hypotheses_new (void);
RlxHypothesis *rlx_hypotheses_add (GPtrArray *hypotheses, RlxHypothesisKind kind);

/* Adds each word of a text. They share the time by their lengths. */
void rlx_hypothesis_add (RlxHypothesis *hypothesis, const char *text, gint64 start, gint64 end,
                         const char *speaker);
/* The same, for one word that is not terminated. */
void rlx_hypothesis_add_word (RlxHypothesis *hypothesis, const char *text, gsize length,
                              gint64 start, gint64 end, const char *speaker);

GPtrArray *rlx_heard_words_new (void);
RlxHeardWord *rlx_heard_word_copy (const RlxHeardWord *word);
/* From the first on, untimed words share the time between their neighbours, or between the start
 * and the end. They stay untimed only if none of these is known. */
void rlx_heard_words_fill_times (GPtrArray *words, guint first, gint64 start, gint64 end);
/* Merges channels. */
void rlx_heard_words_sort (GPtrArray *words);

static inline RlxHeardWord *
rlx_heard_word (const GPtrArray *words, guint index)
{
  return words->pdata[index];
}

static inline RlxHeardWord *
rlx_heard_words_last (const GPtrArray *words)
{
  return words->len ? words->pdata[words->len - 1] : NULL;
}

#define RLX_BAD_CHARACTER 0xfffd

/* Reads a character and moves past it. A byte that is not UTF-8 is RLX_BAD_CHARACTER. */
gunichar rlx_take_character (const char **text);
/* White space, or a control code. */
gboolean rlx_parts_words (gunichar c);
/* The time that lies that part of the way from a start to an end. */
gint64 rlx_share_time (gint64 start, gint64 end, gsize part, gsize whole);
