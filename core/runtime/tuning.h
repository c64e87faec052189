/* The record of what "rlx tune" found fastest. docs/tuning.md shows the file. */
#pragma once

#include "base/format.h"
#include "vulkan/gpu.h"

typedef struct RlxTuning RlxTuning;

/* What runs a model fastest on one device. */
typedef struct {
  char *device; /* "cpu" or "vulkan:N" */
  char *kernels;
  const RlxFormat *format;
} RlxChoice;

typedef struct {
  char *name;
  GArray *choices;  /* RlxChoice: one for each device that was timed, and the winner first */
  const char *gpus; /* the record's, as rlx_describe_gpus () gives them */
} RlxTunedModel;

/* An empty record of this machine. */
RlxTuning *rlx_tuning_new (const char *gpus, RlxFeatures allowed);
void rlx_tuning_free (RlxTuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTuning, rlx_tuning_free)

/* Fails with RLX_ERROR_NOT_FOUND if there is none, RLX_ERROR_DAMAGED, or RLX_ERROR_UNSUPPORTED if
 * it is stale. With gpus NULL they are not compared, so that the CPU's user need not load Vulkan.
 */
RlxTuning *rlx_tuning_read (const char *gpus, RlxFeatures allowed, GError **error);

/* Makes the file's folder, and fails if the file could not be replaced. */
gboolean rlx_tuning_prepare_file (GError **error);
gboolean rlx_tuning_write (const RlxTuning *tuning, GError **error);

/* Models with the same config.json take the same time, wherever they lie, and have the same key. */
char *rlx_tuning_key (const char *folder, GError **error);

/* NULL if the model was not tuned. The record and the key may be NULL. */
const RlxTunedModel *rlx_tuning_find (const RlxTuning *tuning, const char *key);
/* Replaces a model's entry by one without choices. */
RlxTunedModel *rlx_tuning_replace (RlxTuning *tuning, const char *key, const char *name);
void rlx_tuned_model_add (RlxTunedModel *model, const char *device, const char *kernels,
                          const RlxFormat *format);

/* The choice for a device, or NULL. The model may be NULL. A GPU's counts only while the GPUs are
 * those that were timed; for the CPU they are NULL. */
const RlxChoice *rlx_tuned_model_choice (const RlxTunedModel *model, const char *device,
                                         const char *gpus);
