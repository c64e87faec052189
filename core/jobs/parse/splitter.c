#include "jobs/parse/splitter.h"

void
rlx_splitter_init (RlxSplitter *splitter)
{
  *splitter = (RlxSplitter){ .text = g_string_new (NULL), .line = 1 };
}

void
rlx_splitter_clear (RlxSplitter *splitter)
{
  g_string_free (splitter->text, TRUE);
}

void
rlx_splitter_push (RlxSplitter *splitter, const char *text)
{
  if (splitter->start)
    g_string_erase (splitter->text, 0, (gssize) splitter->start);
  splitter->at -= splitter->start;
  splitter->start = 0;
  g_string_append (splitter->text, text);
}

guint64
rlx_count_line_ends (const char *text, gsize length)
{
  guint64 count = 0;
  for (gsize i = 0; i < length; i++)
    count += text[i] == '\n';
  return count;
}

/* Nothing before this place is needed again. */
static void
move_to (RlxSplitter *splitter, gsize place)
{
  const char *text = splitter->text->str;
  for (gsize i = splitter->start; i < place; i++) {
    splitter->line += text[i] == '\n';
    splitter->previous = text[i];
    if (!g_ascii_isspace (text[i]))
      splitter->last_sign = text[i];
  }
  splitter->offset += place - splitter->start;
  splitter->start = splitter->at = place;
}

static gboolean
give (RlxSplitter *splitter, RlxSplitKind kind, RlxSplit *split)
{
  gsize end = kind == RLX_SPLIT_NOT_OBJECT ? splitter->text->len : splitter->at;
  *split = (RlxSplit){ kind, splitter->text->str + splitter->start, end - splitter->start,
                       splitter->line, splitter->array_has_items };
  splitter->depth = 0;
  splitter->in_string = splitter->is_escaped = FALSE;
  splitter->is_lost = kind != RLX_SPLIT_OBJECT;
  if (splitter->is_lost)
    splitter->in_array = splitter->array_has_items = FALSE;
  move_to (splitter, splitter->is_lost ? MIN (splitter->start + 1, end) : end);
  return TRUE;
}

void
rlx_splitter_skip (RlxSplitter *splitter, const RlxSplit *split)
{
  gsize end = split->text + split->length - splitter->text->str;
  move_to (splitter, MAX (splitter->start, end));
}

/* Whether a byte that is outside any object belongs there. */
static gboolean
read_between (RlxSplitter *splitter, char c)
{
  if (splitter->is_lost || g_ascii_isspace (c))
    return TRUE;
  if (c == (splitter->in_array ? ']' : '[')) {
    splitter->in_array = !splitter->in_array;
    splitter->array_has_items = FALSE;
    return TRUE;
  }
  return c == ',' && splitter->array_has_items;
}

/* Inside an object, "{" hardly ever opens a line, and never follows "}". */
static gboolean
opens_object (const RlxSplitter *splitter, char c)
{
  return c == '{'
         && (!splitter->is_lost || splitter->previous == '\n' || splitter->last_sign == '}');
}

static void
open_object (RlxSplitter *splitter)
{
  splitter->is_lost = FALSE;
  splitter->array_has_items = splitter->in_array;
  splitter->closers[0] = '}';
  splitter->depth = splitter->values = 1;
  splitter->previous = splitter->last_sign = '{';
  splitter->at++;
}

/* Checks just enough to notice soon that an object was cut short, and another has begun. */
static gboolean
can_follow (const RlxSplitter *splitter, char c)
{
  char last = splitter->last_sign, closer = splitter->closers[splitter->depth - 1];
  if (splitter->in_string)
    return c != '{' || splitter->previous != '\n';
  if (c == '{' || c == '[')
    return closer == '}' ? last == ':' : last == '[' || last == ',';
  if (c == '}' || c == ']')
    return c == closer;
  return last != '"' || c == ',' || c == ':' || g_ascii_isspace (c);
}

static void
read_inside (RlxSplitter *splitter, char c)
{
  if (splitter->in_string) {
    splitter->in_string = splitter->is_escaped || c != '"';
    splitter->is_escaped = !splitter->is_escaped && c == '\\';
  } else if (!g_ascii_isspace (c)) {
    gboolean opens = c == '{' || c == '[';
    if (opens)
      splitter->closers[splitter->depth++] = c == '{' ? '}' : ']';
    splitter->depth -= c == '}' || c == ']';
    splitter->values += opens || c == ',';
    splitter->in_string = c == '"';
    splitter->last_sign = c;
  }
  splitter->previous = c;
  splitter->at++;
}

gboolean
rlx_splitter_next (RlxSplitter *splitter, gboolean at_end, RlxSplit *split)
{
  while (splitter->at < splitter->text->len) {
    char c = splitter->text->str[splitter->at];
    if (!splitter->depth) {
      if (opens_object (splitter, c))
        open_object (splitter);
      else if (read_between (splitter, c))
        move_to (splitter, splitter->at + 1);
      else
        return give (splitter, RLX_SPLIT_NOT_OBJECT, split);
      continue;
    }
    if (!can_follow (splitter, c))
      return give (splitter, RLX_SPLIT_MALFORMED, split);
    if (splitter->depth == RLX_SPLIT_MOST_DEPTH && !splitter->in_string && (c == '{' || c == '['))
      return give (splitter, RLX_SPLIT_TOO_DEEP, split);
    read_inside (splitter, c);
    if (splitter->at - splitter->start > RLX_SPLIT_MOST_BYTES)
      return give (splitter, RLX_SPLIT_TOO_LONG, split);
    if (splitter->values > RLX_SPLIT_MOST_VALUES)
      return give (splitter, RLX_SPLIT_TOO_MANY_VALUES, split);
    if (!splitter->depth)
      return give (splitter, RLX_SPLIT_OBJECT, split);
  }
  if (at_end && (splitter->depth || splitter->in_array))
    return give (splitter, RLX_SPLIT_CUT_OFF, split);
  return FALSE;
}
