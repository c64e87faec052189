/* Pango markup, as text and the styles of its parts. A style is the opening tags that are in force,
 * outermost first, such as "<i><b>". Writing text in its styles always gives valid markup, however
 * the text was cut or changed meanwhile. */
#pragma once

#include <glib.h>

typedef struct {
  gsize offset; /* the byte from which it holds */
  char *style;
} RlxStyleChange;

/* As rlx_strip_markup (), and gives an array that owns its RlxStyleChange. */
char *rlx_markup_read (const char *markup, GArray **changes);

typedef struct {
  GString *text;
  gboolean is_markup; /* otherwise styles are ignored, and nothing is escaped */
  char *style;
} RlxMarkupWriter;

RlxMarkupWriter rlx_markup_writer (gboolean is_markup);
void rlx_markup_write (RlxMarkupWriter *writer, const char *text, gsize length, const char *style);
/* Writes text in what the style so far and the next one share. */
void rlx_markup_write_between (RlxMarkupWriter *writer, const char *text, const char *next_style);
/* Closes what is open, and returns the text. */
char *rlx_markup_writer_end (RlxMarkupWriter *writer);
