#include "files/safetensors-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/threads.h"
#include "files/json.h"
#include "rlx.h"

#define WRITTEN_AT_ONCE (1 << 20)
#define ALIGNMENT 8

/* Where a tensor and its scales go, counted from the header's end. */
typedef struct {
  const RlxTensorToWrite *tensor;
  guint64 start, scales_start;
} Place;

typedef struct {
  GArray *places;
  guint64 data_start;
  int descriptor;
  gint *failure; /* atomic: an errno, or 0 */
} Output;

static guint64
size_of (const RlxTensorToWrite *tensor)
{
  if (!tensor->format)
    return tensor->stored->size;
  return tensor->matrix.rows * rlx_format_bytes (tensor->format, tensor->matrix.columns);
}

static gboolean
gets_scales (const RlxTensorToWrite *tensor)
{
  return tensor->format && tensor->format->scales == RLX_SCALES_ROW;
}

/* Takes the shape, and returns where the tensor starts. */
static guint64
add_entry (cJSON *header, const char *name, const char *type, cJSON *shape, guint64 size,
           guint64 *end)
{
  const double offsets[] = { (double) *end, (double) (*end + size) };
  cJSON *entry = cJSON_AddObjectToObject (header, name);
  cJSON_AddStringToObject (entry, "dtype", type);
  cJSON_AddItemToObject (entry, "shape", shape);
  cJSON_AddItemToObject (entry, "data_offsets", cJSON_CreateDoubleArray (offsets, 2));
  *end += size;
  return *end - size;
}

static guint64
add_tensor (cJSON *header, const RlxTensorToWrite *tensor, guint64 *end)
{
  const RlxStoredTensor *stored = tensor->stored;
  const double in_bytes[] = { tensor->matrix.rows,
                              (double) rlx_int4_row_bytes (tensor->matrix.columns) };
  return add_entry (header, stored->name,
                    tensor->format ? rlx_safetensors_type_name (tensor->format->element)
                                   : stored->type,
                    tensor->format == RLX_INT4 ? cJSON_CreateDoubleArray (in_bytes, 2)
                                               : cJSON_CreateRaw (stored->shape),
                    size_of (tensor), end);
}

static guint64
add_scales (cJSON *header, const RlxTensorToWrite *tensor, guint64 *end)
{
  g_autofree char *name = g_strconcat (tensor->stored->name, RLX_SCALES_SUFFIX, NULL);
  return add_entry (header, name, rlx_safetensors_type_name (RLX_ELEMENT_F32),
                    cJSON_CreateDoubleArray (&(double){ tensor->matrix.rows }, 1),
                    tensor->matrix.rows * sizeof (float), end);
}

/* Without the scales of matrices that are written anew. */
static GArray *
list_places (const GArray *tensors)
{
  const RlxTensorToWrite *all = (const RlxTensorToWrite *) (gconstpointer) tensors->data;
  g_autoptr (GHashTable) stale = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GArray *places = g_array_new (FALSE, FALSE, sizeof (Place));
  for (guint i = 0; i < tensors->len; i++)
    if (all[i].format)
      g_hash_table_add (stale, g_strconcat (all[i].stored->name, RLX_SCALES_SUFFIX, NULL));
  for (guint i = 0; i < tensors->len; i++)
    if (!g_hash_table_contains (stale, all[i].stored->name))
      g_array_append_vals (places, &(Place){ .tensor = &all[i] }, 1);
  return places;
}

