#include "files/table-format.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* More cells than a sheet has names for are a long line of a list. */
#define MOST_NAMES 1024

/* docs/tables.md lists these names. Each may also have an "s" after it. */
static const RlxTableFormat formats[] = {
  [RLX_TABLE_EXAMPLES] = {
    .property = "examples",
    .key = "label",
    .value = "phrase",
    .key_names = NAMES ("label", "topic", "category", "intent", "class", "tag"),
    .value_names = NAMES ("phrase", "example", "text", "sentence", "utterance"),
    .has_many_values = TRUE,
  },
  [RLX_TABLE_SPELLINGS] = {
    .property = "spellings",
    .value = "term",
    .value_names = NAMES ("term", "spelling", "name", "word"),
    .has_many_values = TRUE,
  },
  [RLX_TABLE_REPLACEMENTS] = {
    .property = "replacements",
    .key = "heard",
    .value = "written",
    .key_names = NAMES ("heard", "spoken", "said", "from", "find", "search", "original"),
    .value_names = NAMES ("written", "write", "to", "replace", "replace with", "replacement", "correction"),
  },
  [RLX_TABLE_MASK] = {
    .property = "mask",
    .value = "word",
    .value_names = NAMES ("word", "term", "phrase", "mask"),
    .has_many_values = TRUE,
  },
};

static const char *const *const notes_names =
    NAMES ("note", "comment", "remark", "description", "definition", "meaning", "reason", "source",
           "owner", "author", "added by", "date", "status", "category", "type", "language",
           "severity", "id", "#");

const RlxTableFormat *
rlx_table_format (RlxTableKind kind)
{
  return &formats[kind];
}

static gboolean
is_among (const char *const *names, const char *cell, gsize length)
{
  char first = g_ascii_tolower (*cell);
  for (; names && *names; names++) {
    if (**names != first)
      continue;
    gsize size = strlen (*names);
    gboolean is_plural = length == size + 1 && g_ascii_tolower (cell[size]) == 's';
    if ((length == size || is_plural) && !g_ascii_strncasecmp (cell, *names, size))
      return TRUE;
  }
  return FALSE;
}

RlxColumn
rlx_column_named (const RlxTableFormat *format, const char *cell)
{
  gsize length = strlen (cell);
  if (!length)
    return RLX_COLUMN_UNNAMED;
  /* "Phrase 2" is a name, but in a list "Word 2019" is a term. */
  while (format->key && length > 1 && strchr ("0123456789 _", cell[length - 1]))
    length--;
  if (is_among (format->key_names, cell, length))
    return RLX_COLUMN_KEY;
  if (is_among (format->value_names, cell, length))
    return RLX_COLUMN_VALUE;
  return is_among (notes_names, cell, length) ? RLX_COLUMN_NOTES : RLX_COLUMN_UNKNOWN;
}

gboolean
rlx_is_everyday_name (const char *cell)
{
  return is_among (NAMES ("name", "word"), cell, strlen (cell));
}

RlxNameCounts
rlx_count_names (const RlxTableFormat *format, const RlxRow *row)
{
  RlxNameCounts counts = { 0 };
  for (guint i = 0; i < row->count && row->filled <= MOST_NAMES; i++) {
    RlxColumn column = rlx_column_named (format, row->cells[i]);
    counts.keys += column == RLX_COLUMN_KEY;
    counts.values += column == RLX_COLUMN_VALUE;
    counts.notes += column == RLX_COLUMN_NOTES;
    counts.everyday_values += column == RLX_COLUMN_VALUE && rlx_is_everyday_name (row->cells[i]);
  }
  return counts;
}
