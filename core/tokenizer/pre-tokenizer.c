/* Each step hands its words to the next one by one, so no list of them is ever held. */

#include "tokenizer/pre-tokenizer.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "tokenizer/byte-level.h"
#include "tokenizer/file.h"
#include "tokenizer/pattern.h"

/* What becomes of a match. */
typedef enum {
  REMOVED,
  ISOLATED,
  MERGED_WITH_PREVIOUS,
  MERGED_WITH_NEXT,
  CONTIGUOUS,
} Behavior;

typedef struct Run Run;
typedef struct Step Step;
struct Step {
  void (*apply) (const Step *step, RlxExcerpt word, Run *run);
  RlxPattern pattern;
  Behavior behavior;
  gboolean inverts;
  gunichar space; /* how a space is spelled */
  gboolean prefixes_first, prefixes_others;
};

struct RlxPreTokenizer {
  GArray *steps; /* the last is hand_over */
  gboolean is_byte_level;
};

struct Run {
  const Step *steps;
  RlxTraced *respelled; /* one for each step */
  gboolean continues;
  RlxWordFunc take;
  gpointer data;
};

static void
pass_on (const Step *step, RlxExcerpt word, Run *run)
{
  if (word.length)
    step[1].apply (step + 1, word, run);
}

static void
hand_over (G_GNUC_UNUSED const Step *step, RlxExcerpt word, Run *run)
{
  run->take (run->data, word);
}

static gboolean
joins (Behavior behavior, gboolean after_match, gboolean is_match)
{
  return (behavior == MERGED_WITH_PREVIOUS && !after_match && is_match)
         || (behavior == MERGED_WITH_NEXT && after_match && !is_match)
         || (behavior == CONTIGUOUS && after_match == is_match);
}

static void
split (const Step *step, RlxExcerpt text, Run *run)
{
  gsize word_start = 0, match_start = 0, match_end = 0;
  gboolean after_match = FALSE;
  /* Each turn takes one match, or what lies between two. */
  for (gsize at = 0, end = 0; at < text.length; at = end) {
    if (at == match_end)
      rlx_pattern_find (&step->pattern, text, at, &match_start, &match_end);
    end = at < match_start ? match_start : match_end;
    gboolean is_match = (at == match_start) != step->inverts;
    if (!joins (step->behavior, after_match, is_match)) {
      pass_on (step, rlx_excerpt_part (text, word_start, at), run);
      word_start = is_match && step->behavior == REMOVED ? end : at;
    }
    after_match = is_match;
  }
  pass_on (step, rlx_excerpt_part (text, word_start, text.length), run);
}

static RlxTraced *
start_respelling (const Step *step, Run *run)
{
  RlxTraced *respelled = &run->respelled[step - run->steps];
  respelled->length = 0;
  return respelled;
}

static void
mark_spaces (const Step *step, RlxExcerpt word, Run *run)
{
  RlxTraced *marked = start_respelling (step, run);
  gunichar first = rlx_excerpt_char (word, 0);
  if (first != ' ' && first != step->space
      && (word.origins[0] ? step->prefixes_others : step->prefixes_first && !run->continues))
    rlx_traced_add (marked, step->space, word.origins[0]);
  for (gsize at = 0; at < word.length; at++) {
    const char *space = memchr (word.bytes + at, ' ', word.length - at);
    gsize end = space ? (gsize) (space - word.bytes) : word.length;
    rlx_traced_add_excerpt (marked, rlx_excerpt_part (word, at, end));
    if (space)
      rlx_traced_add (marked, step->space, word.origins[end]);
    at = end;
  }
  pass_on (step, rlx_traced_all (marked), run);
}

static void
spell_bytes (const Step *step, RlxExcerpt word, Run *run)
{
  RlxTraced *spelled = start_respelling (step, run);
  for (gsize i = 0; i < word.length; i++)
    rlx_traced_add (spelled, rlx_byte_to_character (word.bytes[i]), word.origins[i]);
  pass_on (step, rlx_traced_all (spelled), run);
}

void
rlx_pre_tokenizer_run (const RlxPreTokenizer *pre_tokenizer, RlxExcerpt text, gboolean continues,
                       RlxWordFunc take, gpointer data)
{
  if (!text.length)
    return;
  g_autofree RlxTraced *respelled = g_new0 (RlxTraced, pre_tokenizer->steps->len);
  Run run = { &g_array_index (pre_tokenizer->steps, Step, 0), respelled, continues, take, data };
  run.steps->apply (run.steps, text, &run);
  for (guint i = 0; i < pre_tokenizer->steps->len; i++)
    rlx_traced_clear (&respelled[i]);
}

static void
add_step (RlxPreTokenizer *pre_tokenizer, Step step)
{
  g_array_append_val (pre_tokenizer->steps, step);
}

static void
add_split (RlxPreTokenizer *pre_tokenizer, RlxMatchFunc match, Behavior behavior)
{
  add_step (pre_tokenizer, (Step){ split, .pattern.match = match, .behavior = behavior });
}

