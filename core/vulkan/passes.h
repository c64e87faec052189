/* Turns a plan into dispatches, for steps of up to some size. Nothing here touches the device. */
#pragma once

#include "vulkan/pipelines.h"
#include "vulkan/weights.h"

/* The floats that passes may use past the end of a plan's scratch memory. */
#define RLX_VK_SPARE_SCRATCH 32768

/* The most rows that a step may have, by RlxRows. */
typedef struct {
  guint rows[2];
  gboolean recalls; /* some stream has rows in its rings */
} RlxVkSizeClass;

typedef struct {
  const RlxOp *op;
  RlxVkVariant variant;
  guint groups[3];
  guint64 work; /* its multiplications, roughly */
  guint arena;
  guint bank;             /* a pass that uses any but the first uses no weights */
  gboolean writes_result; /* whether its target is the result, not the scratch memory */
  union {
    RlxVkEmbedPush embed;
    RlxVkLinearPush linear;
    RlxVkAttentionPush attention;
    RlxVkRopePush rope;
    RlxVkDepthwisePush depthwise;
    RlxVkRwkv7Push rwkv7;
    RlxVkGlaPush gla;
    RlxVkPoolPush pool;
    guint8 bytes[RLX_VK_PUSH_BYTES];
  } push;
} RlxVkPass;

/* An array of RlxVkPass. Each depends on the one before it. */
GArray *rlx_vk_passes_new (const RlxPlan *plan, const RlxVkWeights *weights, RlxVkSizeClass size);
