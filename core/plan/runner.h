/* The queue of one device, which gathers streams' work into steps.
 *
 * It has no thread. Whoever waits while the device is idle runs the oldest work, together with all
 * other queued work for the same program. So a lone step costs no hand-over, and steps that wait
 * together go as one batch. Any thread may call anything; a stream has one piece of work at a time.
 */
#pragma once

#include "plan/backend.h"

typedef struct RlxRunner RlxRunner;

/* A plan and its parts with their weights on the device, and the slots of its streams. */
typedef struct RlxLoadedPlan RlxLoadedPlan;

/* All of it is borrowed until the wait returns. A plan with state takes one sequence. */
typedef struct {
  const void *input; /* ids, or features with their margins */
  const guint *lengths;
  guint sequence_count;
  gboolean no_commit;   /* asks "what if?": the stream goes on as if this had not run */
  float *result;        /* receives the result's rows, end to end */
  const guint *extents; /* of each sequence of features */
  RlxSampling sampling;
  GArray *profile; /* as in RlxStep */
  guint part;      /* of the plan */
} RlxWork;

/* Takes the back end. */
RlxRunner *rlx_runner_new (RlxBackend *backend);
void rlx_runner_free (RlxRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxRunner, rlx_runner_free)

const char *rlx_runner_device (const RlxRunner *runner);
gboolean rlx_runner_is_lost (const RlxRunner *runner);
/* The bytes that are free for another model. A GPU with its own memory finds out by trying, and
 * gives G_MAXUINT64. */
guint64 rlx_runner_free_memory (const RlxRunner *runner);

/* The format of any precision but "auto". */
const RlxFormat *rlx_format_of_precision (RlxPrecision precision);
/* What a requested precision comes to on this device. */
const RlxFormat *rlx_runner_format (const RlxRunner *runner, RlxPrecision requested,
                                    gboolean suits_int8);

/* The plan and the runner must outlive the loaded plan, which must outlive its streams. Other
 * streams go on running meanwhile. The flag may be NULL. */
RlxLoadedPlan *rlx_loaded_plan_new (RlxRunner *runner, const RlxPlan *plan, const gint *cancelled,
                                    GError **error);
void rlx_loaded_plan_free (RlxLoadedPlan *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxLoadedPlan, rlx_loaded_plan_free)
/* Work is batched up to this many tokens. Jobs cut long input to it, so that streams take turns. */
guint rlx_batch_tokens (const RlxLoadedPlan *loaded);

RlxStream *rlx_stream_new (RlxLoadedPlan *loaded);
void rlx_stream_free (RlxStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxStream, rlx_stream_free)

/* Moves a stream that has no work in hand to another plan of the same runner, where its state is
 * empty. It keeps its counts and whether it is cancelled. Other threads may call
 * rlx_stream_get_stats () and rlx_stream_set_cancelled () meanwhile. */
void rlx_stream_rebind (RlxStream *stream, RlxLoadedPlan *other);

/* Compiles shaders and allocates memory ahead of the first live steps of this stream, and of those
 * that may share its batches. If that fails, a later step reports it. */
void rlx_stream_warm_up (RlxStream *stream);
/* The next work starts from an empty state. */
void rlx_stream_reset (RlxStream *stream);
/* With a KV cache: forgets all from this position on. */
void rlx_stream_rewind (RlxStream *stream, guint position);
/* Every submit is followed by a wait, which reports any error. */
void rlx_stream_submit (RlxStream *stream, const RlxWork *work);
gboolean rlx_stream_wait (RlxStream *stream, GError **error);
gboolean rlx_stream_run (RlxStream *stream, const RlxWork *work, GError **error);

/* The stream's state, as rlx_plan_pack_state () has it. These work while it is cancelled. */
gboolean rlx_stream_read_state (RlxStream *stream, float *state, GError **error);
gboolean rlx_stream_write_state (RlxStream *stream, const float *state, GError **error);
