/* The part of every rlx element that owns a job: its settings, its start and stop, its statistics
 * and its messages. GstRlxFilter adds the pads. */
#pragma once

#include "gstrlxsettings.h"

#define GST_RLX_TEXT_CAPS "text/x-raw, format = (string) { utf8, pango-markup }; text/plain"
#define GST_RLX_UTF8_CAPS "text/x-raw, format = (string) utf8"
#define GST_RLX_AUDIO_CAPS                                                                         \
  "audio/x-raw, format = (string) { F32LE, S16LE }, rate = (int) 16000, channels = (int) 1, "      \
  "layout = (string) interleaved"

/* Beside the values of RlxInput: upstream may send either. */
#define GST_RLX_ANY_INPUT (-1)

G_DECLARE_DERIVABLE_TYPE (GstRlxElement, gst_rlx_element, GST_RLX, ELEMENT, GstElement)

struct _GstRlxElementClass {
  GstElementClass parent_class;
  GstDebugCategory *debug; /* named after the element */
  GType job_type;

  /* Both are optional, and run under the job lock. The first makes a job of another type, or for
   * other input. The second adds to a job that has just started. */
  RlxJob *(*choose_job) (GstRlxElement *element, int input, GError **error);
  gboolean (*open) (GstRlxElement *element, RlxJob *job, GError **error);
};

#define GST_RLX_LOG(level, element, ...)                                                           \
  GST_CAT_LEVEL_LOG (GST_RLX_ELEMENT_GET_CLASS (element)->debug, GST_LEVEL_##level, element,       \
                     __VA_ARGS__)

/* Gives the class a job's properties. The first job is the class's job type. */
void gst_rlx_element_class_add_job (gpointer klass, GType job_type);
/* Adds a property of the element's own, whose value the base class keeps. */
void gst_rlx_element_class_add_setting (gpointer klass, GParamSpec *spec);
gboolean gst_rlx_element_was_set (gpointer element, const char *setting);

/* The arguments after the function are its return type, and its parameters' count and types. */
#define GST_RLX_ADD_ACTION(klass, name, function, ...)                                             \
  g_signal_new_class_handler (name, G_TYPE_FROM_CLASS (klass),                                     \
                              G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (function), NULL,    \
                              NULL, NULL, __VA_ARGS__)

/* These hold a lock to the end of the block. Take them in this order: the sink pad's, the source
 * pad's, the job's, the object's. The job's is never held during a push, so a signal works while
 * the pipeline is paused. It is held while the first job loads, so taking it waits for that. */
#define GST_RLX_LOCK_STREAM(pad)                                                                   \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) G_PASTE (stream_locker, __LINE__) =                    \
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad))
#define GST_RLX_LOCK_JOB(element)                                                                  \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) job_locker = gst_rlx_element_lock_job (element)
#define GST_RLX_LOCK_OBJECT(object)                                                                \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) object_locker =                                           \
      g_mutex_locker_new (GST_OBJECT_GET_LOCK (object))
GRecMutexLocker *gst_rlx_element_lock_job (gpointer element);

/* A job with the element's settings, which has not started. */
RlxJob *gst_rlx_element_new_job (gpointer element, GType type, int input);

/* These need the job lock. There is no job before the start, or if it could not be loaded. */
RlxJob *gst_rlx_element_get_job (gpointer element);
/* Replaces the job, if it reads the other kind of input. If that fails, the old one stays. */
gboolean gst_rlx_element_prepare (gpointer element, RlxInput input, GError **error);
/* Tells the pipeline if the job's latency has risen. */
void gst_rlx_element_update_latency (gpointer element);

/* These are for any thread. */
gboolean gst_rlx_element_is_loading (gpointer element);
GstClockTime gst_rlx_element_get_latency (gpointer element);
/* While flushing, the job gives up any wait for the device. */
void gst_rlx_element_set_flushing (gpointer element, gboolean flushing);
/* Posts the error, unless it only says that the job was cancelled. */
GstFlowReturn gst_rlx_element_fail (gpointer element, const GError *error);
void gst_rlx_element_warn (gpointer element, const GError *error);
