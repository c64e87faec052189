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
  gboolean is_auto; /* whether "auto" picks it, for a model that is not tuned */
} RlxDeviceInfo;

/* The usable devices, as an array that owns its RlxDeviceInfo. */
RLX_API GPtrArray *rlx_list_devices (GError **error);

/* Models */

typedef enum {
  RLX_PRECISION_AUTO,
  RLX_PRECISION_F32,
  RLX_PRECISION_F16,
  RLX_PRECISION_INT8,
  RLX_PRECISION_INT4,
} RlxPrecision;

typedef enum {
  RLX_POOLING_AUTO, /* as the model's folder says */
  RLX_POOLING_MEAN,
  RLX_POOLING_CLS,
  RLX_POOLING_LAST,
  RLX_POOLING_NONE, /* a vector for each token; from a language model, its logits */
} RlxPoolingMode;

/* Is told which device was chosen and why; and as a warning, that "auto" gave up on a GPU or that a
 * model may be cached only in part. */
typedef void (*RlxNoticeFunc) (gboolean is_warning, const char *message, gpointer data);

typedef struct {
  const char *device; /* "auto" (also NULL), "cpu", "vulkan" or "vulkan:N" */
  RlxPrecision precision;
  guint threads;           /* on the CPU; 0 chooses */
  gboolean random_weights; /* for timing: only config.json is read */
  RlxPoolingMode pooling;  /* for an encoder */
  guint layer;             /* an encoder stops after this one, counted from 1; 0 for all */
  gboolean
      transcribe;    /* a speech model keeps its head, unpooled; Whisper only without "generate" */
  gboolean generate; /* a model such as Llama keeps its head and a KV cache; otherwise it embeds */
  guint context;     /* tokens in that cache; 0 for RLX_DEFAULT_CONTEXT */
  RlxNoticeFunc notice; /* optional; called before rlx_model_open () returns */
  gpointer notice_data;
  gpointer reserved[8];
} RlxOptions;

#define RLX_DEFAULT_PUNCTUATION_MODEL "punctuate-en"
#define RLX_DEFAULT_TEXT_EMBEDDING_MODEL "sentence-transformers/all-MiniLM-L6-v2"
#define RLX_DEFAULT_AUDIO_EMBEDDING_MODEL "openai/whisper-tiny"
#define RLX_DEFAULT_TRANSCRIPTION_MODEL "facebook/wav2vec2-base-960h"
#define RLX_SAMPLE_RATE 16000 /* all sound is mono floats at this rate */
#define RLX_MAX_THREADS 256
#define RLX_DEFAULT_CONTEXT 2048
#define RLX_MAX_CONTEXT 32768

typedef struct RlxModel RlxModel;

/* Opens a folder, a built-in model, or a hub id in the Hugging Face cache; never the network.
 * Models opened with the same options share their weights. Options may be NULL. */
RLX_API RlxModel *rlx_model_open (const char *name, const RlxOptions *options, GError **error);
RLX_API RlxModel *rlx_model_ref (RlxModel *model);
RLX_API void rlx_model_unref (RlxModel *model);

RLX_API gboolean rlx_model_reads_audio (const RlxModel *model);
RLX_API gboolean rlx_model_generates (const RlxModel *model);
/* Fails, naming a model that would do, unless this one embeds sound, or else text. */
RLX_API gboolean rlx_model_require_encoder (const RlxModel *model, gboolean of_audio,
                                            GError **error);

/* The folder that rlx_model_open () reads for a name. */
RLX_API char *rlx_model_locate (const char *name, GError **error);

/* Writes a model in fewer bits to a new or empty folder, which then gives the same results as the
 * original does at that precision. "auto" means int8. */
RLX_API gboolean rlx_model_pack (const char *name, const char *folder, RlxPrecision precision,
                                 GError **error);

/* Fails if what a folder has so far shows that no job could run its model. It reads no weights,
 * and a file that is missing or damaged is no failure. */
RLX_API gboolean rlx_model_check_support (const char *folder, GError **error);

