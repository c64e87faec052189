/* All that a generator knows, as a dictionary. docs/state.md has the format. */
#include <string.h>

#include "base/common.h"
#include "jobs/generate/generator.h"
#include "rlx.h"
#include "text/runs.h"

#define GENERATOR_FORMAT "(bus@a(sxx)b@ayu@a(sxx))"

gboolean
rlx_generator_save_state (RlxJob *job, GVariantDict *state, GError **error)
{
  const RlxGenerator *generator = (RlxGenerator *) job;
  const RlxAnswer *answer = &generator->answer;
  if (!rlx_dialogue_save (&generator->dialogue, state, error))
    return FALSE;
  g_variant_dict_insert (state, "generator", GENERATOR_FORMAT, generator->has_read_text,
                         generator->picks, generator->line->str,
                         rlx_texts_save (&generator->waiting), answer->is_open,
                         g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, answer->bytes->str,
                                                    answer->is_open ? answer->bytes->len : 0, 1),
                         answer->tokens_left, rlx_texts_save (&generator->ready));
  return TRUE;
}

gboolean
rlx_generator_load_state (RlxJob *job, G_GNUC_UNUSED RlxModel *model, GVariant *state,
                          GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  g_autoptr (GVariant) waiting = NULL;
  g_autoptr (GVariant) answered = NULL;
  g_autoptr (GVariant) ready = NULL;
  g_autofree char *line = NULL;
  gboolean has_read_text = FALSE;
  guint32 picks = 0;
  RlxAnswer answer = { .bytes = generator->answer.bytes };
  if (!g_variant_lookup (state, "generator", GENERATOR_FORMAT, &has_read_text, &picks, &line,
                         &waiting, &answer.is_open, &answered, &answer.tokens_left, &ready)
      || strlen (line) > RLX_MAX_LINE_BYTES || (answer.is_open && !g_variant_n_children (waiting)))
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the state is not a generator's, or contradicts itself");
  if (!rlx_dialogue_load (&generator->dialogue, state, error))
    return FALSE;

  /* In a smaller context, an open answer may have no room to go on. Its text is then asked again.
   */
  answer.is_open = answer.is_open && rlx_dialogue_can_go_on (&generator->dialogue);
  answer.tokens_left = MIN (answer.tokens_left, generator->options.max_tokens);
  g_string_append_len (g_string_truncate (answer.bytes, 0), g_variant_get_data (answered),
                       (gssize) g_variant_get_size (answered));
  generator->answer = answer;
  generator->has_read_text = has_read_text;
  generator->picks = picks;
  generator->was_loaded = TRUE;
  g_string_assign (generator->line, line);
  rlx_texts_clear (&generator->waiting);
  rlx_texts_clear (&generator->ready);
  rlx_texts_load (&generator->waiting, waiting);
  rlx_texts_load (&generator->ready, ready);
  return TRUE;
}
