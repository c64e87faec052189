/* Shows the Python tests what the library keeps inside, so that they can compare it with a
 * reference.
 *
 *   probe log-mel BINS                     f32 samples -> f32 frames
 *   probe run MODEL DEVICE PRECISION STEP  32-bit ids -> the f32 results of steps of STEP tokens
 */
#include <stdio.h>

#include "runtime/model.h"

static GBytes *
read_input (void)
{
  char *bytes = NULL;
  gsize size = 0;
  g_assert_true (g_file_get_contents ("/dev/stdin", &bytes, &size, NULL));
  return g_bytes_new_take (bytes, size);
}

static gboolean
log_mel (const char *bins, GBytes *input, GError **error)
{
  RlxFrontEnd front_end;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (float));
  if (rlx_front_end_init (&front_end, NULL, RLX_MEL_WHISPER, g_ascii_strtoull (bins, NULL, 10),
                          error))
    rlx_front_end_run (&front_end, g_bytes_get_data (input, NULL),
                       g_bytes_get_size (input) / sizeof (float), rows);
  fwrite (rows->data, sizeof (float), rows->len, stdout);
  rlx_front_end_clear (&front_end);
  return !*error;
}

static gboolean
run (char **arguments, GBytes *input, GError **error)
{
  RlxOptions options = { .device = arguments[1],
                         .pooling = RLX_POOLING_NONE,
                         .generate = TRUE,
                         .precision = g_str_equal (arguments[2], "f32")    ? RLX_PRECISION_F32
                                      : g_str_equal (arguments[2], "f16")  ? RLX_PRECISION_F16
                                      : g_str_equal (arguments[2], "int8") ? RLX_PRECISION_INT8
                                                                           : RLX_PRECISION_INT4 };
  g_autoptr (RlxModel) model = rlx_model_open (arguments[0], &options, error);
  if (!model)
    return FALSE;

  g_autoptr (RlxStream) stream = rlx_stream_new (model->loaded);
  RlxTensor result = rlx_plan_result (model->plan);
  gboolean row_a_token = rlx_plan_storage (model->plan, result)->rows == RLX_ROWS_TOKENS;
  gsize size = 0, step = g_ascii_strtoull (arguments[3], NULL, 10),
        places = rlx_plan_input (model->plan)->ids_per_token;
  const guint32 *ids = g_bytes_get_data (input, &size);
  g_autofree float *rows = g_new (float, (gsize) result.width *step);
  for (gsize done = 0, count = size / sizeof *ids / places; done < count; done += step) {
    guint length = MIN (step, count - done);
    RlxWork work = {
      .input = ids + done * places, .lengths = &length, .sequence_count = 1, .result = rows
    };
    if (!rlx_stream_run (stream, &work, error))
      return FALSE;
    fwrite (rows, sizeof (float) * result.width, row_a_token ? length : 1, stdout);
  }
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) input = read_input ();
  g_assert_true (argc == 3 || argc == 6);
  if (argc == 3 ? log_mel (argv[2], input, &error) : run (argv + 2, input, &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}
