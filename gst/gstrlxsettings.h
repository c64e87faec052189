/* A job's properties as an element's. The element keeps their values, and gives them to each job
 * that it makes. */
#pragma once

#include <gst/gst.h>

#include "rlx-job.h"

#define GST_RLX_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* A property like the job's, with GStreamer's flags and types. */
GParamSpec *gst_rlx_setting_mirror (GParamSpec *spec);

/* A table of names and GValues, of the settings that were set. */
GHashTable *gst_rlx_settings_new (void);
const GValue *gst_rlx_settings_get (GHashTable *settings, GParamSpec *spec);
/* Returns whether the value has changed. */
gboolean gst_rlx_settings_set (GHashTable *settings, GParamSpec *spec, const GValue *value);
/* Sets those that the job has, or only those that it takes while it runs. */
void gst_rlx_settings_apply (GHashTable *settings, RlxJob *job, gboolean only_live);
