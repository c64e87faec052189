/* The input is a text, and an archive of a model's lesser files: the shard index,
 * sentence-transformers' files and a CTC vocabulary. They join a small BERT, which embeds the text.
 */
#include "fuzz.h"

#define CTC_TOKENS 8

static const char *const names[] = {
  "model.safetensors.index.json",
  "modules.json",
  "sentence_bert_config.json",
  "config_sentence_transformers.json",
  "tokenizer_config.json",
  "vocab.json",
  "1_Pooling/config.json",
  "2_Dense/config.json",
  NULL,
};

static struct {
  const char *name;
  char *bytes;
  gsize size;
} fixed_files[] = {
  { .name = "config.json" },
  { .name = "tokenizer.json" },
  { .name = "a.safetensors" },
  { .name = "b.safetensors" },
  { .name = "model.safetensors.index.json" },
  { .name = "2_Dense/model.safetensors" },
};

static RlxModel *keeps_the_device_open;

void
fuzz_start (void)
{
  keeps_the_device_open = fuzz_open_model ("llama");
  for (gsize i = 0; i < G_N_ELEMENTS (fixed_files); i++) {
    g_autofree char *path = fuzz_path ("models/bert", fixed_files[i].name);
    g_assert_true (g_file_get_contents (path, &fixed_files[i].bytes, &fixed_files[i].size, NULL));
  }
}

static void
read_letters (void)
{
  GError *error = NULL;
  float logits[CTC_TOKENS][CTC_TOKENS] = { 0 };
  RlxCtc *ctc = rlx_ctc_load (fuzz_folder (), CTC_TOKENS, &error);
  if (!fuzz_succeeded (ctc != NULL, &error))
    return;
  for (guint i = 0; i < CTC_TOKENS; i++)
    logits[i][i] = 1;
  g_array_unref (rlx_ctc_decode (ctc, &logits[0][0], 0, CTC_TOKENS));
  rlx_ctc_free (ctc);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  for (gsize i = 0; i < G_N_ELEMENTS (fixed_files); i++)
    fuzz_write (fixed_files[i].name, fixed_files[i].bytes, fixed_files[i].size);
  g_autofree char *text = fuzz_unpack (data, size, names);
  read_letters ();

  GError *error = NULL;
  g_autoptr (RlxModel) model =
      rlx_model_open (fuzz_folder (), &(RlxOptions){ "cpu", .threads = 1 }, &error);
  g_autoptr (RlxEmbedder) embedder = model ? rlx_embedder_new (model, NULL, &error) : NULL;
  g_autoptr (GPtrArray) vectors =
      embedder ? rlx_embedder_embed (embedder, (const char *[]){ text }, 1, &error) : NULL;
  fuzz_succeeded (vectors != NULL, &error);
}
