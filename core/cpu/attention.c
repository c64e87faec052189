/* Attention as two products for each block of queries. K and V lie in panels, as weights do, and a
 * cache keeps them so. */
#include <string.h>

#include "cpu/ops.h"

#define QUERIES 24
#define CACHE_LINE 64

G_STATIC_ASSERT (RLX_CACHE_BLOCK % RLX_PANEL == 0);

/* One head's keys as [panel][column][position], and its values as [panel][position][column]. */
typedef struct {
  guint8 *keys, *values;
  gsize positions, size, element_size;
} Panels;

static gsize
panel_bytes (const Panels *panels)
{
  return panels->positions * rlx_round_up (panels->size, RLX_PANEL) * panels->element_size;
}

static Panels
cached_panels (const RlxCpuCall *call, const RlxSequence *sequence, guint size,
               const RlxCache *cache, gsize head)
{
  Panels panels = { NULL, NULL, rlx_round_up (cache->positions, RLX_PANEL), size,
                    rlx_format_bytes (call->plan->cache_format, 1) };
  panels.keys = (guint8 *) rlx_cpu_cache (call, sequence, cache) + 2 * head * panel_bytes (&panels);
  panels.values = panels.keys + panel_bytes (&panels);
  return panels;
}

static inline void
put (const Panels *panels, void *cells, gsize index, float value)
{
  if (panels->element_size == sizeof (float))
    ((float *) cells)[index] = value;
  else
    ((guint16 *) cells)[index] = rlx_float_to_half (value);
}

static void
put_row (const Panels *panels, gsize position, const float *key, const float *value)
{
  gsize first = position / RLX_PANEL * panels->size * RLX_PANEL + position % RLX_PANEL;
  if (panels->element_size == sizeof (float))
    for (gsize i = 0, size = panels->size; i < size; i++)
      ((float *) panels->keys)[first + i * RLX_PANEL] = key[i];
  else
    for (gsize i = 0; i < panels->size; i++)
      put (panels, panels->keys, first + i * RLX_PANEL, key[i]);
  gsize column = 0;
  for (; panels->element_size == sizeof (float) && column + RLX_PANEL <= panels->size;
       column += RLX_PANEL)
    memcpy ((float *) panels->values + column * panels->positions + position * RLX_PANEL,
            value + column, RLX_PANEL * sizeof (float));
  for (; column < panels->size; column += RLX_PANEL)
    for (gsize i = 0; i < RLX_PANEL; i++)
      put (panels, panels->values, column * panels->positions + position * RLX_PANEL + i,
           column + i < panels->size ? value[column + i] : 0);
}

/* The same for a whole panel of rows in f32, where a head's size is a multiple of that too. */
static void
put_panel (const RlxCpuCall *call, const Panels *panels, gsize position, const float *keys,
           const float *values)
{
  gsize stride = rlx_plan_storage (call->plan, call->op->input)->stride;
  call->kernels->transpose (keys, stride, panels->size,
                            (float *) panels->keys + position * panels->size);
  for (gsize column = 0; column < panels->size; column += RLX_PANEL) {
    float *place = (float *) panels->values + column * panels->positions + position * RLX_PANEL;
    for (gsize row = 0; row < RLX_PANEL; row++)
      memcpy (place + row * RLX_PANEL, values + row * stride + column, RLX_PANEL * sizeof (float));
  }
}

/* The last panel is filled with zeros, as even a weight of 0 would spread a stray NaN. */
static void
fill_panels (const RlxCpuCall *call, const RlxSequence *sequence, RlxHeads heads, gsize head,
             gsize position, const Panels *panels)
{
  static const float zeros[RLX_MAX_ATTENTION_HEAD];
  gboolean takes_panels = panels->element_size == sizeof (float) && heads.size % RLX_PANEL == 0;
  for (guint i = 0, count = 0; i < sequence->length; i += count, position += count) {
    const float *key = rlx_cpu_row (call, call->op->input, sequence->start + i)
                       + (heads.queries + head) * heads.size;
    const float *value = key + (gsize) heads.keys * heads.size;
    if (takes_panels && position % RLX_PANEL == 0 && i + RLX_PANEL <= sequence->length) {
      put_panel (call, panels, position, key, value);
      count = RLX_PANEL;
    } else {
      put_row (panels, position, key, value);
      count = 1;
    }
  }
  while (position % RLX_PANEL)
    put_row (panels, position++, zeros, zeros);
}

