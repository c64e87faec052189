#include "tokenizer/file.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "rlx.h"

#define LONGEST_PIECE 4096
#define MOST_STEPS 12

static gboolean
sees (RlxCursor *cursor, char c)
{
  while (cursor->at < cursor->end && g_ascii_isspace (*cursor->at))
    cursor->at++;
  return cursor->at < cursor->end && *cursor->at == c;
}

static gboolean
take (RlxCursor *cursor, char c)
{
  gboolean seen = sees (cursor, c);
  cursor->at += seen;
  return seen;
}

static gboolean
take_utf16_unit (RlxCursor *cursor, gunichar *unit)
{
  if (cursor->end - cursor->at < 6 || cursor->at[0] != '\\' || cursor->at[1] != 'u')
    return FALSE;
  *unit = 0;
  for (int i = 2; i < 6; i++) {
    if (!g_ascii_isxdigit (cursor->at[i]))
      return FALSE;
    *unit = *unit * 16 + g_ascii_xdigit_value (cursor->at[i]);
  }
  cursor->at += 6;
  return TRUE;
}

static gboolean
take_escape (RlxCursor *cursor, GString *string)
{
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = cursor->end - cursor->at > 1 ? strchr (letters, cursor->at[1]) : NULL;
  if (letter) {
    g_string_append_c (string, meanings[letter - letters]);
    cursor->at += 2;
    return TRUE;
  }
  gunichar c = 0, low = 0;
  if (!take_utf16_unit (cursor, &c))
    return FALSE;
  if (c >> 10 == 0xd800 >> 10 && take_utf16_unit (cursor, &low) && low >> 10 == 0xdc00 >> 10)
    c = 0x10000 + ((c & 0x3ff) << 10) + (low & 0x3ff);
  g_string_append_unichar (string, c);
  return g_unichar_validate (c);
}

/* Appends the string without its quotes and escapes. */
static gboolean
take_string (RlxCursor *cursor, GString *string)
{
  if (!take (cursor, '"'))
    return FALSE;
  do {
    const char *start = cursor->at;
    while (cursor->at < cursor->end && *cursor->at != '"' && *cursor->at != '\\')
      cursor->at++;
    g_string_append_len (string, start, cursor->at - start);
    if (take (cursor, '"'))
      return TRUE;
  } while (take_escape (cursor, string));
  return FALSE;
}

/* Moves past the digits, and adds as many to the significand as fit. Returns how many did not. */
static int
take_digits (RlxCursor *cursor, guint64 *significand)
{
  int left_out = 0;
  for (; cursor->at < cursor->end && g_ascii_isdigit (*cursor->at); cursor->at++) {
    guint digit = *cursor->at - '0';
    if (left_out || *significand > (G_MAXUINT64 - digit) / 10)
      left_out++;
    else
      *significand = *significand * 10 + digit;
  }
  return left_out;
}

/* Rounds the digits and then scales them, as the tokenizers package does. strtod () would differ in
 * the last bit, which can decide between equally good ways to cut a run such as "......". */
static gboolean
take_number (RlxCursor *cursor, double *number)
{
  double sign = take (cursor, '-') ? -1 : 1;
  const char *start = cursor->at;
  guint64 significand = 0, written_exponent = 0;
  double exponent = take_digits (cursor, &significand);
  if (cursor->at == start)
    return FALSE;
  if (take (cursor, '.')) {
    start = cursor->at;
    exponent += take_digits (cursor, &significand);
    exponent -= (double) (cursor->at - start);
  }
  if (take (cursor, 'e') || take (cursor, 'E')) {
    double direction = !take (cursor, '+') && take (cursor, '-') ? -1 : 1;
    take_digits (cursor, &written_exponent);
    exponent += direction * (double) written_exponent;
  }
  double digits = sign * (double) significand;
  *number = exponent < 0 ? digits / pow (10, -exponent) : digits * pow (10, exponent);
  return isfinite (*number);
}

/* Moves past a string or one other byte. Returns by how much that changes the depth of nesting. */
static int
skip_token (RlxCursor *cursor)
{
  char c = *cursor->at++;
  for (gboolean in_string = c == '"'; in_string && cursor->at < cursor->end;) {
    in_string = *cursor->at != '"';
    cursor->at += *cursor->at == '\\' && cursor->end - cursor->at > 1 ? 2 : 1;
  }
  return (c == '{' || c == '[') - (c == '}' || c == ']');
}

static gboolean
was_key (const char *token, RlxCursor *cursor, const char *quoted)
{
  return (gsize) (cursor->at - token) == strlen (quoted) && !memcmp (token, quoted, strlen (quoted))
         && take (cursor, ':');
}

