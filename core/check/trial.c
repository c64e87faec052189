#include "check/trial.h"

#include <math.h>
#include <string.h>

#include "check/reference/reference.h"

/* It has neighbours on both sides. */
#define POISONED_STREAM 1
#define POISONS 4

static const float float_poisons[POISONS] = { NAN, INFINITY, 1e30F, -INFINITY };
/* The same in f16, where the huge value is the greatest. */
static const guint16 half_poisons[POISONS] = { 0x7e00, 0x7c00, 0x7bff, 0xfc00 };

/* One stream's part of a step. */
typedef struct {
  const RlxCheckStep *step;
  guint stream;
  guint32 *input; /* ids or floats */
  gsize input_count;
  guint extent;
  RlxSampling sampling;
  gsize result_offset, result_count;
} Sequence;

struct RlxTrial {
  RlxCheckpoint *weights;
  RlxPlan *plan;
  GArray *sequences; /* Sequence, step by step */
  gsize result_count;
  guint16 *poisoned_table;
};

static void
fill_input (const RlxPlan *plan, GRand *random, Sequence *sequence)
{
  for (gsize i = 0; i < sequence->input_count; i++)
    if (!rlx_plan_reads_ids (plan))
      ((float *) sequence->input)[i] = (float) g_rand_double_range (random, -1, 2);
    else if (i % plan->input_size && g_rand_boolean (random))
      sequence->input[i] = RLX_NO_ID;
    else
      sequence->input[i] = g_rand_int_range (random, 0, (gint32) rlx_plan_input (plan)->table.rows);
}

static void
add_sequence (RlxTrial *trial, const RlxCheckStep *step, guint stream, GRand *random)
{
  static const RlxSampling samplings[RLX_CHECK_SEQUENCES] = {
    { 0, 1, 0 }, { 0.1F, 0.7F, 0 }, { 0.8F, 1, 0 }, { 2, 0.05F, 0 }
  };
  const RlxPlan *plan = trial->plan;
  RlxTensor result = rlx_plan_result (plan);
  guint length = step->lengths[stream];
  guint rows_a_token = rlx_plan_storage (plan, rlx_plan_op (plan, 0)->output)->rows_a_token;
  gsize result_rows = rlx_plan_storage (plan, result)->rows == RLX_ROWS_TOKENS ? length : 1;
  Sequence sequence = {
    .step = step,
    .stream = stream,
    .input_count = (gsize) (length + plan->margin) * plan->input_size,
    .extent = length * rows_a_token + 3 * plan->margin, /* the sound ends inside the margin */
    .sampling = samplings[stream],
    .result_offset = trial->result_count,
    .result_count = result_rows * result.width,
  };
  if (plan->has_rings)
    sequence.extent = length - (length + stream) / 4;
  sequence.input = g_new (guint32, sequence.input_count);
  fill_input (plan, random, &sequence);
  sequence.sampling.seed = g_rand_int (random);
  g_array_append_val (trial->sequences, sequence);
  trial->result_count += sequence.result_count;
}

/* Returns FALSE for the empty step that ends a case. */
static gboolean
add_step (RlxTrial *trial, const RlxCheckStep *step, GRand *random)
{
  guint before = trial->sequences->len;
  for (guint stream = 0; stream < RLX_CHECK_SEQUENCES; stream++)
    if (step->lengths[stream])
      add_sequence (trial, step, stream, random);
  return trial->sequences->len > before;
}

/* Ids cannot be NaN, so the table gets a row for each poison, which no clean input names. */
static void
poison_table (RlxTrial *trial)
{
  RlxMatrix *table = &g_array_index (trial->plan->ops, RlxOp, 0).embed.table;
  gsize clean = (gsize) table->rows * table->columns, added = (gsize) POISONS * table->columns;
  g_assert (table->type == RLX_ELEMENT_F16);
  trial->poisoned_table = g_new (guint16, clean + added);
  memcpy (trial->poisoned_table, table->data, clean * sizeof (guint16));
  for (gsize i = 0; i < added; i++)
    trial->poisoned_table[clean + i] = half_poisons[i / table->columns];
  table->data = trial->poisoned_table;
  table->rows += POISONS;
}

RlxTrial *
rlx_trial_new (const RlxCheckCase *check, const RlxFormat *format)
{
  RlxTrial *trial = g_new0 (RlxTrial, 1);
  trial->weights = rlx_checkpoint_new (NULL, NULL);
  trial->plan = rlx_plan_new (format);
  check->build (trial->plan, trial->weights, check);
  rlx_plan_finish (trial->plan);

  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  trial->sequences = g_array_new (FALSE, FALSE, sizeof (Sequence));
  for (const RlxCheckStep *step = check->steps; add_step (trial, step, random);)
    step++;
  if ((check->flags & RLX_CHECK_POISON) && rlx_plan_reads_ids (trial->plan))
    poison_table (trial);
  return trial;
}

static const Sequence *
sequence_at (const RlxTrial *trial, guint index)
{
  return &g_array_index (trial->sequences, Sequence, index);
}

void
rlx_trial_free (RlxTrial *trial)
{
  for (guint i = 0; i < trial->sequences->len; i++)
    g_free (sequence_at (trial, i)->input);
  g_array_unref (trial->sequences);
  g_free (trial->poisoned_table);
  rlx_plan_free (trial->plan);
  rlx_checkpoint_free (trial->weights);
  g_free (trial);
}

