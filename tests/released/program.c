/* A user's program from the time of rlx 0.1, which calls every function of that release.
 * It stands for binaries that nobody will rebuild, so never adapt it to a later rlx.h.
 *
 * test_released.py runs it in a folder of small random models and other inputs. */
#include "rlx-0.1.h.txt"

#define ADD_TEST(function) g_test_add_func ("/" #function, function)
#define SECOND G_GINT64_CONSTANT (1000000000)
#define ENCODER_WIDTH 60
#define AUDIO_ENCODER_WIDTH 64
#define CANARY G_GUINT64_CONSTANT (0x5a5a5a5a5a5a5a5a)

/* Every call that should succeed is given this, and is checked by OK. */
static GError *error;
#define OK(call)                                                                                   \
  G_STMT_START                                                                                     \
  {                                                                                                \
    gboolean succeeded = !!(call);                                                                 \
    g_assert_no_error (error);                                                                     \
    g_assert_true (succeeded);                                                                     \
  }                                                                                                \
  G_STMT_END

static void
assert_failed_with (RlxError code)
{
  g_assert_error (error, RLX_ERROR, (int) code);
  g_clear_error (&error);
}

static RlxModel *
open_model (const char *name, RlxOptions options)
{
  options.device = "cpu";
  options.precision = RLX_PRECISION_F32;
  RlxModel *model = rlx_model_open (name, &options, &error);
  OK (model);
  return model;
}

static void
assert_has_run (RlxStream *stream)
{
  struct {
    RlxStats stats;
    guint64 canary; /* A structure that had grown would reach this. */
  } guarded = { .canary = CANARY };
  rlx_stream_get_stats (stream, &guarded.stats);
  g_assert_true (g_str_has_prefix (guarded.stats.device, "cpu"));
  g_assert_cmpstr (guarded.stats.precision, ==, "f32");
  g_assert_cmpuint (guarded.stats.steps, >, 0);
  g_assert_cmpuint (guarded.stats.tokens, >=, guarded.stats.steps);
  g_assert_cmpuint (guarded.canary, ==, CANARY);
}

static void
assert_holds_nothing (RlxHeld held)
{
  g_assert_cmpint (held.start, ==, RLX_NO_TIME);
  g_assert_cmpuint (held.source, ==, G_MAXUINT64);
  g_assert_cmpint (held.deadline, ==, RLX_NO_TIME);
}

/* Frees the text. */
static void
assert_text (RlxText *text, const char *expected, gint64 start, gint64 end)
{
  g_assert_nonnull (text);
  g_assert_cmpstr (text->text, ==, expected);
  g_assert_cmpint (text->start, ==, start);
  g_assert_cmpint (text->end, ==, end);
  rlx_text_free (text);
}

static RlxSound *
read_sound (const char *path)
{
  RlxSound *sound = rlx_sound_read (path, &error);
  OK (sound);
  return sound;
}

static void
count_notice (gboolean is_warning, const char *message, gpointer count)
{
  g_assert_false (is_warning);
  g_assert_cmpstr (message, !=, "");
  ++*(guint *) count;
}

static void
devices_and_models_are_found (void)
{
  g_autoptr (GPtrArray) devices = rlx_list_devices (&error);
  OK (devices);
  const RlxDeviceInfo *first = devices->pdata[0];
  g_assert_cmpstr (first->id, ==, "cpu");
  g_assert_cmpstr (first->kind, ==, "cpu");

  g_autofree char *folder = rlx_model_locate (RLX_DEFAULT_PUNCTUATION_MODEL, &error);
  OK (folder);
  g_assert_true (g_file_test (folder, G_FILE_TEST_IS_DIR));
  g_autofree char *repository = rlx_hub_repository ("team/model", &error);
  OK (repository);
  g_assert_true (g_str_has_suffix (repository, "/models--team--model"));
  g_assert_null (rlx_model_open ("./absent", NULL, &error));
  assert_failed_with (RLX_ERROR_NOT_FOUND);

  guint notices = 0;
  g_autoptr (RlxModel) model =
      open_model ("./encoder", (RlxOptions){ .notice = count_notice, .notice_data = &notices });
  g_assert_cmpuint (notices, >, 0);
  g_assert_true (rlx_model_ref (model) == model);
  rlx_model_unref (model);
  g_assert_false (rlx_model_reads_audio (model));
  g_assert_false (rlx_model_generates (model));
  OK (rlx_model_require_encoder (model, FALSE, &error));
  g_assert_false (rlx_model_require_encoder (model, TRUE, &error));
  assert_failed_with (RLX_ERROR_UNSUPPORTED);
}

