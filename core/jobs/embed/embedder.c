/* Tokenizes texts, cuts those that are too long, and runs them through an encoder in batches.
 * Sounds go through as they are. */

#include <string.h>

#include "audio/queue.h"
#include "base/common.h"
#include "base/unicode.h"
#include "files/decoder.h"
#include "jobs/embed/vectors.h"
#include "jobs/sounds.h"
#include "rlx.h"

struct RlxEmbedder {
  RlxModel *model;
  RlxStream *stream;
  char *prefix;
  RlxOverflow overflow;
  RlxVectorForm form;
  guint room;     /* tokens of a sequence, less the frame */
  GArray *tokens; /* of one text, prefix included */

  /* The batch that is gathering. Its embeddings are the last of the results. */
  GArray *ids;
  GArray *lengths;
  GArray *vectors;
};

static gboolean
measure_room (RlxEmbedder *embedder, GError **error)
{
  const RlxModel *model = embedder->model;
  const RlxFrame *frame = rlx_tokenizer_frame (model->tokenizer);
  guint limit = MIN (model->sentences.max_tokens, model->plan->most_tokens);
  guint framing = frame->before->len + frame->after->len;
  if (!rlx_require_utf8 (embedder->prefix, error))
    return FALSE;
  if (*embedder->prefix && !model->sentences.pools_prompt)
    return rlx_fail (
        error, RLX_ERROR_UNSUPPORTED,
        "model \"%s\" leaves a prefix out of its mean, which is not supported; use an empty prefix",
        model->name);

  rlx_tokenizer_encode (model->tokenizer, embedder->prefix, model->sentences.lower_case,
                        embedder->tokens);
  if (framing + embedder->tokens->len >= limit)
    return rlx_fail (
        error, RLX_ERROR_SETTING,
        "model \"%s\" takes %u tokens, and the prefix leaves none for text; shorten it",
        model->name, limit);
  embedder->room = limit - framing;
  return TRUE;
}

RlxEmbedder *
rlx_embedder_new (RlxModel *model, const RlxEmbedOptions *options, GError **error)
{
  gboolean is_audio = rlx_model_reads_audio (model);
  if (!rlx_model_require_encoder (model, is_audio, error))
    return NULL;
  const char *prefix = options && options->prefix ? options->prefix : model->sentences.prompt;
  g_autoptr (RlxEmbedder) embedder = g_new (RlxEmbedder, 1);
  *embedder = (RlxEmbedder){
    .model = rlx_model_ref (model),
    .stream = rlx_stream_new (model->loaded),
    .prefix = g_strdup (prefix ? prefix : ""),
    .overflow = options ? options->overflow : RLX_OVERFLOW_SPLIT,
    .tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken)),
    .ids = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .lengths = g_array_new (FALSE, FALSE, sizeof (guint)),
    .vectors = g_array_new (FALSE, FALSE, sizeof (float)),
  };
  return rlx_vector_form_init (&embedder->form, model, options, error)
                 && (is_audio || measure_room (embedder, error))
             ? g_steal_pointer (&embedder)
             : NULL;
}

void
rlx_embedder_free (RlxEmbedder *embedder)
{
  g_array_unref (embedder->tokens);
  g_array_unref (embedder->ids);
  g_array_unref (embedder->lengths);
  g_array_unref (embedder->vectors);
  g_free (embedder->prefix);
  rlx_stream_free (embedder->stream);
  rlx_model_unref (embedder->model);
  g_free (embedder);
}

RlxStream *
rlx_embedder_get_stream (RlxEmbedder *embedder)
{
  return embedder->stream;
}

static void
clear_batch (RlxEmbedder *embedder)
{
  g_array_set_size (embedder->ids, 0);
  g_array_set_size (embedder->lengths, 0);
}

static gboolean
run_batch (RlxEmbedder *embedder, GPtrArray *results, GError **error)
{
  guint count = embedder->form.is_pooled ? embedder->lengths->len : embedder->ids->len,
        width = rlx_plan_result (embedder->model->plan).width;
  if (!count)
    return TRUE;
  g_array_set_size (embedder->vectors, count * width);
  RlxWork work = {
    .input = &g_array_index (embedder->ids, guint32, 0),
    .lengths = &g_array_index (embedder->lengths, guint, 0),
    .sequence_count = embedder->lengths->len,
    .result = &g_array_index (embedder->vectors, float, 0),
  };
  if (!rlx_stream_run (embedder->stream, &work, error))
    return FALSE;
  clear_batch (embedder);

  return rlx_embeddings_fill (results, count, work.result, &embedder->form, error);
}

static const RlxToken *
token_at (const RlxEmbedder *embedder, guint index)
{
  return &g_array_index (embedder->tokens, RlxToken, index);
}

