/* Shows the Python tests what a tokenizer does. Each input ends in a zero byte and gives one line.
 *
 *   tokenize FOLDER ROWS ids       text -> its ids in their frame
 *   tokenize FOLDER ROWS offsets   text -> its tokens' offsets
 *   tokenize FOLDER ROWS prompt    text with plain spans from \x02 to \x03 -> ids
 *   tokenize FOLDER ROWS continue  the same, after earlier text
 *   tokenize FOLDER ROWS decode    id -> "=" and its bytes in hexadecimal, or nothing
 *
 * Several threads share the tokenizer. How long loading and the rest took goes to standard error.
 */
#include <stdio.h>
#include <string.h>

#include "tokenizer/tokenizer.h"

#define THREADS 4

typedef struct {
  const RlxTokenizer *tokenizer;
  const char *command;
  const char *input;
  GString *line;
} Task;

static void
print_ids (const GArray *ids, GString *line)
{
  for (guint i = 0; i < ids->len; i++)
    g_string_append_printf (line, "%u ", g_array_index (ids, guint32, i));
}

static void
encode (const Task *task, gboolean shows_offsets)
{
  const RlxFrame *frame = rlx_tokenizer_frame (task->tokenizer);
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken));
  rlx_tokenizer_encode (task->tokenizer, task->input, FALSE, tokens);
  if (!shows_offsets)
    print_ids (frame->before, task->line);
  for (guint i = 0; i < tokens->len; i++) {
    const RlxToken *token = &g_array_index (tokens, RlxToken, i);
    g_string_append_printf (task->line, "%zu ", shows_offsets ? token->offset : token->id);
  }
  if (!shows_offsets)
    print_ids (frame->after, task->line);
}

static void
encode_prompt (const Task *task, gboolean continues)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (RlxSpan));
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint32));
  gsize start = 0;
  for (const char *at = task->input; *at; at++)
    if (*at == '\x02')
      start = text->len;
    else if (*at == '\x03')
      g_array_append_vals (spans, &(RlxSpan){ start, text->len }, 1);
    else
      g_string_append_c (text, *at);
  rlx_tokenizer_encode_prompt (task->tokenizer, text->str, (RlxSpan *) (gpointer) spans->data,
                               spans->len, continues, ids);
  print_ids (ids, task->line);
}

static void
decode (const Task *task)
{
  g_autoptr (GString) bytes = g_string_new (NULL);
  if (rlx_tokenizer_decode (task->tokenizer, g_ascii_strtoull (task->input, NULL, 10), bytes))
    g_string_append_c (task->line, '=');
  for (gsize i = 0; i < bytes->len; i++)
    g_string_append_printf (task->line, "%02x", (guchar) bytes->str[i]);
}

static void
perform (gpointer data, G_GNUC_UNUSED gpointer unused)
{
  const Task *task = data;
  if (g_str_equal (task->command, "decode"))
    decode (task);
  else if (g_str_equal (task->command, "prompt") || g_str_equal (task->command, "continue"))
    encode_prompt (task, g_str_equal (task->command, "continue"));
  else
    encode (task, g_str_equal (task->command, "offsets"));
}

static void
perform_all (GArray *tasks)
{
  GThreadPool *pool = g_thread_pool_new (perform, NULL, THREADS, TRUE, NULL);
  for (guint i = 0; i < tasks->len; i++)
    g_thread_pool_push (pool, &g_array_index (tasks, Task, i), NULL);
  g_thread_pool_free (pool, FALSE, TRUE);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *inputs = NULL;
  gsize size = 0;
  g_assert_true (argc == 4 && g_file_get_contents ("/dev/stdin", &inputs, &size, NULL));

  g_autoptr (GTimer) timer = g_timer_new ();
  RlxTokenizer *tokenizer =
      rlx_tokenizer_load (argv[1], g_ascii_strtoull (argv[2], NULL, 10), &error);
  if (!tokenizer) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  double loading = g_timer_elapsed (timer, NULL);

  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (Task));
  for (const char *input = inputs; input < inputs + size; input += strlen (input) + 1)
    g_array_append_vals (tasks, &(Task){ tokenizer, argv[3], input, g_string_new (NULL) }, 1);
  perform_all (tasks);
  g_printerr ("load %.3f s, work %.3f s\n", loading, g_timer_elapsed (timer, NULL) - loading);

  for (guint i = 0; i < tasks->len; i++) {
    g_autoptr (GString) line = g_array_index (tasks, Task, i).line;
    puts (line->str);
  }
  rlx_tokenizer_free (tokenizer);
  return 0;
}
