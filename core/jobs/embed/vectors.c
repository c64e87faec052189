#include "jobs/embed/vectors.h"

#include "base/common.h"
#include "rlx.h"

gboolean
rlx_vector_form_init (RlxVectorForm *form, const RlxModel *model, const RlxEmbedOptions *options,
                      GError **error)
{
  RlxTensor result = rlx_plan_result (model->plan);
  RlxNormalize normalize = options->normalize;
  gboolean is_pooled = rlx_plan_storage (model->plan, result)->rows == RLX_ROWS_SEQUENCES;
  guint usual = is_pooled && model->sentences.dimensions
                    ? MIN (model->sentences.dimensions, result.width)
                    : result.width;
  *form = (RlxVectorForm){
    .model = model,
    .width = result.width,
    .dimensions = options->dimensions ? options->dimensions : usual,
    .is_pooled = is_pooled,
    .normalize = normalize == RLX_NORMALIZE_AUTO ? is_pooled && model->sentences.normalize
                                                 : normalize == RLX_NORMALIZE_ON,
  };
  if (form->dimensions > form->width)
    return rlx_fail (error, RLX_ERROR_SETTING, "model \"%s\" gives %u dimensions, not %u",
                     model->name, form->width, form->dimensions);
  return TRUE;
}

static void
free_embedding (gpointer data)
{
  RlxEmbedding *embedding = data;
  g_free (embedding->text);
  g_free (embedding->values);
  g_free (embedding);
}

GPtrArray *
rlx_embeddings_new (void)
{
  return g_ptr_array_new_with_free_func (free_embedding);
}

RlxEmbedding *
rlx_embeddings_add (GPtrArray *embeddings, guint source, char *text)
{
  RlxEmbedding *embedding = g_new0 (RlxEmbedding, 1);
  embedding->source = source;
  embedding->text = text;
  embedding->start = embedding->end = RLX_NO_TIME;
  g_ptr_array_add (embeddings, embedding);
  return embedding;
}

gboolean
rlx_embeddings_fill (GPtrArray *embeddings, guint count, const float *rows,
                     const RlxVectorForm *form, GError **error)
{
  if (!rlx_model_require_numbers (form->model, rows, (gsize) count * form->width, error))
    return FALSE;
  for (gsize i = 0; i < count; i++) {
    RlxEmbedding *embedding = embeddings->pdata[embeddings->len - count + i];
    embedding->values = g_memdup2 (rows + i * form->width, form->dimensions * sizeof (float));
    embedding->dimensions = form->dimensions;
    if (form->normalize)
      rlx_normalize_vector (embedding->values, form->dimensions);
  }
  return TRUE;
}