static void
bytes_become_text (void)
{
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  const guint8 utf16[] = { 0xff, 0xfe, 0xe9, 0, '\r', 0, '\n', 0, 'a', 0 };
  OK (rlx_decoder_push (decoder, utf16, 3, text, &error));
  OK (rlx_decoder_push (decoder, utf16 + 3, sizeof utf16 - 3, text, &error));
  OK (rlx_decoder_finish (decoder, text, &error));
  g_assert_cmpstr (text->str, ==, "é\na");

  g_autofree char *file = rlx_read_text_file ("windows-1252.txt", &error);
  OK (file);
  g_assert_cmpstr (file, ==, "café au lait\n");
  g_autofree char *plain = rlx_strip_markup ("<i>salt</i> &amp; pepper");
  g_assert_cmpstr (plain, ==, "salt & pepper");
}

static RlxPunctuator *
new_punctuator (const RlxPunctuateOptions *options)
{
  g_autoptr (RlxModel) model = open_model (RLX_DEFAULT_PUNCTUATION_MODEL, (RlxOptions){ 0 });
  RlxPunctuator *punctuator = rlx_punctuator_new (model, options, &error);
  OK (punctuator);
  return punctuator;
}

static void
assert_finishes_as (RlxPunctuator *punctuator, const char *expected)
{
  g_autoptr (GString) all = g_string_new (NULL);
  OK (rlx_punctuator_finish (punctuator, FALSE, &error));
  for (RlxText *text = NULL; (text = rlx_punctuator_pop (punctuator)); rlx_text_free (text))
    g_string_append (all, text->text);
  g_assert_cmpstr (all->str, ==, expected);
}

static void
running_text_is_punctuated_across_a_saved_state (void)
{
  g_autoptr (RlxPunctuator) first = new_punctuator (NULL);
  g_autoptr (RlxPunctuator) second = new_punctuator (NULL);
  g_autoptr (RlxDecoder) decoder = rlx_decoder_new ();
  OK (rlx_punctuator_push (first, "what ti", &error));
  g_autoptr (GBytes) state = rlx_punctuator_save (first, decoder, &error);
  OK (state);
  OK (rlx_punctuator_load (second, decoder, state, &error));
  OK (rlx_punctuator_push (second, "me is it", &error));
  assert_finishes_as (second, "What time is it?");
  assert_has_run (rlx_punctuator_get_stream (second));

  rlx_punctuator_reset (first);
  OK (rlx_punctuator_set_spellings (first, "spellings.txt", &error));
  OK (rlx_punctuator_push (first, "what time is it", &error));
  assert_finishes_as (first, "What TIME is it?");
}

static void
a_cue_comes_out_at_its_deadline (void)
{
  RlxPunctuateOptions options = RLX_PUNCTUATE_DEFAULTS;
  options.separator = RLX_SEPARATOR_NONE;
  g_autoptr (RlxPunctuator) punctuator = new_punctuator (&options);
  const RlxText cue = { "what time is it", SECOND, 2 * SECOND, 7 };
  OK (rlx_punctuator_push_unit (punctuator, &cue, &error));
  RlxHeld held = rlx_punctuator_get_held (punctuator);
  g_assert_cmpint (held.start, ==, SECOND);
  g_assert_cmpuint (held.source, ==, 7);
  g_assert_cmpint (held.deadline, >, SECOND);
  g_assert_null (rlx_punctuator_pop (punctuator));

  OK (rlx_punctuator_advance (punctuator, 10 * SECOND, 10 * SECOND, &error));
  g_autoptr (RlxText) text = rlx_punctuator_pop (punctuator);
  g_assert_nonnull (text);
  g_assert_cmpuint (text->source, ==, 7);
  rlx_punctuator_put_back (punctuator, text);
  assert_text (rlx_punctuator_pop (punctuator), "What time is it?", SECOND, 2 * SECOND);
  g_assert_null (rlx_punctuator_pop (punctuator));
}

static RlxText *
pop_answer (RlxGenerator *generator)
{
  RlxText *answer = rlx_generator_pop (generator, &error);
  OK (answer);
  return answer;
}

