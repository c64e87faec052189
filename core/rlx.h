/* librlx: small neural models on live streams, on a Vulkan GPU or the CPU.
 *
 * Any thread may use a model. Every other object belongs to one thread at a time, unless a function
 * says otherwise. Text is UTF-8. Zero the reserved fields of a structure that you fill in.
 */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RLX_API __attribute__ ((visibility ("default")))

/* Errors */

#define RLX_ERROR (rlx_error_quark ())
RLX_API GQuark rlx_error_quark (void);

typedef enum {
  RLX_ERROR_NOT_FOUND,   /* a model, or one of its files */
  RLX_ERROR_DAMAGED,     /* a model's file is cut off, malformed, or at odds with another */
  RLX_ERROR_UNSUPPORTED, /* a sound model that rlx cannot run, or not for this job */
  RLX_ERROR_DEVICE,      /* a device is absent, full or failing */
  RLX_ERROR_SETTING,     /* an argument, or RLX_DISABLE */
  RLX_ERROR_INPUT,
  RLX_ERROR_CANCELLED,
} RlxError;

/* Devices */

typedef struct {
  char *id; /* "cpu" or "vulkan:N" */
  char *name;
  char *kind;       /* "cpu", "discrete", "integrated", "virtual", "software" or "other" */
  char *kernels;    /* the fastest kernels that rlx has for it */
  gboolean is_auto; /* whether "auto" picks it */
} RlxDeviceInfo;

/* The usable devices, as an array that owns its RlxDeviceInfo. */
RLX_API GPtrArray *rlx_list_devices (GError **error);

/* Models */

typedef enum {
  RLX_PRECISION_AUTO,
  RLX_PRECISION_F32,
  RLX_PRECISION_F16,
} RlxPrecision;

typedef struct {
  const char *device; /* "auto" (also NULL), "cpu", "vulkan" or "vulkan:N" */
  RlxPrecision precision;
  guint threads;           /* on the CPU; 0 chooses */
  gboolean random_weights; /* for timing: only config.json is read */
  gpointer reserved[8];
} RlxOptions;

#define RLX_DEFAULT_PUNCTUATION_MODEL "punctuate-en"
#define RLX_DEFAULT_TEXT_EMBEDDING_MODEL "sentence-transformers/all-MiniLM-L6-v2"
#define RLX_MAX_THREADS 256

typedef struct RlxModel RlxModel;

/* Opens a folder, a built-in model, or a hub id in the Hugging Face cache; never the network.
 * Models opened with the same device and precision share their weights. Options may be NULL. */
RLX_API RlxModel *rlx_model_open (const char *name, const RlxOptions *options, GError **error);
RLX_API RlxModel *rlx_model_ref (RlxModel *model);
RLX_API void rlx_model_unref (RlxModel *model);

/* The folder that rlx_model_open () reads for a name. */
RLX_API char *rlx_model_locate (const char *name, GError **error);

/* The folder of a hub id in the Hugging Face cache, whether or not it exists. */
RLX_API char *rlx_hub_repository (const char *id, GError **error);

/* Streams: a job's place in the queue of its model's device */

typedef struct RlxStream RlxStream;

/* The strings last as long as the model. */
typedef struct {
  const char *device;
  const char *kernels;
  const char *precision;
  guint64 steps;
  guint64 tokens;
  guint dispatches;   /* of the last step; on the CPU, its ops */
  double step_p50_ms; /* over the last 1,024 steps, time in the queue included */
  double step_p99_ms;
  guint64 memory; /* bytes that the model holds on the device, for all of its streams */
  gpointer reserved[8];
} RlxStats;

/* Any thread may call these two. While a stream is cancelled, its job's calls fail with
 * RLX_ERROR_CANCELLED as soon as they need the device. */
RLX_API void rlx_stream_get_stats (RlxStream *stream, RlxStats *stats);
RLX_API void rlx_stream_set_cancelled (RlxStream *stream, gboolean cancelled);

/* Decoding: bytes in UTF-8, UTF-16 with a byte order mark, or Windows-1252, cut anywhere, become
 * UTF-8 whose lines end in "\n" */

typedef struct RlxDecoder RlxDecoder;

RLX_API RlxDecoder *rlx_decoder_new (void);
RLX_API void rlx_decoder_free (RlxDecoder *decoder);
/* Appends to text. Binary data is an error; the text before it is still appended. */
RLX_API gboolean rlx_decoder_push (RlxDecoder *decoder, const guint8 *bytes, gsize length,
                                   GString *text, GError **error);
