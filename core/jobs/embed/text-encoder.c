#include "jobs/embed/text-encoder.h"

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "files/decoder.h"

struct RlxTextEncoder {
  const RlxModel *model;
  RlxStream *stream;
  const char *prefix;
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
measure_room (RlxTextEncoder *encoder, GError **error)
{
  const RlxModel *model = encoder->model;
  const RlxFrame *frame = rlx_tokenizer_frame (model->tokenizer);
  guint limit = MIN (model->sentences.max_tokens, model->plan->most_tokens);
  guint framing = frame->before->len + frame->after->len;
  if (!rlx_require_utf8 (encoder->prefix, error))
    return FALSE;
  if (*encoder->prefix && !model->sentences.pools_prompt)
    return rlx_fail (
        error, RLX_ERROR_UNSUPPORTED,
        "model \"%s\" leaves a prefix out of its mean, which is not supported; use an empty prefix",
        model->name);

  rlx_tokenizer_encode (model->tokenizer, encoder->prefix, model->sentences.lower_case,
                        encoder->tokens);
  if (framing + encoder->tokens->len >= limit)
    return rlx_fail (
        error, RLX_ERROR_SETTING,
        "model \"%s\" takes %u tokens, and the prefix leaves none for text; shorten it",
        model->name, limit);
  encoder->room = limit - framing;
  return TRUE;
}

RlxTextEncoder *
rlx_text_encoder_new (const RlxVectorForm *form, RlxStream *stream, const RlxEmbedOptions *options,
                      GError **error)
{
  const char *prefix = options->prefix ? options->prefix : form->model->sentences.prompt;
  g_autoptr (RlxTextEncoder) encoder = g_new (RlxTextEncoder, 1);
  *encoder = (RlxTextEncoder){
    .model = form->model,
    .stream = stream,
    .prefix = prefix ? prefix : "",
    .overflow = options->overflow,
    .form = *form,
    .tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken)),
    .ids = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .lengths = g_array_new (FALSE, FALSE, sizeof (guint)),
    .vectors = g_array_new (FALSE, FALSE, sizeof (float)),
  };
  return measure_room (encoder, error) ? g_steal_pointer (&encoder) : NULL;
}

void
rlx_text_encoder_free (RlxTextEncoder *encoder)
{
  g_array_unref (encoder->tokens);
  g_array_unref (encoder->ids);
  g_array_unref (encoder->lengths);
  g_array_unref (encoder->vectors);
  g_free (encoder);
}

static void
clear_batch (RlxTextEncoder *encoder)
{
  g_array_set_size (encoder->ids, 0);
  g_array_set_size (encoder->lengths, 0);
}

static gboolean
run_batch (RlxTextEncoder *encoder, GPtrArray *results, GError **error)
{
  guint count = encoder->form.is_pooled ? encoder->lengths->len : encoder->ids->len,
        width = rlx_plan_result (encoder->model->plan).width;
  if (!count)
    return TRUE;
  g_array_set_size (encoder->vectors, count * width);
  RlxWork work = {
    .input = &g_array_index (encoder->ids, guint32, 0),
    .lengths = &g_array_index (encoder->lengths, guint, 0),
    .sequence_count = encoder->lengths->len,
    .result = &g_array_index (encoder->vectors, float, 0),
  };
  if (!rlx_stream_run (encoder->stream, &work, error))
    return FALSE;
  clear_batch (encoder);

  return rlx_embeddings_fill (results, count, work.result, &encoder->form, error);
}

static const RlxToken *
token_at (const RlxTextEncoder *encoder, guint index)
{
  return &g_array_index (encoder->tokens, RlxToken, index);
}

/* Adds a sequence of the prefix's tokens, and those from first up to end. */
static void
add_sequence (RlxTextEncoder *encoder, guint prefix_count, guint first, guint end)
{
  const RlxFrame *frame = rlx_tokenizer_frame (encoder->model->tokenizer);
  GArray *ids = encoder->ids;
  guint start = ids->len;
  g_array_append_vals (ids, frame->before->data, frame->before->len);
  for (guint i = 0; i < prefix_count; i++)
    g_array_append_vals (ids, &token_at (encoder, i)->id, 1);
  for (guint i = first; i < end; i++)
    g_array_append_vals (ids, &token_at (encoder, i)->id, 1);
  g_array_append_vals (ids, frame->after->data, frame->after->len);
  /* Without a frame, an empty text still needs one row. */
  if (ids->len == start)
    g_array_append_vals (ids, &(guint32){ RLX_NO_ID }, 1);
  g_array_append_vals (encoder->lengths, &(guint){ ids->len - start }, 1);
}

