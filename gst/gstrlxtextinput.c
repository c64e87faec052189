#include "gstrlxtextinput.h"

#include <string.h>

#include "gstrlxelement.h"

GParamSpec *
gst_rlx_framing_spec (void)
{
  static const GEnumValue values[] = {
    { GST_RLX_FRAMING_AUTO, "Timed text/x-raw is buffers, and anything else a stream", "auto" },
    { GST_RLX_FRAMING_BUFFER, "Each buffer is a word, a cue or another whole", "buffer" },
    { GST_RLX_FRAMING_STREAM, "Words and lines straddle buffers", "stream" },
    { 0 },
  };
  return g_param_spec_enum ("framing", "Framing", "Whether an input buffer ends where a word ends",
                            gst_rlx_enum ("GstRlxFraming", values), GST_RLX_FRAMING_AUTO,
                            GST_RLX_SETTING);
}

void
gst_rlx_text_input_set_caps (GstRlxTextInput *input, const GstStructure *caps)
{
  input->has_raw_caps = gst_structure_has_name (caps, "text/x-raw");
  input->is_markup = g_strcmp0 (gst_structure_get_string (caps, "format"), "pango-markup") == 0;
}

GstRlxInputKind
gst_rlx_text_input_kind (const GstRlxTextInput *input, GstRlxFraming framing,
                         const GstBuffer *buffer)
{
  gboolean has_time = GST_BUFFER_PTS_IS_VALID (buffer);
  /* A tag cannot be stripped from half a buffer, so markup is always whole. */
  gboolean is_whole = input->is_markup || framing == GST_RLX_FRAMING_BUFFER
                      || (framing == GST_RLX_FRAMING_AUTO && input->has_raw_caps && has_time);
  return !is_whole ? GST_RLX_INPUT_RUNNING : has_time ? GST_RLX_INPUT_TIMED : GST_RLX_INPUT_UNITS;
}

static char *
read_running_text (GstRlxTextInput *input, const GstMapInfo *map, GError **error)
{
  GString *text = g_string_new (NULL);
  if (!rlx_decoder_push (input->decoder, map->data, map->size, text, error)) {
    const char *line_end = strrchr (text->str, '\n');
    g_string_truncate (text, line_end ? line_end + 1 - text->str : 0);
  }
  return g_string_free (text, FALSE);
}

static char *
read_unit (const GstRlxTextInput *input, const GstMapInfo *map, GError **error)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  gsize size = map->size;
  /* Some elements count a string's terminator. In UTF-16, a zero byte is half a character. */
  while (size && !map->data[size - 1] && map->data[0] < 0xfe)
    size--;
  if (!rlx_decoder_push (decoder, map->data, size, text, error)
      || !rlx_decoder_finish (decoder, text, error))
    return NULL;
  return input->is_markup ? rlx_strip_markup (text->str) : g_strdup (text->str);
}

char *
gst_rlx_text_input_read (GstRlxTextInput *input, GstRlxInputKind kind, GstBuffer *buffer,
                         GError **error)
{
  GstMapInfo map = GST_MAP_INFO_INIT;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_INPUT, "a buffer's memory cannot be read");
    return NULL;
  }
  char *text = kind == GST_RLX_INPUT_RUNNING ? read_running_text (input, &map, error)
                                             : read_unit (input, &map, error);
  gst_buffer_unmap (buffer, &map);
  return text;
}
