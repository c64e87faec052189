/* A composer's part of a saved state, which one with other settings may load. */
#include "jobs/punctuate/composer.h"

#define SAVED_FORMAT "(@a(sxx)@" RLX_RUNS_TYPE "ybb)"
#define MORE_FORMAT "(bbyss)"

void
rlx_composer_save (const RlxComposer *composer, GVariantDict *state)
{
  g_autoptr (GQueue) texts = g_queue_copy ((GQueue *) &composer->texts);
  RlxText held = { 0 };
  if (rlx_caption_timer_peek (&composer->timer, &held))
    g_queue_push_tail (texts, &held);
  g_variant_dict_insert (state, "composer", SAVED_FORMAT, rlx_texts_save (texts),
                         rlx_runs_save (&composer->stage.runs), composer->options.unit,
                         composer->takes_mark, composer->from_units);
  g_variant_dict_insert (state, "captions", MORE_FORMAT, composer->style.is_markup,
                         composer->style.layout.line_length != 0, composer->language,
                         composer->space, composer->last_unit ? composer->last_unit : "");
}

static void
convert_texts (RlxComposer *composer)
{
  for (GList *link = composer->texts.head; link; link = link->next) {
    RlxText *text = link->data;
    g_autofree char *old = text->text;
    text->text =
        composer->style.is_markup ? g_markup_escape_text (old, -1) : rlx_strip_markup (old);
  }
}

/* What gathered for another unit goes out as it is. Most of a roll-up is out already. */
static void
send_saved_runs (RlxComposer *composer, GQueue *runs, RlxUnit unit, gboolean had_lines)
{
  RlxComposer saved;
  rlx_composer_init (&saved,
                     &(RlxPunctuateOptions){ .unit = unit >= RLX_UNIT_SENTENCE ? RLX_UNIT_SENTENCE
                                                                               : RLX_UNIT_BUFFER },
                     &(RlxCaptionStyle){ .is_markup = composer->style.is_markup });
  for (RlxRun *run = NULL; (run = g_queue_pop_head (runs));)
    if (unit == RLX_UNIT_ROLLUP && (!had_lines || run->flags & RLX_RUN_PLACED))
      rlx_run_free (run);
    else
      g_queue_push_tail (&saved.stage.runs, run);
  rlx_composer_drain (&saved, RLX_NO_TIME);
  for (RlxText *text = NULL; (text = g_queue_pop_head (&saved.texts));) {
    g_autofree char *bare = text->text;
    text->text = g_strconcat (
        bare, composer->options.unit == RLX_UNIT_BUFFER && !composer->from_units ? " " : "", NULL);
    g_queue_push_tail (&composer->texts, text);
  }
  rlx_stages_clear (&saved.stage);
}

gboolean
rlx_composer_load (RlxComposer *composer, GVariant *state, gint64 now)
{
  g_autoptr (GVariant) texts = NULL;
  g_autoptr (GVariant) saved_runs = NULL;
  g_autofree char *space = NULL;
  guint8 unit = 0, language = 0;
  gboolean was_markup = FALSE, had_lines = FALSE,
           has_lines = composer->style.layout.line_length != 0;
  if (!g_variant_lookup (state, "composer", SAVED_FORMAT, &texts, &saved_runs, &unit,
                         &composer->takes_mark, &composer->from_units))
    return FALSE;
  g_variant_lookup (state, "captions", MORE_FORMAT, &was_markup, &had_lines, &language, &space,
                    &composer->last_unit);
  composer->language = MIN (language, RLX_LANGUAGE_OTHER);
  if (space && *space)
    g_unichar_to_utf8 (g_utf8_get_char (space), composer->space);
  rlx_texts_load (&composer->texts, texts);
  if (was_markup != composer->style.is_markup)
    convert_texts (composer);

  GQueue *runs = &composer->stage.runs;
  rlx_runs_load (runs, saved_runs, now);
  if (unit != composer->options.unit || (unit == RLX_UNIT_ROLLUP && had_lines != has_lines))
    send_saved_runs (composer, runs, unit, had_lines);
  for (GList *link = runs->head; link && has_lines; link = link->next)
    rlx_layout_measure (link);
  return composer->options.unit < RLX_UNIT_SENTENCE || runs->length < RLX_MOST_CAPTION_RUNS;
}
