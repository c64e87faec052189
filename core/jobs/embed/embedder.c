#include "jobs/embed/embedder.h"

#include "audio/slicer.h"
#include "base/common.h"
#include "jobs/sounds.h"
#include "text/segmenter.h"

#define SOUND_WINDOW 2000
#define SOUND_HOP 1000
/* These bound the memory of one batch's results. */
#define MOST_TEXTS 1024
#define MOST_SOUNDS 64

G_DEFINE_TYPE (RlxEmbedder, rlx_embedder, rlx_job_get_type ())

static gboolean
compares (RlxEmbedder *embedder)
{
  return ((RlxEmbedderClass *) G_OBJECT_GET_CLASS (embedder))->compares;
}

static RlxSegmentOptions
segments_for (RlxEmbedder *embedder, gboolean is_sound)
{
  RlxSegmentOptions options = embedder->segments;
  if (is_sound && !options.window)
    options.window = SOUND_WINDOW;
  if (is_sound && !rlx_job_was_set (embedder, "hop"))
    options.hop = MIN (SOUND_HOP, options.window);
  return options;
}

const char *
rlx_embedder_model_name (const RlxEmbedder *embedder, gboolean is_sound)
{
  const RlxJob *job = &embedder->job;
  if (job->was_given_model)
    return job->model->name;
  gboolean is_default = g_str_equal (job->model_name, RLX_DEFAULT_TEXT_EMBEDDING_MODEL);
  return is_sound && is_default ? RLX_DEFAULT_AUDIO_EMBEDDING_MODEL : job->model_name;
}

static gboolean
open_model (RlxEmbedder *embedder, gboolean is_sound, GError **error)
{
  RlxJob *job = &embedder->job;
  RlxOptions options = { .pooling =
                             is_sound && compares (embedder) ? RLX_POOLING_NONE : embedder->pooling,
                         .layer = embedder->layer };
  if (!rlx_job_open_model (job, rlx_embedder_model_name (embedder, is_sound), options, error))
    return FALSE;
  return rlx_model_require_encoder (job->model, is_sound, error);
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxEmbedder *embedder = (RlxEmbedder *) job;
  gboolean is_sound =
      job->model ? rlx_model_reads_audio (job->model) : embedder->input == RLX_INPUT_SOUND;
  RlxSegmentOptions segments = embedder->segments = segments_for (embedder, is_sound);
  if (is_sound && (segments.window_words || segments.hop_words))
    return rlx_fail (
        error, RLX_ERROR_SETTING,
        "sound has no words to count; set window and hop, not window-words and hop-words");
  g_autoptr (RlxSegmenter) segmenter = rlx_segmenter_new (&segments, error);
  if (!segmenter)
    return FALSE;
  if (!open_model (embedder, is_sound, error))
    return FALSE;
  if (!rlx_vector_form_init (&embedder->form, job->model, &embedder->options, error))
    return FALSE;
  embedder->origin = rlx_embedder_describe (embedder);

  if (is_sound) {
    embedder->slicer = rlx_slicer_new (&(RlxSliceOptions){
        .window = segments.window, .hop = segments.hop, .finds_events = compares (embedder) });
    return TRUE;
  }
  embedder->segmenter = g_steal_pointer (&segmenter);
  embedder->text_encoder =
      rlx_text_encoder_new (&embedder->form, job->stream, &embedder->options, error);
  return embedder->text_encoder != NULL;
}

GPtrArray *
rlx_embedder_embed (RlxEmbedder *embedder, const char *const *texts, guint count, GError **error)
{
  g_return_val_if_fail (RLX_IS_JOB (embedder) && embedder->job.model && (texts || !count), NULL);
  if (!rlx_model_require (embedder->job.model, RLX_TASK_EMBED, error))
    return NULL;
  return rlx_text_encoder_run (embedder->text_encoder, texts, count, error);
}

/* NULL stands for the model's default prompt. */
static const char *
query_prefix (const RlxEmbedder *embedder)
{
  const RlxSentenceConfig *sentences = &embedder->job.model->sentences;
  if (embedder->query_prefix)
    return embedder->query_prefix;
  if (embedder->options.prefix)
    return embedder->options.prefix;
  /* A model that leaves prompts out of its mean cannot be given one, but searches without. */
  return sentences->pools_prompt ? sentences->query_prompt : NULL;
}

