/* Finds the example that a text means, or that a sound is like, and tells each event once. */
#include <math.h>
#include <string.h>

#include "audio/slicer.h"
#include "base/common.h"
#include "jobs/match/similarity.h"
#include "jobs/sounds.h"
#include "rlx.h"

/* Every sound is heard at one loudness, between two short silences. */
#define LOUDNESS_DECIBELS (-26)
#define PADDING_FRAMES 5
#define PADDING ((gsize) PADDING_FRAMES * RLX_SAMPLES_A_TOKEN)
#define NOISE_SAMPLES (2 * (gsize) RLX_SAMPLE_RATE)
/* The most that trimming parts two windows of one sound by. */
#define TRIMMED_MILLISECONDS 400
#define FAINT_DECIBELS 20

typedef struct {
  char *label;
  GPtrArray *prints; /* RlxSoundPrint, or for text RlxEmbedding */
} Example;

struct RlxMatcher {
  RlxModel *model;
  RlxEmbedder *embedder;
  RlxSegmentOptions segments;
  GArray *examples;
  float *background;       /* the mean frame of white noise; NULL for text */
  GHashTable *heard_until; /* label -> gint64: the end of its last match */
  gint64 texts;
};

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
  g_autofree float *samples = g_new0 (float, sound->count + 2 * PADDING + RLX_SAMPLES_A_TOKEN);
  float gain = powf (10, (LOUDNESS_DECIBELS - rlx_sound_level (sound->samples, sound->count)) / 20),
        offset = 0;
  for (gsize i = 0; i < sound->count; i++)
    offset += sound->samples[i] / (float) sound->count;
  for (gsize i = 0; i < sound->count; i++)
    samples[PADDING + i] = (sound->samples[i] - offset) * gain;
  const RlxSound *padded =
      &(RlxSound){ .samples = samples, .count = sound->count + 2 * PADDING + RLX_SAMPLES_A_TOKEN };
  return rlx_encode_sounds (matcher->model, rlx_embedder_get_stream (matcher->embedder), &padded, 1,
                            error);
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
  guint width = rlx_plan_result (matcher->model->plan).width, frames = rows->len / width;
  matcher->background = g_new0 (float, width);
  for (guint i = 0; i < rows->len; i++)
    matcher->background[i % width] += g_array_index (rows, float, i) / (float) frames;
  return TRUE;
}

RlxMatcher *
rlx_matcher_new (RlxModel *model, const RlxSegmentOptions *segments, const RlxEmbedOptions *options,
                 GError **error)
{
  RlxEmbedOptions settings = options ? *options : (RlxEmbedOptions){ 0 };
  settings.normalize = RLX_NORMALIZE_ON;
  RlxEmbedder *embedder = rlx_embedder_new (model, &settings, error);
  if (!embedder)
    return NULL;
  g_autoptr (RlxMatcher) matcher = g_new (RlxMatcher, 1);
  *matcher = (RlxMatcher){
    .model = model,
    .embedder = embedder,
    .segments = *segments,
    .examples = g_array_new (FALSE, FALSE, sizeof (Example)),
    .heard_until = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
  };
  g_array_set_clear_func (matcher->examples, clear_example);
  gboolean is_pooled =
      rlx_plan_storage (model->plan, rlx_plan_result (model->plan))->rows == RLX_ROWS_SEQUENCES;
  if (is_pooled == rlx_model_reads_audio (model)) {
    rlx_fail (error, RLX_ERROR_SETTING,
              "matching needs pooling \"none\" for sound, and any other for text");
    return NULL;
  }
  return is_pooled || encode_background (matcher, error) ? g_steal_pointer (&matcher) : NULL;
}

void
rlx_matcher_free (RlxMatcher *matcher)
{
  g_free (matcher->background);
  g_hash_table_unref (matcher->heard_until);
  g_array_unref (matcher->examples);
  rlx_embedder_free (matcher->embedder);
  g_free (matcher);
}

RlxStream *
rlx_matcher_get_stream (RlxMatcher *matcher)
{
  return rlx_embedder_get_stream (matcher->embedder);
}

static gboolean
add_print (RlxMatcher *matcher, const RlxSound *sound, GPtrArray *prints, GError **error)
{
  guint width = rlx_plan_result (matcher->model->plan).width;
  g_autoptr (GArray) rows = rlx_model_require (matcher->model, RLX_TASK_EMBED_AUDIO, error)
                                ? encode (matcher, sound, error)
                                : NULL;
  if (!rows)
    return FALSE;
  gsize first = (gsize) PADDING_FRAMES * width;
  guint frames = MAX (rows->len / width - 2 * PADDING_FRAMES, 1);
  g_ptr_array_add (prints,
                   rlx_sound_print_new (&g_array_index (rows, float, first), matcher->background,
                                        frames, width, sound->is_whole));
  return TRUE;
}

static GPtrArray *
print_recording (RlxMatcher *matcher, const RlxSound *sound, GError **error)
{
  g_autoptr (GPtrArray) prints = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) events = rlx_find_events (
      &(RlxSliceOptions){ .window = matcher->segments.window, .hop = matcher->segments.hop }, sound,
      error);
  if (!events
      || (!events->len
          && !rlx_fail (error, RLX_ERROR_INPUT, "it is silent, or shorter than 80 ms")))
    return NULL;

  /* A breath or a click beside the sound is no example of it. */
  float loudest = -G_MAXFLOAT;
  g_autofree float *energies = g_new (float, events->len);
  for (guint i = 0; i < events->len; i++) {
    const RlxSound *event = events->pdata[i];
    energies[i] =
        rlx_sound_level (event->samples, event->count) + 10 * log10f ((float) event->count);
    loudest = MAX (loudest, energies[i]);
  }
  for (guint i = 0; i < events->len; i++)
    if (energies[i] > loudest - FAINT_DECIBELS
        && !add_print (matcher, events->pdata[i], prints, error))
      return NULL;
  return g_steal_pointer (&prints);
}

gboolean
rlx_matcher_add (RlxMatcher *matcher, const RlxExample *example, GError **error)
{
  GPtrArray *prints =
      example->sound
          ? print_recording (matcher, example->sound, error)
          : rlx_embedder_embed (matcher->embedder, (const char *const *) &example->text, 1, error);
  if (prints)
    g_array_append_vals (matcher->examples, &(Example){ g_strdup (example->label), prints }, 1);
  else
    g_prefix_error (error, "an example of \"%s\": ", example->label);
  return prints != NULL;
}

void
rlx_matcher_clear (RlxMatcher *matcher)
{
  g_array_set_size (matcher->examples, 0);
}

void
rlx_matcher_reset (RlxMatcher *matcher)
{
  g_hash_table_remove_all (matcher->heard_until);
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
  const RlxSegmentOptions *segments = &matcher->segments;
  g_autoptr (GPtrArray) prints = rlx_embedder_embed (
      matcher->embedder, (const char *const *) &text->text, matcher->examples->len > 0, error);
  if (!prints)
    return FALSE;
  /* Without a window of time, places count words, or whole texts. */
  gint64 length = MAX (segments->window_words, 1),
         place = matcher->texts++ * (segments->hop_words ? segments->hop_words : length);
  *match = segments->window ? find_match (matcher, prints, threshold, text->start, text->end)
                            : find_match (matcher, prints, threshold, place, place + length);
  return TRUE;
}

gboolean
rlx_matcher_match_sound (RlxMatcher *matcher, const RlxSound *sound, double threshold,
                         RlxMatch *match, GError **error)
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
