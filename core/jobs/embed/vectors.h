/* An encoder's rows -> embeddings, cut to size and normalised. */
#pragma once

#include "runtime/model.h"

typedef struct {
  const RlxModel *model;
  guint width; /* of the model's rows */
  guint dimensions;
  gboolean is_pooled;
  gboolean normalize;
} RlxVectorForm;

gboolean rlx_vector_form_init (RlxVectorForm *form, const RlxModel *model,
                               const RlxEmbedOptions *options, GError **error);

/* An array that owns its RlxEmbedding. */
GPtrArray *rlx_embeddings_new (void);
/* Adds one that has no values or times yet. Takes the text. */
RlxEmbedding *rlx_embeddings_add (GPtrArray *embeddings, guint source, char *text);
/* Gives the last count embeddings their values. */
gboolean rlx_embeddings_fill (GPtrArray *embeddings, guint count, const float *rows,
                              const RlxVectorForm *form, GError **error);
