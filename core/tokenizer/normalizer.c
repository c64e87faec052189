#include "tokenizer/normalizer.h"

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "rlx.h"
#include "tokenizer/character-map.h"
#include "tokenizer/file.h"
#include "tokenizer/normal-form.h"
#include "tokenizer/pattern.h"

#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT_ABOVE 0x307
/* Replacements feed each other, so a few of them could fill any memory. */
#define MOST_GROWTH 1000
/* In UTF-8, by Unicode's own bounds. */
#define CANONICAL_GROWTH 3
#define COMPATIBLE_GROWTH 11

typedef struct Step Step;
struct Step {
  void (*apply) (const Step *step, RlxExcerpt text, RlxTraced *result);
  RlxNormalForm form;
  RlxPattern pattern;
  char *content;
  RlxCharacterMap *map;
  gboolean drops_noise, parts_chinese, strips_left, strips_right;
};

struct RlxNormalizer {
  GArray *steps;
  double growth; /* the most bytes that the file's steps make of one */
};

static gboolean
is_noise (gunichar c)
{
  if (c < 0x80)
    return g_ascii_iscntrl (c) && c != '\t' && c != '\n' && c != '\r';
  GUnicodeType type = g_unichar_type (c);
  return c == 0xfffd || type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT
         || type == G_UNICODE_PRIVATE_USE;
}

static void
clean_for_bert (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  static const gunichar chinese[][2] = {
    { 0x3400, 0x4dbf },   { 0x4e00, 0x9fff },   { 0xf900, 0xfaff },   { 0x20000, 0x2a6df },
    { 0x2a700, 0x2b81f }, { 0x2b920, 0x2ceaf }, { 0x2f800, 0x2fa1f },
  };
  for (gsize at = 0; at < text.length; at = rlx_excerpt_next (text, at)) {
    gunichar c = rlx_excerpt_char (text, at);
    if (step->drops_noise && is_noise (c))
      continue;
    gboolean alone = step->parts_chinese && RLX_IN_RANGES (c, chinese);
    if (alone)
      rlx_traced_add (result, ' ', text.origins[at]);
    rlx_traced_add (result, step->drops_noise && rlx_is_space (c) ? ' ' : c, text.origins[at]);
    if (alone)
      rlx_traced_add (result, ' ', text.origins[at]);
  }
}

static void
drop_accents (G_GNUC_UNUSED const Step *step, RlxExcerpt text, RlxTraced *result)
{
  for (gsize at = 0; at < text.length; at = rlx_excerpt_next (text, at)) {
    gunichar c = rlx_excerpt_char (text, at);
    if (c < 0x80 || g_unichar_type (c) != G_UNICODE_NON_SPACING_MARK)
      rlx_traced_add (result, c, text.origins[at]);
  }
}

/* g_unichar_tolower () leaves out the capitals that are not letters. */
static gunichar
to_lower (gunichar c)
{
  if (c < 0x80)
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  gboolean roman_numeral = c >= 0x2160 && c <= 0x216f, circled = c >= 0x24b6 && c <= 0x24cf;
  return roman_numeral ? c + 16 : circled ? c + 26 : g_unichar_tolower (c);
}

static void
lower (G_GNUC_UNUSED const Step *step, RlxExcerpt text, RlxTraced *result)
{
  for (gsize at = 0; at < text.length; at = rlx_excerpt_next (text, at)) {
    gunichar c = rlx_excerpt_char (text, at);
    rlx_traced_add (result, to_lower (c), text.origins[at]);
    if (c == CAPITAL_I_WITH_DOT)
      rlx_traced_add (result, COMBINING_DOT_ABOVE, text.origins[at]);
  }
}

static void
put_in_form (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  rlx_add_normal_form (step->form, text, result);
}

static void
map_characters (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  rlx_character_map_apply (step->map, text, result);
}

static void
prepend (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  rlx_traced_add_string (result, step->content, text.origins[0]);
  rlx_traced_add_excerpt (result, text);
}

static void
replace (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  for (gsize at = 0, start = 0, end = 0; at < text.length; at = end) {
    gboolean found = rlx_pattern_find (&step->pattern, text, at, &start, &end);
    rlx_traced_add_excerpt (result, rlx_excerpt_part (text, at, start));
    if (found)
      rlx_traced_add_string (result, step->content, text.origins[start]);
  }
}

static void
strip (const Step *step, RlxExcerpt text, RlxTraced *result)
{
  gsize start = step->strips_left ? rlx_match_spaces (text, 0) : 0,
        end = step->strips_right ? rlx_trimmed_length (text.bytes, text.length) : text.length;
  rlx_traced_add_excerpt (result, rlx_excerpt_part (text, start, end));
}

RlxExcerpt
rlx_normalize (const RlxNormalizer *normalizer, RlxExcerpt text, RlxNormalizing how,
               RlxTraced *storage)
{
  static const Step lower_first = { .apply = lower };
  g_auto (RlxTraced) spare = { 0 };
  for (int i = how.lower_case ? -1 : 0; i < (int) normalizer->steps->len && text.length; i++) {
    const Step *step = i < 0 ? &lower_first : &g_array_index (normalizer->steps, Step, i);
    if (step->apply == prepend && how.continues && !text.origins[0])
      continue;
    spare.length = 0;
    rlx_traced_reserve (&spare, text.length);
    step->apply (step, text, &spare);
    rlx_traced_swap (storage, &spare);
    text = rlx_traced_all (storage);
  }
  return text;
}

