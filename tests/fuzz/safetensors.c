/* The input is model.safetensors. Each tensor that has a seed's name and shape is read. */
#include "files/checkpoint.h"
#include "fuzz.h"

#define ROWS 2
#define COLUMNS 4

void
fuzz_start (void)
{
}

static void
read_rows (RlxCheckpoint *checkpoint, RlxMatrix matrix)
{
  float values[COLUMNS];
  for (guint row = 0; row < matrix.rows && rlx_checkpoint_verify (checkpoint, NULL); row++)
    rlx_matrix_read_row (&matrix, row, values);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  GError *error = NULL;
  fuzz_write ("config.json", "{}", 2);
  fuzz_write ("model.safetensors", data, size);
  g_autoptr (RlxCheckpoint) checkpoint = rlx_checkpoint_new (fuzz_folder (), NULL);
  if (!fuzz_succeeded (rlx_checkpoint_open_weights (checkpoint, &error), &error))
    return;
  rlx_checkpoint_fingerprint (checkpoint);
  if (rlx_checkpoint_has (checkpoint, "a", ".bias"))
    rlx_checkpoint_vector (checkpoint, "a", ".bias", ROWS);
  read_rows (checkpoint, rlx_checkpoint_matrix (checkpoint, "a", ROWS, COLUMNS));
  read_rows (checkpoint, rlx_checkpoint_kernel (checkpoint, "b", ".weight", ROWS, 1, COLUMNS - 1));
  fuzz_succeeded (rlx_checkpoint_verify (checkpoint, &error), &error);
}
