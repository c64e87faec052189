/* What tuning chooses, and how models follow it. The linker sends some calls through the wrappers
 * below, which make a GPU out of the CPU's back end, dictate each run's time and keep the clock. So
 * no test depends on timing. */
#include <glib/gstdio.h>
#include <string.h>

#include "base/common.h"
#include "base/host.h"
#include "cpu/cpu.h"
#include "files/locate.h"
#include "runtime/bench.h"
#include "runtime/tuning.h"

#define AMPLE_SECONDS 3600
#define USUAL_MS 10

#define RWKV                                                                                       \
  "\"model_type\": \"rwkv7\", \"vocab_size\": 50, \"hidden_size\": 64, \"head_dim\": 32, "         \
  "\"intermediate_size\": 64, \"num_hidden_layers\": 1, \"decay_low_rank_dim\": 16, "              \
  "\"a_low_rank_dim\": 16, \"gate_low_rank_dim\": 16, \"v_low_rank_dim\": 0"
#define TAGGER                                                                                     \
  RWKV ", \"punctuation_format\": 1, \"punctuation_pieces\": 4, \"punctuation_lookahead\": 6, "    \
       "\"punctuation_end_token\": \"[END]\""
#define BERT(width, layers)                                                                        \
  "\"model_type\": \"bert\", \"vocab_size\": 50, \"hidden_size\": " #width                         \
  ", \"intermediate_size\": 64, \"num_attention_heads\": 12, \"type_vocab_size\": 2, "             \
  "\"max_position_embeddings\": 16, \"num_hidden_layers\": " #layers

/* A way to run a model is named as in "tiles int8" or "cpu f16". The first rule that is part of its
 * name applies. */
typedef struct {
  const char *way;
  double ms;
  gboolean is_wrong;
  guint noisy_steps; /* so many of the first measurements are ten times too long */
} Rule;

static struct {
  Rule rules[4];
  const char *gpu_kind, *driver;
  gboolean gpu_fails;
  gint64 clock, gpu_microseconds; /* which each measurement on the GPU takes */
  guint64 free_memory;
} world;

#define WRAPPED(name) __typeof__ (name) __real_##name, __wrap_##name

WRAPPED (g_get_monotonic_time);
WRAPPED (rlx_bench_run);
WRAPPED (rlx_free_memory);
WRAPPED (rlx_vk_backend_new);
WRAPPED (rlx_vk_gpu_count);
WRAPPED (rlx_vk_gpu_info);
WRAPPED (rlx_vk_gpu_variants);
WRAPPED (rlx_vk_instance_new);
WRAPPED (rlx_vk_instance_unref);

gint64
__wrap_g_get_monotonic_time (void)
{
  return world.clock;
}

guint64
__wrap_rlx_free_memory (G_GNUC_UNUSED const char *root)
{
  return world.free_memory;
}

RlxVkInstance *
__wrap_rlx_vk_instance_new (G_GNUC_UNUSED GError **error)
{
  return (RlxVkInstance *) &world;
}

void
__wrap_rlx_vk_instance_unref (G_GNUC_UNUSED RlxVkInstance *instance)
{
}

guint
__wrap_rlx_vk_gpu_count (G_GNUC_UNUSED const RlxVkInstance *instance)
{
  return 1;
}

RlxGpuInfo
__wrap_rlx_vk_gpu_info (G_GNUC_UNUSED const RlxVkInstance *instance, G_GNUC_UNUSED guint index,
                        RlxFeatures allowed)
{
  return (RlxGpuInfo){ .name = "fake",
                       .kind = world.gpu_kind,
                       .rank = !g_str_equal (world.gpu_kind, "software"),
                       .kernels = allowed & RLX_FEATURE_COOPMAT ? "coopmat" : "tiles",
                       .driver = world.driver };
}

guint
__wrap_rlx_vk_gpu_variants (G_GNUC_UNUSED const RlxVkInstance *instance, G_GNUC_UNUSED guint index,
                            RlxFeatures allowed, RlxFeatures variants[RLX_VK_MOST_VARIANTS])
{
  variants[0] = allowed;
  variants[1] = allowed & ~RLX_FEATURE_COOPMAT;
  return variants[0] == variants[1] ? 1 : 2;
}

