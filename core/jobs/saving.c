/* A job's saved state, as bytes and as the file that "state-file" names. */
#include <string.h>

#include "base/common.h"
#include "files/decoder.h"
#include "files/state.h"
#include "jobs/job.h"

static const guint8 no_model[RLX_FINGERPRINT_BYTES];

gboolean
rlx_job_can_save (RlxJob *job)
{
  g_return_val_if_fail (RLX_IS_JOB (job), FALSE);
  return RLX_JOB_GET_CLASS (job)->save != NULL;
}

static gboolean
require_saving (RlxJob *job, GError **error)
{
  if (!rlx_job_can_save (job))
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "an %s has no state to save or load",
                     G_OBJECT_TYPE_NAME (job));
  return TRUE;
}

GBytes *
rlx_job_save_with (RlxJob *job, const RlxDecoder *decoder, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), NULL);
  RLX_LOCK_JOB (job);
  g_auto (GVariantDict) state = G_VARIANT_DICT_INIT (NULL);
  if (!require_saving (job, error))
    return NULL;
  if (!RLX_JOB_GET_CLASS (job)->save (job, &state, error))
    return NULL;
  if (decoder)
    rlx_decoder_save (decoder, &state);
  return rlx_state_pack (g_variant_dict_end (&state),
                         job->model ? rlx_checkpoint_fingerprint (job->model->checkpoint)
                                    : no_model);
}

GBytes *
rlx_job_save (RlxJob *job, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), NULL);
  return rlx_job_save_with (job, job->decoder, error);
}

gboolean
rlx_job_load_with (RlxJob *job, RlxDecoder *decoder, GBytes *bytes, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job) && bytes, FALSE);
  RLX_LOCK_JOB (job);
  if (!require_saving (job, error))
    return FALSE;
  const RlxJobClass *klass = RLX_JOB_GET_CLASS (job);
  guint8 fingerprint[RLX_FINGERPRINT_BYTES];
  g_autoptr (GVariant) state = rlx_state_unpack (bytes, fingerprint, error);
  g_autoptr (RlxModel) model = NULL;
  if (!state)
    return FALSE;
  if (job->model && memcmp (fingerprint, no_model, sizeof fingerprint) != 0) {
    if (!memcmp (fingerprint, rlx_checkpoint_fingerprint (job->model->checkpoint),
                 sizeof fingerprint))
      model = rlx_model_ref (job->model);
    else if (klass->find_model)
      model = klass->find_model (job, fingerprint);
    if (!model)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "the state was saved with another model");
  }
  if (!klass->load (job, model, state, error))
    return FALSE;
  if (decoder)
    rlx_decoder_load (decoder, state);
  return TRUE;
}

gboolean
rlx_job_load (RlxJob *job, GBytes *state, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  return rlx_job_load_with (job, job->decoder, state, error);
}

/* The stream waits while its state is copied, but not for the disk. */
static gboolean
write_file (RlxJob *job, GError **error)
{
  g_autoptr (GBytes) state = rlx_job_save (job, error);
  if (state && rlx_state_file_write (job->state_file, state, error))
    return TRUE;
  g_prefix_error (error, "state-file was not saved: ");
  return FALSE;
}

static gpointer
save_often (gpointer data)
{
  RlxJob *job = data;
  gboolean has_warned = FALSE;
  while (!g_async_queue_timeout_pop (job->stops, job->save_interval * G_TIME_SPAN_MILLISECOND)) {
    g_autoptr (GError) error = NULL;
    if (!write_file (job, &error) && !has_warned)
      rlx_job_warn (job, "%s", error->message);
    has_warned = error != NULL;
  }
  return NULL;
}

static gboolean
read_file (RlxJob *job, GError **error)
{
  g_autoptr (GMappedFile) mapped = g_mapped_file_new (job->state_path, FALSE, error);
  g_autoptr (GBytes) state = mapped ? g_mapped_file_get_bytes (mapped) : NULL;
  if (state && rlx_job_load (job, state, error))
    return TRUE;
  g_prefix_error (
      error, "state-file %s is left as it is; move it away to start afresh: ", job->state_path);
  return FALSE;
}

gboolean
rlx_job_open_state_file (RlxJob *job, GError **error)
{
  if (!job->state_path) {
    if (job->save_interval)
      rlx_job_warn (job, "save-interval does nothing without a state-file");
    return TRUE;
  }
  if (g_file_test (job->state_path, G_FILE_TEST_EXISTS) && !read_file (job, error))
    return FALSE;
  job->state_file = rlx_state_file_new (job->state_path, error);
  if (!job->state_file)
    return FALSE;
  if (!rlx_state_file_lock (job->state_file))
    rlx_job_warn (job,
                  "another element or process has state-file %s, and this one does not save while "
                  "it does; give each its own file",
                  job->state_path);
  if (job->save_interval) {
    job->stops = g_async_queue_new ();
    job->saver = g_thread_new ("rlx-saver", save_often, job);
  }
  return TRUE;
}

static void
end_saver (RlxJob *job)
{
  if (job->saver)
    g_async_queue_push (job->stops, job);
  g_clear_pointer (&job->saver, g_thread_join);
  g_clear_pointer (&job->stops, g_async_queue_unref);
}

void
rlx_job_close_state_file (RlxJob *job)
{
  end_saver (job);
  g_clear_pointer (&job->state_file, rlx_state_file_free);
}

gboolean
rlx_job_stop (RlxJob *job, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  end_saver (job);
  gboolean is_saved = job->state_file ? write_file (job, error) : TRUE;
  rlx_job_close_state_file (job);
  return is_saved;
}

void
rlx_job_class_install_saving (gpointer klass)
{
  const RlxSetting settings[] = {
    { offsetof (RlxJob, state_path),
      g_param_spec_string ("state-file", "State file",
                           "A file of the model's context and held text: read at the start if it "
                           "exists, and written at the stop",
                           NULL, RLX_SETTING) },
    { offsetof (RlxJob, save_interval),
      g_param_spec_uint ("save-interval", "Save interval",
                         "Also write state-file this often if it has changed, in milliseconds, so "
                         "that a kill loses no more; 0 for never",
                         0, G_MAXUINT, 0, RLX_SETTING) },
  };
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}
