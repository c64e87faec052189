/* The verbs that every job has. */
#include "jobs/job.h"

#include "base/common.h"
#include "files/decoder.h"

G_DEFINE_ABSTRACT_TYPE (RlxJob, rlx_job, G_TYPE_OBJECT)

static guint notice_signal;

static void
notice (gboolean is_warning, const char *message, gpointer job)
{
  g_signal_emit (job, notice_signal, 0, is_warning, message);
}

void
rlx_job_warn (RlxJob *job, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *printable = g_utf8_make_valid (message, -1);
  notice (TRUE, printable, job);
}

gboolean
rlx_job_open_model (RlxJob *job, const char *name, RlxOptions options, GError **error)
{
  options.device = job->device;
  options.precision = job->precision;
  options.threads = job->threads;
  options.notice = notice;
  options.notice_data = job;
  if (!job->model)
    job->model = rlx_model_open_cancellable (name, &options, &job->cancelled, error);
  if (!job->model)
    return FALSE;

  RLX_LOCK (&job->stream_lock);
  job->stream = rlx_stream_new (job->model->loaded);
  rlx_stream_set_cancelled (job->stream, g_atomic_int_get (&job->cancelled));
  return TRUE;
}

RlxStream *
rlx_job_open_side_stream (RlxJob *job)
{
  RLX_LOCK (&job->stream_lock);
  g_assert (!job->side_stream);
  job->side_stream = rlx_stream_new (job->model->loaded);
  rlx_stream_set_cancelled (job->side_stream, g_atomic_int_get (&job->cancelled));
  return job->side_stream;
}

void
rlx_job_close_side_stream (RlxJob *job)
{
  RLX_LOCK (&job->stream_lock);
  RlxStats stats;
  rlx_stream_get_stats (job->side_stream, &stats);
  job->side_stats.steps += stats.steps;
  job->side_stats.tokens += stats.tokens;
  g_clear_pointer (&job->side_stream, rlx_stream_free);
}

void
rlx_job_replace_model (RlxJob *job, RlxModel *model)
{
  if (g_ptr_array_find (job->old_models, job->model, NULL))
    rlx_model_unref (job->model);
  else
    g_ptr_array_add (job->old_models, job->model);
  job->model = rlx_model_ref (model);
}

void
rlx_job_set_language (RlxJob *job, const char *code)
{
  g_return_if_fail (RLX_IS_STARTED (job));
  RLX_LOCK_JOB (job);
  if (RLX_JOB_GET_CLASS (job)->set_language)
    RLX_JOB_GET_CLASS (job)->set_language (job, code);
}

const char *
rlx_job_get_language (RlxJob *job)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), NULL);
  const RlxJobClass *klass = RLX_JOB_GET_CLASS (job);
  return klass->get_language ? klass->get_language (job) : NULL;
}

gboolean
rlx_job_set_backlog (RlxJob *job, gint64 backlog)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  const RlxJobClass *klass = RLX_JOB_GET_CLASS (job);
  return klass->set_backlog ? klass->set_backlog (job, backlog) : FALSE;
}

gboolean
rlx_job_start (RlxJob *job, GError **error)
{
  g_return_val_if_fail (RLX_IS_JOB (job) && !job->stream && !job->is_started, FALSE);
  if (!rlx_decoder_set_encoding (job->decoder, job->encoding, error))
    return FALSE;
  job->is_started = RLX_JOB_GET_CLASS (job)->start (job, error);
  if (job->is_started)
    job->is_started = rlx_job_open_state_file (job, error);
  return job->is_started;
}

gpointer
rlx_job_start_on (gpointer job, RlxModel *model, GError **error)
{
  ((RlxJob *) job)->was_given_model = TRUE;
  ((RlxJob *) job)->model = rlx_model_ref (model);
  if (!rlx_job_start (job, error))
    g_clear_object (&job);
  return job;
}

gboolean
rlx_name_generates (const char *model)
{
  g_return_val_if_fail (model, FALSE);
  g_autofree char *folder = rlx_model_locate (model, NULL);
  return folder && rlx_folder_generates (folder);
}

gboolean
rlx_job_reads_sound (RlxJob *job)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  return job->model && rlx_model_reads_audio (job->model);
}

guint
rlx_job_get_dimensions (RlxJob *job)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), 0);
  const RlxJobClass *klass = RLX_JOB_GET_CLASS (job);
  return klass->get_dimensions ? klass->get_dimensions (job) : 0;
}

gboolean
rlx_job_advance (RlxJob *job, gint64 now, gint64 heard, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  RLX_LOCK_JOB (job);
  const RlxJobClass *klass = RLX_JOB_GET_CLASS (job);
  if (rlx_job_reads_sound (job))
    return rlx_job_miss_sound (job, heard, error);
  return klass->advance ? klass->advance (job, (RlxMoment){ now, heard }, error) : TRUE;
}

