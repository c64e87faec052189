#include "files/checkpoint.h"

#include <math.h>

#include "base/common.h"
#include "files/state.h"
#include "rlx.h"

struct RlxCheckpoint {
  char *folder;
  cJSON *config;
  const cJSON *section; /* of it, if not the whole */
  RlxSafetensors *weights;
  char *scope;
  GPtrArray *owned;
  GRand *random; /* NULL if absent weights are zeros */
  GError *fault;
  guint8 *fingerprint;
};

RlxCheckpoint *
rlx_checkpoint_new (const char *folder, GError **error)
{
  g_autoptr (RlxCheckpoint) checkpoint = g_new0 (RlxCheckpoint, 1);
  checkpoint->folder = g_strdup (folder);
  checkpoint->scope = g_strdup ("");
  checkpoint->owned = g_ptr_array_new_with_free_func (g_free);
  checkpoint->random = g_rand_new_with_seed (1);
  checkpoint->config =
      folder ? rlx_json_read (folder, "config.json", error) : cJSON_CreateObject ();
  return checkpoint->config ? g_steal_pointer (&checkpoint) : NULL;
}

gboolean
rlx_checkpoint_open_weights (RlxCheckpoint *checkpoint, GError **error)
{
  if (!checkpoint->weights)
    checkpoint->weights = rlx_safetensors_open (checkpoint->folder, error);
  return checkpoint->weights != NULL;
}

void
rlx_checkpoint_use_zeros (RlxCheckpoint *checkpoint)
{
  g_clear_pointer (&checkpoint->random, g_rand_free);
}

void
rlx_checkpoint_free (RlxCheckpoint *checkpoint)
{
  g_clear_error (&checkpoint->fault);
  g_clear_pointer (&checkpoint->random, g_rand_free);
  g_ptr_array_unref (checkpoint->owned);
  g_clear_pointer (&checkpoint->weights, rlx_safetensors_free);
  cJSON_Delete (checkpoint->config);
  g_free (checkpoint->scope);
  g_free (checkpoint->folder);
  g_free (checkpoint->fingerprint);
  g_free (checkpoint);
}

gboolean
rlx_checkpoint_verify (const RlxCheckpoint *checkpoint, GError **error)
{
  if (checkpoint->fault)
    g_propagate_error (error, g_error_copy (checkpoint->fault));
  return !checkpoint->fault;
}

static GError **
first_fault (RlxCheckpoint *checkpoint)
{
  return checkpoint->fault ? NULL : &checkpoint->fault;
}

void
rlx_checkpoint_refuse (RlxCheckpoint *checkpoint, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  rlx_fail (first_fault (checkpoint), RLX_ERROR_UNSUPPORTED, "config.json in %s: %s",
            checkpoint->folder, reason);
}

const guint8 *
rlx_checkpoint_fingerprint (RlxCheckpoint *checkpoint)
{
  if (g_once_init_enter (&checkpoint->fingerprint)) {
    guint8 *digest = g_malloc (RLX_FINGERPRINT_BYTES);
    rlx_safetensors_hash (checkpoint->weights, digest);
    g_once_init_leave (&checkpoint->fingerprint, digest);
  }
  return checkpoint->fingerprint;
}

guint64
rlx_checkpoint_count_weights (RlxCheckpoint *checkpoint)
{
  if (!rlx_checkpoint_open_weights (checkpoint, NULL))
    return 0;
  return rlx_safetensors_count_values (checkpoint->weights);
}

void
rlx_checkpoint_release (const RlxCheckpoint *checkpoint)
{
  if (checkpoint->weights)
    rlx_safetensors_release (checkpoint->weights);
}

const char *
rlx_checkpoint_folder (const RlxCheckpoint *checkpoint)
{
  return checkpoint->folder;
}

const RlxSafetensors *
rlx_checkpoint_weights (const RlxCheckpoint *checkpoint)
{
  return checkpoint->weights;
}

const RlxFormat *
rlx_checkpoint_packed_format (const RlxCheckpoint *checkpoint)
{
  const char *name = rlx_json_string (checkpoint->config, RLX_PACKED_KEY, "");
  for (const RlxFormat *format = rlx_formats; format < rlx_formats + RLX_FORMAT_COUNT; format++)
    if (g_str_equal (name, format->name))
      return format;
  return NULL;
}

