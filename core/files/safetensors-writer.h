/* Writes a safetensors file from the tensors of others, on several threads and in little memory. */
#pragma once

#include "base/format.h"
#include "files/safetensors.h"

typedef struct {
  const RlxStoredTensor *stored;
  /* With a format, the tensor is written in that from this view of it, and gets new scales.
   * Otherwise it is copied. */
  const RlxFormat *format;
  RlxMatrix matrix;
} RlxTensorToWrite;

/* The file must not exist. The caller removes it after a failure. */
gboolean rlx_safetensors_write (const GArray *tensors, const char *path, GError **error);
