/* rlxrwkv's properties, and the job that they describe. */
#pragma once

#include "gstrlxfilter.h"

/* One of the two, or before the start neither. */
typedef struct {
  RlxPunctuator *punctuator;
  RlxGenerator *generator;
} GstRlxRwkvJob;

void gst_rlx_rwkv_install_settings (gpointer klass);
RlxPunctuateOptions gst_rlx_rwkv_punctuate_options (gpointer element);

gboolean gst_rlx_rwkv_job_open (GstRlxRwkvJob *job, gpointer element, GError **error);
void gst_rlx_rwkv_job_clear (GstRlxRwkvJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstRlxRwkvJob, gst_rlx_rwkv_job_clear)
