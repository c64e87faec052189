/* Finds the cues of SRT or WebVTT. Numbers and blank lines are too often wrong to rely on, so a cue
 * starts at its times, and its text runs to the next cue's number or times, or to a WebVTT block.
 */
#include <string.h>

#include "../command.h"
#include "times.h"

typedef struct {
  guint number;
  gsize start, end; /* in the source, without the line end */
  gboolean follows_blank, follows_empty;
  gboolean is_number, in_block;
} Line;

typedef struct {
  RlxSubtitles *subtitles;
  RlxCue *cue; /* the one that text goes to; NULL in a header or a block */
  /* The last line, until the next one shows whether it is text or a cue's identifier. */
  Line held;
  gboolean has_identifier; /* whether the last cue had one */
  gboolean in_header, in_block;
  gboolean has_begun;
  guint stray_line; /* the first one with text that is in no cue and no block */
} Reader;

static void
free_cue (gpointer data)
{
  RlxCue *cue = data;
  g_free (cue->settings);
  g_free (cue->text);
  g_free (cue);
}

void
rlx_subtitles_free (RlxSubtitles *subtitles)
{
  g_ptr_array_unref (subtitles->cues);
  g_free (subtitles->source);
  g_free (subtitles->language);
  g_free (subtitles);
}

static gboolean
fail (const Reader *reader, const Line *line, const char *cause, GError **error)
{
  const char *text = reader->subtitles->source + line->start;
  glong length = g_utf8_strlen (text, (gssize) (line->end - line->start));
  g_autofree char *shown = g_utf8_substring (text, 0, MIN (length, 60));
  char point = reader->subtitles->format == RLX_SUBTITLES_SRT ? ',' : '.';
  g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
               "%s, line %u: \"%s\": %s; a cue's times look like 00:01:02%c500 --> 00:01:04%c000",
               reader->subtitles->path, line->number, shown, cause, point, point);
  return FALSE;
}

/* Text that was pasted from a web page has no-break spaces on its blank lines. */
static char *
trim (char *text)
{
  while (g_unichar_isspace (g_utf8_get_char (text)))
    text = g_utf8_next_char (text);
  char *end = text + strlen (text);
  while (end > text && g_unichar_isspace (g_utf8_get_char (g_utf8_prev_char (end))))
    end = g_utf8_prev_char (end);
  *end = '\0';
  return text;
}

static gboolean
starts_with_word (const char *text, const char *word)
{
  gsize length = strlen (word);
  return strncmp (text, word, length) == 0 && (!text[length] || g_ascii_isspace (text[length]));
}

static void
keep_held_as_text (Reader *reader)
{
  RlxCue *cue = reader->cue;
  if (reader->held.number && cue) {
    if (!cue->length)
      cue->offset = reader->held.start;
    cue->length = reader->held.end - cue->offset;
  } else if (!reader->stray_line && !reader->held.in_block) {
    reader->stray_line = reader->held.number;
  }
  reader->held = (Line){ 0 };
}

static gboolean
held_is_identifier (const Reader *reader, const Line *times)
{
  const Line *held = &reader->held;
  if (held->follows_blank)
    return held->is_number || !times->follows_blank;
  /* The blank line is missing, so only the file's habit tells a number from a last line of "42". */
  return held->is_number && !times->follows_blank && reader->has_identifier;
}

static gboolean
open_cue (Reader *reader, const Line *line, const char *text, GError **error)
{
  RlxTimes times = { 0 };
  const char *fault = rlx_times_parse (text, &times);
  if (fault)
    return fail (reader, line, fault, error);
  /* Coordinates and settings have a colon. Words there would be shown by no player. */
  if (*times.settings && !strchr (times.settings, ':')
      && reader->subtitles->format == RLX_SUBTITLES_SRT)
    return fail (reader, line, "the text must start on the line after the times", error);
  if (times.end < times.start)
    rlx_command_warn ("%s, line %u: the cue ends before it starts, so a player may skip it",
                      reader->subtitles->path, line->number);

  reader->has_identifier = held_is_identifier (reader, line);
  if (!reader->has_identifier)
    keep_held_as_text (reader);
  reader->held = (Line){ 0 };
  reader->in_header = reader->in_block = FALSE;
  reader->cue = g_new (RlxCue, 1);
  *reader->cue = (RlxCue){ .start = times.start,
                           .end = times.end,
                           .settings = g_strdup (times.settings),
                           .offset = line->end,
                           .line = line->number };
  g_ptr_array_add (reader->subtitles->cues, reader->cue);
  return TRUE;
}

static gboolean
opens_block (const Reader *reader, const Line *line, const char *text)
{
  /* YouTube starts a cue's text with a line of one space. */
  gboolean has_text = !reader->cue || reader->cue->length || reader->held.number;
  if (!line->follows_empty && !(line->follows_blank && has_text))
    return FALSE;
  /* The signature comes again where a stream's segments were joined. */
  return starts_with_word (text, "NOTE") || starts_with_word (text, "WEBVTT")
         || g_str_equal (text, "STYLE") || g_str_equal (text, "REGION");
}

