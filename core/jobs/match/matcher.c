/* Finds the example that a text means, or that a sound is like, and tells each event once. */
#include <math.h>
#include <string.h>

#include "audio/room.h"
#include "audio/slicer.h"
#include "base/common.h"
#include "jobs/embed/embedder.h"
#include "jobs/match/examples.h"
#include "jobs/match/frames.h"
#include "jobs/match/similarity.h"
#include "jobs/match/spotter.h"
#include "rlx.h"

/* Every sound is heard between two short silences. */
#define PADDING_FRAMES 5
#define NOISE_SAMPLES (2 * (gsize) RLX_SAMPLE_RATE)
/* The most that trimming parts two windows of one sound by. */
#define TRIMMED_MILLISECONDS 400
#define FAINT_DECIBELS 20
#define DEFAULT_THRESHOLD 0.5
/* Phrases that are embedded together. */
#define BATCH 256

typedef struct {
  char *label;
  GPtrArray *prints; /* RlxSoundPrint, or for text RlxEmbedding */
} Example;

struct RlxMatcher {
  RlxEmbedder embedder;
  char *examples_path;
  double threshold;
  gboolean is_continuous;

  RlxSpotter *spotter; /* for continuous sound, in the place of the embedder's slicer */
  GArray *examples;
  float *background;       /* the mean frame of white noise; NULL for text */
  GHashTable *heard_until; /* label -> gint64: the end of its last match */
  gint64 texts;
};

typedef RlxEmbedderClass RlxMatcherClass;
G_DEFINE_TYPE (RlxMatcher, rlx_matcher, rlx_embedder_get_type ())

static void
clear_example (gpointer data)
{
  Example *example = data;
  g_free (example->label);
  g_ptr_array_unref (example->prints);
}

static GArray *
encode (RlxMatcher *matcher, const RlxSound *sound, GError **error)
{
  return rlx_encode_at_one_loudness (&matcher->embedder.job, sound, PADDING_FRAMES,
                                     PADDING_FRAMES + 1, error);
}

static gboolean
encode_background (RlxMatcher *matcher, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree float *noise = g_new (float, NOISE_SAMPLES);
  for (gsize i = 0; i < NOISE_SAMPLES; i++)
    noise[i] = (float) g_rand_double_range (random, -1, 1);
  g_autoptr (GArray) rows =
      encode (matcher, &(RlxSound){ .samples = noise, .count = NOISE_SAMPLES }, error);
  if (!rows)
    return FALSE;
  guint width = rlx_plan_result (matcher->embedder.job.model->plan).width,
        frames = rows->len / width;
  matcher->background = g_new0 (float, width);
  for (guint i = 0; i < rows->len; i++)
    matcher->background[i % width] += g_array_index (rows, float, i) / (float) frames;
  return TRUE;
}

static gboolean
add_print (RlxMatcher *matcher, const RlxSound *sound, GPtrArray *prints, GError **error)
{
  guint width = rlx_plan_result (matcher->embedder.job.model->plan).width;
  if (!rlx_model_require (matcher->embedder.job.model, RLX_TASK_EMBED_AUDIO, error))
    return FALSE;
  g_autoptr (GArray) rows = encode (matcher, sound, error);
  if (!rows)
    return FALSE;
  gsize first = (gsize) PADDING_FRAMES * width;
  guint frames = MAX (rows->len / width - 2 * PADDING_FRAMES, 1);
  g_ptr_array_add (prints,
                   rlx_sound_print_new (&g_array_index (rows, float, first), matcher->background,
                                        frames, width, sound->is_whole));
  return TRUE;
}

/* The events of a recording that serve as examples. */
static GPtrArray *
find_takes (const RlxMatcher *matcher, const RlxSound *sound, GError **error)
{
  if (!rlx_model_require (matcher->embedder.job.model, RLX_TASK_EMBED_AUDIO, error))
    return NULL;
  const RlxSegmentOptions *segments = &matcher->embedder.segments;
  g_autoptr (RlxSound) clean = rlx_sound_clean (sound);
  /* In the middle of a sentence, the room's noise is not there to be matched. */
  RlxSound kept = matcher->spotter ? rlx_trim_room (clean) : *clean;
  g_autoptr (GPtrArray) events = rlx_find_events (
      &(RlxSliceOptions){ .window = segments->window, .hop = segments->hop }, &kept);
  if (!events->len) {
    rlx_fail (error, RLX_ERROR_INPUT, "it is silent, or shorter than 80 ms");
    return NULL;
  }

  /* A breath or a click beside the sound is no example of it. */
  float loudest = -G_MAXFLOAT;
  g_autofree float *energies = g_new (float, events->len);
  for (guint i = 0; i < events->len; i++) {
    const RlxSound *event = events->pdata[i];
    energies[i] =
        rlx_sound_level (event->samples, event->count) + 10 * log10f ((float) event->count);
    loudest = MAX (loudest, energies[i]);
  }
  for (guint i = events->len; i--;)
    if (energies[i] <= loudest - FAINT_DECIBELS)
      g_ptr_array_remove_index (events, i);
  return g_steal_pointer (&events);
}

