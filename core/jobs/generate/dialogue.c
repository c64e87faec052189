#include "jobs/generate/dialogue.h"

#include "base/common.h"
#include "files/state.h"
#include "rlx.h"

/* A flush waits for at most one step. */
#define STEP_TOKENS 64

static guint
context_of (const RlxDialogue *dialogue)
{
  return dialogue->model->plan->context;
}

static guint32 *
values_of (const GArray *array)
{
  return (guint32 *) (gpointer) array->data;
}

void
rlx_dialogue_init (RlxDialogue *dialogue, const RlxModel *model, RlxStream *stream)
{
  *dialogue = (RlxDialogue){ model, stream, .tokens = g_array_new (FALSE, FALSE, sizeof (guint32)),
                             .turns = g_array_new (FALSE, FALSE, sizeof (guint32)) };
}

void
rlx_dialogue_clear (RlxDialogue *dialogue)
{
  g_array_unref (dialogue->tokens);
  g_array_unref (dialogue->turns);
}

/* What a cache has of their start stays read. */
static void
replace_tokens (RlxDialogue *dialogue, const guint32 *tokens, guint count)
{
  guint same = 0;
  while (same < MIN (count, dialogue->read) && tokens[same] == values_of (dialogue->tokens)[same])
    same++;
  g_array_append_vals (g_array_set_size (dialogue->tokens, 0), tokens, count);
  dialogue->read = same == count && same ? same - 1 : same;
  rlx_stream_rewind (dialogue->stream, dialogue->read);
}

void
rlx_dialogue_restart (RlxDialogue *dialogue, const GArray *standing)
{
  replace_tokens (dialogue, values_of (standing), standing->len);
  if (!context_of (dialogue))
    rlx_stream_reset (dialogue->stream);
  dialogue->standing = context_of (dialogue) ? standing->len : 0;
  g_array_set_size (dialogue->turns, 0);
}

guint
rlx_dialogue_room (const RlxDialogue *dialogue)
{
  guint context = context_of (dialogue);
  return context ? context - MIN (dialogue->standing, context) : G_MAXUINT;
}

/* Keeping only half of what would fit makes this rare. */
static void
drop_old_turns (RlxDialogue *dialogue, guint size)
{
  guint32 *starts = values_of (dialogue->turns);
  guint count = dialogue->turns->len, dropped = 0, kept = (rlx_dialogue_room (dialogue) - size) / 2;
  while (dropped < count && dialogue->tokens->len - starts[dropped] > kept)
    dropped++;
  guint length = (dropped < count ? starts[dropped] : dialogue->tokens->len) - dialogue->standing;
  for (guint i = dropped; i < count; i++)
    starts[i] -= length;
  g_array_remove_range (dialogue->turns, 0, dropped);
  g_array_remove_range (dialogue->tokens, dialogue->standing, length);
  dialogue->read = MIN (dialogue->read, dialogue->standing);
  rlx_stream_rewind (dialogue->stream, dialogue->read);
}

void
rlx_dialogue_open_turn (RlxDialogue *dialogue, guint size)
{
  if (!context_of (dialogue))
    return;
  if (dialogue->tokens->len + size > context_of (dialogue))
    drop_old_turns (dialogue, size);
  g_array_append_val (dialogue->turns, dialogue->tokens->len);
}

gboolean
rlx_dialogue_can_go_on (const RlxDialogue *dialogue)
{
  return dialogue->read < dialogue->tokens->len
         && (!context_of (dialogue) || dialogue->tokens->len <= context_of (dialogue));
}

gboolean
rlx_dialogue_extend (RlxDialogue *dialogue, RlxSampling sampling, guint32 *token, GError **error)
{
  float picked = 0;
  while (dialogue->read < dialogue->tokens->len) {
    guint length = MIN (dialogue->tokens->len - dialogue->read, STEP_TOKENS);
    RlxWork work = { values_of (dialogue->tokens) + dialogue->read, &length, 1, .result = &picked,
                     .sampling = sampling };
    if (!rlx_stream_run (dialogue->stream, &work, error))
      return FALSE;
    if (context_of (dialogue))
      dialogue->read += length;
    else
      g_array_remove_range (dialogue->tokens, 0, length);
  }
  if (!rlx_model_require_numbers (dialogue->model, &picked, 1, error))
    return FALSE;
  *token = (guint32) picked;
  g_array_append_vals (dialogue->tokens, token, 1);
  return TRUE;
}

static GVariant *
save_values (const GArray *array)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_UINT32, array->data, array->len,
                                    sizeof (guint32));
}

gboolean
rlx_dialogue_save (const RlxDialogue *dialogue, GVariantDict *state, GError **error)
{
  gsize size = rlx_plan_state_size (dialogue->model->plan);
  g_autofree float *recurrent = g_new (float, size);
  if (size && !rlx_stream_read_state (dialogue->stream, recurrent, error))
    return FALSE;
  if (size)
    g_variant_dict_insert_value (state, "recurrent", rlx_state_save_floats (recurrent, size));
  g_variant_dict_insert (state, "dialogue", "(@auu@au)", save_values (dialogue->tokens),
                         dialogue->standing, save_values (dialogue->turns));
  return TRUE;
}

gboolean
rlx_dialogue_load (RlxDialogue *dialogue, GVariant *state, GError **error)
{
  g_autoptr (GVariant) saved_tokens = NULL;
  g_autoptr (GVariant) saved_turns = NULL;
  gsize size = rlx_plan_state_size (dialogue->model->plan), token_count = 0, turn_count = 0;
  g_autoptr (GBytes) recurrent = rlx_state_load_floats (state, "recurrent", size);
  guint standing = 0;
  gboolean is_valid =
      g_variant_lookup (state, "dialogue", "(@auu@au)", &saved_tokens, &standing, &saved_turns)
      && (!size || recurrent);
  const guint32 *tokens =
      is_valid ? g_variant_get_fixed_array (saved_tokens, &token_count, sizeof (guint32)) : NULL;
  const guint32 *turns =
      is_valid ? g_variant_get_fixed_array (saved_turns, &turn_count, sizeof (guint32)) : NULL;
  for (gsize i = 0; i < token_count; i++)
    is_valid &= tokens[i] < rlx_plan_input (dialogue->model->plan)->table.rows;
  for (gsize i = 0; i < turn_count; i++)
    is_valid &= turns[i] >= (i ? turns[i - 1] : standing) && turns[i] <= token_count;
  /* A recurrent model keeps no token that it has read. */
  is_valid &= context_of (dialogue) ? standing <= token_count : !standing && !turn_count;
  if (!is_valid)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the state is not a generator's, or contradicts itself");
  if (context_of (dialogue) && standing >= context_of (dialogue))
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "the state's instruction has %u tokens; raise context above that", standing);
  if (size && !rlx_stream_write_state (dialogue->stream, g_bytes_get_data (recurrent, NULL), error))
    return FALSE;

  replace_tokens (dialogue, tokens, token_count);
  dialogue->standing = standing;
  g_array_append_vals (g_array_set_size (dialogue->turns, 0), turns, turn_count);
  return TRUE;
}
