#include "gstrlxsound.h"

#include "config.h"

#if RLX_HAS_AUDIO

#include <gst/audio/audio.h>

RlxSound *
gst_rlx_read_sound (const GstCaps *caps, GstBuffer *buffer, GError **error)
{
  GstAudioInfo given, floats;
  GstAudioBuffer mapped;
  if (!gst_caps_is_fixed (caps) || !gst_audio_info_from_caps (&given, caps)
      || !gst_audio_buffer_map (&mapped, &given, buffer, GST_MAP_READ)) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_INPUT, "its caps do not describe its samples");
    return NULL;
  }
  gst_audio_info_set_format (&floats, GST_AUDIO_FORMAT_F32, given.rate, given.channels,
                             given.position);
  g_autofree float *samples = g_new0 (float, mapped.n_samples *given.channels);
  GstAudioConverter *converter = gst_audio_converter_new (0, &given, &floats, NULL);
  if (converter && mapped.n_samples)
    gst_audio_converter_samples (converter, 0, mapped.planes, mapped.n_samples,
                                 (gpointer[]){ samples }, mapped.n_samples);
  RlxSound *sound =
      rlx_sound_convert (samples, mapped.n_samples, given.channels, given.rate, error);
  g_clear_pointer (&converter, gst_audio_converter_free);
  gst_audio_buffer_unmap (&mapped);
  return sound;
}

#else

RlxSound *
gst_rlx_read_sound (G_GNUC_UNUSED const GstCaps *caps, G_GNUC_UNUSED GstBuffer *buffer,
                    GError **error)
{
  g_set_error_literal (error, RLX_ERROR, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
  return NULL;
}

#endif