/* The spotter keeps its own form of each take, and needs no prints. */
static GPtrArray *
print_recording (RlxMatcher *matcher, const RlxExample *example, GError **error)
{
  g_autoptr (GPtrArray) prints = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) takes = find_takes (matcher, example->sound, error);
  if (!takes)
    return NULL;
  for (guint i = 0; i < takes->len; i++) {
    gboolean done = matcher->spotter
                        ? rlx_spotter_add (matcher->spotter, example->label, takes->pdata[i], error)
                        : add_print (matcher, takes->pdata[i], prints, error);
    if (!done)
      return NULL;
  }
  return g_steal_pointer (&prints);
}

/* A phrase is embedded like the input, unless "query-prefix" says that the two differ. */
static GPtrArray *
embed_phrases (RlxMatcher *matcher, const char *const *texts, guint count, GError **error)
{
  if (matcher->embedder.query_prefix)
    return rlx_embedder_embed_queries (&matcher->embedder, texts, count, error);
  return rlx_embedder_embed (&matcher->embedder, texts, count, error);
}

gboolean
rlx_matcher_add (RlxMatcher *matcher, const RlxExample *example, GError **error)
{
  g_return_val_if_fail (RLX_IS_JOB (matcher) && example && example->label, FALSE);
  GPtrArray *prints = example->sound
                          ? print_recording (matcher, example, error)
                          : embed_phrases (matcher, (const char *const *) &example->text, 1, error);
  if (prints)
    g_array_append_vals (matcher->examples, &(Example){ g_strdup (example->label), prints }, 1);
  else
    g_prefix_error (error, "an example of \"%s\": ", example->label);
  return prints != NULL;
}

void
rlx_matcher_clear (RlxMatcher *matcher)
{
  g_return_if_fail (RLX_IS_JOB (matcher));
  g_array_set_size (matcher->examples, 0);
  if (matcher->spotter)
    rlx_spotter_clear (matcher->spotter);
}

static double
similarity (const RlxMatcher *matcher, gconstpointer a, gconstpointer b)
{
  const RlxEmbedding *first = a, *second = b;
  return matcher->background
             ? rlx_sound_similarity (a, b)
             : CLAMP (rlx_dot (first->values, second->values, first->dimensions), 0, 1);
}

/* A match that starts before the label's last one ended is the same event. */
static RlxMatch
find_match (RlxMatcher *matcher, const GPtrArray *prints, double threshold, gint64 start,
            gint64 end)
{
  RlxMatch best = { NULL, -1 };
  for (guint e = 0; e < matcher->examples->len; e++) {
    const Example *example = &g_array_index (matcher->examples, Example, e);
    for (guint i = 0; i < example->prints->len * prints->len; i++) {
      double score = similarity (matcher, example->prints->pdata[i / prints->len],
                                 prints->pdata[i % prints->len]);
      if (score > best.score)
        best = (RlxMatch){ example->label, score };
    }
  }
  if (best.score < threshold)
    return (RlxMatch){ 0 };
  const gint64 *until = g_hash_table_lookup (matcher->heard_until, best.label);
  gboolean is_new = !until || start >= *until;
  g_hash_table_insert (matcher->heard_until, g_strdup (best.label), g_memdup2 (&end, sizeof end));
  return is_new ? best : (RlxMatch){ 0 };
}

gboolean
rlx_matcher_match_text (RlxMatcher *matcher, const RlxText *text, double threshold, RlxMatch *match,
                        GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (matcher) && text && match, FALSE);
  const RlxSegmentOptions *segments = &matcher->embedder.segments;
  g_autoptr (GPtrArray) prints = rlx_embedder_embed (
      &matcher->embedder, (const char *const *) &text->text, matcher->examples->len > 0, error);
  if (!prints)
    return FALSE;
  /* Without a window of time, places count words, or whole texts. */
  gint64 length = MAX (segments->window_words, 1),
         place = matcher->texts++ * (segments->hop_words ? segments->hop_words : length);
  *match = segments->window ? find_match (matcher, prints, threshold, text->start, text->end)
                            : find_match (matcher, prints, threshold, place, place + length);
  return TRUE;
}

static gboolean
match_sound (RlxMatcher *matcher, const RlxSound *sound, double threshold, RlxMatch *match,
             GError **error)
{
  g_autoptr (GPtrArray) prints = g_ptr_array_new_with_free_func (g_free);
  if (matcher->examples->len && !add_print (matcher, sound, prints, error))
    return FALSE;
  /* The windows of one long sound count as overlapping, however they were trimmed. */
  *match =
      find_match (matcher, prints, threshold, sound->start,
                  sound->end + (sound->is_whole ? 0 : (gint64) TRIMMED_MILLISECONDS * 1000000));
  return TRUE;
}