static gboolean
read_split (RlxPreTokenizer *pre_tokenizer, const cJSON *description, GError **error)
{
  static const char *const names[] = { "Removed", "Isolated", "MergedWithPrevious",
                                       "MergedWithNext", "Contiguous" };
  const char *name = rlx_json_string (description, "behavior", "");
  Step step = { split, .inverts = rlx_json_boolean (description, "invert", FALSE) };
  while (!g_str_equal (name, names[step.behavior]))
    if (step.behavior++ == CONTIGUOUS)
      return rlx_refuse_part ("Split behavior", name, error);
  if (!rlx_pattern_read (&step.pattern, rlx_json_get (description, "pattern"), error))
    return FALSE;
  add_step (pre_tokenizer, step);
  return TRUE;
}

static gboolean
read_metaspace (RlxPreTokenizer *pre_tokenizer, const cJSON *description, GError **error)
{
  const char *space = rlx_json_string (description, "replacement", ""),
             *scheme = rlx_json_boolean (description, "add_prefix_space", TRUE)
                           ? rlx_json_string (description, "prepend_scheme", "always")
                           : "never";
  gboolean always = g_str_equal (scheme, "always"), first = g_str_equal (scheme, "first");
  if (!always && !first && !g_str_equal (scheme, "never"))
    return rlx_refuse_part ("prepend_scheme", scheme, error);
  if (g_utf8_strlen (space, -1) != 1)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its Metaspace's replacement is not one character");

  add_step (pre_tokenizer, (Step){ mark_spaces, .space = g_utf8_get_char (space),
                                   .prefixes_first = always || first, .prefixes_others = always });
  if (rlx_json_boolean (description, "split", TRUE))
    add_step (pre_tokenizer,
              (Step){ split, .pattern = { .string = g_strdup (space), .shortest = strlen (space) },
                      .behavior = MERGED_WITH_NEXT });
  return TRUE;
}

static gboolean
read_byte_level (RlxPreTokenizer *pre_tokenizer, const cJSON *description, GError **error)
{
  if (pre_tokenizer->is_byte_level)
    return rlx_refuse_part ("second pre_tokenizer", "ByteLevel", error);
  pre_tokenizer->is_byte_level = TRUE;
  if (rlx_json_boolean (description, "add_prefix_space", TRUE))
    add_step (pre_tokenizer,
              (Step){ mark_spaces, .space = ' ', .prefixes_first = TRUE, .prefixes_others = TRUE });
  if (rlx_json_boolean (description, "use_regex", TRUE))
    add_split (pre_tokenizer, rlx_match_gpt2_word, ISOLATED);
  add_step (pre_tokenizer, (Step){ .apply = spell_bytes });
  return TRUE;
}

static gboolean
read_step (gpointer data, const char *type, const cJSON *description, GError **error)
{
  RlxPreTokenizer *pre_tokenizer = data;
  if (g_str_equal (type, "Split"))
    return read_split (pre_tokenizer, description, error);
  if (g_str_equal (type, "Metaspace"))
    return read_metaspace (pre_tokenizer, description, error);
  if (g_str_equal (type, "ByteLevel"))
    return read_byte_level (pre_tokenizer, description, error);

  if (g_str_equal (type, "Digits")) {
    gboolean singly = rlx_json_boolean (description, "individual_digits", FALSE);
    add_split (pre_tokenizer, singly ? rlx_match_digit : rlx_match_digits, ISOLATED);
  } else if (g_str_equal (type, "WhitespaceSplit")) {
    add_split (pre_tokenizer, rlx_match_spaces, REMOVED);
  } else if (g_str_equal (type, "BertPreTokenizer")) {
    add_split (pre_tokenizer, rlx_match_spaces, REMOVED);
    add_split (pre_tokenizer, rlx_match_punctuation, ISOLATED);
  } else {
    return rlx_refuse_part ("pre_tokenizer", type, error);
  }
  return TRUE;
}

RlxPreTokenizer *
rlx_pre_tokenizer_read (const cJSON *description, GError **error)
{
  RlxPreTokenizer *pre_tokenizer = g_new0 (RlxPreTokenizer, 1);
  pre_tokenizer->steps = g_array_new (FALSE, FALSE, sizeof (Step));
  if (!rlx_read_steps (description, "pretokenizers", read_step, pre_tokenizer, error)) {
    rlx_pre_tokenizer_free (pre_tokenizer);
    return NULL;
  }
  add_step (pre_tokenizer, (Step){ .apply = hand_over });
  return pre_tokenizer;
}

void
rlx_pre_tokenizer_free (RlxPreTokenizer *pre_tokenizer)
{
  for (guint i = 0; i < pre_tokenizer->steps->len; i++)
    rlx_pattern_clear (&g_array_index (pre_tokenizer->steps, Step, i).pattern);
  g_array_unref (pre_tokenizer->steps);
  g_free (pre_tokenizer);
}
