/* The input is a text, and an archive of a tokenizer's files. No id may lie past the table, and no
 * offset inside a character. */
#include <string.h>

#include "base/unicode.h"
#include "fuzz.h"
#include "tokenizer/subword-model.h"

#define ROWS 300

void
fuzz_start (void)
{
}

static void
check_ids (const GArray *ids)
{
  for (guint i = 0; i < ids->len; i++)
    g_assert_cmpuint (g_array_index (ids, guint32, i), <, ROWS);
}

static void
encode (const RlxTokenizer *tokenizer, const char *text, gboolean variant)
{
  gsize length = strlen (text), offset = 0;
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (RlxToken));
  rlx_tokenizer_encode (tokenizer, text, variant, tokens);
  for (guint i = 0; i < tokens->len; i++) {
    RlxToken token = g_array_index (tokens, RlxToken, i);
    g_assert_cmpuint (token.id, <, ROWS);
    g_assert_true (token.offset >= offset && token.offset <= length);
    g_assert_false (rlx_is_inside_character (text[token.offset]));
    offset = token.offset;
  }

  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint32));
  rlx_tokenizer_encode_prompt (tokenizer, text, &(RlxSpan){ length / 3, length }, 1, variant, ids);
  check_ids (ids);
}

void
fuzz_one (const guint8 *data, gsize size)
{
  static const char *const names[] = { "tokenizer.json", RLX_WORLD_FILE, "tokenizer_config.json",
                                       "added_tokens.json", NULL };
  GError *error = NULL;
  g_autofree char *text = fuzz_unpack (data, size, names);
  RlxTokenizer *tokenizer = rlx_tokenizer_load (fuzz_folder (), ROWS, &error);
  if (!fuzz_succeeded (tokenizer != NULL, &error))
    return;
  check_ids (rlx_tokenizer_frame (tokenizer)->before);
  check_ids (rlx_tokenizer_frame (tokenizer)->after);
  encode (tokenizer, text, FALSE);
  encode (tokenizer, text, TRUE);
  g_autoptr (GString) bytes = g_string_new (NULL);
  for (guint32 id = 0; id <= ROWS; id++)
    rlx_tokenizer_decode (tokenizer, id, bytes);
  rlx_tokenizer_free (tokenizer);
}