gboolean
rlx_job_finish (RlxJob *job, gboolean more_follows, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), FALSE);
  RLX_LOCK_JOB (job);
  rlx_mender_break (&job->mender);
  if (!more_follows && !rlx_job_end_input (job, error))
    return FALSE;
  return RLX_JOB_GET_CLASS (job)->finish (job, more_follows, error);
}

RlxResult *
rlx_job_pop (RlxJob *job, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (job), NULL);
  RLX_LOCK_JOB (job);
  return RLX_JOB_GET_CLASS (job)->pop (job, error);
}

RlxText *
rlx_job_pop_text (RlxJob *job, GError **error)
{
  g_autoptr (RlxResult) result = rlx_job_pop (job, error);
  if (!result)
    return NULL;
  return rlx_text_new (result->text ? result->text : "", result->start, result->end,
                       result->source);
}

void
rlx_job_put_back (RlxJob *job, const RlxResult *result)
{
  g_return_if_fail (RLX_IS_STARTED (job) && result);
  RLX_LOCK_JOB (job);
  if (rlx_job_can_save (job) && result->kind == RLX_RESULT_TEXT)
    RLX_JOB_GET_CLASS (job)->put_back (
        job, &(RlxText){ result->text, result->start, result->end, result->source });
}

void
rlx_job_get_held (RlxJob *job, gint64 *start, guint64 *source, gint64 *deadline)
{
  g_return_if_fail (RLX_IS_STARTED (job));
  RlxHeld held = RLX_JOB_GET_CLASS (job)->get_held (job);
  if (start)
    *start = held.start;
  if (source)
    *source = held.source;
  if (deadline)
    *deadline = held.deadline;
}

gint64
rlx_job_get_latency (RlxJob *job)
{
  g_return_val_if_fail (RLX_IS_JOB (job), 0);
  return RLX_JOB_GET_CLASS (job)->get_latency (job);
}

void
rlx_job_reset (RlxJob *job)
{
  g_return_if_fail (RLX_IS_STARTED (job));
  RLX_LOCK_JOB (job);
  rlx_mender_break (&job->mender);
  RLX_JOB_GET_CLASS (job)->reset (job);
}

void
rlx_job_flush (RlxJob *job)
{
  g_return_if_fail (RLX_IS_STARTED (job));
  RLX_LOCK_JOB (job);
  rlx_decoder_jump (job->decoder);
  job->mender = (RlxMender){ 0 };
  rlx_job_reset (job);
}

void
rlx_job_set_cancelled (RlxJob *job, gboolean cancelled)
{
  g_return_if_fail (RLX_IS_JOB (job));
  RLX_LOCK (&job->stream_lock);
  g_atomic_int_set (&job->cancelled, cancelled);
  if (job->stream)
    rlx_stream_set_cancelled (job->stream, cancelled);
  if (job->side_stream)
    rlx_stream_set_cancelled (job->side_stream, cancelled);
}

void
rlx_job_get_stats (RlxJob *job, RlxStats *stats)
{
  g_return_if_fail (RLX_IS_JOB (job) && stats);
  RLX_LOCK (&job->stream_lock);
  *stats = (RlxStats){ .device = "", .kernels = "", .precision = "" };
  if (job->stream)
    rlx_stream_get_stats (job->stream, stats);
  stats->steps += job->side_stats.steps;
  stats->tokens += job->side_stats.tokens;
}

static void
constructed (GObject *object)
{
  G_OBJECT_CLASS (rlx_job_parent_class)->constructed (object);
  rlx_job_set_defaults ((RlxJob *) object);
}

static void
dispose (GObject *object)
{
  rlx_job_close_state_file ((RlxJob *) object);
  G_OBJECT_CLASS (rlx_job_parent_class)->dispose (object);
}

static void
finalize (GObject *object)
{
  RlxJob *job = (RlxJob *) object;
  rlx_job_free_settings (job);
  g_hash_table_unref (job->set_names);
  rlx_decoder_free (job->decoder);
  rlx_decoder_free (job->unit_decoder);
  g_clear_pointer (&job->stream, rlx_stream_free);
  g_clear_pointer (&job->model, rlx_model_unref);
  g_ptr_array_unref (job->old_models);
  g_rec_mutex_clear (&job->lock);
  g_mutex_clear (&job->stream_lock);
  G_OBJECT_CLASS (rlx_job_parent_class)->finalize (object);
}

static void
rlx_job_init (RlxJob *job)
{
  job->old_models = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_model_unref);
  g_rec_mutex_init (&job->lock);
  g_mutex_init (&job->stream_lock);
  job->set_names = g_hash_table_new (g_str_hash, g_str_equal);
  job->decoder = rlx_decoder_new ();
  job->unit_decoder = rlx_decoder_new ();
}

static void
rlx_job_class_init (RlxJobClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = constructed;
  G_OBJECT_CLASS (klass)->dispose = dispose;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  rlx_job_class_install_common (klass);
  notice_signal = g_signal_new ("notice", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 2, G_TYPE_BOOLEAN, G_TYPE_STRING);
}
