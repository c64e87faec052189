#include "gstrlxelement.h"

/* A state change waits this long for the job. That is time enough for a small model, and to find a
 * wrong setting or a missing file. A longer load goes on beside it, so that it can be stopped. */
#define PATIENCE (500 * G_TIME_SPAN_MILLISECOND)

enum {
  PROP_STATS = 1,
  PROP_SETTING
};

typedef enum {
  STOPPED,
  WAITING, /* for the loader to take the job lock */
  LOADING,
  STARTED,
  STOPPING
} Phase;

typedef struct {
  GRecMutex job_lock;
  GThread *loader; /* under the state lock */
  int first_input;
  gint has_live_changes; /* atomic */

  /* Under the object lock. The job changes under both locks. */
  GHashTable *settings;
  Phase phase;
  GCond phase_changed;
  RlxJob *job, *starting_job;
  GstClockTime latency;
  GstStructure *last_stats; /* for an element that has stopped */
  gboolean is_flushing;
} GstRlxElementPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxElement, gst_rlx_element, GST_TYPE_ELEMENT)

static GstRlxElementPrivate *
private_of (gpointer element)
{
  return gst_rlx_element_get_instance_private (element);
}

static GstStructure *
make_stats (RlxJob *job)
{
  RlxStats stats = { .device = "", .kernels = "", .precision = "" };
  if (job)
    rlx_job_get_stats (job, &stats);
  /* clang-format off */
  return gst_structure_new ("rlx-stats",
      "device", G_TYPE_STRING, stats.device,
      "kernels", G_TYPE_STRING, stats.kernels,
      "precision", G_TYPE_STRING, stats.precision,
      "steps", G_TYPE_UINT64, stats.steps,
      "tokens", G_TYPE_UINT64, stats.tokens,
      "dispatches", G_TYPE_UINT, stats.dispatches,
      "step-p50-ms", G_TYPE_DOUBLE, stats.step_p50_ms,
      "step-p99-ms", G_TYPE_DOUBLE, stats.step_p99_ms,
      "memory", G_TYPE_UINT64, stats.memory,
      NULL);
  /* clang-format on */
}

static void
set_property (GObject *object, G_GNUC_UNUSED guint id, const GValue *value, GParamSpec *spec)
{
  GstRlxElementPrivate *priv = private_of (object);
  GST_OBJECT_LOCK (object);
  gboolean changes = gst_rlx_settings_set (priv->settings, spec, value) && priv->phase != STOPPED;
  GST_OBJECT_UNLOCK (object);
  if (changes && spec->flags & RLX_PARAM_LIVE)
    g_atomic_int_set (&priv->has_live_changes, TRUE);
  else if (changes)
    GST_ELEMENT_WARNING (
        object, RESOURCE, SETTINGS,
        ("the new %s takes effect when the element next starts; set it before PAUSED", spec->name),
        (NULL));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  const GstRlxElementPrivate *priv = private_of (object);
  if (id == PROP_STATS && gst_rlx_element_is_loading (object)) {
    GST_RLX_LOCK_JOB (object);
  }
  GST_RLX_LOCK_OBJECT (object);
  if (id == PROP_STATS)
    g_value_take_boxed (value,
                        priv->job ? make_stats (priv->job) : gst_structure_copy (priv->last_stats));
  else
    g_value_copy (gst_rlx_settings_get (priv->settings, spec), value);
}

void
gst_rlx_element_class_add_setting (gpointer klass, GParamSpec *spec)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  g_object_class_install_property (klass, PROP_SETTING, spec);
}

/* Caps set "input". Every job inherits the settings of a device, which only a model needs. */
static gboolean
is_for_users (GObjectClass *job_class, const GParamSpec *spec)
{
  if (spec->owner_type == rlx_job_get_type ())
    return g_object_class_find_property (job_class, "model") != NULL;
  return !g_str_equal (spec->name, "input");
}

