#include "tokenizer/normal-form.h"

#include <stdlib.h>

typedef struct {
  gunichar c;
  int combining_class;
  gsize place; /* before the marks are ordered */
  gsize origin;
} Part;

static void
decompose (RlxNormalForm form, RlxExcerpt text, GArray *parts)
{
  for (gsize at = 0; at < text.length; at = rlx_excerpt_next (text, at)) {
    gunichar pieces[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    gsize count = g_unichar_fully_decompose (rlx_excerpt_char (text, at), form.compatible, pieces,
                                             G_N_ELEMENTS (pieces));
    for (gsize i = 0; i < count; i++) {
      Part part = { pieces[i], g_unichar_combining_class (pieces[i]), parts->len,
                    text.origins[at] };
      g_array_append_val (parts, part);
    }
  }
}

static int
compare_marks (const void *first, const void *second)
{
  const Part *a = first, *b = second;
  return a->combining_class != b->combining_class ? a->combining_class - b->combining_class
                                                  : (a->place > b->place) - (a->place < b->place);
}

/* Origins stay where they are, so that they keep ascending. */
static void
order_marks (Part *parts, gsize count)
{
  for (gsize start = 0, end = 0; start < count; start = ++end) {
    while (end < count && parts[end].combining_class)
      end++;
    if (end - start < 2)
      continue;
    g_autofree Part *marks = g_memdup2 (parts + start, (end - start) * sizeof *parts);
    qsort (marks, end - start, sizeof *marks, compare_marks);
    for (gsize i = start; i < end; i++) {
      parts[i].c = marks[i - start].c;
      parts[i].combining_class = marks[i - start].combining_class;
    }
  }
}

/* Returns how many parts are left. */
static gsize
compose (Part *parts, gsize count)
{
  Part *starter = NULL, *kept = parts;
  for (const Part *part = parts; part < parts + count; part++) {
    gunichar joined = 0;
    if (starter && (kept - 1 == starter || kept[-1].combining_class < part->combining_class)
        && g_unichar_compose (starter->c, part->c, &joined)) {
      starter->c = joined;
      continue;
    }
    if (!part->combining_class)
      starter = kept;
    *kept++ = *part;
  }
  return kept - parts;
}

static gsize
skip_bytes (RlxExcerpt text, gsize at, gboolean ascii)
{
  while (at < text.length && ((guchar) text.bytes[at] < 0x80) == ascii)
    at++;
  return at;
}

void
rlx_add_normal_form (RlxNormalForm form, RlxExcerpt text, RlxTraced *result)
{
  g_autoptr (GArray) parts = NULL;
  for (gsize at = 0, end = 0; at < text.length; at = end) {
    /* ASCII stays as it is, but the last of a run may take an accent. */
    gsize start = skip_bytes (text, at, TRUE);
    end = skip_bytes (text, start, FALSE);
    start -= start > at && start < end;
    rlx_traced_add_excerpt (result, rlx_excerpt_part (text, at, start));
    if (start == end)
      return;

    parts = parts ? g_array_set_size (parts, 0) : g_array_new (FALSE, FALSE, sizeof (Part));
    decompose (form, rlx_excerpt_part (text, start, end), parts);
    Part *all = &g_array_index (parts, Part, 0);
    order_marks (all, parts->len);
    gsize count = form.composed ? compose (all, parts->len) : parts->len;
    for (gsize i = 0; i < count; i++)
      rlx_traced_add (result, all[i].c, all[i].origin);
  }
}