const RlxPlan *
rlx_trial_plan (const RlxTrial *trial)
{
  return trial->plan;
}

static GArray *
new_results (const RlxTrial *trial)
{
  return g_array_set_size (g_array_new (FALSE, TRUE, sizeof (float)), trial->result_count);
}

static gboolean
starts_again (const Sequence *sequence)
{
  return (sequence->step->reset >> sequence->stream & 1) != 0;
}

static RlxWork
work_of (const Sequence *sequence, GArray *results)
{
  return (RlxWork){
    .input = sequence->input,
    .lengths = &sequence->step->lengths[sequence->stream],
    .sequence_count = 1,
    .no_commit = (sequence->step->no_commit >> sequence->stream & 1) != 0,
    .result = &g_array_index (results, float, sequence->result_offset),
    .extents = &sequence->extent,
    .sampling = sequence->sampling,
  };
}

GArray *
rlx_trial_run_reference (const RlxTrial *trial)
{
  GArray *results = new_results (trial);
  for (guint stream = 0; stream < RLX_CHECK_SEQUENCES; stream++) {
    RlxReference *reference = rlx_reference_new (trial->plan);
    for (guint i = 0; i < trial->sequences->len; i++) {
      const Sequence *sequence = sequence_at (trial, i);
      if (sequence->stream != stream)
        continue;
      if (starts_again (sequence))
        rlx_reference_reset (reference);
      RlxWork work = work_of (sequence, results);
      rlx_reference_run (reference, &work);
    }
    rlx_reference_free (reference);
  }
  return results;
}

/* Each token gets the next kind of poison, so that short sequences differ too. */
static guint32 *
new_poisoned_input (const RlxTrial *trial, guint index)
{
  const RlxPlan *plan = trial->plan;
  gsize count = sequence_at (trial, index)->input_count;
  guint32 *input = g_new (guint32, count);
  for (gsize i = 0; i < count; i++) {
    guint kind = (index + i / plan->input_size) % POISONS;
    if (rlx_plan_reads_ids (plan))
      input[i] = rlx_plan_input (plan)->table.rows - POISONS + kind;
    else
      ((float *) input)[i] = float_poisons[kind];
  }
  return input;
}

/* One run on a back end. */
typedef struct {
  const RlxTrial *trial;
  RlxLoadedPlan *loaded;
  gboolean is_poisoned;
  RlxStream *streams[RLX_CHECK_SEQUENCES]; /* each is made when it first has work */
  GArray *results;
  guint next; /* sequence */
} Run;

/* The sequences all wait together, so the runner makes one step of them. */
static gboolean
run_step (Run *run, GError **error)
{
  const RlxTrial *trial = run->trial;
  const RlxCheckStep *step = sequence_at (trial, run->next)->step;
  g_autofree guint32 *poison = NULL;
  for (; run->next < trial->sequences->len && sequence_at (trial, run->next)->step == step;
       run->next++) {
    const Sequence *sequence = sequence_at (trial, run->next);
    RlxStream **stream = &run->streams[sequence->stream];
    RlxWork work = work_of (sequence, run->results);
    if (run->is_poisoned && sequence->stream == POISONED_STREAM)
      work.input = poison = new_poisoned_input (trial, run->next);
    if (!*stream)
      *stream = rlx_stream_new (run->loaded);
    if (starts_again (sequence))
      rlx_stream_reset (*stream);
    rlx_stream_submit (*stream, &work);
  }

  gboolean done = TRUE;
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    if (step->lengths[i])
      done &= rlx_stream_wait (run->streams[i], done ? error : NULL);
  return done;
}

static GArray *
run_steps (Run *run, RlxStats *stats, GError **error)
{
  g_autoptr (GArray) results = run->results = new_results (run->trial);
  gboolean done = TRUE;
  while (done && run->next < run->trial->sequences->len)
    done = run_step (run, error);
  if (stats)
    rlx_stream_get_stats (run->streams[0], stats);
  for (guint i = 0; i < RLX_CHECK_SEQUENCES; i++)
    g_clear_pointer (&run->streams[i], rlx_stream_free);
  return done ? g_steal_pointer (&results) : NULL;
}

GArray *
rlx_trial_run (const RlxTrial *trial, RlxLoadedPlan *loaded, RlxStats *stats, GError **error)
{
  return run_steps (&(Run){ .trial = trial, .loaded = loaded }, stats, error);
}

GArray *
rlx_trial_run_poisoned (const RlxTrial *trial, RlxLoadedPlan *loaded, GError **error)
{
  return run_steps (&(Run){ .trial = trial, .loaded = loaded, .is_poisoned = TRUE }, NULL, error);
}

gboolean
rlx_trial_drop_poisoned (const RlxTrial *trial, GArray *poisoned, const GArray *clean)
{
  gboolean has_changed = FALSE;
  for (guint i = 0; i < trial->sequences->len; i++) {
    const Sequence *sequence = sequence_at (trial, i);
    if (sequence->stream != POISONED_STREAM)
      continue;
    gsize offset = sequence->result_offset * sizeof (float),
          size = sequence->result_count * sizeof (float);
    has_changed |= memcmp (poisoned->data + offset, clean->data + offset, size) != 0;
    memcpy (poisoned->data + offset, clean->data + offset, size);
  }
  return has_changed;
}
