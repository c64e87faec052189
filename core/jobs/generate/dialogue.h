/* The tokens that a language model has read, or is about to: standing ones, and then turns.
 *
 * A recurrent model needs none again once it has read it. With a KV cache they are kept, to be read
 * afresh when old turns have made room, or when a state is loaded. */
#pragma once

#include "runtime/model.h"

typedef struct {
  const RlxModel *model;
  RlxStream *stream; /* borrowed */
  GArray *tokens;    /* guint32 */
  guint read;
  guint standing;
  GArray *turns; /* guint32: where each starts */
} RlxDialogue;

void rlx_dialogue_init (RlxDialogue *dialogue, const RlxModel *model, RlxStream *stream);
void rlx_dialogue_clear (RlxDialogue *dialogue);

/* Forgets all, and starts from these standing tokens. */
void rlx_dialogue_restart (RlxDialogue *dialogue, const GArray *standing);
/* The most tokens that one turn can have. */
guint rlx_dialogue_room (const RlxDialogue *dialogue);
/* Starts a turn that may grow to this many tokens, within the room. */
void rlx_dialogue_open_turn (RlxDialogue *dialogue, guint size);
/* Whether the model can read all of the tokens, so as to pick another. */
gboolean rlx_dialogue_can_go_on (const RlxDialogue *dialogue);
/* Reads what is unread, and adds the token that the model then picks. */
gboolean rlx_dialogue_extend (RlxDialogue *dialogue, RlxSampling sampling, guint32 *token,
                              GError **error);

gboolean rlx_dialogue_save (const RlxDialogue *dialogue, GVariantDict *state, GError **error);
/* If it fails, nothing has changed. */
gboolean rlx_dialogue_load (RlxDialogue *dialogue, GVariant *state, GError **error);
