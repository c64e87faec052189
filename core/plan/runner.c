#include "plan/runner.h"

#include <string.h>

#include "base/common.h"
#include "base/host.h"
#include "plan/timings.h"
#include "rlx.h"

/* Within the 128 MiB that any GPU can bind, with room to round up. */
#define BATCH_SCRATCH_FLOATS (24 << 20)

/* The lock guards everything here. The back end and the batch belong to whoever set busy. */
struct RlxRunner {
  RlxBackend *backend;
  GMutex lock;
  GCond changed;
  gboolean busy;
  guint waiting_loads; /* for the device; they go next, so that a busy device cannot starve them */
  GQueue queue;        /* RlxStream, oldest first */
  GPtrArray *batch;
  GArray *batch_input;
  GArray *batch_sequences;
};

struct RlxLoadedPlan {
  RlxRunner *runner;
  GPtrArray *programs; /* one for each part */
  GPtrArray *slots;    /* each slot's stream, or NULL */
  gsize memory;
};

typedef enum {
  IDLE,
  QUEUED,
  RUNNING
} Phase;

struct RlxStream {
  RlxRunner *runner;
  RlxLoadedPlan *loaded;
  guint slot;
  guint position;
  RlxSequenceFlags flags;
  gboolean cancelled;

  Phase phase;
  GList link;
  RlxWork work;
  guint work_tokens;
  gboolean goes_alone; /* as a batch that held this work failed */
  gint64 submitted;
  GError *error;

  RlxTimings timings;
  guint64 tokens;
  guint dispatches;
};

static RlxProgram *
whole_program (const RlxLoadedPlan *loaded)
{
  return loaded->programs->pdata[0];
}

/* The one that its work is for. */
static RlxProgram *
program_of (const RlxStream *stream)
{
  return stream->loaded->programs->pdata[stream->work.part];
}

static guint
batch_tokens (const RlxProgram *program)
{
  return CLAMP (BATCH_SCRATCH_FLOATS / MAX (program->plan->scratch_widths[RLX_ROWS_TOKENS], 1), 1,
                program->backend->batch_tokens);
}

guint
rlx_batch_tokens (const RlxLoadedPlan *loaded)
{
  return batch_tokens (whole_program (loaded));
}

static void
count_memory (RlxLoadedPlan *loaded)
{
  loaded->memory = 0;
  for (guint i = 0; i < loaded->programs->len; i++)
    loaded->memory += ((const RlxProgram *) loaded->programs->pdata[i])->memory;
}

RlxRunner *
rlx_runner_new (RlxBackend *backend)
{
  RlxRunner *runner = g_new0 (RlxRunner, 1);
  runner->backend = backend;
  g_mutex_init (&runner->lock);
  g_cond_init (&runner->changed);
  runner->batch = g_ptr_array_new ();
  runner->batch_input = g_array_new (FALSE, FALSE, sizeof (guint32));
  runner->batch_sequences = g_array_new (FALSE, FALSE, sizeof (RlxSequence));
  return runner;
}

void
rlx_runner_free (RlxRunner *runner)
{
  runner->backend->free (runner->backend);
  g_mutex_clear (&runner->lock);
  g_cond_clear (&runner->changed);
  g_ptr_array_unref (runner->batch);
  g_array_unref (runner->batch_input);
  g_array_unref (runner->batch_sequences);
  g_free (runner);
}

const char *
rlx_runner_device (const RlxRunner *runner)
{
  return runner->backend->name;
}

gboolean
rlx_runner_is_lost (const RlxRunner *runner)
{
  return runner->backend->is_lost && runner->backend->is_lost (runner->backend);
}

guint64
rlx_runner_free_memory (const RlxRunner *runner)
{
  return runner->backend->has_own_memory ? G_MAXUINT64 : rlx_free_memory ("");
}

