#include "jobs/job.h"

G_DEFINE_BOXED_TYPE (RlxResult, rlx_result, rlx_result_copy, rlx_result_free)

RlxResult *
rlx_result_copy (const RlxResult *result)
{
  g_return_val_if_fail (result, NULL);
  RlxResult *copy = g_memdup2 (result, sizeof *result);
  copy->text = g_strdup (result->text);
  copy->values = g_memdup2 (result->values, result->dimensions * sizeof (float));
  copy->label = g_strdup (result->label);
  return copy;
}

void
rlx_result_free (RlxResult *result)
{
  if (!result)
    return;
  g_free (result->text);
  g_free (result->values);
  g_free (result->label);
  g_free (result);
}

RlxResult *
rlx_result_from_text (RlxResultKind kind, RlxText *text)
{
  if (!text)
    return NULL;
  RlxResult *result = g_new (RlxResult, 1);
  *result = (RlxResult){ kind, text->text, text->start, text->end, .source = text->source };
  g_free (text);
  return result;
}
