/* The one runner that all models on a device share. */
#pragma once

#include "plan/runner.h"
#include "runtime/registry.h"

typedef struct {
  RlxShared shared;
  RlxRunner *runner;
  GData *reasons; /* for each device name that led here, why it did */
} RlxSharedRunner;

/* Gives the runner of the device that the options name, and tells their notice function which that
 * is. A lost device gets a new runner. Any thread may call this. */
RlxSharedRunner *rlx_shared_runner_obtain (const RlxOptions *options, const gint *cancelled,
                                           GError **error);