static void
recall_panels (const RlxCpuCall *call, const RlxSequence *sequence, gsize head, guint count,
               const Panels *panels)
{
  const RlxAttention *attention = &call->op->attention;
  gsize half = (gsize) attention->heads.keys * attention->heads.size;
  for (guint i = 0; i < count; i++) {
    const float *key = rlx_cpu_ring_row (call, sequence, &attention->past,
                                         sequence->position - count + i, 2 * half)
                       + head * attention->heads.size;
    put_row (panels, i, key, key + half);
  }
}

void
rlx_cpu_store_keys (const RlxCpuCall *call, const RlxSequence *sequence, guint head)
{
  const RlxRope *rope = &call->op->rope;
  Panels panels = cached_panels (call, sequence, rope->heads.size, &rope->cache, head);
  fill_panels (call, sequence, rope->heads, head, sequence->position, &panels);
}

/* One head of one sequence. Places count keys. */
typedef struct {
  const RlxCpuCall *call;
  const RlxAttention *attention;
  Panels panels;
  RlxMultiplyFunc multiply;
  guint head, key_count;
  float *scores; /* [query][key] */
  gsize stride;
} Head;

static guint
first_key (const Head *head, guint place)
{
  guint back = head->attention->back;
  return back && place >= back ? place + 1 - back : 0;
}

static guint
end_key (const Head *head, guint place)
{
  return head->attention->ahead ? MIN (place + head->attention->ahead, head->key_count)
                                : head->key_count;
}

/* A query's biases by distance, or NULL. */
static const float *
biases_of (const Head *head, guint row)
{
  const RlxAttention *attention = head->attention;
  if (attention->biases.storage)
    return rlx_cpu_row (head->call, attention->biases, row)
           + (gsize) head->head * rlx_bias_width (attention->bias_reach);
  return attention->bias ? attention->bias + (gsize) head->head * (2 * attention->bias_reach + 1)
                         : NULL;
}

/* Turns a query's products with the keys from first up to end into weights, and returns their sum.
 */
static float
weigh (const Head *head, guint row, guint place, guint first, guint end, float *scores)
{
  const RlxAttention *attention = head->attention;
  const float *biases = biases_of (head, row);
  guint from = first_key (head, place), to = end_key (head, place);
  int reach = (int) attention->bias_reach;
  for (guint key = from; biases && key < to; key++)
    scores[key] +=
        biases[reach + CLAMP ((int) key - (int) place, -reach, reach)] / attention->scale;
  float total = head->call->kernels->exponentiate (scores + from, to - from, attention->scale);
  if (first < from)
    memset (scores + first, 0, (from - first) * sizeof (float));
  if (to < end)
    memset (scores + to, 0, (end - to) * sizeof (float));
  return total;
}

static void
attend (const Head *head, guint row, guint place, guint count)
{
  const RlxCpuCall *call = head->call;
  const Panels *panels = &head->panels;
  gsize size = panels->size, column = head->head * size;
  guint first = first_key (head, place) / RLX_PANEL * RLX_PANEL,
        end = rlx_round_up (end_key (head, place + count - 1), RLX_PANEL);
  _Alignas(CACHE_LINE) float sums[QUERIES][RLX_MAX_ATTENTION_HEAD];
  float totals[QUERIES];

  head->multiply (&(RlxBlock){
      .input = rlx_cpu_row (call, call->op->input, row) + column,
      .input_stride = rlx_plan_storage (call->plan, call->op->input)->stride * sizeof (float),
      .rows = count,
      .depth = size,
      .panels = panels->keys + first * size * panels->element_size,
      .panel_stride = RLX_PANEL * size * panels->element_size,
      .panel_count = (end - first) / RLX_PANEL,
      .sums = head->scores + first,
      .sums_stride = head->stride,
  });
  for (guint i = 0; i < count; i++)
    totals[i] = weigh (head, row + i, place + i, first, end, head->scores + i * head->stride);

  head->multiply (&(RlxBlock){
      .input = head->scores + first,
      .input_stride = head->stride * sizeof (float),
      .rows = count,
      .depth = end - first,
      .panels = panels->values + (gsize) first * RLX_PANEL * panels->element_size,
      .panel_stride = RLX_PANEL * panels->positions * panels->element_size,
      .panel_count = rlx_divide_up (size, RLX_PANEL),
      .sums = sums[0],
      .sums_stride = RLX_MAX_ATTENTION_HEAD,
  });
  for (guint i = 0; i < count; i++) {
    float *y = rlx_cpu_row (call, call->op->output, row + i) + column, factor = 1 / totals[i];
    for (gsize j = 0; j < size; j++)
      y[j] = sums[i][j] * factor;
  }
}