const cJSON *
rlx_checkpoint_config (const RlxCheckpoint *checkpoint)
{
  return checkpoint->section ? checkpoint->section : checkpoint->config;
}

static guint
cap_setting (cJSON *object, const char *key, guint most)
{
  cJSON *setting = cJSON_GetObjectItemCaseSensitive (object, key);
  guint64 size = 0;
  if (!rlx_json_to_size (setting, G_MAXUINT, &size))
    return 0;
  cJSON_SetNumberHelper (setting, (double) MIN (size, most));
  return size;
}

guint
rlx_checkpoint_cap (RlxCheckpoint *checkpoint, const char *key, guint most)
{
  guint largest = cap_setting (checkpoint->config, key, most);
  for (cJSON *section = checkpoint->config->child; section; section = section->next) {
    guint size = cJSON_IsObject (section) ? cap_setting (section, key, most) : 0;
    largest = MAX (largest, size);
  }
  return largest;
}

void
rlx_checkpoint_enter_section (RlxCheckpoint *checkpoint, const char *key)
{
  checkpoint->section = key ? rlx_json_get (checkpoint->config, key) : NULL;
  if (key && !cJSON_IsObject (checkpoint->section))
    rlx_checkpoint_refuse (checkpoint, "\"%s\" must be an object", key);
}

guint
rlx_checkpoint_size (RlxCheckpoint *checkpoint, const char *key, guint least, guint most)
{
  guint64 size = 0;
  if (rlx_json_to_size (rlx_json_get (rlx_checkpoint_config (checkpoint), key), most, &size)
      && size >= least)
    return size;
  rlx_checkpoint_refuse (checkpoint, "\"%s\" must be a whole number from %u to %u", key, least,
                         most);
  return least;
}

guint
rlx_checkpoint_optional_size (RlxCheckpoint *checkpoint, const char *key, guint fallback,
                              guint most)
{
  return rlx_json_get (rlx_checkpoint_config (checkpoint), key)
             ? rlx_checkpoint_size (checkpoint, key, 1, most)
             : fallback;
}

guint
rlx_checkpoint_width (RlxCheckpoint *checkpoint, const char *key)
{
  guint width = rlx_checkpoint_size (checkpoint, key, 4, RLX_MAX_WIDTH);
  if (width % 4)
    rlx_checkpoint_refuse (checkpoint, "\"%s\" is %u, but must be a multiple of 4", key, width);
  return width / 4 * 4;
}

float
rlx_checkpoint_number (RlxCheckpoint *checkpoint, const char *key, float fallback)
{
  const cJSON *value = rlx_json_get (rlx_checkpoint_config (checkpoint), key);
  /* A smaller one would be 0 as a float, or to a GPU. */
  if (cJSON_IsNumber (value) && value->valuedouble >= G_MINFLOAT
      && value->valuedouble <= G_MAXFLOAT)
    return (float) value->valuedouble;
  if (value)
    rlx_checkpoint_refuse (checkpoint, "\"%s\" must be a positive number", key);
  return fallback;
}

void
rlx_checkpoint_enter (RlxCheckpoint *checkpoint, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_free (checkpoint->scope);
  checkpoint->scope = g_strdup_vprintf (format, arguments);
  va_end (arguments);
}

gboolean
rlx_checkpoint_has (const RlxCheckpoint *checkpoint, const char *module, const char *suffix)
{
  g_autofree char *name = g_strconcat (checkpoint->scope, module, suffix, NULL);
  return checkpoint->weights && rlx_safetensors_has (checkpoint->weights, name);
}

static float *
allocate (RlxCheckpoint *checkpoint, const RlxMatrix *shape)
{
  float *values = g_try_malloc0_n (shape->rows, shape->columns * sizeof (float));
  if (values)
    g_ptr_array_add (checkpoint->owned, values);
  else
    rlx_fail (first_fault (checkpoint), RLX_ERROR_DEVICE, "out of memory for %u x %u weights",
              shape->rows, shape->columns);
  return values;
}

