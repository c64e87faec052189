/* The passes of linear ops, and of the norms that share their shaders. */
#include "vulkan/lowering.h"
#include "vulkan/tuning.h"

/* Fewer rows take no less time, as the weights must still be read. */
#define LEAST_WORK_ROWS 4

static RlxVkLinearPush
linear_push (const RlxVkLowering *lowering, const RlxLinear *linear)
{
  const RlxOp *op = lowering->op;
  const RlxStorage *output = rlx_plan_storage (lowering->plan, op->output);
  return (RlxVkLinearPush){
    .source = rlx_vk_view (lowering, op->input),
    .target = rlx_vk_view (lowering, op->output),
    .residual = rlx_vk_view (lowering, linear->residual),
    .normed = rlx_vk_view (lowering, linear->normed),
    .prepared = rlx_vk_view (lowering, RLX_NO_TENSOR),
    .norm = rlx_vk_norm_constants (lowering, &linear->norm),
    .rows = output->rows,
    .width = op->input.width,
    .shift_state = linear->shift_state,
    .first_product = lowering->first_piece,
    .rows_a_token = output->rows_a_token,
    .margin = linear->window.padding ? 0 : lowering->plan->margin,
  };
}

static void
set_prologue (RlxVkVariant *variant, const RlxLinear *linear)
{
  variant->constants[RLX_VK_SPEC_NORM] = linear->normed.storage != 0;
  variant->constants[RLX_VK_SPEC_SHIFT] = rlx_linear_shifts (linear);
  variant->constants[RLX_VK_SPEC_ROTATES] = linear->rotates;
}

static RlxVkPass *
add_row_pass (RlxVkLowering *lowering, const RlxLinear *linear, const RlxVkLinearPush *push,
              RlxTensor target)
{
  RlxVkVariant variant = rlx_vk_choose_norm (
      lowering->weights->context, rlx_vk_row_count (lowering, lowering->op), push->width);
  set_prologue (&variant, linear);
  RlxVkPass *pass = rlx_vk_add_pass (lowering, variant, target);
  pass->groups[0] = rlx_divide_up (pass->groups[0], variant.constants[RLX_VK_SPEC_ROWS]);
  pass->groups[2] = rlx_divide_up (pass->groups[0], RLX_VK_FOLDED_ROWS);
  pass->groups[0] = MIN (pass->groups[0], RLX_VK_FOLDED_ROWS);
  pass->push.linear = *push;
  return pass;
}

void
rlx_vk_lower_norm (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  RlxLinear linear = { .norm = op->norm, .normed = op->output, .residual = op->norm.residual };
  RlxVkLinearPush push = linear_push (lowering, &linear);
  RlxVkPass *pass = add_row_pass (lowering, &linear, &push, op->output);
  pass->variant.constants[RLX_VK_SPEC_ACTIVATION] = op->norm.activation;
  pass->variant.constants[RLX_VK_SPEC_RESIDUAL] = op->norm.residual.storage != 0;
}

void
rlx_vk_lower_time_norm (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  RlxVkPass *pass = rlx_vk_add_pass (lowering, rlx_vk_variant (RLX_SHADER_TIME_NORM), op->output);
  pass->variant.constants[RLX_VK_SPEC_ACTIVATION] = op->norm.activation;
  pass->groups[0] = lowering->size.rows[RLX_ROWS_SEQUENCES];
  pass->groups[1] = rlx_divide_up (op->output.width / 4, RLX_VK_TIME_NORM_QUADS);
  pass->push.linear = linear_push (lowering, &(RlxLinear){ .norm = op->norm });
}

static RlxVkProductShape
measure (const RlxVkLowering *lowering, const RlxOp *op)
{
  const RlxLinear *linear = &op->linear;
  RlxVkProductShape shape = { .rows = rlx_vk_row_count (lowering, op),
                              .is_convolution = linear->window.channels != 0,
                              .is_gated = linear->products[0].factors.rows > 0,
                              .columns =
                                  op->output.width * rlx_product_rows_an_output (linear->products),
                              .weights = linear->format };
  shape.has_one_depth = TRUE;
  for (guint i = 0; i < linear->product_count; i++) {
    shape.has_one_depth &= !i || linear->products[i].weights.columns == shape.depth;
    shape.depth = MAX (shape.depth, linear->products[i].weights.columns);
  }
  shape.only_norms = linear->normed.storage && !rlx_linear_shifts (linear) && shape.has_one_depth
                     && shape.depth == op->input.width;
  return shape;
}

/* Shaders load f16 inputs eight at a time, so every offset and depth must be a multiple of 8. */
static gboolean
suits_halves (const RlxVkLowering *lowering, const RlxOp *op)
{
  RlxVkProductShape shape = measure (lowering, op);
  guint columns = op->linear.window.channels;
  for (guint i = 0; i < op->linear.product_count; i++)
    columns |= op->linear.products[i].input_column | op->linear.products[i].weights.columns;
  return columns % 8 == 0 && rlx_vk_multiplies_halves (lowering->weights->context, &shape);
}

gboolean
rlx_vk_linear_reads_half (const RlxVkLowering *lowering, const RlxOp *op)
{
  return !op->linear.normed.storage && suits_halves (lowering, op);
}

/* Norms, shifts and converts the input in a dispatch of its own. Each workgroup of the product
 * could do that itself, but with many rows the repeated work costs more than a dispatch. */
