/* rlxrwkv: turns a transcript's bare words into punctuated, cased text; or rewrites each caption
 * with a language model.
 *
 *   gst-launch-1.0 -q filesrc location=words.txt ! rlxrwkv ! fdsink
 *   gst-launch-1.0 -q filesrc location=in.srt ! subparse \
 *       ! rlxrwkv model=HuggingFaceTB/SmolLM2-135M-Instruct prompt-file=prompt.txt ! fdsink
 *
 * The model reads each word once; its state stays on the device from buffer to buffer. Punctuating
 * changes only marks and letter case. A word is held until "lookahead" more have come, "latency"
 * has passed, or the text ends. Action signals, for any thread:
 *
 *   save-state () -> GBytes       the model's context and all held text; NULL if there is none
 *   load-state (GBytes) -> bool   replaces both; before PAUSED, as soon as the element starts
 *   reset ()                      drops both
 */
#include "gstrlxrwkv.h"

#include <glib/gstdio.h>
#include <stdint.h>
#include <unistd.h>

#include "gstrlxrwkvsettings.h"

struct _GstRlxRwkv {
  GstRlxFilter parent;

  /* Under the job lock. */
  GstRlxRwkvJob job;
  char *state_file;
  GBytes *first_state;   /* loaded before the start */
  char *spellings_stamp; /* the path, size and time of the file that was last read */
};

G_DEFINE_TYPE (GstRlxRwkv, gst_rlx_rwkv, gst_rlx_filter_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_RLX_TEXT_CAPS));
static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("text/x-raw, format = (string) utf8"));

static RlxPunctuator *
punctuator_of (GstRlxFilter *element)
{
  return GST_RLX_RWKV (element)->job.punctuator;
}

static RlxGenerator *
generator_of (GstRlxFilter *element)
{
  return GST_RLX_RWKV (element)->job.generator;
}

static GstClockTime
get_latency (GstRlxFilter *element)
{
  RlxPunctuateOptions options = gst_rlx_rwkv_punctuate_options (element);
  return ((guint64) options.latency
          + (options.unit == RLX_UNIT_SENTENCE ? options.accumulate_time : 0))
         * GST_MSECOND;
}

static gboolean
holds_sparse_cues (GstRlxFilter *element)
{
  return gst_rlx_element_was_set (GST_RLX_ELEMENT (element), "latency");
}

static gboolean
refresh_spellings (GstRlxRwkv *self, GError **error)
{
  g_autofree char *path = NULL;
  GStatBuf file = { 0 };
  g_object_get (self, "spellings", &path, NULL);
  gboolean is_set = path && *path;
  if (is_set)
    g_stat (path, &file);
  g_autofree char *stamp =
      is_set ? g_strdup_printf ("%s %jd %jd %jd %ld", path, (intmax_t) file.st_ino,
                                (intmax_t) file.st_size, (intmax_t) file.st_mtim.tv_sec,
                                file.st_mtim.tv_nsec)
             : NULL;
  if (g_strcmp0 (stamp, self->spellings_stamp) == 0)
    return TRUE;
  g_free (self->spellings_stamp);
  self->spellings_stamp = g_steal_pointer (&stamp);
  return rlx_punctuator_set_spellings (self->job.punctuator, is_set ? path : NULL, error);
}

/* Captions go on with the old list if the new one cannot be read. */
static RlxPunctuator *
refreshed (GstRlxFilter *element)
{
  g_autoptr (GError) error = NULL;
  if (!refresh_spellings (GST_RLX_RWKV (element), &error))
    gst_rlx_element_warn (GST_RLX_ELEMENT (element), error);
  return punctuator_of (element);
}

static gboolean
push (GstRlxFilter *element, const char *text, GError **error)
{
  return generator_of (element) ? rlx_generator_push (generator_of (element), text, error)
                                : rlx_punctuator_push (refreshed (element), text, error);
}

static gboolean
push_unit (GstRlxFilter *element, const RlxText *unit, GError **error)
{
  return generator_of (element) ? rlx_generator_push_unit (generator_of (element), unit, error)
                                : rlx_punctuator_push_unit (refreshed (element), unit, error);
}

