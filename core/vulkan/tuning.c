/* The variants of attention, of norms and of RWKV-7's recurrence. */
#include "vulkan/tuning.h"

#include "vulkan/passes.h"

#define MOST_MATRIX_HEAD 128
/* Fewer would leave most of the device idle. */
#define MATRIX_ATTENTION_TOKENS 128
/* Up to here, tiles of keys save too few loads to pay for their barriers. */
#define FEW_TOKENS 64
/* About what a board's GPU runs at once. */
#define SMALL_GPU_THREADS 2048
#define MOST_SPLITS 16
#define MANY_NORM_ROWS 512
#define MOST_NORM_TURNS 8

/* The lanes of a subgroup that give each of some items a thread, as far as there are any. */
static guint
lanes_for (const RlxVkContext *context, guint items)
{
  guint lanes = 1;
  while (lanes < MIN (items, context->kernels.lanes))
    lanes *= 2;
  return lanes;
}

RlxVkVariant
rlx_vk_with_matrices (RlxVkVariant variant, const RlxVkMatrixShape *matrix, guint subgroups)
{
  variant.constants[RLX_VK_SPEC_THREADS] = subgroups * matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_LANES] = matrix->subgroup_size;
  variant.constants[RLX_VK_SPEC_MATRIX_M] = matrix->m;
  variant.constants[RLX_VK_SPEC_MATRIX_N] = matrix->n;
  variant.constants[RLX_VK_SPEC_MATRIX_K] = matrix->k;
  return variant;
}

/* A step with no long sequences may also run the low-rank products. Otherwise their two arrays have
 * one quad each. */
static gsize
rwkv7_shared_bytes (gsize head_size, gsize parts, gsize chunk, gboolean has_long_sequences)
{
  gsize low_rank_quads =
      has_long_sequences ? 2 : parts * head_size + parts * 8 * RLX_VK_LOW_RANK_TURNS + 1;
  return head_size * (chunk * (22 + 4 * parts) + 8 * parts) + 16 * low_rank_quads;
}

/* Several threads, its parts, can share a row of the state. More parts help when there are too few
 * heads to fill the device, but cost two barriers a token, which adds up in long sequences. */
RlxVkVariant
rlx_vk_choose_rwkv7 (const RlxVkContext *context, guint head_size, guint heads,
                     gboolean has_long_sequences)
{
  if (context->kernels.is_direct)
    return (RlxVkVariant){ RLX_SHADER_RWKV7_DIRECT,
                           { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                             [RLX_VK_SPEC_DEPTH] = head_size,
                             [RLX_VK_SPEC_ACROSS] = lanes_for (context, head_size / 4) } };
  guint parts = has_long_sequences             ? 4
                : heads <= context->gpu->units ? 8
                                               : 2,
        chunk = has_long_sequences ? 16 : 1;
  while (
      parts > 1
      && (head_size / 4 % parts || parts * head_size > context->threads
          || rwkv7_shared_bytes (head_size, parts, 1, has_long_sequences) > context->shared_bytes))
    parts /= 2;
  while (rwkv7_shared_bytes (head_size, parts, chunk, has_long_sequences) > context->shared_bytes)
    chunk /= 2;
  return (RlxVkVariant){ RLX_SHADER_RWKV7,
                         { [RLX_VK_SPEC_THREADS] = parts * head_size,
                           [RLX_VK_SPEC_DEPTH] = head_size,
                           [RLX_VK_SPEC_ROWS] = chunk } };
}

