/* What tokenizer.json calls the post-processor, as far as a single text goes. */
#pragma once

#include "files/json.h"
#include "tokenizer/tokenizer.h"

/* Adds to the frame's arrays. */
gboolean rlx_frame_read (RlxFrame *frame, const cJSON *description, guint id_limit, GError **error);
