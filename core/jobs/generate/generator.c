/* Puts each text in a prompt, and lets a language model answer it. */
#include "jobs/generate/generator.h"

#include <string.h>

#include "base/common.h"
#include "rlx.h"
#include "text/runs.h"

/* A longer line is answered in parts, so that one without an end holds no more than this. */
#define LONGEST_LINE 8192
#define LEAST_ROOM 8
/* How long an answer stays up if its unit came with no duration. */
#define UNKNOWN_DURATION (1000 * RLX_MILLISECOND)

typedef RlxJobClass RlxGeneratorClass;
G_DEFINE_TYPE (RlxGenerator, rlx_generator, rlx_job_get_type ())

static GArray *
new_tokens (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint32));
}

/* A text that opens a dialogue has the tokenizer's start tokens once, even if it spells them. */
static GArray *
encode (const RlxGenerator *generator, const char *text, const GArray *plain, gboolean continues)
{
  const RlxTokenizer *tokenizer = generator->job.model->tokenizer;
  guint starts = continues ? 0 : rlx_tokenizer_frame (tokenizer)->before->len;
  GArray *tokens = new_tokens ();
  rlx_tokenizer_encode_prompt (tokenizer, text,
                               plain ? (const RlxSpan *) (gpointer) plain->data : NULL,
                               plain ? plain->len : 0, continues, tokens);
  if (starts && tokens->len >= 2 * starts
      && memcmp (tokens->data, tokens->data + starts * sizeof (guint32), starts * sizeof (guint32))
             == 0)
    g_array_remove_range (tokens, 0, starts);
  return tokens;
}

static GArray *
encode_prompt (const RlxGenerator *generator, const char *text)
{
  g_autoptr (GString) prompt = g_string_new (generator->prompt_parts[0]);
  g_autoptr (GArray) plain = g_array_new (FALSE, FALSE, sizeof (RlxSpan));
  for (char **part = generator->prompt_parts + 1; *part; part++) {
    g_array_append_vals (plain, &(RlxSpan){ prompt->len, prompt->len + strlen (text) }, 1);
    g_string_append (prompt, text);
    g_string_append (prompt, *part);
  }
  GArray *tokens = encode (generator, prompt->str, plain, generator->has_read_text);
  /* The start tokens stand in the dialogue already. */
  if (!generator->has_read_text)
    g_array_remove_range (tokens, 0,
                          rlx_tokenizer_frame (generator->job.model->tokenizer)->before->len);
  return tokens;
}

static gboolean
is_end_token (const RlxGenerator *generator, guint32 token)
{
  const GArray *ends = generator->job.model->end_tokens;
  for (guint i = 0; i < ends->len; i++)
    if (g_array_index (ends, guint32, i) == token)
      return TRUE;
  return FALSE;
}

static gboolean
ends_line (const RlxGenerator *generator, const GArray *tokens)
{
  g_autoptr (GString) last = g_string_new (NULL);
  if (tokens->len)
    rlx_tokenizer_decode (generator->job.model->tokenizer,
                          g_array_index (tokens, guint32, tokens->len - 1), last);
  return g_str_has_suffix (last->str, "\n");
}

/* Each use of the prompt starts on a line of its own. */
static void
end_line (const RlxGenerator *generator, GArray *tokens)
{
  if (!ends_line (generator, tokens))
    g_array_append_vals (tokens, generator->line_end->data, generator->line_end->len);
}

static void
encode_fixed_texts (RlxGenerator *generator, const char *instruction)
{
  g_autoptr (GArray) bare_prompt = encode_prompt (generator, "");
  generator->bare_prompt_size = bare_prompt->len;
  generator->line_end =
      encode (generator, g_ascii_isspace (generator->prompt_parts[0][0]) ? "" : "\n", NULL, TRUE);
  generator->has_instruction = *instruction != '\0';
  generator->instruction = encode (generator, instruction, NULL, FALSE);
  if (generator->has_instruction)
    end_line (generator, generator->instruction);

  /* The first stop text, or else the end token that the prompt's own turns use. */
  generator->closing = encode (generator, generator->stop[0] ? generator->stop[0] : "", NULL, TRUE);
  for (guint i = bare_prompt->len; i-- && !generator->closing->len;)
    if (is_end_token (generator, g_array_index (bare_prompt, guint32, i)))
      g_array_append_val (generator->closing, g_array_index (bare_prompt, guint32, i));
}

