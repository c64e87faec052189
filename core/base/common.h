/* Helpers that every part of the library uses. */
#pragma once

#include <glib.h>

/* Holds a mutex to the end of the block. */
#define RLX_LOCK(mutex) G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (mutex)

/* The domain that rlx.h calls RLX_ERROR. */
#define RLX_ERROR_DOMAIN "rlx-error"

/* Sets an error in that domain, with an RlxError as its code, and returns FALSE. */
gboolean rlx_fail (GError **error, int code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Reads a flag that another thread may set. NULL is never set. */
static inline gboolean
rlx_is_cancelled (const gint *cancelled)
{
  return cancelled && g_atomic_int_get (cancelled);
}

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
/* Scales a vector to length 1, unless it is 0. */
void rlx_normalize_vector (float *values, guint count);

/* It keeps four separate sums, so that the compiler may use vectors. */
static inline float
rlx_dot (const float *a, const float *b, gsize size)
{
  float sums[4] = { 0 };
  gsize whole = size / 4 * 4;
  for (gsize i = 0; i < whole; i += 4)
    for (gsize lane = 0; lane < 4; lane++)
      sums[lane] += a[i + lane] * b[i + lane];
  for (gsize i = whole; i < size; i++)
    sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}
