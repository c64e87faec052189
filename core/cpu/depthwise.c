/* Depthwise convolutions, and the rings that carry rows from step to step. */
#include <string.h>

#include "cpu/ops.h"

/* The first row of a time step, counted from the sequence's start; NULL where there are zeros. */
static const float *
find_time (const RlxCpuCall *call, const RlxSequence *sequence, gssize time)
{
  const RlxOp *op = call->op;
  const RlxDepthwise *depthwise = &op->depthwise;
  gsize rows_a_token = rlx_plan_storage (call->plan, op->input)->rows_a_token;
  if (time >= (gssize) (sequence->length * rows_a_token / depthwise->bands)
      || -time > (gssize) MIN (sequence->position, depthwise->past.positions))
    return NULL;
  if (time < 0)
    return rlx_cpu_ring_row (call, sequence, &depthwise->past, sequence->position + time,
                             op->input.width);
  return rlx_cpu_row (call, op->input, sequence->start * rows_a_token + time * depthwise->bands);
}

static void
convolve_row (const RlxCpuCall *call, const RlxSequence *sequence, gsize row, float *y)
{
  const RlxOp *op = call->op;
  const RlxDepthwise *depthwise = &op->depthwise;
  gsize width = op->input.width, stride = rlx_plan_storage (call->plan, op->input)->stride,
        bands = depthwise->bands / depthwise->stride;
  gssize first_time = (gssize) (row / bands * depthwise->stride) - depthwise->taps / 2;
  gsize first_band = row % bands * depthwise->stride - depthwise->band_taps / 2;

  memcpy (y, depthwise->bias, width * sizeof (float));
  for (gsize tap = 0; tap < depthwise->taps; tap++) {
    const float *x = find_time (call, sequence, first_time + (gssize) tap);
    for (gsize i = 0; x && i < depthwise->band_taps; i++)
      if (first_band + i < depthwise->bands)
        call->kernels->accumulate (x + (first_band + i) * stride,
                                   depthwise->weights + (tap * depthwise->band_taps + i) * width, y,
                                   width);
  }
  call->kernels->activate (depthwise->activation, y, width);
}

static void
convolve_token (gconstpointer data, guint token)
{
  const RlxCpuCall *call = data;
  const RlxSequence *sequence = call->step->sequences;
  gsize rows = rlx_plan_storage (call->plan, call->op->output)->rows_a_token;
  while (sequence->start + sequence->length <= token)
    sequence++;
  for (gsize i = 0; i < rows; i++)
    convolve_row (call, sequence, (token - sequence->start) * rows + i,
                  rlx_cpu_row (call, call->op->output, token * rows + i));
}

void
rlx_cpu_depthwise (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, convolve_token, call, call->step->token_count);
}

void
rlx_cpu_keep (const RlxCpuCall *call)
{
  const RlxOp *op = call->op;
  for (guint s = 0; s < call->step->sequence_count; s++) {
    const RlxSequence *sequence = &call->step->sequences[s];
    guint end = sequence->flags & RLX_SEQUENCE_NO_COMMIT ? 0 : sequence->extent;
    for (guint i = end - MIN (end, op->ring.positions); i < end; i++)
      memcpy (rlx_cpu_ring_row (call, sequence, &op->ring, sequence->position + i, op->input.width),
              rlx_cpu_row (call, op->input, sequence->start + i), op->input.width * sizeof (float));
  }
}