static gboolean
require_room (const RlxGenerator *generator, guint prompt_size, GError **error)
{
  if (rlx_dialogue_room (&generator->dialogue) < prompt_size + LEAST_ROOM)
    return rlx_fail (error, RLX_ERROR_SETTING,
                     "the instruction and the prompt have %u tokens, which leaves no room in a "
                     "context of %u; shorten them, or raise context",
                     generator->dialogue.standing + prompt_size,
                     generator->job.model->plan->context);
  return TRUE;
}

static void
reset (RlxJob *job)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  rlx_dialogue_restart (&generator->dialogue, generator->instruction);
  generator->has_read_text = generator->has_instruction;
  generator->picks = 0;
  generator->answer.is_open = generator->was_loaded = FALSE;
  g_string_truncate (generator->line, 0);
  rlx_texts_clear (&generator->waiting);
  rlx_texts_clear (&generator->ready);
}

static gboolean
start (RlxJob *job, GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  const RlxGenerateOptions *options = &generator->options;
  if (!rlx_job_open_model (job, job->model_name,
                           (RlxOptions){ .generate = TRUE, .context = generator->context }, error))
    return FALSE;
  if (!rlx_model_require (job->model, RLX_TASK_GENERATE, error))
    return FALSE;
  if (!rlx_plan_samples (job->model->plan))
    return rlx_fail (error, RLX_ERROR_SETTING, "generating needs a pooling other than \"none\"");
  if (!rlx_generator_read_settings (generator, error))
    return FALSE;

  generator->prompt_parts = g_strsplit (options->prompt, "{}", -1);
  generator->stop = options->stop ? g_strdupv ((char **) options->stop) : g_new0 (char *, 1);
  rlx_stream_warm_up (job->stream);
  rlx_dialogue_init (&generator->dialogue, job->model, job->stream);
  encode_fixed_texts (generator, options->instruction ? options->instruction : "");
  reset (job);
  return require_room (generator, generator->bare_prompt_size, error);
}

/* At most at the limit: at a space in the second half, or else between characters. */
static gsize
find_cut (const char *text, gsize limit)
{
  for (gsize cut = limit; cut > limit / 2; cut--)
    if (g_ascii_isspace (text[cut]))
      return cut;
  return g_utf8_find_prev_char (text, text + limit + 1) - text;
}

static void
add_waiting (RlxGenerator *generator, RlxText *text)
{
  if (*g_strstrip (text->text))
    g_queue_push_tail (&generator->waiting, text);
  else
    rlx_text_free (text);
}

static void
take_line (RlxGenerator *generator, gsize length)
{
  g_autofree char *line = g_strndup (generator->line->str, length);
  add_waiting (generator, rlx_text_new (line, RLX_NO_TIME, RLX_NO_TIME, 0));
  g_string_erase (generator->line, 0, (gssize) length);
}

static gboolean
push_text (RlxJob *job, const char *text, G_GNUC_UNUSED GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  for (; *text; text++) {
    g_string_append_c (generator->line, *text);
    if (*text == '\n')
      take_line (generator, generator->line->len);
    else if (generator->line->len > LONGEST_LINE)
      take_line (generator, find_cut (generator->line->str, LONGEST_LINE));
  }
  return TRUE;
}

/* A loaded state's texts must not lie after those of a stream that starts earlier. */
static void
move_back (gpointer data, gpointer time)
{
  RlxText *text = data;
  if (text->start > *(gint64 *) time) {
    text->end -= text->start - *(gint64 *) time;
    text->start = *(gint64 *) time;
  }
}

