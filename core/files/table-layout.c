#include "files/table-layout.h"

#include <string.h>

#include "files/table-header.h"

#define ANY_SEPARATOR "\t;,"
/* From which the separator is guessed. */
#define SAMPLE_ROWS 100

/* Excel obeys a first line such as "sep=;". Returns the separator, or 0. */
static char
read_sep_line (RlxLineStart *start)
{
  const char *at = start->at + (*start->at == '"');
  if (g_ascii_strncasecmp (at, "sep=", 4) || !at[4] || !strchr (ANY_SEPARATOR "|", at[4]))
    return 0;
  const char *end = at + 4 + strspn (at + 4, (const char[]){ at[4], '"', ' ', 0 });
  if (*end != '\n')
    return 0;
  *start = (RlxLineStart){ end + 1, start->line + 1 };
  return at[4];
}

/* Whether each line has a tab with text on both sides. */
static gboolean
has_released_examples (const char *text)
{
  for (const char *end = NULL; (end = strchr (text, '\n')); text = end + 1) {
    const char *first = text, *last = end;
    while (first < last && g_ascii_isspace (*first))
      first++;
    while (first < last && g_ascii_isspace (last[-1]))
      last--;
    if (first < last && !rlx_line_is_comment (first) && !memchr (first, '\t', last - first))
      return FALSE;
  }
  return TRUE;
}

static void
add_column (RlxTableLayout *layout, RlxColumn column)
{
  if (column == RLX_COLUMN_KEY)
    layout->key_column = layout->columns->len;
  g_byte_array_append (layout->columns, &(guint8){ column }, 1);
}

/* A file with a header */

static void
name_columns (RlxTableLayout *layout, const RlxTableFormat *format, const RlxRow *row,
              RlxWarnings *warnings)
{
  gboolean is_taken[RLX_COLUMN_UNKNOWN + 1] = { FALSE };
  layout->header = g_new0 (char *, row->count + 1);
  for (guint i = 0; i < row->count; i++) {
    RlxColumn column = rlx_column_named (format, row->cells[i]);
    gboolean is_single =
        column == RLX_COLUMN_KEY || (column == RLX_COLUMN_VALUE && !format->has_many_values);
    if (is_single && is_taken[column]) {
      rlx_warnings_add (warnings, row->start.line,
                        "the column \"%.60s\" is left out, as an earlier one is read as \"%s\"",
                        row->cells[i], column == RLX_COLUMN_KEY ? format->key : format->value);
      column = RLX_COLUMN_NOTES;
    }
    if (column == RLX_COLUMN_UNKNOWN && format->has_many_values)
      rlx_warnings_add (warnings, row->start.line,
                        "the column \"%.60s\" is left out, as its name is unknown; name it \"%s\" "
                        "to have it read, or \"notes\"",
                        row->cells[i], format->value);
    is_taken[column] = TRUE;
    add_column (layout, column);
    layout->header[i] = g_strdup (row->cells[i]);
  }
}

static void
use_header (RlxTableLayout *layout, RlxTableKind kind, RlxHeader header, gboolean has_sep_line,
            RlxWarnings *warnings)
{
  const RlxTableFormat *format = rlx_table_format (kind);
  layout->dialect = (RlxDialect){ { header.separator }, RLX_QUOTES_CSV };
  g_autoptr (RlxRows) rows = rlx_rows_new (header.start, layout->dialect);
  const RlxRow *row = rlx_rows_next (rows);
  const char *name = row->cells[row->first_filled];
  layout->body = row->next;
  if (row->count == 1 && !has_sep_line)
    layout->dialect = (RlxDialect){ ANY_SEPARATOR, RLX_QUOTES_CSV };

  gboolean is_lone_name_under_title = row->filled == 1 && header.belief == RLX_HEADER_LIKELY;
  if (header.may_hide_rows || is_lone_name_under_title)
    rlx_warnings_add (warnings, row->start.line,
                      "this is read as the header, so the lines above it are left out; if they "
                      "are entries, move the header to the top");
  if (kind == RLX_TABLE_SPELLINGS && row->filled == 1 && rlx_is_everyday_name (name))
    rlx_warnings_add (warnings, row->start.line,
                      "\"%s\" is read as the header, not as a term; if it is a term, put a line "
                      "\"terms\" above it, and if not, change it to \"terms\"",
                      name);
  name_columns (layout, format, row, warnings);
}

/* A file without one */

/* How many of the first rows the separator parts, and the line of the first. */
static guint
count_parted_rows (RlxLineStart start, char separator, guint *line)
{
  g_autoptr (RlxRows) rows = rlx_rows_new (start, (RlxDialect){ { separator }, RLX_QUOTES_CSV });
  guint count = 0;
  const RlxRow *row = NULL;
  for (guint i = 0; i < SAMPLE_ROWS && (row = rlx_rows_next (rows)); i++)
    if (row->count > 1 && !row->has_stray_quote && !count++)
      *line = row->start.line;
  return count;
}

