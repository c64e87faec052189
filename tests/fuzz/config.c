/* The input is a byte of options, and then config.json. Its family builds a plan of random weights,
 * which runs one step on the CPU. */
#include "fuzz.h"

/* Past this, memory runs out: so inputs stay quick, and a fault can come at any tensor. */
#define MOST_WEIGHT_BYTES (1 << 20)
#define TOKENS 2

static gsize weight_bytes;
static RlxModel *keeps_the_device_open;

void *__wrap_g_try_malloc0_n (gsize count, gsize size);

void *
__wrap_g_try_malloc0_n (gsize count, gsize size)
{
  weight_bytes += count * size;
  return weight_bytes <= MOST_WEIGHT_BYTES ? g_malloc0_n (count, size) : NULL;
}

void
fuzz_start (void)
{
  keeps_the_device_open = fuzz_open_model ("llama");
}

static void
run_step (const RlxModel *model)
{
  const RlxPlan *plan = model->plan;
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  g_autoptr (GArray) input = g_array_new (FALSE, TRUE, sizeof (guint32));
  g_autofree float *result = g_new (float, (gsize) TOKENS *rlx_plan_result (plan).width);
  guint length = TOKENS, extent = 0;
  if (rlx_plan_reads_ids (plan)) {
    guint32 last_id = rlx_plan_input (plan)->table.rows - 1;
    while (input->len < TOKENS * plan->input_size)
      g_array_append_val (input, last_id);
  } else {
    static const float silence[RLX_LEAST_SAMPLES + (TOKENS - 1) * RLX_SAMPLES_A_TOKEN];
    extent = rlx_front_end_run (&model->front_end, silence, G_N_ELEMENTS (silence), input);
  }
  GError *error = NULL;
  RlxWork work = { input->data, &length, 1, .result = result, .extents = &extent };
  fuzz_succeeded (rlx_stream_run (stream, &work, &error), &error);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  if (!size)
    return;
  RlxOptions options = { "cpu",
                         .precision = data[0] & 3,
                         .threads = 1,
                         .random_weights = TRUE,
                         .generate = data[0] >> 2 & 1,
                         .transcribe = data[0] >> 2 & 1,
                         .pooling = data[0] & 8 ? RLX_POOLING_NONE : RLX_POOLING_AUTO,
                         .layer = data[0] >> 4 & 3,
                         .context = data[0] & 64 ? RLX_MAX_CONTEXT : 0 };
  GError *error = NULL;
  weight_bytes = 0;
  fuzz_write ("config.json", data + 1, size - 1);
  g_autoptr (RlxModel) model = rlx_model_open (fuzz_folder (), &options, &error);
  if (fuzz_succeeded (model != NULL, &error))
    run_step (model);
}