const RlxFormat *
rlx_format_of_precision (RlxPrecision precision)
{
  switch (precision) {
  case RLX_PRECISION_F32:
    return RLX_F32;
  case RLX_PRECISION_F16:
    return RLX_F16;
  case RLX_PRECISION_INT4:
    return RLX_INT4;
  case RLX_PRECISION_AUTO:
  case RLX_PRECISION_INT8:
    break;
  }
  return RLX_INT8;
}

const RlxFormat *
rlx_runner_format (const RlxRunner *runner, RlxPrecision requested, gboolean suits_int8)
{
  if (requested != RLX_PRECISION_AUTO)
    return rlx_format_of_precision (requested);
  return suits_int8 && runner->backend->prefers_int8 ? RLX_INT8 : runner->backend->best_format;
}

static void
claim_device (RlxRunner *runner)
{
  RLX_LOCK (&runner->lock);
  while (runner->busy)
    g_cond_wait (&runner->changed, &runner->lock);
  runner->busy = TRUE;
}

static void
release_device (gpointer data)
{
  RlxRunner *runner = data;
  RLX_LOCK (&runner->lock);
  runner->busy = FALSE;
  g_cond_broadcast (&runner->changed);
}

static void run_oldest (RlxRunner *runner);

/* Runs the work that is already queued first, so that a load cannot starve the streams. */
static void
claim_device_to_load (gpointer data)
{
  RlxRunner *runner = data;
  RLX_LOCK (&runner->lock);
  runner->waiting_loads++;
  while (runner->busy)
    g_cond_wait (&runner->changed, &runner->lock);
  for (guint steps = runner->queue.length; steps && runner->queue.length; steps--)
    run_oldest (runner);
  runner->waiting_loads--;
  runner->busy = TRUE;
}

RlxLoadedPlan *
rlx_loaded_plan_new (RlxRunner *runner, const RlxPlan *plan, const gint *cancelled, GError **error)
{
  RlxLoading loading = { cancelled, claim_device_to_load, release_device, runner };
  RlxLoadedPlan *loaded = g_new (RlxLoadedPlan, 1);
  *loaded = (RlxLoadedPlan){ runner, g_ptr_array_new (), g_ptr_array_new (), 0 };
  for (guint i = 0; i < plan->parts->len; i++) {
    const RlxPlan *part = rlx_plan_part (plan, i);
    RlxProgram *program = runner->backend->load (
        runner->backend, part, i && part->has_caches ? whole_program (loaded) : NULL, &loading,
        error);
    if (!program) {
      rlx_loaded_plan_free (loaded);
      return NULL;
    }
    g_ptr_array_add (loaded->programs, program);
  }
  count_memory (loaded);
  return loaded;
}

void
rlx_loaded_plan_free (RlxLoadedPlan *loaded)
{
  for (guint i = loaded->programs->len; i--;) {
    claim_device (loaded->runner);
    loaded->runner->backend->unload (loaded->programs->pdata[i]);
    release_device (loaded->runner);
  }
  g_ptr_array_unref (loaded->programs);
  g_ptr_array_unref (loaded->slots);
  g_free (loaded);
}

/* Called with the lock. */
static void
take_slot (RlxStream *stream, RlxLoadedPlan *loaded)
{
  if (!g_ptr_array_find (loaded->slots, NULL, &stream->slot)) {
    stream->slot = loaded->slots->len;
    g_ptr_array_add (loaded->slots, NULL);
  }
  loaded->slots->pdata[stream->slot] = stream;
  stream->loaded = loaded;
  stream->flags = RLX_SEQUENCE_RESET;
  stream->position = 0;
}

RlxStream *
rlx_stream_new (RlxLoadedPlan *loaded)
{
  RlxStream *stream = g_new0 (RlxStream, 1);
  stream->runner = loaded->runner;
  stream->link.data = stream;

  RLX_LOCK (&stream->runner->lock);
  take_slot (stream, loaded);
  return stream;
}

