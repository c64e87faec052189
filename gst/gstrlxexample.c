#include "gstrlxexample.h"

#include "config.h"
#include "gstrlxfilter.h"

#if RLX_HAS_AUDIO

#include <gst/audio/audio.h>

static RlxSound *
read_sound (const GstCaps *caps, GstBuffer *buffer, GError **error)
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

static RlxSound *
read_sound (G_GNUC_UNUSED const GstCaps *caps, G_GNUC_UNUSED GstBuffer *buffer, GError **error)
{
  g_set_error_literal (error, RLX_ERROR, RLX_ERROR_UNSUPPORTED, "this rlx was built without audio");
  return NULL;
}

#endif

static char *
read_text (const GstStructure *caps, GstBuffer *buffer, GError **error)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree guint8 *bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), (gpointer *) &bytes, &size);
  if (!rlx_decoder_push (decoder, bytes, size, text, error))
    return NULL;
  if (!rlx_decoder_finish (decoder, text, error))
    return NULL;
  gboolean is_markup = caps && gst_rlx_text_format (caps) == RLX_TEXT_MARKUP;
  return is_markup ? rlx_strip_markup (text->str) : g_strdup (text->str);
}

RlxExample *
gst_rlx_example_new (const char *label, GstSample *sample, GError **error)
{
  GstBuffer *buffer = sample ? gst_sample_get_buffer (sample) : NULL;
  const GstCaps *caps = sample ? gst_sample_get_caps (sample) : NULL;
  const GstStructure *kind =
      caps && gst_caps_get_size (caps) ? gst_caps_get_structure (caps, 0) : NULL;
  gboolean is_audio = kind && gst_structure_has_name (kind, "audio/x-raw");
  if (!label || !buffer
      || (kind && !is_audio && !g_str_has_prefix (gst_structure_get_name (kind), "text/"))) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_SETTING,
                         "it needs a label, and a buffer of text or raw audio");
    return NULL;
  }

  g_autoptr (RlxExample) example = g_new0 (RlxExample, 1);
  example->label = g_utf8_make_valid (label, -1);
  if (is_audio)
    example->sound = read_sound (caps, buffer, error);
  else
    example->text = read_text (kind, buffer, error);
  return example->sound || example->text ? g_steal_pointer (&example) : NULL;
}
