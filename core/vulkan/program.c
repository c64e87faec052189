#include "vulkan/program.h"

#include <string.h>

#include "vulkan/recording.h"

enum {
  STEP,
  TOKENS,
  FEATURES,
  SCRATCH,
  RESULT,
  STATE /* and the other banks after it */
};

typedef struct {
  RlxVkSizeClass size;
  gboolean is_timed;
  guint dispatches;
  RlxVkRecording *recording;
} Recorded;

typedef struct Program {
  RlxProgram parent;
  struct Program *keeper; /* the one whose banks of state it uses */
  guint state_version;    /* changes when the keeper's banks do; another's says which it recorded */
  const RlxVkContext *context;
  RlxVkPipelines *pipelines;
  RlxVkWeights weights;
  RlxVkBuffer *buffers;
  VkDescriptorPool set_pool;
  /* A pair for each arena of weights, and then for each bank of state after the first. A pair's
   * first set writes to the scratch memory, and its second to the result. */
  VkDescriptorSet *sets;
  gboolean sets_are_current;
  GArray *recordings; /* Recorded */
} Program;

static guint
set_count (const Program *program)
{
  return 2 * (program->weights.arenas->len + program->parent.plan->bank_count - 1);
}

static gboolean
allocate_sets (Program *program, GError **error)
{
  const RlxVkApi *vk = program->context->vk;
  VkDevice device = program->context->device;
  guint count = set_count (program);
  VkDescriptorPoolSize size = { VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count * RLX_VK_BINDINGS };
  VkDescriptorPoolCreateInfo pool = { RLX_VK_TYPE (DESCRIPTOR_POOL_CREATE_INFO), .maxSets = count,
                                      .poolSizeCount = 1, .pPoolSizes = &size };
  if (!RLX_VK_TRY (CreateDescriptorPool, device, &pool, NULL, &program->set_pool))
    return FALSE;

  VkDescriptorSetAllocateInfo info = { RLX_VK_TYPE (DESCRIPTOR_SET_ALLOCATE_INFO),
                                       .descriptorPool = program->set_pool, .descriptorSetCount = 1,
                                       .pSetLayouts = &program->pipelines->set_layout };
  program->sets = g_new0 (VkDescriptorSet, count);
  for (guint i = 0; i < count; i++)
    if (!RLX_VK_TRY (AllocateDescriptorSets, device, &info, &program->sets[i]))
      return FALSE;
  return TRUE;
}

static void
write_sets (Program *program)
{
  const RlxVkBuffer *buffers = program->buffers;
  for (guint i = 0; i < set_count (program); i++) {
    guint arena = MIN (i / 2, program->weights.arenas->len - 1), bank = i / 2 - arena;
    const RlxVkBuffer *bound[RLX_VK_BINDINGS] = {
      [RLX_VK_BIND_STEP] = &buffers[STEP],
      [RLX_VK_BIND_TOKENS] = &buffers[TOKENS],
      [RLX_VK_BIND_SCRATCH] = &buffers[SCRATCH],
      [RLX_VK_BIND_TARGET] = &buffers[i % 2 ? RESULT : SCRATCH],
      [RLX_VK_BIND_WEIGHTS] = &g_array_index (program->weights.arenas, RlxVkBuffer, arena),
      [RLX_VK_BIND_CONSTANTS] = &program->weights.constants,
      [RLX_VK_BIND_STATE] = &program->keeper->buffers[STATE + bank],
      [RLX_VK_BIND_FEATURES] = &buffers[FEATURES],
    };
    for (guint binding = 0; binding < RLX_VK_BINDINGS; binding++) {
      VkDescriptorBufferInfo range = { bound[binding]->handle, 0, VK_WHOLE_SIZE };
      VkWriteDescriptorSet write = { RLX_VK_TYPE (WRITE_DESCRIPTOR_SET),
                                     .dstSet = program->sets[i],
                                     .dstBinding = binding,
                                     .descriptorCount = 1,
                                     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                     .pBufferInfo = &range };
      program->context->vk->UpdateDescriptorSets (program->context->device, 1, &write, 0, NULL);
    }
  }
  program->sets_are_current = TRUE;
}

static void
clear_recorded (gpointer recorded)
{
  rlx_vk_recording_free (((Recorded *) recorded)->recording);
}

