/* The map is the size of a trie in four bytes, the trie, and spellings that each end in a zero.
 *
 * The trie is a double array of little-endian units. A node's child for a byte is at the node's
 * index ^ its offset ^ the byte, and is labelled with the byte. Where a key ends, the child for 0
 * holds the place of its spelling. */

#include "tokenizer/character-map.h"

#include <string.h>

#include "base/common.h"
#include "base/unicode.h"
#include "rlx.h"
#include "tokenizer/graphemes.h"

#define HOLDS_PLACE 0x80000000U
#define ENDS_KEY 0x100U
#define HAS_WIDE_OFFSET 0x200U
/* The tokenizers package looks up a longer cluster one character at a time. */
#define LONGEST_CLUSTER 5

struct RlxCharacterMap {
  guchar *bytes;
  gsize unit_count;
  const char *spellings;
  gsize spellings_size, longest;
};

static guint32
read_word (const guchar *bytes)
{
  guint32 word = 0;
  memcpy (&word, bytes, sizeof word);
  return GUINT32_FROM_LE (word);
}

static guint32
unit_at (const RlxCharacterMap *map, gsize index)
{
  return read_word (map->bytes + 4 + 4 * index);
}

static gsize
children_of (const RlxCharacterMap *map, gsize node)
{
  guint32 unit = unit_at (map, node);
  return node ^ (unit >> 10 << (unit & HAS_WIDE_OFFSET ? 8 : 0));
}

static gsize
spelling_place (const RlxCharacterMap *map, gsize node)
{
  return unit_at (map, children_of (map, node)) & ~HOLDS_PLACE;
}

static gboolean
check_spellings (RlxCharacterMap *map)
{
  if (map->spellings_size && map->spellings[map->spellings_size - 1])
    return FALSE;
  for (gsize at = 0, length = 0; at < map->spellings_size; at += length + 1) {
    length = strlen (map->spellings + at);
    map->longest = MAX (map->longest, length);
    if (!g_utf8_validate_len (map->spellings + at, length, NULL))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_nodes (const RlxCharacterMap *map)
{
  for (gsize node = 0; node < map->unit_count; node++) {
    guint32 unit = unit_at (map, node);
    if (unit & HOLDS_PLACE)
      continue;
    if (children_of (map, node) >= map->unit_count)
      return FALSE;
    if (unit & ENDS_KEY
        && (spelling_place (map, node) >= map->spellings_size
            || rlx_is_inside_character (map->spellings[spelling_place (map, node)])))
      return FALSE;
  }
  return TRUE;
}

RlxCharacterMap *
rlx_character_map_read (const char *base64, GError **error)
{
  RlxCharacterMap *map = g_new0 (RlxCharacterMap, 1);
  gsize size = 0;
  map->bytes = g_base64_decode (base64, &size);
  gsize trie_size = size >= 4 ? read_word (map->bytes) : 0;
  if (trie_size && trie_size % 4 == 0 && trie_size <= size - 4) {
    map->unit_count = trie_size / 4;
    map->spellings = (const char *) map->bytes + 4 + trie_size;
    map->spellings_size = size - 4 - trie_size;
    if (check_spellings (map) && check_nodes (map))
      return map;
  }
  rlx_character_map_free (map);
  rlx_fail (error, RLX_ERROR_DAMAGED, "its precompiled_charsmap is malformed");
  return NULL;
}

void
rlx_character_map_free (RlxCharacterMap *map)
{
  g_free (map->bytes);
  g_free (map);
}

gsize
rlx_character_map_longest (const RlxCharacterMap *map)
{
  return map->longest;
}

/* As in the tokenizers package, the shortest key that the text starts with replaces all of it. */
static gboolean
add_spelling (const RlxCharacterMap *map, RlxExcerpt text, RlxTraced *result)
{
  for (gsize i = 0, node = 0; i < text.length; i++) {
    guchar byte = text.bytes[i];
    node = children_of (map, node) ^ byte;
    if (node >= map->unit_count || (unit_at (map, node) & (HOLDS_PLACE | 0xff)) != byte)
      return FALSE;
    if (unit_at (map, node) & ENDS_KEY) {
      rlx_traced_add_string (result, map->spellings + spelling_place (map, node), text.origins[0]);
      return TRUE;
    }
  }
  return FALSE;
}

void
rlx_character_map_apply (const RlxCharacterMap *map, RlxExcerpt text, RlxTraced *result)
{
  for (gsize start = 0, end = 0; start < text.length; start = end) {
    end = rlx_grapheme_end (text, start);
    if (end - start <= LONGEST_CLUSTER && end > rlx_excerpt_next (text, start)
        && add_spelling (map, rlx_excerpt_part (text, start, end), result))
      continue;
    for (gsize at = start; at < end; at = rlx_excerpt_next (text, at))
      if (!add_spelling (map, rlx_excerpt_part (text, at, rlx_excerpt_next (text, at)), result))
        rlx_traced_add (result, rlx_excerpt_char (text, at), text.origins[at]);
  }
}
