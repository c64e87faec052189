#include "index.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "command.h"

/* Four times the longest text that rlxembed takes. Only the part that is used takes memory. */
#define LINE_BYTES (16 << 20)
#define LATEST_SECONDS 1e10

struct RlxIndex {
  char *name;
  FILE *file;
  char *bytes;
  cJSON *fields;
  GArray *values;
  RlxIndexLine line;
};

static gboolean
fail_to_read (const char *name, GError **error)
{
  int code = errno;
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
               "cannot read %s: %s; name files that rlxembed wrote", name, g_strerror (code));
  return FALSE;
}

RlxIndex *
rlx_index_open (const char *path, GError **error)
{
  gboolean is_standard = g_str_equal (path, "-");
  g_autofree char *name =
      is_standard ? g_strdup ("standard input") : g_filename_display_name (path);
  FILE *file = is_standard ? stdin : fopen (path, "re");
  if (!file) {
    fail_to_read (name, error);
    return NULL;
  }
  RlxIndex *index = g_new (RlxIndex, 1);
  *index = (RlxIndex){ .name = g_steal_pointer (&name),
                       .file = file,
                       .bytes = g_malloc (LINE_BYTES),
                       .values = g_array_new (FALSE, FALSE, sizeof (float)) };
  return index;
}

void
rlx_index_close (RlxIndex *index)
{
  if (index->file != stdin)
    fclose (index->file);
  cJSON_Delete (index->fields);
  g_array_unref (index->values);
  g_free (index->bytes);
  g_free (index->name);
  g_free (index);
}

void
rlx_index_locate_error (const RlxIndex *index, GError **error)
{
  g_prefix_error (error, "%s, line %" G_GUINT64_FORMAT ": ", index->name, index->line.number);
}

static double
read_time (const cJSON *fields, const char *key)
{
  double seconds = cJSON_GetNumberValue (cJSON_GetObjectItemCaseSensitive (fields, key));
  return seconds >= 0 && seconds < LATEST_SECONDS ? seconds : -1;
}

/* Returns what is wrong with the line, or NULL. */
static const char *
read_fields (RlxIndex *index)
{
  const cJSON *fields = index->fields;
  const cJSON *embedding = cJSON_GetObjectItemCaseSensitive (fields, "embedding");
  RlxIndexLine *line = &index->line;
  if (!fields)
    return "it is not one whole line of JSON; name a file that rlxembed wrote as JSON lines";
  if (!cJSON_IsArray (embedding) || !embedding->child)
    return "it has no \"embedding\"; name a file that rlxembed wrote";

  line->dimensions = cJSON_GetArraySize (embedding);
  float *value = &g_array_index (g_array_set_size (index->values, line->dimensions), float, 0);
  line->values = value;
  for (const cJSON *item = embedding->child; item; item = item->next) {
    if (!cJSON_IsNumber (item) || !(fabs (item->valuedouble) <= G_MAXFLOAT))
      return "its \"embedding\" has a value that is not a number; make the index again";
    *value++ = (float) item->valuedouble;
  }

  line->fields = fields;
  line->start = read_time (fields, "start");
  line->end = read_time (fields, "end");
  line->model = cJSON_GetStringValue (cJSON_GetObjectItemCaseSensitive (fields, "model"));
  line->text = cJSON_GetStringValue (cJSON_GetObjectItemCaseSensitive (fields, "text"));
  if (!line->text)
    return "it has no \"text\", so it stands for sound or for a token, which words cannot find; "
           "put rlxtranscribe before rlxembed, and leave pooling unset";
  if (!g_utf8_validate (line->text, -1, NULL))
    return "its \"text\" is not UTF-8; make the index again";
  return NULL;
}

static gboolean
is_blank (const char *text)
{
  gsize spaces = strspn (text, " \t\r");
  return text[spaces] == '\n';
}

const RlxIndexLine *
rlx_index_read (RlxIndex *index, GError **error)
{
  gboolean has_had_line = index->fields != NULL;
  g_clear_pointer (&index->fields, cJSON_Delete);
  do {
    if (!fgets (index->bytes, LINE_BYTES, index->file)) {
      if (ferror (index->file))
        fail_to_read (index->name, error);
      return NULL;
    }
    index->line.number++;
  } while (is_blank (index->bytes));

  index->fields = cJSON_ParseWithOpts (index->bytes, NULL, TRUE);
  /* An index that is still being written, or whose writer was killed, ends inside a line. */
  if (!index->fields && has_had_line && feof (index->file)) {
    rlx_command_warn ("%s: the last line is cut off, and is left out", index->name);
    return NULL;
  }
  const char *fault = read_fields (index);
  if (!fault)
    return &index->line;
  g_set_error_literal (error, RLX_ERROR, RLX_ERROR_INPUT, fault);
  rlx_index_locate_error (index, error);
  return NULL;
}