static void
forget_recordings (Program *program)
{
  g_array_set_size (program->recordings, 0);
  program->sets_are_current = FALSE;
}

void
rlx_vk_program_unload (RlxProgram *parent)
{
  Program *program = (Program *) parent;
  const RlxVkContext *context = program->context;
  g_array_unref (program->recordings);
  if (!context->queue->is_hung)
    context->vk->DestroyDescriptorPool (context->device, program->set_pool, NULL);
  g_free (program->sets);
  for (guint i = 0; i < STATE + parent->plan->bank_count; i++)
    rlx_vk_buffer_clear (context, &program->buffers[i]);
  g_free (program->buffers);
  rlx_vk_weights_clear (&program->weights);
  g_free (program);
}

/* Compiles one shader now, so that a broken driver fails while the CPU can still be chosen. */
static gboolean
try_compiler (const Program *program, GError **error)
{
  g_autoptr (GArray) passes = rlx_vk_passes_new (program->parent.plan, &program->weights,
                                                 (RlxVkSizeClass){ .rows = { 1, 1 } });
  return rlx_vk_pipelines_get (program->pipelines, &g_array_index (passes, RlxVkPass, 0).variant,
                               error)
         != VK_NULL_HANDLE;
}

static gboolean
set_up (Program *program, const RlxLoading *loading, GError **error)
{
  if (!rlx_vk_weights_load (&program->weights, program->context, program->parent.plan, loading,
                            error))
    return FALSE;
  if (!allocate_sets (program, error))
    return FALSE;
  return try_compiler (program, error);
}

RlxProgram *
rlx_vk_program_load (RlxBackend *parent, const RlxPlan *plan, RlxProgram *whole,
                     const RlxLoading *loading, GError **error)
{
  RlxVkBackend *backend = (RlxVkBackend *) parent;
  Program *program = g_new0 (Program, 1);
  program->parent.plan = plan;
  program->keeper = whole ? (Program *) whole : program;
  program->buffers = g_new0 (RlxVkBuffer, STATE + plan->bank_count);
  program->context = &backend->context;
  program->pipelines = &backend->pipelines;
  program->recordings = g_array_new (FALSE, FALSE, sizeof (Recorded));
  g_array_set_clear_func (program->recordings, clear_recorded);
  if (!set_up (program, loading, error)) {
    rlx_vk_program_unload (&program->parent);
    return NULL;
  }
  program->parent = (RlxProgram){
    .backend = parent,
    .plan = plan,
    .kernels = rlx_vk_kernels_name (&backend->context.kernels, plan->format),
    .memory = rlx_vk_weights_size (&program->weights),
  };
  return &program->parent;
}

/* Only the state outlives a step, so only it is copied. */
static gboolean
grow (Program *program, guint index, RlxVkMemoryUse use, gsize size, GError **error)
{
  RlxVkBuffer *buffer = &program->buffers[index], larger;
  if (buffer->handle && size <= buffer->size)
    return TRUE;
  if (!rlx_vk_buffer_init (program->context, &larger, use, size, error))
    return FALSE;
  if (index >= STATE && buffer->handle) {
    if (!rlx_vk_buffer_copy (program->context, buffer, &larger,
                             (VkBufferCopy){ .size = buffer->size }, error)) {
      rlx_vk_buffer_clear (program->context, &larger);
      return FALSE;
    }
  }
  forget_recordings (program);
  program->state_version += index >= STATE;
  program->parent.memory += larger.size - buffer->size;
  rlx_vk_buffer_clear (program->context, buffer);
  *buffer = larger;
  return TRUE;
}

static guint
power_of_two_from (guint count)
{
  return count <= 1 ? 1 : 1U << g_bit_storage (count - 1);
}

/* Rounds a step's rows up, so that few recordings serve all steps. Steps of 3 to 16 rows use the
 * same kernels. Past 256 there are four sizes for each doubling, to waste less scratch memory. */
static guint
size_class (guint count)
{
  if (count <= 2)
    return count;
  if (count <= 16)
    return 16;
  if (count <= 256)
    return power_of_two_from (count);
  return rlx_round_up (count, power_of_two_from (count) / 8);
}