/* The file's text with a 0 in place of the model's two long lists, whose places it notes. */
static GString *
outline (RlxTokenizerFile *file, RlxCursor cursor)
{
  GString *text = g_string_new (NULL);
  const char *copied = cursor.at;
  gboolean in_model = FALSE;
  for (int depth = 0; cursor.at < cursor.end;) {
    const char *token = cursor.at;
    depth += skip_token (&cursor);
    if (depth == 1 && *token == '"')
      in_model = was_key (token, &cursor, "\"model\"");
    RlxCursor *list = depth != 2 || !in_model                  ? NULL
                      : was_key (token, &cursor, "\"vocab\"")  ? &file->vocab
                      : was_key (token, &cursor, "\"merges\"") ? &file->merges
                                                               : NULL;
    if (!list || !(sees (&cursor, '{') || sees (&cursor, '[')))
      continue;
    list->at = cursor.at;
    for (int inner = skip_token (&cursor); inner && cursor.at < cursor.end;)
      inner += skip_token (&cursor);
    g_string_append_len (text, copied, list->at - copied);
    g_string_append_c (text, '0');
    copied = list->end = cursor.at;
  }
  return g_string_append_len (text, copied, cursor.end - copied);
}

/* Where a byte of the outline is in the file. */
static gssize
place_in_file (const RlxTokenizerFile *file, const char *start, gssize place)
{
  gboolean vocab_first = !file->merges.at || (file->vocab.at && file->vocab.at < file->merges.at);
  for (int i = 0; i < 2; i++) {
    const RlxCursor *list = vocab_first == (i == 0) ? &file->vocab : &file->merges;
    if (list->at && start + place > list->at)
      place += list->end - list->at - 1;
  }
  return place;
}

static gboolean
fail_as_not_json (const char *folder, gssize place, GError **error)
{
  return rlx_fail (error, RLX_ERROR_DAMAGED,
                   "tokenizer.json in %s is cut off or is not JSON, near byte %zd", folder, place);
}

gboolean
rlx_tokenizer_file_open (RlxTokenizerFile *file, const char *folder, GError **error)
{
  file->mapping = rlx_map_file (folder, "tokenizer.json", RLX_MAX_TOKENIZER_BYTES, error);
  if (!file->mapping)
    return FALSE;
  gsize size = g_mapped_file_get_length (file->mapping);
  const char *start = size ? g_mapped_file_get_contents (file->mapping) : "", *stop = start;
  if (!g_utf8_validate_len (start, size, &stop))
    return fail_as_not_json (folder, stop - start, error);

  g_autoptr (GString) text = outline (file, (RlxCursor){ start, start + size });
  /* cJSON would end a string there. */
  if (strstr (text->str, "\\u0000"))
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "tokenizer.json in %s has \\u0000 outside its vocabulary", folder);
  g_autofree char *rest =
      g_strdup_printf ("tokenizer.json in %s, without its vocabulary and merges,", folder);
  gssize place = 0;
  file->root = rlx_json_parse (text->str, text->len, rest, &place, error);
  if (place >= 0)
    return fail_as_not_json (folder, place_in_file (file, start, place), error);
  return file->root != NULL;
}

void
rlx_tokenizer_file_clear (RlxTokenizerFile *file)
{
  g_clear_pointer (&file->root, cJSON_Delete);
  g_clear_pointer (&file->mapping, g_mapped_file_unref);
}

static gboolean
fail_in_list (const RlxTokenizerFile *file, const char *name, RlxCursor cursor, GError **error)
{
  if (!cursor.at)
    return rlx_fail (error, RLX_ERROR_DAMAGED, "its model has no \"%s\"", name);
  return rlx_fail (error, RLX_ERROR_DAMAGED, "its model's \"%s\" is malformed near byte %td", name,
                   cursor.at - g_mapped_file_get_contents (file->mapping));
}

/* It is ["piece", score], or else "piece": id. */
static gboolean
take_piece (RlxCursor *cursor, gboolean is_scored, GString *piece, double *number)
{
  if (!is_scored)
    return take_string (cursor, piece) && take (cursor, ':') && take_number (cursor, number);
  return take (cursor, '[') && take_string (cursor, piece) && take (cursor, ',')
         && take_number (cursor, number) && take (cursor, ']');
}

