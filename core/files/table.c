/* Turns a table's rows into entries, and says where one could be read in two ways. */
#include "files/table.h"

#include <string.h>

#include "base/common.h"
#include "files/table-layout.h"
#include "rlx.h"

typedef struct {
  const RlxTableFormat *format;
  const RlxTableLayout *layout;
  RlxWarnings *warnings;
  RlxTableFunc take;
  gpointer data;

  guint rows, first_line, first_count, first_indent;
  gboolean is_ragged, has_columns;
  char *label; /* the last one given, which a merged cell gives to the rows below */
} Reader;

static gboolean
take_entry (Reader *reader, const RlxRow *row, const char *key, const char *value, GError **error)
{
  return reader->take (&(RlxTableEntry){ key, value, row->start.line, reader->warnings },
                       reader->data, error);
}

static char
separator_of (const Reader *reader)
{
  return reader->layout->dialect.separators[0];
}

static const char *
name_separator (const Reader *reader)
{
  switch (separator_of (reader)) {
  case '\t':
    return "tab";
  case ',':
    return "comma";
  case ';':
    return "semicolon";
  default:
    return "bar";
  }
}

static RlxColumn
column_at (const Reader *reader, guint index)
{
  const GByteArray *columns = reader->layout->columns;
  return index < columns->len ? columns->data[index] : RLX_COLUMN_UNNAMED;
}

/* Doubts about any row */

/* Whether each line of a row that takes several has the separators to be a row itself. */
static gboolean
may_be_several_rows (const Reader *reader, const RlxRow *row)
{
  if (row->next.line == row->start.line + 1)
    return FALSE;
  guint cells = 1;
  for (const char *at = row->start.at; at < row->next.at; at++) {
    if (*at == '\n' && cells < row->count)
      return FALSE;
    cells = *at == '\n' ? 1 : cells + (*at == separator_of (reader));
  }
  return TRUE;
}

static void
check_quotes (Reader *reader, const RlxRow *row)
{
  if (row->has_stray_quote && reader->layout->dialect.quotes == RLX_QUOTES_CSV)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "a quote opens a cell but does not close it, so it is read as text");
  else if (row->has_stray_quote)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "a quote opens a cell that a separator or the line's end then cuts; quotes "
                      "hold those together only below a header, such as \"%s\"",
                      reader->format->key ? "label<TAB>phrase" : "terms");
  if (may_be_several_rows (reader, row))
    rlx_warnings_add (reader->warnings, row->start.line,
                      "quotes join this and the lines up to %u into one row; if they are rows of "
                      "their own, remove the quotes",
                      row->next.line - 1);
}

/* As where two files were joined. In a list of one column, it is how a name can be an entry. */
static gboolean
repeats_header (const Reader *reader, const RlxRow *row)
{
  char *const *names = reader->layout->header;
  if (!names || row->filled < 2)
    return FALSE;
  for (guint i = 0; i < MIN (row->count, reader->layout->columns->len); i++)
    if (g_ascii_strcasecmp (row->cells[i], names[i]))
      return FALSE;
  return row->first_filled < reader->layout->columns->len;
}

static guint
count_spaces (const char *cell)
{
  guint count = 0;
  for (; *cell; cell++)
    count += *cell == ' ';
  return count;
}

/* Names have a word or two, where most phrases have more. */
static gboolean
has_short_cells (const RlxRow *row)
{
  for (guint i = 0; i < row->count; i++)
    if (count_spaces (row->cells[i]) > 1)
      return FALSE;
  return TRUE;
}

static void
check_for_missed_header (Reader *reader, const RlxRow *row)
{
  const RlxTableFormat *format = reader->format;
  if (reader->layout->header || row->filled < 2)
    return;
  RlxNameCounts names = rlx_count_names (format, row);
  gboolean is_half_known = !reader->rows && (names.keys || names.values) && has_short_cells (row);
  if ((names.keys && names.values) || is_half_known)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "this looks like a header, but is read as an entry; a header is the first "
                      "row, and has the names \"%s\" and \"%s\"",
                      format->key, format->value);
}

/* With no header, only the lengths can show that the phrase comes first. */
static void
check_order (Reader *reader, const RlxRow *row)
{
  const char *label = row->cells[row->first_filled];
  const char *phrase = rlx_row_cell (row, row->first_filled + 1);
  if (!reader->layout->header && !reader->rows && *phrase && !count_spaces (phrase)
      && count_spaces (label) >= 3)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "\"%.60s\" is read as a label; if it is a phrase, add a header that names "
                      "the columns \"phrase\" and \"label\"",
                      label);
}

