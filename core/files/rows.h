/* Text as rows of cells. Empty rows, and lines that start with "# ", are left out. */
#pragma once

#include <glib.h>

typedef enum {
  RLX_QUOTES_CSV,     /* they may hold separators and line breaks */
  RLX_QUOTES_IN_CELL, /* they are taken off a cell, but every separator and line break ends one */
  RLX_QUOTES_KEPT     /* they are text like any other */
} RlxQuotes;

typedef struct {
  char separators[4]; /* any of them ends a cell */
  RlxQuotes quotes;
} RlxDialect;

/* The start of a line, in a text whose last line also ends in "\n". */
typedef struct {
  const char *at;
  guint line;
} RlxLineStart;

typedef struct {
  RlxLineStart start, next;
  /* Without white space around them. In RLX_QUOTES_CSV, tabs and line breaks become spaces. */
  const char *const *cells;
  guint count;
  guint filled, first_filled; /* how many cells have text, and the first that has */
  gboolean follows_empty_row;
  gboolean has_stray_quote; /* one that opens a cell and does not close it, and so was kept */
} RlxRow;

typedef struct RlxRows RlxRows;

RlxRows *rlx_rows_new (RlxLineStart start, RlxDialect dialect);
void rlx_rows_free (RlxRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxRows, rlx_rows_free)

/* NULL at the end. A row lasts until the next call. */
const RlxRow *rlx_rows_next (RlxRows *rows);

/* Empty past the row's end. */
static inline const char *
rlx_row_cell (const RlxRow *row, guint column)
{
  return column < row->count ? row->cells[column] : "";
}

gboolean rlx_line_is_comment (const char *line);
