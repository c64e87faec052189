/* Opening models on several threads. The linker sends some calls through the wrappers below, which
 * hold a thread at a known place, tell that it is there, or say how much memory is free. So no test
 * depends on timing: a thread that waits when it should not makes its test hang. */
#include "runtime/model.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/common.h"
#include "base/host.h"
#include "cpu/ops.h"
#include "support/testing.h"
#include "vulkan/gpu.h"

#define MODEL RLX_DEFAULT_PUNCTUATION_MODEL

/* With one thread, the thread that opens a model packs all of it. */
static const RlxOptions in_f32 = { .device = "cpu", .precision = RLX_PRECISION_F32, .threads = 1 };
static const RlxOptions in_f16 = { .device = "cpu", .precision = RLX_PRECISION_F16, .threads = 1 };
static const RlxOptions on_gpu = { .device = "vulkan" };

/* A thread that opens the model. */
typedef struct {
  const RlxOptions *options;
  gint cancelled;
  GThread *thread;
  RlxModel *model;
  GError *error;
  guint packed_ops;
  gboolean has_stopped, may_go_on; /* under the lock */
} Opener;

static GMutex lock;
static GCond changed;
static _Thread_local Opener *this_opener;

static void
set_flag (gboolean *flag)
{
  RLX_LOCK (&lock);
  *flag = TRUE;
  g_cond_broadcast (&changed);
}

static void
wait_for_flag (const gboolean *flag)
{
  RLX_LOCK (&lock);
  while (!*flag)
    g_cond_wait (&changed, &lock);
}

static void
stop_here (void)
{
  if (!this_opener)
    return;
  set_flag (&this_opener->has_stopped);
  wait_for_flag (&this_opener->may_go_on);
}

#define WRAPPED(name) __typeof__ (name) __real_##name, __wrap_##name

WRAPPED (rlx_cpu_pack_linear);
WRAPPED (rlx_vk_instance_new);
WRAPPED (g_cond_wait_until);
WRAPPED (rlx_free_memory);

static guint64 free_memory = G_MAXUINT64;

guint64
__wrap_rlx_free_memory (G_GNUC_UNUSED const char *root)
{
  return free_memory;
}

void
__wrap_rlx_cpu_pack_linear (RlxPackedLinear *packed, const RlxLinear *linear,
                            const RlxKernels *kernels)
{
  stop_here ();
  if (this_opener)
    this_opener->packed_ops++;
  __real_rlx_cpu_pack_linear (packed, linear, kernels);
}

RlxVkInstance *
__wrap_rlx_vk_instance_new (GError **error)
{
  stop_here ();
  rlx_fail (error, RLX_ERROR_NOT_FOUND, "this test has no GPU");
  return NULL;
}

/* The registry waits here for another thread's load. */
gboolean
__wrap_g_cond_wait_until (GCond *condition, GMutex *mutex, gint64 end)
{
  if (this_opener)
    set_flag (&this_opener->has_stopped);
  return __real_g_cond_wait_until (condition, mutex, end);
}

static gpointer
open_model (gpointer data)
{
  Opener *opener = this_opener = data;
  opener->model =
      rlx_model_open_cancellable (MODEL, opener->options, &opener->cancelled, &opener->error);
  return NULL;
}

/* Returns once the thread is packing its first op, opening Vulkan, or waiting for another. */
static void
start (Opener *opener, const RlxOptions *options)
{
  *opener = (Opener){ .options = options };
  opener->thread = g_thread_new (NULL, open_model, opener);
  wait_for_flag (&opener->has_stopped);
}

static RlxModel *
finish (Opener *opener)
{
  set_flag (&opener->may_go_on);
  g_thread_join (opener->thread);
  return opener->model;
}

static void
finish_with_error (Opener *opener, RlxError code)
{
  g_assert_null (finish (opener));
  g_assert_error (opener->error, RLX_ERROR, (int) code);
  g_clear_error (&opener->error);
}

static void
assert_runs_a_step (RlxStream *stream, const RlxModel *model)
{
  const guint32 ids[RLX_MAX_IDS_PER_TOKEN] = { 2000, RLX_NO_ID, RLX_NO_ID, RLX_NO_ID };
  guint length = 1, width = rlx_plan_result (model->plan).width;
  g_autofree float *logits = g_new (float, width);
  RlxWork work = { .input = ids, .lengths = &length, .sequence_count = 1, .result = logits };
  g_assert_true (rlx_stream_run (stream, &work, NULL));
  g_assert_true (rlx_are_finite (logits, width));
}

