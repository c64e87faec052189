/* Whisper, as OpenAI's package, its API and the whisper.cpp server write it:
 *
 *   { "text", "segments": [SEGMENT...], "words": [WORD...] }, or a SEGMENT alone
 *   SEGMENT = { "text", "start", "end", "speaker", "words": [WORD...] }
 *   WORD = { "word" or "text", "start", "end", "speaker" }
 *
 * and as whisper.cpp's command does, in milliseconds:
 *
 *   { "transcription": [{ "text", "offsets": { "from", "to" }, "speaker", "speaker_turn_next",
 *                         "tokens": [{ "text", "offsets" }...] }...] }
 */
#include <string.h>

#include "base/unicode.h"
#include "jobs/parse/formats.h"
#include "jobs/parse/pieces.h"
#include "text/runs.h"

#define LONGEST_SPECIAL_TOKEN 32
#define MOST_EARLINESS (1000 * RLX_MILLISECOND)

typedef struct {
  gint64 start, end;
} Span;

/* Gathers segments into a passage for as long as each goes on with the last one's word. */
typedef struct {
  RlxHypothesis *hypothesis;
  RlxPassage *passage;
  Span span;
  const char *speaker;
  gboolean opens_turn;
} Reader;

static Span
span_of (const cJSON *object)
{
  const cJSON *offsets = rlx_json_get (object, "offsets");
  guint64 from = 0, to = 0;
  if (!rlx_json_to_size (rlx_json_get (offsets, "from"), G_MAXUINT, &from))
    return (Span){ rlx_json_seconds (object, "start"), rlx_json_seconds (object, "end") };
  rlx_json_to_size (rlx_json_get (offsets, "to"), G_MAXUINT, &to);
  return (Span){ (gint64) from * RLX_MILLISECOND, (gint64) to * RLX_MILLISECOND };
}

/* whisper.cpp writes "?" where it cannot tell. */
static const char *
speaker_of (const cJSON *object)
{
  const char *speaker = rlx_json_string (object, "speaker", "?");
  return g_str_equal (speaker, "?") ? NULL : speaker;
}

/* The text without special tokens, such as [_BEG_], [_TT_150] and <|endoftext|>. */
static char *
text_of (const cJSON *object)
{
  GString *text = g_string_new (NULL);
  for (const char *at = rlx_json_string (object, "word", rlx_json_string (object, "text", "")); *at;
       at++) {
    gboolean opens = (at[0] == '[' && at[1] == '_') || (at[0] == '<' && at[1] == '|');
    const char *end =
        opens ? memchr (at, *at == '[' ? ']' : '>', strnlen (at, LONGEST_SPECIAL_TOKEN)) : NULL;
    if (end)
      at = end;
    else
      g_string_append_c (text, *at);
  }
  return g_string_free (text, FALSE);
}

/* From the first piece that has text to the last. */
static Span
span_of_pieces (const cJSON *pieces)
{
  Span all = { RLX_NO_TIME, RLX_NO_TIME };
  for (const cJSON *piece = rlx_json_items (pieces); piece; piece = piece->next) {
    g_autofree char *text = text_of (piece);
    Span span = span_of (piece);
    if (*text && span.start >= 0)
      all = (Span){ all.start < 0 ? span.start : all.start, MAX (all.end, span.end) };
  }
  return all;
}

/* Returns FALSE if they have no times of any use. */
static gboolean
add_pieces (RlxPassage *passage, const cJSON *pieces, gint64 segment_start)
{
  Span all = span_of_pieces (pieces);
  if (all.end <= all.start)
    return FALSE;
  /* With --vad, whisper.cpp may time a segment in the recording, but its tokens without the
   * silences. */
  gint64 shift = segment_start - all.start > MOST_EARLINESS ? segment_start - all.start : 0;
  for (const cJSON *piece = rlx_json_items (pieces); piece; piece = piece->next) {
    g_autofree char *text = text_of (piece);
    Span span = span_of (piece);
    if (span.start >= 0)
      rlx_passage_add_piece (passage, text, span.start + shift, span.end + shift,
                             speaker_of (piece));
  }
  return TRUE;
}

static void
end_passage (Reader *reader)
{
  GPtrArray *words = reader->hypothesis->words;
  guint first = words->len;
  rlx_passage_take_words (reader->passage, reader->hypothesis, reader->speaker);
  rlx_heard_words_fill_times (words, first, reader->span.start, reader->span.end);
  if (words->len > first) {
    rlx_heard_word (words, first)->opens_turn = reader->opens_turn;
    reader->opens_turn = FALSE;
  }
}

