/* A generator's insides, which its saved state also needs. */
#pragma once

#include "jobs/generate/dialogue.h"

/* How far the first waiting text has been answered. */
typedef struct {
  gboolean is_open;
  GString *bytes;
  guint tokens_left;
} RlxAnswer;

struct RlxGenerator {
  RlxModel *model;
  RlxStream *stream;
  RlxGenerateOptions options; /* without its strings */
  GStrv prompt_parts;         /* around each "{}" */
  GStrv stop;
  GArray *instruction; /* guint32, as are the next two */
  GArray *closing;     /* ends an answer that ran out of tokens */
  GArray *line_end;    /* empty if the prompt opens with white space */
  gboolean has_instruction;
  guint bare_prompt_size;

  RlxDialogue dialogue;
  gboolean has_read_text;
  guint32 picks;
  GString *line;
  GQueue waiting; /* RlxText */
  RlxAnswer answer;
  GQueue ready;        /* RlxText, that was put back */
  gboolean was_loaded; /* and no unit has come since */
};