RlxBackend *
__wrap_rlx_vk_backend_new (RlxVkInstance *instance, const RlxVkOptions *options, GError **error)
{
  if (world.gpu_fails) {
    rlx_fail (error, RLX_ERROR_DEVICE, "it is broken");
    return NULL;
  }
  RlxBackend *backend = rlx_cpu_backend_new (RLX_FEATURE_ALL & ~RLX_FEATURE_AMX, 0, 1);
  g_free (backend->name);
  backend->name = g_strdup (__wrap_rlx_vk_gpu_info (instance, 0, options->allowed).kernels);
  backend->best_format = RLX_F16;
  backend->prefers_int8 = FALSE;
  return backend;
}

static char *
name_way (const RlxModel *model)
{
  const char *device = rlx_runner_device (model->runner);
  return g_strjoin (" ", g_str_has_prefix (device, "cpu") ? "cpu" : device, model->format->name,
                    NULL);
}

gboolean
__wrap_rlx_bench_run (const RlxModel *model, const RlxBenchRun *run, RlxStats *stats,
                      GError **error)
{
  RlxBenchRun once = *run;
  once.warm_up_microseconds = once.timed_microseconds = 0;
  if (!__real_rlx_bench_run (model, &once, stats, error))
    return FALSE;
  if (!run->timed_microseconds)
    return TRUE;

  g_autofree char *way = name_way (model);
  Rule *rule = world.rules;
  while (rule->way && !strstr (way, rule->way))
    rule++;
  stats->step_p50_ms = rule->way ? rule->ms : USUAL_MS;
  if (rule->noisy_steps) {
    rule->noisy_steps--;
    stats->step_p50_ms *= 10;
  }
  for (guint i = 0; rule->is_wrong && i < run->results->len; i += 4)
    g_array_index (run->results, float, i) = 0;
  world.clock += g_str_has_prefix (way, "cpu") ? 1 : world.gpu_microseconds;
  return TRUE;
}

/* Each test has its own home, so the record is its own too. */
static void
set_up (G_GNUC_UNUSED gpointer fixture, G_GNUC_UNUSED gconstpointer data)
{
  memset (&world, 0, sizeof world);
  world.gpu_kind = "integrated";
  world.driver = "1";
  world.free_memory = G_MAXUINT64;
  g_unsetenv ("RLX_TUNING");
  g_unsetenv ("RLX_DISABLE");
}

static void
write_file (const char *folder, const char *name, const char *contents)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_assert_cmpint (g_mkdir_with_parents (folder, 0700), ==, 0);
  g_assert_true (g_file_set_contents (path, contents, -1, NULL));
}

static char *
new_model (const char *name, const char *settings)
{
  char *folder = g_build_filename (g_get_home_dir (), name, NULL);
  g_autofree char *config = g_strconcat ("{", settings, "}", NULL);
  write_file (folder, "config.json", config);
  return folder;
}

static void
add_line (const RlxTuneResult *result, gpointer lines)
{
  g_autofree char *model = g_path_get_basename (result->model);
  const char *outcome = result->is_timed ? "timed" : "no time";
  g_string_append_printf (lines, "%s %u/%u %s %s %s: %s\n", model, result->timed_layers,
                          result->layers, result->device, result->kernels, result->precision,
                          result->fault ? result->fault : outcome);
}

/* Returns a line for each result. */
static char *
tune_for (guint seconds, const char *first, const char *second)
{
  GString *lines = g_string_new ("");
  g_autoptr (GError) error = NULL;
  rlx_tune ((const char *[]){ first, second, NULL }, seconds, add_line, lines, &error);
  g_assert_no_error (error);
  return g_string_free (lines, FALSE);
}

static void
tune (const char *model)
{
  g_free (tune_for (AMPLE_SECONDS, model, NULL));
}

static void
assert_runs_as (const char *name, RlxOptions options, const char *expected)
{
  g_autoptr (GError) error = NULL;
  options.random_weights = g_path_is_absolute (name);
  g_autoptr (RlxModel) model = rlx_model_open (name, &options, &error);
  g_assert_no_error (error);
  g_autofree char *way = name_way (model);
  if (!g_str_has_prefix (way, expected))
    g_error ("it runs as \"%s\", not \"%s\"", way, expected);
}