gboolean
rlx_matcher_match_sound (RlxMatcher *matcher, const RlxSound *sound, double threshold,
                         RlxMatch *match, GError **error)
{
  g_return_val_if_fail (RLX_IS_STARTED (matcher) && sound && match, FALSE);
  g_autoptr (RlxSound) clean = rlx_sound_clean (sound);
  return match_sound (matcher, clean, threshold, match, error);
}

static gboolean
add_phrases (RlxMatcher *matcher, RlxExample *const *examples, guint count, GError **error)
{
  const char *texts[BATCH];
  guint first = matcher->examples->len;
  for (guint i = 0; i < count; i++) {
    texts[i] = examples[i]->text;
    g_array_append_vals (matcher->examples,
                         &(Example){ g_strdup (examples[i]->label), rlx_embeddings_new () }, 1);
  }
  g_autoptr (GPtrArray) prints = embed_phrases (matcher, texts, count, error);
  while (prints && prints->len) {
    RlxEmbedding *print = g_ptr_array_steal_index (prints, prints->len - 1);
    g_ptr_array_add (g_array_index (matcher->examples, Example, first + print->source).prints,
                     print);
  }
  return prints != NULL;
}

static gboolean
start_on_sound (RlxMatcher *matcher, GError **error)
{
  RlxEmbedder *embedder = &matcher->embedder;
  if (matcher->is_continuous) {
    RlxSliceOptions options = { .window = embedder->segments.window,
                                .hop = rlx_job_was_set (matcher, "hop") ? embedder->segments.hop
                                                                        : RLX_SPOTTING_HOP };
    matcher->spotter = rlx_spotter_new (&embedder->job, &options, error);
    if (!matcher->spotter)
      return FALSE;
  }
  return encode_background (matcher, error);
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxMatcher *matcher = (RlxMatcher *) job;
  RlxEmbedder *embedder = &matcher->embedder;
  g_autofree char *warning = NULL;
  g_autoptr (GPtrArray) listed =
      matcher->examples_path
          ? rlx_examples_read_with_warning (matcher->examples_path, &warning, error)
          : g_ptr_array_new ();
  if (!listed)
    return FALSE;
  if (warning)
    rlx_job_warn (job, "%s", warning);
  RlxExample **examples = (RlxExample **) listed->pdata;
  RlxInput kind = listed->len && examples[0]->sound ? RLX_INPUT_SOUND : RLX_INPUT_TEXT;
  if (!rlx_job_was_set (job, "input"))
    embedder->input = kind;
  embedder->options.normalize = RLX_NORMALIZE_ON;
  if (matcher->is_continuous && embedder->input == RLX_INPUT_SOUND
      && !rlx_job_was_set (job, "layer"))
    embedder->layer = rlx_spotting_layer (rlx_embedder_model_name (embedder, TRUE));
  if (!((RlxJobClass *) rlx_matcher_parent_class)->start (job, error))
    return FALSE;
  if (listed->len && kind != embedder->input)
    return rlx_fail (error, RLX_ERROR_SETTING, "the input is %s, but the example of \"%s\" is %s",
                     kind == RLX_INPUT_TEXT ? "sound" : "text", examples[0]->label,
                     kind == RLX_INPUT_TEXT
                         ? "text; put rlxtranscribe before rlxmatch, or give sounds"
                         : "a sound");
  if (embedder->form.is_pooled == rlx_model_reads_audio (job->model))
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "matching needs pooling \"none\" for sound, and any other for text");
  if (embedder->slicer && !start_on_sound (matcher, error))
    return FALSE;
  for (guint i = 0; i < listed->len; i += embedder->slicer ? 1 : BATCH)
    if (embedder->slicer
            ? !rlx_matcher_add (matcher, examples[i], error)
            : !add_phrases (matcher, examples + i, MIN (BATCH, listed->len - i), error))
      return FALSE;
  return TRUE;
}

/* Matches the next segment, and says where it lies. NULL if there is none, or after an error. */
static RlxText *
match_next (RlxMatcher *matcher, RlxMatch *match, GError **error)
{
  if (matcher->embedder.slicer) {
    g_autoptr (RlxSound) sound = rlx_slicer_pop (matcher->embedder.slicer);
    if (!sound || !match_sound (matcher, sound, matcher->threshold, match, error))
      return NULL;
    return rlx_text_new (NULL, sound->start, sound->end, 0);
  }
  g_autoptr (RlxText) text = rlx_segmenter_pop (matcher->embedder.segmenter);
  if (!text || !rlx_matcher_match_text (matcher, text, matcher->threshold, match, error))
    return NULL;
  return g_steal_pointer (&text);
}

