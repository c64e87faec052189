/* What every rlx element has: a model on a device, the properties that choose them, and stats. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

#define GST_RLX_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

G_DECLARE_DERIVABLE_TYPE (GstRlxElement, gst_rlx_element, GST_RLX, ELEMENT, GstElement)

struct _GstRlxElementClass {
  GstElementClass parent_class;
  const char *default_model;

  /* On the way to PAUSED: starts the job, and returns its stream. */
  RlxStream *(*start) (GstRlxElement *element, RlxModel *model, GError **error);
  /* On the way back to READY, after streaming has stopped. */
  void (*stop) (GstRlxElement *element);
};

/* Each element installs "model", since its default is the element's own, and passes it on to these
 * two. Its other properties start at GST_RLX_PROP_FIRST. */
enum {
  GST_RLX_PROP_FIRST = 1,
  GST_RLX_PROP_MODEL = 100
};
void gst_rlx_element_class_install_model (GstRlxElementClass *klass, const char *default_model);
void gst_rlx_element_set_property (GObject *object, guint id, const GValue *value,
                                   GParamSpec *spec);
void gst_rlx_element_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec);

/* While flushing, the job gives up any wait for the device. */
void gst_rlx_element_set_flushing (GstRlxElement *element, gboolean flushing);

/* Posts the error, unless it only says that the job was cancelled. */
GstFlowReturn gst_rlx_element_fail (GstRlxElement *element, const GError *error);
