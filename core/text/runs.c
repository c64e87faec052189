#include "text/runs.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"

/* A saved run's flags have these fields above them. */
#define LANGUAGE_SHIFT 24
#define MARK_SHIFT 27
#define CASE_SHIFT 29

void
rlx_run_free (RlxRun *run)
{
  g_free (run->word.text);
  g_free (run->spelling);
  g_clear_pointer (&run->styles, g_variant_unref);
  g_free (run);
}

static const char *
style_at (const RlxRun *run, glong character)
{
  const char *found = "", *style = NULL;
  guint32 offset = 0;
  for (gsize i = 0; run->styles && i < g_variant_n_children (run->styles); i++) {
    g_variant_get_child (run->styles, i, "(u&s)", &offset, &style);
    found = offset <= character ? style : found;
  }
  return found;
}

static void
set_styles (RlxRun *run, GVariant *styles)
{
  g_clear_pointer (&run->styles, g_variant_unref);
  run->styles = styles ? g_variant_ref_sink (styles) : NULL;
}

static GVariant *
one_style (const char *style)
{
  return *style ? g_variant_new_parsed ("[(uint32 0, %s)]", style) : NULL;
}

void
rlx_run_set_text (RlxRun *run, const char *text)
{
  g_autofree char *old = run->word.text;
  set_styles (
      run, one_style (style_at (run, g_utf8_pointer_to_offset (old, old + run->word.core_start))));
  rlx_word_init (&run->word, g_strdup (text));
}

void
rlx_run_capitalize (RlxRun *run)
{
  GString *text = g_string_new (NULL);
  rlx_word_write (&run->word, &(RlxCasing){ .language = run->language, .opens_sentence = TRUE },
                  text);
  g_free (run->word.text);
  rlx_word_init (&run->word, g_string_free (text, FALSE));
}

RlxRun *
rlx_run_split (RlxRun *run, gsize place)
{
  RlxRun *rest = g_memdup2 (run, sizeof *run);
  rest->spelling = NULL;
  rest->styles = NULL;
  set_styles (rest, one_style (style_at (run, G_MAXINT)));
  rlx_word_init (&rest->word, g_strdup (run->word.text + place));
  run->word.text[place] = '\0';
  run->flags &= ~RLX_RUN_BOUNDARY;
  return rest;
}

void
rlx_run_insert (RlxRun *run, gsize place, const char *text)
{
  g_autofree char *old = run->word.text;
  rlx_word_init (&run->word, g_strdup_printf ("%.*s%s%s", (int) place, old, text, old + place));
  if (!run->styles)
    return;
  GVariantBuilder moved;
  g_variant_builder_init (&moved, G_VARIANT_TYPE ("a(us)"));
  for (gsize i = 0; i < g_variant_n_children (run->styles); i++) {
    const char *style = NULL;
    guint32 offset = 0;
    g_variant_get_child (run->styles, i, "(u&s)", &offset, &style);
    gboolean is_later = offset > g_utf8_pointer_to_offset (old, old + place);
    g_variant_builder_add (&moved, "(us)", offset + (is_later ? g_utf8_strlen (text, -1) : 0),
                           style);
  }
  set_styles (run, g_variant_builder_end (&moved));
}

void
rlx_runs_clear (GQueue *runs)
{
  rlx_runs_drop (runs, runs->length);
}

static RlxRun *
add_run (GQueue *runs, RlxRunKind kind, const char *text, gsize length, gint64 arrival)
{
  RlxRun *run = g_new (RlxRun, 1);
  *run = (RlxRun){ .kind = kind, .start = RLX_NO_TIME, .end = RLX_NO_TIME, .arrival = arrival };
  rlx_word_init (&run->word, g_strndup (text, length));
  g_queue_push_tail (runs, run);
  return run;
}

static const char *
skip_word (const char *text)
{
  while (*text && !rlx_is_space (g_utf8_get_char (text)))
    text = g_utf8_next_char (text);
  return text;
}

void
rlx_runs_end_word (GQueue *runs, RlxPartialWord *partial)
{
  if (partial->text->len)
    add_run (runs, RLX_RUN_WORD, partial->text->str, partial->text->len, partial->arrival)->shown =
        partial->shown;
  g_string_truncate (partial->text, 0);
  partial->shown = 0;
}

void
rlx_runs_add_text (GQueue *runs, RlxPartialWord *partial, const char *text, gint64 now)
{
  while (*text) {
    const char *space = skip_word (text), *next = rlx_skip_space (space);
    g_string_append_len (partial->text, text, space - text);
    if (space > text || partial->shown)
      partial->arrival = now;
    if (next > space) {
      rlx_runs_end_word (runs, partial);
      add_run (runs, RLX_RUN_SPACE, space, next - space, now);
    }
    text = next;
  }
}

