/* The job that cuts text or sound into segments and embeds each. A matcher is a kind of it. */
#pragma once

#include "jobs/embed/text-encoder.h"
#include "jobs/job.h"

struct RlxEmbedder {
  RlxJob job;

  /* Settings */
  RlxInput input;
  RlxSegmentOptions segments;
  RlxEmbedOptions options; /* whose prefix is the embedder's own */
  char *query_prefix;
  RlxPoolingMode pooling;
  guint layer;

  RlxVectorForm form;
  RlxTextEncoder *text_encoder; /* these two for text, */
  RlxSegmenter *segmenter;
  RlxSlicer *slicer; /* or this for sound */
  GQueue results;
  char *origin; /* the JSON fields that say how the vectors were made */
};

typedef struct {
  RlxJobClass parent_class;
  gboolean compares; /* sound is cut into events, and the model gives their frames */
} RlxEmbedderClass;

void rlx_embedder_install_settings (gpointer klass);
/* The name of the model that the settings choose for this kind of input. */
const char *rlx_embedder_model_name (const RlxEmbedder *embedder, gboolean is_sound);
/* The value of a started embedder's "origin". */
char *rlx_embedder_describe (RlxEmbedder *embedder);
/* For rlx.h's constructors. The options may be NULL. */
void rlx_embedder_set_options (RlxEmbedder *embedder, const RlxEmbedOptions *options);
