#include "tokenizer/added.h"

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "rlx.h"

typedef struct {
  guint32 id;
  gboolean strips_left, strips_right, is_single_word;
} Rule;

RlxAddedTokens *
rlx_added_tokens_new (guint id_limit)
{
  RlxAddedTokens added = {
    .contents = rlx_vocabulary_new (),
    .is_special = g_malloc0 (id_limit),
    .id_limit = id_limit,
    .rules = g_array_new (FALSE, FALSE, sizeof (Rule)),
    .raw = rlx_vocabulary_new (),
    .normalized = rlx_vocabulary_new (),
  };
  return g_memdup2 (&added, sizeof added);
}

void
rlx_added_tokens_free (RlxAddedTokens *added)
{
  rlx_vocabulary_free (added->contents);
  rlx_vocabulary_free (added->raw);
  rlx_vocabulary_free (added->normalized);
  g_array_unref (added->rules);
  g_free (added->is_special);
  g_free (added);
}

gboolean
rlx_added_tokens_read (RlxAddedTokens *added, const char *content, const cJSON *id,
                       const cJSON *flags, const RlxVocabulary *vocabulary,
                       const RlxNormalizer *normalizer, GError **error)
{
  gboolean is_special = rlx_json_boolean (flags, "special", FALSE);
  Rule rule = {
    .strips_left = rlx_json_boolean (flags, "lstrip", FALSE),
    .strips_right = rlx_json_boolean (flags, "rstrip", FALSE),
    .is_single_word = rlx_json_boolean (flags, "single_word", FALSE),
  };
  if (!*content || !g_utf8_validate (content, -1, NULL))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "it has an added token that is not text");
  /* Text-only models share the file of their family, whose image token they have no row for. */
  if (is_special && cJSON_GetNumberValue (id) >= added->id_limit)
    return TRUE;
  if (!rlx_check_piece (strlen (content), error))
    return FALSE;
  if (!rlx_read_id (id, added->id_limit, &rule.id, error))
    return FALSE;
  /* Where the two disagree, the tokenizers package believes the vocabulary. */
  rlx_vocabulary_find (vocabulary, content, strlen (content), &rule.id);

  g_auto (RlxTraced) raw = { 0 };
  g_auto (RlxTraced) storage = { 0 };
  rlx_traced_assign (&raw, content);
  gboolean is_normalized = rlx_json_boolean (flags, "normalized", FALSE);
  RlxExcerpt sought = rlx_traced_all (&raw);
  if (is_normalized)
    sought = rlx_normalize (normalizer, sought, (RlxNormalizing){ 0 }, &storage);
  added->sought_bytes += sought.length;
  if (!rlx_check_size ("the text of its added tokens", added->sought_bytes, RLX_MAX_JSON_BYTES,
                       error))
    return FALSE;
  if (!rlx_add_piece (is_normalized ? added->normalized : added->raw, sought.bytes, sought.length,
                      added->rules->len, error))
    return FALSE;
  rlx_vocabulary_add (added->contents, content, raw.length, rule.id);
  if (is_normalized)
    rlx_vocabulary_add (added->contents, sought.bytes, sought.length, rule.id);
  added->is_special[rule.id] |= is_special;
  g_array_append_val (added->rules, rule);
  return TRUE;
}

void
rlx_added_tokens_index (RlxAddedTokens *added)
{
  rlx_vocabulary_index (added->contents);
  rlx_vocabulary_index (added->raw);
  rlx_vocabulary_index (added->normalized);
}

/* Unicode's \w. */
static gboolean
is_word_character (gunichar c)
{
  static const gunichar joiners_and_enclosed_letters[][2] = {
    { 0x200c, 0x200d },   { 0x24b6, 0x24e9 },   { 0x1f130, 0x1f149 },
    { 0x1f150, 0x1f169 }, { 0x1f170, 0x1f189 },
  };
  GUnicodeType type = g_unichar_type (c);
  return g_unichar_isalpha (c) || g_unichar_ismark (c) || type == G_UNICODE_DECIMAL_NUMBER
         || type == G_UNICODE_LETTER_NUMBER || type == G_UNICODE_CONNECT_PUNCTUATION
         || RLX_IN_RANGES (c, joiners_and_enclosed_letters);
}

static gboolean
touches_a_word (RlxExcerpt text, gsize start, gsize end)
{
  return (start && is_word_character (rlx_excerpt_char (text, rlx_excerpt_previous (text, start))))
         || is_word_character (rlx_excerpt_char (text, end));
}

static const Rule *
match_longest (const RlxAddedTokens *added, const RlxVocabulary *set, RlxExcerpt text, gsize at,
               const RlxEncoding *encoding, gsize *end)
{
  const Rule *longest = NULL;
  RlxPrefixes matches = rlx_vocabulary_prefixes (set, "", text.bytes + at, text.length - at);
  while (rlx_prefixes_next (&matches)) {
    const Rule *rule = &g_array_index (added->rules, Rule, matches.id);
    if (rlx_encoding_allows (encoding, rule->id, text, at, at + matches.length)) {
      longest = rule;
      *end = at + matches.length;
    }
  }
  return longest;
}

void
rlx_added_tokens_split (const RlxAddedTokens *added, const RlxVocabulary *set, RlxExcerpt text,
                        RlxEncoding *encoding, RlxBetweenFunc encode, gpointer data)
{
  gsize done = 0, spaces_end = 0;
  for (gsize at = 0, end = 0;
       (at = rlx_vocabulary_seek (set, text.bytes, end, text.length)) < text.length;) {
    end = rlx_excerpt_next (text, at);
    const Rule *rule = match_longest (added, set, text, at, encoding, &end);
    if (!rule || (rule->is_single_word && touches_a_word (text, at, end)))
      continue;
    RlxExcerpt before = rlx_excerpt_part (text, done, at);
    if (rule->strips_left)
      before.length = rlx_trimmed_length (before.bytes, before.length);
    encode (data, before);
    RlxToken token = { rule->id, TRUE, text.origins[at] };
    g_array_append_val (encoding->tokens, token);

    /* The search goes on inside stripped spaces, as the reference's does; skip them only once. */
    if (rule->strips_right)
      spaces_end = rlx_excerpt_skip (text, MAX (end, spaces_end), rlx_is_space);
    done = rule->strips_right ? spaces_end : end;
  }
  encode (data, rlx_excerpt_part (text, done, text.length));
}