#define AUTO ((RlxOptions){ 0 })

static void
test_auto_follows_each_models_winner (void)
{
  g_autofree char *tagger = new_model ("tagger", TAGGER);
  g_autofree char *moved = new_model ("moved", TAGGER);
  g_autofree char *encoder = new_model ("encoder", BERT (48, 1));
  assert_runs_as (tagger, AUTO, "cpu");
  world.rules[0] = (Rule){ "tiles int8", .ms = 1 };
  tune (tagger);
  assert_runs_as (encoder, AUTO, "cpu");

  world.rules[0] = (Rule){ "coopmat", .ms = 1 };
  tune (encoder);
  g_autoptr (RlxModel) held =
      rlx_model_open (tagger, &(RlxOptions){ .random_weights = TRUE }, NULL);
  g_assert_nonnull (held);
  assert_runs_as (encoder, AUTO, "coopmat f16");
  assert_runs_as (tagger, AUTO, "tiles int8");
  assert_runs_as (moved, AUTO, "tiles int8");
}

static void
test_settings_win (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.rules[0] = (Rule){ "coopmat int8", .ms = 1 };
  tune (model);
  assert_runs_as (model, (RlxOptions){ .device = "cpu" }, "cpu");
  assert_runs_as (model, (RlxOptions){ .precision = RLX_PRECISION_F32 }, "coopmat f32");
  g_setenv ("RLX_DISABLE", "coopmat", TRUE);
  assert_runs_as (model, (RlxOptions){ .device = "vulkan" }, "tiles f16");
}

static void
test_a_named_device_gets_its_own_best (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.gpu_kind = "discrete";
  world.rules[0] = (Rule){ "cpu", .ms = 1 };
  world.rules[1] = (Rule){ "tiles int8", .ms = 5 };
  tune (model);
  assert_runs_as (model, AUTO, "cpu");
  assert_runs_as (model, (RlxOptions){ .device = "vulkan" }, "tiles int8");
}

static void
test_a_slight_lead_changes_nothing (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.rules[0] = (Rule){ "tiles", .ms = 0.97 * USUAL_MS };
  tune (model);
  assert_runs_as (model, AUTO, "cpu");
  assert_runs_as (model, (RlxOptions){ .device = "vulkan" }, "coopmat f16");
}

static void
test_a_burst_of_noise_does_not_unseat_the_usual_choice (void)
{
  g_autofree char *model = new_model ("encoder", BERT (48, 1));
  world.gpu_kind = "discrete";
  world.rules[0] = (Rule){ "coopmat", .ms = 5, .noisy_steps = RLX_TUNE_STEPS };
  tune (model);
  assert_runs_as (model, AUTO, "coopmat");
}

static void
test_wrong_results_never_win (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.gpu_kind = "discrete";
  world.rules[0] = (Rule){ "coopmat", .ms = 1, .is_wrong = TRUE };
  world.rules[1] = (Rule){ "tiles f16", .ms = 5 };
  g_autofree char *lines = tune_for (AMPLE_SECONDS, model, NULL);
  g_assert_nonnull (strstr (lines, "coopmat f16: its results are wrong"));
  g_assert_nonnull (strstr (lines, "coopmat int8: its results are wrong"));
  assert_runs_as (model, AUTO, "tiles f16");
}

static void
test_a_gpu_that_does_not_start_loses (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.gpu_kind = "discrete";
  world.gpu_fails = TRUE;
  g_autofree char *lines = tune_for (AMPLE_SECONDS, model, NULL);
  g_assert_nonnull (strstr (lines, "vulkan:0 does not start: it is broken"));
  world.gpu_fails = FALSE;
  assert_runs_as (model, AUTO, "cpu");
}

static void
test_software_is_not_timed (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  world.gpu_kind = "software";
  g_autofree char *lines = tune_for (AMPLE_SECONDS, model, NULL);
  g_assert_nonnull (strstr (lines, "cpu"));
  g_assert_null (strstr (lines, "vulkan"));
}

