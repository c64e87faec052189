/* The recognisers' layouts. Each has a file with a reader. */
#pragma once

#include "files/json.h"
#include "jobs/parse/hypothesis.h"

typedef enum {
  RLX_WORD_FORMAT_AUTO,
  RLX_WORD_FORMAT_VOSK,
  RLX_WORD_FORMAT_WHISPER,
  RLX_WORD_FORMAT_DEEPGRAM,
  RLX_WORD_FORMAT_AWS,
} RlxWordFormat;

/* A reader adds the object's hypotheses, which may be none. If the layout is not its own, it adds
 * nothing and returns FALSE. */
gboolean rlx_read_vosk (const cJSON *root, GPtrArray *hypotheses);
gboolean rlx_read_whisper (const cJSON *root, GPtrArray *hypotheses);
gboolean rlx_read_deepgram (const cJSON *root, GPtrArray *hypotheses);
gboolean rlx_read_aws (const cJSON *root, GPtrArray *hypotheses);

/* NULL if the object does not have that format. */
GPtrArray *rlx_read_hypotheses (const cJSON *root, RlxWordFormat format);
/* What a message says that the input should be. */
char *rlx_word_format_describe (RlxWordFormat format);

/* For the readers. Each accepts a NULL object. */

/* NULL unless it is an array. */
const cJSON *rlx_json_array (const cJSON *object, const char *key);
/* The first item of an array, from which "next" leads to the others; or NULL. */
const cJSON *rlx_json_items (const cJSON *array);
const cJSON *rlx_json_first (const cJSON *object, const char *key);
/* A number of seconds, which may be in a string; RLX_NO_TIME if it is absent or out of range. */
gint64 rlx_json_seconds (const cJSON *object, const char *key);
gboolean rlx_json_has_only (const cJSON *object, const char *const *keys);
/* A string, or a whole number as one; or NULL. */
char *rlx_json_label (const cJSON *object, const char *key);
