/* librlx's jobs, as GObjects that other languages can bind to.
 *
 * A job takes text or sound, holds some of it, and gives results. Set its properties, which are the
 * elements', and start it. Then push input and pop until NULL, and at the end finish and pop again.
 *
 * A job belongs to one thread at a time, unless a function says otherwise. Times are nanoseconds,
 * or RLX_NO_TIME (-1). A job knows no clock, so without an advance no deadline passes.
 */
#pragma once

#include <glib-object.h>

#include "rlx.h"

G_BEGIN_DECLS

/**
 * RlxResultKind:
 * @RLX_RESULT_TEXT: a word, a cue, a caption or an answer
 * @RLX_RESULT_PAUSE: the speaker has stopped
 * @RLX_RESULT_VECTOR: an embedding, with the text that it stands for
 * @RLX_RESULT_MATCH: a label and a score, with the text that matched
 * @RLX_RESULT_SPEAKER: another speaker says what follows; the label names them, if that is known
 */
typedef enum {
  RLX_RESULT_TEXT,
  RLX_RESULT_PAUSE,
  RLX_RESULT_VECTOR,
  RLX_RESULT_MATCH,
  RLX_RESULT_SPEAKER,
} RlxResultKind;

/**
 * RlxResult:
 * @kind: which of the other fields count
 * @text: (nullable): the text
 * @start: where it starts in the input, or -1
 * @end: where it ends, or -1
 * @source: the number of its first unit
 * @values: (array length=dimensions) (nullable): a vector
 * @dimensions: the vector's length
 * @label: (nullable): that of the example that matched, or of the speaker
 * @score: how well it matched, or a transcriber's confidence in a word, up to 1
 *
 * Only the library makes these, so a later version may add fields.
 */
typedef struct {
  RlxResultKind kind;
  char *text;
  gint64 start, end;
  guint64 source;
  float *values;
  guint dimensions;
  char *label;
  double score;
} RlxResult;

RLX_API GType rlx_result_get_type (void);
RLX_API RlxResult *rlx_result_copy (const RlxResult *result);
RLX_API void rlx_result_free (RlxResult *result);

/**
 * RlxSource:
 * @RLX_SOURCE_FILE: binary data anywhere in text is an error
 * @RLX_SOURCE_PIPE: it is an error only near the start, and later is dropped with a warning
 * @RLX_SOURCE_LIVE: it is an error only if the stream opens with it
 */
typedef enum {
  RLX_SOURCE_FILE,
  RLX_SOURCE_PIPE,
  RLX_SOURCE_LIVE,
} RlxSource;

/**
 * RlxTextFormat:
 * @RLX_TEXT_BYTES: a byte order mark or the property "encoding" names the charset
 * @RLX_TEXT_UTF8: a unit that is valid UTF-8 is read as that, whatever "encoding" says
 * @RLX_TEXT_MARKUP: the same, and units are Pango markup
 */
typedef enum {
  RLX_TEXT_BYTES,
  RLX_TEXT_UTF8,
  RLX_TEXT_MARKUP,
} RlxTextFormat;

/**
 * RlxInput:
 * @RLX_INPUT_TEXT: text
 * @RLX_INPUT_SOUND: sound
 *
 * The property "input" of an embedder or a matcher.
 */
typedef enum {
  RLX_INPUT_TEXT,
  RLX_INPUT_SOUND,
} RlxInput;

/* The flag of a property that may change after the start. */
#define RLX_PARAM_LIVE (1 << G_PARAM_USER_SHIFT)

/* The signal "notice" (gboolean is_warning, const char *message) tells which device was chosen, and
 * of input that was mended or dropped. With "save-interval" it may come from another thread. */
typedef struct RlxJob RlxJob;

RLX_API GType rlx_job_get_type (void);

/* The kinds of job. Those that rlx.h's functions make are the same, and are already started. */
RLX_API GType rlx_punctuator_get_type (void);
RLX_API GType rlx_generator_get_type (void);
RLX_API GType rlx_embedder_get_type (void);
RLX_API GType rlx_matcher_get_type (void);
RLX_API GType rlx_transcriber_get_type (void);
/* Turns another recogniser's JSON into timed words. A fault in the JSON is the error of a pop,
 * after the words before it. */
RLX_API GType rlx_word_parser_get_type (void);

/* Whether a model of that name is a language model, which a generator takes. It is not loaded. */
RLX_API gboolean rlx_name_generates (const char *model);

/* Checks the properties, opens the model, and loads "state-file". A job that fails to start cannot
 * be used. */
RLX_API gboolean rlx_job_start (RlxJob *job, GError **error);
/* Writes "state-file", if that is set, and lets go of it. Freeing a job does not write it. */
RLX_API gboolean rlx_job_stop (RlxJob *job, GError **error);
RLX_API gboolean rlx_job_reads_sound (RlxJob *job);
/* The length of an embedder's vectors; 0 for other jobs. */
RLX_API guint rlx_job_get_dimensions (RlxJob *job);
/* Until this is called, text is bytes from a file. */
RLX_API void rlx_job_describe_input (RlxJob *job, RlxSource source, RlxTextFormat format);
/**
 * rlx_job_set_language:
 * @job: a job
 * @code: (nullable): what the stream's tag says of the input from here on
 *
 * The property "language-code" overrides it.
 */
