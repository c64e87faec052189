#include "files/table-header.h"

/* The rows above the one in question. */
typedef struct {
  guint count;
  gboolean have_columns; /* one has several cells with text */
  gboolean are_padded;   /* each has a separator, as in a spreadsheet's file */
} Above;

static RlxHeaderBelief
judge_pair_header (RlxNameCounts names, Above above)
{
  if (!names.keys || !names.values)
    return RLX_HEADER_NONE;
  return above.have_columns ? RLX_HEADER_LIKELY : RLX_HEADER_CERTAIN;
}

/* Any name could also be an entry of a list, as in "Word, Excel, Notes". */
static RlxHeaderBelief
judge_list_header (RlxNameCounts names, const RlxRow *row, Above above)
{
  guint known = names.values + names.notes;
  gboolean is_everyday = names.everyday_values == names.values;
  if (!names.values)
    return RLX_HEADER_NONE;
  if (known >= 2 && (known == row->filled || !is_everyday) && !above.have_columns)
    return RLX_HEADER_CERTAIN;
  if (row->filled == 1 && !above.count)
    return RLX_HEADER_ONE_NAME;
  if (!above.count || row->follows_empty_row)
    return RLX_HEADER_LIKELY;
  return is_everyday && known == 1 ? RLX_HEADER_NONE : RLX_HEADER_UNLIKELY;
}

static RlxHeader
find_with_separator (const RlxTableFormat *format, RlxLineStart start, char separator)
{
  g_autoptr (RlxRows) rows = rlx_rows_new (start, (RlxDialect){ { separator }, RLX_QUOTES_CSV });
  RlxHeader best = { .belief = RLX_HEADER_NONE };
  guint best_count = 0;
  Above above = { .are_padded = TRUE };
  for (const RlxRow *row = NULL; above.count <= RLX_MOST_TITLE_ROWS && (row = rlx_rows_next (rows));
       above.count++) {
    /* In a list, a header that has unknown names must at least fit the next row. */
    if (!format->key && best.belief == RLX_HEADER_LIKELY && best_count && row->count != best_count)
      best.belief = RLX_HEADER_UNLIKELY;
    best_count = 0;

    RlxNameCounts names = rlx_count_names (format, row);
    RlxHeaderBelief belief =
        format->key ? judge_pair_header (names, above) : judge_list_header (names, row, above);
    gboolean is_under_title = !above.have_columns && (format->key || above.are_padded);
    if (belief > best.belief) {
      best = (RlxHeader){ belief, row->start, separator,
                          above.count && !is_under_title && !row->follows_empty_row };
      best_count = row->count;
    }
    if (belief == RLX_HEADER_CERTAIN)
      break;
    above.have_columns |= row->filled > 1;
    above.are_padded &= row->count > 1;
  }
  /* A list of one row would be left with nothing. */
  if (!format->key && best.belief == RLX_HEADER_LIKELY && best_count)
    best.belief = RLX_HEADER_UNLIKELY;
  return best;
}

RlxHeader
rlx_find_header (const RlxTableFormat *format, RlxLineStart start, const char *separators)
{
  RlxHeader best = { .belief = RLX_HEADER_NONE };
  for (; *separators; separators++) {
    RlxHeader header = find_with_separator (format, start, *separators);
    if (header.belief > best.belief
        || (header.belief == best.belief && header.start.line < best.start.line))
      best = header;
  }
  return best;
}