void
rlx_stream_rebind (RlxStream *stream, RlxLoadedPlan *other)
{
  RLX_LOCK (&stream->runner->lock);
  g_return_if_fail (other->runner == stream->runner);
  g_return_if_fail (stream->phase == IDLE);
  stream->loaded->slots->pdata[stream->slot] = NULL;
  take_slot (stream, other);
}

void
rlx_stream_free (RlxStream *stream)
{
  RLX_LOCK (&stream->runner->lock);
  stream->loaded->slots->pdata[stream->slot] = NULL;
  g_free (stream);
}

void
rlx_stream_warm_up (RlxStream *stream)
{
  RlxRunner *runner = stream->runner;
  if (!runner->backend->warm_up)
    return;
  runner->backend->warm_up (whole_program (stream->loaded), stream->slot + 1);
  claim_device (runner);
  runner->backend->make_room (whole_program (stream->loaded), stream->slot + 1);
  release_device (runner);
}

void
rlx_stream_reset (RlxStream *stream)
{
  stream->flags |= RLX_SEQUENCE_RESET;
  stream->position = 0;
}

void
rlx_stream_rewind (RlxStream *stream, guint position)
{
  stream->position = MIN (stream->position, position);
}

/* Nothing past this check may lead a kernel outside its buffers. */
static gboolean
validate_work (RlxStream *stream, GError **error)
{
  const RlxWork *work = &stream->work;
  const RlxPlan *plan = program_of (stream)->plan;
  const guint32 *ids = work->input;
  guint64 tokens = 0;

  g_assert (work->sequence_count == 1 || (work->sequence_count > 1 && !plan->slot_size));
  for (guint i = 0; i < work->sequence_count; i++) {
    g_assert (work->lengths[i] > 0);
    g_assert (!plan->has_rings || work->extents[i] <= work->lengths[i]);
    if (work->lengths[i] > plan->most_tokens)
      return rlx_fail (error, RLX_ERROR_INPUT,
                       "a sequence of %u tokens is past the model's limit of %u", work->lengths[i],
                       plan->most_tokens);
    tokens += (guint64) work->lengths[i] + plan->margin;
  }
  if (plan->context && stream->position + tokens > plan->context)
    return rlx_fail (error, RLX_ERROR_INPUT, "the KV cache is full at %u tokens", plan->context);
  if (tokens > RLX_MAX_STEP_TOKENS)
    return rlx_fail (error, RLX_ERROR_INPUT, "a step holds at most %d tokens", RLX_MAX_STEP_TOKENS);
  guint vocabulary = rlx_plan_reads_ids (plan) ? rlx_plan_input (plan)->table.rows : 0;
  for (gsize i = 0; vocabulary && i < tokens * plan->input_size; i++)
    if (ids[i] >= vocabulary && ids[i] != RLX_NO_ID)
      return rlx_fail (error, RLX_ERROR_INPUT,
                       "token id %u is outside the model's vocabulary of %u", ids[i], vocabulary);
  stream->work_tokens = tokens;
  return TRUE;
}

void
rlx_stream_submit (RlxStream *stream, const RlxWork *work)
{
  RlxRunner *runner = stream->runner;
  stream->submitted = g_get_monotonic_time ();
  stream->work = *work;
  if (!validate_work (stream, &stream->error))
    return;

  RLX_LOCK (&runner->lock);
  stream->phase = QUEUED;
  stream->goes_alone = FALSE;
  g_queue_push_tail_link (&runner->queue, &stream->link);
}

static void
add_to_step (RlxRunner *runner, RlxStream *stream, RlxStep *step)
{
  const RlxWork *work = &stream->work;
  const RlxPlan *plan = program_of (stream)->plan;

  g_queue_unlink (&runner->queue, &stream->link);
  stream->phase = RUNNING;
  g_ptr_array_add (runner->batch, stream);
  step->slot_count = MAX (step->slot_count, stream->slot + 1);
  if (work->profile)
    step->profile = work->profile;

  for (guint i = 0; i < work->sequence_count; i++) {
    RlxSequence sequence = { step->token_count,
                             work->lengths[i],
                             stream->slot,
                             stream->position,
                             stream->flags | (work->no_commit ? RLX_SEQUENCE_NO_COMMIT : 0),
                             work->extents ? work->extents[i] : 0,
                             work->sampling };
    g_array_append_val (runner->batch_sequences, sequence);
    step->token_count += sequence.length + plan->margin;
  }
}