/* Where a part that starts at first ends, at most at limit: at a space if there is one in its
 * second half, else between words, else at the limit. */
static guint
find_cut (const RlxTextEncoder *encoder, const char *text, guint first, guint limit)
{
  for (guint cut = limit; cut > first + (limit - first) / 2; cut--) {
    gsize offset = token_at (encoder, cut)->offset;
    if (rlx_trimmed_length (text, offset) < offset && token_at (encoder, cut - 1)->offset < offset)
      return cut;
  }
  for (guint cut = limit; cut > first; cut--)
    if (token_at (encoder, cut)->opens_word)
      return cut;
  return limit;
}

/* An embedding for each row of the last sequence, in which the text's tokens follow some others. */
static void
add_token_results (const RlxTextEncoder *encoder, const char *text, guint source, guint others,
                   guint first, guint end, GPtrArray *results)
{
  guint rows = g_array_index (encoder->lengths, guint, encoder->lengths->len - 1);
  for (guint row = 0; row < rows; row++) {
    guint index = first + row - others;
    char *piece = NULL;
    if (row >= others && index < end) {
      const char *start = text + token_at (encoder, index)->offset;
      gsize length = index + 1 < encoder->tokens->len
                         ? (gsize) (text + token_at (encoder, index + 1)->offset - start)
                         : strlen (start);
      piece = g_strndup (start, rlx_trimmed_length (start, length));
    }
    rlx_embeddings_add (results, source, piece);
  }
}

static gboolean
add_text (RlxTextEncoder *encoder, const char *bare_text, guint source, GPtrArray *results,
          GError **error)
{
  const RlxModel *model = encoder->model;
  const RlxFrame *frame = rlx_tokenizer_frame (model->tokenizer);
  g_autofree char *text = g_strconcat (encoder->prefix, bare_text, NULL);
  rlx_tokenizer_encode (model->tokenizer, text, model->sentences.lower_case,
                        g_array_set_size (encoder->tokens, 0));

  gsize start = strlen (encoder->prefix);
  guint count = encoder->tokens->len, prefix_count = 0;
  while (prefix_count < MIN (count, encoder->room - 1)
         && token_at (encoder, prefix_count)->offset < start)
    prefix_count++;

  for (guint first = prefix_count, end = 0;; first = end) {
    end = MIN (count, first + encoder->room - prefix_count);
    gboolean is_last = end == count || encoder->overflow == RLX_OVERFLOW_TRUNCATE;
    if (!is_last)
      end = find_cut (encoder, text, first, end);
    guint length = frame->before->len + prefix_count + end - first + frame->after->len;
    if (encoder->ids->len + length > rlx_batch_tokens (model->loaded)
        && !run_batch (encoder, results, error))
      return FALSE;
    add_sequence (encoder, prefix_count, first, end);

    gsize stop =
        is_last ? start + strlen (text + start) : MAX (start, token_at (encoder, end)->offset);
    if (encoder->form.is_pooled)
      rlx_embeddings_add (
          results, source,
          g_strndup (text + start,
                     is_last ? stop - start : rlx_trimmed_length (text + start, stop - start)));
    else
      add_token_results (encoder, text, source, frame->before->len + prefix_count, first, end,
                         results);
    if (is_last)
      return TRUE;
    start = stop;
  }
}

GPtrArray *
rlx_text_encoder_run (RlxTextEncoder *encoder, const char *const *texts, guint count,
                      GError **error)
{
  g_autoptr (GPtrArray) results = rlx_embeddings_new ();
  clear_batch (encoder);
  for (guint i = 0; i < count; i++) {
    if (!rlx_require_utf8 (texts[i], error))
      return NULL;
    if (!add_text (encoder, texts[i], i, results, error))
      return NULL;
  }
  return run_batch (encoder, results, error) ? g_steal_pointer (&results) : NULL;
}