static void
add_step (RlxNormalizer *normalizer, Step step)
{
  g_array_append_val (normalizer->steps, step);
}

static gboolean
add_growing_step (RlxNormalizer *normalizer, Step step, double growth, GError **error)
{
  add_step (normalizer, step);
  normalizer->growth *= MAX (growth, 1);
  if (normalizer->growth > MOST_GROWTH)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "its normalizer can make a text over %d times as long", MOST_GROWTH);
  return TRUE;
}

static gboolean
read_bert (RlxNormalizer *normalizer, const cJSON *description, GError **error)
{
  gboolean lower_case = rlx_json_boolean (description, "lowercase", TRUE);
  Step clean = { clean_for_bert, .drops_noise = rlx_json_boolean (description, "clean_text", TRUE),
                 .parts_chinese = rlx_json_boolean (description, "handle_chinese_chars", TRUE) };
  if (!add_growing_step (normalizer, clean, CANONICAL_GROWTH, error))
    return FALSE;
  if (rlx_json_boolean (description, "strip_accents", lower_case)) {
    add_step (normalizer, (Step){ .apply = put_in_form });
    add_step (normalizer, (Step){ .apply = drop_accents });
  }
  if (lower_case)
    add_step (normalizer, (Step){ .apply = lower });
  return TRUE;
}

static gboolean
read_form (RlxNormalizer *normalizer, const char *name, GError **error)
{
  Step step = { put_in_form, .form.compatible = strchr (name, 'K') != NULL,
                .form.composed = strchr (name, 'C') != NULL };
  return add_growing_step (normalizer, step,
                           step.form.compatible ? COMPATIBLE_GROWTH : CANONICAL_GROWTH, error);
}

static gboolean
read_content (Step *step, const cJSON *description, const char *key, GError **error)
{
  step->content = g_strdup (rlx_json_string (description, key, NULL));
  if (!step->content)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its normalizer lacks \"%s\"", key);
  return TRUE;
}

static gboolean
read_replace (RlxNormalizer *normalizer, const cJSON *description, GError **error)
{
  Step step = { .apply = replace };
  if (!read_content (&step, description, "content", error))
    return FALSE;
  if (!rlx_pattern_read (&step.pattern, rlx_json_get (description, "pattern"), error)) {
    g_free (step.content);
    return FALSE;
  }
  return add_growing_step (normalizer, step,
                           (double) strlen (step.content) / (double) step.pattern.shortest, error);
}

static gboolean
read_prepend (RlxNormalizer *normalizer, const cJSON *description, GError **error)
{
  Step step = { .apply = prepend };
  if (!read_content (&step, description, "prepend", error))
    return FALSE;
  return add_growing_step (normalizer, step, 1 + (double) strlen (step.content), error);
}

static gboolean
read_precompiled (RlxNormalizer *normalizer, const cJSON *description, GError **error)
{
  RlxCharacterMap *map =
      rlx_character_map_read (rlx_json_string (description, "precompiled_charsmap", ""), error);
  if (!map)
    return FALSE;
  return add_growing_step (normalizer, (Step){ map_characters, .map = map },
                           (double) rlx_character_map_longest (map), error);
}

static gboolean
read_step (gpointer data, const char *type, const cJSON *description, GError **error)
{
  static const char *const forms[] = { "NFC", "NFD", "NFKC", "NFKD", NULL };
  RlxNormalizer *normalizer = data;
  if (g_str_equal (type, "Replace"))
    return read_replace (normalizer, description, error);
  if (g_str_equal (type, "Prepend"))
    return read_prepend (normalizer, description, error);
  if (g_str_equal (type, "Precompiled"))
    return read_precompiled (normalizer, description, error);
  if (g_str_equal (type, "BertNormalizer"))
    return read_bert (normalizer, description, error);
  if (g_strv_contains (forms, type))
    return read_form (normalizer, type, error);

  if (g_str_equal (type, "Lowercase"))
    add_step (normalizer, (Step){ .apply = lower });
  else if (g_str_equal (type, "Strip"))
    add_step (normalizer,
              (Step){ strip, .strips_left = rlx_json_boolean (description, "strip_left", TRUE),
                      .strips_right = rlx_json_boolean (description, "strip_right", TRUE) });
  else
    return rlx_refuse_part ("normalizer", type, error);
  return TRUE;
}

RlxNormalizer *
rlx_normalizer_read (const cJSON *description, GError **error)
{
  RlxNormalizer *normalizer = g_new (RlxNormalizer, 1);
  *normalizer = (RlxNormalizer){ g_array_new (FALSE, FALSE, sizeof (Step)), 1 };
  if (!rlx_read_steps (description, "normalizers", read_step, normalizer, error))
    g_clear_pointer (&normalizer, rlx_normalizer_free);
  return normalizer;
}

void
rlx_normalizer_free (RlxNormalizer *normalizer)
{
  for (guint i = 0; i < normalizer->steps->len; i++) {
    Step *step = &g_array_index (normalizer->steps, Step, i);
    rlx_pattern_clear (&step->pattern);
    g_free (step->content);
    g_clear_pointer (&step->map, rlx_character_map_free);
  }
  g_array_unref (normalizer->steps);
  g_free (normalizer);
}
