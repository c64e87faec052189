/* In its own format, a file is its source with each cue's new text. In the other it is written
 * afresh, with what that format can say. */
#include <string.h>

#include "markup.h"
#include "times.h"

typedef struct {
  RlxSubtitleFormat format;
  GString *text;
  char open[4]; /* the styles that are on, outermost first */
} Conversion;

static void
write_character (Conversion *conversion, gunichar c)
{
  gboolean is_webvtt = conversion->format == RLX_SUBTITLES_WEBVTT;
  if (is_webvtt && c == '&')
    g_string_append (conversion->text, "&amp;");
  else if (is_webvtt && c == '<')
    g_string_append (conversion->text, "&lt;");
  else if (is_webvtt && c == '>')
    g_string_append (conversion->text, "&gt;");
  else
    g_string_append_unichar (conversion->text, c);
}

static void
write_as_text (Conversion *conversion, const RlxPiece *piece)
{
  for (const char *at = piece->text; at < piece->text + piece->length; at = g_utf8_next_char (at))
    write_character (conversion, g_utf8_get_char (at));
}

/* Leaves so many of the outermost styles on. */
static void
close_styles (Conversion *conversion, gsize kept)
{
  for (gsize i = strlen (conversion->open); i > kept; i--) {
    g_string_append_printf (conversion->text, "</%c>", conversion->open[i - 1]);
    conversion->open[i - 1] = '\0';
  }
}

static void
open_style (Conversion *conversion, char style)
{
  g_string_append_printf (conversion->text, "<%c>", style);
  conversion->open[strlen (conversion->open)] = style;
}

/* WebVTT ignores a closing tag that is out of turn, and an SRT player may carry an open one into
 * the next cue. So styles come out nested and closed. */
static void
write_style (Conversion *conversion, const RlxPiece *piece)
{
  const char *found = strchr (conversion->open, piece->style);
  if (!found && !piece->closes) {
    open_style (conversion, piece->style);
  } else if (found && piece->closes) {
    g_autofree char *inner = g_strdup (found + 1);
    close_styles (conversion, found - conversion->open);
    for (const char *style = inner; *style; style++)
      open_style (conversion, *style);
  }
}

static void
write_piece (Conversion *conversion, const RlxPiece *piece)
{
  GString *text = conversion->text;
  gboolean is_webvtt = conversion->format == RLX_SUBTITLES_WEBVTT;
  switch (piece->kind) {
  case RLX_PIECE_CHARACTER:
  case RLX_PIECE_ENTITY:
  case RLX_PIECE_BREAK:
    if (piece->character == RLX_UNKNOWN_CHARACTER)
      write_as_text (conversion, piece);
    else
      write_character (conversion, piece->character);
    break;
  case RLX_PIECE_STYLE:
    write_style (conversion, piece);
    break;
  case RLX_PIECE_SRT_TAG:
  case RLX_PIECE_OVERRIDE:
    if (!is_webvtt)
      g_string_append_len (text, piece->text, (gssize) piece->length);
    break;
  case RLX_PIECE_WEBVTT_TAG:
    if (is_webvtt)
      g_string_append_len (text, piece->text, (gssize) piece->length);
    else if (piece->character && text->len && !g_ascii_isspace (text->str[text->len - 1]))
      write_character (conversion, piece->character);
    break;
  case RLX_PIECE_UNKNOWN_TAG:
    /* In SRT it is likely a word in brackets. In WebVTT it is never shown. */
    if (is_webvtt)
      write_as_text (conversion, piece);
    break;
  }
}

static gboolean
is_blank (const char *line)
{
  while (g_unichar_isspace (g_utf8_get_char (line)))
    line = g_utf8_next_char (line);
  return !*line;
}

static void
convert_text (const char *text, RlxSubtitleFormat format, GString *file)
{
  g_autoptr (GString) converted = g_string_new (NULL);
  Conversion conversion = { .format = format, .text = converted };
  for (RlxPiece piece; rlx_next_piece (&text, &piece);)
    write_piece (&conversion, &piece);
  close_styles (&conversion, 0);

  char *rest = NULL;
  for (char *line = strtok_r (converted->str, "\n", &rest); line;
       line = strtok_r (NULL, "\n", &rest)) {
    /* A blank line would end the cue, and one of times would start another. */
    if (is_blank (line))
      continue;
    const char *head = strchr (g_strstrip (line), '>');
    if (head && rlx_line_is_times (line, FALSE))
      g_string_append_printf (file, "%.*s&gt;%s\n", (int) (head - line), line, head + 1);
    else
      g_string_append_printf (file, "%s\n", line);
  }
}

/* A file that lacks WebVTT's first line is read as SRT, but may have such settings. */
static void
write_webvtt_settings (const RlxCue *cue, GString *file)
{
  static const char *const names[] = { "align:", "line:", "position:", "size:", "vertical:" };
  g_auto (GStrv) settings = g_strsplit_set (cue->settings, " \t", -1);
  for (GStrv setting = settings; *setting; setting++)
    for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
      if (g_str_has_prefix (*setting, names[i]))
        g_string_append_printf (file, " %s", *setting);
}

static void
convert (const RlxSubtitles *subtitles, RlxSubtitleFormat format, GString *file)
{
  if (format == RLX_SUBTITLES_WEBVTT)
    g_string_append (file, "WEBVTT\n\n");
  for (guint i = 0; i < subtitles->cues->len; i++) {
    const RlxCue *cue = subtitles->cues->pdata[i];
    if (format == RLX_SUBTITLES_SRT)
      g_string_append_printf (file, "%u\n", i + 1);
    rlx_times_write (cue, format, file);
    if (format == RLX_SUBTITLES_WEBVTT)
      write_webvtt_settings (cue, file);
    g_string_append_c (file, '\n');
    convert_text (cue->text, format, file);
    g_string_append_c (file, '\n');
  }
}

static void
copy_source (const RlxSubtitles *subtitles, GString *file)
{
  gsize done = 0;
  for (guint i = 0; i < subtitles->cues->len; i++) {
    const RlxCue *cue = subtitles->cues->pdata[i];
    g_string_append_len (file, subtitles->source + done, (gssize) (cue->offset - done));
    g_string_append (file, cue->text);
    done = cue->offset + cue->length;
  }
  g_string_append (file, subtitles->source + done);
}

char *
rlx_subtitles_write (const RlxSubtitles *subtitles, RlxSubtitleFormat format)
{
  GString *file = g_string_new (NULL);
  if (format == subtitles->format)
    copy_source (subtitles, file);
  else
    convert (subtitles, format, file);
  return g_string_free (file, FALSE);
}
