/* What the fuzz targets share. tests/fuzz/run sets RLX_FUZZ_DIR, which holds small models in
 * models/, and each target's inputs in corpus/. */
#pragma once

#include "runtime/model.h"

/* libFuzzer calls these. */
int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

/* Each target has these. */
void fuzz_start (void);
void fuzz_one (const guint8 *data, gsize size);

/* A path in RLX_FUZZ_DIR. */
char *fuzz_path (const char *first, const char *second);
/* Opens one of the small models. */
RlxModel *fuzz_open_model (const char *name);

/* A folder that is emptied after each input. */
const char *fuzz_folder (void);
/* Returns the file's path, which lasts as long as the file. */
const char *fuzz_write (const char *name, const void *bytes, gsize size);
/* Writes the files of an archive, each of which is "\n@@", one of the names, "\n" and its bytes.
 * Returns what stands before the first, as valid UTF-8. */
char *fuzz_unpack (const guint8 *data, gsize size, const char *const *names);

/* Aborts unless there is either a result or an error that can be printed. Returns which. */
static inline gboolean
fuzz_succeeded (gboolean has_result, GError **error)
{
  g_assert_true (!has_result == (*error != NULL));
  g_assert_true (has_result || g_utf8_validate ((*error)->message, -1, NULL));
  g_clear_error (error);
  return has_result;
}
