/* Breaking a caption into lines, as subtitle guides ask: of even length, and where the sense
 * breaks. */
#pragma once

#include "text/runs.h"

/* A break that costs this much parts an article from its noun, a name or a number. */
#define RLX_BINDING 100

typedef struct {
  guint line_length; /* 0 for no lines */
  guint max_lines;
} RlxLayout;

/* Sets the width of a written word, and the cost of a break before it. */
void rlx_layout_measure (GList *word);
/* Whether the next word could turn out to be bound to this one. */
gboolean rlx_layout_may_bind (const RlxRun *run);
/* The characters that a word adds to a line that it does not open. */
guint rlx_layout_advance (const RlxRun *run);

/* The fewest lines that the first words need. */
guint rlx_layout_count_lines (const RlxLayout *layout, const GQueue *words, guint count);
/* Marks those of them that open the second line and the later ones. */
void rlx_layout_break_lines (const RlxLayout *layout, GQueue *words, guint count);