/* A whole unit shows where an override with a space in it ends. */
static const char *
skip_unit_word (const char *text)
{
  while (*text && !rlx_is_space (g_utf8_get_char (text)))
    text = rlx_skip_protected (text) ? rlx_skip_protected (text) : g_utf8_next_char (text);
  return text;
}

void
rlx_runs_add_unit (GQueue *runs, const RlxText *unit, gint64 now, gboolean as_one)
{
  gboolean is_timed = unit->start >= 0;
  gint64 start = is_timed ? unit->start : RLX_NO_TIME,
         end = is_timed ? MAX (unit->end, start) : RLX_NO_TIME;
  gsize words = 0, total = 0, done = 0;
  for (const char *at = rlx_skip_space (unit->text); *at;
       at = rlx_skip_space (skip_unit_word (at)), words++)
    total += skip_unit_word (at) - at;

  gint64 position = start;
  for (const char *at = unit->text;;) {
    const char *next = MAX (skip_unit_word (at), rlx_skip_space (at));
    RlxRunKind kind = !*at                                  ? RLX_RUN_UNIT_END
                      : rlx_is_space (g_utf8_get_char (at)) ? RLX_RUN_SPACE
                                                            : RLX_RUN_WORD;
    RlxRun *run = add_run (runs, kind, at, next - at, !is_timed ? now : as_one ? start : position);
    run->flags = RLX_RUN_IN_UNIT | (words == 1 ? RLX_RUN_ALONE : 0)
                 | (is_timed && unit->end < 0 ? RLX_RUN_OPEN_ENDED : 0);
    run->source = unit->source;
    run->start = *at ? position : start;
    done += kind == RLX_RUN_WORD ? next - at : 0;
    if (kind == RLX_RUN_WORD)
      position = done == total
                     ? end
                     : start + (gint64) ((double) (end - start) * (double) done / (double) total);
    run->end = *at ? position : end;
    if (!*at)
      return;
    at = next;
  }
}

void
rlx_runs_set_styles (GQueue *runs, const GArray *changes)
{
  const RlxStyleChange *change = (RlxStyleChange *) (gpointer) changes->data;
  guint left = changes->len;
  const char *style = "";
  gsize start = 0;
  for (GList *link = runs->head; link && changes->len; link = link->next) {
    RlxRun *run = link->data;
    const char *text = run->word.text, *at = text;
    gsize end = start + strlen (text);
    GVariantBuilder styles;
    g_variant_builder_init (&styles, G_VARIANT_TYPE ("a(us)"));
    for (guint32 character = 0; *at; character++, at = g_utf8_next_char (at)) {
      const char *before = character ? style : NULL;
      for (; left && change->offset <= start + (at - text); left--)
        style = change++->style;
      if (style != before)
        g_variant_builder_add (&styles, "(us)", character, style);
    }
    set_styles (run, g_variant_builder_end (&styles));
    start = end;
  }
}

void
rlx_run_write (const RlxRun *run, RlxMarkupWriter *writer)
{
  const char *text = g_utf8_offset_to_pointer (run->word.text, run->shown), *style = "";
  guint32 done = run->shown;
  for (gsize i = 0; run->styles && i < g_variant_n_children (run->styles); i++) {
    const char *start = text, *next_style = NULL;
    guint32 offset = 0;
    g_variant_get_child (run->styles, i, "(u&s)", &offset, &next_style);
    for (; *text && done < offset; done++)
      text = g_utf8_next_char (text);
    rlx_markup_write (writer, start, text - start, style);
    style = next_style;
  }
  rlx_markup_write (writer, text, strlen (text), style);
}

RlxText *
rlx_runs_join (const GQueue *runs, guint count, gboolean as_markup)
{
  const RlxRun *first = runs->head->data;
  RlxMarkupWriter writer = rlx_markup_writer (as_markup);
  gint64 end = first->end;
  for (const GList *link = runs->head; count--; link = link->next) {
    const RlxRun *run = link->data;
    if (run != first && (run->flags & RLX_RUN_OPENS_LINE || !rlx_word_is_mark (&run->word)))
      rlx_markup_write_between (&writer, run->flags & RLX_RUN_OPENS_LINE ? "\n" : " ",
                                style_at (run, 0));
    rlx_run_write (run, &writer);
    end = MAX (end, run->end);
  }
  g_autofree char *text = rlx_markup_writer_end (&writer);
  return rlx_text_new (text, first->start, end, first->source);
}

void
rlx_runs_drop (GQueue *runs, guint count)
{
  while (count--)
    rlx_run_free (g_queue_pop_head (runs));
}