static const void *
join_inputs (RlxRunner *runner, const RlxPlan *plan)
{
  RlxStream **streams = (RlxStream **) runner->batch->pdata;
  if (runner->batch->len == 1)
    return streams[0]->work.input;
  g_array_set_size (runner->batch_input, 0);
  for (guint i = 0; i < runner->batch->len; i++)
    g_array_append_vals (runner->batch_input, streams[i]->work.input,
                         streams[i]->work_tokens * plan->input_size);
  return runner->batch_input->data;
}

static RlxStep
gather_step (RlxRunner *runner, const RlxProgram *program)
{
  RlxStep step = { 0 };
  g_ptr_array_set_size (runner->batch, 0);

  g_array_set_size (runner->batch_sequences, 0);
  for (GList *link = runner->queue.head, *next = NULL; link; link = next) {
    RlxStream *stream = link->data;
    next = stream->goes_alone && program_of (stream) == program ? NULL : link->next;
    if (program_of (stream) == program
        && (!step.token_count
            || (!stream->goes_alone
                && step.token_count + stream->work_tokens <= batch_tokens (program))))
      add_to_step (runner, stream, &step);
  }
  step.input = join_inputs (runner, program->plan);
  step.sequences = &g_array_index (runner->batch_sequences, RlxSequence, 0);
  step.sequence_count = runner->batch_sequences->len;
  return step;
}

static void
deliver_rows (const RlxRunner *runner, const RlxPlan *plan, const float *rows)
{
  RlxTensor result = rlx_plan_result (plan);
  const RlxStorage *storage = rlx_plan_storage (plan, result);
  for (guint i = 0; i < runner->batch->len; i++) {
    const RlxStream *stream = runner->batch->pdata[i];
    float *target = stream->work.result;
    for (guint s = 0; s < stream->work.sequence_count; s++) {
      gboolean is_pooled = storage->rows == RLX_ROWS_SEQUENCES;
      for (guint count = is_pooled ? 1 : stream->work.lengths[s]; count;
           count--, rows += storage->stride, target += result.width)
        memcpy (target, rows, result.width * sizeof (float));
      rows += is_pooled ? 0 : (gsize) plan->margin * storage->stride;
    }
  }
}

static void
complete_work (RlxStream *stream, const GError *error)
{
  const RlxProgram *program = program_of (stream);
  stream->phase = IDLE;
  if (error) {
    stream->error = g_error_copy (error);
    return;
  }
  if (program->plan->slot_size && !stream->work.no_commit) {
    stream->flags = (stream->flags & ~RLX_SEQUENCE_RESET) ^ RLX_SEQUENCE_ODD;
    stream->position += program->plan->has_rings ? stream->work.extents[0] : stream->work_tokens;
  }
  rlx_timings_add (&stream->timings, stream->submitted);
  stream->tokens += stream->work_tokens;
  stream->dispatches = program->dispatches;
}

static void
queue_alone (RlxRunner *runner, RlxStream *stream)
{
  stream->phase = QUEUED;
  stream->goes_alone = TRUE;
  g_queue_push_head_link (&runner->queue, &stream->link);
}