/* The format allows no holes, so tensors with the roundest sizes go first, to keep all aligned. */
static GString *
lay_out (GArray *places)
{
  g_autoptr (cJSON) header = cJSON_CreateObject ();
  cJSON_AddStringToObject (cJSON_AddObjectToObject (header, "__metadata__"), RLX_INT4_KEY,
                           RLX_INT4_VERSION);
  guint64 end = 0;
  for (guint64 unit = ALIGNMENT; unit; unit /= 2)
    for (guint i = 0; i < places->len; i++) {
      Place *place = &g_array_index (places, Place, i);
      guint64 size = size_of (place->tensor) | ALIGNMENT;
      if ((size & -size) == unit)
        place->start = add_tensor (header, place->tensor, &end);
      if (unit == sizeof (float) && gets_scales (place->tensor))
        place->scales_start = add_scales (header, place->tensor, &end);
    }

  char *json = cJSON_PrintUnformatted (header);
  guint64 length = rlx_round_up (strlen (json), ALIGNMENT);
  GString *bytes = g_string_new_len ((const char *) &length, sizeof length);
  g_string_append_printf (bytes, "%-*s", (int) length, json);
  cJSON_free (json);
  return bytes;
}

static void
put (const Output *output, guint64 offset, const void *data, gsize size)
{
  for (gsize done = 0; done < size && !g_atomic_int_get (output->failure);) {
    gssize count = pwrite (output->descriptor, (const guint8 *) data + done, size - done,
                           (off_t) (offset + done));
    if (count >= 0)
      done += count;
    else if (errno != EINTR)
      g_atomic_int_set (output->failure, errno);
  }
}

static void
copy_tensor (const Output *output, const Place *place)
{
  const RlxStoredTensor *stored = place->tensor->stored;
  for (guint64 done = 0; done < stored->size; done += WRITTEN_AT_ONCE) {
    RlxMatrix part = { .data = stored->data + done,
                       .type = RLX_ELEMENT_I8,
                       .rows = 1,
                       .columns = MIN (stored->size - done, WRITTEN_AT_ONCE),
                       .file = stored->file };
    put (output, output->data_start + place->start + done, part.data, part.columns);
    rlx_matrix_release (&part);
  }
}

static void
encode_tensor (const Output *output, const Place *place)
{
  const RlxMatrix *matrix = &place->tensor->matrix;
  const RlxFormat *format = place->tensor->format;
  gsize size = rlx_format_bytes (format, matrix->columns),
        batch = rlx_divide_up (WRITTEN_AT_ONCE, size);
  g_autofree float *values = g_new (float, matrix->columns);
  g_autofree float *scales = g_new (float, batch);
  g_autofree guint8 *bytes = g_malloc (batch * size);
  for (gsize first = 0; first < matrix->rows && !g_atomic_int_get (output->failure);
       first += batch) {
    gsize count = MIN (batch, matrix->rows - first);
    for (gsize i = 0; i < count; i++) {
      scales[i] = rlx_format_read_row (format, matrix, first + i, values, bytes + i * size);
      rlx_matrix_release_behind (matrix, first + i);
    }
    put (output, output->data_start + place->start + first * size, bytes, count * size);
    if (gets_scales (place->tensor))
      put (output, output->data_start + place->scales_start + first * sizeof (float), scales,
           count * sizeof (float));
  }
}

static void
write_tensor (gconstpointer data, guint index)
{
  const Output *output = data;
  const Place *place = &g_array_index (output->places, Place, index);
  if (place->tensor->format)
    encode_tensor (output, place);
  else
    copy_tensor (output, place);
}

/* Returns an errno, or 0. */
static int
write_file (GArray *places, int descriptor)
{
  g_autoptr (GString) header = lay_out (places);
  gint failure = 0;
  Output output = { places, header->len, descriptor, &failure };
  put (&output, 0, header->str, header->len);
  rlx_threads_run_once (0, write_tensor, &output, places->len);
  if (!failure && fsync (descriptor) != 0)
    failure = errno;
  if (close (descriptor) != 0 && !failure)
    failure = errno;
  return failure;
}

gboolean
rlx_safetensors_write (const GArray *tensors, const char *path, GError **error)
{
  g_autoptr (GArray) places = list_places (tensors);
  int descriptor = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int failure = descriptor < 0 ? errno : write_file (places, descriptor);
  if (failure)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "cannot write %s: %s; make room there, or name another folder", path,
                     g_strerror (failure));
  return TRUE;
}
