#include "models/rotary.h"

#include <math.h>

static const char *const layer_types[] = { "full_attention", "sliding_attention" };

gboolean
rlx_read_is_sliding (RlxCheckpoint *checkpoint, guint layer, gboolean fallback)
{
  const cJSON *types = rlx_json_get (rlx_checkpoint_config (checkpoint), "layer_types");
  const char *type = cJSON_GetStringValue (cJSON_GetArrayItem (types, (int) layer));
  if (!types)
    return fallback;
  gboolean is_sliding = g_strcmp0 (type, layer_types[TRUE]) == 0;
  if (!is_sliding && g_strcmp0 (type, layer_types[FALSE]) != 0)
    rlx_checkpoint_refuse (checkpoint, "\"layer_types\" must say %s or %s of layer %u",
                           layer_types[FALSE], layer_types[TRUE], layer);
  return is_sliding;
}

static float
parameter (RlxCheckpoint *checkpoint, const cJSON *parameters, const char *key)
{
  double value = cJSON_GetNumberValue (rlx_json_get (parameters, key));
  if (value >= G_MINFLOAT && value <= G_MAXFLOAT)
    return (float) value;
  rlx_checkpoint_refuse (checkpoint, "the rotary embedding's \"%s\" must be a positive number",
                         key);
  return 1;
}

static float
scale_frequency (RlxCheckpoint *checkpoint, const cJSON *parameters, float frequency)
{
  const char *type =
      rlx_json_string (parameters, "rope_type", rlx_json_string (parameters, "type", "default"));
  if (g_str_equal (type, "default"))
    return frequency;
  if (g_str_equal (type, "linear"))
    return frequency / parameter (checkpoint, parameters, "factor");
  if (!g_str_equal (type, "llama3")) {
    rlx_checkpoint_refuse (
        checkpoint,
        "rope_type \"%s\" is not supported; choose a model with default, linear or llama3", type);
    return frequency;
  }
  /* Slow waves are stretched, fast ones kept, and those between blended. */
  float waves = parameter (checkpoint, parameters, "original_max_position_embeddings") * frequency
                / (float) (2 * G_PI);
  float low = parameter (checkpoint, parameters, "low_freq_factor"),
        high = parameter (checkpoint, parameters, "high_freq_factor");
  float kept = waves <= low ? 0 : waves >= high ? 1 : (waves - low) / (high - low);
  return (1 - kept) * frequency / parameter (checkpoint, parameters, "factor") + kept * frequency;
}

const float *
rlx_read_rotary_table (RlxCheckpoint *checkpoint, gboolean is_sliding, const RlxRotaryKeys *keys,
                       guint head_size, guint positions)
{
  const cJSON *config = rlx_checkpoint_config (checkpoint);
  const cJSON *parameters = rlx_json_get (config, "rope_parameters");
  if (rlx_json_get (parameters, layer_types[is_sliding]))
    parameters = rlx_json_get (parameters, layer_types[is_sliding]);
  float theta = rlx_json_get (parameters, "rope_theta")
                    ? parameter (checkpoint, parameters, "rope_theta")
                    : rlx_checkpoint_number (checkpoint, keys->theta_key, keys->usual_theta);
  if (rlx_json_get (parameters, "partial_rotary_factor")
          ? parameter (checkpoint, parameters, "partial_rotary_factor") != 1
          : rlx_checkpoint_number (checkpoint, "partial_rotary_factor", 1) != 1)
    rlx_checkpoint_refuse (checkpoint, "\"partial_rotary_factor\" must be 1 for this model_type");
  if (keys->is_scaled && rlx_json_get (config, "rope_scaling"))
    parameters = rlx_json_get (config, "rope_scaling");
  if (head_size % 8)
    rlx_checkpoint_refuse (checkpoint, "a head's size must be a multiple of 8");

  /* Angles are rounded to f32, as they were in training. */
  float *table = rlx_checkpoint_allocate (checkpoint, positions, head_size);
  for (gsize pair = 0; table && pair < head_size / 2; pair++) {
    float frequency = scale_frequency (checkpoint, parameters,
                                       1 / powf (theta, (float) (2 * pair) / (float) head_size));
    for (gsize position = 0; position < positions; position++) {
      table[position * head_size + pair] = cosf ((float) position * frequency);
      table[position * head_size + head_size / 2 + pair] = sinf ((float) position * frequency);
    }
  }
  return table;
}
