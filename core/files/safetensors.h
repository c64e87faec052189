/* A folder's weights, mapped: model.safetensors, or the shards that its index names. */
#pragma once

#include "base/matrix.h"

#define RLX_WEIGHTS_FILE "model.safetensors"
#define RLX_SHARD_INDEX "model.safetensors.index.json"

/* The scales of an int8 or int4 matrix are a tensor whose name has this added. */
#define RLX_SCALES_SUFFIX "_scale"
/* The format has no type for int4. In a file whose metadata has this entry, a U8 tensor holds rows
 * as int4.h lays them out. */
#define RLX_INT4_KEY "rlx_int4"
#define RLX_INT4_VERSION "1"

typedef struct RlxSafetensors RlxSafetensors;

/* What a header says of one. Nothing more is checked until it is asked for. */
typedef struct {
  char *name;
  const char *path; /* of its shard */
  GMappedFile *file;
  const guint8 *data;
  guint64 size;
  char *shape;         /* as JSON */
  double rows, values; /* NaN where the shape is not numbers */
  char type[16];
  gboolean is_int4;
} RlxStoredTensor;

/* Checks that every tensor lies inside its file, and that the file has room for all of them. */
RlxSafetensors *rlx_safetensors_open (const char *folder, GError **error);
void rlx_safetensors_free (RlxSafetensors *weights);

gboolean rlx_safetensors_has (const RlxSafetensors *weights, const char *name);
/* Each RlxStoredTensor, borrowed, in the order of their names. */
GPtrArray *rlx_safetensors_list (const RlxSafetensors *weights);
const char *rlx_safetensors_type_name (RlxElementType type);
/* Of all tensors. */
guint64 rlx_safetensors_count_values (const RlxSafetensors *weights);

/* Sets the data and type of a matrix whose rows and columns the caller has set. One row matches a
 * tensor of any shape with that many values. The data lasts as long as the weights. */
gboolean rlx_safetensors_get (const RlxSafetensors *weights, const char *name, RlxMatrix *matrix,
                              GError **error);

/* Gives back the memory of what has been read. It can still be read again. */
void rlx_safetensors_release (const RlxSafetensors *weights);
void rlx_safetensors_hash (const RlxSafetensors *weights, guint8 *digest);
