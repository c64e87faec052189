/* A state's checksum would turn every mutation away, so these targets' inputs are only its body. */
#pragma once

#include "fuzz.h"

/* Adds a saved state's body to a target's corpus. Takes the state. */
void fuzz_add_state (const char *target, GBytes *state);
/* Wraps a body as the model's own, with a right checksum. */
GBytes *fuzz_wrap_state (const RlxModel *model, const guint8 *body, gsize size);

gsize LLVMFuzzerMutate (guint8 *data, gsize size, gsize room);
gsize LLVMFuzzerCustomMutator (guint8 *data, gsize size, gsize room, guint seed);