static void
lines_and_cues_are_answered (void)
{
  RlxGenerateOptions options = RLX_GENERATE_DEFAULTS;
  options.prompt = "Q: {} A:";
  options.max_tokens = 6;
  options.separator = RLX_SEPARATOR_NONE;
  g_autoptr (RlxModel) model = open_model ("./generator", (RlxOptions){ .generate = TRUE });
  g_assert_true (rlx_model_generates (model));
  g_autoptr (RlxGenerator) generator = rlx_generator_new (model, &options, &error);
  OK (generator);
  g_autofree char *expected = rlx_read_text_file ("answer.txt", &error);
  OK (expected);

  OK (rlx_generator_push (generator, "hel", &error));
  g_autoptr (GBytes) state = rlx_generator_save (generator, NULL, &error);
  OK (state);
  rlx_generator_reset (generator);
  OK (rlx_generator_load (generator, NULL, state, &error));
  OK (rlx_generator_push (generator, "lo", &error));
  rlx_generator_finish (generator);
  assert_text (pop_answer (generator), expected, RLX_NO_TIME, RLX_NO_TIME);

  rlx_generator_reset (generator);
  OK (rlx_generator_push_unit (generator, &(RlxText){ "hello", SECOND, 2 * SECOND, 3 }, &error));
  g_assert_cmpuint (rlx_generator_get_held (generator).source, ==, 3);
  g_autoptr (RlxText) answer = pop_answer (generator);
  rlx_generator_put_back (generator, answer);
  assert_text (pop_answer (generator), expected, SECOND, 2 * SECOND);
  assert_holds_nothing (rlx_generator_get_held (generator));
  assert_has_run (rlx_generator_get_stream (generator));
}

static void
text_is_cut_into_segments (void)
{
  g_autoptr (RlxSegmenter) by_words =
      rlx_segmenter_new (&(RlxSegmentOptions){ .window_words = 2 }, &error);
  OK (by_words);
  OK (rlx_segmenter_push (by_words, "never seen", &error));
  rlx_segmenter_reset (by_words);
  OK (rlx_segmenter_push (by_words, "one two three", &error));
  rlx_segmenter_finish (by_words);
  assert_text (rlx_segmenter_pop (by_words), "one two", RLX_NO_TIME, RLX_NO_TIME);
  assert_text (rlx_segmenter_pop (by_words), "three", RLX_NO_TIME, RLX_NO_TIME);
  g_assert_null (rlx_segmenter_pop (by_words));

  g_autoptr (RlxSegmenter) by_time =
      rlx_segmenter_new (&(RlxSegmentOptions){ .window = 5000 }, &error);
  OK (by_time);
  g_assert_cmpint (rlx_segmenter_get_latency (by_time), >=, 5 * SECOND);
  OK (rlx_segmenter_push_unit (by_time, &(RlxText){ "hello", SECOND, 2 * SECOND, 0 }, &error));
  g_assert_cmpint (rlx_segmenter_get_held (by_time).start, ==, SECOND);
  g_assert_null (rlx_segmenter_pop (by_time));
  rlx_segmenter_advance (by_time, 20 * SECOND, 20 * SECOND);
  assert_text (rlx_segmenter_pop (by_time), "hello", SECOND, 6 * SECOND);
}

static void
sound_is_converted_and_sliced (void)
{
  const float stereo[] = { 0.25F, 0.75F, -0.5F, 0 };
  g_autoptr (RlxSound) mono = rlx_sound_convert (stereo, 2, 2, RLX_SAMPLE_RATE, &error);
  OK (mono);
  g_assert_cmpuint (mono->count, ==, 2);
  g_assert_cmpfloat (mono->samples[0], ==, 0.5F);
  g_assert_cmpfloat (mono->samples[1], ==, -0.25F);

  g_autoptr (RlxSound) sound = read_sound ("sounds/rising/a.wav");
  g_assert_cmpuint (sound->count, ==, RLX_SAMPLE_RATE);
  sound->start = 3 * SECOND;
  g_autoptr (RlxSlicer) slicer = rlx_slicer_new (&(RlxSliceOptions){ .window = 600 });
  OK (rlx_slicer_push (slicer, sound, &error));
  g_autoptr (RlxSound) window = rlx_slicer_pop (slicer);
  g_assert_nonnull (window);
  g_assert_cmpint (window->start, ==, 3 * SECOND);
  g_assert_cmpmem (window->samples, window->count * sizeof (float), sound->samples,
                   sizeof (float) * RLX_SAMPLE_RATE * 6 / 10);
  g_assert_null (rlx_slicer_pop (slicer));
  g_assert_cmpint (rlx_slicer_get_held (slicer).start, ==, window->end);

  rlx_slicer_finish (slicer);
  g_autoptr (RlxSound) rest = rlx_slicer_pop (slicer);
  g_assert_nonnull (rest);
  g_assert_cmpint (rest->end, ==, 4 * SECOND);
  OK (rlx_slicer_push (slicer, sound, &error));
  rlx_slicer_reset (slicer);
  g_assert_null (rlx_slicer_pop (slicer));
}