static void
test_int8_is_only_for_what_it_suits (void)
{
  g_autofree char *generator = new_model ("generator", RWKV);
  g_autofree char *encoder = new_model ("encoder", BERT (384, 1));
  world.rules[0] = (Rule){ "coopmat int8", .ms = 1 };
  g_autofree char *lines = tune_for (AMPLE_SECONDS, generator, NULL);
  g_assert_nonnull (strstr (lines, "f16: timed"));
  g_assert_null (strstr (lines, "int"));

  tune (encoder);
  assert_runs_as (encoder, AUTO, "coopmat int8");
  assert_runs_as (encoder, (RlxOptions){ .pooling = RLX_POOLING_NONE }, "coopmat f16");
}

static void
test_a_packed_model_keeps_its_precision (void)
{
  g_autofree char *model = new_model ("packed", TAGGER ", \"rlx_precision\": \"int4\"");
  world.rules[0] = (Rule){ "tiles", .ms = 1 };
  g_autofree char *lines = tune_for (AMPLE_SECONDS, model, NULL);
  g_assert_null (strstr (lines, "f16"));
  g_assert_null (strstr (lines, "int8"));
  assert_runs_as (model, AUTO, "tiles int4");
}

static void
record_on_cpu (const char *name, const RlxFormat *format)
{
  g_autofree char *folder = rlx_model_locate (name, NULL);
  g_autofree char *key = rlx_tuning_key (folder, NULL);
  g_autoptr (RlxTuning) tuning = rlx_tuning_new ("", RLX_FEATURE_ALL);
  rlx_tuned_model_add (rlx_tuning_replace (tuning, key, name), "cpu", "plain", format);
  g_assert_true (rlx_tuning_write (tuning, NULL));
}

static void
test_a_winner_must_fit_in_memory (void)
{
  const char *name = RLX_SMALL_PUNCTUATION_MODEL;
  const RlxOptions on_cpu = { .device = "cpu" };
  record_on_cpu (name, RLX_F32);
  assert_runs_as (name, on_cpu, "cpu f32");

  g_autofree char *folder = rlx_model_locate (name, NULL);
  g_autoptr (RlxCheckpoint) checkpoint = rlx_checkpoint_new (folder, NULL);
  world.free_memory = rlx_checkpoint_count_weights (checkpoint) * 3 / 2;
  assert_runs_as (name, on_cpu, "cpu int8");
}

static void
test_a_new_driver_ends_the_tuning (void)
{
  g_autofree char *model = new_model ("tagger", TAGGER);
  g_autofree char *other = new_model ("encoder", BERT (48, 1));
  world.rules[0] = (Rule){ "tiles int8", .ms = 1 };
  tune (model);
  world.driver = "2";
  assert_runs_as (model, AUTO, "cpu");
  assert_runs_as (model, (RlxOptions){ .device = "vulkan" }, "coopmat f16");
  g_autoptr (GError) error = NULL;
  g_assert_null (rlx_list_tuned (&error));
  g_assert_error (error, RLX_ERROR, RLX_ERROR_UNSUPPORTED);

  tune (other);
  assert_runs_as (model, AUTO, "cpu");
}

static void
test_a_slow_gpu_does_not_overrun_the_time (void)
{
  g_autofree char *first = new_model ("first", TAGGER);
  g_autofree char *second = new_model ("second", BERT (48, 1));
  world.gpu_microseconds = 15 * (gint64) G_USEC_PER_SEC;
  g_autofree char *lines = tune_for (50, first, second);
  g_assert_cmpint (world.clock, <=, 50 * (gint64) G_USEC_PER_SEC);
  g_assert_nonnull (strstr (lines, "first 1/1 vulkan:0 coopmat f16: timed"));
  g_assert_nonnull (strstr (lines, "second 1/1 vulkan:0 coopmat f16: no time"));

  /* The second has no winner, as its GPU was not heard. */
  g_autoptr (GPtrArray) tuned = rlx_list_tuned (NULL);
  g_assert_cmpuint (tuned->len, ==, 1);
  g_assert_cmpstr (((RlxTunedInfo *) tuned->pdata[0])->model, ==, first);
}