static void
run_head (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxAttention *attention = &call->op->attention;
  RlxHeads heads = attention->heads;
  const RlxSequence *sequence = &call->step->sequences[task / heads.queries];
  gboolean is_cached = attention->cache.positions > 0;
  guint position =
            is_cached ? sequence->position : MIN (sequence->position, attention->past.positions),
        key_head = task % heads.queries / (heads.queries / heads.keys);
  Head head = { .call = call,
                .attention = attention,
                .head = task % heads.queries,
                .key_count = attention->is_cross ? attention->cache.positions
                                                 : position + sequence->length };
  gsize positions = rlx_round_up (head.key_count, RLX_PANEL);
  Panels own = { NULL, NULL, is_cached ? 0 : positions, heads.size, sizeof (float) };
  head.stride = positions + RLX_PANEL;
  gsize score_bytes = sizeof (float) * QUERIES * head.stride;
  g_autofree guint8 *memory = g_malloc (CACHE_LINE + score_bytes + 2 * panel_bytes (&own));
  guint8 *aligned = memory + -GPOINTER_TO_SIZE (memory) % CACHE_LINE;
  head.scores = (float *) aligned;

  if (is_cached) {
    head.panels = cached_panels (call, sequence, heads.size, &attention->cache, key_head);
  } else {
    own.keys = aligned + score_bytes;
    own.values = own.keys + panel_bytes (&own);
    head.panels = own;
    recall_panels (call, sequence, key_head, position, &head.panels);
    fill_panels (call, sequence, heads, key_head, position, &head.panels);
  }
  head.multiply =
      call->kernels->multiply[is_cached ? call->plan->cache_format->id : RLX_FORMAT_F32];
  for (guint done = 0, rows = sequence->length + call->plan->margin; done < rows; done += QUERIES)
    attend (&head, sequence->start + done, position + done, MIN (QUERIES, rows - done));
}

void
rlx_cpu_attention (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, run_head, call,
                   call->step->sequence_count * call->op->attention.heads.queries);
}

static void
score_head (gconstpointer data, guint task)
{
  const RlxCpuCall *call = data;
  const RlxScores *scores = &call->op->scores;
  guint index = task / scores->heads.queries, head = task % scores->heads.queries;
  const RlxSequence *sequence = &call->step->sequences[index];
  if (!(scores->chosen >> head & 1))
    return;

  Panels panels = cached_panels (call, sequence, scores->heads.size, &scores->cache, head);
  g_autofree float *sums = g_new (float, panels.positions);
  call->kernels->multiply[call->plan->cache_format->id](&(RlxBlock){
      .input = rlx_cpu_row (call, call->op->input, sequence->start + sequence->length - 1)
               + head * panels.size,
      .rows = 1,
      .depth = panels.size,
      .panels = panels.keys,
      .panel_stride = RLX_PANEL * panels.size * panels.element_size,
      .panel_count = panels.positions / RLX_PANEL,
      .sums = sums,
  });
  gsize earlier = __builtin_popcount (scores->chosen & ((1U << head) - 1));
  float *y = rlx_cpu_row (call, call->op->output, index) + earlier * scores->cache.positions;
  for (guint i = 0; i < scores->cache.positions; i++)
    y[i] = sums[i] * scores->scale;
}

void
rlx_cpu_scores (const RlxCpuCall *call)
{
  rlx_threads_run (call->threads, score_head, call,
                   call->step->sequence_count * call->op->scores.heads.queries);
}
