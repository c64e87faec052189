/* The input is the body of a generator's state, for a model with a KV cache and for a recurrent
 * one. One that loads must answer to its end, and what is then saved must load again. */
#include "states.h"

static RlxModel *models[2];

static RlxGenerator *
new_generator (RlxModel *model)
{
  RlxGenerateOptions options = RLX_GENERATE_DEFAULTS;
  options.prompt = "q {} a";
  options.instruction = "be brief";
  options.max_tokens = 3;
  return rlx_generator_new (model, &options, NULL);
}

void
fuzz_start (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (models); i++) {
    models[i] = fuzz_open_model (i ? "rwkv7" : "llama");
    g_autoptr (RlxGenerator) generator = new_generator (models[i]);
    g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
    rlx_generator_push_unit (generator, &(RlxText){ "one", 5, 9, 1 }, NULL);
    rlx_generator_push (generator, "two\nthree é\nfour\nfi", NULL);
    g_autoptr (RlxText) first = rlx_generator_pop (generator, NULL);
    fuzz_add_state ("generator-state", rlx_generator_save (generator, decoder, NULL));

    /* In the middle of an answer, with another put back. */
    rlx_stream_set_cancelled (rlx_generator_get_stream (generator), TRUE);
    g_assert_null (rlx_generator_pop (generator, NULL));
    rlx_generator_put_back (generator, first);
    fuzz_add_state ("generator-state", rlx_generator_save (generator, decoder, NULL));
  }
}

static void
resume (RlxModel *model, const guint8 *data, gsize size)
{
  g_autoptr (GBytes) state = fuzz_wrap_state (model, data, size);
  g_autoptr (RlxGenerator) generator = new_generator (model);
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  GError *error = NULL;
  if (!fuzz_succeeded (rlx_generator_load (generator, decoder, state, &error), &error))
    return;
  rlx_generator_get_held (generator);
  rlx_generator_push_unit (generator, &(RlxText){ "six", 2, 3, 2 }, NULL);
  for (RlxText *text = NULL; (text = rlx_generator_pop (generator, &error)); rlx_text_free (text))
    g_assert_true (g_utf8_validate (text->text, -1, NULL));
  /* A recurrent state may overflow, and an instruction leave no room. */
  g_assert_false (g_error_matches (error, RLX_ERROR, RLX_ERROR_INPUT));
  if (!fuzz_succeeded (!error, &error))
    return;
  g_autoptr (GBytes) saved = rlx_generator_save (generator, decoder, NULL);
  rlx_generator_load (generator, decoder, saved, &error);
  g_assert_no_error (error);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    resume (models[i], data, size);
}
