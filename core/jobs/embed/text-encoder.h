/* Tokenizes texts, cuts those that are too long, and runs them through an encoder in batches. */
#pragma once

#include "jobs/embed/vectors.h"

typedef struct RlxTextEncoder RlxTextEncoder;

/* It borrows all three. */
RlxTextEncoder *rlx_text_encoder_new (const RlxVectorForm *form, RlxStream *stream,
                                      const RlxEmbedOptions *options, GError **error);
void rlx_text_encoder_free (RlxTextEncoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTextEncoder, rlx_text_encoder_free)

/* As rlx_embedder_embed (). */
GPtrArray *rlx_text_encoder_run (RlxTextEncoder *encoder, const char *const *texts, guint count,
                                 GError **error);
