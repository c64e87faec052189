/* Small plans on random weights that, between them, reach every kernel variant and its edges. */
#pragma once

#include "files/checkpoint.h"
#include "plan/plan.h"

#define RLX_CHECK_SEQUENCES 4

/* The lengths of a step's sequences. With state, each is a stream's, and 0 leaves that one out. */
typedef struct {
  guint lengths[RLX_CHECK_SEQUENCES];
  guint reset; /* a bit for each stream */
  guint no_commit;
} RlxCheckStep;

typedef enum {
  RLX_CHECK_QUANTIZED = 1, /* also run in the formats that quantise; others would run as f16 */
  RLX_CHECK_POISON = 2,    /* also run with NaN in one stream, which must not change the others */
  RLX_CHECK_GPU_ONLY = 4,  /* it is made for some shader, and the CPU skips it */
  RLX_CHECK_LARGE = 8,     /* it would reach nothing new without real cooperative matrices */
} RlxCheckFlags;

typedef struct RlxCheckCase RlxCheckCase;

struct RlxCheckCase {
  const char *name;
  void (*build) (RlxPlan *plan, RlxCheckpoint *random, const RlxCheckCase *check);
  const RlxCheckStep *steps; /* until one with no tokens */
  guint width;
  guint size; /* a product's outputs, a head's size, a table's bits or a kind of pooling */
  RlxCheckFlags flags;
};

/* Until one with no name. */
extern const RlxCheckCase rlx_check_cases[];