static void
read_header (RlxSubtitles *subtitles, const char *text)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", 2);
  const char *name = g_strchomp (parts[0]);
  if (parts[1] && !subtitles->language
      && (!g_ascii_strcasecmp (name, "language") || !g_ascii_strcasecmp (name, "lang")))
    subtitles->language = g_strdup (g_strstrip (parts[1]));
}

/* Where no times come next, a number that heads a block is a cue that has lost them. Its words must
 * not pass for more of the cue before. */
static gboolean
check_held (const Reader *reader, GError **error)
{
  if (reader->held.is_number && reader->held.follows_blank && (!reader->cue || reader->cue->length))
    return fail (reader, &reader->held, "no times follow this cue number", error);
  return TRUE;
}

static gboolean
is_times (const Reader *reader, const Line *line, const char *text)
{
  /* A comment may say anything, so only sound times end it. */
  if (reader->in_block && !reader->in_header) {
    RlxTimes times;
    return rlx_line_is_times (text, FALSE) && !rlx_times_parse (text, &times);
  }
  const Line *held = &reader->held;
  gboolean takes_names = reader->subtitles->format == RLX_SUBTITLES_WEBVTT;
  gboolean follows_identifier =
      held->is_number ? held->follows_blank : takes_names && held->follows_empty;
  return rlx_line_is_times (text, line->follows_blank || follows_identifier || reader->in_header);
}

/* The text is the line's, without white space at its ends, and is not empty. */
static gboolean
read_line (Reader *reader, const Line *line, const char *text, GError **error)
{
  RlxSubtitles *subtitles = reader->subtitles;
  gboolean is_first = !reader->has_begun;
  reader->has_begun = TRUE;
  if (is_first && !g_ascii_strncasecmp (text, "WEBVTT", strlen ("WEBVTT"))) {
    subtitles->format = RLX_SUBTITLES_WEBVTT;
    reader->in_header = reader->in_block = TRUE;
    return TRUE;
  }
  if (line->follows_blank)
    reader->in_header = reader->in_block = FALSE;

  if (subtitles->format == RLX_SUBTITLES_WEBVTT && opens_block (reader, line, text)) {
    keep_held_as_text (reader);
    reader->cue = NULL;
    reader->in_block = TRUE;
    return TRUE;
  }
  if (is_times (reader, line, text))
    return open_cue (reader, line, text, error);
  if (!line->is_number && !check_held (reader, error))
    return FALSE;
  if (reader->in_header)
    read_header (subtitles, text);
  keep_held_as_text (reader);
  reader->held = *line;
  reader->held.in_block = reader->in_block;
  return TRUE;
}

static gboolean
read_lines (Reader *reader, GError **error)
{
  const char *source = reader->subtitles->source;
  g_autoptr (GString) copy = g_string_new (NULL);
  Line line = { .number = 1, .follows_blank = TRUE };
  for (; source[line.start]; line.number++) {
    line.end = line.start + strcspn (source + line.start, "\n");
    g_string_append_len (g_string_truncate (copy, 0), source + line.start,
                         (gssize) (line.end - line.start));
    const char *text = trim (copy->str);
    line.is_number = !text[strspn (text, "0123456789")];
    if (*text && !read_line (reader, &line, text, error))
      return FALSE;
    line.follows_blank = !*text;
    line.follows_empty = line.end == line.start;
    line.start = line.end + (source[line.end] == '\n');
  }
  if (!check_held (reader, error))
    return FALSE;
  keep_held_as_text (reader);
  return TRUE;
}

RlxSubtitles *
rlx_subtitles_parse (const char *path, char *source, GError **error)
{
  g_autoptr (RlxSubtitles) subtitles = g_new0 (RlxSubtitles, 1);
  subtitles->path = path;
  subtitles->source = source;
  subtitles->cues = g_ptr_array_new_with_free_func (free_cue);
  Reader reader = { .subtitles = subtitles };
  if (!read_lines (&reader, error))
    return NULL;
  if (reader.stray_line && !subtitles->cues->len) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "%s, line %u: this is not an SRT or WebVTT file, as it has text but no times "
                 "such as 00:01:02,500 --> 00:01:04,000",
                 path, reader.stray_line);
    return NULL;
  }
  if (reader.stray_line)
    rlx_command_warn ("%s, line %u: this text is in no cue, so it is not restored", path,
                      reader.stray_line);
  if (!subtitles->cues->len)
    rlx_command_warn ("%s has no cues", path);

  for (guint i = 0; i < subtitles->cues->len; i++) {
    RlxCue *cue = subtitles->cues->pdata[i];
    cue->text = g_strndup (source + cue->offset, cue->length);
  }
  return g_steal_pointer (&subtitles);
}
