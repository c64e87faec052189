/* A stream whose input is not finite, or is huge, changes no other stream in its batch. */
#include <math.h>

#include "base/common.h"
#include "runtime/model.h"
#include "runtime/shared-runner.h"

#define STREAMS 3
#define VICTIM 1
/* Together they are enough for attention on cooperative matrices, and they share its first tile. */
static const guint lengths[STREAMS] = { 10, 9, 70 };

typedef struct {
  GArray *input;
  guint extent;
  GArray *result;
} Part;

static void
init_part (Part *part, const RlxPlan *plan, guint length)
{
  gsize size = (gsize) length * rlx_plan_result (plan).width;
  *part = (Part){ .input = g_array_new (FALSE, TRUE, sizeof (float)),
                  .result = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (float)), size) };
}

static void
clear_parts (Part *parts)
{
  for (guint i = 0; i < STREAMS; i++) {
    g_array_unref (parts[i].input);
    g_array_unref (parts[i].result);
  }
}

static void
run_together (RlxLoadedPlan *loaded, Part *parts)
{
  RlxStream *streams[STREAMS];
  for (guint i = 0; i < STREAMS; i++) {
    streams[i] = rlx_stream_new (loaded);
    rlx_stream_submit (streams[i],
                       &(RlxWork){ .input = parts[i].input->data,
                                   .lengths = &lengths[i],
                                   .extents = &parts[i].extent,
                                   .sequence_count = 1,
                                   .result = &g_array_index (parts[i].result, float, 0) });
  }
  for (guint i = 0; i < STREAMS; i++) {
    g_assert_true (rlx_stream_wait (streams[i], NULL));
    rlx_stream_free (streams[i]);
  }
}

static void
assert_only_the_victim_fails (const Part *clean, const Part *poisoned)
{
  for (guint i = 0; i < STREAMS; i++) {
    const GArray *before = clean[i].result, *after = poisoned[i].result;
    g_assert_true (rlx_are_finite (&g_array_index (before, float, 0), before->len));
    if (i == VICTIM)
      g_assert_false (rlx_are_finite (&g_array_index (after, float, 0), after->len));
    else
      g_assert_cmpmem (before->data, before->len * sizeof (float), after->data,
                       after->len * sizeof (float));
  }
}

static gboolean
skips (const char *device)
{
  g_autoptr (GPtrArray) devices = rlx_list_devices (NULL);
  if (g_str_equal (device, "cpu") || devices->len > 1)
    return FALSE;
  g_test_skip ("there is no Vulkan device");
  return TRUE;
}

static void
embed_sounds (const RlxModel *model, float victims_sample, Part *parts)
{
  for (guint i = 0; i < STREAMS; i++) {
    gsize count = (gsize) lengths[i] * RLX_SAMPLES_A_TOKEN;
    g_autofree float *samples = g_new (float, count);
    for (gsize s = 0; s < count; s++)
      samples[s] = 0.3F * sinf ((float) (s * (i + 1)) / 20);
    if (i == VICTIM)
      samples[count / 2] = victims_sample;
    init_part (&parts[i], model->plan, lengths[i]);
    parts[i].extent = rlx_front_end_run (&model->front_end, samples, count, parts[i].input);
  }
  run_together (model->loaded, parts);
}

static void
a_huge_sample_spoils_only_its_own_sound (gconstpointer device)
{
  if (skips (device))
    return;
  for (RlxPrecision precision = RLX_PRECISION_F32; precision <= RLX_PRECISION_INT4; precision++) {
    RlxOptions options = { .device = device, .precision = precision, .pooling = RLX_POOLING_NONE };
    g_autoptr (RlxModel) model =
        rlx_model_open (g_getenv ("RLX_TEST_AUDIO_ENCODER"), &options, NULL);
    Part clean[STREAMS], poisoned[STREAMS];
    embed_sounds (model, 1e30F, poisoned);
    embed_sounds (model, 0, clean);
    assert_only_the_victim_fails (clean, poisoned);
    clear_parts (clean);
    clear_parts (poisoned);
  }
}

/* The last column of the input is one of V's. */
static void
attend (const RlxPlan *plan, RlxLoadedPlan *loaded, float victims_value, Part *parts)
{
  for (guint i = 0; i < STREAMS; i++) {
    init_part (&parts[i], plan, lengths[i]);
    for (guint s = 0; s < lengths[i] * plan->input_size; s++)
      g_array_append_vals (parts[i].input, &(float){ sinf ((float) (s + i)) }, 1);
  }
  g_array_index (parts[VICTIM].input, float, plan->input_size - 1) = victims_value;
  run_together (loaded, parts);
}

/* Hiding the value from the others must not hide it from its own stream, whose job reports it. */
static void
an_infinite_value_under_a_finite_key_spoils_only_its_own_sequence (gconstpointer device)
{
  if (skips (device))
    return;
  RlxSharedRunner *shared =
      rlx_shared_runner_obtain (&(RlxOptions){ .device = device }, NULL, NULL, NULL);
  const RlxFormat *const formats[] = { RLX_F32, RLX_F16 };
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (RlxPlan) plan = rlx_plan_new (formats[i]);
    RlxTensor qkv = rlx_plan_features (
        plan, &(RlxFeaturesInput){ .width = 3 * 32, .rows_a_token = 1, .most_tokens = 100 });
    rlx_plan_attention (plan, qkv, &(RlxAttention){ .heads = { 1, 1, 32 }, .scale = 0.2F });
    rlx_plan_finish (plan);
    g_autoptr (RlxLoadedPlan) loaded = rlx_loaded_plan_new (shared->runner, plan, NULL, NULL);

    Part clean[STREAMS], poisoned[STREAMS];
    attend (plan, loaded, INFINITY, poisoned);
    attend (plan, loaded, 0, clean);
    assert_only_the_victim_fails (clean, poisoned);
    clear_parts (clean);
    clear_parts (poisoned);
  }
  rlx_shared_unref (&shared->shared);
}

#define ADD_ON(device, function) g_test_add_data_func ("/" device "/" #function, device, function)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_ON ("cpu", a_huge_sample_spoils_only_its_own_sound);
  ADD_ON ("vulkan", a_huge_sample_spoils_only_its_own_sound);
  ADD_ON ("cpu", an_infinite_value_under_a_finite_key_spoils_only_its_own_sequence);
  ADD_ON ("vulkan", an_infinite_value_under_a_finite_key_spoils_only_its_own_sequence);
  return g_test_run ();
}
