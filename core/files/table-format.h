/* What each kind of table holds, and the names that its columns go by. */
#pragma once

#include "files/rows.h"
#include "files/table.h"

typedef struct {
  const char *property;
  /* As messages call them. A list has values only, and so no key. */
  const char *key, *value;
  const char *const *key_names, *const *value_names;
  gboolean has_many_values; /* in a row; otherwise just one, which may be empty */
} RlxTableFormat;

const RlxTableFormat *rlx_table_format (RlxTableKind kind);

typedef enum {
  RLX_COLUMN_UNNAMED,
  RLX_COLUMN_KEY,
  RLX_COLUMN_VALUE,
  RLX_COLUMN_NOTES,
  RLX_COLUMN_UNKNOWN
} RlxColumn;

/* What a column would be, if this cell were its name. */
RlxColumn rlx_column_named (const RlxTableFormat *format, const char *cell);
/* Whether a list might well have the name as an entry, as with Microsoft's "Word". */
gboolean rlx_is_everyday_name (const char *cell);

/* How many cells of a row are names of each sort. */
typedef struct {
  guint keys, values, notes;
  guint everyday_values;
} RlxNameCounts;

RlxNameCounts rlx_count_names (const RlxTableFormat *format, const RlxRow *row);
