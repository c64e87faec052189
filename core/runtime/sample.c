#include "runtime/sample.h"

#include <math.h>

#include "base/common.h"
#include "base/host.h"
#include "files/locate.h"
#include "runtime/bench.h"
#include "runtime/model.h"
#include "runtime/tuning.h"

#define WARM_UP_MICROSECONDS 50000
#define TIMED_MICROSECONDS 120000
#define VOCABULARY 1024
#define WHISPER_SECONDS 4
#define WHISPER_TOKENS_A_SECOND 50
/* The random weights in f32, the reference's copy of them, and room to work. */
#define BYTES_A_WEIGHT 10

static const char *const layer_keys[] = { "num_hidden_layers", "n_layers", "encoder_layers",
                                          "decoder_layers" };

/* A live step, and then one of a file. */
static const RlxSampleShape shapes[][RLX_SAMPLE_SHAPES] = {
  [RLX_TASK_EMBED] = { { "1 line", 1, 16, 0 }, { "8 lines", 8, 16, 0 } },
  [RLX_TASK_PUNCTUATE] = { { "1 word", 1, 1, 0 }, { "128 words", 1, 128, 0 } },
  [RLX_TASK_GENERATE] = { { "1 token", 1, 1, 0 }, { "32 tokens", 1, 32, 0 } },
  [RLX_TASK_EMBED_AUDIO] = { { "1 s of sound", 1, 1, 0 } },
  [RLX_TASK_TRANSCRIBE] = { { "1 s of sound", 1, 1, 0 } },
  [RLX_TASK_TRANSCRIBE_PARAKEET] = { { "4 s of sound", 1, 4, 0 } },
  [RLX_TASK_TRANSCRIBE_WHISPER] = { { "1 token", 1, 1, RLX_WHISPER_DECODER },
                                    { "4 s of sound", 1, WHISPER_SECONDS, 0 } },
};

/* How far results may be from the reference's, as a share of their size. These leave several times
 * what rounding gives, and a faulty kernel is off by about 1. */
static const double tolerances[RLX_FORMAT_COUNT] = {
  [RLX_FORMAT_F32] = 0.001,
  [RLX_FORMAT_F16] = 0.02,
  [RLX_FORMAT_INT8] = 0.15,
  [RLX_FORMAT_INT4] = 0.15,
};

/* Returns the most layers that any setting had counted. */
static guint
keep_layers (RlxCheckpoint *checkpoint, guint layers)
{
  guint most = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (layer_keys); i++) {
    guint before = rlx_checkpoint_cap (checkpoint, layer_keys[i], layers);
    most = MAX (most, before);
  }
  return most;
}

static RlxCheckpoint *
read_config (const RlxSample *sample, GError **error)
{
  RlxCheckpoint *checkpoint = rlx_checkpoint_new (sample->folder, error);
  if (!checkpoint)
    return NULL;
  rlx_checkpoint_cap (checkpoint, "vocab_size", VOCABULARY);
  rlx_checkpoint_cap (checkpoint, "pad_token_id", VOCABULARY - 1);
  rlx_checkpoint_cap (checkpoint, "blank_token_id", VOCABULARY - 1);
  rlx_checkpoint_cap (checkpoint, "max_source_positions",
                      WHISPER_SECONDS * WHISPER_TOKENS_A_SECOND);
  return checkpoint;
}

static guint64
count_weights (const RlxPlan *plan)
{
  guint64 count = 0;
  for (guint index = 0; index < plan->ops->len; index++) {
    const RlxOp *op = rlx_plan_op (plan, index);
    for (guint i = 0; op->kind == RLX_OP_LINEAR && i < op->linear.product_count; i++) {
      const RlxProduct *product = &op->linear.products[i];
      count += (guint64) product->weights.rows * product->weights.columns;
      count += (guint64) product->factors.rows * product->factors.columns;
    }
  }
  return count;
}

/* Builds the whole plan, on zeros that take no memory, to see how many layers to keep. */
static gboolean
size_up (RlxSample *sample, GError **error)
{
  g_autoptr (RlxCheckpoint) checkpoint = read_config (sample, error);
  if (!checkpoint)
    return FALSE;
  const RlxFamily *family = rlx_find_family (checkpoint);
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;
  rlx_checkpoint_use_zeros (checkpoint);
  /* A speech model without a vocabulary has no head, and can only embed. */
  sample->options.transcribe = !!rlx_json_get (rlx_checkpoint_config (checkpoint), "vocab_size");
  sample->all_layers = keep_layers (checkpoint, RLX_MAX_LAYERS);
  sample->packed = rlx_checkpoint_packed_format (checkpoint);
  sample->suits_int8 = rlx_suits_int8 (checkpoint, &sample->options);

  g_autoptr (RlxPlan) plan = rlx_plan_new (RLX_F32);
  sample->shapes = shapes[family->build (plan, checkpoint, &sample->options)];
  if (!rlx_checkpoint_verify (checkpoint, error))
    return FALSE;
  guint64 a_layer = count_weights (plan) / MAX (sample->all_layers, 1) + 1;
  sample->layers = CLAMP (RLX_SAMPLE_WEIGHTS / a_layer, 1, sample->all_layers);
  sample->weights = sample->layers * a_layer;
  return TRUE;
}

