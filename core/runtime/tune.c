/* Chooses the models to tune, holds their contest, and records and reports its outcome. */
#include "base/common.h"
#include "files/hub-cache.h"
#include "files/locate.h"
#include "runtime/contest.h"
#include "runtime/machine.h"
#include "runtime/tuning.h"

G_STATIC_ASSERT (RLX_SAMPLE_SHAPES == RLX_TUNE_STEPS);

/* A model with a larger layer than this would take the others' time, and is tuned only by name. */
#define MOST_UNNAMED_WEIGHTS (4 * (guint64) RLX_SAMPLE_WEIGHTS)

/* Takes the sample. Models with one key need to be timed only once. */
static void
add_sample (GPtrArray *samples, RlxSample *sample)
{
  for (guint i = 0; i < samples->len; i++)
    if (g_str_equal (((const RlxSample *) samples->pdata[i])->key, sample->key)) {
      rlx_sample_free (sample);
      return;
    }
  g_ptr_array_add (samples, sample);
}

static gboolean
add_named_models (GPtrArray *samples, const char *const *names, GError **error)
{
  for (; *names; names++) {
    RlxSample *sample = rlx_sample_new (*names, error);
    if (!sample)
      return FALSE;
    add_sample (samples, sample);
  }
  return TRUE;
}

static int
untuned_first (gconstpointer a, gconstpointer b, gpointer tuning)
{
  return !!rlx_tuning_find (tuning, (*(RlxSample *const *) a)->key)
         - !!rlx_tuning_find (tuning, (*(RlxSample *const *) b)->key);
}

/* Other programs share the cache, so a model that rlx cannot run is no fault. */
static RlxSample *
sample_if_usable (const char *name)
{
  g_autoptr (RlxSample) sample = rlx_sample_new (name, NULL);
  if (!sample || sample->weights > MOST_UNNAMED_WEIGHTS)
    return NULL;
  g_autoptr (RlxCheckpoint) checkpoint = rlx_checkpoint_new (sample->folder, NULL);
  if (!checkpoint || !rlx_checkpoint_count_weights (checkpoint))
    return NULL;
  return g_steal_pointer (&sample);
}

/* If time runs out, the next run starts with those that were left. */
static gboolean
add_present_models (GPtrArray *samples, RlxTuning *tuning, GError **error)
{
  g_autoptr (GPtrArray) names = rlx_hub_list_cached ();
  g_ptr_array_insert (names, 0, g_strdup (RLX_DEFAULT_PUNCTUATION_MODEL));
  g_ptr_array_add (names, g_strdup (RLX_EUROPEAN_PUNCTUATION_MODEL));
  g_ptr_array_add (names, g_strdup (RLX_SMALL_PUNCTUATION_MODEL));
  for (guint i = 0; i < names->len; i++) {
    RlxSample *sample = sample_if_usable (names->pdata[i]);
    if (sample)
      add_sample (samples, sample);
  }
  if (!samples->len)
    return rlx_fail (error, RLX_ERROR_NOT_FOUND,
                     "no model is built in or cached; name one, or run \"rlx fetch\" first");
  g_ptr_array_sort_with_data (samples, untuned_first, tuning);
  return TRUE;
}

/* Returns whether there were any. */
static gboolean
record_winners (const RlxContest *contest, const RlxSample *sample, RlxTuning *tuning)
{
  g_autoptr (GPtrArray) winners = rlx_contest_winners (contest, sample);
  if (!winners->len)
    return FALSE;
  RlxTunedModel *model = rlx_tuning_replace (tuning, sample->key, sample->name);
  for (guint i = 0; i < winners->len; i++) {
    const RlxEntrant *winner = winners->pdata[i];
    rlx_tuned_model_add (model, winner->device, winner->kernels, winner->format);
  }
  return TRUE;
}

static void
report_entrants (const RlxContest *contest, const RlxSample *sample, RlxTuneFunc report,
                 gpointer data)
{
  g_autoptr (GPtrArray) entrants = rlx_contest_entrants (contest, sample);
  g_autoptr (GPtrArray) winners = rlx_contest_winners (contest, sample);
  for (guint i = 0; i < entrants->len; i++) {
    const RlxEntrant *entrant = entrants->pdata[i];
    RlxTuneResult result = {
      .model = sample->name,
      .layers = sample->all_layers,
      .timed_layers = sample->layers,
      .device = entrant->device,
      .kernels = entrant->kernels,
      .precision = entrant->format->name,
      .is_timed = entrant->is_timed,
      .fault = entrant->fault ? entrant->fault->message : NULL,
      .wins_on_device = g_ptr_array_find (winners, entrant, NULL),
      .wins = winners->len && winners->pdata[0] == entrant,
    };
    for (guint step = 0; step < RLX_TUNE_STEPS; step++) {
      result.steps[step] = sample->shapes[step].name;
      result.ms[step] = entrant->is_timed ? entrant->ms[step] : 0;
    }
    report (&result, data);
  }
}

/* What is still true of an earlier record is kept. */
static RlxTuning *
open_record (const RlxVkInstance *instance, RlxFeatures allowed)
{
  g_autofree char *gpus = rlx_describe_gpus (instance);
  RlxTuning *tuning = rlx_tuning_read (gpus, allowed, NULL);
  return tuning ? tuning : rlx_tuning_new (gpus, allowed);
}

static GPtrArray *
choose_samples (const char *const *models, const RlxVkInstance *instance, RlxFeatures allowed,
                GError **error)
{
  g_autoptr (GPtrArray) samples = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_sample_free);
  g_autoptr (RlxTuning) tuning = open_record (instance, allowed);
  gboolean found = models && *models ? add_named_models (samples, models, error)
                                     : add_present_models (samples, tuning, error);
  return found ? g_steal_pointer (&samples) : NULL;
}

gboolean
rlx_tune (const char *const *models, guint seconds, RlxTuneFunc report, gpointer data,
          GError **error)
{
  g_return_val_if_fail (error == NULL || *error == NULL, FALSE);
  gint64 deadline = g_get_monotonic_time () + (gint64) seconds * G_USEC_PER_SEC;
  RlxFeatures allowed = 0;
  if (!rlx_features_allowed (&allowed, error))
    return FALSE;
  g_autoptr (GError) cause = NULL;
  g_autoptr (RlxVkInstance) instance = rlx_vk_instance_new (&cause);
  if (cause && cause->code != RLX_ERROR_NOT_FOUND)
    return rlx_fail (error, RLX_ERROR_DEVICE, "Vulkan does not start: %s", cause->message);
  g_autoptr (GPtrArray) samples = choose_samples (models, instance, allowed, error);
  if (!samples)
    return FALSE;
  if (!rlx_tuning_prepare_file (error))
    return FALSE;

  g_autoptr (RlxContest) contest = rlx_contest_new (instance, allowed);
  for (guint i = 0; i < samples->len; i++)
    rlx_contest_enter (contest, samples->pdata[i]);
  rlx_contest_run (contest, deadline);

  /* It is read again, as another process may have written it meanwhile. */
  g_autoptr (RlxTuning) tuning = open_record (instance, allowed);
  gboolean has_changed = FALSE;
  for (guint i = 0; i < samples->len; i++) {
    has_changed |= record_winners (contest, samples->pdata[i], tuning);
    if (report)
      report_entrants (contest, samples->pdata[i], report, data);
  }
  if (!has_changed)
    return TRUE;
  return rlx_tuning_write (tuning, error);
}
