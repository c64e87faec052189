#include "runtime/unfetched.h"

#include "files/hub-cache.h"

/* The files that a model is read without, if they are not there. */
static const char *
list_optional_files (const RlxModel *model)
{
  if (rlx_model_reads_audio (model)) {
    gboolean has_settings = rlx_file_exists (model->folder, "processor_config.json")
                            || rlx_file_exists (model->folder, "preprocessor_config.json");
    return has_settings ? "" : "processor_config.json preprocessor_config.json";
  }
  if (model->task == RLX_TASK_GENERATE)
    return "generation_config.json";
  if (model->task == RLX_TASK_PUNCTUATE)
    return "spellings.txt frequencies.tsv";
  /* Only a model of sentence-transformers, which has modules.json, has that library's others. */
  if (!rlx_file_exists (model->folder, "modules.json"))
    return "modules.json tokenizer_config.json";
  return "sentence_bert_config.json config_sentence_transformers.json tokenizer_config.json";
}

char *
rlx_describe_unfetched (const RlxModel *model, const char *name)
{
  g_autoptr (GString) lacking = g_string_new (NULL);
  g_auto (GStrv) files = g_strsplit (list_optional_files (model), " ", -1);
  for (char **file = files; *file; file++)
    if (rlx_hub_may_lack (model->folder, *file))
      g_string_append_printf (lacking, "%s%s", lacking->len ? " or " : "", *file);
  if (!lacking->len || model->has_random_weights)
    return NULL;

  g_autofree char *id = g_file_test (name, G_FILE_TEST_IS_DIR)
                            ? rlx_hub_name_snapshot (model->folder)
                            : g_strdup (name);
  g_autofree char *message = g_strdup_printf (
      "model \"%s\" may be cached only in part: there is no %s, and if the hub has such a file, "
      "the results are not the model's own; run \"rlx fetch %s\"",
      name, lacking->str, id ? id : name);
  return g_utf8_make_valid (message, -1);
}
