#include "files/sentence-config.h"

#include <string.h>

#include "base/common.h"
#include "files/json.h"
#include "files/locate.h"
#include "files/safetensors.h"
#include "rlx.h"

#define MOST_MODULES 16

/* Older files have a flag for each mode, newer ones a name. */
static char *
pooling_modes (const cJSON *settings)
{
  static const char flag_prefix[] = "pooling_mode_";
  const cJSON *named = rlx_json_get (settings, "pooling_mode");
  if (cJSON_IsString (named))
    return g_strdup (named->valuestring);

  GString *modes = g_string_new ("");
  for (const cJSON *item = (named ? named : settings)->child; item; item = item->next) {
    const char *mode = named ? cJSON_GetStringValue (item) : NULL;
    if (cJSON_IsTrue (item) && item->string && g_str_has_prefix (item->string, flag_prefix))
      mode = item->string + strlen (flag_prefix);
    if (mode)
      g_string_append_printf (modes, "%s%s", modes->len ? " + " : "", mode);
  }
  return g_string_free (modes, FALSE);
}

static gboolean
read_pooling (RlxSentenceConfig *config, const char *folder, const char *module, GError **error)
{
  static const struct {
    const char *name;
    RlxPooling pooling;
  } known[] = {
    { "mean", RLX_POOL_MEAN },       { "mean_tokens", RLX_POOL_MEAN }, { "cls", RLX_POOL_FIRST },
    { "cls_token", RLX_POOL_FIRST }, { "lasttoken", RLX_POOL_LAST },
  };
  g_autofree char *name = g_build_filename (module, "config.json", NULL);
  g_autoptr (cJSON) settings = rlx_json_read (folder, name, error);
  if (!settings)
    return FALSE;
  config->pools_prompt = rlx_json_boolean (settings, "include_prompt", TRUE);
  g_autofree char *modes = pooling_modes (settings);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (modes, known[i].name)) {
      config->pooling = known[i].pooling;
      return TRUE;
    }
  return rlx_fail (
      error, RLX_ERROR_UNSUPPORTED,
      "%s in %s asks for pooling by \"%s\"; choose a model that pools by mean, cls or lasttoken",
      name, folder, modes);
}

/* The Transformer's folder is the model's own, whose files the user has named. */
static gboolean
stays_in_model (const char *folder, const char *module)
{
  static const char *const files[] = { "config.json", RLX_WEIGHTS_FILE, RLX_SHARD_INDEX };
  gboolean stays = TRUE;
  for (gsize i = 0; stays && *module && i < G_N_ELEMENTS (files); i++)
    stays = rlx_stays_in_folder (folder, module, files[i]);
  return stays;
}

static gboolean
read_modules (RlxSentenceConfig *config, const char *folder, GError **error)
{
  g_autoptr (cJSON) modules = rlx_json_read_optional (folder, "modules.json", error);
  if (!modules)
    return FALSE;
  if (cJSON_GetArraySize (modules) > MOST_MODULES)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "modules.json in %s has more than the limit of %d modules", folder,
                     MOST_MODULES);
  for (const cJSON *module = modules->child; module; module = module->next) {
    const char *type = rlx_json_string (module, "type", ""),
               *path = rlx_json_string (module, "path", "");
    if (!stays_in_model (folder, path))
      return rlx_fail (error, RLX_ERROR_DAMAGED,
                       "modules.json in %s names \"%.200s\", which is not one of its folders, or "
                       "links out of it",
                       folder, path);
    if (g_str_has_suffix (type, ".Pooling")) {
      if (!read_pooling (config, folder, path, error))
        return FALSE;
    } else if (g_str_has_suffix (type, ".Dense") && !config->normalize) {
      g_ptr_array_add (config->dense_folders, g_build_filename (folder, path, NULL));
    } else if (g_str_has_suffix (type, ".Normalize")) {
      config->normalize = TRUE;
    } else if (!g_str_has_suffix (type, ".Transformer")) {
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                       "modules.json in %s has the module \"%s\"; choose a model with only "
                       "Transformer, Pooling, Dense and Normalize, in that order",
                       folder, type);
    }
  }
  return TRUE;
}

gboolean
rlx_sentence_config_read (RlxSentenceConfig *config, const char *folder, RlxPooling fallback,
                          GError **error)
{
  *config = (RlxSentenceConfig){ .pooling = fallback,
                                 .pools_prompt = TRUE,
                                 .dense_folders = g_ptr_array_new_with_free_func (g_free) };
  if (!read_modules (config, folder, error))
    return FALSE;
  g_autoptr (cJSON) encoder = rlx_json_read_optional (folder, "sentence_bert_config.json", error);
  if (!encoder)
    return FALSE;
  g_autoptr (cJSON) tokenizer = rlx_json_read_optional (folder, "tokenizer_config.json", error);
  if (!tokenizer)
    return FALSE;
  g_autoptr (cJSON) prompts =
      rlx_json_read_optional (folder, "config_sentence_transformers.json", error);
  if (!prompts)
    return FALSE;

  guint64 limit = G_MAXUINT;
  if (!rlx_json_to_size (rlx_json_get (encoder, "max_seq_length"), G_MAXUINT, &limit))
    rlx_json_to_size (rlx_json_get (tokenizer, "model_max_length"), G_MAXUINT, &limit);
  config->max_tokens = limit;
  config->lower_case = rlx_json_boolean (encoder, "do_lower_case", FALSE);

  guint64 dimensions = 0;
  rlx_json_to_size (rlx_json_get (prompts, "truncate_dim"), G_MAXUINT, &dimensions);
  config->dimensions = dimensions;

  const char *prompt_name = rlx_json_string (prompts, "default_prompt_name", "");
  config->prompt =
      g_strdup (rlx_json_string (rlx_json_get (prompts, "prompts"), prompt_name, NULL));
  config->query_prompt =
      g_strdup (rlx_json_string (rlx_json_get (prompts, "prompts"), "query", NULL));
  return TRUE;
}

void
rlx_sentence_config_clear (RlxSentenceConfig *config)
{
  g_clear_pointer (&config->prompt, g_free);
  g_clear_pointer (&config->query_prompt, g_free);
  g_clear_pointer (&config->dense_folders, g_ptr_array_unref);
}
