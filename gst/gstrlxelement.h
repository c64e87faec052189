/* What every rlx element has: a model on a device, a job that runs it, settings, and stats. */
#pragma once

#include <gst/gst.h>

#include "rlx.h"

#define GST_RLX_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_RLX_LIVE_SETTING                                                                       \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

G_DECLARE_DERIVABLE_TYPE (GstRlxElement, gst_rlx_element, GST_RLX, ELEMENT, GstElement)

struct _GstRlxElementClass {
  GstElementClass parent_class;
  GstDebugCategory *debug; /* named after the element */

  /* Both run under the job lock: on the way to PAUSED, and back once streaming has stopped. */
  gboolean (*start) (GstRlxElement *element, GError **error);
  void (*stop) (GstRlxElement *element);
};

#define GST_RLX_LOG(level, element, ...)                                                           \
  GST_CAT_LEVEL_LOG (GST_RLX_ELEMENT_GET_CLASS (element)->debug, GST_LEVEL_##level, element,       \
                     __VA_ARGS__)

/* A setting is a property whose value the base class keeps; g_object_get () reads it. */
void gst_rlx_element_class_install_settings (gpointer klass, GParamSpec **specs, guint count);
GParamSpec *gst_rlx_model_spec (const char *kind, const char *default_model);
gboolean gst_rlx_element_was_set (GstRlxElement *element, const char *setting);
/* Registers the type on first use. */
GType gst_rlx_enum (const char *name, const GEnumValue *values);

/* The arguments after the function are its return type, and its parameters' count and types. */
#define GST_RLX_ADD_ACTION(klass, name, function, ...)                                             \
  g_signal_new_class_handler (name, G_TYPE_FROM_CLASS (klass),                                     \
                              G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (function), NULL,    \
                              NULL, NULL, __VA_ARGS__)

/* These hold a lock to the end of the block. Take them in this order. The job's is never held
 * during a push, so a signal works while the pipeline is paused. */
#define GST_RLX_LOCK_STREAM(pad)                                                                   \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) stream_locker =                                        \
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad))
#define GST_RLX_LOCK_JOB(element)                                                                  \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) job_locker =                                           \
      gst_rlx_element_lock_job (GST_RLX_ELEMENT (element))
#define GST_RLX_LOCK_OBJECT(object)                                                                \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) object_locker =                                           \
      g_mutex_locker_new (GST_OBJECT_GET_LOCK (object))
GRecMutexLocker *gst_rlx_element_lock_job (GstRlxElement *element);

/* Opens the model that the settings name, or else the fallback. Options may give the rest. */
RlxModel *gst_rlx_element_open_model (GstRlxElement *element, const char *fallback,
                                      RlxOptions options, GError **error);
/* Sets the job's stream, for stats and flushing; NULL before the job is freed. */
void gst_rlx_element_set_stream (GstRlxElement *element, RlxStream *stream);
/* While flushing, the job gives up any wait for the device. */
void gst_rlx_element_set_flushing (GstRlxElement *element, gboolean flushing);

/* Posts the error, unless it only says that the job was cancelled. */
GstFlowReturn gst_rlx_element_fail (GstRlxElement *element, const GError *error);
void gst_rlx_element_warn (GstRlxElement *element, const GError *error);
