/* The job that turns speech into words: its settings, its choice of a model, and its language. */
#include "base/common.h"
#include "jobs/job.h"
#include "jobs/transcribe/choice.h"
#include "jobs/transcribe/listener.h"
#include "text/language.h"

#define DEFAULT_LATENCY 8000
#define DEFAULT_CONFIDENCE 0.4
/* Beyond this, live captions are of no use, and skipping sound is the lesser harm. */
#define LONGEST_BACKLOG (12000 * RLX_MILLISECOND)

struct RlxTranscriber {
  RlxJob job;
  guint latency;
  char *language_code;
  gboolean translates;
  double least_confidence;

  RlxListener listener;
  const char *language; /* interned: what the last word was written in, or NULL */
};

typedef RlxJobClass RlxTranscriberClass;
G_DEFINE_TYPE (RlxTranscriber, rlx_transcriber, rlx_job_get_type ())

static RlxListener *
listener_of (RlxJob *job)
{
  return &((RlxTranscriber *) job)->listener;
}

static gint64
get_latency (RlxJob *job)
{
  return MAX (((RlxTranscriber *) job)->latency, RLX_LEAST_TRANSCRIPTION_LATENCY) * RLX_MILLISECOND;
}

static gboolean
open_model (RlxJob *job, const RlxSpeechWish *wish, GError **error)
{
  RlxOptions options = {
    .device = job->device, .precision = job->precision, .threads = job->threads, .transcribe = TRUE
  };
  if (job->was_given_model || rlx_job_was_set (job, "model"))
    return rlx_job_open_model (job, job->model_name, options, error);
  const char *reason = NULL;
  const char *name = rlx_choose_speech_model (wish, &options, &reason, error);
  if (!name)
    return FALSE;
  g_autofree char *message = g_strdup_printf ("chose model %s, %s", name, reason);
  g_signal_emit_by_name (job, "notice", FALSE, message);
  return rlx_job_open_model (job, name, options, error);
}

static const RlxRecognizerClass *
find_recognizer (const RlxModel *model, GError **error)
{
  RlxTask task = model->task;
  const RlxRecognizerClass *klass = task == RLX_TASK_TRANSCRIBE_PARAKEET  ? &rlx_parakeet_recognizer
                                    : task == RLX_TASK_TRANSCRIBE_WHISPER ? &rlx_whisper_recognizer
                                                                          : NULL;
  if (!rlx_model_require (model, klass ? task : RLX_TASK_TRANSCRIBE, error))
    return NULL;
  return klass ? klass : &rlx_wav2vec2_recognizer;
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxTranscriber *self = (RlxTranscriber *) job;
  g_autofree char *code = rlx_language_code (self->language_code);
  RlxSpeechWish wish = { g_intern_string (code), self->translates };
  if (!open_model (job, &wish, error))
    return FALSE;
  const RlxRecognizerClass *klass = find_recognizer (job->model, error);
  if (!klass)
    return FALSE;
  /* The default says English only to choose a model. One that knows more finds out for itself. */
  if (!rlx_job_was_set (job, "language-code"))
    wish.language = NULL;
  if (!rlx_require_speech_wish (job->model, &wish, error))
    return FALSE;

  gboolean only_english = rlx_knows_only_english (job->model);
  if (only_english && g_strcmp0 (code, "en") != 0 && (code || !rlx_job_was_set (job, "model")))
    rlx_job_warn (job,
                  "model \"%s\" knows only English; for %s, run \"rlx fetch openai/whisper-base\" "
                  "and leave \"model\" unset, or set it to a model that knows more",
                  job->model->name, self->language_code);
  self->language = only_english || self->translates ? g_intern_string ("en") : wish.language;

  rlx_listener_init (&self->listener, klass);
  RlxRecognizer *recognizer = self->listener.recognizer;
  recognizer->job = job;
  recognizer->model = job->model;
  recognizer->stream = job->stream;
  recognizer->language = wish.language;
  recognizer->translates = self->translates;
  recognizer->latency = get_latency (job) / RLX_SAMPLE_NANOSECONDS;
  recognizer->least_confidence = (float) self->least_confidence;
  return TRUE;
}

