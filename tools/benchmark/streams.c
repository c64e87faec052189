/* Times elements from pad to pad, which "rlx bench" cannot.
 *
 *   streams COUNT SECONDS WORDS-A-SECOND TEXT-FILE ELEMENT [SETTING...]
 *
 * Each of COUNT elements gets the file's words, from a place of its own, one timed word a buffer
 * from a thread of its own. With 0 words a second they come as fast as they are taken. Afterwards
 * each stream runs again alone, to see whether company changed its output.
 */
#include <gst/gst.h>
#include <stdlib.h>
#include <unistd.h>

#define WORD_TIME (GST_SECOND / 3)

typedef struct {
  const char **description;
  GStrv words;
  guint word_count;
  double rate;
  gint64 start, end;
} Trial;

typedef struct {
  const Trial *trial;
  guint index, pushed;
  GstElement *element;
  GstPad *source, *sink;
  GArray *milliseconds;
  GChecksum *output;
} Stream;

static GstFlowReturn
receive (GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstBuffer *buffer)
{
  const Stream *stream = gst_pad_get_element_private (pad);
  guint8 start[64];
  g_checksum_update (stream->output, start,
                     (gssize) gst_buffer_extract (buffer, 0, start, sizeof start));
  gst_buffer_unref (buffer);
  return GST_FLOW_OK;
}