/* Called with the lock, which it gives up while the device works. */
static void
run_oldest (RlxRunner *runner)
{
  const RlxStream *oldest = g_queue_peek_head (&runner->queue);
  RlxLoadedPlan *loaded = oldest->loaded;
  RlxProgram *program = program_of (oldest);
  RlxStep step = gather_step (runner, program);
  g_autoptr (GError) error = NULL;

  runner->busy = TRUE;
  g_mutex_unlock (&runner->lock);
  const float *rows = runner->backend->run (program, &step, &error);
  if (rows)
    deliver_rows (runner, program->plan, rows);
  g_mutex_lock (&runner->lock);

  /* One stream that does not fit must not fail the others, so each is tried again alone. That is
   * safe, as a step that fails changes no state unless the device is lost. */
  gboolean retries = error && runner->batch->len > 1 && !rlx_runner_is_lost (runner);
  for (guint i = 0; i < runner->batch->len; i++)
    if (retries)
      queue_alone (runner, runner->batch->pdata[i]);
    else
      complete_work (runner->batch->pdata[i], error);
  count_memory (loaded);
  runner->busy = FALSE;
  g_cond_broadcast (&runner->changed);
}

gboolean
rlx_stream_wait (RlxStream *stream, GError **error)
{
  RlxRunner *runner = stream->runner;
  RLX_LOCK (&runner->lock);
  while (stream->phase != IDLE) {
    if (stream->phase == QUEUED && stream->cancelled) {
      g_queue_unlink (&runner->queue, &stream->link);
      stream->phase = IDLE;
      rlx_fail (&stream->error, RLX_ERROR_CANCELLED, "the stream was cancelled");
    } else if (runner->busy || runner->waiting_loads) {
      g_cond_wait (&runner->changed, &runner->lock);
    } else {
      run_oldest (runner);
    }
  }
  if (!stream->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&stream->error));
  return FALSE;
}

gboolean
rlx_stream_run (RlxStream *stream, const RlxWork *work, GError **error)
{
  rlx_stream_submit (stream, work);
  return rlx_stream_wait (stream, error);
}

static gboolean
copy_slot (RlxStream *stream, float *slot, gboolean to_host, GError **error)
{
  RlxRunner *runner = stream->runner;
  claim_device (runner);
  gboolean done = runner->backend->copy_slot (whole_program (stream->loaded), stream->slot, slot,
                                              to_host, error);
  release_device (runner);
  return done;
}

gboolean
rlx_stream_read_state (RlxStream *stream, float *state, GError **error)
{
  const RlxPlan *plan = whole_program (stream->loaded)->plan;
  g_autofree float *slot = g_new0 (float, plan->slot_size);
  if (!(stream->flags & RLX_SEQUENCE_RESET)) {
    if (!copy_slot (stream, slot, TRUE, error))
      return FALSE;
  }
  rlx_plan_pack_state (plan, slot, (stream->flags & RLX_SEQUENCE_ODD) != 0, state);
  return TRUE;
}

gboolean
rlx_stream_write_state (RlxStream *stream, const float *state, GError **error)
{
  const RlxPlan *plan = whole_program (stream->loaded)->plan;
  g_autofree float *slot = g_new0 (float, plan->slot_size);
  rlx_plan_unpack_state (plan, state, slot);
  if (!copy_slot (stream, slot, FALSE, error))
    return FALSE;
  stream->flags = 0;
  return TRUE;
}

void
rlx_stream_set_cancelled (RlxStream *stream, gboolean cancelled)
{
  g_return_if_fail (stream != NULL);
  RlxRunner *runner = stream->runner;
  RLX_LOCK (&runner->lock);
  stream->cancelled = cancelled;
  g_cond_broadcast (&runner->changed);
}

void
rlx_stream_get_stats (RlxStream *stream, RlxStats *stats)
{
  g_return_if_fail (stream != NULL);
  g_return_if_fail (stats != NULL);
  RLX_LOCK (&stream->runner->lock);
  const RlxLoadedPlan *loaded = stream->loaded;
  *stats = (RlxStats){
    .device = loaded->runner->backend->name,
    .kernels = whole_program (loaded)->kernels,
    .precision = whole_program (loaded)->plan->format->name,
    .tokens = stream->tokens,
    .dispatches = stream->dispatches,
    .memory = loaded->memory,
  };
  rlx_timings_report (&stream->timings, stats);
}
