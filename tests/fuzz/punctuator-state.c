/* The input is the body of a punctuator's state. One that loads must take more text to its end, and
 * what is then saved must load again. */
#include "states.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

static RlxModel *model;

static RlxPunctuator *
new_punctuator (RlxUnit unit, gboolean variant)
{
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  options.unit = unit;
  options.lookahead = variant ? 1 : 4;
  options.max_chars = 20;
  options.extend_duration = variant;
  return rlx_punctuator_new (model, &options, NULL);
}

static void
speak (RlxPunctuator *punctuator, RlxDecoder *decoder, gboolean is_timed)
{
  static const char bytes[] = "\xa9 so [a b] Dr. é ,\nwe met at the caf\xc3";
  g_autoptr (GString) text = g_string_new (NULL);
  rlx_decoder_push (decoder, (const guint8 *) bytes, sizeof bytes - 1, text, NULL);
  if (is_timed)
    rlx_punctuator_push_unit (punctuator, &(RlxText){ text->str, SECOND, 2 * SECOND, 1 }, NULL);
  else
    rlx_punctuator_push (punctuator, text->str, NULL);
}

void
fuzz_start (void)
{
  model = fuzz_open_model ("tagger");
  for (RlxUnit unit = RLX_UNIT_BUFFER; unit <= RLX_UNIT_ROLLUP; unit++)
    for (gboolean is_timed = FALSE; is_timed <= TRUE; is_timed++) {
      g_autoptr (RlxPunctuator) punctuator = new_punctuator (unit, FALSE);
      g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
      speak (punctuator, decoder, is_timed);
      fuzz_add_state ("punctuator-state", rlx_punctuator_save (punctuator, decoder, NULL));
    }
}

/* Weights of any size may overflow, so the model may fail. */
static gboolean
resume (GBytes *state, RlxUnit unit, guint way)
{
  g_autoptr (RlxPunctuator) punctuator = new_punctuator (unit, way == 1);
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  GError *error = NULL;
  if (!fuzz_succeeded (rlx_punctuator_load (punctuator, decoder, state, &error), &error))
    return FALSE;
  rlx_punctuator_get_held (punctuator);
  if (way == 2)
    rlx_punctuator_advance (punctuator, RLX_FOREVER, 9 * SECOND, NULL);
  else
    speak (punctuator, decoder, way == 1);
  g_autoptr (GBytes) saved = rlx_punctuator_save (punctuator, decoder, NULL);
  if (rlx_punctuator_finish (punctuator, FALSE, NULL)) {
    for (RlxText *text = NULL; (text = rlx_punctuator_pop (punctuator)); rlx_text_free (text))
      g_assert_true (g_utf8_validate (text->text, -1, NULL));
    rlx_punctuator_load (punctuator, decoder, saved, &error);
    g_assert_no_error (error);
  }
  return TRUE;
}

void
fuzz_one (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) state = fuzz_wrap_state (model, data, size);
  for (RlxUnit unit = RLX_UNIT_BUFFER; unit <= RLX_UNIT_ROLLUP; unit++)
    for (guint way = 0; way < 3; way++)
      if (!resume (state, unit, way))
        return;
}
