/* What a kind of job builds on. job.c has the verbs, settings.c the properties, saving.c the
 * state, and input.c what comes before a job sees its text or sound. */
#pragma once

#include "audio/mender.h"
#include "files/state-file.h"
#include "rlx-job.h"
#include "runtime/model.h"
#include "text/runs.h"

struct RlxJob {
  GObject parent;

  /* Settings */
  char *model_name, *device, *encoding, *state_path;
  gboolean keeps_markup; /* the job then reads a unit's markup itself */
  RlxPrecision precision;
  guint threads, save_interval;
  GHashTable *set_names; /* of the properties that were set */

  gboolean is_started;
  gboolean was_given_model; /* by one of rlx.h's constructors */
  RlxModel *model;          /* NULL for a job that runs none */
  GPtrArray *old_models;    /* whose strings may be in statistics that were read */
  GMutex stream_lock;       /* for the next four, which other threads use */
  RlxStream *stream;
  RlxStream *side_stream; /* NULL unless one is open */
  RlxStats side_stats;    /* only the steps and tokens, of those that were closed */
  gint cancelled;         /* atomic */

  RlxSource source;
  RlxTextFormat format;
  RlxDecoder *decoder, *unit_decoder;
  RlxMender mender;
  gboolean has_warned; /* of this stream's input */

  RlxStateFile *state_file;
  GThread *saver;
  GAsyncQueue *stops; /* for that thread */
  GRecMutex lock;     /* keeps that thread from what it saves while that changes */
};

/* Each function means what the public one of its name does. Text is valid UTF-8 by now. */
typedef struct {
  GObjectClass parent_class;

  gboolean (*start) (RlxJob *job, GError **error);
  gboolean (*push_text) (RlxJob *job, const char *text, GError **error);
  gboolean (*push_unit) (RlxJob *job, const RlxText *unit, GError **error);
  gboolean (*push_sound) (RlxJob *job, const RlxSound *sound, GError **error);
  gboolean (*advance) (RlxJob *job, RlxMoment moment, GError **error); /* optional; for text */
  gboolean (*finish) (RlxJob *job, gboolean more_follows, GError **error);
  RlxResult *(*pop) (RlxJob *job, GError **error);
  RlxHeld (*get_held) (RlxJob *job);
  gint64 (*get_latency) (RlxJob *job);
  void (*reset) (RlxJob *job);
  guint (*get_dimensions) (RlxJob *job);                 /* optional */
  void (*set_language) (RlxJob *job, const char *code);  /* optional */
  const char *(*get_language) (RlxJob *job);             /* optional */
  gboolean (*set_backlog) (RlxJob *job, gint64 backlog); /* optional */

  /* For a job that can be saved. */
  void (*put_back) (RlxJob *job, const RlxText *text);
  gboolean (*save) (RlxJob *job, GVariantDict *state, GError **error);
  /* The model is the one that saved the state, or NULL if either job runs none. */
  gboolean (*load) (RlxJob *job, RlxModel *model, GVariant *state, GError **error);
  /* Optional: another model that the job would change to for a state. */
  RlxModel *(*find_model) (RlxJob *job, const guint8 *fingerprint);
} RlxJobClass;

#define RLX_IS_JOB(job) G_TYPE_CHECK_INSTANCE_TYPE (job, rlx_job_get_type ())
#define RLX_IS_STARTED(job) (RLX_IS_JOB (job) && ((RlxJob *) (job))->is_started)
#define RLX_LOCK_JOB(job)                                                                          \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) job_locker = g_rec_mutex_locker_new (&(job)->lock)
#define RLX_JOB_GET_CLASS(job) ((RlxJobClass *) G_OBJECT_GET_CLASS (job))

/* Opens a model on the job's device, and gives the job a stream. A job that was given its model
 * keeps that. */
gboolean rlx_job_open_model (RlxJob *job, const char *name, RlxOptions options, GError **error);
/* For rlx.h's constructors: starts a new job on an open model. It is freed if that fails. */
gpointer rlx_job_start_on (gpointer job, RlxModel *model, GError **error);
/* For a job whose stream has been moved to this model. */
void rlx_job_replace_model (RlxJob *job, RlxModel *model);
/* For work that must leave the state of the job's stream alone: a second stream, which is cancelled
 * and counted with the first. One is open at a time, as each holds memory on the device. */
RlxStream *rlx_job_open_side_stream (RlxJob *job);
void rlx_job_close_side_stream (RlxJob *job);
void rlx_job_warn (RlxJob *job, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* rlx.h's forms of the verbs, whose caller has the decoder, and cuts sound at its gaps. */
gboolean rlx_job_push_utf8 (RlxJob *job, const char *text, GError **error);
gboolean rlx_job_push_utf8_unit (RlxJob *job, const RlxText *unit, GError **error);
gboolean rlx_job_push_unbroken_sound (RlxJob *job, const RlxSound *sound, GError **error);
RlxText *rlx_job_pop_text (RlxJob *job, GError **error);
GBytes *rlx_job_save_with (RlxJob *job, const RlxDecoder *decoder, GError **error);
gboolean rlx_job_load_with (RlxJob *job, RlxDecoder *decoder, GBytes *bytes, GError **error);

/* Takes the text, which may be NULL, as the result then is. */
RlxResult *rlx_result_from_text (RlxResultKind kind, RlxText *text);

/* Settings. A property is a field of the job's structure, which holds its default until it is set.
 * A string that is NULL or empty is unset, unless it has RLX_PARAM_MAY_BE_EMPTY. */

#define RLX_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)
#define RLX_LIVE_SETTING (RLX_SETTING | RLX_PARAM_LIVE)
#define RLX_PARAM_MAY_BE_EMPTY (RLX_PARAM_LIVE << 1)

typedef struct {
  gsize offset;
  GParamSpec *spec;
} RlxSetting;

void rlx_job_class_install (gpointer klass, const RlxSetting *settings, guint count);
void rlx_job_class_install_common (gpointer klass);
void rlx_job_class_install_saving (gpointer klass);
RlxSetting rlx_model_setting (const char *kind, const char *default_model);
RlxSetting rlx_encoding_setting (void);
RlxSetting rlx_separator_setting (gsize offset);
/* Registers the type on first use. Types have the names that the elements released. */
GType rlx_enum_type (const char *name, const GEnumValue *values);

gboolean rlx_job_was_set (gpointer job, const char *name);
/* Both go through all of the job's properties. */
void rlx_job_set_defaults (RlxJob *job);
void rlx_job_free_settings (RlxJob *job);

/* Input */

/* At the end of a stream: gives the job what the decoder still holds, and warns if all was silent.
 */
gboolean rlx_job_end_input (RlxJob *job, GError **error);
/* No sound came up to this time. */
gboolean rlx_job_miss_sound (RlxJob *job, gint64 time, GError **error);

/* Saving */

gboolean rlx_job_open_state_file (RlxJob *job, GError **error);
/* It is not written. */
void rlx_job_close_state_file (RlxJob *job);