/* The folder of a hub id in the Hugging Face cache, whether or not it exists. Here and in a model's
 * name, an id may end in @REVISION. */
RLX_API char *rlx_hub_repository (const char *id, GError **error);
/* The file in which the hub's own client stores its token, whether or not it exists. */
RLX_API char *rlx_hub_token_path (void);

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
  guint64 memory;    /* bytes that the model holds on the device, for all of its streams */
  double log_mel_ms; /* from rlx_bench (), which leaves it out of a step */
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
/* Names the charset of text that has no byte order mark; NULL for the usual ones. */
RLX_API gboolean rlx_decoder_set_encoding (RlxDecoder *decoder, const char *encoding,
                                           GError **error);
/* What the decoder had to drop or guess since the last call, or NULL. The caller frees it. */
RLX_API char *rlx_decoder_take_warning (RlxDecoder *decoder);
/* Appends to text. Binary data, over 4 MiB at once and a word of over 1 MiB are errors; the text
 * before them is still appended. */
RLX_API gboolean rlx_decoder_push (RlxDecoder *decoder, const guint8 *bytes, gsize length,
                                   GString *text, GError **error);
/* Appends what is left, and readies the decoder for another stream. */
RLX_API gboolean rlx_decoder_finish (RlxDecoder *decoder, GString *text, GError **error);

/* The text of Pango markup. What is neither a tag nor an entity stays as it is. */
RLX_API char *rlx_strip_markup (const char *markup);

/* A whole file's text, decoded in the same way. */
RLX_API char *rlx_read_text_file (const char *path, GError **error);

/* Text and time
 *
 * A job takes running text, which may end inside a word, or units, such as cues or a transcriber's
 * words; finish between the two. Times are nanoseconds. Untimed text arrives at the "now" of the
 * last advance, on any clock that the caller likes, so without an advance no deadline passes.
 */

#define RLX_NO_TIME G_GINT64_CONSTANT (-1)
#define RLX_FOREVER (G_MAXINT64 / 2) /* the latest time that a job takes */

typedef struct {
  char *text;
  gint64 start, end; /* or RLX_NO_TIME */
  guint64 source; /* the caller's rising number for a unit; in a result, that of its first unit */
} RlxText;

RLX_API void rlx_text_free (RlxText *text);

/* What a job still holds. */
typedef struct {
  gint64 start;    /* nothing held starts earlier; RLX_NO_TIME if nothing timed is held */
  guint64 source;  /* the oldest unit held; G_MAXUINT64 if none */
  gint64 deadline; /* when to advance next, or RLX_NO_TIME */
} RlxHeld;

typedef enum {
  RLX_UNIT_AUTO,
  RLX_UNIT_BUFFER, /* each unit as it came; running text with its own white space, or by lines */
  RLX_UNIT_WORD,
  RLX_UNIT_SENTENCE,
  RLX_UNIT_ROLLUP, /* each word gives the caption so far */
} RlxUnit;

/* Punctuation */

typedef enum {
  RLX_BOUNDARY_NONE,
  RLX_BOUNDARY_LINE, /* each line or unit is a whole text */
} RlxBoundary;

typedef enum {
  RLX_SEPARATOR_AUTO,
  RLX_SEPARATOR_NONE,
  RLX_SEPARATOR_SPACE,
  RLX_SEPARATOR_NEWLINE,
} RlxSeparator;

/* As rlxrwkv's properties, in milliseconds. Start from RLX_PUNCTUATE_DEFAULTS. */
typedef struct {
  RlxUnit unit;
  guint lookahead;
  guint latency;
  guint accumulate_time;
  guint max_chars;
  gboolean extend_duration;
  RlxBoundary boundary;
  RlxSeparator separator;
  gpointer reserved[8];
} RlxPunctuateOptions;

/* clang-format off */
#define RLX_PUNCTUATE_DEFAULTS { RLX_UNIT_BUFFER, 4, 1500, 4000, 84, FALSE, RLX_BOUNDARY_NONE, \
                                 RLX_SEPARATOR_AUTO, { NULL } }