/* Slots double in number, as far as one binding allows. */
static gboolean
reserve_slots (Program *program, guint slots, GError **error)
{
  gsize bytes = program->parent.plan->slot_size * sizeof (float);
  gsize ample = MIN (power_of_two_from (slots) * bytes, program->context->binding_size / 16 * 16);
  for (guint bank = 0; bank < program->parent.plan->bank_count; bank++)
    if (!grow (program->keeper, STATE + bank, RLX_VK_MEMORY_DEVICE, MAX (slots * bytes, ample),
               error))
      return FALSE;
  if (program->state_version != program->keeper->state_version)
    forget_recordings (program);
  program->state_version = program->keeper->state_version;
  return TRUE;
}

static gboolean
reserve (Program *program, RlxVkSizeClass size, guint slots, GError **error)
{
  const RlxPlan *plan = program->parent.plan;
  const RlxStorage *result = rlx_plan_storage (plan, rlx_plan_result (plan));
  gsize tokens = size.rows[RLX_ROWS_TOKENS], sequences = size.rows[RLX_ROWS_SEQUENCES];
  if (!grow (program, STEP, RLX_VK_MEMORY_INPUT,
             sizeof (RlxVkStepHeader) + sequences * sizeof (RlxVkSequence), error))
    return FALSE;
  if (!grow (program, TOKENS, RLX_VK_MEMORY_INPUT, tokens * sizeof (RlxVkToken), error))
    return FALSE;
  if (!grow (program, FEATURES, RLX_VK_MEMORY_INPUT,
             rlx_plan_reads_ids (plan) ? sequences * sizeof (RlxVkSampling)
                                       : tokens * plan->input_size * sizeof (float),
             error))
    return FALSE;
  if (!grow (program, SCRATCH, RLX_VK_MEMORY_DEVICE,
             (rlx_plan_scratch_size (plan, tokens, sequences) + RLX_VK_SPARE_SCRATCH)
                 * sizeof (float),
             error))
    return FALSE;
  if (!grow (program, RESULT, RLX_VK_MEMORY_HOST,
             sizeof (float) * size.rows[result->rows] * result->stride, error))
    return FALSE;
  return reserve_slots (program, slots, error);
}

static const Recorded *
record (Program *program, RlxVkSizeClass size, gboolean is_timed, GError **error)
{
  g_autoptr (GArray) passes = rlx_vk_passes_new (program->parent.plan, &program->weights, size);
  g_autofree VkDescriptorSet *sets = g_new (VkDescriptorSet, passes->len);
  for (guint i = 0; i < passes->len; i++) {
    const RlxVkPass *pass = &g_array_index (passes, RlxVkPass, i);
    guint pair = pass->bank ? program->weights.arenas->len - 1 + pass->bank : pass->arena;
    sets[i] = program->sets[2 * pair + pass->writes_result];
  }
  if (!program->sets_are_current)
    write_sets (program);

  RlxVkRecordingParameters parameters = { program->pipelines, passes, sets, is_timed };
  Recorded recorded = { size, is_timed, passes->len, rlx_vk_recording_new (&parameters, error) };
  if (!recorded.recording)
    return NULL;
  g_array_append_val (program->recordings, recorded);
  return &g_array_index (program->recordings, Recorded, program->recordings->len - 1);
}

static const Recorded *
find_or_record (Program *program, RlxVkSizeClass size, gboolean is_timed, GError **error)
{
  for (guint i = 0; i < program->recordings->len; i++) {
    const Recorded *known = &g_array_index (program->recordings, Recorded, i);
    if (memcmp (&known->size, &size, sizeof size) != 0 || known->is_timed != is_timed)
      continue;
    if (!rlx_vk_recording_is_stale (known->recording))
      return known;
    g_array_remove_index_fast (program->recordings, i);
    break;
  }
  return record (program, size, is_timed, error);
}

/* More streams than this seldom wait at the same moment. */
#define MOST_WARM_STREAMS 32

void
rlx_vk_program_warm_up (RlxProgram *parent, guint streams)
{
  Program *program = (Program *) parent;
  guint rows = size_class (streams);
  if (rows > MOST_WARM_STREAMS || size_class (streams - 1) == rows)
    return;
  g_autoptr (GArray) passes = rlx_vk_passes_new (parent->plan, &program->weights,
                                                 (RlxVkSizeClass){ .rows = { rows, rows } });
  for (guint i = 0; i < passes->len; i++)
    rlx_vk_pipelines_get (program->pipelines, &g_array_index (passes, RlxVkPass, i).variant, NULL);
}