void
gst_rlx_element_class_add_job (gpointer klass, GType job_type)
{
  guint count = 0;
  g_autoptr (GTypeClass) job_class = g_type_class_ref (job_type);
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_CLASS (job_class), &count);
  if (!GST_RLX_ELEMENT_CLASS (klass)->job_type)
    GST_RLX_ELEMENT_CLASS (klass)->job_type = job_type;
  for (guint i = 0; i < count; i++)
    if (!g_object_class_find_property (klass, specs[i]->name)
        && is_for_users (G_OBJECT_CLASS (job_class), specs[i]))
      gst_rlx_element_class_add_setting (klass, gst_rlx_setting_mirror (specs[i]));
}

gboolean
gst_rlx_element_was_set (gpointer element, const char *setting)
{
  GST_RLX_LOCK_OBJECT (element);
  return g_hash_table_contains (private_of (element)->settings, setting);
}

static void
post (gpointer element, GstMessageType type, const GError *error)
{
  static const int reasons[] = {
    [RLX_ERROR_NOT_FOUND] = GST_RESOURCE_ERROR_NOT_FOUND,
    [RLX_ERROR_DAMAGED] = GST_RESOURCE_ERROR_READ,
    [RLX_ERROR_UNSUPPORTED] = GST_RESOURCE_ERROR_SETTINGS,
    [RLX_ERROR_DEVICE] = GST_RESOURCE_ERROR_FAILED,
    [RLX_ERROR_SETTING] = GST_RESOURCE_ERROR_SETTINGS,
    [RLX_ERROR_INPUT] = GST_STREAM_ERROR_DECODE,
    [RLX_ERROR_CANCELLED] = GST_RESOURCE_ERROR_FAILED,
  };
  g_return_if_fail (error);
  GQuark domain =
      g_error_matches (error, RLX_ERROR, RLX_ERROR_INPUT) ? GST_STREAM_ERROR : GST_RESOURCE_ERROR;
  int reason = error->domain == RLX_ERROR ? reasons[error->code]
               : g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_ROFS)
                   ? GST_RESOURCE_ERROR_OPEN_WRITE
                   : GST_RESOURCE_ERROR_READ;
  gst_element_message_full (GST_ELEMENT (element), type, domain, reason,
                            g_utf8_make_valid (error->message, -1), NULL, __FILE__, GST_FUNCTION,
                            __LINE__);
}

GstFlowReturn
gst_rlx_element_fail (gpointer element, const GError *error)
{
  if (g_error_matches (error, RLX_ERROR, RLX_ERROR_CANCELLED))
    return GST_FLOW_FLUSHING;
  post (element, GST_MESSAGE_ERROR, error);
  return GST_FLOW_ERROR;
}

void
gst_rlx_element_warn (gpointer element, const GError *error)
{
  post (element, GST_MESSAGE_WARNING, error);
}

static void
take_notice (G_GNUC_UNUSED RlxJob *job, gboolean is_warning, const char *message, gpointer element)
{
  if (is_warning)
    GST_ELEMENT_WARNING (element, RESOURCE, FAILED, ("%s", message), (NULL));
  GST_RLX_LOG (INFO, element, "%s", message);
}

GRecMutexLocker *
gst_rlx_element_lock_job (gpointer element)
{
  GstRlxElementPrivate *priv = private_of (element);
  GRecMutexLocker *locker = g_rec_mutex_locker_new (&priv->job_lock);
  if (priv->job && g_atomic_int_compare_and_exchange (&priv->has_live_changes, TRUE, FALSE)) {
    GST_RLX_LOCK_OBJECT (element);
    gst_rlx_settings_apply (priv->settings, priv->job, TRUE);
  }
  return locker;
}

RlxJob *
gst_rlx_element_get_job (gpointer element)
{
  return private_of (element)->job;
}

static gboolean
takes_either (GType job_type)
{
  return g_type_is_a (job_type, rlx_embedder_get_type ());
}

RlxJob *
gst_rlx_element_new_job (gpointer element, GType type, int input)
{
  RlxJob *job = g_object_new (type, NULL);
  g_signal_connect (job, "notice", G_CALLBACK (take_notice), element);
  if (input != GST_RLX_ANY_INPUT && takes_either (type))
    g_object_set (job, "input", input, NULL);
  GST_RLX_LOCK_OBJECT (element);
  gst_rlx_settings_apply (private_of (element)->settings, job, FALSE);
  return job;
}