static gboolean
advance (GstRlxFilter *element, gint64 now, gint64 heard, GError **error)
{
  return generator_of (element) || rlx_punctuator_advance (refreshed (element), now, heard, error);
}

static gboolean
finish (GstRlxFilter *element, gboolean more_follows, GError **error)
{
  if (punctuator_of (element))
    return rlx_punctuator_finish (refreshed (element), more_follows, error);
  rlx_generator_finish (generator_of (element));
  return TRUE;
}

static gpointer
pop (GstRlxFilter *element, guint64 *source, GError **error)
{
  g_autoptr (RlxText) text = generator_of (element)
                                 ? rlx_generator_pop (generator_of (element), error)
                                 : rlx_punctuator_pop (punctuator_of (element));
  if (!text)
    return NULL;
  *source = text->source;
  return gst_rlx_text_buffer_new (g_steal_pointer (&text->text), text->start, text->end);
}

static void
put_back (GstRlxFilter *element, GstBuffer *buffer)
{
  gsize size = gst_buffer_get_size (buffer);
  g_autofree char *text = g_malloc0 (size + 1);
  gst_buffer_extract (buffer, 0, text, size);
  gint64 start = gst_rlx_time (GST_BUFFER_PTS (buffer));
  RlxText held = { text, start, start + gst_rlx_time (GST_BUFFER_DURATION (buffer)), 0 };
  if (generator_of (element))
    rlx_generator_put_back (generator_of (element), &held);
  else
    rlx_punctuator_put_back (punctuator_of (element), &held);
}

static RlxHeld
get_held (GstRlxFilter *element)
{
  return generator_of (element) ? rlx_generator_get_held (generator_of (element))
                                : rlx_punctuator_get_held (punctuator_of (element));
}

static void
reset (GstRlxFilter *element)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_clear_pointer (&self->first_state, g_bytes_unref);
  if (self->job.punctuator)
    rlx_punctuator_reset (self->job.punctuator);
  if (self->job.generator)
    rlx_generator_reset (self->job.generator);
}

static gboolean
load (const GstRlxRwkvJob *job, RlxDecoder *decoder, GBytes *state, GError **error)
{
  return job->generator ? rlx_generator_load (job->generator, decoder, state, error)
                        : rlx_punctuator_load (job->punctuator, decoder, state, error);
}

static gboolean
resume (GstRlxRwkv *self, GBytes *state, GError **error)
{
  if (!load (&self->job, gst_rlx_filter_get_decoder (GST_RLX_FILTER (self)), state, error))
    return FALSE;
  gst_rlx_filter_resume (GST_RLX_FILTER (self));
  return TRUE;
}

static GBytes *
save (GstRlxRwkv *self, GError **error)
{
  const RlxDecoder *decoder = gst_rlx_filter_get_decoder (GST_RLX_FILTER (self));
  return self->job.generator ? rlx_generator_save (self->job.generator, decoder, error)
                             : rlx_punctuator_save (self->job.punctuator, decoder, error);
}

static gboolean
has_job (const GstRlxRwkv *self)
{
  return self->job.generator || self->job.punctuator;
}

static GBytes *
save_state (GstRlxRwkv *self)
{
  g_autoptr (GError) error = NULL;
  GST_RLX_LOCK_JOB (self);
  if (!has_job (self))
    return self->first_state ? g_bytes_ref (self->first_state) : NULL;
  GBytes *state = save (self, &error);
  if (error)
    gst_rlx_element_warn (GST_RLX_ELEMENT (self), error);
  return state;
}

static gboolean
load_state (GstRlxRwkv *self, GBytes *given)
{
  g_autoptr (GBytes) state = given ? g_bytes_ref (given) : g_bytes_new (NULL, 0);
  g_autoptr (GError) error = NULL;
  GST_RLX_LOCK_JOB (self);
  g_auto (GstRlxRwkvJob) trial = { 0 };
  if (has_job (self)) {
    resume (self, state, &error);
  } else if (gst_rlx_rwkv_job_open (&trial, self, &error) && load (&trial, NULL, state, &error)) {
    g_clear_pointer (&self->first_state, g_bytes_unref);
    self->first_state = g_steal_pointer (&state);
  }
  if (error)
    gst_rlx_element_warn (GST_RLX_ELEMENT (self), error);
  return !error;
}

