/* Loads a state that rlx would never save, though its checksum is right, and prints what comes out.
 * It is a new job's state, with some entries replaced by values in GVariant's text form.
 *
 *   resume MODEL [KEY VALUE]...
 */
#include "files/state.h"
#include "runtime/model.h"

#define MOST_TOKENS 5

static GBytes *
forge (GBytes *saved, char **entries)
{
  guint8 fingerprint[RLX_FINGERPRINT_BYTES];
  g_autoptr (GVariant) body = rlx_state_unpack (saved, fingerprint, NULL);
  g_autoptr (GVariantDict) state = g_variant_dict_new (body);
  for (; *entries; entries += 2) {
    g_autoptr (GVariant) old = g_variant_dict_lookup_value (state, entries[0], NULL);
    g_autoptr (GVariant) value =
        g_variant_parse (g_variant_get_type (old), entries[1], NULL, NULL, NULL);
    g_assert_nonnull (value);
    g_variant_dict_insert_value (state, entries[0], value);
  }
  return rlx_state_pack (g_variant_dict_end (state), fingerprint);
}

static void
generate (RlxModel *model, char **entries, GError **error)
{
  RlxGenerateOptions options = RLX_GENERATE_DEFAULTS;
  options.max_tokens = MOST_TOKENS;
  g_autoptr (RlxGenerator) generator = rlx_generator_new (model, &options, NULL);
  g_autoptr (GBytes) saved = rlx_generator_save (generator, NULL, NULL);
  g_autoptr (GBytes) forged = forge (saved, entries);
  if (rlx_generator_load (generator, NULL, forged, error))
    for (RlxText *text = NULL; (text = rlx_generator_pop (generator, error)); rlx_text_free (text))
      g_print ("%s", text->text);
}

static void
punctuate (RlxModel *model, char **entries, GError **error)
{
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  options.unit = RLX_UNIT_SENTENCE;
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, &options, NULL);
  g_autoptr (GBytes) saved = rlx_punctuator_save (punctuator, NULL, NULL);
  g_autoptr (GBytes) forged = forge (saved, entries);
  if (rlx_punctuator_load (punctuator, NULL, forged, error)
      && rlx_punctuator_finish (punctuator, FALSE, error))
    for (RlxText *text = NULL; (text = rlx_punctuator_pop (punctuator)); rlx_text_free (text))
      g_print ("%s", text->text);
}

int
main (int argc, char **argv)
{
  g_assert_true (argc % 2 == 0);
  g_autoptr (GError) error = NULL;
  g_autoptr (RlxModel) model =
      rlx_model_open (argv[1], &(RlxOptions){ "cpu", .threads = 1, .generate = TRUE }, &error);
  if (model)
    (rlx_model_generates (model) ? generate : punctuate) (model, argv + 2, &error);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