static void
sound_becomes_timed_words (void)
{
  g_autoptr (RlxModel) model = open_model ("./transcriber", (RlxOptions){ .transcribe = TRUE });
  g_autoptr (RlxTranscriber) transcriber = rlx_transcriber_new (model, 4000, &error);
  OK (transcriber);
  g_autoptr (RlxSound) sound = read_sound ("sounds/rising/a.wav");
  sound->start = 3 * SECOND;
  OK (rlx_transcriber_push (transcriber, sound, &error));
  g_assert_cmpint (rlx_transcriber_get_held (transcriber).start, ==, 3 * SECOND);
  OK (rlx_transcriber_finish (transcriber, &error));

  /* The model hears one letter, from the first frame to the last. */
  g_autoptr (RlxText) word = rlx_transcriber_pop (transcriber);
  g_assert_nonnull (word);
  g_assert_cmpstr (word->text, ==, "a");
  g_assert_cmpint (word->start, ==, 3 * SECOND);
  g_assert_cmpfloat_with_epsilon ((double) word->end / SECOND, 4, 0.05);
  assert_has_run (rlx_transcriber_get_stream (transcriber));

  OK (rlx_transcriber_push (transcriber, sound, &error));
  rlx_transcriber_reset (transcriber);
  OK (rlx_transcriber_finish (transcriber, &error));
  g_assert_null (rlx_transcriber_pop (transcriber));
}

static double
dot (const RlxEmbedding *a, const RlxEmbedding *b)
{
  double sum = 0;
  for (guint i = 0; i < a->dimensions; i++)
    sum += (double) a->values[i] * b->values[i];
  return sum;
}

static void
text_is_embedded_unless_cancelled (void)
{
  g_autoptr (RlxModel) model = open_model ("./encoder", (RlxOptions){ 0 });
  g_autoptr (RlxEmbedder) embedder =
      rlx_embedder_new (model, &(RlxEmbedOptions){ .normalize = RLX_NORMALIZE_ON }, &error);
  OK (embedder);
  g_assert_cmpuint (rlx_embedder_get_dimensions (embedder), ==, ENCODER_WIDTH);
  const char *texts[] = { "a bell", "42", "a bell" };
  RlxStream *stream = rlx_embedder_get_stream (embedder);
  rlx_stream_set_cancelled (stream, TRUE);
  g_assert_null (rlx_embedder_embed (embedder, texts, 3, &error));
  assert_failed_with (RLX_ERROR_CANCELLED);

  rlx_stream_set_cancelled (stream, FALSE);
  g_autoptr (GPtrArray) vectors = rlx_embedder_embed (embedder, texts, 3, &error);
  OK (vectors);
  g_assert_cmpuint (vectors->len, ==, 3);
  const RlxEmbedding *last = vectors->pdata[2];
  g_assert_cmpuint (last->source, ==, 2);
  g_assert_cmpuint (last->dimensions, ==, ENCODER_WIDTH);
  g_assert_cmpstr (last->text, ==, "a bell");
  g_assert_cmpfloat_with_epsilon (dot (last, vectors->pdata[0]), 1, 1e-5);
  g_assert_cmpfloat (dot (last, vectors->pdata[1]), <, 0.999);
  assert_has_run (stream);

  const RlxEmbedding own = { .text = "a \"b\"", .values = (float[]){ 0.5F, -2 }, .dimensions = 2 };
  g_autofree char *line = rlx_embedding_to_json (&own, -1, -1);
  g_assert_cmpstr (line, ==,
                   "{\"text\": \"a \\\"b\\\"\", \"embedding\": [0.500000000, -2.00000000]}\n");
}

static void
sound_is_embedded (void)
{
  g_autoptr (RlxModel) model = open_model ("./audio-encoder", (RlxOptions){ 0 });
  g_assert_true (rlx_model_reads_audio (model));
  g_autoptr (RlxEmbedder) embedder = rlx_embedder_new (model, NULL, &error);
  OK (embedder);
  g_autoptr (RlxSound) sound = read_sound ("sounds/rising/a.wav");
  sound->start = SECOND;
  sound->end = 2 * SECOND;
  const RlxSound *sounds[] = { sound };
  g_autoptr (GPtrArray) vectors = rlx_embedder_embed_sounds (embedder, sounds, 1, &error);
  OK (vectors);
  g_assert_cmpuint (vectors->len, ==, 1);
  const RlxEmbedding *vector = vectors->pdata[0];
  g_assert_cmpuint (vector->dimensions, ==, AUDIO_ENCODER_WIDTH);
  g_assert_cmpint (vector->start, ==, SECOND);
  g_assert_cmpint (vector->end, ==, 2 * SECOND);
  g_assert_cmpfloat (dot (vector, vector), >, 0);
}