float *
rlx_checkpoint_allocate (RlxCheckpoint *checkpoint, guint rows, guint columns)
{
  return checkpoint->fault
             ? NULL
             : allocate (checkpoint, &(RlxMatrix){ .rows = rows, .columns = columns });
}

static const float *
random_values (RlxCheckpoint *checkpoint, const RlxMatrix *shape, double bound)
{
  float *values = allocate (checkpoint, shape);
  for (gsize i = 0; values && checkpoint->random && i < (gsize) shape->rows * shape->columns; i++)
    values[i] = (float) ((gint32) g_rand_int (checkpoint->random) * bound / G_MAXINT32);
  return values;
}

static gboolean
needs_scales (const RlxMatrix *matrix)
{
  return matrix->type == RLX_ELEMENT_I8 || matrix->type == RLX_ELEMENT_I4;
}

static gboolean
find_tensor (RlxCheckpoint *checkpoint, const char *module, const char *suffix, RlxMatrix *matrix)
{
  g_autofree char *name = g_strconcat (checkpoint->scope, module, suffix, NULL);
  return rlx_safetensors_get (checkpoint->weights, name, matrix, &checkpoint->fault);
}

const float *
rlx_checkpoint_vector (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                       guint size)
{
  RlxMatrix vector = { .rows = 1, .columns = size };
  if (checkpoint->fault)
    return NULL;
  if (!checkpoint->weights)
    return random_values (checkpoint, &vector, 1);
  if (!find_tensor (checkpoint, module, suffix, &vector))
    return NULL;
  if (needs_scales (&vector)) {
    rlx_fail (&checkpoint->fault, RLX_ERROR_UNSUPPORTED,
              "tensor \"%s%s%s\" is %s, which only a matrix may be", checkpoint->scope, module,
              suffix, rlx_format_of_element (vector.type)->name);
    return NULL;
  }
  float *values = allocate (checkpoint, &vector);
  if (values)
    rlx_matrix_read_row (&vector, 0, values);
  rlx_matrix_release (&vector);
  return values;
}

RlxMatrix
rlx_checkpoint_matrix (RlxCheckpoint *checkpoint, const char *module, guint rows, guint columns)
{
  return rlx_checkpoint_named_matrix (checkpoint, module, ".weight", rows, columns);
}

RlxMatrix
rlx_checkpoint_named_matrix (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                             guint rows, guint columns)
{
  RlxMatrix matrix = { .rows = rows, .columns = columns };
  g_autofree char *scale_suffix = g_strconcat (suffix, RLX_SCALES_SUFFIX, NULL);
  if (checkpoint->fault)
    return matrix;
  if (!checkpoint->weights)
    matrix.data = random_values (checkpoint, &matrix, sqrt (3.0 / columns));
  else if (find_tensor (checkpoint, module, suffix, &matrix) && needs_scales (&matrix))
    matrix.scales = rlx_checkpoint_vector (checkpoint, module, scale_suffix, rows);
  return matrix;
}

RlxMatrix
rlx_checkpoint_kernel (RlxCheckpoint *checkpoint, const char *module, const char *suffix,
                       guint rows, guint channels, guint taps)
{
  RlxMatrix stored = { .rows = rows, .columns = channels * taps },
            kernel = { .rows = rows, .columns = rlx_round_up (stored.columns, 4) };
  if (checkpoint->fault)
    return kernel;
  if (!checkpoint->weights)
    stored.data = random_values (checkpoint, &stored, sqrt (3.0 / stored.columns));
  else if (find_tensor (checkpoint, module, suffix, &stored) && needs_scales (&stored))
    rlx_checkpoint_refuse (checkpoint, "a convolution's weights cannot be int8 or int4");

  float *values = checkpoint->fault ? NULL : allocate (checkpoint, &kernel);
  g_autofree float *row = values ? g_new (float, stored.columns) : NULL;
  for (gsize output = 0; values && output < rows; output++) {
    rlx_matrix_read_row (&stored, output, row);
    for (gsize i = 0; i < stored.columns; i++)
      values[output * kernel.columns + i % taps * channels + i / taps] = row[i];
  }
  rlx_matrix_release (&stored);
  kernel.data = values;
  return kernel;
}
