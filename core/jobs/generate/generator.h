/* A generator's parts, for the files of its job, its settings and its saved state. */
#pragma once

#include "jobs/generate/dialogue.h"
#include "jobs/job.h"

/* How far the first waiting text has been answered. */
typedef struct {
  gboolean is_open;
  GString *bytes;
  guint tokens_left;
} RlxAnswer;

struct RlxGenerator {
  RlxJob job;

  /* Settings */
  RlxGenerateOptions options; /* whose strings are the generator's own */
  char *prompt_path, *instruction_path;
  guint context, latency;

  GStrv prompt_parts; /* around each "{}" */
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

void rlx_generator_install_settings (gpointer klass);
/* Replaces the prompt and the instruction with their files' texts, and checks the options. */
gboolean rlx_generator_read_settings (RlxGenerator *generator, GError **error);

gboolean rlx_generator_save_state (RlxJob *job, GVariantDict *state, GError **error);
gboolean rlx_generator_load_state (RlxJob *job, RlxModel *model, GVariant *state, GError **error);