static gboolean
choose_matrix_attention (const RlxVkContext *context, gsize head_size, RlxVkVariant *variant)
{
  const RlxVkMatrixShape *matrix = &context->kernels.matrix;
  if (!matrix->has_half_sums || head_size % 16 || head_size > MOST_MATRIX_HEAD
      || matrix->subgroup_size < matrix->m)
    return FALSE;
  /* Each of a query's lanes needs a whole octet of keys. */
  gsize subgroups = 4, queries = subgroups * matrix->m,
        keys = MAX (2 * matrix->m, 8 * matrix->subgroup_size / matrix->m);
  *variant = rlx_vk_with_matrices ((RlxVkVariant){ RLX_SHADER_ATTENTION_COOPMAT,
                                                   { [RLX_VK_SPEC_ROWS] = queries,
                                                     [RLX_VK_SPEC_COLUMNS] = keys,
                                                     [RLX_VK_SPEC_DEPTH] = head_size } },
                                   matrix, subgroups);
  return MAX (2 * keys, queries) * (2 * head_size + 16) + (6 * keys + 32) * queries
             + 4 * subgroups * matrix->subgroup_size
         <= context->shared_bytes;
}

static gsize
attention_shared_bytes (gsize keys, gsize head_size)
{
  return sizeof (float) * (keys * (2 * head_size + 4) + RLX_VK_ATTENTION_QUERIES * (keys + 1));
}

static RlxVkVariant
tiled_attention (const RlxVkContext *context, const RlxVkAttentionShape *shape)
{
  guint keys = shape->tokens <= 16 ? 16 : 32;
  while (attention_shared_bytes (keys, shape->head_size) > MIN (context->shared_bytes, 32768))
    keys /= 2;
  return (RlxVkVariant){ RLX_SHADER_ATTENTION,
                         { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                           [RLX_VK_SPEC_ROWS] = RLX_VK_ATTENTION_QUERIES,
                           [RLX_VK_SPEC_COLUMNS] = keys,
                           [RLX_VK_SPEC_DEPTH] = shape->head_size } };
}

/* Teams split a query's keys until the device is full, or each has only one round of them. */
static RlxVkVariant
direct_attention (const RlxVkContext *context, const RlxVkAttentionShape *shape)
{
  gboolean is_small = context->kernels.is_direct;
  guint lanes = lanes_for (context, rlx_divide_up (shape->head_size, 8)), teams = 1;
  guint turns = is_small || !rlx_vk_specializes (context) || shape->keys <= 16 ? 2 : 4;
  /* Two turns of f32 are more than VideoCore's registers hold. */
  if (is_small && !shape->has_half_source)
    turns = 1;
  guint most = is_small ? RLX_VK_THREADS : MIN (context->threads, shape->sees_all_kept ? 256 : 512);
  gsize queries = (gsize) shape->tokens * shape->heads;
  gsize filling = is_small ? SMALL_GPU_THREADS : (gsize) 1024 * context->gpu->units;
  while (2 * teams * lanes <= most && queries * 2 * teams * lanes <= filling
         && teams * turns < shape->keys
         && sizeof (float) * (shape->head_size + 4) * 2 * teams * lanes / context->kernels.lanes
                <= context->shared_bytes)
    teams *= 2;
  guint splits = 1;
  if (shape->sees_all_kept && !is_small && teams * lanes > context->kernels.lanes) {
    splits = MIN (rlx_divide_up (shape->keys, (gsize) teams * turns), MOST_SPLITS);
    if (queries * splits > (gsize) 2 * context->gpu->units
        || queries * splits * (shape->head_size + 4) > RLX_VK_SPARE_SCRATCH)
      splits = 1;
  }
  guint threads = teams * lanes > context->kernels.lanes ? teams * lanes : RLX_VK_THREADS;
  return (RlxVkVariant){ RLX_SHADER_ATTENTION_DIRECT,
                         { [RLX_VK_SPEC_THREADS] = threads,
                           [RLX_VK_SPEC_ROWS] = threads / (teams * lanes),
                           [RLX_VK_SPEC_COLUMNS] = context->kernels.lanes,
                           [RLX_VK_SPEC_DEPTH] = shape->head_size,
                           [RLX_VK_SPEC_ACROSS] = lanes,
                           [RLX_VK_SPEC_MEMBERS] = teams,
                           [RLX_VK_SPEC_SPLITS] = splits,
                           [RLX_VK_SPEC_TURNS] = turns } };
}

