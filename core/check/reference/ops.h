/* What the files of the reference share. */
#pragma once

#include "check/reference/reference.h"

/* One op on one sequence. */
typedef struct {
  const RlxPlan *plan;
  const RlxOp *op;
  const RlxWork *work;
  gsize length, position; /* in tokens */
  double **tensors;       /* for each of the plan's storages */
  GPtrArray *states;      /* for each op, a GArray of double that lasts from step to step */
  guint index;            /* of the op */
} RlxRefCall;

/* The margin's rows count too. */
gsize rlx_ref_row_count (const RlxRefCall *call, RlxTensor x);
double *rlx_ref_row (const RlxRefCall *call, RlxTensor x, gsize row);
/* An op's state, with zeros added if it has fewer values than this. */
double *rlx_ref_state (const RlxRefCall *call, guint op, gsize size);
/* A cache or a ring is the state of the op that writes it: that op's input at every position. */
double *rlx_ref_cached_row (const RlxRefCall *call, const RlxCache *cache, gsize position);
void rlx_ref_store (const RlxRefCall *call, const RlxCache *cache, gsize count);

void rlx_ref_read_row (const RlxMatrix *matrix, gsize row, double *values);
double rlx_ref_dot (const double *a, const double *b, gsize count);
double rlx_ref_activate (RlxActivation activation, double x);
/* In place, without the residual. The norm's weights and biases are read from a column on. */
void rlx_ref_normalize (const RlxNorm *norm, gsize column, double *x, gsize count);

void rlx_ref_embed (const RlxRefCall *call);
void rlx_ref_features (const RlxRefCall *call);
void rlx_ref_norm (const RlxRefCall *call);
void rlx_ref_time_norm (const RlxRefCall *call);
void rlx_ref_pool (const RlxRefCall *call);
void rlx_ref_linear (const RlxRefCall *call);
void rlx_ref_rope (const RlxRefCall *call);
void rlx_ref_attention (const RlxRefCall *call);
void rlx_ref_rwkv7 (const RlxRefCall *call);
void rlx_ref_gla (const RlxRefCall *call);
void rlx_ref_sample (const RlxRefCall *call);
void rlx_ref_scores (const RlxRefCall *call);
void rlx_ref_depthwise (const RlxRefCall *call);
void rlx_ref_keep (const RlxRefCall *call);
