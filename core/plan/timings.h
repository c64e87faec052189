/* The most recent step times. */
#pragma once

#include "rlx.h"

#define RLX_TIMINGS_KEPT 1024

typedef struct {
  guint64 count;
  float ms[RLX_TIMINGS_KEPT];
} RlxTimings;

/* Adds the time since a reading of g_get_monotonic_time (). */
void rlx_timings_add (RlxTimings *timings, gint64 start);
/* Sets the steps and their percentiles. */
void rlx_timings_report (const RlxTimings *timings, RlxStats *stats);
