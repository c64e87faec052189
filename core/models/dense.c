/* sentence-transformers' Dense module, which has a folder of its own. */
#include <string.h>

#include "models/family.h"

static RlxActivation
read_activation (RlxCheckpoint *checkpoint)
{
  static const char *const names[] = {
    [RLX_ACTIVATION_NONE] = ".Identity",   [RLX_ACTIVATION_GELU] = ".GELU",
    [RLX_ACTIVATION_RELU] = ".ReLU",       [RLX_ACTIVATION_TANH] = ".Tanh",
    [RLX_ACTIVATION_SIGMOID] = ".Sigmoid", [RLX_ACTIVATION_SILU] = ".SiLU",
  };
  const char *name =
      rlx_json_string (rlx_checkpoint_config (checkpoint), "activation_function", ".Tanh");
  for (RlxActivation activation = 0; activation < G_N_ELEMENTS (names); activation++)
    if (names[activation] && g_str_has_suffix (name, names[activation]))
      return activation;
  rlx_checkpoint_refuse (checkpoint, "activation_function \"%s\" is not supported", name);
  return RLX_ACTIVATION_NONE;
}

void
rlx_build_dense_module (RlxPlan *plan, RlxCheckpoint *checkpoint)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  RlxTensor x = rlx_plan_result (plan);
  guint outputs = rlx_checkpoint_size (checkpoint, "out_features", 1, RLX_MAX_WIDTH);
  if (rlx_checkpoint_width (checkpoint, "in_features") != x.width)
    rlx_checkpoint_refuse (checkpoint, "\"in_features\" must be %u, as the module before it gives",
                           x.width);
  if (strcmp (rlx_json_string (config, "module_input_name", "sentence_embedding"),
              "sentence_embedding")
      != 0)
    rlx_checkpoint_refuse (checkpoint, "only a Dense module after the pooling is supported");
  rlx_refuse_settings (checkpoint, (const char *[]){ "use_residual", NULL });

  RlxProduct product = rlx_read_linear (checkpoint, "linear", outputs, x.width,
                                        rlx_json_boolean (config, "bias", TRUE));
  product.activation = read_activation (checkpoint);
  rlx_add_product (plan, x, product, RLX_NO_TENSOR);
}
