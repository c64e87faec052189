#include "gstrlxelement.h"

GST_DEBUG_CATEGORY_STATIC (debug_category);
#define GST_CAT_DEFAULT debug_category

enum {
  PROP_DEVICE = GST_RLX_PROP_MODEL + 1,
  PROP_PRECISION,
  PROP_THREADS,
  PROP_STATS
};

/* All under the object lock. */
typedef struct {
  char *model; /* NULL for the default */
  char *device;
  RlxPrecision precision;
  guint threads;

  RlxStream *stream;
  GstStructure *last_stats; /* for an element that has stopped */
} GstRlxElementPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstRlxElement, gst_rlx_element, GST_TYPE_ELEMENT)

static GType
register_precision (void)
{
  static const GEnumValue values[] = {
    { RLX_PRECISION_AUTO, "The fastest on the device", "auto" },
    { RLX_PRECISION_F32, "32-bit weights and arithmetic", "f32" },
    { RLX_PRECISION_F16, "16-bit weights, with 32-bit sums", "f16" },
    { 0 },
  };
  return g_enum_register_static ("GstRlxPrecision", values);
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

static const char *
model_name (GstRlxElement *self)
{
  const GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (self);
  return priv->model ? priv->model : GST_RLX_ELEMENT_GET_CLASS (self)->default_model;
}

void
gst_rlx_element_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (GST_RLX_ELEMENT (object));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  switch (id) {
  case GST_RLX_PROP_MODEL:
    g_free (priv->model);
    priv->model = g_value_dup_string (value);
    break;
  case PROP_DEVICE:
    g_free (priv->device);
    priv->device = g_value_dup_string (value);
    break;
  case PROP_PRECISION:
    priv->precision = g_value_get_enum (value);
    break;
  case PROP_THREADS:
    priv->threads = g_value_get_uint (value);
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

void
gst_rlx_element_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstRlxElement *self = GST_RLX_ELEMENT (object);
  const GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (self);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  switch (id) {
  case GST_RLX_PROP_MODEL:
    g_value_set_string (value, model_name (self));
    break;
  case PROP_DEVICE:
    g_value_set_string (value, priv->device ? priv->device : "auto");
    break;
  case PROP_PRECISION:
    g_value_set_enum (value, (int) priv->precision);
    break;
  case PROP_THREADS:
    g_value_set_uint (value, priv->threads);
    break;
  case PROP_STATS:
    g_value_take_boxed (value, priv->stream ? make_stats (priv->stream)
                                            : gst_structure_copy (priv->last_stats));
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

GstFlowReturn
gst_rlx_element_fail (GstRlxElement *element, const GError *error)
{
  int code = error->domain == RLX_ERROR ? error->code : RLX_ERROR_DAMAGED;
  GQuark domain = GST_RESOURCE_ERROR;
  int reason = GST_RESOURCE_ERROR_FAILED;
  switch (code) {
  case RLX_ERROR_CANCELLED:
    return GST_FLOW_FLUSHING;
  case RLX_ERROR_NOT_FOUND:
    reason = GST_RESOURCE_ERROR_NOT_FOUND;
    break;
  case RLX_ERROR_DAMAGED:
    reason = GST_RESOURCE_ERROR_READ;
    break;
  case RLX_ERROR_UNSUPPORTED:
  case RLX_ERROR_SETTING:
    reason = GST_RESOURCE_ERROR_SETTINGS;
    break;
  case RLX_ERROR_INPUT:
    domain = GST_STREAM_ERROR;
    reason = GST_STREAM_ERROR_DECODE;
    break;
  default:
    break;
  }
  gst_element_message_full (GST_ELEMENT (element), GST_MESSAGE_ERROR, domain, reason,
                            g_strdup (error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
  return GST_FLOW_ERROR;
}

void
gst_rlx_element_set_flushing (GstRlxElement *element, gboolean flushing)
{
  const GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (element);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));
  if (priv->stream)
    rlx_stream_set_cancelled (priv->stream, flushing);
}

static gboolean
start (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (self);
  GST_OBJECT_LOCK (self);
  g_autofree char *name = g_strdup (model_name (self));
  g_autofree char *device = g_strdup (priv->device);
  RlxOptions options = { .device = device, .precision = priv->precision, .threads = priv->threads };
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GError) error = NULL;
  g_autoptr (RlxModel) model = rlx_model_open (name, &options, &error);
  RlxStream *stream = model ? GST_RLX_ELEMENT_GET_CLASS (self)->start (self, model, &error) : NULL;
  if (!stream) {
    gst_rlx_element_fail (self, error);
    return FALSE;
  }

  RlxStats stats;
  rlx_stream_get_stats (stream, &stats);
  GST_INFO_OBJECT (self, "%s runs on %s, with %s kernels in %s", name, stats.device, stats.kernels,
                   stats.precision);
  GST_OBJECT_LOCK (self);
  priv->stream = stream;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
stop (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (self);
  if (!priv->stream)
    return;
  GST_OBJECT_LOCK (self);
  gst_structure_free (priv->last_stats);
  priv->last_stats = make_stats (g_steal_pointer (&priv->stream));
  GST_OBJECT_UNLOCK (self);
  GST_INFO_OBJECT (self, "%" GST_PTR_FORMAT, priv->last_stats);
  GST_RLX_ELEMENT_GET_CLASS (self)->stop (self);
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
finalize (GObject *object)
{
  GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (GST_RLX_ELEMENT (object));
  g_free (priv->model);
  g_free (priv->device);
  gst_structure_free (priv->last_stats);
  G_OBJECT_CLASS (gst_rlx_element_parent_class)->finalize (object);
}

static void
gst_rlx_element_init (GstRlxElement *self)
{
  GstRlxElementPrivate *priv = gst_rlx_element_get_instance_private (self);
  priv->last_stats = make_stats (NULL);
}

void
gst_rlx_element_class_install_model (GstRlxElementClass *klass, const char *default_model)
{
  klass->default_model = default_model;
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), GST_RLX_PROP_MODEL,
      g_param_spec_string ("model", "Model",
                           "A folder in Hugging Face layout, a hub id that \"rlx fetch\" has "
                           "cached, or a built-in model",
                           default_model, GST_RLX_SETTING));
}

static void
gst_rlx_element_class_init (GstRlxElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GST_DEBUG_CATEGORY_INIT (debug_category, "rlx", 0, "rlx's models and devices");
  object_class->set_property = gst_rlx_element_set_property;
  object_class->get_property = gst_rlx_element_get_property;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;

  g_object_class_install_property (
      object_class, PROP_DEVICE,
      g_param_spec_string ("device", "Device",
                           "auto (a hardware GPU, else the CPU), cpu, vulkan or vulkan:N; \"rlx "
                           "devices\" lists them",
                           "auto", GST_RLX_SETTING));
  g_object_class_install_property (
      object_class, PROP_PRECISION,
      g_param_spec_enum ("precision", "Precision", "How the model's weights are held",
                         register_precision (), RLX_PRECISION_AUTO, GST_RLX_SETTING));
  g_object_class_install_property (object_class, PROP_THREADS,
                                   g_param_spec_uint ("threads", "Threads",
                                                      "Threads to use on the CPU; 0 chooses", 0,
                                                      RLX_MAX_THREADS, 0, GST_RLX_SETTING));
  g_object_class_install_property (
      object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
                          "The device, kernels, precision, steps, tokens, dispatches of the last "
                          "step, recent step times, and the model's memory in bytes",
                          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}