static void
open_stream (Stream *stream, const Trial *trial, guint index)
{
  g_autoptr (GError) error = NULL;
  *stream = (Stream){ trial,
                      index,
                      0,
                      gst_parse_launchv (trial->description, &error),
                      gst_pad_new ("src", GST_PAD_SRC),
                      gst_pad_new ("sink", GST_PAD_SINK),
                      g_array_new (FALSE, FALSE, sizeof (double)),
                      g_checksum_new (G_CHECKSUM_MD5) };
  if (error
      || gst_element_set_state (stream->element, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    g_error ("the element does not start; gst-launch-1.0 will say why");
  g_autoptr (GstPad) input = gst_element_get_static_pad (stream->element, "sink");
  g_autoptr (GstPad) output = gst_element_get_static_pad (stream->element, "src");
  g_autoptr (GstCaps) caps = gst_caps_from_string ("text/x-raw, format=utf8");
  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_set_element_private (stream->sink, stream);
  gst_pad_set_chain_function (stream->sink, receive);
  gst_pad_set_active (stream->sink, TRUE);
  gst_pad_set_active (stream->source, TRUE);
  gst_pad_link (stream->source, input);
  gst_pad_link (output, stream->sink);
  gst_pad_push_event (stream->source, gst_event_new_stream_start ("words"));
  gst_pad_push_event (stream->source, gst_event_new_caps (caps));
  gst_pad_push_event (stream->source, gst_event_new_segment (&segment));
}

static void
close_stream (Stream *stream)
{
  gst_element_set_state (stream->element, GST_STATE_NULL);
  gst_object_unref (stream->element);
  gst_object_unref (stream->source);
  gst_object_unref (stream->sink);
  g_array_unref (stream->milliseconds);
  g_checksum_free (stream->output);
}

static void
push_word (Stream *stream)
{
  const char *word =
      stream->trial->words[(101 * stream->index + stream->pushed) % stream->trial->word_count];
  GstBuffer *buffer = gst_buffer_new_memdup (word, strlen (word));
  GST_BUFFER_PTS (buffer) = stream->pushed++ * WORD_TIME;
  GST_BUFFER_DURATION (buffer) = WORD_TIME;
  gint64 start = g_get_monotonic_time ();
  if (gst_pad_push (stream->source, buffer) != GST_FLOW_OK)
    g_error ("the element failed; gst-launch-1.0 will say why");
  double milliseconds = (double) (g_get_monotonic_time () - start) / 1000;
  g_array_append_val (stream->milliseconds, milliseconds);
}

static gpointer
speak (gpointer data)
{
  Stream *stream = data;
  const Trial *trial = stream->trial;
  g_autoptr (GRand) random = g_rand_new_with_seed (stream->index);
  while (g_get_monotonic_time () < trial->end) {
    gint64 due =
        trial->rate > 0
            ? trial->start
                  + (gint64) ((stream->pushed + g_rand_double (random)) * 1e6 / trial->rate)
            : 0;
    gint64 wait = due - g_get_monotonic_time ();
    if (wait > 0)
      g_usleep (wait);
    push_word (stream);
  }
  return NULL;
}

static double
resident_kilobytes (void)
{
  g_autofree char *text = NULL;
  char *second =
      g_file_get_contents ("/proc/self/statm", &text, NULL, NULL) ? strchr (text, ' ') : NULL;
  return second ? g_ascii_strtod (second, NULL) * (double) sysconf (_SC_PAGESIZE) / 1000 : 0;
}

static void
read_stats (const Stream *stream, double *step_ms, guint64 *memory)
{
  g_autoptr (GstStructure) stats = NULL;
  g_object_get (stream->element, "stats", &stats, NULL);
  gst_structure_get (stats, "step-p50-ms", G_TYPE_DOUBLE, step_ms, "memory", G_TYPE_UINT64, memory,
                     NULL);
}

static int
ascending (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static gboolean
is_same_alone (Stream *stream)
{
  Stream alone;
  open_stream (&alone, stream->trial, stream->index);
  while (alone.pushed < stream->pushed)
    push_word (&alone);
  gboolean is_same =
      g_str_equal (g_checksum_get_string (alone.output), g_checksum_get_string (stream->output));
  close_stream (&alone);
  return is_same;
}

static void
run_together (Trial *trial, Stream *streams, guint count, double seconds)
{
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();
  trial->start = g_get_monotonic_time ();
  trial->end = trial->start + (gint64) (seconds * 1e6);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (threads, g_thread_new ("speaker", speak, &streams[i]));
  for (guint i = 0; i < count; i++)
    g_thread_join (threads->pdata[i]);
}

static void
measure (Trial *trial, guint count, double seconds)
{
  g_autofree Stream *streams = g_new (Stream, count);
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  double step_ms = 0;
  guint64 memory_of_one = 0, memory = 0;
  guint same = 0;
  open_stream (streams, trial, 0);
  push_word (streams);
  read_stats (streams, &step_ms, &memory_of_one);
  double resident_of_one = resident_kilobytes ();
  for (guint i = 1; i < count; i++)
    open_stream (&streams[i], trial, i);
  run_together (trial, streams, count, seconds);
  read_stats (streams, &step_ms, &memory);
  double added = resident_kilobytes () - resident_of_one;

  for (guint i = 0; i < count; i++) {
    g_array_append_vals (times, streams[i].milliseconds->data, streams[i].milliseconds->len);
    same += count > 1 && is_same_alone (&streams[i]);
  }
  g_array_sort (times, ascending);
  g_print ("%u buffers: p50 %.3f ms and p99 %.3f ms from pad to pad; p50 %.3f ms a step\n",
           times->len, g_array_index (times, double, times->len / 2),
           g_array_index (times, double, times->len * 99 / 100), step_ms);
  if (count > 1)
    g_print ("%u of %u streams gave what they give alone. Each adds %.0f kB on the device; the "
             "process grew by %.0f kB for each\n",
             same, count, (double) (memory - memory_of_one) / 1000 / (count - 1),
             added / (count - 1));
  for (guint i = 0; i < count; i++)
    close_stream (&streams[i]);
}

int
main (int argc, char **argv)
{
  g_autofree char *text = NULL;
  gst_init (&argc, &argv);
  guint64 count = 0;
  if (argc < 6 || !g_ascii_string_to_unsigned (argv[1], 10, 1, 4096, &count, NULL)
      || !g_file_get_contents (argv[4], &text, NULL, NULL) || !*g_strstrip (text)) {
    g_printerr ("usage: %s COUNT SECONDS WORDS-A-SECOND TEXT-FILE ELEMENT [SETTING...]\n", argv[0]);
    return 2;
  }
  g_auto (GStrv) words = g_regex_split_simple ("\\s+", text, G_REGEX_RAW, 0);
  Trial trial = { (const char **) argv + 5, words, g_strv_length (words),
                  .rate = g_ascii_strtod (argv[3], NULL) };
  measure (&trial, count, g_ascii_strtod (argv[2], NULL));
  return 0;
}