gboolean
rlx_tokenizer_file_read_pieces (const RlxTokenizerFile *file, guint id_limit,
                                RlxVocabulary *vocabulary, GArray *scores, GError **error)
{
  g_autoptr (GString) piece = g_string_new (NULL);
  RlxCursor cursor = file->vocab;
  if (!cursor.at || !take (&cursor, scores ? '[' : '{'))
    return fail_in_list (file, "vocab", cursor, error);
  for (gboolean first = TRUE; !take (&cursor, scores ? ']' : '}'); first = FALSE) {
    double number = 0;
    guint32 id = 0;
    gboolean is_parted = first || take (&cursor, ',');
    if (!is_parted || !take_piece (&cursor, scores != NULL, g_string_truncate (piece, 0), &number))
      return fail_in_list (file, "vocab", cursor, error);
    if (!rlx_check_id (scores ? scores->len : number, id_limit, &id, error))
      return FALSE;
    if (!rlx_add_piece (vocabulary, piece->str, piece->len, id, error))
      return FALSE;
    if (scores)
      g_array_append_val (scores, number);
  }
  rlx_vocabulary_index (vocabulary);
  return TRUE;
}

/* It is ["left", "right"], or in older files "left right". */
static gboolean
take_merge (RlxCursor *cursor, GString *joined, gsize *left_length)
{
  gboolean is_pair = take (cursor, '[');
  if (!take_string (cursor, g_string_truncate (joined, 0)))
    return FALSE;
  *left_length = joined->len;
  if (is_pair)
    return take (cursor, ',') && take_string (cursor, joined) && take (cursor, ']');

  const char *space = memchr (joined->str, ' ', joined->len);
  if (!space)
    return FALSE;
  *left_length = space - joined->str;
  g_string_erase (joined, space - joined->str, 1);
  return !memchr (joined->str, ' ', joined->len);
}

gboolean
rlx_tokenizer_file_read_merges (const RlxTokenizerFile *file, RlxMergeFunc add, gpointer data,
                                GError **error)
{
  g_autoptr (GString) joined = g_string_new (NULL);
  RlxCursor cursor = file->merges;
  if (!cursor.at || !take (&cursor, '['))
    return fail_in_list (file, "merges", cursor, error);
  for (gboolean first = TRUE; !take (&cursor, ']'); first = FALSE) {
    gsize left_length = 0;
    if (!(first || take (&cursor, ',')) || !take_merge (&cursor, joined, &left_length))
      return fail_in_list (file, "merges", cursor, error);
    if (!add (data, joined, left_length, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
rlx_read_steps (const cJSON *part, const char *list_key, RlxStepFunc read, gpointer data,
                GError **error)
{
  const cJSON *pending[MOST_STEPS + 1] = { part };
  for (guint count = part != NULL, seen = 0; count; seen++) {
    const cJSON *step = pending[--count], *list = rlx_json_get (step, list_key);
    const char *type = rlx_json_string (step, "type", "with no type");
    if (seen == MOST_STEPS)
      return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "it has more than %d %s", MOST_STEPS,
                       list_key);
    if (seen && step->next)
      pending[count++] = step->next;
    if (!g_str_equal (type, "Sequence")) {
      if (!read (data, type, step, error))
        return FALSE;
    } else if (!cJSON_IsArray (list)) {
      return rlx_fail (error, RLX_ERROR_DAMAGED, "it has a Sequence with no \"%s\"", list_key);
    } else if (list->child) {
      pending[count++] = list->child;
    }
  }
  return TRUE;
}

gboolean
rlx_check_piece (gsize length, GError **error)
{
  if (length > LONGEST_PIECE)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                     "it has a piece or pattern longer than the limit of %d bytes", LONGEST_PIECE);
  return TRUE;
}

gboolean
rlx_add_piece (RlxVocabulary *vocabulary, const char *piece, gsize length, guint32 id,
               GError **error)
{
  if (!rlx_check_piece (length, error))
    return FALSE;
  if (rlx_vocabulary_count (vocabulary) == RLX_MAX_PIECES)
    return rlx_fail (error, RLX_ERROR_UNSUPPORTED, "it has more than the limit of %d pieces",
                     RLX_MAX_PIECES);
  rlx_vocabulary_add (vocabulary, piece, length, id);
  return TRUE;
}

gboolean
rlx_check_id (double number, guint id_limit, guint32 *id, GError **error)
{
  if (number < 0 || number >= id_limit || number != floor (number))
    return rlx_fail (error, RLX_ERROR_DAMAGED, "it has an id outside the model's vocabulary of %u",
                     id_limit);
  *id = (guint32) number;
  return TRUE;
}

gboolean
rlx_read_id (const cJSON *value, guint id_limit, guint32 *id, GError **error)
{
  return rlx_check_id (cJSON_IsNumber (value) ? value->valuedouble : -1, id_limit, id, error);
}

gboolean
rlx_refuse_part (const char *part, const char *name, GError **error)
{
  return rlx_fail (error, RLX_ERROR_UNSUPPORTED,
                   "its %s \"%s\" is not supported; choose a model with another tokenizer", part,
                   name);
}
