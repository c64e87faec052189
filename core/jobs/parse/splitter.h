/* Finds the objects in a stream of JSON. They may follow each other, or be the items of an array.
 */
#pragma once

#include <glib.h>

typedef enum {
  RLX_SPLIT_OBJECT,     /* its brackets match; the rest is for a parser to check */
  RLX_SPLIT_NOT_OBJECT, /* the span starts with something else */
  RLX_SPLIT_MALFORMED,  /* the span is an object up to its fault */
  RLX_SPLIT_CUT_OFF,    /* the input ends inside the span */
  RLX_SPLIT_TOO_LONG,
  RLX_SPLIT_TOO_MANY_VALUES,
  RLX_SPLIT_TOO_DEEP,
} RlxSplitKind;

/* Each is for one object. A value takes up to 150 bytes in a tree. */
#define RLX_SPLIT_MOST_BYTES (64 << 20)
#define RLX_SPLIT_MOST_VALUES 2000000
#define RLX_SPLIT_MOST_DEPTH 64

typedef struct {
  RlxSplitKind kind;
  const char *text; /* valid until the next push */
  gsize length;
  guint64 line;      /* where it starts, from 1 */
  gboolean in_array; /* and so not on a line of its own */
} RlxSplit;

typedef struct {
  GString *text;
  gsize start, at;      /* of the open object, and of the next byte to read */
  guint64 line, offset; /* of the start, in the stream */

  char closers[RLX_SPLIT_MOST_DEPTH];
  guint depth, values;
  char previous, last_sign; /* the byte before, and the last that was not white space */
  gboolean in_string, is_escaped;
  gboolean in_array, array_has_items;
  gboolean is_lost; /* after a fault, until something looks like the start of an object */
} RlxSplitter;

void rlx_splitter_init (RlxSplitter *splitter);
void rlx_splitter_clear (RlxSplitter *splitter);
void rlx_splitter_push (RlxSplitter *splitter, const char *text);
/* Returns FALSE when it needs more text. After a fault it looks for the next object from just
 * inside the broken one, as a line that was cut short may have swallowed those after it. */
gboolean rlx_splitter_next (RlxSplitter *splitter, gboolean at_end, RlxSplit *split);
/* Makes it look only from the end of the broken object that it has just given. */
void rlx_splitter_skip (RlxSplitter *splitter, const RlxSplit *split);

guint64 rlx_count_line_ends (const char *text, gsize length);
