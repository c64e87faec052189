/* rlxrwkv: turns a transcript's bare words into punctuated, cased text.
 *
 *   gst-launch-1.0 -q filesrc location=words.txt ! rlxrwkv ! fdsink
 *   gst-launch-1.0 filesrc location=in.srt ! subparse ! rlxrwkv ! srtenc ! filesink
 * location=out.srt
 *
 * A recurrent model reads each word once; its state stays on the device from buffer to buffer.
 * Only marks and letter case change. A word is held until "lookahead" more have come, or the text
 * ends. Each timed buffer comes out as one buffer, with its times and metas. A byte stream comes
 * out with its own white space.
 */
#include "gstrlxrwkv.h"

enum {
  PROP_TASK = GST_RLX_PROP_FIRST,
  PROP_LOOKAHEAD
};

typedef enum {
  TASK_AUTO,
  TASK_PUNCTUATE
} Task;

#define MOST_LOOKAHEAD 64

struct _GstRlxRwkv {
  GstRlxText parent;

  /* Under the object lock. */
  Task task;
  guint lookahead;

  /* The streaming thread's. */
  RlxPunctuator *punctuator;
  GQueue held; /* the buffers whose text is not yet final, and the events that came after them */
};

G_DEFINE_TYPE (GstRlxRwkv, gst_rlx_rwkv, gst_rlx_text_get_type ())

static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("text/x-raw, format = (string) utf8"));

static GType
register_task (void)
{
  static const GEnumValue values[] = {
    { TASK_AUTO, "What the model is made for", "auto" },
    { TASK_PUNCTUATE, "Restore marks and capitals", "punctuate" },
    { 0 },
  };
  return g_enum_register_static ("GstRlxTask", values);
}

/* Pushes what has become final, or reports why nothing has. A branch that is not linked, or has
 * ended, is no reason to let text pile up. */
static GstFlowReturn
push_final (GstRlxRwkv *self, const GError *error)
{
  GstRlxText *element = GST_RLX_TEXT (self);
  GstFlowReturn flow = GST_FLOW_OK;
  if (error)
    return gst_rlx_element_fail (GST_RLX_ELEMENT (self), error);

  for (char *text = NULL; (text = rlx_punctuator_pop (self->punctuator));) {
    g_autoptr (GstBuffer) origin = g_queue_pop_head (&self->held);
    GstFlowReturn pushed = gst_rlx_text_push (element, text, origin);
    flow = MIN (flow, pushed);
    while (self->held.length && GST_IS_EVENT (g_queue_peek_head (&self->held)))
      gst_rlx_text_push_event (element, g_queue_pop_head (&self->held));
  }
  return flow;
}

static GstFlowReturn
unit (GstRlxText *element, const char *text, GstBuffer *buffer)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_autoptr (GError) error = NULL;
  g_queue_push_tail (&self->held, gst_buffer_ref (buffer));
  rlx_punctuator_push_unit (self->punctuator, text, &error);
  return push_final (self, error);
}

static GstFlowReturn
running_text (GstRlxText *element, const char *text)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_autoptr (GError) error = NULL;
  rlx_punctuator_push (self->punctuator, text, &error);
  return push_final (self, error);
}

static GstFlowReturn
drain (GstRlxText *element)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_autoptr (GError) error = NULL;
  rlx_punctuator_finish (self->punctuator, &error);
  return push_final (self, error);
}

static gboolean
queue_event (GstRlxText *element, GstEvent *event)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  if (!self->held.length)
    return gst_rlx_text_push_event (element, event);
  g_queue_push_tail (&self->held, event);
  return TRUE;
}

static void
flush (GstRlxText *element)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_queue_clear_full (&self->held, (GDestroyNotify) gst_mini_object_unref);
  rlx_punctuator_reset (self->punctuator);
}

static RlxStream *
start (GstRlxElement *element, RlxModel *model, GError **error)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  GST_OBJECT_LOCK (self);
  guint lookahead = self->lookahead;
  GST_OBJECT_UNLOCK (self);
  self->punctuator = rlx_punctuator_new (model, lookahead, error);
  return self->punctuator ? rlx_punctuator_get_stream (self->punctuator) : NULL;
}

static void
stop (GstRlxElement *element)
{
  flush (GST_RLX_TEXT (element));
  g_clear_pointer (&GST_RLX_RWKV (element)->punctuator, rlx_punctuator_free);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstRlxRwkv *self = GST_RLX_RWKV (object);
  if (id == GST_RLX_PROP_MODEL) {
    gst_rlx_element_set_property (object, id, value, spec);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_TASK)
    self->task = g_value_get_enum (value);
  else if (id == PROP_LOOKAHEAD)
    self->lookahead = g_value_get_uint (value);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  const GstRlxRwkv *self = GST_RLX_RWKV (object);
  if (id == GST_RLX_PROP_MODEL) {
    gst_rlx_element_get_property (object, id, value, spec);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (object));
  if (id == PROP_TASK)
    g_value_set_enum (value, (int) self->task);
  else if (id == PROP_LOOKAHEAD)
    g_value_set_uint (value, self->lookahead);
}

static void
gst_rlx_rwkv_init (GstRlxRwkv *self)
{
  self->lookahead = RLX_DEFAULT_LOOKAHEAD;
}

static void
gst_rlx_rwkv_class_init (GstRlxRwkvClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstRlxElementClass *rlx_class = GST_RLX_ELEMENT_CLASS (klass);
  GstRlxTextClass *text_class = GST_RLX_TEXT_CLASS (klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  rlx_class->start = start;
  rlx_class->stop = stop;
  text_class->unit = unit;
  text_class->running_text = running_text;
  text_class->drain = drain;
  text_class->flush = flush;
  text_class->queue_event = queue_event;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Punctuator", "Filter/Text",
      "Restores a transcript's punctuation and capitals with a recurrent model", "The rlx authors");
  gst_rlx_element_class_install_model (rlx_class, RLX_DEFAULT_PUNCTUATION_MODEL);
  g_object_class_install_property (object_class, PROP_TASK,
                                   g_param_spec_enum ("task", "Task", "What to do with the text",
                                                      register_task (), TASK_AUTO,
                                                      GST_RLX_SETTING));
  g_object_class_install_property (
      object_class, PROP_LOOKAHEAD,
      g_param_spec_uint ("lookahead", "Lookahead",
                         "Words to see before a word is final; punctuate-en takes up to 6", 0,
                         MOST_LOOKAHEAD, RLX_DEFAULT_LOOKAHEAD, GST_RLX_SETTING));
}
