#include "files/warnings.h"

typedef struct {
  const char *format;
  char *message;
  guint first_line, last_line, more_lines;
} Cause;

struct RlxWarnings {
  GArray *causes;
};

static void
clear_cause (gpointer cause)
{
  g_free (((Cause *) cause)->message);
}

RlxWarnings *
rlx_warnings_new (void)
{
  RlxWarnings *warnings = g_new (RlxWarnings, 1);
  warnings->causes = g_array_new (FALSE, FALSE, sizeof (Cause));
  g_array_set_clear_func (warnings->causes, clear_cause);
  return warnings;
}

void
rlx_warnings_free (RlxWarnings *warnings)
{
  g_array_unref (warnings->causes);
  g_free (warnings);
}

void
rlx_warnings_add (RlxWarnings *warnings, guint line, const char *format, ...)
{
  for (guint i = 0; i < warnings->causes->len; i++) {
    Cause *cause = &g_array_index (warnings->causes, Cause, i);
    if (cause->format == format) {
      cause->more_lines += line != cause->last_line;
      cause->last_line = line;
      return;
    }
  }
  va_list arguments;
  va_start (arguments, format);
  Cause cause = { format, g_strdup_vprintf (format, arguments), line, line, 0 };
  va_end (arguments);
  g_array_append_val (warnings->causes, cause);
}

char *
rlx_warnings_to_text (const RlxWarnings *warnings, const char *file)
{
  if (!warnings->causes->len)
    return NULL;
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < warnings->causes->len; i++) {
    const Cause *cause = &g_array_index (warnings->causes, Cause, i);
    g_string_append_printf (text, "%s%s, line %u", i ? "\n" : "", file, cause->first_line);
    if (cause->more_lines)
      g_string_append_printf (text, " and %u more", cause->more_lines);
    g_string_append_printf (text, ": %s", cause->message);
  }
  /* A path need not be UTF-8, and a long cell is quoted only in part. */
  return g_utf8_make_valid (text->str, -1);
}