/* A stop of the element interrupts this. */
static gboolean
load_job (gpointer element, RlxJob *job, GError **error)
{
  const GstRlxElementClass *klass = GST_RLX_ELEMENT_GET_CLASS (element);
  GstRlxElementPrivate *priv = private_of (element);
  GST_OBJECT_LOCK (element);
  priv->starting_job = job;
  rlx_job_set_cancelled (job, priv->phase == STOPPING);
  GST_OBJECT_UNLOCK (element);
  gboolean is_loaded = rlx_job_start (job, error);
  if (is_loaded && klass->open)
    is_loaded = klass->open (element, job, error);
  GST_RLX_LOCK_OBJECT (element);
  priv->starting_job = NULL;
  return is_loaded;
}

void
gst_rlx_element_update_latency (gpointer element)
{
  GstRlxElementPrivate *priv = private_of (element);
  GstClockTime latency = rlx_job_get_latency (priv->job);
  GST_OBJECT_LOCK (element);
  gboolean has_risen = latency > priv->latency;
  priv->latency = latency;
  GST_OBJECT_UNLOCK (element);
  if (has_risen && !g_type_is_a (G_OBJECT_TYPE (priv->job), rlx_matcher_get_type ()))
    gst_element_post_message (element, gst_message_new_latency (element));
}

/* Takes the job, which may be NULL. */
static void
set_job (gpointer element, RlxJob *job)
{
  GstRlxElementPrivate *priv = private_of (element);
  g_autoptr (RlxJob) old = priv->job;
  GstStructure *stats = job || old ? make_stats (job ? job : old) : NULL;
  if (stats)
    GST_RLX_LOG (INFO, element, "%" GST_PTR_FORMAT, stats);
  GST_RLX_LOCK_OBJECT (element);
  if (stats)
    gst_structure_take (&priv->last_stats, stats);
  priv->job = job;
  if (job)
    rlx_job_set_cancelled (job, priv->is_flushing);
}

static gboolean
open_job (gpointer element, int input, GError **error)
{
  const GstRlxElementClass *klass = GST_RLX_ELEMENT_GET_CLASS (element);
  g_autoptr (RlxJob) job = klass->choose_job
                               ? klass->choose_job (element, input, error)
                               : gst_rlx_element_new_job (element, klass->job_type, input);
  if (!job)
    return FALSE;
  if (!load_job (element, job, error))
    return FALSE;
  set_job (element, g_steal_pointer (&job));
  gst_rlx_element_update_latency (element);
  return TRUE;
}

gboolean
gst_rlx_element_prepare (gpointer element, RlxInput input, GError **error)
{
  RlxJob *job = private_of (element)->job;
  if (rlx_job_reads_sound (job) == (input == RLX_INPUT_SOUND))
    return TRUE;
  if (takes_either (G_OBJECT_TYPE (job)))
    return open_job (element, input, error);
  g_set_error_literal (
      error, RLX_ERROR, RLX_ERROR_INPUT,
      "the input is not raw audio; put \"decodebin ! audioconvert ! audioresample\" before this");
  return FALSE;
}

/* What upstream will send, if its caps say. */
static int
find_input (gpointer element)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstCaps) accepted = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) offered = gst_pad_peer_query_caps (pad, accepted);
  guint sounds = 0, count = gst_caps_get_size (offered);
  for (guint i = 0; i < count; i++)
    sounds += gst_structure_has_name (gst_caps_get_structure (offered, i), "audio/x-raw");
  if (!count || (sounds && sounds < count))
    return GST_RLX_ANY_INPUT;
  return sounds ? RLX_INPUT_SOUND : RLX_INPUT_TEXT;
}

static GstClockTime
latency_as_set (gpointer element, int input)
{
  g_autoptr (RlxJob) job =
      gst_rlx_element_new_job (element, GST_RLX_ELEMENT_GET_CLASS (element)->job_type, input);
  return rlx_job_get_latency (job);
}

GstClockTime
gst_rlx_element_get_latency (gpointer element)
{
  {
    GST_RLX_LOCK_OBJECT (element);
    if (private_of (element)->phase != STOPPED)
      return private_of (element)->latency;
  }
  return latency_as_set (element, find_input (element));
}