RlxSample *
rlx_sample_new (const char *name, GError **error)
{
  g_autoptr (RlxSample) sample = g_new0 (RlxSample, 1);
  for (guint i = 0; i < RLX_SAMPLE_SHAPES; i++)
    sample->expected[i] = g_array_new (FALSE, FALSE, sizeof (float));
  sample->name = g_utf8_make_valid (name, -1);
  sample->folder = rlx_model_locate (name, error);
  if (!sample->folder)
    return NULL;
  /* A language model with sentence-transformers' modules is there to embed. */
  gboolean generates =
      rlx_folder_generates (sample->folder) && !rlx_file_exists (sample->folder, "modules.json");
  /* Logits can be compared, and a sampled token cannot. */
  sample->options = (RlxOptions){ .random_weights = TRUE,
                                  .generate = generates,
                                  .pooling = generates ? RLX_POOLING_NONE : RLX_POOLING_AUTO };
  if (!size_up (sample, error)) {
    rlx_explain_model_error (name, error);
    return NULL;
  }
  sample->key = rlx_tuning_key (sample->folder, error);
  if (!sample->key)
    return NULL;
  return g_steal_pointer (&sample);
}

void
rlx_sample_free (RlxSample *sample)
{
  for (guint i = 0; i < RLX_SAMPLE_SHAPES; i++)
    g_array_unref (sample->expected[i]);
  g_free (sample->name);
  g_free (sample->folder);
  g_free (sample->key);
  g_free (sample);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxModel, rlx_model_clear)

static gboolean
load (RlxModel *model, const RlxSample *sample, RlxRunner *runner, const RlxFormat *format,
      GError **error)
{
  *model = (RlxModel){ .name = g_strdup (sample->name),
                       .folder = g_strdup (sample->folder),
                       .checkpoint = read_config (sample, error),
                       .runner = runner,
                       .format = format };
  if (!model->checkpoint)
    return FALSE;
  keep_layers (model->checkpoint, sample->layers);
  return rlx_model_load (model, &sample->options, NULL, error);
}

static RlxBenchRun
run_of (const RlxSampleShape *shape, GArray *results)
{
  return (RlxBenchRun){
    .sequences = shape->sequences, .tokens = shape->tokens, .part = shape->part, .results = results
  };
}

gboolean
rlx_sample_run_reference (RlxSample *sample, RlxRunner *runner, GError **error)
{
  if (sample->has_reference)
    return TRUE;
  if (sample->weights * BYTES_A_WEIGHT > rlx_free_memory ("")) {
    g_autofree char *needed = g_format_size (sample->weights * BYTES_A_WEIGHT);
    return rlx_fail (error, RLX_ERROR_DEVICE, "timing it needs about %s of free memory", needed);
  }
  /* Rounding to int4 moves results so far that it would hide a fault. */
  g_auto (RlxModel) model = { 0 };
  if (!load (&model, sample, runner, sample->packed == RLX_INT4 ? RLX_INT4 : RLX_F32, error))
    return FALSE;
  for (guint i = 0; i < RLX_SAMPLE_SHAPES && sample->shapes[i].name; i++) {
    RlxBenchRun run = run_of (&sample->shapes[i], sample->expected[i]);
    if (!rlx_bench_run (&model, &run, &(RlxStats){ 0 }, error))
      return FALSE;
  }
  sample->has_reference = TRUE;
  return TRUE;
}

static gboolean
check_results (const GArray *expected, const GArray *results, const RlxFormat *format,
               GError **error)
{
  double squares = 0, errors = 0;
  for (guint i = 0; i < expected->len; i++) {
    double truth = g_array_index (expected, float, i);
    double difference = g_array_index (results, float, i) - truth;
    squares += truth * truth;
    errors += difference * difference;
  }
  double share = sqrt (errors / squares);
  g_debug ("results in %s differ from the reference by %g", format->name, share);
  if (isnan (share) || share > tolerances[format->id])
    return rlx_fail (error, RLX_ERROR_DEVICE, "its results are wrong; run \"rlx check\"");
  return TRUE;
}

gboolean
rlx_sample_time (const RlxSample *sample, RlxRunner *runner, const RlxFormat *format,
                 gint64 deadline, double ms[RLX_SAMPLE_SHAPES], GError **error)
{
  g_auto (RlxModel) model = { 0 };
  if (!load (&model, sample, runner, format, error))
    return FALSE;
  for (guint i = 0; i < RLX_SAMPLE_SHAPES && sample->shapes[i].name; i++) {
    if (g_get_monotonic_time () > deadline)
      return rlx_fail (error, RLX_ERROR_CANCELLED, "time ran out");
    g_autoptr (GArray) results = g_array_new (FALSE, FALSE, sizeof (float));
    RlxBenchRun run = run_of (&sample->shapes[i], results);
    run.warm_up_microseconds = WARM_UP_MICROSECONDS;
    run.timed_microseconds = TIMED_MICROSECONDS;
    run.least_steps = 1;
    RlxStats stats = { 0 };
    if (!rlx_bench_run (&model, &run, &stats, error))
      return FALSE;
    if (!check_results (sample->expected[i], results, format, error))
      return FALSE;
    ms[i] = stats.step_p50_ms;
  }
  return TRUE;
}
