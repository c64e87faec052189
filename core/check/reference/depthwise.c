/* RlxDepthwise, and the op that keeps rows for it. */
#include "check/reference/ops.h"

static double
read_cell (const RlxRefCall *call, gssize time, gssize band, gsize column)
{
  const RlxDepthwise *depthwise = &call->op->depthwise;
  gssize times = (gssize) (rlx_ref_row_count (call, call->op->input) / depthwise->bands);
  if (band < 0 || band >= depthwise->bands || time >= times)
    return 0;
  if (time >= 0)
    return rlx_ref_row (call, call->op->input, time * depthwise->bands + band)[column];
  if (-time > depthwise->past.positions || -time > (gssize) call->position)
    return 0;
  return rlx_ref_cached_row (call, &depthwise->past, call->position + time)[column];
}

void
rlx_ref_depthwise (const RlxRefCall *call)
{
  const RlxDepthwise *depthwise = &call->op->depthwise;
  gssize width = call->op->input.width, stride = depthwise->stride, taps = depthwise->taps,
         band_taps = depthwise->band_taps, bands = depthwise->bands / stride;
  for (gssize row = 0; row < (gssize) rlx_ref_row_count (call, call->op->output); row++)
    for (gssize column = 0; column < width; column++) {
      double y = depthwise->bias[column];
      for (gssize i = 0; i < taps; i++)
        for (gssize j = 0; j < band_taps; j++)
          y += depthwise->weights[(i * band_taps + j) * width + column]
               * read_cell (call, row / bands * stride + i - taps / 2,
                            row % bands * stride + j - band_taps / 2, column);
      rlx_ref_row (call, call->op->output, row)[column] =
          rlx_ref_activate (depthwise->activation, y);
    }
}

void
rlx_ref_keep (const RlxRefCall *call)
{
  rlx_ref_store (call, &call->op->ring, call->work->extents[0]);
}