static void
warn_of_unnamed_cell (Reader *reader, const RlxRow *row, guint index)
{
  rlx_warnings_add (reader->warnings, row->start.line,
                    "\"%.60s\" is left out, as no header names column %u", row->cells[index],
                    index + 1);
}

/* Each kind of row */

/* Gives the phrases or terms from a column on. A column without a name has more of them, unless it
 * comes before all the named ones or after notes. */
static gboolean
take_values (Reader *reader, const RlxRow *row, const char *key, guint first, GError **error)
{
  RlxColumn named = RLX_COLUMN_UNNAMED;
  for (guint i = 0; i < row->count; i++) {
    RlxColumn column = column_at (reader, i);
    named = column == RLX_COLUMN_UNNAMED ? named : column;
    if (i < first || !*row->cells[i]
        || (column != RLX_COLUMN_UNNAMED && column != RLX_COLUMN_VALUE))
      continue;
    if (named != RLX_COLUMN_KEY && named != RLX_COLUMN_VALUE) {
      warn_of_unnamed_cell (reader, row, i);
      continue;
    }
    /* A spreadsheet makes every row as wide as the header, so this one may have been typed. */
    if (key && i >= reader->layout->columns->len && separator_of (reader) != '\t')
      rlx_warnings_add (reader->warnings, row->start.line,
                        "\"%.60s\" is read as a phrase of its own; if the %s before it is part of "
                        "a phrase, put that in quotes, and if not, name the column in a header",
                        row->cells[i], name_separator (reader));
    if (!take_entry (reader, row, key, row->cells[i], error))
      return FALSE;
  }
  return TRUE;
}

/* The cells with text that are neither the key nor notes. */
static guint
count_values (const Reader *reader, const RlxRow *row)
{
  guint count = 0;
  for (guint i = 0; i < row->count; i++) {
    RlxColumn column = column_at (reader, i);
    count += *row->cells[i]
             && (column == RLX_COLUMN_VALUE
                 || (column == RLX_COLUMN_UNNAMED && i > reader->layout->key_column));
  }
  return count;
}

static gboolean
read_example (Reader *reader, const RlxRow *row, GError **error)
{
  const char *label = rlx_row_cell (row, reader->layout->key_column);
  guint phrases = count_values (reader, row);
  if (row->count == 1)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "expected a label, a %s and a phrase",
                     name_separator (reader));
  if (*label) {
    g_free (reader->label);
    reader->label = g_strdup (label);
  }
  if (*label && !phrases)
    rlx_warnings_add (reader->warnings, row->start.line, "the label \"%.60s\" has no phrase",
                      label);
  if (*label || !phrases)
    return take_values (reader, row, label, 0, error);

  /* The first release took the tab before such a row for an indent. */
  gboolean may_be_indented = phrases > 1 && separator_of (reader) == '\t'
                             && row->first_filled > reader->layout->key_column;
  const char *first = row->cells[row->first_filled];
  if (!reader->label && !may_be_indented)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "the label, in column %u, is empty, and no row above has one",
                     reader->layout->key_column + 1);
  if (!reader->label) {
    rlx_warnings_add (reader->warnings, row->start.line,
                      "the label's column is empty, so \"%.60s\" is read as the label", first);
    return take_values (reader, row, first, row->first_filled + 1, error);
  }
  if (may_be_indented)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "the label is empty, so \"%.60s\" is read as a phrase of \"%.60s\", as under "
                      "a merged cell; if it is a label, remove the tab before it",
                      first, reader->label);
  return take_values (reader, row, reader->label, 0, error);
}