void
gst_rlx_element_set_flushing (gpointer element, gboolean flushing)
{
  GstRlxElementPrivate *priv = private_of (element);
  GST_RLX_LOCK_OBJECT (element);
  priv->is_flushing = flushing || priv->phase == STOPPING;
  if (priv->job)
    rlx_job_set_cancelled (priv->job, priv->is_flushing);
}

gboolean
gst_rlx_element_is_loading (gpointer element)
{
  GST_RLX_LOCK_OBJECT (element);
  return private_of (element)->phase == LOADING;
}

static void
set_phase (gpointer element, Phase phase)
{
  GstRlxElementPrivate *priv = private_of (element);
  GST_RLX_LOCK_OBJECT (element);
  if (priv->phase != STOPPING || phase == STOPPED)
    priv->phase = phase;
  if (priv->starting_job && phase == STOPPING)
    rlx_job_set_cancelled (priv->starting_job, TRUE);
  g_cond_broadcast (&priv->phase_changed);
}

/* If upstream may send either kind, a job for one of them is enough until the input comes. */
static gpointer
load (gpointer element)
{
  g_autoptr (GError) error = NULL;
  int input = private_of (element)->first_input;
  GST_RLX_LOCK_JOB (element);
  set_phase (element, LOADING);
  gboolean has_job = open_job (element, input, &error);
  if (!has_job && input == GST_RLX_ANY_INPUT)
    has_job = open_job (element, RLX_INPUT_SOUND, NULL);
  if (!has_job)
    gst_rlx_element_fail (element, error);
  set_phase (element, STARTED);
  return NULL;
}

static gboolean
start (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = private_of (self);
  priv->first_input = takes_either (GST_RLX_ELEMENT_GET_CLASS (self)->job_type) ? find_input (self)
                                                                                : RLX_INPUT_TEXT;
  GstClockTime latency = latency_as_set (self, priv->first_input);
  gint64 end = g_get_monotonic_time () + PATIENCE;

  GST_RLX_LOCK_OBJECT (self);
  priv->phase = WAITING;
  priv->is_flushing = FALSE;
  priv->latency = latency;
  priv->loader = g_thread_new ("rlx-loader", load, self);
  while (priv->phase == WAITING)
    g_cond_wait (&priv->phase_changed, GST_OBJECT_GET_LOCK (self));
  while (priv->phase == LOADING)
    if (!g_cond_wait_until (&priv->phase_changed, GST_OBJECT_GET_LOCK (self), end))
      return TRUE;
  return priv->job != NULL;
}

static void
stop (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = private_of (self);
  set_phase (self, STOPPING);
  g_clear_pointer (&priv->loader, g_thread_join);
  g_autoptr (GError) error = NULL;
  if (priv->job && !rlx_job_stop (priv->job, &error))
    GST_ELEMENT_ERROR (self, RESOURCE, WRITE, ("%s", error->message), (NULL));
  GST_RLX_LOCK_JOB (self);
  set_job (self, NULL);
  set_phase (self, STOPPED);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstRlxElement *self = GST_RLX_ELEMENT (element);
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    set_phase (self, STOPPING);
    gst_rlx_element_set_flushing (self, TRUE);
  }
  if (transition != GST_STATE_CHANGE_READY_TO_PAUSED || start (self))
    result = GST_ELEMENT_CLASS (gst_rlx_element_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY
      || (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
    stop (self);
  return result;
}

static void
finalize (GObject *object)
{
  GstRlxElementPrivate *priv = private_of (object);
  g_rec_mutex_clear (&priv->job_lock);
  g_cond_clear (&priv->phase_changed);
  g_hash_table_unref (priv->settings);
  gst_structure_free (priv->last_stats);
  G_OBJECT_CLASS (gst_rlx_element_parent_class)->finalize (object);
}

static void
gst_rlx_element_init (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = private_of (self);
  g_rec_mutex_init (&priv->job_lock);
  g_cond_init (&priv->phase_changed);
  priv->settings = gst_rlx_settings_new ();
  priv->last_stats = make_stats (NULL);
}

static void
gst_rlx_element_class_init (GstRlxElementClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
                          "The device, kernels, precision, steps, tokens, dispatches of the last "
                          "step, recent step times, and the model's memory in bytes",
                          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}
