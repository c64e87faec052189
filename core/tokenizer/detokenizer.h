/* What tokenizer.json calls the decoder: how a piece reads in the middle of a text. */
#pragma once

#include "files/json.h"

/* With all zeros, a piece reads as it is. */
typedef struct {
  gboolean is_byte_level;
  gboolean has_byte_pieces; /* such as <0x0A> */
  char *space;              /* how a space is spelled */
  gboolean spaces_pieces;   /* a space goes before each... */
  char *continuation;       /* ...that does not start with this */
  gboolean closes_up;       /* ...and is not a mark or a contraction */
} RlxDetokenizer;

gboolean rlx_detokenizer_read (RlxDetokenizer *detokenizer, const cJSON *description,
                               GError **error);
void rlx_detokenizer_clear (RlxDetokenizer *detokenizer);
void rlx_detokenize (const RlxDetokenizer *detokenizer, const char *piece, gsize length,
                     GString *bytes);