/* Adds a sequence of the prefix's tokens, and those from first up to end. */
static void
add_sequence (RlxEmbedder *embedder, guint prefix_count, guint first, guint end)
{
  const RlxFrame *frame = rlx_tokenizer_frame (embedder->model->tokenizer);
  GArray *ids = embedder->ids;
  guint start = ids->len;
  g_array_append_vals (ids, frame->before->data, frame->before->len);
  for (guint i = 0; i < prefix_count; i++)
    g_array_append_vals (ids, &token_at (embedder, i)->id, 1);
  for (guint i = first; i < end; i++)
    g_array_append_vals (ids, &token_at (embedder, i)->id, 1);
  g_array_append_vals (ids, frame->after->data, frame->after->len);
  /* Without a frame, an empty text still needs one row. */
  if (ids->len == start)
    g_array_append_vals (ids, &(guint32){ RLX_NO_ID }, 1);
  g_array_append_vals (embedder->lengths, &(guint){ ids->len - start }, 1);
}

/* Where a part that starts at first ends, at most at limit: at a space if there is one in its
 * second half, else between words, else at the limit. */
static guint
find_cut (const RlxEmbedder *embedder, const char *text, guint first, guint limit)
{
  for (guint cut = limit; cut > first + (limit - first) / 2; cut--) {
    gsize offset = token_at (embedder, cut)->offset;
    if (rlx_trimmed_length (text, offset) < offset && token_at (embedder, cut - 1)->offset < offset)
      return cut;
  }
  for (guint cut = limit; cut > first; cut--)
    if (token_at (embedder, cut)->opens_word)
      return cut;
  return limit;
}

/* An embedding for each row of the last sequence, in which the text's tokens follow some others. */
static void
add_token_results (const RlxEmbedder *embedder, const char *text, guint source, guint others,
                   guint first, guint end, GPtrArray *results)
{
  guint rows = g_array_index (embedder->lengths, guint, embedder->lengths->len - 1);
  for (guint row = 0; row < rows; row++) {
    guint index = first + row - others;
    char *piece = NULL;
    if (row >= others && index < end) {
      const char *start = text + token_at (embedder, index)->offset;
      gsize length = index + 1 < embedder->tokens->len
                         ? (gsize) (text + token_at (embedder, index + 1)->offset - start)
                         : strlen (start);
      piece = g_strndup (start, rlx_trimmed_length (start, length));
    }
    rlx_embeddings_add (results, source, piece);
  }
}

static gboolean
add_text (RlxEmbedder *embedder, const char *bare_text, guint source, GPtrArray *results,
          GError **error)
{
  const RlxModel *model = embedder->model;
  const RlxFrame *frame = rlx_tokenizer_frame (model->tokenizer);
  g_autofree char *text = g_strconcat (embedder->prefix, bare_text, NULL);
  rlx_tokenizer_encode (model->tokenizer, text, model->sentences.lower_case,
                        g_array_set_size (embedder->tokens, 0));

  gsize start = strlen (embedder->prefix);
  guint count = embedder->tokens->len, prefix_count = 0;
  while (prefix_count < MIN (count, embedder->room - 1)
         && token_at (embedder, prefix_count)->offset < start)
    prefix_count++;

  for (guint first = prefix_count, end = 0;; first = end) {
    end = MIN (count, first + embedder->room - prefix_count);
    gboolean is_last = end == count || embedder->overflow == RLX_OVERFLOW_TRUNCATE;
    if (!is_last)
      end = find_cut (embedder, text, first, end);
    guint length = frame->before->len + prefix_count + end - first + frame->after->len;
    if (embedder->ids->len + length > rlx_batch_tokens (model->loaded)
        && !run_batch (embedder, results, error))
      return FALSE;
    add_sequence (embedder, prefix_count, first, end);

    gsize stop =
        is_last ? start + strlen (text + start) : MAX (start, token_at (embedder, end)->offset);
    if (embedder->form.is_pooled)
      rlx_embeddings_add (
          results, source,
          g_strndup (text + start,
                     is_last ? stop - start : rlx_trimmed_length (text + start, stop - start)));
    else
      add_token_results (embedder, text, source, frame->before->len + prefix_count, first, end,
                         results);
    if (is_last)
      return TRUE;
    start = stop;
  }
}

GPtrArray *
rlx_embedder_embed (RlxEmbedder *embedder, const char *const *texts, guint count, GError **error)
{
  g_autoptr (GPtrArray) results = rlx_embeddings_new ();
  if (!rlx_model_require (embedder->model, RLX_TASK_EMBED, error))
    return NULL;
  clear_batch (embedder);
  for (guint i = 0; i < count; i++)
    if (!rlx_require_utf8 (texts[i], error) || !add_text (embedder, texts[i], i, results, error))
      return NULL;
  return run_batch (embedder, results, error) ? g_steal_pointer (&results) : NULL;
}

GPtrArray *
rlx_embedder_embed_sounds (RlxEmbedder *embedder, const RlxSound *const *sounds, guint count,
                           GError **error)
{
  const RlxModel *model = embedder->model;
  const gint64 frame_time = (gint64) RLX_SAMPLES_A_TOKEN * RLX_SAMPLE_NANOSECONDS;
  g_autoptr (GPtrArray) results = rlx_embeddings_new ();
  g_autoptr (GArray) rows = rlx_model_require (model, RLX_TASK_EMBED_AUDIO, error)
                                ? rlx_encode_sounds (model, embedder->stream, sounds, count, error)
                                : NULL;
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

guint
rlx_embedder_get_dimensions (const RlxEmbedder *embedder)
{
  return embedder->form.dimensions;
}
