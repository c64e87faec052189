/* libcsv reads the cells, in its strict mode. It is given one at a time, so that a cell which it
 * refuses can be taken as it stands, and a stray quote costs no more than that cell. */
#include "files/rows.h"

#include <csv.h>
#include <string.h>

#include "base/unicode.h"

struct RlxRows {
  struct csv_parser parser;
  RlxDialect dialect;
  char stops[8]; /* the separators and the line end */

  RlxRow row;
  GPtrArray *cells;
  GStringChunk *texts;
  GString *cell;
  gboolean cell_has_ended;
};

static int
is_blank (unsigned char c)
{
  return c != '\n' && g_ascii_isspace (c);
}

RlxRows *
rlx_rows_new (RlxLineStart start, RlxDialect dialect)
{
  RlxRows *rows = g_new (RlxRows, 1);
  *rows = (RlxRows){ .dialect = dialect,
                     .row.next = start,
                     .cells = g_ptr_array_new (),
                     .texts = g_string_chunk_new (256),
                     .cell = g_string_new (NULL) };
  g_snprintf (rows->stops, sizeof rows->stops, "%s\n", dialect.separators);
  csv_init (&rows->parser, CSV_STRICT | CSV_REPALL_NL);
  csv_set_space_func (&rows->parser, is_blank);
  csv_set_realloc_func (&rows->parser, g_realloc);
  csv_set_free_func (&rows->parser, g_free);
  /* Its buffer grows by this much at a time, so small steps would copy a long cell many times. */
  csv_set_blk_size (&rows->parser, strlen (start.at) + 1);
  return rows;
}

void
rlx_rows_free (RlxRows *rows)
{
  csv_free (&rows->parser);
  g_ptr_array_unref (rows->cells);
  g_string_chunk_free (rows->texts);
  g_string_free (rows->cell, TRUE);
  g_free (rows);
}

gboolean
rlx_line_is_comment (const char *line)
{
  while (is_blank (*line))
    line++;
  return line[0] == '#' && (line[1] == ' ' || line[1] == '\n');
}

static void
take_cell (void *text, size_t length, void *data)
{
  RlxRows *rows = data;
  g_string_append_len (rows->cell, text, (gssize) length);
  rows->cell_has_ended = TRUE;
}

static void
end_row (G_GNUC_UNUSED int terminator, void *data)
{
  ((RlxRows *) data)->cell_has_ended = TRUE;
}

/* Returns the separator or line end after the cell, or NULL if its quotes are not those of CSV. */
static const char *
parse_cell (RlxRows *rows, const char *at)
{
  rows->cell_has_ended = FALSE;
  while (*at) {
    const char *stop = at + strcspn (at, rows->stops);
    gsize length = stop + 1 - at;
    csv_set_delim (&rows->parser, *stop == '\n' ? rows->stops[0] : *stop);
    if (csv_parse (&rows->parser, at, length, take_cell, end_row, rows) != length)
      break;
    if (rows->cell_has_ended)
      return stop;
    if (rows->dialect.quotes != RLX_QUOTES_CSV)
      break;
    at = stop + 1;
  }
  csv_fini (&rows->parser, NULL, NULL, NULL);
  return NULL;
}

/* For a cell that was typed, not saved, such as: "Stop" she said. */
static const char *
copy_cell (RlxRows *rows, const char *at)
{
  const char *stop = at + strcspn (at, rows->stops), *end = stop;
  while (at < end && is_blank (*at))
    at++;
  while (at < end && is_blank (end[-1]))
    end--;
  g_string_truncate (rows->cell, 0);
  if (rows->dialect.quotes != RLX_QUOTES_KEPT && end - at >= 2 && *at == '"' && end[-1] == '"') {
    for (at++; at < end - 1; at += at[0] == '"' && at[1] == '"' ? 2 : 1)
      g_string_append_c (rows->cell, *at);
    return stop;
  }
  guint quotes = 0;
  for (const char *c = at; c < end; c++)
    quotes += *c == '"';
  rows->row.has_stray_quote |= *at == '"' && quotes % 2;
  g_string_append_len (rows->cell, at, end - at);
  return stop;
}

/* No real cell has both tabs and line breaks. Two stray quotes, with rows between them, do. */
static gboolean
has_swallowed_rows (const RlxRows *rows)
{
  return rows->stops[0] == '\t' && strchr (rows->cell->str, '\n') && strchr (rows->cell->str, '\t');
}

static void
tidy_cell (GString *cell)
{
  g_string_truncate (cell, rlx_trimmed_length (cell->str, cell->len));
  g_string_erase (cell, 0, rlx_skip_space (cell->str) - cell->str);
  for (char *at = cell->str; (at = strpbrk (at, "\t\n")); at++)
    *at = ' ';
}

static const char *
read_cell (RlxRows *rows, const char *at)
{
  RlxRow *row = &rows->row;
  GString *cell = g_string_truncate (rows->cell, 0);
  const char *stop = rows->dialect.quotes == RLX_QUOTES_KEPT ? NULL : parse_cell (rows, at);
  if (!stop || has_swallowed_rows (rows))
    stop = copy_cell (rows, at);
  for (; at < stop; at++)
    row->next.line += *at == '\n';
  if (rows->dialect.quotes == RLX_QUOTES_CSV)
    tidy_cell (cell);

  if (cell->len && !row->filled++)
    row->first_filled = rows->cells->len;
  g_ptr_array_add (rows->cells, cell->len ? g_string_chunk_insert (rows->texts, cell->str) : "");
  return stop;
}

static void
read_row (RlxRows *rows)
{
  RlxRow *row = &rows->row;
  g_ptr_array_set_size (rows->cells, 0);
  g_string_chunk_clear (rows->texts);
  const char *stop = read_cell (rows, row->start.at);
  while (*stop != '\n')
    stop = read_cell (rows, stop + 1);
  row->next = (RlxLineStart){ stop + 1, row->next.line + 1 };
  row->cells = (const char *const *) rows->cells->pdata;
  row->count = rows->cells->len;
}

const RlxRow *
rlx_rows_next (RlxRows *rows)
{
  RlxRow *row = &rows->row;
  gboolean follows_empty_row = FALSE;
  while (*row->next.at) {
    *row =
        (RlxRow){ .start = row->next, .next = row->next, .follows_empty_row = follows_empty_row };
    gboolean is_comment = rlx_line_is_comment (row->start.at);
    if (is_comment || *row->start.at == '\n')
      row->next = (RlxLineStart){ strchr (row->start.at, '\n') + 1, row->start.line + 1 };
    else
      read_row (rows);
    if (row->filled)
      return row;
    follows_empty_row |= !is_comment;
  }
  return NULL;
}
