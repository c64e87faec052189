/* A folder's weights, mapped: model.safetensors, or the shards that its index names. */
#pragma once

#include "base/matrix.h"

#define RLX_WEIGHTS_FILE "model.safetensors"
#define RLX_SHARD_INDEX "model.safetensors.index.json"

typedef struct RlxSafetensors RlxSafetensors;

/* Checks that every tensor lies inside its file, and that the file has room for all of them. */
RlxSafetensors *rlx_safetensors_open (const char *folder, GError **error);
void rlx_safetensors_free (RlxSafetensors *weights);

gboolean rlx_safetensors_has (const RlxSafetensors *weights, const char *name);
/* Of all tensors. */
guint64 rlx_safetensors_count_values (const RlxSafetensors *weights);

/* Sets the data and type of a matrix whose rows and columns the caller has set. One row matches a
 * tensor of any shape with that many values. The data lasts as long as the weights. */
gboolean rlx_safetensors_get (const RlxSafetensors *weights, const char *name, RlxMatrix *matrix,
                              GError **error);

/* Gives back the memory of what has been read. It can still be read again. */
void rlx_safetensors_release (const RlxSafetensors *weights);
void rlx_safetensors_hash (const RlxSafetensors *weights, guint8 *digest);