static gboolean
push_unit (RlxJob *job, const RlxText *unit, G_GNUC_UNUSED GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  gint64 start = unit->start;
  if (generator->was_loaded && start >= 0) {
    g_queue_foreach (&generator->ready, move_back, &start);
    g_queue_foreach (&generator->waiting, move_back, &start);
  }
  generator->was_loaded = FALSE;
  take_line (generator, generator->line->len);
  add_waiting (generator,
               rlx_text_new (unit->text, start,
                             unit->end < 0 ? start + UNKNOWN_DURATION : unit->end, unit->source));
  return TRUE;
}

static gboolean
finish (RlxJob *job, G_GNUC_UNUSED gboolean more_follows, G_GNUC_UNUSED GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  take_line (generator, generator->line->len);
  return TRUE;
}

/* The halves share the time. FALSE if it is one character. */
static gboolean
halve_first_text (RlxGenerator *generator)
{
  RlxText *first = g_queue_peek_head (&generator->waiting);
  gsize length = strlen (first->text), cut = find_cut (first->text, length / 2);
  cut = cut ? cut : (gsize) (g_utf8_next_char (first->text) - first->text);
  if (cut >= length)
    return FALSE;
  gint64 middle =
      first->start
      + (gint64) ((double) (first->end - first->start) * (double) cut / (double) length);
  RlxText *second = rlx_text_new (first->text + cut, middle, first->end, first->source);
  g_strchug (second->text);
  g_queue_push_nth (&generator->waiting, second, 1);
  first->text[cut] = '\0';
  first->end = middle;
  return TRUE;
}

/* A text may take the room that the longest answer leaves, and at least half. */
static gboolean
open_answer (RlxGenerator *generator, GError **error)
{
  if (!require_room (generator, generator->bare_prompt_size, error))
    return FALSE;
  guint room = rlx_dialogue_room (&generator->dialogue),
        most_tokens = generator->options.max_tokens;
  guint longest_prompt = room - MIN (most_tokens, (room - generator->bare_prompt_size) / 2);
  for (;;) {
    const RlxText *text = g_queue_peek_head (&generator->waiting);
    g_autoptr (GArray) prompt = encode_prompt (generator, text->text);
    if (prompt->len > longest_prompt && halve_first_text (generator))
      continue;
    if (prompt->len >= room)
      return require_room (generator, prompt->len, error);

    generator->answer = (RlxAnswer){ TRUE, g_string_truncate (generator->answer.bytes, 0),
                                     MIN (most_tokens, room - prompt->len) };
    rlx_dialogue_open_turn (&generator->dialogue, prompt->len + generator->answer.tokens_left);
    g_array_append_vals (generator->dialogue.tokens, prompt->data, prompt->len);
    generator->has_read_text = TRUE;
    return TRUE;
  }
}

/* Returns whether the token ends the answer. White space before the first word counts for nothing.
 */
static gboolean
add_token (RlxGenerator *generator, guint32 token)
{
  GString *bytes = generator->answer.bytes;
  if (is_end_token (generator, token)
      || !rlx_tokenizer_decode (generator->job.model->tokenizer, token, bytes))
    return TRUE;
  g_string_erase (bytes, 0, (gssize) strspn (bytes->str, " \t\r\n"));
  const char *end = NULL;
  for (char **stop = generator->stop; *stop; stop++) {
    const char *found = memmem (bytes->str, bytes->len, *stop, strlen (*stop));
    end = found && (!end || found < end) ? found : end;
  }
  if (end)
    g_string_truncate (bytes, end - bytes->str);
  return end != NULL;
}

static gboolean
complete_answer (RlxGenerator *generator, GError **error)
{
  RlxDialogue *dialogue = &generator->dialogue;
  gboolean has_ended = FALSE;
  while (!has_ended && generator->answer.tokens_left && rlx_dialogue_can_go_on (dialogue)) {
    RlxSampling sampling = { (float) generator->options.temperature,
                             (float) generator->options.top_p,
                             generator->options.seed * 0x9e3779b1U + generator->picks };
    guint32 token = 0;
    if (!rlx_dialogue_extend (dialogue, sampling, &token, error))
      return FALSE;
    generator->picks++;
    generator->answer.tokens_left--;
    has_ended = add_token (generator, token);
  }
  if (!has_ended)
    g_array_append_vals (dialogue->tokens, generator->closing->data, generator->closing->len);
  end_line (generator, dialogue->tokens);
  generator->answer.is_open = FALSE;
  return TRUE;
}

