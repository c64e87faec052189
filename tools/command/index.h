/* Reads the JSON lines that rlxembed writes, one at a time. */
#pragma once

#include <cJSON.h>

#include "rlx.h"

/* All of it lasts until the next line is read. */
typedef struct {
  guint64 number;    /* counted from 1 */
  double start, end; /* seconds, or -1 */
  const char *text;
  const float *values;
  guint dimensions;
  const char *model; /* NULL in an index that does not record it */
  const cJSON *fields;
} RlxIndexLine;

typedef struct RlxIndex RlxIndex;

/* The path "-" is standard input. */
RlxIndex *rlx_index_open (const char *path, GError **error);
void rlx_index_close (RlxIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxIndex, rlx_index_close)

/* NULL at the end, or after an error. */
const RlxIndexLine *rlx_index_read (RlxIndex *index, GError **error);
/* Puts the file's name and the last line's number before an error's message. */
void rlx_index_locate_error (const RlxIndex *index, GError **error);
