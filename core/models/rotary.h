/* What models with rotary positions share: layers that see all or a window, and their tables. */
#pragma once

#include "models/family.h"

/* Where a config.json without "rope_parameters" has a kind of layer's base. */
typedef struct {
  const char *theta_key;
  float usual_theta;
  gboolean is_scaled; /* by "rope_scaling" */
} RlxRotaryKeys;

/* What "layer_types" says of a layer, or without it the fallback. */
gboolean rlx_read_is_sliding (RlxCheckpoint *checkpoint, guint layer, gboolean fallback);

/* The table of an RlxRope that rotates whole heads. */
const float *rlx_read_rotary_table (RlxCheckpoint *checkpoint, gboolean is_sliding,
                                    const RlxRotaryKeys *keys, guint head_size, guint positions);