static void
prepare_input (RlxVkLowering *lowering, const RlxFormat *input, RlxVkLinearPush *push)
{
  const RlxLinear *linear = &lowering->op->linear;
  guint blocks = rlx_linear_shifts (linear) ? linear->product_count : 1;
  if (input == RLX_F32 && !rlx_linear_shifts (linear)) {
    push->normed = rlx_vk_view (lowering, linear->normed);
    add_row_pass (lowering, linear, push, linear->normed);
    push->source = push->normed;
    return;
  }
  push->block_width = rlx_prepared_width (push->width, input) * (32 / rlx_format_bits (input));
  push->prepared = rlx_vk_view_as (lowering, linear->prepared, input, blocks * push->block_width);
  RlxVkPass *pass = add_row_pass (lowering, linear, push, linear->prepared);
  pass->variant.constants[RLX_VK_SPEC_INPUT_BITS] = rlx_format_bits (input);
  pass->groups[1] = rlx_linear_shifts (linear) ? lowering->end_piece - lowering->first_piece : 1;
  push->source = push->prepared;
}

static void
set_epilogue (RlxVkVariant *variant, const RlxLinear *linear)
{
  variant->constants[RLX_VK_SPEC_GATED] = linear->products[0].factors.rows > 0;
  variant->constants[RLX_VK_SPEC_RESIDUAL] = linear->residual.storage != 0;
  variant->constants[RLX_VK_SPEC_ACTIVATION] = linear->products[0].activation;
  for (guint i = 1; i < linear->product_count; i++)
    if (linear->products[i].activation != linear->products[0].activation)
      variant->constants[RLX_VK_SPEC_ACTIVATION] = RLX_VK_NONE;
}

static gboolean
is_plain (const RlxVkLowering *lowering, const RlxVkLinearPush *push)
{
  const RlxLinear *linear = &lowering->op->linear;
  guint starts = push->target.offset | push->target.stride | push->source.stride;
  return starts % 8 == 0 && !linear->window.channels && !linear->products[0].factors.rows;
}

/* A dispatch for the pieces in each arena, or for all of them as the push's one product. */
static void
add_product_passes (RlxVkLowering *lowering, RlxVkVariant variant, const RlxVkLinearPush *push)
{
  guint rows = rlx_vk_row_count (lowering, lowering->op);
  gboolean is_one = variant.constants[RLX_VK_SPEC_ONE_PRODUCT] != 0;
  RlxVkPass *pass = NULL;
  for (guint i = lowering->first_piece; i < lowering->end_piece; i++) {
    const RlxVkPiece *piece = rlx_vk_piece (lowering->weights, i);
    if (!pass || pass->arena != piece->arena) {
      pass = rlx_vk_add_pass (lowering, variant, lowering->op->output);
      pass->arena = piece->arena;
      pass->groups[1] = rlx_divide_up (rows, variant.constants[RLX_VK_SPEC_ROWS]);
      pass->groups[0] = 0;
      pass->push.linear = *push;
      pass->push.linear.first_product = i;
    } else if (!is_one) {
      pass->groups[2]++;
    }
    guint columns = is_one ? push->product.columns : piece->rows;
    pass->groups[0] =
        MAX (pass->groups[0], rlx_divide_up (columns, variant.constants[RLX_VK_SPEC_COLUMNS]));
    pass->work += (guint64) MAX (rows, LEAST_WORK_ROWS) * piece->rows * piece->matrix->columns;
  }
}

void
rlx_vk_lower_linear (RlxVkLowering *lowering)
{
  const RlxOp *op = lowering->op;
  const RlxLinear *linear = &op->linear;
  const RlxVkContext *context = lowering->weights->context;
  RlxVkLinearPush push = linear_push (lowering, linear);
  RlxVkProductShape shape = measure (lowering, op);
  gboolean quantizes = rlx_format_quantizes_input (linear->format);
  gboolean needs_preparing = linear->normed.storage || quantizes;
  gboolean prepares_itself =
      needs_preparing && rlx_vk_prepares_itself (context, &shape, push.width);
  gboolean is_half =
      linear->normed.storage ? suits_halves (lowering, op) : lowering->is_half[op->input.storage];
  shape.input = (is_half || quantizes) && !prepares_itself ? linear->format->input : RLX_F32;
  gboolean is_one = rlx_vk_weights_join (lowering->weights, lowering->first_piece,
                                         lowering->end_piece, &push.product);
  shape.is_plain = is_one && is_plain (lowering, &push);

  RlxVkVariant variant = rlx_vk_choose_linear (context, &shape);
  variant.constants[RLX_VK_SPEC_ONE_PRODUCT] = is_one;
  variant.constants[RLX_VK_SPEC_WINDOW_CHANNELS] = linear->window.channels;
  variant.constants[RLX_VK_SPEC_WINDOW_STRIDE] = linear->window.stride;
  variant.constants[RLX_VK_SPEC_WINDOW_PADDING] = linear->window.padding;
  set_epilogue (&variant, linear);
  if (!rlx_plan_storage (lowering->plan, linear->normed)->uses)
    push.normed.offset = RLX_VK_NONE;
  if (prepares_itself) {
    set_prologue (&variant, linear);
    variant.constants[RLX_VK_SPEC_HELD] = rlx_divide_up (push.width / 4, RLX_VK_THREADS);
  } else if (needs_preparing) {
    prepare_input (lowering, shape.input, &push);
  }
  add_product_passes (lowering, variant, &push);
}
