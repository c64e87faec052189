/* How a table's text is to be read: its separator, where its entries start, and its columns. */
#pragma once

#include "files/table-format.h"

typedef struct {
  RlxLineStart body;
  RlxDialect dialect;
  GStrv header;        /* or NULL */
  GByteArray *columns; /* RlxColumn. Any further column is like an unnamed one after the last. */
  guint key_column;
  /* Examples that the first release could read: tabs, no header, and white space before a label
   * means nothing. */
  gboolean is_released_form;
} RlxTableLayout;

/* The text's last line ends in "\n". */
void rlx_table_layout_init (RlxTableLayout *layout, RlxTableKind kind, const char *text,
                            RlxWarnings *warnings);
void rlx_table_layout_clear (RlxTableLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxTableLayout, rlx_table_layout_clear)
