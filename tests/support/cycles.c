/* Takes pipelines from NULL to PLAYING and back, each on a thread of its own, while other threads
 * flush, seek, emit signals and change properties. It fails on a bus error from rlx.
 *
 *   cycles COUNT PIPELINE...
 */
#include <gst/gst.h>
#include <stdatomic.h>
#include <stdio.h>

#define LONGEST_NAP_MICROSECONDS 3000
/* Without an end to them, a slow build would never get a word out. */
#define UPSETS_A_CYCLE 6

typedef struct {
  GstElement *pipeline;
  GPtrArray *elements; /* rlx's */
  guint cycles;
  atomic_bool is_done;
  atomic_uint buffers;
  atomic_int upsets_left;
  /* GStreamer does not allow a seek during a change of state. */
  GMutex state_lock;
} Subject;

static void
nap (GRand *random)
{
  g_usleep (g_rand_int_range (random, 0, LONGEST_NAP_MICROSECONDS));
}

static gboolean
has_property (GstElement *element, const char *name)
{
  return g_object_class_find_property (G_OBJECT_GET_CLASS (element), name) != NULL;
}

static void
move_state (GstElement *element)
{
  g_autoptr (GBytes) state = NULL;
  gboolean loaded = FALSE;
  g_signal_emit_by_name (element, "save-state", &state);
  if (state)
    g_signal_emit_by_name (element, "load-state", state, &loaded);
}

static void
poke (Subject *subject, GstElement *element, GRand *random)
{
  g_autoptr (GstStructure) stats = NULL;
  g_autoptr (GBytes) vector = NULL;
  g_object_get (element, "stats", &stats, NULL);
  g_object_set (element, "threads", g_rand_int_range (random, 1, 3), NULL);
  if (has_property (element, "threshold"))
    g_object_set (element, "threshold", g_rand_double (random), NULL);
  else if (g_signal_lookup ("embed-text", G_OBJECT_TYPE (element)))
    g_signal_emit_by_name (element, "embed-text", "a query", &vector);
  if (!has_property (element, "spellings"))
    return;
  g_object_set (element, "spellings", g_rand_boolean (random) ? "/dev/null" : NULL, "lookahead",
                g_rand_int_range (random, 1, 5), NULL);
  if (g_rand_int_range (random, 0, 8) == 0 && subject->upsets_left-- > 0)
    move_state (element);
  if (g_rand_int_range (random, 0, 8) == 0 && subject->upsets_left-- > 0)
    g_signal_emit_by_name (element, "reset");
}

static gpointer
change_properties (gpointer data)
{
  Subject *subject = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (; !subject->is_done; nap (random))
    for (guint i = 0; i < subject->elements->len; i++)
      poke (subject, subject->elements->pdata[i], random);
  return NULL;
}

static gpointer
seek (gpointer data)
{
  Subject *subject = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  for (; !subject->is_done; nap (random), nap (random), nap (random)) {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&subject->state_lock);
    if (subject->upsets_left-- > 0
        && !gst_element_seek_simple (subject->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                     g_rand_int_range (random, 0, 2) * GST_SECOND))
      gst_element_seek_simple (subject->pipeline, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 0);
  }
  return NULL;
}

static GstBusSyncReply
refuse_errors (G_GNUC_UNUSED GstBus *bus, GstMessage *message, G_GNUC_UNUSED gpointer data)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    g_error ("%s", gst_structure_to_string (gst_message_get_structure (message)));
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static GstPadProbeReturn
count_buffer (G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info, gpointer subject)
{
  ((Subject *) subject)->buffers++;
  return GST_PAD_PROBE_OK;
}

static void
set_state (Subject *subject, GstState state)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&subject->state_lock);
  g_assert_cmpint (gst_element_set_state (subject->pipeline, state), !=, GST_STATE_CHANGE_FAILURE);
}

/* subparse itself fails if it is flushed or stopped while it sets its caps. */
static void
wait_for_parser (const Subject *subject, GRand *random)
{
  g_autoptr (GstElement) parser = gst_bin_get_by_name (GST_BIN (subject->pipeline), "subparse0");
  g_autoptr (GstPad) pad = parser ? gst_element_get_static_pad (parser, "src") : NULL;
  for (g_autoptr (GstEvent) segment = NULL;
       pad && !(segment = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0));)
    nap (random);
}

static gpointer
cycle (gpointer data)
{
  Subject *subject = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  GThread *helpers[] = { g_thread_new ("properties", change_properties, subject),
                         g_thread_new ("seeks", seek, subject) };
  for (guint i = 0; i < subject->cycles; i++) {
    guint buffers = subject->buffers;
    set_state (subject, GST_STATE_PLAYING);
    wait_for_parser (subject, random);
    subject->upsets_left = UPSETS_A_CYCLE;
    /* Every other cycle stops wherever it happens to be. */
    do
      nap (random);
    while (i % 2 == 0 && subject->buffers < buffers + 2);
    subject->upsets_left = 0;
    set_state (subject, GST_STATE_NULL);
  }
  subject->is_done = TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (helpers); i++)
    g_thread_join (helpers[i]);
  return NULL;
}

static void
open_subject (Subject *subject, const char *description)
{
  g_autoptr (GError) error = NULL;
  subject->pipeline = gst_object_ref_sink (gst_parse_launch (description, &error));
  g_assert_no_error (error);
  subject->elements = g_ptr_array_new ();
  for (GList *link = GST_BIN_CHILDREN (subject->pipeline); link; link = link->next)
    if (g_str_has_prefix (GST_OBJECT_NAME (link->data), "rlx"))
      g_ptr_array_add (subject->elements, link->data);

  g_autoptr (GstBus) bus = gst_element_get_bus (subject->pipeline);
  g_autoptr (GstPad) last = gst_element_get_static_pad (subject->elements->pdata[0], "src");
  gst_bus_set_sync_handler (bus, refuse_errors, NULL, NULL);
  gst_pad_add_probe (last, GST_PAD_PROBE_TYPE_BUFFER, count_buffer, subject, NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  guint count = argc - 2;
  g_autofree Subject *subjects = g_new0 (Subject, count);
  g_autofree GThread **threads = g_new (GThread *, count);
  for (guint i = 0; i < count; i++) {
    subjects[i].cycles = g_ascii_strtoull (argv[1], NULL, 10);
    open_subject (&subjects[i], argv[i + 2]);
  }
  for (guint i = 0; i < count; i++)
    threads[i] = g_thread_new ("cycles", cycle, &subjects[i]);
  for (guint i = 0; i < count; i++) {
    g_thread_join (threads[i]);
    printf ("%u buffers\n", subjects[i].buffers);
    g_ptr_array_unref (subjects[i].elements);
    gst_object_unref (subjects[i].pipeline);
  }
  gst_deinit ();
  return 0;
}
