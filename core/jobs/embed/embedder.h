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
  RlxPoolingMode pooling;
  guint layer;

  RlxVectorForm form;
  RlxTextEncoder *text_encoder; /* these two for text, */
  RlxSegmenter *segmenter;
  RlxSlicer *slicer; /* or this for sound */
  GQueue results;
};

typedef struct {
  RlxJobClass parent_class;
  gboolean compares; /* sound is cut into events, and the model gives their frames */
} RlxEmbedderClass;

void rlx_embedder_install_settings (gpointer klass);
/* For rlx.h's constructors. The options may be NULL. */
void rlx_embedder_set_options (RlxEmbedder *embedder, const RlxEmbedOptions *options);
