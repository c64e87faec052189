/* What "rlx tune" times in place of a model: its config.json with random weights, cut down until
 * even a small board runs it in moments. */
#pragma once

#include "models/model.h"

#define RLX_SAMPLE_SHAPES 2
/* A model with more weights in its products than this loses layers, down to one. */
#define RLX_SAMPLE_WEIGHTS 16000000

typedef struct {
  const char *name; /* for people */
  guint sequences, tokens, part;
} RlxSampleShape;

typedef struct {
  char *name, *folder;
  char *key; /* in the record */
  RlxOptions options;
  guint layers, all_layers;
  guint64 weights;
  const RlxFormat *packed; /* the only format that it runs in, or NULL */
  gboolean suits_int8;
  const RlxSampleShape *shapes; /* those that are not used have no name */
  gboolean has_reference;
  GArray *expected[RLX_SAMPLE_SHAPES];
} RlxSample;

RlxSample *rlx_sample_new (const char *name, GError **error);
void rlx_sample_free (RlxSample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSample, rlx_sample_free)

/* Works out the results that all others are compared with, unless that has been done. */
gboolean rlx_sample_run_reference (RlxSample *sample, RlxRunner *runner, GError **error);

/* Gives each shape's median time. Wrong results are an error, and so is a shape that has not
 * started by the deadline, as RLX_ERROR_CANCELLED. */
gboolean rlx_sample_time (const RlxSample *sample, RlxRunner *runner, const RlxFormat *format,
                          gint64 deadline, double ms[RLX_SAMPLE_SHAPES], GError **error);
