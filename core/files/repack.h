/* Writes a copy of a model's folder in which some matrices have fewer bits. */
#pragma once

#include "base/format.h"
#include "files/checkpoint.h"

/* That a plan reads some rows of weights only as they are in a format. */
typedef struct {
  RlxMatrix matrix;
  const RlxFormat *format; /* NULL if they must stay as they are */
} RlxMatrixUse;

/* A tensor is rewritten if all of its uses agree, and that makes it smaller. The target must be new
 * or empty, and nothing is left in it after a failure. */
gboolean rlx_repack (const RlxCheckpoint *checkpoint, const GArray *uses, const RlxFormat *format,
                     const char *target, GError **error);