/* clang-format on */

typedef struct RlxPunctuator RlxPunctuator;

/* Options may be NULL. After an error, a punctuator still holds all of its text. */
RLX_API RlxPunctuator *rlx_punctuator_new (RlxModel *model, const RlxPunctuateOptions *options,
                                           GError **error);
RLX_API void rlx_punctuator_free (RlxPunctuator *punctuator);
RLX_API RlxStream *rlx_punctuator_get_stream (RlxPunctuator *punctuator);
/* Reads names and terms, one a line, whose case wins over the model's. NULL forgets them. */
RLX_API gboolean rlx_punctuator_set_spellings (RlxPunctuator *punctuator, const char *path,
                                               GError **error);

RLX_API gboolean rlx_punctuator_push (RlxPunctuator *punctuator, const char *text, GError **error);
RLX_API gboolean rlx_punctuator_push_unit (RlxPunctuator *punctuator, const RlxText *unit,
                                           GError **error);
/* Releases what is due by now. No word that is still to come starts before the time heard, which is
 * the same unless the input runs late. */
RLX_API gboolean rlx_punctuator_advance (RlxPunctuator *punctuator, gint64 now, gint64 heard,
                                         GError **error);
/* Ends the sentence, and makes all text final. The model keeps it as context for the next. */
RLX_API gboolean rlx_punctuator_finish (RlxPunctuator *punctuator, gboolean more_follows,
                                        GError **error);
/* The next final text, or NULL. */
RLX_API RlxText *rlx_punctuator_pop (RlxPunctuator *punctuator);
/* Undoes a pop whose text could not be delivered, so that a saved state has it. */
RLX_API void rlx_punctuator_put_back (RlxPunctuator *punctuator, const RlxText *text);
RLX_API RlxHeld rlx_punctuator_get_held (RlxPunctuator *punctuator);

/* Drops all text and context. */
RLX_API void rlx_punctuator_reset (RlxPunctuator *punctuator);
/* The context and all text that is held, for any device. The decoder that feeds it may be NULL. */
RLX_API GBytes *rlx_punctuator_save (RlxPunctuator *punctuator, const RlxDecoder *decoder,
                                     GError **error);
/* Replaces both with a saved state. If it fails, nothing has changed. */
RLX_API gboolean rlx_punctuator_load (RlxPunctuator *punctuator, RlxDecoder *decoder, GBytes *bytes,
                                      GError **error);

/* Generation: a language model answers each unit, or each line of running text */

/* As rlxrwkv's properties. Start from RLX_GENERATE_DEFAULTS. */
typedef struct {
  const char *prompt;      /* the text takes the place of each "{}" */
  const char *instruction; /* read once, before the first prompt; may be NULL */
  const char *const *stop; /* a list that ends in NULL; may be NULL */
  guint max_tokens;
  double temperature, top_p;
  guint seed;
  RlxSeparator separator;
  gpointer reserved[8];
} RlxGenerateOptions;

/* clang-format off */
#define RLX_GENERATE_DEFAULTS { "{}", NULL, NULL, 128, 0, 1, 0, RLX_SEPARATOR_AUTO, { NULL } }
/* clang-format on */

typedef struct RlxGenerator RlxGenerator;

/* Open the model with "generate". Options may be NULL. The rest works as for a punctuator, except
 * that the model runs in pop. After an error there, the next pop goes on where it stopped. */
RLX_API RlxGenerator *rlx_generator_new (RlxModel *model, const RlxGenerateOptions *options,
                                         GError **error);
RLX_API void rlx_generator_free (RlxGenerator *generator);
RLX_API RlxStream *rlx_generator_get_stream (RlxGenerator *generator);
RLX_API gboolean rlx_generator_push (RlxGenerator *generator, const char *text, GError **error);
RLX_API gboolean rlx_generator_push_unit (RlxGenerator *generator, const RlxText *unit,
                                          GError **error);