void
rlx_vk_program_make_room (RlxProgram *parent, guint streams)
{
  guint rows = size_class (MIN (streams, MOST_WARM_STREAMS));
  if (!((Program *) parent)->context->queue->is_lost)
    reserve ((Program *) parent, (RlxVkSizeClass){ .rows = { rows, rows } }, streams, NULL);
}

/* This memory may be on the GPU, where reads and scattered writes are slow. So it is only written,
 * and in order. */
static void
write_step (Program *program, const RlxStep *step)
{
  const RlxPlan *plan = program->parent.plan;
  gsize ids_per_token = rlx_plan_reads_ids (plan) ? plan->input_size : 0;
  RlxVkStepHeader *header = program->buffers[STEP].mapped;
  RlxVkSequence *sequences = (RlxVkSequence *) (header + 1);
  RlxVkToken *tokens = program->buffers[TOKENS].mapped;

  *header = (RlxVkStepHeader){
    { [RLX_ROWS_TOKENS] = step->token_count, [RLX_ROWS_SEQUENCES] = step->sequence_count }
  };
  for (guint i = 0; i < step->sequence_count; i++) {
    const RlxSequence *sequence = &step->sequences[i];
    RlxVkToken token = { .sequence = { sequence->start, sequence->length,
                                       sequence->slot * plan->slot_size, sequence->position,
                                       sequence->flags, sequence->extent } };
    sequences[i] = token.sequence;
    if (rlx_plan_samples (plan))
      ((RlxVkSampling *) program->buffers[FEATURES].mapped)[i] =
          (RlxVkSampling){ sequence->sampling.temperature, sequence->sampling.top_p,
                           sequence->sampling.seed };
    for (guint row = sequence->start; row < sequence->start + sequence->length + plan->margin;
         row++) {
      memcpy (token.ids, (const guint32 *) step->input + row * ids_per_token,
              ids_per_token * sizeof (guint32));
      tokens[row] = token;
    }
  }
  if (!ids_per_token)
    memcpy (program->buffers[FEATURES].mapped, step->input,
            sizeof (float) * step->token_count * plan->input_size);
}

const float *
rlx_vk_program_run (RlxProgram *parent, const RlxStep *step, GError **error)
{
  Program *program = (Program *) parent;
  RlxVkSizeClass size = { { [RLX_ROWS_TOKENS] = size_class (step->token_count),
                            [RLX_ROWS_SEQUENCES] = size_class (step->sequence_count) },
                          FALSE };
  for (guint i = 0; parent->plan->has_rings && i < step->sequence_count; i++)
    size.recalls |= step->sequences[i].position > 0;
  if (!rlx_vk_queue_require_alive (program->context->queue, error))
    return NULL;
  if (!reserve (program, size, step->slot_count, error))
    return NULL;
  const Recorded *recorded = find_or_record (program, size, step->profile != NULL, error);
  if (!recorded)
    return NULL;
  write_step (program, step);
  parent->dispatches = recorded->dispatches;
  if (!rlx_vk_recording_run (recorded->recording, step->profile, error))
    return NULL;
  return program->buffers[RESULT].mapped;
}

gboolean
rlx_vk_program_copy_slot (RlxProgram *parent, guint slot, float *host, gboolean to_host,
                          GError **error)
{
  Program *program = (Program *) parent;
  const RlxVkBuffer *state = &program->buffers[STATE];
  gsize size = parent->plan->slot_size * sizeof (float);
  RlxVkBuffer staging;
  if (!reserve_slots (program, slot + 1, error))
    return FALSE;
  if (!rlx_vk_buffer_init (program->context, &staging, RLX_VK_MEMORY_HOST, size, error))
    return FALSE;

  if (!to_host)
    memcpy (staging.mapped, host, size);
  VkBufferCopy region = { to_host ? slot * size : 0, to_host ? 0 : slot * size, size };
  gboolean done = rlx_vk_buffer_copy (program->context, to_host ? state : &staging,
                                      to_host ? &staging : state, region, error);
  if (to_host)
    memcpy (host, staging.mapped, size);
  rlx_vk_buffer_clear (program->context, &staging);
  return done;
}