static gboolean
push_sound (RlxJob *job, const RlxSound *sound, GError **error)
{
  listener_of (job)->recognizer->may_dawdle =
      job->source != RLX_SOURCE_LIVE && !rlx_job_was_set (job, "latency");
  return rlx_listener_push (listener_of (job), sound, error);
}

static gboolean
set_backlog (RlxJob *job, gint64 backlog)
{
  listener_of (job)->is_behind = backlog > 0;
  return backlog < LONGEST_BACKLOG;
}

static gboolean
finish (RlxJob *job, G_GNUC_UNUSED gboolean more_follows, GError **error)
{
  return rlx_listener_finish (listener_of (job), error);
}

static void
reset (RlxJob *job)
{
  rlx_listener_reset (listener_of (job));
}

static RlxResult *
pop (RlxJob *job, G_GNUC_UNUSED GError **error)
{
  RlxResult *result = g_queue_pop_head (&listener_of (job)->results);
  if (result && result->label) {
    ((RlxTranscriber *) job)->language = g_intern_string (result->label);
    g_clear_pointer (&result->label, g_free);
  }
  return result;
}

static const char *
get_language (RlxJob *job)
{
  return ((RlxTranscriber *) job)->language;
}

static RlxHeld
get_held (RlxJob *job)
{
  return (RlxHeld){ rlx_listener_held (listener_of (job)), G_MAXUINT64, RLX_NO_TIME };
}

static void
finalize (GObject *object)
{
  rlx_listener_clear (&((RlxTranscriber *) object)->listener);
  G_OBJECT_CLASS (rlx_transcriber_parent_class)->finalize (object);
}

static void
rlx_transcriber_init (G_GNUC_UNUSED RlxTranscriber *self)
{
}

static void
rlx_transcriber_class_init (RlxTranscriberClass *klass)
{
  const RlxSetting settings[] = {
    rlx_model_setting (
        "Unset, the best cached model for the language is taken. Parakeet, Whisper or "
        "wav2vec2",
        RLX_DEFAULT_TRANSCRIPTION_MODEL),
    { offsetof (RlxTranscriber, latency),
      g_param_spec_uint ("latency", "Latency",
                         "The longest from a word's start to its buffer, in milliseconds; at least "
                         "1000 is used. Less makes more errors, and more work. Unset, Parakeet and "
                         "Whisper take their longest window on a source that is not live",
                         0, G_MAXUINT, DEFAULT_LATENCY, RLX_SETTING) },
    { offsetof (RlxTranscriber, language_code),
      g_param_spec_string (
          "language-code", "Language code",
          "The language that is spoken, such as de, or auto. With \"model\" unset it "
          "chooses the model. Unset, a model of many languages finds out",
          "en-US", RLX_SETTING) },
    { offsetof (RlxTranscriber, translates),
      g_param_spec_boolean ("translate", "Translate",
                            "Write English, whatever is spoken. It needs a Whisper model", FALSE,
                            RLX_SETTING) },
    { offsetof (RlxTranscriber, least_confidence),
      g_param_spec_double ("min-confidence", "Minimum confidence",
                           "A phrase that the model is less sure of gives no words. The default "
                           "keeps noise out; 0 keeps every word",
                           0, 1, DEFAULT_CONFIDENCE, RLX_SETTING) },
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->start = start;
  klass->push_sound = push_sound;
  klass->set_backlog = set_backlog;
  klass->finish = finish;
  klass->pop = pop;
  klass->get_language = get_language;
  klass->get_held = get_held;
  klass->get_latency = get_latency;
  klass->reset = reset;
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}

RlxTranscriber *
rlx_transcriber_new (RlxModel *model, guint latency, GError **error)
{
  g_return_val_if_fail (model, NULL);
  return rlx_job_start_on (g_object_new (rlx_transcriber_get_type (), "latency", latency, NULL),
                           model, error);
}