/* Text has commas more often than semicolons, and hardly ever tabs. */
static char
guess_separator (const RlxTableFormat *format, RlxLineStart start, RlxWarnings *warnings)
{
  guint line = 0;
  guint tabs = count_parted_rows (start, '\t', &line);
  guint semicolons = count_parted_rows (start, ';', &line);
  guint commas = count_parted_rows (start, ',', &line);
  if (2 * tabs >= MAX (semicolons, commas))
    return '\t';
  char separator = semicolons >= commas ? ';' : ',';
  if (2 * MIN (semicolons, commas) > MAX (semicolons, commas))
    rlx_warnings_add (warnings, line,
                      "either commas or semicolons could part the cells, and %s are taken to; to "
                      "settle it, add the header \"%s%c%s\"",
                      separator == ';' ? "semicolons" : "commas", format->key, separator,
                      format->value);
  return separator;
}

/* Where a value may be empty, "um," is an entry and not a title. */
static gboolean
is_whole_row (const RlxTableFormat *format, const RlxRow *row)
{
  return (format->has_many_values ? row->filled : row->count) > 1;
}

static void
skip_titles (RlxTableLayout *layout, const RlxTableFormat *format, RlxWarnings *warnings)
{
  g_autoptr (RlxRows) rows = rlx_rows_new (layout->body, layout->dialect);
  const RlxRow *row = rlx_rows_next (rows);
  if (!row || row->filled > 1)
    return;
  guint line = row->start.line;
  g_autofree char *title = g_strdup (row->cells[row->first_filled]);
  if (is_whole_row (format, row)) {
    row = rlx_rows_next (rows);
    if (row && row->follows_empty_row)
      rlx_warnings_add (warnings, line,
                        "\"%.60s\" is read as words to drop; if it is a title, add the header "
                        "\"%s%c%s\" below it",
                        title, format->key, layout->dialect.separators[0], format->value);
    return;
  }
  for (guint i = 0; row && !is_whole_row (format, row) && i < RLX_MOST_TITLE_ROWS; i++)
    row = rlx_rows_next (rows);
  if (!row || !is_whole_row (format, row))
    return;
  layout->body = row->start;
  if (!row->follows_empty_row)
    rlx_warnings_add (warnings, line,
                      "\"%.60s\" has no second cell, so all above line %u is left out as a title",
                      title, row->start.line);
}

/* The key and the value are in the first two columns that have any text. */
static void
place_columns (RlxTableLayout *layout)
{
  g_autoptr (RlxRows) rows = rlx_rows_new (layout->body, layout->dialect);
  guint key = G_MAXUINT, value = G_MAXUINT;
  for (const RlxRow *row = NULL; value > 1 && (row = rlx_rows_next (rows));) {
    for (guint i = row->first_filled; i < MIN (row->count, value); i++) {
      if (!*row->cells[i] || i == key)
        continue;
      value = MAX (key, i);
      key = MIN (key, i);
    }
  }
  key = key == G_MAXUINT ? 0 : key;
  value = value == G_MAXUINT ? key + 1 : value;
  for (guint i = 0; i < value; i++)
    add_column (layout, i == key ? RLX_COLUMN_KEY : RLX_COLUMN_UNNAMED);
  add_column (layout, RLX_COLUMN_VALUE);
}

void
rlx_table_layout_init (RlxTableLayout *layout, RlxTableKind kind, const char *text,
                       RlxWarnings *warnings)
{
  const RlxTableFormat *format = rlx_table_format (kind);
  *layout = (RlxTableLayout){ .body = { text, 1 }, .columns = g_byte_array_new () };
  const char declared[] = { read_sep_line (&layout->body), 0 };
  gboolean is_released =
      kind == RLX_TABLE_SPELLINGS || (kind == RLX_TABLE_EXAMPLES && has_released_examples (text));

  RlxHeader header = rlx_find_header (format, layout->body, *declared ? declared : ANY_SEPARATOR);
  if (header.belief >= (is_released ? RLX_HEADER_ONE_NAME : RLX_HEADER_LIKELY)) {
    use_header (layout, kind, header, *declared, warnings);
    return;
  }
  if (header.belief && !format->key)
    rlx_warnings_add (warnings, header.start.line,
                      "this looks like a header, but is read as %ss, as is every other cell; a "
                      "header is the first row, and has only known names, such as \"%s,notes\"",
                      format->value, format->value);

  if (!format->key) {
    layout->dialect = (RlxDialect){ ANY_SEPARATOR, is_released ? RLX_QUOTES_KEPT : RLX_QUOTES_CSV };
    if (*declared && !is_released)
      layout->dialect = (RlxDialect){ { *declared }, RLX_QUOTES_CSV };
    add_column (layout, RLX_COLUMN_VALUE);
  } else if (is_released) {
    layout->dialect = (RlxDialect){ "\t", RLX_QUOTES_IN_CELL };
    layout->is_released_form = TRUE;
  } else {
    layout->dialect = (RlxDialect){ { *declared }, RLX_QUOTES_CSV };
    if (!*declared)
      layout->dialect.separators[0] = guess_separator (format, layout->body, warnings);
    skip_titles (layout, format, warnings);
    place_columns (layout);
  }
}

void
rlx_table_layout_clear (RlxTableLayout *layout)
{
  g_strfreev (layout->header);
  g_byte_array_unref (layout->columns);
}