static gboolean
read_state_file (GstRlxRwkv *self, GError **error)
{
  const char *path = self->state_file;
  g_autofree char *folder = g_path_get_dirname (path);
  if (g_access (folder, W_OK) != 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
                 "state-file %s could not be saved: its folder is missing or read-only", path);
    return FALSE;
  }
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, error);
  g_autoptr (GBytes) state = file ? g_mapped_file_get_bytes (file) : NULL;
  if (state && resume (self, state, error))
    return TRUE;
  g_prefix_error (error, "state-file %s is left as it is; move it away to start afresh: ", path);
  return FALSE;
}

static void
write_state_file (GstRlxRwkv *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) state = save (self, &error);
  if (!state
      || !g_file_set_contents_full (
          self->state_file, g_bytes_get_data (state, NULL), (gssize) g_bytes_get_size (state),
          G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &error))
    GST_ELEMENT_ERROR (self, RESOURCE, WRITE, ("state-file was not saved: %s", error->message),
                       (NULL));
}

static void
free_job (GstRlxRwkv *self)
{
  gst_rlx_rwkv_job_clear (&self->job);
  g_clear_pointer (&self->state_file, g_free);
  g_clear_pointer (&self->spellings_stamp, g_free);
}

static gboolean
start (GstRlxElement *element, GError **error)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  g_object_get (self, "state-file", &self->state_file, NULL);
  if (self->state_file && !*self->state_file)
    g_clear_pointer (&self->state_file, g_free);
  if (!gst_rlx_rwkv_job_open (&self->job, self, error)
      || (self->job.punctuator && !refresh_spellings (self, error))
      || (self->state_file && !read_state_file (self, error))
      || (self->first_state && !resume (self, self->first_state, error))) {
    free_job (self);
    return FALSE;
  }
  g_clear_pointer (&self->first_state, g_bytes_unref);
  gst_rlx_element_set_stream (element, self->job.generator
                                           ? rlx_generator_get_stream (self->job.generator)
                                           : rlx_punctuator_get_stream (self->job.punctuator));
  return TRUE;
}

static void
stop (GstRlxElement *element)
{
  GstRlxRwkv *self = GST_RLX_RWKV (element);
  if (self->state_file)
    write_state_file (self);
  free_job (self);
}

static void
finalize (GObject *object)
{
  g_clear_pointer (&GST_RLX_RWKV (object)->first_state, g_bytes_unref);
  G_OBJECT_CLASS (gst_rlx_rwkv_parent_class)->finalize (object);
}

static void
gst_rlx_rwkv_init (G_GNUC_UNUSED GstRlxRwkv *self)
{
}

static void
gst_rlx_rwkv_class_init (GstRlxRwkvClass *klass)
{
  GstRlxFilterClass *filter_class = GST_RLX_FILTER_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_RLX_ELEMENT_CLASS (klass)->start = start;
  GST_RLX_ELEMENT_CLASS (klass)->stop = stop;
  filter_class->push = push;
  filter_class->push_unit = push_unit;
  filter_class->advance = advance;
  filter_class->finish = finish;
  filter_class->pop = pop;
  filter_class->put_back = put_back;
  filter_class->get_held = get_held;
  filter_class->reset = reset;
  filter_class->holds_sparse_cues = holds_sparse_cues;
  filter_class->get_latency = get_latency;

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &source_template);
  GST_DEBUG_CATEGORY_INIT (GST_RLX_ELEMENT_CLASS (klass)->debug, "rlxrwkv", 0,
                           "Punctuation and generation");
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Punctuator", "Filter/Text",
      "Restores a transcript's punctuation and capitals, or rewrites captions as a prompt asks",
      "The rlx authors");
  gst_rlx_rwkv_install_settings (klass);
  GST_RLX_ADD_ACTION (klass, "save-state", save_state, G_TYPE_BYTES, 0);
  GST_RLX_ADD_ACTION (klass, "load-state", load_state, G_TYPE_BOOLEAN, 1, G_TYPE_BYTES);
  GST_RLX_ADD_ACTION (klass, "reset", gst_rlx_filter_reset_job, G_TYPE_NONE, 0);
}
