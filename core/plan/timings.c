#include "plan/timings.h"

#include <stdlib.h>

void
rlx_timings_add (RlxTimings *timings, gint64 start)
{
  timings->ms[timings->count++ % RLX_TIMINGS_KEPT] =
      (float) (g_get_monotonic_time () - start) / 1000;
}

static int
ascending (const void *left, const void *right)
{
  float a = *(const float *) left, b = *(const float *) right;
  return (a > b) - (a < b);
}

void
rlx_timings_report (const RlxTimings *timings, RlxStats *stats)
{
  RlxTimings sorted = *timings;
  gsize count = MIN (timings->count, RLX_TIMINGS_KEPT);
  qsort (sorted.ms, count, sizeof (float), ascending);
  stats->steps = timings->count;
  stats->step_p50_ms = sorted.ms[count / 2];
  stats->step_p99_ms = sorted.ms[count * 99 / 100];
}
