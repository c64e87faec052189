/* The job that reads another recogniser's JSON. The splitter finds each object, a format's reader
 * turns it into hypotheses, and the word stream decides what goes out. This file joins them, and
 * decides which faults a stream survives. */
#include <string.h>

#include "base/common.h"
#include "files/decoder.h"
#include "jobs/parse/formats.h"
#include "jobs/parse/pieces.h"
#include "jobs/parse/splitter.h"
#include "jobs/parse/tree.h"
#include "jobs/parse/word-stream.h"

/* A pipe that gives this much with no result in it is not going to recover. */
#define MOST_DROPPED_BYTES (1 << 20)
#define EXCERPT_BYTES 60

typedef struct {
  RlxJob job;
  RlxWordFormat format;
  gboolean uses_partials;

  RlxSplitter splitter;
  RlxWordStream *stream;
  GQueue results;
  gboolean has_result;
  guint64 good_offset; /* where the last good object ended */
  GError *fault;       /* the first since then, which was survived so far */
  GError *failure;     /* for the pop after the last result; until then input is ignored */
} RlxWordParser;

typedef RlxJobClass RlxWordParserClass;
G_DEFINE_TYPE (RlxWordParser, rlx_word_parser, rlx_job_get_type ())

static gboolean
start (G_GNUC_UNUSED RlxJob *job, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static void
end_input (RlxWordParser *parser)
{
  rlx_word_stream_release (parser->stream);
  rlx_word_stream_pause (parser->stream);
}

/* Takes the error. The pause makes the next element send the words that it holds. */
static void
fail (RlxWordParser *parser, GError *error)
{
  end_input (parser);
  parser->failure = error;
}

/* Takes the error. A file can be mended and read again, but live captions have to go on. */
static void
survive (RlxWordParser *parser, GError *error)
{
  if (parser->job.source == RLX_SOURCE_FILE) {
    fail (parser, error);
    return;
  }
  rlx_word_stream_miss (parser->stream);
  if (parser->fault) {
    g_error_free (error);
    return;
  }
  rlx_job_warn (&parser->job, "%s; it is skipped", error->message);
  parser->fault = error;
}

/* A little of the text, on one line. */
static char *
excerpt (const char *text, gsize length)
{
  g_autoptr (GString) line = g_string_new (NULL);
  for (gsize i = 0; i < length && line->len < EXCERPT_BYTES; i++)
    if ((guchar) text[i] > ' ')
      g_string_append_c (line, text[i]);
    else if (i && (guchar) text[i - 1] > ' ')
      g_string_append_c (line, ' ');
  return g_strchomp (g_utf8_make_valid (line->str, -1));
}

static GError *
describe_other_input (const RlxWordParser *parser, const RlxSplit *split)
{
  gsize length = MIN (split->length, 4 * (gsize) EXCERPT_BYTES);
  const char *line_end =
      split->kind == RLX_SPLIT_OBJECT ? NULL : memchr (split->text, '\n', length);
  g_autofree char *opening =
      excerpt (split->text, line_end ? (gsize) (line_end - split->text) : length);
  g_autofree char *wanted = rlx_word_format_describe (parser->format);
  return g_error_new (RLX_ERROR, RLX_ERROR_INPUT,
                      "the %s at line %" G_GUINT64_FORMAT ", which starts '%s', is not %s",
                      split->kind == RLX_SPLIT_OBJECT ? "JSON" : "text", split->line, opening,
                      wanted);
}

static GError *
describe_broken (const RlxSplit *split, gsize place)
{
  while (place && g_ascii_isspace (split->text[place - 1]))
    place--;
  gsize from = place - MIN (place, EXCERPT_BYTES);
  g_autofree char *before = excerpt (split->text + from, place - from);
  if (!split->length)
    return g_error_new (RLX_ERROR, RLX_ERROR_INPUT, "the JSON is cut off: its array is not closed");
  return g_error_new (RLX_ERROR, RLX_ERROR_INPUT,
                      "the JSON is %s at line %" G_GUINT64_FORMAT ", after '%s'",
                      split->kind == RLX_SPLIT_CUT_OFF ? "cut off" : "malformed",
                      split->line + rlx_count_line_ends (split->text, place), before);
}

static GError *
describe_limit (const RlxSplit *split, int limit, const char *unit)
{
  return g_error_new (RLX_ERROR, RLX_ERROR_INPUT,
                      "the JSON object at line %" G_GUINT64_FORMAT
                      " is past the limit of %d %s; transcribe the recording in parts",
                      split->line, limit, unit);
}

static gboolean
is_too_long (const GPtrArray *hypotheses)
{
  return hypotheses->len && ((RlxHypothesis *) hypotheses->pdata[hypotheses->len - 1])->is_too_long;
}

/* Only a recording's words are sure to be final when the end of their object is missing. */
static gboolean
salvage (RlxWordParser *parser, const RlxSplit *split, gsize place)
{
  g_autoptr (cJSON) root = rlx_tree_salvage (split->text, place);
  g_autoptr (GPtrArray) hypotheses = rlx_read_hypotheses (root, parser->format);
  RlxHypothesis *first = hypotheses && hypotheses->len ? hypotheses->pdata[0] : NULL;
  if (!first || first->kind != RLX_HYPOTHESIS_DOCUMENT || !first->words->len
      || rlx_heard_word (first->words, 0)->start < 0)
    return FALSE;
  rlx_word_stream_add (parser->stream, first);
  return TRUE;
}

static void
take_broken (RlxWordParser *parser, const RlxSplit *split, gsize place)
{
  gboolean is_recording = salvage (parser, split, place);
  if (is_recording)
    rlx_splitter_skip (&parser->splitter, split);
  GError *error = describe_broken (split, place);
  /* In an array there is no telling where the next object starts. */
  gboolean is_lost = split->in_array && split->kind != RLX_SPLIT_OBJECT;
  /* What seems cut off by the end may be a bad line, with good ones after it. */
  gboolean is_last =
      split->kind == RLX_SPLIT_CUT_OFF
      && (is_recording || !g_strstr_len (split->text, (gssize) split->length, "\n{"));
  if (is_lost || is_last || split->length > MOST_DROPPED_BYTES)
    fail (parser, error);
  else
    survive (parser, error);
}

static void
take_object (RlxWordParser *parser, const RlxSplit *split)
{
  gsize wrong_place = 0;
  g_autoptr (cJSON) root = rlx_tree_parse (split->text, split->length, &wrong_place);
  if (!root) {
    take_broken (parser, split, wrong_place);
    return;
  }
  g_autoptr (GPtrArray) hypotheses = rlx_read_hypotheses (root, parser->format);
  g_clear_pointer (&root, cJSON_Delete);
  if (!hypotheses && !parser->has_result) {
    fail (parser, describe_other_input (parser, split));
  } else if (!hypotheses) {
    survive (parser, describe_other_input (parser, split));
  } else if (is_too_long (hypotheses)) {
    g_autofree char *unit =
        g_strdup_printf ("words, or %d MiB in one text", RLX_MOST_PASSAGE_BYTES >> 20);
    fail (parser, describe_limit (split, RLX_MOST_HEARD_WORDS, unit));
  } else {
    parser->has_result = TRUE;
    parser->good_offset = parser->splitter.offset;
    g_clear_error (&parser->fault);
    for (guint i = 0; i < hypotheses->len; i++) {
      RlxHypothesis *hypothesis = hypotheses->pdata[i];
      if (parser->uses_partials || hypothesis->kind != RLX_HYPOTHESIS_PARTIAL)
        rlx_word_stream_add (parser->stream, hypothesis);
    }
  }
}

static void
take_split (RlxWordParser *parser, const RlxSplit *split)
{
  switch (split->kind) {
  case RLX_SPLIT_OBJECT:
    take_object (parser, split);
    break;
  case RLX_SPLIT_NOT_OBJECT:
    if (split->in_array)
      fail (parser, describe_other_input (parser, split));
    else
      survive (parser, describe_other_input (parser, split));
    break;
  case RLX_SPLIT_MALFORMED:
  case RLX_SPLIT_CUT_OFF:
    take_broken (parser, split, split->length);
    break;
  case RLX_SPLIT_TOO_LONG:
    fail (parser, describe_limit (split, RLX_SPLIT_MOST_BYTES >> 20, "MiB"));
    break;
  case RLX_SPLIT_TOO_MANY_VALUES:
    fail (parser, describe_limit (split, RLX_SPLIT_MOST_VALUES, "values"));
    break;
  case RLX_SPLIT_TOO_DEEP:
    fail (parser, g_error_new (RLX_ERROR, RLX_ERROR_INPUT,
                               "the JSON at line %" G_GUINT64_FORMAT
                               " nests deeper than the limit of %d levels",
                               split->line, RLX_SPLIT_MOST_DEPTH));
    break;
  }
}

static void
read_objects (RlxWordParser *parser, gboolean at_end)
{
  for (RlxSplit split; !parser->failure && rlx_splitter_next (&parser->splitter, at_end, &split);)
    take_split (parser, &split);
  if (parser->failure || !parser->fault)
    return;
  if ((at_end && !parser->has_result)
      || parser->splitter.offset - parser->good_offset > MOST_DROPPED_BYTES)
    fail (parser, g_steal_pointer (&parser->fault));
}

static gboolean
push_text (RlxJob *job, const char *text, G_GNUC_UNUSED GError **error)
{
  RlxWordParser *parser = (RlxWordParser *) job;
  if (!parser->failure)
    rlx_splitter_push (&parser->splitter, text);
  read_objects (parser, FALSE);
  return TRUE;
}

static gboolean
push_unit (RlxJob *job, const RlxText *unit, GError **error)
{
  return push_text (job, unit->text, error);
}

static void
forget_input (RlxWordParser *parser)
{
  rlx_splitter_clear (&parser->splitter);
  rlx_splitter_init (&parser->splitter);
  g_clear_error (&parser->fault);
  parser->has_result = FALSE;
  parser->good_offset = 0;
}

static gboolean
finish (RlxJob *job, gboolean more_follows, G_GNUC_UNUSED GError **error)
{
  RlxWordParser *parser = (RlxWordParser *) job;
  if (more_follows) {
    rlx_word_stream_release (parser->stream);
    return TRUE;
  }
  read_objects (parser, TRUE);
  end_input (parser);
  forget_input (parser);
  rlx_word_stream_free (parser->stream);
  parser->stream = rlx_word_stream_new (job, &parser->results);
  return TRUE;
}

static RlxResult *
pop (RlxJob *job, GError **error)
{
  RlxWordParser *parser = (RlxWordParser *) job;
  if (!parser->results.length && parser->failure) {
    g_propagate_error (error, g_steal_pointer (&parser->failure));
    forget_input (parser);
  }
  return g_queue_pop_head (&parser->results);
}

static RlxHeld
get_held (RlxJob *job)
{
  const RlxWordParser *parser = (RlxWordParser *) job;
  RlxHeld held = RLX_NOTHING_HELD;
  for (const GList *link = parser->results.head; link && held.start < 0; link = link->next)
    held.start = ((const RlxResult *) link->data)->start;
  if (held.start < 0)
    held.start = rlx_word_stream_get_held (parser->stream);
  return held;
}

/* How late a word comes is up to the recogniser, which does not say. */
static gint64
get_latency (G_GNUC_UNUSED RlxJob *job)
{
  return 0;
}

static void
reset (RlxJob *job)
{
  RlxWordParser *parser = (RlxWordParser *) job;
  forget_input (parser);
  g_clear_error (&parser->failure);
  g_queue_clear_full (&parser->results, (GDestroyNotify) rlx_result_free);
  rlx_word_stream_free (parser->stream);
  parser->stream = rlx_word_stream_new (job, &parser->results);
}

static void
finalize (GObject *object)
{
  RlxWordParser *parser = (RlxWordParser *) object;
  reset (&parser->job);
  rlx_splitter_clear (&parser->splitter);
  rlx_word_stream_free (parser->stream);
  G_OBJECT_CLASS (rlx_word_parser_parent_class)->finalize (object);
}

static void
rlx_word_parser_init (RlxWordParser *parser)
{
  rlx_decoder_set_for_data (parser->job.decoder);
  rlx_decoder_set_for_data (parser->job.unit_decoder);
  rlx_splitter_init (&parser->splitter);
  parser->stream = rlx_word_stream_new (&parser->job, &parser->results);
}

static void
rlx_word_parser_class_init (RlxWordParserClass *klass)
{
  static const GEnumValue formats[] = {
    { RLX_WORD_FORMAT_AUTO, "Whichever of these the JSON has", "auto" },
    { RLX_WORD_FORMAT_VOSK, "Vosk", "vosk" },
    { RLX_WORD_FORMAT_WHISPER, "OpenAI's Whisper, or whisper.cpp", "whisper" },
    { RLX_WORD_FORMAT_DEEPGRAM, "Deepgram, pre-recorded or streaming", "deepgram" },
    { RLX_WORD_FORMAT_AWS, "Amazon Transcribe, batch or streaming", "aws" },
    { 0 },
  };
  const RlxSetting settings[] = {
    { offsetof (RlxWordParser, format),
      g_param_spec_enum ("format", "Format", "The recogniser that wrote the JSON",
                         rlx_enum_type ("GstRlxWordFormat", formats), RLX_WORD_FORMAT_AUTO,
                         RLX_SETTING) },
    { offsetof (RlxWordParser, uses_partials),
      g_param_spec_boolean ("partials", "Partials",
                            "Send a word once partial results agree on it. Without this, words "
                            "wait for the final result, which is later but may be more exact",
                            TRUE, RLX_SETTING) },
    rlx_encoding_setting (),
  };
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->start = start;
  klass->push_text = push_text;
  klass->push_unit = push_unit;
  klass->finish = finish;
  klass->pop = pop;
  klass->get_held = get_held;
  klass->get_latency = get_latency;
  klass->reset = reset;
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}