GPtrArray *
rlx_embedder_embed_queries (RlxEmbedder *embedder, const char *const *texts, guint count,
                            GError **error)
{
  g_return_val_if_fail (RLX_IS_JOB (embedder) && embedder->job.model && (texts || !count), NULL);
  if (!rlx_model_require (embedder->job.model, RLX_TASK_EMBED, error))
    return NULL;
  RlxEmbedOptions options = embedder->options;
  options.prefix = query_prefix (embedder);
  g_autoptr (RlxTextEncoder) encoder =
      rlx_text_encoder_new (&embedder->form, embedder->job.stream, &options, error);
  return encoder ? rlx_text_encoder_run (encoder, texts, count, error) : NULL;
}

static GPtrArray *
embed_sounds (RlxEmbedder *embedder, const RlxSound *const *sounds, guint count, GError **error)
{
  const RlxModel *model = embedder->job.model;
  const gint64 frame_time = (gint64) RLX_SAMPLES_A_TOKEN * RLX_SAMPLE_NANOSECONDS;
  g_autoptr (GPtrArray) results = rlx_embeddings_new ();
  g_autoptr (GArray) rows = rlx_encode_sounds (model, embedder->job.stream, sounds, count, error);
  if (!rows)
    return NULL;
  for (guint i = 0; i < count; i++) {
    const RlxSound *sound = sounds[i];
    guint frames =
        embedder->form.is_pooled ? 1 : rlx_front_end_tokens (&model->front_end, sound->count);
    for (guint frame = 0; frame < frames; frame++) {
      RlxEmbedding *embedding = rlx_embeddings_add (results, i, NULL);
      if (sound->start < 0)
        continue;
      embedding->start = sound->start + frame * frame_time;
      embedding->end = embedder->form.is_pooled ? sound->end : embedding->start + frame_time;
    }
  }
  return rlx_embeddings_fill (results, results->len, (const float *) (gpointer) rows->data,
                              &embedder->form, error)
             ? g_steal_pointer (&results)
             : NULL;
}

GPtrArray *
rlx_embedder_embed_sounds (RlxEmbedder *embedder, const RlxSound *const *sounds, guint count,
                           GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (embedder) && (sounds || !count), NULL);
  if (!rlx_model_require (embedder->job.model, RLX_TASK_EMBED_AUDIO, error))
    return NULL;
  g_autoptr (GPtrArray) clean = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_sound_free);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (clean, rlx_sound_clean (sounds[i]));
  return embed_sounds (embedder, (const RlxSound *const *) clean->pdata, count, error);
}

static gboolean
push_text (RlxJob *job, const char *text, GError **error)
{
  return rlx_segmenter_push (((RlxEmbedder *) job)->segmenter, text, error);
}

static gboolean
push_unit (RlxJob *job, const RlxText *unit, GError **error)
{
  return rlx_segmenter_push_unit (((RlxEmbedder *) job)->segmenter, unit, error);
}

static gboolean
push_sound (RlxJob *job, const RlxSound *sound, G_GNUC_UNUSED GError **error)
{
  rlx_slicer_add (((RlxEmbedder *) job)->slicer, sound);
  return TRUE;
}

static gboolean
advance (RlxJob *job, RlxMoment moment, G_GNUC_UNUSED GError **error)
{
  rlx_segmenter_advance (((RlxEmbedder *) job)->segmenter, moment.now, moment.heard);
  return TRUE;
}

static gboolean
finish (RlxJob *job, G_GNUC_UNUSED gboolean more_follows, G_GNUC_UNUSED GError **error)
{
  const RlxEmbedder *embedder = (RlxEmbedder *) job;
  if (embedder->slicer)
    rlx_slicer_finish (embedder->slicer);
  else
    rlx_segmenter_finish (embedder->segmenter);
  return TRUE;
}

/* The texts that the embeddings came from give their times; NULL for sounds. */
static void
add_results (RlxEmbedder *embedder, GPtrArray *embeddings, const GPtrArray *texts)
{
  for (guint i = 0; embeddings && i < embeddings->len; i++) {
    RlxEmbedding *embedding = embeddings->pdata[i];
    RlxText place = texts ? *(RlxText *) texts->pdata[embedding->source]
                          : (RlxText){ NULL, embedding->start, embedding->end, 0 };
    RlxResult result = { RLX_RESULT_VECTOR,
                         g_steal_pointer (&embedding->text),
                         place.start,
                         place.end,
                         place.source,
                         g_steal_pointer (&embedding->values),
                         .dimensions = embedding->dimensions };
    g_queue_push_tail (&embedder->results, g_memdup2 (&result, sizeof result));
  }
}