RLX_API void rlx_generator_finish (RlxGenerator *generator);
RLX_API RlxText *rlx_generator_pop (RlxGenerator *generator, GError **error);
RLX_API void rlx_generator_put_back (RlxGenerator *generator, const RlxText *text);
RLX_API RlxHeld rlx_generator_get_held (RlxGenerator *generator);
RLX_API void rlx_generator_reset (RlxGenerator *generator);
RLX_API GBytes *rlx_generator_save (RlxGenerator *generator, const RlxDecoder *decoder,
                                    GError **error);
RLX_API gboolean rlx_generator_load (RlxGenerator *generator, RlxDecoder *decoder, GBytes *bytes,
                                     GError **error);

/* Segments: the stretches of a text that each get a vector */

/* As rlxembed's properties, in milliseconds. */
typedef struct {
  RlxUnit unit;
  guint window, hop;
  guint window_words, hop_words;
  gpointer reserved[8];
} RlxSegmentOptions;

typedef struct RlxSegmenter RlxSegmenter;

/* Options may be NULL. The rest works as for a punctuator. */
RLX_API RlxSegmenter *rlx_segmenter_new (const RlxSegmentOptions *options, GError **error);
RLX_API void rlx_segmenter_free (RlxSegmenter *segmenter);
RLX_API gboolean rlx_segmenter_push (RlxSegmenter *segmenter, const char *text, GError **error);
RLX_API gboolean rlx_segmenter_push_unit (RlxSegmenter *segmenter, const RlxText *unit,
                                          GError **error);
RLX_API void rlx_segmenter_advance (RlxSegmenter *segmenter, gint64 now, gint64 heard);
RLX_API void rlx_segmenter_finish (RlxSegmenter *segmenter);
RLX_API RlxText *rlx_segmenter_pop (RlxSegmenter *segmenter);
RLX_API RlxHeld rlx_segmenter_get_held (RlxSegmenter *segmenter);
RLX_API void rlx_segmenter_reset (RlxSegmenter *segmenter);
/* How long after its start a segment may come. It rises once single words begin to gather. */
RLX_API gint64 rlx_segmenter_get_latency (const RlxSegmenter *segmenter);

/* Sound */

typedef struct {
  float *samples;
  gsize count;
  gint64 start, end; /* A job reads only the start. With RLX_NO_TIME, a sound follows the last. */
  gboolean is_whole; /* an event with quiet at both ends */
} RlxSound;

RLX_API void rlx_sound_free (RlxSound *sound);
/* Both take any rate and channels. The file is WAV, FLAC, Ogg, MP3 or another that libsndfile
 * reads. */
RLX_API RlxSound *rlx_sound_read (const char *path, GError **error);
RLX_API RlxSound *rlx_sound_convert (const float *samples, gsize frames, guint channels, guint rate,
                                     GError **error);

typedef struct {
  guint window, hop;     /* milliseconds; a hop of 0 means no overlap */
  gboolean finds_events; /* only what stands out from the background; in windows, if it is longer */
  gpointer reserved[8];
} RlxSliceOptions;

typedef struct RlxSlicer RlxSlicer;

/* Cuts a stream of sound into windows. Finish at a gap, and at the end. */
RLX_API RlxSlicer *rlx_slicer_new (const RlxSliceOptions *options);
RLX_API void rlx_slicer_free (RlxSlicer *slicer);
RLX_API gboolean rlx_slicer_push (RlxSlicer *slicer, const RlxSound *sound, GError **error);
RLX_API void rlx_slicer_finish (RlxSlicer *slicer);
RLX_API RlxSound *rlx_slicer_pop (RlxSlicer *slicer);
RLX_API RlxHeld rlx_slicer_get_held (RlxSlicer *slicer);
RLX_API void rlx_slicer_reset (RlxSlicer *slicer);

/* Transcription */

#define RLX_LEAST_TRANSCRIPTION_LATENCY 1000

typedef struct RlxTranscriber RlxTranscriber;