static void
a_load_holds_up_no_other_model_on_its_device (void)
{
  Opener slow;
  start (&slow, &in_f16);

  RlxModel *other = rlx_model_open (MODEL, &in_f32, NULL);
  const RlxRunner *runner = other->runner;
  RlxStream *stream = rlx_stream_new (other->loaded);
  assert_runs_a_step (stream, other);
  rlx_stream_free (stream);
  rlx_model_unref (rlx_model_ref (other));
  rlx_model_unref (other);

  g_autoptr (RlxModel) model = finish (&slow);
  g_assert_true (model->runner == runner);
}

static void
opening_a_gpu_does_not_hold_up_the_cpu (void)
{
  Opener slow;
  start (&slow, &on_gpu);
  g_autoptr (RlxModel) model = rlx_model_open (MODEL, &in_f32, NULL);
  g_assert_nonnull (model);
  finish_with_error (&slow, RLX_ERROR_DEVICE);
}

static void
threads_that_want_one_model_load_it_once (void)
{
  Opener loader, waiter;
  start (&loader, &in_f32);
  start (&waiter, &in_f32);
  g_autoptr (RlxModel) first = finish (&loader);
  g_autoptr (RlxModel) second = finish (&waiter);
  g_assert_true (first && first == second);
  g_assert_cmpuint (waiter.packed_ops, ==, 0);
}

static void
a_cancelled_load_stops_after_its_op_and_a_waiter_takes_over (void)
{
  Opener loader, waiter;
  start (&loader, &in_f32);
  start (&waiter, &in_f32);
  g_atomic_int_set (&loader.cancelled, TRUE);
  finish_with_error (&loader, RLX_ERROR_CANCELLED);
  g_assert_cmpuint (loader.packed_ops, ==, 1);

  g_autoptr (RlxModel) model = finish (&waiter);
  g_assert_cmpuint (waiter.packed_ops, >, 1);
  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  assert_runs_a_step (stream, model);
}

static void
a_cancelled_waiter_leaves_while_the_load_goes_on (void)
{
  Opener loader, waiter;
  start (&loader, &in_f32);
  start (&waiter, &in_f32);
  g_atomic_int_set (&waiter.cancelled, TRUE);
  finish_with_error (&waiter, RLX_ERROR_CANCELLED);
  g_autoptr (RlxModel) model = finish (&loader);
  g_assert_nonnull (model);
}

static void
a_model_beside_another_has_its_runner_and_options (void)
{
  RlxOptions options = in_f16;
  options.pooling = RLX_POOLING_NONE;
  options.threads = 3;
  const char *encoder = g_getenv ("RLX_TEST_ENCODER");
  g_autoptr (RlxModel) first = rlx_model_open (MODEL, &options, NULL);
  g_autoptr (RlxModel) beside = rlx_model_open_beside (first, encoder, NULL, NULL);
  g_autoptr (RlxModel) direct = rlx_model_open (encoder, &options, NULL);
  g_assert_true (beside == direct && beside != first && beside->runner == first->runner);

  g_autoptr (GError) error = NULL;
  g_assert_null (rlx_model_open_beside (first, "/no/such/folder", NULL, &error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND);
}

static void
config_json_tells_whether_a_model_generates (void)
{
  static const struct {
    const char *config;
    gboolean generates;
  } cases[] = {
    { "{\"model_type\": \"llama\"}", TRUE },
    { "{\"model_type\": \"qwen3\", \"is_causal\": false}", FALSE },
    { "{\"model_type\": \"gemma3_text\"}", TRUE },
    { "{\"model_type\": \"gemma3_text\", \"use_bidirectional_attention\": true}", FALSE },
    { "{\"model_type\": \"gla\"}", TRUE },
    { "{\"model_type\": \"rwkv7\"}", TRUE },
    { "{\"model_type\": \"rwkv7\", \"punctuation_format\": 1}", FALSE },
    { "{\"model_type\": \"bert\"}", FALSE },
    { "{\"model_type\": \"unknown\"}", FALSE },
    { "{\"model_type\": \"lla", FALSE },
  };
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "config.json", NULL);
  g_assert_false (rlx_folder_generates (folder));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_assert_true (g_file_set_contents (path, cases[i].config, -1, NULL));
    g_assert_cmpint (rlx_folder_generates (folder), ==, cases[i].generates);
  }
  g_remove (path);
  g_rmdir (folder);
}