static gboolean
read_released_example (Reader *reader, const RlxRow *row, GError **error)
{
  guint indent = 0;
  for (const char *at = row->start.at; g_ascii_isspace (*at); at++)
    indent += *at == '\t';
  const char *label = row->cells[indent];
  if (!reader->rows)
    reader->first_indent = indent;
  if (!*label || indent > reader->first_indent)
    rlx_warnings_add (reader->warnings, row->start.line,
                      "the first cell is empty, and \"%.60s\" is read as the label; if the label "
                      "above is meant, as under a merged cell, add the header \"label<TAB>phrase\"",
                      label);
  for (guint i = indent + 1; i < row->count; i++)
    if (*row->cells[i] && !take_entry (reader, row, label, row->cells[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
read_replacement (Reader *reader, const RlxRow *row, GError **error)
{
  const GByteArray *columns = reader->layout->columns;
  const char *heard = rlx_row_cell (row, reader->layout->key_column), *written = "";
  if (row->count == 1)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "expected what is heard, a %s and what to write, which may be nothing",
                     name_separator (reader));
  guint unnamed = 0;
  for (guint i = 0; i < row->count; i++) {
    RlxColumn column = column_at (reader, i);
    if (column == RLX_COLUMN_VALUE)
      written = row->cells[i];
    if (column != RLX_COLUMN_UNNAMED || !*row->cells[i])
      continue;
    /* A guess would write "1" for "1,000". */
    if (i >= columns->len && separator_of (reader) == ',')
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "\"%.60s\" is a cell too many; put text that has a comma in quotes, or name "
                       "every column in a header, such as \"heard,written,notes\"",
                       row->cells[i]);
    warn_of_unnamed_cell (reader, row, i);
    unnamed = i;
  }
  if (!*heard && *written)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "what is heard, in column %u, is empty",
                     reader->layout->key_column + 1);
  if (!*written && unnamed)
    return rlx_fail (error, RLX_ERROR_DAMAGED,
                     "what to write is empty, but column %u has \"%.60s\"; part the two with just "
                     "one %s, or name that column \"notes\" in a header",
                     unnamed + 1, row->cells[unnamed], name_separator (reader));
  if (!*heard)
    return TRUE;
  return take_entry (reader, row, heard, written, error);
}

static gboolean
read_row (Reader *reader, const RlxRow *row, GError **error)
{
  check_quotes (reader, row);
  if (repeats_header (reader, row))
    return TRUE;
  if (!reader->format->key)
    return take_values (reader, row, NULL, 0, error);
  check_for_missed_header (reader, row);
  if (!reader->format->has_many_values)
    return read_replacement (reader, row, error);
  check_order (reader, row);
  if (reader->layout->is_released_form)
    return read_released_example (reader, row, error);
  return read_example (reader, row, error);
}

static void
note_shape (Reader *reader, const RlxRow *row)
{
  if (!reader->rows++) {
    reader->first_line = row->start.line;
    reader->first_count = row->count;
  }
  reader->is_ragged |= row->count != reader->first_count;
  reader->has_columns |= row->filled > 1;
}

/* A typed list seldom has as many entries on every line. A sheet with notes has. */
static void
check_shape (Reader *reader)
{
  const RlxTableFormat *format = reader->format;
  if (!format->key && !reader->layout->header && reader->rows > 1 && reader->has_columns
      && !reader->is_ragged)
    rlx_warnings_add (reader->warnings, reader->first_line,
                      "every row has %u cells, and all are read as %ss; if a column has notes, add "
                      "a header, such as \"%s,notes\"",
                      reader->first_count, format->value, format->value);
}

/* Returns the line of the row that failed, or 0. */
static guint
read_rows (Reader *reader, GError **error)
{
  g_autoptr (RlxRows) rows = rlx_rows_new (reader->layout->body, reader->layout->dialect);
  for (const RlxRow *row = NULL; (row = rlx_rows_next (rows));) {
    if (!read_row (reader, row, error))
      return row->start.line;
    note_shape (reader, row);
  }
  check_shape (reader);
  return 0;
}

gboolean
rlx_table_read (const char *path, RlxTableKind kind, RlxTableFunc take, gpointer data,
                char **warning, GError **error)
{
  const RlxTableFormat *format = rlx_table_format (kind);
  g_autofree char *unended = rlx_read_text_file (path, error);
  if (!unended) {
    g_prefix_error (error, "%s: ", format->property);
    return FALSE;
  }
  g_autofree char *text = g_strconcat (unended, "\n", NULL);
  g_autoptr (RlxWarnings) warnings = rlx_warnings_new ();
  g_auto (RlxTableLayout) layout;
  rlx_table_layout_init (&layout, kind, text, warnings);

  Reader reader = { format, &layout, warnings, take, .data = data };
  g_autoptr (GError) cause = NULL;
  guint bad_line = read_rows (&reader, &cause);
  g_free (reader.label);

  g_autofree char *file = g_strdup_printf ("%s: %s", format->property, path);
  g_autofree char *doubts = rlx_warnings_to_text (warnings, file);
  /* What was in doubt, such as a stray quote, is often the error's real cause. */
  if (bad_line)
    return rlx_fail (error, cause->code, "%s, line %u: %s%s%s", file, bad_line, cause->message,
                     doubts ? "\n" : "", doubts ? doubts : "");
  if (warning && doubts)
    *warning = g_steal_pointer (&doubts);
  return TRUE;
}