static void
test_a_hopeless_gpu_leaves_the_time_to_the_cpu (void)
{
  g_autofree char *first = new_model ("first", TAGGER);
  g_autofree char *second = new_model ("second", BERT (48, 1));
  world.gpu_microseconds = 15 * (gint64) G_USEC_PER_SEC;
  world.rules[0] = (Rule){ "coopmat", .ms = 20 * USUAL_MS };
  g_autofree char *lines = tune_for (50, first, second);
  g_assert_nonnull (strstr (lines, "second 1/1 vulkan:0 coopmat f16: no time"));
  g_autoptr (GPtrArray) tuned = rlx_list_tuned (NULL);
  g_assert_cmpuint (tuned->len, ==, 2);

  /* With time to spare it is timed too, for those who name it. */
  tune (first);
  assert_runs_as (first, (RlxOptions){ .device = "vulkan" }, "tiles f16");
}

static void
test_a_large_model_loses_layers_and_must_fit (void)
{
  g_autofree char *model = new_model ("large", BERT (1536, 100));
  world.free_memory = 1 << 20;
  g_autofree char *lines = tune_for (AMPLE_SECONDS, model, NULL);
  g_assert_true (g_str_has_prefix (lines, "large 1/100 "));
  g_assert_nonnull (strstr (lines, "of free memory"));
  g_assert_null (strstr (lines, ": timed"));
}

static void
cache_model (const char *name, const char *settings, gboolean has_weights)
{
  g_autofree char *repository = rlx_hub_repository (name, NULL);
  g_autofree char *references = g_build_filename (repository, "refs", NULL);
  g_autofree char *snapshot = g_build_filename (repository, "snapshots", "abc", NULL);
  g_autofree char *config = g_strconcat ("{", settings, "}", NULL);
  write_file (references, "main", "abc");
  write_file (snapshot, "config.json", config);
  if (!has_weights)
    return;
  static const char weights[] =
      "\x35\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"I8\",\"shape\":[1],\"data_offsets\":[0,1]}}";
  g_autofree char *path = g_build_filename (snapshot, "model.safetensors", NULL);
  g_assert_true (g_file_set_contents (path, weights, sizeof weights, NULL));
}

static void
test_with_no_names_it_takes_the_models_at_hand (void)
{
  g_autofree char *cache = g_build_filename (g_get_home_dir (), "hub", NULL);
  g_setenv ("HF_HUB_CACHE", cache, TRUE);
  cache_model ("team/tuned", BERT (48, 2), TRUE);
  cache_model ("team/usable", BERT (48, 1), TRUE);
  cache_model ("team/foreign", "\"model_type\": \"resnet\"", TRUE);
  cache_model ("team/huge", BERT (6144, 1), TRUE);
  cache_model ("team/weightless", BERT (96, 1), FALSE);
  tune ("team/tuned");

  g_autofree char *lines = tune_for (0, NULL, NULL);
  g_autoptr (GRegex) repeats = g_regex_new ("(\\S+ ).*\n(\\1.*\n)*", 0, 0, NULL);
  g_autofree char *names = g_regex_replace (repeats, lines, -1, 0, "\\1", 0, NULL);
  g_assert_cmpstr (names, ==, "punctuate-en usable punctuate-de-es-fr punctuate-en-small tuned ");
}

static void
run_test (G_GNUC_UNUSED gpointer fixture, gconstpointer test)
{
  ((GTestFunc) test) ();
}

#define ADD(name) g_test_add_vtable ("/tune/" #name, 0, test_##name, set_up, run_test, NULL)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD (auto_follows_each_models_winner);
  ADD (settings_win);
  ADD (a_named_device_gets_its_own_best);
  ADD (a_slight_lead_changes_nothing);
  ADD (a_burst_of_noise_does_not_unseat_the_usual_choice);
  ADD (wrong_results_never_win);
  ADD (a_gpu_that_does_not_start_loses);
  ADD (software_is_not_timed);
  ADD (int8_is_only_for_what_it_suits);
  ADD (a_packed_model_keeps_its_precision);
  ADD (a_winner_must_fit_in_memory);
  ADD (a_new_driver_ends_the_tuning);
  ADD (a_slow_gpu_does_not_overrun_the_time);
  ADD (a_hopeless_gpu_leaves_the_time_to_the_cpu);
  ADD (a_large_model_loses_layers_and_must_fit);
  ADD (with_no_names_it_takes_the_models_at_hand);
  return g_test_run ();
}
