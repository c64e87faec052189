#include "gstrlxelement.h"

enum {
  PROP_STATS = 1,
  PROP_FIRST_SETTING = 100
};

typedef struct {
  GRecMutex job_lock;

  /* Under the object lock. */
  GHashTable *settings; /* name -> GValue, of those that were set */
  RlxStream *stream;
  GstStructure *last_stats; /* for an element that has stopped */
  gboolean is_flushing;

  gboolean is_started; /* under the state lock */
} GstRlxElementPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxElement, gst_rlx_element, GST_TYPE_ELEMENT)

static GstRlxElementPrivate *
private_of (gpointer element)
{
  return gst_rlx_element_get_instance_private (element);
}

GType
gst_rlx_enum (const char *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);
  return type ? type : g_enum_register_static (name, values);
}

static GstStructure *
make_stats (RlxStream *stream)
{
  RlxStats stats = { .device = "", .kernels = "", .precision = "" };
  if (stream)
    rlx_stream_get_stats (stream, &stats);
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
  GValue *copy = g_value_init (g_new0 (GValue, 1), spec->value_type);
  g_value_copy (value, copy);
  GST_RLX_LOCK_OBJECT (object);
  g_hash_table_insert (private_of (object)->settings, (gpointer) spec->name, copy);
  if (G_VALUE_HOLDS_STRING (value) && !g_value_get_string (value))
    g_hash_table_remove (private_of (object)->settings, spec->name);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  const GstRlxElementPrivate *priv = private_of (object);
  GST_RLX_LOCK_OBJECT (object);
  const GValue *setting = g_hash_table_lookup (priv->settings, spec->name);
  if (id == PROP_STATS)
    g_value_take_boxed (value, priv->stream ? make_stats (priv->stream)
                                            : gst_structure_copy (priv->last_stats));
  else
    g_value_copy (setting ? setting : g_param_spec_get_default_value (spec), value);
}

void
gst_rlx_element_class_install_settings (gpointer klass, GParamSpec **specs, guint count)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  for (guint i = 0; i < count; i++)
    g_object_class_install_property (klass, PROP_FIRST_SETTING + i, specs[i]);
}

GParamSpec *
gst_rlx_model_spec (const char *kind, const char *default_model)
{
  g_autofree char *blurb = g_strconcat (
      kind, ": a folder in Hugging Face layout, or a hub id that \"rlx fetch\" has cached", NULL);
  return g_param_spec_string ("model", "Model", g_intern_string (blurb), default_model,
                              GST_RLX_SETTING);
}

gboolean
gst_rlx_element_was_set (GstRlxElement *element, const char *setting)
{
  GST_RLX_LOCK_OBJECT (element);
  return g_hash_table_contains (private_of (element)->settings, setting);
}

GRecMutexLocker *
gst_rlx_element_lock_job (GstRlxElement *element)
{
  return g_rec_mutex_locker_new (&private_of (element)->job_lock);
}

static void
take_notice (gboolean is_warning, const char *message, gpointer element)
{
  if (is_warning)
    GST_ELEMENT_WARNING (element, RESOURCE, FAILED, ("%s", message), (NULL));
  GST_RLX_LOG (INFO, element, "%s", message);
}

RlxModel *
gst_rlx_element_open_model (GstRlxElement *element, const char *fallback, RlxOptions options,
                            GError **error)
{
  g_autofree char *name = NULL;
  g_autofree char *device = NULL;
  g_object_get (element, "model", &name, "device", &device, "precision", &options.precision,
                "threads", &options.threads, NULL);
  options.device = device;
  options.notice = take_notice;
  options.notice_data = element;
  return rlx_model_open (fallback && !gst_rlx_element_was_set (element, "model") ? fallback : name,
                         &options, error);
}

void
gst_rlx_element_set_stream (GstRlxElement *element, RlxStream *stream)
{
  GstRlxElementPrivate *priv = private_of (element);
  GstStructure *stats = NULL;
  GST_OBJECT_LOCK (element);
  if (stream || priv->stream) {
    gst_structure_free (priv->last_stats);
    stats = priv->last_stats = make_stats (stream ? stream : priv->stream);
  }
  priv->stream = stream;
  if (stream)
    rlx_stream_set_cancelled (stream, priv->is_flushing);
  GST_OBJECT_UNLOCK (element);
  if (stats)
    GST_RLX_LOG (INFO, element, "%" GST_PTR_FORMAT, stats);
}