static void
embed_ready_texts (RlxEmbedder *embedder, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_text_free);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  for (RlxText *text = NULL;
       texts->len < MOST_TEXTS && (text = rlx_segmenter_pop (embedder->segmenter));) {
    g_ptr_array_add (texts, text);
    g_ptr_array_add (strings, text->text);
  }
  g_autoptr (GPtrArray) embeddings = rlx_text_encoder_run (
      embedder->text_encoder, (const char *const *) strings->pdata, strings->len, error);
  add_results (embedder, embeddings, texts);
}

static void
embed_ready_sounds (RlxEmbedder *embedder, GError **error)
{
  g_autoptr (GPtrArray) sounds = g_ptr_array_new_with_free_func ((GDestroyNotify) rlx_sound_free);
  for (RlxSound *sound = NULL;
       sounds->len < MOST_SOUNDS && (sound = rlx_slicer_pop (embedder->slicer));)
    g_ptr_array_add (sounds, sound);
  g_autoptr (GPtrArray) embeddings =
      embed_sounds (embedder, (const RlxSound *const *) sounds->pdata, sounds->len, error);
  add_results (embedder, embeddings, NULL);
}

static RlxResult *
pop (RlxJob *job, GError **error)
{
  RlxEmbedder *embedder = (RlxEmbedder *) job;
  if (!embedder->results.length && embedder->slicer)
    embed_ready_sounds (embedder, error);
  else if (!embedder->results.length)
    embed_ready_texts (embedder, error);
  return g_queue_pop_head (&embedder->results);
}

static RlxHeld
get_held (RlxJob *job)
{
  const RlxEmbedder *embedder = (RlxEmbedder *) job;
  return embedder->slicer ? rlx_slicer_get_held (embedder->slicer)
                          : rlx_segmenter_get_held (embedder->segmenter);
}

static gint64
get_latency (RlxJob *job)
{
  RlxEmbedder *embedder = (RlxEmbedder *) job;
  if (embedder->segmenter)
    return rlx_segmenter_get_latency (embedder->segmenter);
  RlxSegmentOptions options =
      segments_for (embedder, embedder->slicer || embedder->input == RLX_INPUT_SOUND);
  return rlx_segments_latency (&options, FALSE);
}

static guint
get_dimensions (RlxJob *job)
{
  return ((RlxEmbedder *) job)->form.dimensions;
}

static void
reset (RlxJob *job)
{
  RlxEmbedder *embedder = (RlxEmbedder *) job;
  g_queue_clear_full (&embedder->results, (GDestroyNotify) rlx_result_free);
  if (embedder->slicer)
    rlx_slicer_reset (embedder->slicer);
  if (embedder->segmenter)
    rlx_segmenter_reset (embedder->segmenter);
}

static void
finalize (GObject *object)
{
  RlxEmbedder *embedder = (RlxEmbedder *) object;
  reset (&embedder->job);
  g_clear_pointer (&embedder->text_encoder, rlx_text_encoder_free);
  g_clear_pointer (&embedder->segmenter, rlx_segmenter_free);
  g_clear_pointer (&embedder->slicer, rlx_slicer_free);
  g_free (embedder->origin);
  G_OBJECT_CLASS (rlx_embedder_parent_class)->finalize (object);
}

static void
rlx_embedder_init (G_GNUC_UNUSED RlxEmbedder *embedder)
{
}

static void
rlx_embedder_class_init (RlxEmbedderClass *klass)
{
  RlxJobClass *job_class = &klass->parent_class;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  job_class->start = start;
  job_class->push_text = push_text;
  job_class->push_unit = push_unit;
  job_class->push_sound = push_sound;
  job_class->advance = advance;
  job_class->finish = finish;
  job_class->pop = pop;
  job_class->get_held = get_held;
  job_class->get_latency = get_latency;
  job_class->get_dimensions = get_dimensions;
  job_class->reset = reset;
  rlx_embedder_install_settings (klass);
}

void
rlx_embedder_set_options (RlxEmbedder *embedder, const RlxEmbedOptions *options)
{
  if (!options)
    return;
  embedder->options = *options;
  embedder->options.prefix = g_strdup (options->prefix);
}

RlxEmbedder *
rlx_embedder_new (RlxModel *model, const RlxEmbedOptions *options, GError **error)
{
  g_return_val_if_fail (model, NULL);
  RlxEmbedder *embedder = g_object_new (rlx_embedder_get_type (), NULL);
  rlx_embedder_set_options (embedder, options);
  return rlx_job_start_on (embedder, model, error);
}
