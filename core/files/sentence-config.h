/* What sentence-transformers' files say of how an encoder's rows become one vector. */
#pragma once

#include <glib.h>

typedef enum {
  RLX_POOL_MEAN,
  RLX_POOL_FIRST,
  RLX_POOL_LAST,
} RlxPooling;

typedef struct {
  RlxPooling pooling;
  gboolean normalize;
  gboolean lower_case;
  gboolean pools_prompt; /* whether the mean includes a prompt's tokens */
  guint max_tokens;      /* G_MAXUINT if only the encoder limits it */
  char *prompt;          /* the default one, or NULL; the caller frees it */
} RlxSentenceConfig;

/* A folder with none of the files gets the plain mean, as in sentence-transformers. */
gboolean rlx_sentence_config_read (RlxSentenceConfig *config, const char *folder, GError **error);
