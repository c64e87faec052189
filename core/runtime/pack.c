/* Packs a model. It is loaded on a back end that only notes which weights a real one would convert,
 * and to what. So a packed folder loads to the very same weights, and no family knows of packing.
 */
#include "files/locate.h"
#include "files/repack.h"
#include "models/model.h"

typedef struct {
  RlxBackend parent;
  GArray *uses;  /* RlxMatrixUse */
  GArray *zeros; /* the result of any step that a model runs while it loads */
} Notes;

static void
note_use (Notes *notes, const RlxMatrix *matrix, const RlxFormat *format)
{
  RlxMatrixUse use = { *matrix, matrix->rounds_to_int8 ? RLX_INT8 : format };
  if (matrix->file)
    g_array_append_val (notes->uses, use);
}

static RlxProgram *
load (RlxBackend *backend, const RlxPlan *plan, G_GNUC_UNUSED RlxProgram *whole,
      G_GNUC_UNUSED const RlxLoading *loading, G_GNUC_UNUSED GError **error)
{
  Notes *notes = (Notes *) backend;
  for (guint index = 0; index < plan->ops->len; index++) {
    const RlxOp *op = rlx_plan_op (plan, index);
    if (op->kind == RLX_OP_EMBED)
      note_use (notes, &op->embed.table, NULL);
    for (guint i = 0; op->kind == RLX_OP_LINEAR && i < op->linear.product_count; i++) {
      note_use (notes, &op->linear.products[i].weights, op->linear.format);
      note_use (notes, &op->linear.products[i].factors, op->linear.format);
    }
  }
  return g_memdup2 (&(RlxProgram){ .backend = backend, .plan = plan }, sizeof (RlxProgram));
}

static const float *
run (RlxProgram *program, const RlxStep *step, G_GNUC_UNUSED GError **error)
{
  const RlxStorage *result = rlx_plan_storage (program->plan, rlx_plan_result (program->plan));
  GArray *zeros = ((Notes *) program->backend)->zeros;
  g_array_set_size (zeros, result->stride * rlx_step_rows (step, result));
  return &g_array_index (zeros, float, 0);
}

static void
unload (RlxProgram *program)
{
  g_free (program);
}

static void
free_notes (RlxBackend *backend)
{
  Notes *notes = (Notes *) backend;
  g_array_unref (notes->uses);
  g_array_unref (notes->zeros);
  g_free (notes);
}

static Notes *
new_notes (void)
{
  Notes *notes = g_new (Notes, 1);
  *notes = (Notes){
    .parent = { .batch_tokens = RLX_MAX_STEP_TOKENS,
                .load = load,
                .run = run,
                .unload = unload,
                .free = free_notes },
    .uses = g_array_new (FALSE, FALSE, sizeof (RlxMatrixUse)),
    .zeros = g_array_new (FALSE, TRUE, sizeof (float)),
  };
  return notes;
}

/* Clear the model even if this fails. */
static gboolean
load_model (RlxModel *model, const char *folder, RlxRunner *runner, const RlxOptions *options,
            GError **error)
{
  *model = (RlxModel){ .name = g_strdup (folder),
                       .folder = g_strdup (folder),
                       .checkpoint = rlx_checkpoint_new (folder, error),
                       .runner = runner,
                       .format = rlx_format_of_precision (options->precision) };
  if (!model->checkpoint)
    return FALSE;
  return rlx_model_load (model, options, NULL, error);
}

gboolean
rlx_model_pack (const char *name, const char *folder, RlxPrecision precision, GError **error)
{
  g_return_val_if_fail (name != NULL, FALSE);
  g_return_val_if_fail (folder != NULL, FALSE);
  g_autofree char *source = rlx_model_locate (name, error);
  if (!source)
    return FALSE;
  Notes *notes = new_notes ();
  g_autoptr (RlxRunner) runner = rlx_runner_new (&notes->parent);

  /* With its head, a model reads the most tensors. Not every folder has one. */
  const RlxOptions with_head = { .precision = precision, .generate = TRUE, .transcribe = TRUE };
  RlxModel model;
  gboolean done = load_model (&model, source, runner, &with_head, NULL);
  if (!done) {
    rlx_model_clear (&model);
    g_array_set_size (notes->uses, 0);
    done = load_model (&model, source, runner, &(RlxOptions){ .precision = precision }, error);
  }
  if (done)
    done = rlx_repack (model.checkpoint, notes->uses, model.format, folder, error);
  else
    rlx_explain_model_error (name, error);
  rlx_model_clear (&model);
  return done;
}
