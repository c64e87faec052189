/* A stage that drops, joins or rewrites words by a rule. The rule sees the oldest words, and this
 * does the waiting, and keeps the white space and the units around them right. */
#pragma once

#include "text/stage.h"

#define RLX_WINDOW_WORDS 40

/* The stage's oldest words, up to anything between them that is not white space. */
typedef struct {
  RlxRun *words[RLX_WINDOW_WORDS];
  gboolean ends_line[RLX_WINDOW_WORDS]; /* or a cue of several words */
  guint count;
  gboolean is_closed;  /* the rule cannot wait for more */
  gboolean is_cut_off; /* and that only because time is up, while the words go on */
} RlxWordWindow;

typedef struct RlxRuleStage RlxRuleStage;

/* Passes, drops or joins at least the first word, or returns FALSE to wait for another. If it does
 * that although the window is closed, the first word is passed as it is. */
typedef gboolean (*RlxRule) (RlxRuleStage *stage, const RlxWordWindow *window);

#define RLX_RULE_MEMORY 4

struct RlxRuleStage {
  RlxStage stage;
  RlxStageKind kind;
  RlxRule rule;  /* with NULL, runs go straight through */
  gpointer data; /* the rule's, borrowed */
  /* Optional: gets each word as it leaves, also one that is not speech. */
  void (*finish) (RlxRuleStage *stage, RlxRun *word);
  gint64 patience;       /* how much longer than the latency the rule may wait, while words go on */
  gboolean expects_more; /* the rule may say so as it waits: a silence is then only a pause */
  gint64 waits_until;    /* once the latency is up */

  /* The keys of the last words that were passed, nearest first; "" past a mark or a text's start.
   */
  char *before[RLX_RULE_MEMORY];
  guint32 note; /* the rule's to use, and saved with the stage */
  gboolean skips_space, unit_has_words;
  gboolean line_has_words; /* that were passed */
};

/* The key is that of its saved state, and must last. */
void rlx_rule_stage_init (RlxRuleStage *stage, const char *key, RlxRule rule, gpointer data);
/* Decides all that it holds, as at the end of a text. */
void rlx_rule_stage_drain (RlxRuleStage *stage);

/* Passes the oldest words on. */
void rlx_rule_pass (RlxRuleStage *stage, guint count);
/* Turns a word of the window into a mark or a line end, right after the word before it. */
void rlx_rule_unspeak (RlxRuleStage *stage, RlxRun *word, const char *text);
/* Leaves one out, with the space beside it. If it ended an open sentence, its mark stays. */
void rlx_rule_drop (RlxRuleStage *stage, RlxRun *word);
/* Makes one run of the oldest words, which may then be passed. It has the first one's start, and
 * the last one's end and mark. The text takes the place of all from the first core to the last. */
RlxRun *rlx_rule_join (RlxRuleStage *stage, guint count, const char *text);
/* The same, but the text takes the place of the signs at both ends too. */
RlxRun *rlx_rule_replace (RlxRuleStage *stage, guint count, const char *text);