/* Appends what is left, and readies the decoder for another stream. */
RLX_API gboolean rlx_decoder_finish (RlxDecoder *decoder, GString *text, GError **error);

/* The text of Pango markup. What is neither a tag nor an entity stays as it is. */
RLX_API char *rlx_strip_markup (const char *markup);

/* A copy without the white space at its ends. */
RLX_API char *rlx_trim (const char *text);

typedef struct RlxLines RlxLines;

RLX_API RlxLines *rlx_lines_new (void);
RLX_API void rlx_lines_free (RlxLines *lines);
/* Adds running text, and returns the lines that it completes: trimmed, and none blank. */
RLX_API GStrv rlx_lines_push (RlxLines *lines, const char *text);

/* Punctuation */

#define RLX_DEFAULT_LOOKAHEAD 4

typedef struct RlxPunctuator RlxPunctuator;

/* A word is final once lookahead more have come. */
RLX_API RlxPunctuator *rlx_punctuator_new (RlxModel *model, guint lookahead, GError **error);
RLX_API void rlx_punctuator_free (RlxPunctuator *punctuator);
RLX_API RlxStream *rlx_punctuator_get_stream (RlxPunctuator *punctuator);

/* Adds a stretch of running text, which may end inside a word. */
RLX_API gboolean rlx_punctuator_push (RlxPunctuator *punctuator, const char *text, GError **error);
/* Adds a unit, such as a cue or a word, which comes back as exactly one piece. Finish between
 * running text and units. */
RLX_API gboolean rlx_punctuator_push_unit (RlxPunctuator *punctuator, const char *text,
                                           GError **error);
/* Ends the text, which makes all of it final. The next text starts afresh. */
RLX_API gboolean rlx_punctuator_finish (RlxPunctuator *punctuator, GError **error);
/* The next piece of final text, or NULL. Free it with g_free (). */
RLX_API char *rlx_punctuator_pop (RlxPunctuator *punctuator);
/* Drops all text and starts afresh. Call it to go on after an error. */
RLX_API void rlx_punctuator_reset (RlxPunctuator *punctuator);

/* Embeddings */

typedef enum {
  RLX_OVERFLOW_SPLIT, /* text past the model's limit gives more vectors */
  RLX_OVERFLOW_TRUNCATE,
} RlxOverflow;

typedef struct {
  const char *prefix; /* put before each text; NULL for the model's default prompt, if any */
  RlxOverflow overflow;
  gpointer reserved[8];
} RlxEmbedOptions;

typedef struct {
  guint source; /* the index of its text */
  char *text;   /* that text, or the part of it that a split gave this vector */
  float *values;
  guint dimensions;
} RlxEmbedding;

typedef struct RlxEmbedder RlxEmbedder;

/* Options may be NULL. */
RLX_API RlxEmbedder *rlx_embedder_new (RlxModel *model, const RlxEmbedOptions *options,
                                       GError **error);
RLX_API void rlx_embedder_free (RlxEmbedder *embedder);
RLX_API RlxStream *rlx_embedder_get_stream (RlxEmbedder *embedder);

/* Embeds texts in batches. Returns an array that owns its RlxEmbedding, in the texts' order. */
RLX_API GPtrArray *rlx_embedder_embed (RlxEmbedder *embedder, const char *const *texts, guint count,
                                       GError **error);

/* One line of JSON, with its newline. Times are seconds; a negative one is left out. */
RLX_API char *rlx_embedding_to_json (const RlxEmbedding *embedding, double start, double end);

/* Measuring */

/* Times steps of sequences x tokens from host to host, on new input each time. */
RLX_API gboolean rlx_bench (RlxModel *model, guint sequences, guint tokens, RlxStats *stats,
                            GError **error);

typedef struct {
  const char *device;
  const char *kernels;
  const char *precision;
  const char *name;
  double error; /* the worst difference from the plain C reference, relative to the values' size */
  double tolerance;
  gboolean passed;
} RlxCheckResult;

typedef void (*RlxCheckFunc) (const RlxCheckResult *result, gpointer data);

/* Compares every kernel variant with the reference, on one device or (NULL) on all. A wrong result
 * is reported; only a device that cannot run is an error. */
RLX_API gboolean rlx_check (const char *device, RlxCheckFunc report, gpointer data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxModel, rlx_model_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxDecoder, rlx_decoder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxLines, rlx_lines_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxPunctuator, rlx_punctuator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxEmbedder, rlx_embedder_free)

G_END_DECLS
