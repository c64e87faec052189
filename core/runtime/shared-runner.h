/* The one runner that all models with the same device and kernels share. */
#pragma once

#include "plan/runner.h"
#include "runtime/registry.h"
#include "runtime/tuning.h"

typedef struct {
  RlxShared shared;
  RlxRunner *runner;
  char *device;   /* "cpu" or "vulkan:N" */
  char *gpus;     /* as rlx_describe_gpus () gives them; NULL on the CPU */
  GData *reasons; /* for each request that led here, why it did */
} RlxSharedRunner;

/* Gives the runner of the device that the options name, and tells their notice function which that
 * is. It follows a model's tuning, which may be NULL. A lost device gets a new runner. Any thread
 * may call this. */
RlxSharedRunner *rlx_shared_runner_obtain (const RlxOptions *options, const RlxTunedModel *tuned,
                                           const gint *cancelled, GError **error);
