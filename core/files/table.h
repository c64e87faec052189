/* The one reader of a user's tables, whether typed or saved by a spreadsheet. docs/tables.md has
 * the rules. table-format.c has the kinds and their columns' names, table-layout.c finds a file's
 * separator, header and columns, and table.c turns its rows into entries. */
#pragma once

#include "files/warnings.h"

typedef enum {
  RLX_TABLE_EXAMPLES,
  RLX_TABLE_SPELLINGS,
  RLX_TABLE_REPLACEMENTS,
  RLX_TABLE_MASK
} RlxTableKind;

/* A row gives one for each of its phrases or terms. The texts last only for the call. */
typedef struct {
  const char *key;   /* a label, or what is heard; NULL in a list */
  const char *value; /* a phrase, a term, or what is written, which alone may be empty */
  guint line;
  RlxWarnings *warnings; /* the file's, to add to */
} RlxTableEntry;

/* An error ends the reading, and gets the file's name and the line put before it. */
typedef gboolean (*RlxTableFunc) (const RlxTableEntry *entry, gpointer data, GError **error);

/* Messages start with the name of the kind's property. Warning may be NULL; *warning is set only if
 * the file was read and is ambiguous. */
gboolean rlx_table_read (const char *path, RlxTableKind kind, RlxTableFunc take, gpointer data,
                         char **warning, GError **error);
