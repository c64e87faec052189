/* What runs a plan. A back end and its programs serve one caller at a time, the runner, except
 * where a function says otherwise. */
#pragma once

#include "plan/loading.h"
#include "plan/plan.h"
#include "rlx.h"

#define RLX_NO_ID G_MAXUINT32
#define RLX_MAX_STEP_TOKENS 32768

typedef enum {
  RLX_SEQUENCE_RESET = 1,     /* start from an empty state */
  RLX_SEQUENCE_NO_COMMIT = 2, /* leave the slot as it was */
  RLX_SEQUENCE_ODD = 4,       /* read each token shift's second copy and write its first */
} RlxSequenceFlags;

/* How a sample op chooses. At a temperature of 0 it is greedy, and takes the first of equal logits.
 * Otherwise it is nucleus sampling: it draws, by the seed, from the smallest set of the likeliest
 * tokens whose probabilities add up to top_p. */
typedef struct {
  float temperature;
  float top_p;
  guint32 seed;
} RlxSampling;

typedef struct {
  guint start;
  guint length;
  guint slot;
  guint position;
  RlxSequenceFlags flags;
  guint extent; /* how many of its rows of features hold sound, or go into rings */
  RlxSampling sampling;
} RlxSequence;

/* Sequences packed end to end, each with the plan's margin after it. None is empty, and no two
 * share a slot. */
typedef struct {
  const void *input; /* ids or features */
  guint token_count;
  const RlxSequence *sequences;
  guint sequence_count;
  guint slot_count; /* more than any slot in use */
  GArray *profile;  /* if not NULL, an RlxDispatchTime is added for each dispatch */
} RlxStep;

typedef struct RlxBackend RlxBackend;

/* A plan on a device, with its weights, its scratch memory and its streams' state. */
typedef struct {
  RlxBackend *backend;
  const RlxPlan *plan;
  const char *kernels;
  guint dispatches; /* of the last step */
  gsize memory;
} RlxProgram;

struct RlxBackend {
  char *name;
  const RlxFormat *best_format; /* for any model */
  gboolean prefers_int8;        /* for models that stay accurate in int8 */
  gboolean has_own_memory;      /* so that weights take none of the host's */
  guint batch_tokens;
  /* For any thread at any time. It looks at the cancelled flag between ops. A part with caches is
   * given the whole's program, whose slots it uses, and is unloaded before that. */
  RlxProgram *(*load) (RlxBackend *backend, const RlxPlan *plan, RlxProgram *whole,
                       const RlxLoading *loading, GError **error);
  /* Optional, and for any thread at any time: compiles what steps of a token from each of up to
   * that many streams will need. */
  void (*warm_up) (RlxProgram *program, guint streams);
  /* Optional: makes room for such steps. */
  void (*make_room) (RlxProgram *program, guint streams);
  /* Returns the result's rows, which last until the next run. */
  const float *(*run) (RlxProgram *program, const RlxStep *step, GError **error);
  /* Copies a slot of the first bank to the host, or from it. */
  gboolean (*copy_slot) (RlxProgram *program, guint slot, float *host, gboolean to_host,
                         GError **error);
  /* Optional, and for any thread at any time: whether all further work must fail. */
  gboolean (*is_lost) (const RlxBackend *backend);
  void (*unload) (RlxProgram *program);
  void (*free) (RlxBackend *backend);
};

static inline guint
rlx_step_rows (const RlxStep *step, const RlxStorage *storage)
{
  return storage->rows == RLX_ROWS_TOKENS ? step->token_count * storage->rows_a_token
                                          : step->sequence_count;
}