/* A tile of queries is multiplied once for each sequence in it, so they must be long. */
static gboolean
choose_reducing_attention (const RlxVkContext *context, const RlxVkAttentionShape *shape,
                           RlxVkVariant *variant)
{
  const RlxVkMatrixShape *matrix = &context->kernels.matrix;
  guint queries = 8 * matrix->m, length = shape->tokens / shape->sequences;
  if (!context->kernels.has_matrix_reductions || !shape->is_plain || !shape->has_half_source
      || shape->head_size % 16 || shape->head_size > MOST_MATRIX_HEAD
      || matrix->m * shape->head_size / 8 % matrix->subgroup_size)
    return FALSE;
  if (length < queries || shape->tokens % queries
      || 2 * shape->tokens / queries * shape->heads < context->gpu->units)
    queries /= 2;
  if (length < queries || shape->tokens % queries)
    return FALSE;
  /* Fewer keys need fewer registers, so that a unit has room for more small workgroups. */
  guint subgroups = queries / matrix->m, keys = 4 * matrix->n;
  if (subgroups == 4 && shape->tokens / queries * shape->heads > context->gpu->units)
    keys /= 2;
  while (keys >= matrix->n
         && 2 * (2 * keys + MAX (2 * keys, queries)) * (shape->head_size + 8)
                > context->shared_bytes)
    keys /= 2;
  if (keys < matrix->n)
    return FALSE;
  *variant = rlx_vk_with_matrices ((RlxVkVariant){ RLX_SHADER_ATTENTION_COOPMAT2,
                                                   { [RLX_VK_SPEC_ROWS] = queries,
                                                     [RLX_VK_SPEC_COLUMNS] = keys,
                                                     [RLX_VK_SPEC_DEPTH] = shape->head_size } },
                                   matrix, subgroups);
  return TRUE;
}

RlxVkVariant
rlx_vk_choose_attention (const RlxVkContext *context, const RlxVkAttentionShape *shape)
{
  RlxVkVariant variant;
  if (context->kernels.lanes
      && (context->kernels.is_direct || shape->has_kept_keys || shape->tokens <= FEW_TOKENS))
    return direct_attention (context, shape);
  if (shape->has_kept_keys)
    return (RlxVkVariant){ RLX_SHADER_ATTENTION_CACHED,
                           { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                             [RLX_VK_SPEC_ROWS] = 1,
                             [RLX_VK_SPEC_DEPTH] = shape->head_size } };
  if (choose_reducing_attention (context, shape, &variant))
    return variant;
  if (shape->may_round && shape->tokens >= MATRIX_ATTENTION_TOKENS
      && choose_matrix_attention (context, shape->head_size, &variant))
    return variant;
  return tiled_attention (context, shape);
}

/* With few rows, a whole workgroup for each has all of its loads in flight at once. */
RlxVkVariant
rlx_vk_choose_norm (const RlxVkContext *context, guint rows, guint width)
{
  gboolean is_small = context->kernels.is_direct;
  if (!is_small && (!context->kernels.lanes || rows < MANY_NORM_ROWS))
    return (RlxVkVariant){ RLX_SHADER_NORM,
                           { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                             [RLX_VK_SPEC_ROWS] = 1,
                             [RLX_VK_SPEC_HELD] = rlx_divide_up (width / 4, RLX_VK_THREADS) } };
  guint lanes = lanes_for (context, width / 4);
  return (RlxVkVariant){ RLX_SHADER_NORM_DIRECT,
                         { [RLX_VK_SPEC_THREADS] = RLX_VK_THREADS,
                           [RLX_VK_SPEC_ROWS] = RLX_VK_THREADS / lanes,
                           [RLX_VK_SPEC_ACROSS] = lanes,
                           [RLX_VK_SPEC_TURNS] =
                               is_small || !rlx_vk_specializes (context)
                                   ? 1
                                   : MIN (rlx_divide_up (width / 4, lanes), MOST_NORM_TURNS) } };
}