RLX_API void rlx_job_set_language (RlxJob *job, const char *code);
/**
 * rlx_job_get_language:
 * @job: a job
 *
 * Returns: (nullable): the code of the language that a transcriber writes, as of the last result
 */
RLX_API const char *rlx_job_get_language (RlxJob *job);
/* Says how far the job is behind live sound. Until that is 0 again, a transcriber takes longer
 * chunks, which cost less. Returns whether it may still catch up that way; if not, skip sound. */
RLX_API gboolean rlx_job_set_backlog (RlxJob *job, gint64 backlog);

/**
 * rlx_job_push_text:
 * @job: a job that reads text
 * @bytes: (array length=length): running text, which may end inside a word or a character
 * @length: at most 4 MiB
 * @error: after RLX_ERROR_INPUT, the lines before the fault are still in the job
 *
 * Finish between running text and units.
 */
RLX_API gboolean rlx_job_push_text (RlxJob *job, const guint8 *bytes, gsize length, GError **error);
/**
 * rlx_job_push_unit:
 * @job: a job that reads text
 * @bytes: (array length=length): a cue or a whole word
 * @length: at most 4 MiB
 * @start: its time, or -1
 * @end: its end, or -1
 * @source: the caller's rising number for it
 * @error: where an error goes
 */
RLX_API gboolean rlx_job_push_unit (RlxJob *job, const guint8 *bytes, gsize length, gint64 start,
                                    gint64 end, guint64 source, GError **error);
/**
 * rlx_job_push_sound:
 * @job: a job that reads sound
 * @samples: (array length=count): mono, at 16 kHz
 * @count: how many there are
 * @start: the first one's time; with -1 they follow the last
 * @error: where an error goes
 *
 * A short hole in the times is filled, and a long one ends what came before it.
 */
RLX_API gboolean rlx_job_push_sound (RlxJob *job, const float *samples, gsize count, gint64 start,
                                     GError **error);

/* Releases what is due by now. Nothing that is still to come starts before the time heard, which is
 * the same unless the input runs late. For sound, it says that none came up to that time. */
RLX_API gboolean rlx_job_advance (RlxJob *job, gint64 now, gint64 heard, GError **error);
/* Makes all that is held final. If more follows, this is a break in the input, not its end. */
RLX_API gboolean rlx_job_finish (RlxJob *job, gboolean more_follows, GError **error);
/**
 * rlx_job_pop:
 * @job: a job
 * @error: where an error goes; the model may run here
 *
 * Returns: (transfer full) (nullable): the next result
 */
RLX_API RlxResult *rlx_job_pop (RlxJob *job, GError **error);
/* Undoes a pop whose result could not be delivered, so that a saved state has it. */
RLX_API void rlx_job_put_back (RlxJob *job, const RlxResult *result);

/**
 * rlx_job_get_held:
 * @job: a job
 * @start: (out) (optional): nothing that is held starts earlier; -1 if nothing timed is held
 * @source: (out) (optional): the oldest unit that is held; G_MAXUINT64 if none is
 * @deadline: (out) (optional): when to advance next, or -1
 */
RLX_API void rlx_job_get_held (RlxJob *job, gint64 *start, guint64 *source, gint64 *deadline);
/* How long after its start a result may come. It is known before the start, and may rise later. */
RLX_API gint64 rlx_job_get_latency (RlxJob *job);

/* Drops what is held, and the context. The input goes on, in the same charset. */
RLX_API void rlx_job_reset (RlxJob *job);
/* The same, for input that goes on from another place, as after a seek. */
RLX_API void rlx_job_flush (RlxJob *job);

/* Punctuators and generators can be saved; other jobs fail with RLX_ERROR_UNSUPPORTED. */
RLX_API gboolean rlx_job_can_save (RlxJob *job);
/**
 * rlx_job_save:
 * @job: a job
 * @error: where an error goes
 *
 * Returns: (transfer full): the context and all that is held, for any device
 */
RLX_API GBytes *rlx_job_save (RlxJob *job, GError **error);
/* If it fails, nothing has changed. */
RLX_API gboolean rlx_job_load (RlxJob *job, GBytes *state, GError **error);

/* For any thread. While it is set, calls fail with RLX_ERROR_CANCELLED as soon as they need the
 * device. That includes the start. */
RLX_API void rlx_job_set_cancelled (RlxJob *job, gboolean cancelled);
/**
 * rlx_job_get_stats: (skip)
 * @job: a job
 * @stats: all empty before the start
 *
 * For any thread.
 */
RLX_API void rlx_job_get_stats (RlxJob *job, RlxStats *stats);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxJob, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxResult, rlx_result_free)

G_END_DECLS
