#include "tokenizer/frame.h"

#include "base/common.h"
#include "rlx.h"
#include "tokenizer/file.h"

#define MOST_TOKENS 64

/* Each processor goes around what the earlier ones made. */
typedef struct {
  RlxFrame *frame;
  guint id_limit;
  guint leading; /* ids that this processor has put before the text */
} Reader;

static gboolean
check_count (gsize count, GError **error)
{
  if (count > MOST_TOKENS)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "its post_processor adds more than the limit of %d tokens", MOST_TOKENS);
  return TRUE;
}

static gboolean
add_id (Reader *reader, const cJSON *value, gboolean is_after, GError **error)
{
  guint32 id = 0;
  if (!rlx_read_id (value, reader->id_limit, &id, error))
    return FALSE;
  if (is_after)
    g_array_append_val (reader->frame->after, id);
  else
    g_array_insert_val (reader->frame->before, reader->leading++, id);
  return check_count (reader->frame->before->len + reader->frame->after->len, error);
}

static gboolean
read_template (Reader *reader, const cJSON *processor, GError **error)
{
  const cJSON *parts = rlx_json_get (processor, "single");
  guint texts = 0;
  if (!check_count (MAX (cJSON_GetArraySize (parts), 1) - 1, error))
    return FALSE;
  for (const cJSON *part = parts ? parts->child : NULL; part; part = part->next) {
    if (cJSON_GetNumberValue (rlx_json_get (part->child, "type_id")) != 0)
      return rlx_refuse_part ("post_processor with token types", "TemplateProcessing", error);
    if (rlx_json_get (part, "Sequence")) {
      texts++;
      continue;
    }
    const cJSON *special = rlx_json_get (rlx_json_get (processor, "special_tokens"),
                                         rlx_json_string (part->child, "id", ""));
    const cJSON *ids = rlx_json_get (special, "ids");
    if (!ids)
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "its template names a special token that it lacks");
    for (const cJSON *id = ids->child; id; id = id->next)
      if (!add_id (reader, id, texts > 0, error))
        return FALSE;
  }
  if (texts != 1)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "its template holds the text %u times", texts);
  return TRUE;
}

static gboolean
read_step (gpointer data, const char *type, const cJSON *processor, GError **error)
{
  Reader *reader = data;
  reader->leading = 0;
  if (g_str_equal (type, "TemplateProcessing"))
    return read_template (reader, processor, error);
  if (g_str_equal (type, "BertProcessing") || g_str_equal (type, "RobertaProcessing")) {
    if (!add_id (reader, cJSON_GetArrayItem (rlx_json_get (processor, "cls"), 1), FALSE, error))
      return FALSE;
    return add_id (reader, cJSON_GetArrayItem (rlx_json_get (processor, "sep"), 1), TRUE, error);
  }
  /* ByteLevel only moves offsets. */
  if (g_str_equal (type, "ByteLevel"))
    return TRUE;
  return rlx_refuse_part ("post_processor", type, error);
}

gboolean
rlx_frame_read (RlxFrame *frame, const cJSON *description, guint id_limit, GError **error)
{
  Reader reader = { .frame = frame, .id_limit = id_limit };
  return rlx_read_steps (description, "processors", read_step, &reader, error);
}
