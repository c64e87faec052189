#include "jobs/parse/formats.h"

#include <math.h>

/* Later times could overflow when one is added to another. */
#define MOST_SECONDS 2e9

static const struct {
  const char *name, *maker;
  gboolean (*read) (const cJSON *root, GPtrArray *hypotheses);
} formats[] = {
  [RLX_WORD_FORMAT_VOSK] = { "vosk", "Vosk", rlx_read_vosk },
  [RLX_WORD_FORMAT_WHISPER] = { "whisper", "Whisper", rlx_read_whisper },
  [RLX_WORD_FORMAT_DEEPGRAM] = { "deepgram", "Deepgram", rlx_read_deepgram },
  [RLX_WORD_FORMAT_AWS] = { "aws", "Amazon Transcribe", rlx_read_aws },
};

GPtrArray *
rlx_read_hypotheses (const cJSON *root, RlxWordFormat format)
{
  g_autoptr (GPtrArray) hypotheses = rlx_hypotheses_new ();
  for (guint i = RLX_WORD_FORMAT_VOSK; i < G_N_ELEMENTS (formats); i++)
    if ((format == RLX_WORD_FORMAT_AUTO || format == i) && formats[i].read (root, hypotheses))
      return g_steal_pointer (&hypotheses);
  return NULL;
}

char *
rlx_word_format_describe (RlxWordFormat format)
{
  GString *text = g_string_new ("a result of ");
  if (format != RLX_WORD_FORMAT_AUTO)
    g_string_append_printf (text, "%s, as format=%s asks; format=auto reads ",
                            formats[format].maker, formats[format].name);
  for (guint i = RLX_WORD_FORMAT_VOSK; i < G_N_ELEMENTS (formats); i++) {
    if (i > RLX_WORD_FORMAT_VOSK)
      g_string_append (text, i + 1 < G_N_ELEMENTS (formats) ? ", " : " or ");
    g_string_append_printf (text, "%s (%s)", formats[i].maker, formats[i].name);
  }
  return g_string_free (text, FALSE);
}

const cJSON *
rlx_json_array (const cJSON *object, const char *key)
{
  const cJSON *value = rlx_json_get (object, key);
  return cJSON_IsArray (value) ? value : NULL;
}

const cJSON *
rlx_json_items (const cJSON *array)
{
  return cJSON_IsArray (array) ? array->child : NULL;
}

const cJSON *
rlx_json_first (const cJSON *object, const char *key)
{
  return rlx_json_items (rlx_json_get (object, key));
}

gint64
rlx_json_seconds (const cJSON *object, const char *key)
{
  const cJSON *value = rlx_json_get (object, key);
  double seconds = cJSON_IsNumber (value) ? value->valuedouble : -1;
  if (cJSON_IsString (value) && g_ascii_isdigit (*value->valuestring))
    seconds = g_ascii_strtod (value->valuestring, NULL);
  /* Microseconds, as 0.8 that has been a float is 0.79999995. */
  return seconds >= 0 && seconds <= MOST_SECONDS ? llround (seconds * 1e6) * 1000 : RLX_NO_TIME;
}

gboolean
rlx_json_has_only (const cJSON *object, const char *const *keys)
{
  if (!cJSON_IsObject (object))
    return FALSE;
  for (const cJSON *member = object->child; member; member = member->next)
    if (!g_strv_contains (keys, member->string))
      return FALSE;
  return TRUE;
}

char *
rlx_json_label (const cJSON *object, const char *key)
{
  guint64 number = 0;
  if (rlx_json_to_size (rlx_json_get (object, key), G_MAXUINT, &number))
    return g_strdup_printf ("%u", (guint) number);
  return g_strdup (rlx_json_string (object, key, NULL));
}
