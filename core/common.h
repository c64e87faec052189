/* Helpers that every part of the library uses. */
#pragma once

#include "rlx.h"

/* Holds a mutex to the end of the block. */
#define RLX_LOCK(mutex) G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (mutex)

/* Sets an error in the RLX_ERROR domain, and returns FALSE. */
gboolean rlx_fail (GError **error, RlxError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Fails unless the text is valid UTF-8. */
gboolean rlx_require_utf8 (const char *text, GError **error);

static inline gsize
rlx_divide_up (gsize value, gsize unit)
{
  return (value + unit - 1) / unit;
}

static inline gsize
rlx_round_up (gsize value, gsize unit)
{
  return rlx_divide_up (value, unit) * unit;
}

gboolean rlx_are_finite (const float *values, gsize count);