/* Open the model with "transcribe". The latency, in milliseconds, sets the length of its chunks. */
RLX_API RlxTranscriber *rlx_transcriber_new (RlxModel *model, guint latency, GError **error);
RLX_API void rlx_transcriber_free (RlxTranscriber *transcriber);
RLX_API RlxStream *rlx_transcriber_get_stream (RlxTranscriber *transcriber);
RLX_API gboolean rlx_transcriber_push (RlxTranscriber *transcriber, const RlxSound *sound,
                                       GError **error);
RLX_API gboolean rlx_transcriber_finish (RlxTranscriber *transcriber, GError **error);
/* The next word, as the model writes it; an empty text for a pause; or NULL. */
RLX_API RlxText *rlx_transcriber_pop (RlxTranscriber *transcriber);
RLX_API RlxHeld rlx_transcriber_get_held (RlxTranscriber *transcriber);
RLX_API void rlx_transcriber_reset (RlxTranscriber *transcriber);

/* Embeddings */

typedef enum {
  RLX_OVERFLOW_SPLIT, /* text past the model's limit gives more vectors */
  RLX_OVERFLOW_TRUNCATE,
} RlxOverflow;

typedef enum {
  RLX_NORMALIZE_AUTO, /* as the model's folder says of pooled vectors */
  RLX_NORMALIZE_ON,
  RLX_NORMALIZE_OFF,
} RlxNormalize;

typedef struct {
  const char *prefix; /* put before each text; NULL for the model's default prompt, if any */
  RlxOverflow overflow;
  RlxNormalize normalize;
  guint dimensions; /* how many values to keep, before normalising; 0 for all */
  gpointer reserved[8];
} RlxEmbedOptions;

