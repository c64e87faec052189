/* Sharing each device's runner. Any thread may call these. */
#pragma once

#include "plan/runner.h"

/* The one runner of the device that the options name; a lost device gets a new one. Tells their
 * notice function which it is. */
RlxRunner *rlx_runners_acquire (const RlxOptions *options, GError **error);
void rlx_runners_release (RlxRunner *runner);