static void
keep_warning (gboolean is_warning, const char *message, gpointer data)
{
  if (is_warning)
    g_string_assign (data, message);
}

/* For the test's encoder, which is stored in f32. */
static void
free_bytes_a_weight (double bytes)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("RLX_TEST_ENCODER"), "model.safetensors", NULL);
  GStatBuf status = { 0 };
  g_assert_cmpint (g_stat (path, &status), ==, 0);
  free_memory = (guint64) (bytes * (double) status.st_size / sizeof (float));
}

static void
auto_steps_down_to_a_precision_that_fits_and_says_so (void)
{
  const char *name = g_getenv ("RLX_TEST_ENCODER");
  g_autoptr (GString) warning = g_string_new ("");
  RlxOptions options = { .device = "cpu", .notice = keep_warning, .notice_data = warning };
  const struct {
    double bytes;
    const char *ending;
    guint least_bits, most_bits;
  } cases[] = { { 5, "", 16, 32 }, { 1.9, "using int8", 8, 8 }, { 0.9, "using int4", 4, 4 } };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    free_bytes_a_weight (cases[i].bytes);
    g_assert_true (rlx_model_fits (name, &options));
    g_autoptr (RlxModel) model = rlx_model_open (name, &options, NULL);
    g_assert_cmpuint (rlx_format_bits (model->plan->format), >=, cases[i].least_bits);
    g_assert_cmpuint (rlx_format_bits (model->plan->format), <=, cases[i].most_bits);
    g_assert_true (g_str_has_suffix (warning->str, cases[i].ending));
    g_assert_cmpint (warning->len > 0, ==, i > 0);
  }

  free_bytes_a_weight (0.5);
  g_autoptr (GError) error = NULL;
  g_assert_false (rlx_model_fits (name, &options));
  g_assert_null (rlx_model_open (name, &options, &error));
  g_assert_nonnull (strstr (error->message, "even in int4"));
  g_assert_true (rlx_model_fits ("/no/such/folder", &options));
  free_memory = G_MAXUINT64;
}

static void
a_precision_that_was_asked_for_is_never_lowered (void)
{
  const char *name = g_getenv ("RLX_TEST_ENCODER");
  free_bytes_a_weight (1.9);
  g_assert_false (rlx_model_fits (name, &in_f16));
  g_autoptr (RlxModel) model = rlx_model_open (name, &in_f16, NULL);
  g_assert_true (model->plan->format == RLX_F16);
  free_memory = G_MAXUINT64;
}

static void
a_model_that_is_open_needs_no_more_memory (void)
{
  const RlxOptions options = { .device = "cpu" };
  g_autoptr (RlxModel) first = rlx_model_open (MODEL, &options, NULL);
  free_memory = 0;
  g_assert_true (rlx_model_fits (MODEL, &options));
  g_autoptr (RlxModel) second = rlx_model_open (MODEL, &options, NULL);
  g_assert_true (first && first == second);
  free_memory = G_MAXUINT64;
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_load_holds_up_no_other_model_on_its_device);
  ADD_TEST (opening_a_gpu_does_not_hold_up_the_cpu);
  ADD_TEST (threads_that_want_one_model_load_it_once);
  ADD_TEST (a_cancelled_load_stops_after_its_op_and_a_waiter_takes_over);
  ADD_TEST (a_cancelled_waiter_leaves_while_the_load_goes_on);
  ADD_TEST (a_model_beside_another_has_its_runner_and_options);
  ADD_TEST (config_json_tells_whether_a_model_generates);
  ADD_TEST (auto_steps_down_to_a_precision_that_fits_and_says_so);
  ADD_TEST (a_precision_that_was_asked_for_is_never_lowered);
  ADD_TEST (a_model_that_is_open_needs_no_more_memory);
  return g_test_run ();
}
