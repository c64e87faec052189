#include "base/common.h"

#include <math.h>

gboolean
rlx_fail (GError **error, int code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* Messages quote paths and files, which need not be UTF-8. */
  g_autofree char *printable = g_utf8_make_valid (message, -1);
  g_set_error_literal (error, g_quark_from_static_string (RLX_ERROR_DOMAIN), code, printable);
  return FALSE;
}

gboolean
rlx_are_finite (const float *values, gsize count)
{
  gboolean all = TRUE;
  for (gsize i = 0; i < count; i++)
    all &= fabsf (values[i]) <= G_MAXFLOAT;
  return all;
}

void
rlx_normalize_vector (float *values, guint count)
{
  double squares = 0;
  for (guint i = 0; i < count; i++)
    squares += (double) values[i] * values[i];
  float scale = (float) (1 / MAX (sqrt (squares), 1e-12));
  for (guint i = 0; i < count; i++)
    values[i] *= scale;
}
