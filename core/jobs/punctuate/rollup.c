#include "jobs/punctuate/rollup.h"

static RlxRun *
run_at (const GList *link)
{
  return link->data;
}

void
rlx_rollup_send (RlxComposer *composer, const GList *word)
{
  const RlxRun *run = word->data;
  GQueue *runs = &composer->stage.runs;
  RlxText *text = rlx_runs_join (runs, g_queue_link_index (runs, (GList *) word) + 1,
                                 composer->style.is_markup);
  *text = (RlxText){ text->text, run->start, run->end, run->source };
  gboolean is_finished = run->flags & RLX_RUN_ENDS_SENTENCE && !composer->style.layout.line_length;
  rlx_caption_timer_add (&composer->timer, text,
                         is_finished ? RLX_CAPTION_FINISHED : RLX_CAPTION_GROWING,
                         &composer->texts);
}

GList *
rlx_rollup_waiting (const RlxComposer *composer)
{
  GList *first = NULL;
  for (GList *link = composer->stage.runs.tail; link && !(run_at (link)->flags & RLX_RUN_PLACED);
       link = link->prev)
    first = link;
  return first;
}

static guint
line_length_before (const GList *word)
{
  guint length = 0;
  for (const GList *link = word->prev; link; link = link->prev) {
    if (!link->prev || run_at (link)->flags & RLX_RUN_OPENS_LINE)
      return length + run_at (link)->width;
    length += rlx_layout_advance (link->data);
  }
  return 0;
}

/* Drops the lines that have scrolled off, above the one that this word opens. */
static void
scroll (RlxComposer *composer, const GList *word)
{
  guint lines = 0;
  for (; word->prev; word = word->prev)
    if (run_at (word)->flags & RLX_RUN_OPENS_LINE && ++lines == composer->style.layout.max_lines)
      break;
  rlx_runs_drop (&composer->stage.runs, g_queue_link_index (&composer->stage.runs, (GList *) word));
}

void
rlx_rollup_place (RlxComposer *composer, const GList *end, guint room)
{
  guint most = composer->style.layout.line_length;
  GList *first = rlx_rollup_waiting (composer);
  for (const GList *link = first; link && link != end; link = link->next)
    room += rlx_layout_advance (link->data);
  for (GList *link = first; link && link != end; link = link->next) {
    RlxRun *run = link->data;
    /* After a silence the screen is blank, and old lines do not come back. */
    if (link->prev && run->start >= 0 && run->start - run_at (link->prev)->end > RLX_CAPTION_STAY)
      rlx_runs_drop (&composer->stage.runs, g_queue_link_index (&composer->stage.runs, link));
    /* Words that belong together go to the next line together, unless their first is up already. */
    guint needed = link == first && room <= most + 1 && run->break_cost < RLX_BINDING
                       ? room
                       : rlx_layout_advance (run);
    if (link->prev && line_length_before (link) + needed > most && !rlx_word_is_mark (&run->word))
      run->flags |= RLX_RUN_OPENS_LINE;
    run->flags |= RLX_RUN_PLACED;
    if (run->flags & RLX_RUN_OPENS_LINE)
      scroll (composer, link);
    rlx_rollup_send (composer, link);
  }
}

void
rlx_rollup_add (RlxComposer *composer)
{
  const GList *last = composer->stage.runs.tail;
  if (run_at (last)->break_cost < RLX_BINDING)
    rlx_rollup_place (composer, last, 0);
  if (!rlx_layout_may_bind (last->data))
    rlx_rollup_place (composer, NULL, 0);
}