/* Half a character at the end is dropped, and other stray bytes become U+FFFD. A blank line would
 * end a subtitle's cue early. */
static char *
readable_answer (const GString *bytes, gboolean is_timed)
{
  const char *end = bytes->str + bytes->len, *last = g_utf8_find_prev_char (bytes->str, end);
  if (last && g_utf8_get_char_validated (last, end - last) == (gunichar) -2)
    end = last;
  char *text = g_strstrip (g_utf8_make_valid (bytes->str, end - bytes->str)), *kept = text;
  for (const char *next = text; *next; next++)
    if (!is_timed || *next != '\n' || next[1 + strspn (next + 1, " \t\r")] != '\n')
      *kept++ = *next;
  *kept = '\0';
  return text;
}

static RlxResult *
pop (RlxJob *job, GError **error)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  while (!generator->ready.length && generator->waiting.length) {
    if (!generator->answer.is_open && !open_answer (generator, error))
      return NULL;
    if (!complete_answer (generator, error))
      return NULL;
    g_autoptr (RlxText) text = g_queue_pop_head (&generator->waiting);
    gboolean is_timed = text->start >= 0;
    g_autofree char *answer = readable_answer (generator->answer.bytes, is_timed);
    const char *const separators[] = { [RLX_SEPARATOR_AUTO] = is_timed ? "" : "\n",
                                       [RLX_SEPARATOR_NONE] = "",
                                       [RLX_SEPARATOR_SPACE] = " ",
                                       [RLX_SEPARATOR_NEWLINE] = "\n" };
    g_free (text->text);
    text->text = g_strconcat (
        answer, *answer || !is_timed ? separators[generator->options.separator] : "", NULL);
    if (*text->text)
      return rlx_result_from_text (RLX_RESULT_TEXT, g_steal_pointer (&text));
  }
  return rlx_result_from_text (RLX_RESULT_TEXT, g_queue_pop_head (&generator->ready));
}

static void
put_back (RlxJob *job, const RlxText *text)
{
  g_queue_push_head (&((RlxGenerator *) job)->ready,
                     rlx_text_new (text->text, text->start, text->end, text->source));
}

static RlxHeld
get_held (RlxJob *job)
{
  RlxGenerator *generator = (RlxGenerator *) job;
  const RlxText *first =
      g_queue_peek_head (generator->ready.length ? &generator->ready : &generator->waiting);
  return first ? (RlxHeld){ first->start, first->source, RLX_NO_TIME } : RLX_NOTHING_HELD;
}

static gint64
get_latency (RlxJob *job)
{
  return ((RlxGenerator *) job)->latency * RLX_MILLISECOND;
}

static void
finalize (GObject *object)
{
  RlxGenerator *generator = (RlxGenerator *) object;
  rlx_texts_clear (&generator->waiting);
  rlx_texts_clear (&generator->ready);
  g_string_free (generator->line, TRUE);
  g_string_free (generator->answer.bytes, TRUE);
  if (generator->prompt_parts) {
    rlx_dialogue_clear (&generator->dialogue);
    g_array_unref (generator->instruction);
    g_array_unref (generator->closing);
    g_array_unref (generator->line_end);
    g_strfreev (generator->prompt_parts);
    g_strfreev (generator->stop);
  }
  G_OBJECT_CLASS (rlx_generator_parent_class)->finalize (object);
}

static void
rlx_generator_init (RlxGenerator *generator)
{
  generator->line = g_string_new (NULL);
  generator->answer.bytes = g_string_new (NULL);
}

static void
rlx_generator_class_init (RlxGeneratorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->start = start;
  klass->push_text = push_text;
  klass->push_unit = push_unit;
  klass->finish = finish;
  klass->pop = pop;
  klass->get_held = get_held;
  klass->get_latency = get_latency;
  klass->reset = reset;
  klass->put_back = put_back;
  klass->save = rlx_generator_save_state;
  klass->load = rlx_generator_load_state;
  rlx_generator_install_settings (klass);
}