static gboolean
push_sound (RlxJob *job, const RlxSound *sound, GError **error)
{
  const RlxMatcher *matcher = (RlxMatcher *) job;
  if (matcher->spotter)
    return rlx_spotter_push (matcher->spotter, sound, matcher->threshold, error);
  return ((RlxJobClass *) rlx_matcher_parent_class)->push_sound (job, sound, error);
}

static gboolean
finish (RlxJob *job, gboolean more_follows, GError **error)
{
  const RlxMatcher *matcher = (RlxMatcher *) job;
  if (matcher->spotter)
    return rlx_spotter_finish (matcher->spotter, matcher->threshold, error);
  return ((RlxJobClass *) rlx_matcher_parent_class)->finish (job, more_follows, error);
}

static RlxHeld
get_held (RlxJob *job)
{
  const RlxMatcher *matcher = (RlxMatcher *) job;
  if (matcher->spotter)
    return rlx_spotter_get_held (matcher->spotter);
  return ((RlxJobClass *) rlx_matcher_parent_class)->get_held (job);
}

static RlxResult *
pop (RlxJob *job, GError **error)
{
  if (((RlxMatcher *) job)->spotter)
    return rlx_spotter_pop (((RlxMatcher *) job)->spotter);
  RlxMatch match = { 0 };
  RlxText *place = NULL;
  while ((place = match_next ((RlxMatcher *) job, &match, error)) && !match.label)
    rlx_text_free (place);
  if (!place)
    return NULL;
  RlxResult *result = rlx_result_from_text (RLX_RESULT_MATCH, place);
  result->label = g_strdup (match.label);
  result->score = match.score;
  return result;
}

static void
reset (RlxJob *job)
{
  const RlxMatcher *matcher = (RlxMatcher *) job;
  g_hash_table_remove_all (matcher->heard_until);
  if (matcher->spotter)
    rlx_spotter_reset (matcher->spotter);
  ((RlxJobClass *) rlx_matcher_parent_class)->reset (job);
}

static void
finalize (GObject *object)
{
  RlxMatcher *matcher = (RlxMatcher *) object;
  g_clear_pointer (&matcher->spotter, rlx_spotter_free);
  g_free (matcher->background);
  g_hash_table_unref (matcher->heard_until);
  g_array_unref (matcher->examples);
  G_OBJECT_CLASS (rlx_matcher_parent_class)->finalize (object);
}

static void
rlx_matcher_init (RlxMatcher *matcher)
{
  matcher->examples = g_array_new (FALSE, FALSE, sizeof (Example));
  g_array_set_clear_func (matcher->examples, clear_example);
  matcher->heard_until = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

static void
rlx_matcher_class_init (RlxMatcherClass *klass)
{
  const RlxSetting settings[] = {
    { offsetof (RlxMatcher, examples_path),
      g_param_spec_string ("examples", "Examples",
                           "A file of \"label<TAB>phrase\" lines, or a folder of label/sound-file. "
                           "Matching needs no "
                           "\"normalize\", and for sound no \"pooling\" or \"dimensions\"",
                           NULL, RLX_SETTING) },
    { offsetof (RlxMatcher, threshold),
      g_param_spec_double ("threshold", "Threshold",
                           "The least score that posts a message. 1 is the same as an example; for "
                           "text the score is a cosine. 0 posts everything",
                           0, 1, DEFAULT_THRESHOLD, RLX_LIVE_SETTING) },
    { offsetof (RlxMatcher, is_continuous),
      g_param_spec_boolean (
          "continuous", "Continuous",
          "Look for the examples anywhere in running sound, with no pause needed. Unset, \"hop\" "
          "is then 500, and \"layer\" is three quarters of the way up. Text is not affected",
          FALSE, RLX_SETTING) },
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->compares = TRUE;
  klass->parent_class.start = start;
  klass->parent_class.push_sound = push_sound;
  klass->parent_class.finish = finish;
  klass->parent_class.get_held = get_held;
  klass->parent_class.pop = pop;
  klass->parent_class.reset = reset;
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}

RlxMatcher *
rlx_matcher_new (RlxModel *model, const RlxSegmentOptions *segments, const RlxEmbedOptions *options,
                 GError **error)
{
  g_return_val_if_fail (model, NULL);
  RlxMatcher *matcher = g_object_new (rlx_matcher_get_type (), NULL);
  rlx_embedder_set_options (&matcher->embedder, options);
  if (!rlx_job_start_on (matcher, model, error))
    return NULL;
  /* The caller cuts the stream. These say only how examples are cut, and which matches overlap. */
  if (segments)
    matcher->embedder.segments = *segments;
  return matcher;
}
