#include "models/ctc.h"

#include "base/common.h"
#include "base/unicode.h"
#include "files/json.h"
#include "models/logits.h"
#include "rlx.h"

/* One letter is easier to be sure of than the other models' pieces of words. */
#define LETTERS_A_PIECE 3

struct RlxCtc {
  guint size;
  char *letters[]; /* NULL for the blank and other special tokens; "" between words */
};

void
rlx_ctc_free (RlxCtc *ctc)
{
  for (guint i = 0; i < ctc->size; i++)
    g_free (ctc->letters[i]);
  g_free (ctc);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxCtc, rlx_ctc_free)

static gboolean
is_special (const char *token)
{
  return (token[0] == '<' && g_str_has_suffix (token, ">"))
         || (token[0] == '[' && g_str_has_suffix (token, "]"));
}

RlxCtc *
rlx_ctc_load (const char *folder, guint size, GError **error)
{
  g_autoptr (cJSON) vocabulary = rlx_json_read (folder, "vocab.json", error);
  if (!vocabulary)
    return NULL;
  g_autoptr (cJSON) config = rlx_json_read_optional (folder, "tokenizer_config.json", error);
  if (!config)
    return NULL;
  const char *delimiter = rlx_json_string (config, "word_delimiter_token", "|");
  g_autoptr (RlxCtc) ctc = g_malloc0 (sizeof (RlxCtc) + size * sizeof (char *));
  ctc->size = size;

  gboolean has_delimiter = FALSE;
  for (const cJSON *token = cJSON_IsObject (vocabulary) ? vocabulary->child : NULL; token;
       token = token->next) {
    guint64 id = 0;
    if (!rlx_json_to_size (token, size - 1, &id) || !g_utf8_validate (token->string, -1, NULL)) {
      rlx_fail (error, RLX_ERROR_DAMAGED,
                "vocab.json in %s: \"%s\" is not text with an id below %u", folder, token->string,
                size);
      return NULL;
    }
    gboolean delimits = g_str_equal (token->string, delimiter) || g_str_equal (token->string, " ");
    has_delimiter |= delimits;
    g_free (ctc->letters[id]);
    ctc->letters[id] = delimits ? g_strdup ("")
                       : is_special (token->string)
                           ? NULL
                           : rlx_change_case (token->string, g_unichar_tolower);
  }
  if (has_delimiter)
    return g_steal_pointer (&ctc);
  rlx_fail (error, RLX_ERROR_UNSUPPORTED,
            "vocab.json in %s has no \"%s\" to part words; choose a model that spells words",
            folder, delimiter);
  return NULL;
}

static void
clear_word (gpointer word)
{
  g_free (((RlxCtcWord *) word)->text);
}

GArray *
rlx_ctc_decode (const RlxCtc *ctc, const float *logits, guint first_frame, guint frames)
{
  GArray *words = g_array_new (FALSE, FALSE, sizeof (RlxCtcWord));
  g_autoptr (GString) text = g_string_new (NULL);
  RlxCtcWord word = { 0 };
  float log_sum = 0, count = 0;
  g_array_set_clear_func (words, clear_word);
  for (guint frame = first_frame, previous = G_MAXUINT; frame <= frames; frame++) {
    const float *row = frame < frames ? logits + (gsize) frame * ctc->size : NULL;
    guint id = row ? rlx_likeliest (row, ctc->size) : G_MAXUINT;
    const char *letter = row ? ctc->letters[id] : "";
    if (letter && *letter) {
      if (!text->len)
        word.first_frame = frame;
      word.end_frame = frame + 1;
      log_sum += logf (rlx_probability (row, ctc->size, id));
      count++;
      g_string_append (text, id == previous ? "" : letter);
    } else if (letter && text->len) {
      word.text = g_strdup (text->str);
      word.confidence = expf (LETTERS_A_PIECE * log_sum / count);
      log_sum = count = 0;
      g_array_append_val (words, word);
      g_string_truncate (text, 0);
    }
    previous = id;
  }
  return words;
}