void
gst_rlx_element_set_flushing (GstRlxElement *element, gboolean flushing)
{
  GstRlxElementPrivate *priv = private_of (element);
  GST_RLX_LOCK_OBJECT (element);
  priv->is_flushing = flushing;
  if (priv->stream)
    rlx_stream_set_cancelled (priv->stream, flushing);
}

static void
post (GstRlxElement *element, GstMessageType type, const GError *error)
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
  GQuark domain =
      g_error_matches (error, RLX_ERROR, RLX_ERROR_INPUT) ? GST_STREAM_ERROR : GST_RESOURCE_ERROR;
  int reason = error->domain == RLX_ERROR            ? reasons[error->code]
               : error->domain == GST_RESOURCE_ERROR ? error->code
                                                     : GST_RESOURCE_ERROR_READ;
  gst_element_message_full (GST_ELEMENT (element), type, domain, reason,
                            g_utf8_make_valid (error->message, -1), NULL, __FILE__, GST_FUNCTION,
                            __LINE__);
}

GstFlowReturn
gst_rlx_element_fail (GstRlxElement *element, const GError *error)
{
  if (g_error_matches (error, RLX_ERROR, RLX_ERROR_CANCELLED))
    return GST_FLOW_FLUSHING;
  post (element, GST_MESSAGE_ERROR, error);
  return GST_FLOW_ERROR;
}

void
gst_rlx_element_warn (GstRlxElement *element, const GError *error)
{
  post (element, GST_MESSAGE_WARNING, error);
}

static gboolean
start (GstRlxElement *self)
{
  g_autoptr (GError) error = NULL;
  GST_RLX_LOCK_JOB (self);
  gst_rlx_element_set_flushing (self, FALSE);
  private_of (self)->is_started = GST_RLX_ELEMENT_GET_CLASS (self)->start (self, &error);
  if (error)
    gst_rlx_element_fail (self, error);
  return !error;
}

static void
stop (GstRlxElement *self)
{
  GST_RLX_LOCK_JOB (self);
  gst_rlx_element_set_stream (self, NULL);
  if (private_of (self)->is_started)
    GST_RLX_ELEMENT_GET_CLASS (self)->stop (self);
  private_of (self)->is_started = FALSE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstRlxElement *self = GST_RLX_ELEMENT (element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start (self))
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_rlx_element_set_flushing (self, TRUE);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_rlx_element_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY
      || (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
    stop (self);
  return result;
}

static void
free_value (gpointer value)
{
  g_value_unset (value);
  g_free (value);
}

static void
finalize (GObject *object)
{
  GstRlxElementPrivate *priv = private_of (object);
  g_rec_mutex_clear (&priv->job_lock);
  g_hash_table_unref (priv->settings);
  gst_structure_free (priv->last_stats);
  G_OBJECT_CLASS (gst_rlx_element_parent_class)->finalize (object);
}

static void
gst_rlx_element_init (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = private_of (self);
  g_rec_mutex_init (&priv->job_lock);
  priv->settings = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_value);
  priv->last_stats = make_stats (NULL);
}

static void
gst_rlx_element_class_init (GstRlxElementClass *klass)
{
  static const GEnumValue precisions[] = {
    { RLX_PRECISION_AUTO, "The fastest on the device that keeps the model's answers", "auto" },
    { RLX_PRECISION_F32, "32-bit weights and arithmetic", "f32" },
    { RLX_PRECISION_F16, "16-bit weights, with 32-bit sums", "f16" },
    { RLX_PRECISION_INT8, "8-bit weights and inputs, with exact sums", "int8" },
    { 0 },
  };
  GParamSpec *settings[] = {
    g_param_spec_string ("device", "Device",
                         "auto (a GPU that is likely faster, else the CPU), cpu, vulkan or "
                         "vulkan:N; \"rlx devices\" lists them",
                         "auto", GST_RLX_SETTING),
    g_param_spec_enum ("precision", "Precision", "How the model's weights are held",
                       gst_rlx_enum ("GstRlxPrecision", precisions), RLX_PRECISION_AUTO,
                       GST_RLX_SETTING),
    g_param_spec_uint ("threads", "Threads", "Threads to use on the CPU; 0 chooses", 0,
                       RLX_MAX_THREADS, 0, GST_RLX_SETTING),
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_rlx_element_class_install_settings (klass, settings, G_N_ELEMENTS (settings));
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
                          "The device, kernels, precision, steps, tokens, dispatches of the last "
                          "step, recent step times, and the model's memory in bytes",
                          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}
