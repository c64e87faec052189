#include "gstrlxaudioinput.h"

#include <string.h>

#include "gstrlxoutput.h"

#define SAMPLE_TIME ((gint64) GST_SECOND / RLX_SAMPLE_RATE)

RlxSound *
gst_rlx_audio_input_read (GstRlxAudioInput *input, const guint8 *data, gsize size,
                          GstClockTime timestamp)
{
  gsize width = input->is_s16 ? sizeof (gint16) : sizeof (float),
        total = input->partial_size + size;
  g_autofree guint8 *bytes = g_malloc (total + 1);
  memcpy (bytes, input->partial, input->partial_size);
  if (size)
    memcpy (bytes + input->partial_size, data, size);
  input->partial_size = total % width;
  memcpy (input->partial, bytes + total - input->partial_size, input->partial_size);

  RlxSound *sound = g_new0 (RlxSound, 1);
  sound->count = total / width;
  sound->samples = input->is_s16 ? g_new (float, sound->count) : (float *) g_steal_pointer (&bytes);
  for (gsize i = 0; bytes && i < sound->count; i++)
    sound->samples[i] = (float) ((const gint16 *) bytes)[i] / 32768;

  sound->start = GST_CLOCK_TIME_IS_VALID (timestamp) ? gst_rlx_time (timestamp) : input->next_time;
  sound->end = sound->start + (gint64) sound->count * SAMPLE_TIME;
  input->next_time = sound->end;
  return sound;
}

static void
post_qos (const GstRlxAudioInput *input, GstElement *element, const GstSegment *segment,
          const RlxSound *sound)
{
  GstMessage *message =
      gst_message_new_qos (GST_OBJECT (element), TRUE,
                           gst_segment_to_running_time (segment, GST_FORMAT_TIME, sound->start),
                           gst_segment_to_stream_time (segment, GST_FORMAT_TIME, sound->start),
                           sound->start, input->backlog);
  gst_message_set_qos_values (message, input->backlog, 1, 1000000);
  gst_message_set_qos_stats (message, GST_FORMAT_DEFAULT, input->processed, input->dropped);
  gst_element_post_message (element, message);
}

gboolean
gst_rlx_audio_input_must_skip (GstRlxAudioInput *input, GstElement *element,
                               const GstSegment *segment, const RlxSound *sound, gint64 limit)
{
  gboolean skips = input->backlog > (input->is_skipping ? 0 : limit);
  *(skips ? &input->dropped : &input->processed) += sound->count;
  if (skips && !input->is_skipping)
    GST_ELEMENT_WARNING (element, CORE, CLOCK,
                         ("the model is slower than the live sound, so %.1f s are skipped; use a "
                          "faster device or model, or a longer hop or latency",
                          (double) input->backlog / GST_SECOND),
                         (NULL));
  if (skips != input->is_skipping)
    post_qos (input, element, segment, sound);
  input->is_skipping = skips;
  input->backlog = MAX (input->backlog - (sound->end - sound->start), 0);
  return skips;
}
