/* Subtitle files hold markup that no strict parser accepts, such as a bare "&", "<unk>" or a tag
 * left open. So this takes out only what is certainly markup. */
#include "text/markup.h"

#include <string.h>

#include "rlx.h"

#define DEEPEST 16
#define LONGEST_TAG 256

#define TIME "[0-9]+(?::[0-9]{2}){1,2}\\.[0-9]{3}"

typedef struct {
  GString *text;
  gsize line_start;
  gboolean line_has_tag;
  GPtrArray *tags; /* that are open, as they were written */
  GArray *changes; /* or NULL */
} Reader;

static gunichar
entity_character (const char *name)
{
  static const struct {
    const char *name;
    gunichar c;
  } named[] = {
    { "amp", '&' },  { "lt", '<' },    { "gt", '>' },
    { "quot", '"' }, { "apos", '\'' }, { "nbsp", 0xa0 },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (named); i++)
    if (g_str_equal (name, named[i].name))
      return named[i].c;
  gboolean hexadecimal = name[1] == 'x' || name[1] == 'X';
  return g_ascii_strtoull (name + 1 + hexadecimal, NULL, hexadecimal ? 16 : 10);
}

static gpointer
compile_pattern (gpointer pattern)
{
  return g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
}

static gsize
name_length (const char *name)
{
  return strcspn (name, " .>");
}

/* Appends an opening tag as Pango takes it, or nothing if Pango has no such tag. */
static void
append_tag (GString *style, const char *tag)
{
  static const char pattern[] = "^<(?:(?i:(b|big|i|s|sub|sup|small|tt|u))(?:[ .].*)?"
                                "|font +color=[\"']?(#[[:xdigit:]]{6})[\"']?"
                                "|(span(?: +[a-z_]+=(?:\"[^\"&]*\"|'[^'&]*'))*)) *>$";
  static GOnce once = G_ONCE_INIT;
  g_autoptr (GMatchInfo) match = NULL;
  if (!g_regex_match (g_once (&once, compile_pattern, (gpointer) pattern), tag, 0, &match))
    return;
  int group = g_match_info_get_match_count (match) - 1;
  g_autofree char *found = g_match_info_fetch (match, group);
  g_autofree char *name = g_ascii_strdown (found, -1);
  g_string_append_printf (style, group == 2 ? "<span foreground=\"%s\">" : "<%s>",
                          group == 1 ? name : found);
}

/* A closing tag closes the last of its name, wherever that stands. */
static void
take_tag (Reader *reader, const char *tag)
{
  GPtrArray *tags = reader->tags;
  reader->line_has_tag = TRUE;
  if (!reader->changes || strlen (tag) > LONGEST_TAG)
    return;
  if (tag[1] != '/' && tags->len < DEEPEST)
    g_ptr_array_add (tags, g_strdup (tag));
  for (guint i = tags->len; tag[1] == '/' && i--;) {
    const char *name = (const char *) tags->pdata[i] + 1;
    if (name_length (name) == name_length (tag + 2)
        && !g_ascii_strncasecmp (name, tag + 2, name_length (name))) {
      g_ptr_array_remove_index (tags, i);
      break;
    }
  }
  GString *style = g_string_new (NULL);
  for (guint i = 0; i < tags->len; i++)
    append_tag (style, tags->pdata[i]);
  g_array_append_vals (reader->changes,
                       &(RlxStyleChange){ reader->text->len, g_string_free (style, FALSE) }, 1);
}

/* A line of tags alone would become a blank line, which ends a cue in a subtitle file. */
static gboolean
drop_line_of_tags (Reader *reader)
{
  const char *line = reader->text->str + reader->line_start;
  if (!reader->line_has_tag || line[strspn (line, " \t")])
    return FALSE;
  g_string_truncate (reader->text, reader->line_start);
  return TRUE;
}

static void
take_text (Reader *reader, const char *text, const char *end)
{
  for (const char *line_end = NULL; (line_end = memchr (text, '\n', end - text));
       text = line_end + 1) {
    g_string_append_len (reader->text, text, line_end - text);
    if (!drop_line_of_tags (reader))
      g_string_append_c (reader->text, '\n');
    reader->line_start = reader->text->len;
    reader->line_has_tag = FALSE;
  }
  g_string_append_len (reader->text, text, end - text);
}

