/* Runs parsers inside measured (), whose instructions valgrind counts. Each run has three
 * arguments:
 *
 *   json|weights|tokenizer FOLDER -
 *   decoder|markup|embedding|lines|sentences|windows FILE -
 *   examples|spellings|replacements|mask FILE -
 *   tokens|punctuation|state FILE MODEL
 *   words FILE -
 */
#include "files/safetensors.h"
#include "rlx-job.h"
#include "runtime/model.h"

#define ROWS 1000000
#define BLOCK 4096

typedef struct {
  const char *path;
  char *text;
  gsize size;
  RlxTokenizer *tokenizer;
  RlxPunctuator *punctuator;
  GBytes *state;
} Input;

static void
segment (const Input *input, RlxSegmentOptions options, GError **error)
{
  g_autoptr (RlxSegmenter) segmenter = rlx_segmenter_new (&options, NULL);
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  for (gsize at = 0; at < input->size && !*error; at += BLOCK)
    if (rlx_decoder_push (decoder, (guint8 *) input->text + at, MIN (BLOCK, input->size - at),
                          g_string_truncate (text, 0), error))
      rlx_segmenter_push (segmenter, text->str, error);
  rlx_segmenter_finish (segmenter);
}

static void
parse_words (const Input *input, GError **error)
{
  g_autoptr (RlxJob) job = g_object_new (rlx_word_parser_get_type (), NULL);
  rlx_job_describe_input (job, RLX_SOURCE_PIPE, RLX_TEXT_BYTES);
  rlx_job_start (job, NULL);
  for (gsize at = 0; at < input->size; at += BLOCK)
    rlx_job_push_text (job, (guint8 *) input->text + at, MIN (BLOCK, input->size - at), NULL);
  rlx_job_finish (job, FALSE, NULL);
  for (RlxResult *result = NULL; (result = rlx_job_pop (job, error));)
    rlx_result_free (result);
}

/* Nothing is freed, as the process ends. */
static void
measured (const char *parser, const Input *input, GError **error)
{
  if (g_str_equal (parser, "json"))
    rlx_checkpoint_new (input->path, error);
  else if (g_str_equal (parser, "weights"))
    rlx_safetensors_open (input->path, error);
  else if (g_str_equal (parser, "tokenizer"))
    rlx_tokenizer_load (input->path, ROWS, error);
  else if (g_str_equal (parser, "decoder"))
    rlx_read_text_file (input->path, error);
  else if (g_str_equal (parser, "markup"))
    rlx_strip_markup (input->text);
  else if (g_str_equal (parser, "spellings"))
    rlx_spellings_read (input->path, error);
  else if (g_str_equal (parser, "replacements"))
    rlx_terms_read (input->path, RLX_TERMS_REPLACEMENTS, NULL, error);
  else if (g_str_equal (parser, "mask"))
    rlx_terms_read (input->path, RLX_TERMS_MASK, NULL, error);
  else if (g_str_equal (parser, "examples"))
    rlx_examples_read (input->path, error);
  else if (g_str_equal (parser, "embedding"))
    rlx_embedding_to_json (&(RlxEmbedding){ .text = input->text }, -1, -1);
  else if (g_str_equal (parser, "lines"))
    segment (input, (RlxSegmentOptions){ .unit = RLX_UNIT_BUFFER }, error);
  else if (g_str_equal (parser, "sentences"))
    segment (input, (RlxSegmentOptions){ .unit = RLX_UNIT_SENTENCE }, error);
  else if (g_str_equal (parser, "windows"))
    segment (input, (RlxSegmentOptions){ .window_words = 20, .hop_words = 5 }, error);
  else if (g_str_equal (parser, "words"))
    parse_words (input, error);
  else if (g_str_equal (parser, "tokens"))
    rlx_tokenizer_encode (input->tokenizer, input->text, FALSE,
                          g_array_new (FALSE, FALSE, sizeof (RlxToken)));
  else if (g_str_equal (parser, "state"))
    rlx_punctuator_load (input->punctuator, NULL, input->state, error);
  else if (rlx_punctuator_push (input->punctuator, input->text, error))
    rlx_punctuator_finish (input->punctuator, FALSE, error);
}

static void
prepare (const char *parser, const char *folder, Input *input, GError **error)
{
  if (g_str_equal (parser, "tokens")) {
    input->tokenizer = rlx_tokenizer_load (folder, ROWS, error);
    return;
  }
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  options.unit = RLX_UNIT_SENTENCE;
  RlxModel *model = rlx_model_open (folder, &(RlxOptions){ "cpu", .threads = 1 }, error);
  input->punctuator = model ? rlx_punctuator_new (model, &options, error) : NULL;
  g_autofree char *spellings = g_build_filename (folder, "spellings.txt", NULL);
  if (!input->punctuator || !rlx_punctuator_set_spellings (input->punctuator, spellings, error)
      || !g_str_equal (parser, "state"))
    return;
  /* A punctuator that cannot run holds all of its text. */
  rlx_stream_set_cancelled (rlx_punctuator_get_stream (input->punctuator), TRUE);
  rlx_punctuator_push (input->punctuator, input->text, NULL);
  input->state = rlx_punctuator_save (input->punctuator, NULL, error);
}

int
main (int argc, char **argv)
{
  /* So that the compiler keeps it whole, and by its name. */
  void (*volatile measure) (const char *, const Input *, GError **) = measured;
  g_autoptr (GError) error = NULL;
  g_assert_true (argc % 3 == 1);
  for (char **run = argv + 1; *run && !error; run += 3) {
    Input input = { .path = run[1] };
    g_file_get_contents (input.path, &input.text, &input.size, NULL);
    if (!g_str_equal (run[2], "-"))
      prepare (run[0], run[2], &input, &error);
    if (!error)
      measure (run[0], &input, &error);
  }
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
