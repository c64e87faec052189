/* Finds a table's header among its first rows. */
#pragma once

#include "files/table-format.h"

/* Titles and export details take no more rows than this. */
#define RLX_MOST_TITLE_ROWS 10

/* In rising order of belief. */
typedef enum {
  RLX_HEADER_NONE,
  RLX_HEADER_UNLIKELY, /* a list's entry, though the user is told */
  RLX_HEADER_LIKELY,   /* taken only where that changes the meaning of no released file */
  RLX_HEADER_ONE_NAME, /* which may yet prove to be a title, as "Terms" above "term,notes" */
  RLX_HEADER_CERTAIN
} RlxHeaderBelief;

typedef struct {
  RlxHeaderBelief belief;
  RlxLineStart start;
  char separator;
  gboolean may_hide_rows; /* those above it do not look like a title */
} RlxHeader;

/* Tries each of the separators. */
RlxHeader rlx_find_header (const RlxTableFormat *format, RlxLineStart start,
                           const char *separators);
