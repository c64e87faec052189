/* What sentence-transformers' files say of how an encoder's rows become one vector. */
#pragma once

#include <glib.h>

#include "base/pooling.h"

typedef struct {
  RlxPooling pooling;
  gboolean normalize;
  gboolean lower_case;
  gboolean pools_prompt;    /* whether the mean includes a prompt's tokens */
  guint max_tokens;         /* G_MAXUINT if only the encoder limits it */
  guint dimensions;         /* to which vectors are cut, or 0 */
  char *prompt;             /* the default one, or NULL */
  char *query_prompt;       /* the one named "query", or NULL */
  GPtrArray *dense_folders; /* of the Dense modules that follow the pooling */
} RlxSentenceConfig;

/* A folder with none of the files gets the fallback pooling. Clear the config even if this fails.
 */
gboolean rlx_sentence_config_read (RlxSentenceConfig *config, const char *folder,
                                   RlxPooling fallback, GError **error);
void rlx_sentence_config_clear (RlxSentenceConfig *config);