static void
take_match (Reader *reader, const GMatchInfo *match)
{
  g_autofree char *whole = g_match_info_fetch (match, 0);
  g_autofree char *entity = g_match_info_fetch (match, 1);
  gunichar c = entity && *entity ? entity_character (entity) : 0;
  if (*whole == '<' && !g_ascii_isdigit (whole[1]))
    take_tag (reader, whole);
  else if (c && g_unichar_validate (c))
    g_string_append_unichar (reader->text, c);
  else if (entity && *entity)
    g_string_append (reader->text, whole);
}

static void
clear_change (gpointer change)
{
  g_free (((RlxStyleChange *) change)->style);
}

char *
rlx_markup_read (const char *markup, GArray **changes)
{
  /* Pango's tags, and the WebVTT and SubRip ones that parsers leave among them or escape. */
  static const char pattern[] =
      "</?(?i:markup|span|b|big|i|s|sub|sup|small|tt|u|font|c|v|lang|ruby|rt)(?:[ .][^<>]*)?>"
      "|<" TIME ">|&lt;" TIME "&gt;"
      "|&(amp|lt|gt|quot|apos|nbsp|#[0-9]{1,7}|#[xX][[:xdigit:]]{1,6});";
  static GOnce once = G_ONCE_INIT;
  g_autoptr (GPtrArray) tags = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GMatchInfo) match = NULL;
  Reader reader = { .text = g_string_new (NULL), .tags = tags };
  if (changes) {
    *changes = reader.changes = g_array_new (FALSE, FALSE, sizeof (RlxStyleChange));
    g_array_set_clear_func (reader.changes, clear_change);
  }
  int done = 0;
  for (g_regex_match (g_once (&once, compile_pattern, (gpointer) pattern), markup, 0, &match);
       g_match_info_matches (match); g_match_info_next (match, NULL)) {
    int start = 0, end = 0;
    g_match_info_fetch_pos (match, 0, &start, &end);
    take_text (&reader, markup + done, markup + start);
    take_match (&reader, match);
    done = end;
  }
  take_text (&reader, markup + done, markup + strlen (markup));
  if (reader.line_start && drop_line_of_tags (&reader))
    g_string_truncate (reader.text, reader.line_start - 1);
  return g_string_free (reader.text, FALSE);
}

char *
rlx_strip_markup (const char *markup)
{
  g_return_val_if_fail (markup, NULL);
  return rlx_markup_read (markup, NULL);
}

RlxMarkupWriter
rlx_markup_writer (gboolean is_markup)
{
  return (RlxMarkupWriter){ g_string_new (NULL), is_markup, NULL };
}

/* The length of the tags that two styles open with. */
static gsize
shared_length (const char *a, const char *b)
{
  gsize length = 0;
  for (gsize i = 0; a && a[i] && a[i] == b[i]; i++)
    length = a[i] == '>' ? i + 1 : length;
  return length;
}

static void
change_style (RlxMarkupWriter *writer, const char *style)
{
  gsize shared = shared_length (writer->style, style);
  for (gsize i = writer->style ? strlen (writer->style) : 0; i-- > shared;)
    if (writer->style[i] == '<')
      g_string_append_printf (writer->text, "</%.*s>", (int) name_length (writer->style + i + 1),
                              writer->style + i + 1);
  g_string_append (writer->text, style + shared);
  g_free (writer->style);
  writer->style = g_strdup (style);
}

void
rlx_markup_write (RlxMarkupWriter *writer, const char *text, gsize length, const char *style)
{
  if (!writer->is_markup) {
    g_string_append_len (writer->text, text, (gssize) length);
  } else if (length) {
    g_autofree char *escaped = g_markup_escape_text (text, (gssize) length);
    change_style (writer, style);
    g_string_append (writer->text, escaped);
  }
}

void
rlx_markup_write_between (RlxMarkupWriter *writer, const char *text, const char *next_style)
{
  g_autofree char *style = g_strndup (next_style, shared_length (writer->style, next_style));
  rlx_markup_write (writer, text, strlen (text), style);
}

char *
rlx_markup_writer_end (RlxMarkupWriter *writer)
{
  change_style (writer, "");
  g_free (writer->style);
  return g_string_free (writer->text, FALSE);
}