typedef struct {
  guint source; /* the index of its text or sound */
  char *text;   /* that text, or this vector's part of it; NULL for a token that is not in it */
  float *values;
  guint dimensions;
  gint64 start, end; /* of its sound, or its frame of that; RLX_NO_TIME for text */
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
/* The same for search queries, which get the prefix that the property "query-prefix" describes. */
RLX_API GPtrArray *rlx_embedder_embed_queries (RlxEmbedder *embedder, const char *const *texts,
                                               guint count, GError **error);

RLX_API GPtrArray *rlx_embedder_embed_sounds (RlxEmbedder *embedder, const RlxSound *const *sounds,
                                              guint count, GError **error);
RLX_API guint rlx_embedder_get_dimensions (const RlxEmbedder *embedder);

/* One line of JSON, with its newline. Times are seconds; a negative one is left out. */
RLX_API char *rlx_embedding_to_json (const RlxEmbedding *embedding, double start, double end);
/* The same, with the embedder's model and settings, which "rlx search" reads. */
RLX_API char *rlx_embedder_to_json (const RlxEmbedder *embedder, const RlxEmbedding *embedding,
                                    double start, double end);

/* Matching */

typedef struct {
  char *label;
  char *text;      /* either this */
  RlxSound *sound; /* or this */
} RlxExample;

RLX_API void rlx_example_free (RlxExample *example);
/* Reads a file of "label<TAB>phrase" lines, or a folder of label/sound-file, into an array that
 * owns its RlxExample. */
RLX_API GPtrArray *rlx_examples_read (const char *path, GError **error);

typedef struct {
  const char *label; /* NULL for no match; it lasts until the examples are cleared */
  double score;
} RlxMatch;

typedef struct RlxMatcher RlxMatcher;

/* Open an audio model with RLX_POOLING_NONE. The segments say how the stream is cut, by a segmenter
 * or by a slicer that finds events. Options may be NULL. */
RLX_API RlxMatcher *rlx_matcher_new (RlxModel *model, const RlxSegmentOptions *segments,
                                     const RlxEmbedOptions *options, GError **error);
RLX_API void rlx_matcher_free (RlxMatcher *matcher);
RLX_API RlxStream *rlx_matcher_get_stream (RlxMatcher *matcher);
RLX_API gboolean rlx_matcher_add (RlxMatcher *matcher, const RlxExample *example, GError **error);
RLX_API void rlx_matcher_clear (RlxMatcher *matcher);
/* These take a stream's segments in order. One that overlaps a match does not match that label
 * again, until a reset. */
RLX_API gboolean rlx_matcher_match_text (RlxMatcher *matcher, const RlxText *text, double threshold,
                                         RlxMatch *match, GError **error);
RLX_API gboolean rlx_matcher_match_sound (RlxMatcher *matcher, const RlxSound *sound,
                                          double threshold, RlxMatch *match, GError **error);
RLX_API void rlx_matcher_reset (RlxMatcher *matcher);

/* Measuring */

/* Times steps of sequences x tokens from host to host, on new input each time. For an audio model
 * the tokens are seconds. */
RLX_API gboolean rlx_bench (RlxModel *model, guint sequences, guint tokens, RlxStats *stats,
                            GError **error);

typedef struct {
  char name[64];
  double ms;
} RlxDispatchTime;

/* The median time of each of such a step's dispatches, or on the CPU its ops: an array of
 * RlxDispatchTime. */
RLX_API GArray *rlx_profile (RlxModel *model, guint sequences, guint tokens, GError **error);

typedef struct {
  const char *device;
  const char *kernels;
  const char *precision;
  const char *name;
  double error; /* the worst difference from the scalar reference, relative to the values' size */
  double tolerance;
  gboolean passed;
} RlxCheckResult;

typedef void (*RlxCheckFunc) (const RlxCheckResult *result, gpointer data);

/* Compares every kernel variant with the reference, on one device or (NULL) on all. A wrong result
 * is reported; only a device that cannot run is an error. */
RLX_API gboolean rlx_check (const char *device, RlxCheckFunc report, gpointer data, GError **error);

/* Tuning */

#define RLX_TUNE_STEPS 2

/* One way to run a model. */
typedef struct {
  const char *model;
  guint layers, timed_layers; /* a large model is timed on its first layers alone */
  const char *device;         /* "cpu" or "vulkan:N" */
  const char *kernels;
  const char *precision;
  const char *steps[RLX_TUNE_STEPS]; /* such as "1 word"; the second may be NULL */
  double ms[RLX_TUNE_STEPS];
  gboolean is_timed;
  const char *fault; /* why it is not timed; NULL if no time was left */
  gboolean wins_on_device;
  gboolean wins;
} RlxTuneResult;

typedef void (*RlxTuneFunc) (const RlxTuneResult *result, gpointer data);

/* Times the models in each way that "auto" could run them, for about so many seconds at most.
 * Models that are opened later, in any process, follow the winners. The list ends in NULL; without
 * one, the built-in and cached models are tuned. The function is optional, and is called at the
 * end. */
RLX_API gboolean rlx_tune (const char *const *models, guint seconds, RlxTuneFunc report,
                           gpointer data, GError **error);

/* The file of the winners, whether or not it exists. NULL if RLX_TUNING is empty. */
RLX_API char *rlx_tuning_path (void);

typedef struct {
  char *model; /* as it was named when it was tuned */
  char *device;
  char *kernels;
  char *precision;
} RlxTunedInfo;

/* The winners in force, as an array that owns its RlxTunedInfo. If the record is absent, damaged or
 * stale, the error is RLX_ERROR_NOT_FOUND, RLX_ERROR_DAMAGED or RLX_ERROR_UNSUPPORTED. */
RLX_API GPtrArray *rlx_list_tuned (GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxModel, rlx_model_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxDecoder, rlx_decoder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxText, rlx_text_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSegmenter, rlx_segmenter_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxPunctuator, rlx_punctuator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxGenerator, rlx_generator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxEmbedder, rlx_embedder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSound, rlx_sound_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxSlicer, rlx_slicer_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxTranscriber, rlx_transcriber_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxExample, rlx_example_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxMatcher, rlx_matcher_free)

G_END_DECLS
