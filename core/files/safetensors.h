/* A mapped safetensors file. */
#pragma once

#include "files/matrix.h"

typedef struct RlxSafetensors RlxSafetensors;

/* Checks that every tensor lies inside the file. */
RlxSafetensors *rlx_safetensors_open (const char *folder, const char *name, GError **error);
void rlx_safetensors_free (RlxSafetensors *file);

gboolean rlx_safetensors_has (const RlxSafetensors *file, const char *name);

/* Sets the data and type of a matrix whose rows and columns the caller has set. One row matches a
 * tensor of any shape with that many values. The data lasts as long as the file. */
gboolean rlx_safetensors_get (const RlxSafetensors *file, const char *name, RlxMatrix *matrix,
                              GError **error);

void rlx_safetensors_hash (const RlxSafetensors *file, guint8 *digest);