/* whisper.cpp cuts a segment that is too long after any token. Then the next has no space before
 * it, though the others do. */
static gboolean
continues_word (const Reader *reader, const char *text, gint64 start)
{
  const GString *before = reader->passage->text;
  if (!before->len || *text == ' ')
    return FALSE;
  if (rlx_is_inside_character (*text))
    return TRUE;
  GUnicodeType type = g_unichar_type (rlx_take_character (&text));
  return start == reader->span.end && (*before->str == ' ' || type == G_UNICODE_OTHER_PUNCTUATION);
}

static void
add_segment (Reader *reader, const cJSON *segment)
{
  g_autofree char *text = text_of (segment);
  Span span = span_of (segment);
  if (!continues_word (reader, text, span.start)) {
    end_passage (reader);
    reader->span.start = span.start;
    reader->speaker = speaker_of (segment);
  }
  reader->span.end = span.end;
  g_string_append (reader->passage->text, text);
  const cJSON *words = rlx_json_get (segment, "words");
  if (!add_pieces (reader->passage, words ? words : rlx_json_get (segment, "tokens"), span.start))
    rlx_passage_add_piece (reader->passage, text, span.start, span.end, NULL);
  if (rlx_json_boolean (segment, "speaker_turn_next", FALSE)) {
    end_passage (reader);
    reader->opens_turn = TRUE;
  }
}

/* The API lists the words of the whole recording beside its segments, or in place of them. */
static void
add_recording (Reader *reader, const cJSON *root, const cJSON *segments)
{
  const char *text = rlx_json_string (root, "text", NULL);
  gint64 duration = rlx_json_seconds (root, "duration");
  gboolean has_words = text && add_pieces (reader->passage, rlx_json_get (root, "words"), 0);
  if (has_words || !segments || !segments->child) {
    g_string_append (reader->passage->text, text ? text : "");
    if (!has_words && duration > 0)
      reader->span = (Span){ 0, duration };
    return;
  }
  for (const cJSON *segment = rlx_json_items (segments); segment; segment = segment->next)
    add_segment (reader, segment);
}

static gboolean
is_segment (const cJSON *root)
{
  static const char *const keys[] = { "id",
                                      "seek",
                                      "start",
                                      "end",
                                      "text",
                                      "tokens",
                                      "temperature",
                                      "avg_logprob",
                                      "words",
                                      "speaker",
                                      "compression_ratio",
                                      "no_speech_prob",
                                      NULL };
  return rlx_json_string (root, "text", NULL) && rlx_json_seconds (root, "start") >= 0
         && rlx_json_has_only (root, keys);
}

static gboolean
is_recording (const cJSON *root, const cJSON *segments)
{
  static const char *const keys[] = { "text",     "segments", "words",    "task", "language",
                                      "duration", "usage",    "logprobs", NULL };
  if (segments && segments->child)
    return rlx_json_string (segments->child, "text", NULL) != NULL;
  if (rlx_json_array (root, "transcription"))
    return TRUE;
  if (!rlx_json_string (root, "text", NULL))
    return FALSE;
  /* Other recognisers also have a "text" and "words", but with times in other units. */
  const cJSON *word = rlx_json_first (root, "words");
  if (word)
    return rlx_json_string (word, "word", NULL) && rlx_json_seconds (word, "start") >= 0;
  return segments || rlx_json_has_only (root, keys);
}

gboolean
rlx_read_whisper (const cJSON *root, GPtrArray *hypotheses)
{
  const cJSON *segments = rlx_json_array (root, "transcription");
  if (!segments)
    segments = rlx_json_array (root, "segments");
  gboolean is_alone = is_segment (root);
  if (!is_alone && !is_recording (root, segments))
    return FALSE;

  g_auto (RlxPassage) passage = { 0 };
  rlx_passage_init (&passage);
  Reader reader = {
    .hypothesis =
        rlx_hypotheses_add (hypotheses, is_alone ? RLX_HYPOTHESIS_CHUNK : RLX_HYPOTHESIS_DOCUMENT),
    .passage = &passage,
    .span = { RLX_NO_TIME, RLX_NO_TIME },
  };
  if (is_alone)
    add_segment (&reader, root);
  else
    add_recording (&reader, root, segments);
  end_passage (&reader);
  rlx_heard_words_fill_times (reader.hypothesis->words, 0, RLX_NO_TIME, RLX_NO_TIME);
  return TRUE;
}