static RlxMatcher *
new_matcher (RlxModel *model, const RlxSegmentOptions *segments, const char *path)
{
  RlxMatcher *matcher = rlx_matcher_new (model, segments, NULL, &error);
  OK (matcher);
  g_autoptr (GPtrArray) examples = rlx_examples_read (path, &error);
  OK (examples);
  g_assert_cmpuint (examples->len, ==, 2);
  while (examples->len) {
    g_autoptr (RlxExample) example = g_ptr_array_steal_index (examples, 0);
    OK (rlx_matcher_add (matcher, example, &error));
  }
  return matcher;
}

static void
text_matches_its_example (void)
{
  g_autoptr (RlxModel) model = open_model ("./encoder", (RlxOptions){ 0 });
  g_autoptr (RlxMatcher) matcher = new_matcher (model, &(RlxSegmentOptions){ 0 }, "phrases.tsv");
  const RlxText text = { "the train is late", SECOND, 2 * SECOND, 0 };
  RlxMatch match = { 0 };
  OK (rlx_matcher_match_text (matcher, &text, 0.99, &match, &error));
  g_assert_cmpstr (match.label, ==, "train");
  g_assert_cmpfloat_with_epsilon (match.score, 1, 1e-4);
  assert_has_run (rlx_matcher_get_stream (matcher));

  rlx_matcher_reset (matcher);
  rlx_matcher_clear (matcher);
  OK (rlx_matcher_add (matcher, &(RlxExample){ .label = "number", .text = "42" }, &error));
  OK (rlx_matcher_match_text (matcher, &text, 0.999, &match, &error));
  g_assert_null (match.label);
}

static void
sound_matches_its_example (void)
{
  g_autoptr (RlxModel) model =
      open_model ("./audio-encoder", (RlxOptions){ .pooling = RLX_POOLING_NONE });
  g_autoptr (RlxMatcher) matcher =
      new_matcher (model, &(RlxSegmentOptions){ .window = 2000 }, "sounds");
  g_autoptr (RlxSound) sound = read_sound ("sounds/rising/a.wav");
  sound->start = 0;
  sound->is_whole = TRUE;
  RlxMatch match = { 0 };
  OK (rlx_matcher_match_sound (matcher, sound, 0, &match, &error));
  g_assert_cmpstr (match.label, ==, "rising");
}

static void
count_check (const RlxCheckResult *result, gpointer count)
{
  g_assert_true (g_str_has_prefix (result->device, "cpu"));
  g_assert_cmpfloat (result->error, <=, result->tolerance);
  g_assert_true (result->passed);
  ++*(guint *) count;
}

static void
models_are_timed_and_kernels_checked (void)
{
  g_autoptr (RlxModel) model = open_model ("./encoder", (RlxOptions){ .threads = 1 });
  RlxStats stats = { 0 };
  OK (rlx_bench (model, 2, 8, &stats, &error));
  g_assert_true (g_str_has_prefix (stats.device, "cpu"));
  g_assert_cmpfloat (stats.step_p99_ms, >=, stats.step_p50_ms);

  g_autoptr (GArray) times = rlx_profile (model, 2, 8, &error);
  OK (times);
  g_assert_cmpuint (times->len, ==, stats.dispatches);
  g_assert_cmpuint (g_array_get_element_size (times), ==, sizeof (RlxDispatchTime));
  g_assert_cmpstr (g_array_index (times, RlxDispatchTime, 0).name, !=, "");

  guint checks = 0;
  OK (rlx_check ("cpu", count_check, &checks, &error));
  g_assert_cmpuint (checks, >, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (devices_and_models_are_found);
  ADD_TEST (bytes_become_text);
  ADD_TEST (running_text_is_punctuated_across_a_saved_state);
  ADD_TEST (a_cue_comes_out_at_its_deadline);
  ADD_TEST (lines_and_cues_are_answered);
  ADD_TEST (text_is_cut_into_segments);
  ADD_TEST (sound_is_converted_and_sliced);
  ADD_TEST (sound_becomes_timed_words);
  ADD_TEST (text_is_embedded_unless_cancelled);
  ADD_TEST (sound_is_embedded);
  ADD_TEST (text_matches_its_example);
  ADD_TEST (sound_matches_its_example);
  ADD_TEST (models_are_timed_and_kernels_checked);
  return g_test_run ();
}
