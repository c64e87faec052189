/* A model's config.json and weights.
 *
 * Reads do not fail one by one: the first fault is kept, later reads give harmless values, and
 * rlx_checkpoint_verify () reports it. So a model's file reads as its forward pass. What a read
 * returns lasts as long as the checkpoint.
 */
#pragma once

#include "base/format.h"
#include "files/json.h"
#include "files/safetensors.h"
#include "rlx.h"

#define RLX_MAX_WIDTH 65536
#define RLX_MAX_LAYERS 256
#define RLX_MAX_TABLE_ROWS (1 << 22)

/* The setting by which a packed folder names its format. */
#define RLX_PACKED_KEY "rlx_precision"

typedef struct RlxCheckpoint RlxCheckpoint;

/* Reads config.json. Until weights are opened, every tensor is made of seeded random values. With
 * no folder there are no settings either. */
RlxCheckpoint *rlx_checkpoint_new (const char *folder, GError **error);
/* Does nothing if they are open. */
gboolean rlx_checkpoint_open_weights (RlxCheckpoint *checkpoint, GError **error);
/* Without weights, it then gives zeros, which take no memory, in place of random values. */
void rlx_checkpoint_use_zeros (RlxCheckpoint *checkpoint);
void rlx_checkpoint_free (RlxCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxCheckpoint, rlx_checkpoint_free)

gboolean rlx_checkpoint_verify (const RlxCheckpoint *checkpoint, GError **error);
/* Records that config.json asks for something that rlx lacks. */
void rlx_checkpoint_refuse (RlxCheckpoint *checkpoint, const char *format, ...)
    G_GNUC_PRINTF (2, 3);

/* How many weights its files hold, by their headers alone. 0 if they cannot be opened. */
guint64 rlx_checkpoint_count_weights (RlxCheckpoint *checkpoint);
/* Gives back the memory of the weights that have been read. */
void rlx_checkpoint_release (const RlxCheckpoint *checkpoint);
/* The SHA-256 of the weights' files end to end, worked out on first use. Any thread may ask. */
const guint8 *rlx_checkpoint_fingerprint (RlxCheckpoint *checkpoint);

const char *rlx_checkpoint_folder (const RlxCheckpoint *checkpoint);
/* NULL until they are opened. */
const RlxSafetensors *rlx_checkpoint_weights (const RlxCheckpoint *checkpoint);
/* The format that "rlx pack" wrote the folder for, or NULL. */
const RlxFormat *rlx_checkpoint_packed_format (const RlxCheckpoint *checkpoint);

const cJSON *rlx_checkpoint_config (const RlxCheckpoint *checkpoint);
/* Lowers a whole number in config.json and in its sections, so that random weights make a smaller
 * model. Returns the largest that it was, or 0 if there is none. */
guint rlx_checkpoint_cap (RlxCheckpoint *checkpoint, const char *key, guint most);
/* Makes an object within config.json the one that settings are read from; NULL goes back. */
void rlx_checkpoint_enter_section (RlxCheckpoint *checkpoint, const char *key);
/* A setting that must be there, from least to most. */
guint rlx_checkpoint_size (RlxCheckpoint *checkpoint, const char *key, guint least, guint most);
/* The same for the width of a tensor that a product reads, which must be a multiple of 4. */
guint rlx_checkpoint_width (RlxCheckpoint *checkpoint, const char *key);
float rlx_checkpoint_number (RlxCheckpoint *checkpoint, const char *key, float fallback);

/* The same for one that may be absent. */
guint rlx_checkpoint_optional_size (RlxCheckpoint *checkpoint, const char *key, guint fallback,
                                    guint most);

/* Zeros for the caller to fill in; NULL after a fault. */
float *rlx_checkpoint_allocate (RlxCheckpoint *checkpoint, guint rows, guint columns);

/* Sets what is put before the names below. */
void rlx_checkpoint_enter (RlxCheckpoint *checkpoint, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* A tensor's name is the scope, the module, and the suffix. */
gboolean rlx_checkpoint_has (const RlxCheckpoint *checkpoint, const char *module,
                             const char *suffix);
const float *rlx_checkpoint_vector (RlxCheckpoint *checkpoint, const char *module,
                                    const char *suffix, guint size);
/* MODULE.weight; if that is int8 or int4, with its rows' scales from MODULE.weight_scale. */
RlxMatrix rlx_checkpoint_matrix (RlxCheckpoint *checkpoint, const char *module, guint rows,
                                 guint columns);
RlxMatrix rlx_checkpoint_named_matrix (RlxCheckpoint *checkpoint, const char *module,
                                       const char *suffix, guint rows, guint columns);
/* A convolution's [output][channel][tap] as f32 rows of [tap][channel], padded with zeros to a
 * multiple of 4. The caller may change the values. */
RlxMatrix rlx_checkpoint_kernel (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                                 guint rows, guint channels, guint taps);