void
rlx_runs_clamp (GQueue *runs, gint64 time, gboolean is_timed)
{
  for (GList *link = runs->head; link; link = link->next) {
    RlxRun *run = link->data;
    run->arrival = MIN (run->arrival, time);
    if (is_timed && run->start > time)
      run->start = run->end = time;
  }
}

GVariant *
rlx_runs_save (const GQueue *runs)
{
  GVariantBuilder saved;
  g_variant_builder_init (&saved, G_VARIANT_TYPE (RLX_RUNS_TYPE));
  for (const GList *link = runs->head; link; link = link->next) {
    const RlxRun *run = link->data;
    guint32 flags = run->flags | run->language << LANGUAGE_SHIFT | run->mark << MARK_SHIFT
                    | run->letter_case << CASE_SHIFT;
    g_variant_builder_add (&saved, "(syuxxxusd)", run->word.text, run->kind, flags, run->start,
                           run->end, run->start < 0 ? 0 : run->arrival, run->shown,
                           run->spelling ? run->spelling : "", run->cut_score);
  }
  return g_variant_builder_end (&saved);
}

void
rlx_runs_load (GQueue *runs, GVariant *saved, gint64 now)
{
  for (gsize i = 0; i < g_variant_n_children (saved); i++) {
    const char *text = NULL, *spelling = NULL;
    guint8 kind = 0;
    RlxRun read = { 0 };
    g_variant_get_child (saved, i, "(&syuxxxu&sd)", &text, &kind, &read.flags, &read.start,
                         &read.end, &read.arrival, &read.shown, &spelling, &read.cut_score);
    RlxRun *run = add_run (runs, MIN (kind, RLX_RUN_UNIT_END), text, strlen (text),
                           read.start < 0 ? now : CLAMP (read.arrival, 0, RLX_FOREVER));
    run->flags = read.flags & ((1 << LANGUAGE_SHIFT) - 1);
    run->language = MIN (read.flags >> LANGUAGE_SHIFT & 7, RLX_LANGUAGE_OTHER);
    run->mark = read.flags >> MARK_SHIFT & 3;
    run->letter_case = MIN (read.flags >> CASE_SHIFT & 3, RLX_CASE_UPPER);
    run->start = CLAMP (read.start, RLX_NO_TIME, RLX_FOREVER);
    run->end = CLAMP (read.end, run->start, RLX_FOREVER);
    run->shown = MIN (read.shown, g_utf8_strlen (text, -1));
    run->spelling = *spelling ? g_strdup (spelling) : NULL;
    run->cut_score = isfinite (read.cut_score) ? read.cut_score : 0;
    if (run->flags & RLX_RUN_ANNOTATION)
      rlx_word_mute (&run->word);
    if (run->kind != RLX_RUN_WORD)
      run->word = (RlxWord){ .text = run->word.text };
  }
}

RlxText *
rlx_text_new (const char *text, gint64 start, gint64 end, guint64 source)
{
  RlxText made = { g_strdup (text), start, start < 0 ? RLX_NO_TIME : MAX (start, end), source };
  return g_memdup2 (&made, sizeof made);
}

void
rlx_text_free (RlxText *text)
{
  g_return_if_fail (text);
  g_free (text->text);
  g_free (text);
}

void
rlx_texts_clear (GQueue *texts)
{
  g_queue_clear_full (texts, (GDestroyNotify) rlx_text_free);
}

static gint64
earlier (gint64 a, gint64 b)
{
  return a < 0 || (b >= 0 && b < a) ? b : a;
}

void
rlx_held_include (RlxHeld *held, gint64 start, guint64 source, gint64 deadline)
{
  *held = (RlxHeld){ earlier (held->start, start), MIN (held->source, source),
                     earlier (held->deadline, deadline) };
}

GVariant *
rlx_texts_save (const GQueue *texts)
{
  GVariantBuilder saved;
  g_variant_builder_init (&saved, G_VARIANT_TYPE ("a(sxx)"));
  for (const GList *link = texts->head; link; link = link->next) {
    const RlxText *text = link->data;
    g_variant_builder_add (&saved, "(sxx)", text->text, text->start, text->end);
  }
  return g_variant_builder_end (&saved);
}

void
rlx_texts_load (GQueue *texts, GVariant *saved)
{
  for (gsize i = 0; i < g_variant_n_children (saved); i++) {
    RlxText text = { 0 };
    g_variant_get_child (saved, i, "(&sxx)", &text.text, &text.start, &text.end);
    text.start = CLAMP (text.start, RLX_NO_TIME, RLX_FOREVER);
    g_queue_push_tail (
        texts, rlx_text_new (text.text, text.start, CLAMP (text.end, text.start, RLX_FOREVER), 0));
  }
}
