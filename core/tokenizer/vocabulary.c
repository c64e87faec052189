/* A hash table finds whole pieces. In place of a trie, which would take ten times the memory, one
 * bit for the hash of each beginning of a piece tells a search when no longer piece can follow. */

#include "tokenizer/vocabulary.h"

#include <string.h>

typedef struct {
  guint32 start, length, id;
} Entry;

struct RlxVocabulary {
  GString *bytes;
  GArray *entries;
  gsize longest;
  guint64 empty_hash;
  guint32 id_count;
  guint32 *by_id, *by_hash; /* 1 + an entry's index, or 0 */
  guint8 *beginnings;
  guint8 is_first_byte[256];
  guint slot_bits, beginning_bits;
};

guint64
rlx_hash_seed (void)
{
  static gsize first_use;
  if (g_once_init_enter (&first_use))
    g_once_init_leave (&first_use, (gsize) g_get_real_time () | 1);
  return first_use * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
}

/* Its high bits are the well mixed ones. */
static guint64
hash_byte (guint64 hash, char byte)
{
  return (hash + (hash >> 32) + (guchar) byte + 1) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
}

static guint64
hash_bytes (const RlxVocabulary *vocabulary, const char *bytes, gsize length)
{
  guint64 hash = vocabulary->empty_hash;
  for (gsize i = 0; i < length; i++)
    hash = hash_byte (hash, bytes[i]);
  return hash;
}

RlxVocabulary *
rlx_vocabulary_new (void)
{
  RlxVocabulary *vocabulary = g_new0 (RlxVocabulary, 1);
  vocabulary->empty_hash = rlx_hash_seed ();
  vocabulary->bytes = g_string_new (NULL);
  vocabulary->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  return vocabulary;
}

void
rlx_vocabulary_free (RlxVocabulary *vocabulary)
{
  g_string_free (vocabulary->bytes, TRUE);
  g_array_unref (vocabulary->entries);
  g_free (vocabulary->by_id);
  g_free (vocabulary->by_hash);
  g_free (vocabulary->beginnings);
  g_free (vocabulary);
}

void
rlx_vocabulary_add (RlxVocabulary *vocabulary, const char *piece, gsize length, guint32 id)
{
  Entry entry = { vocabulary->bytes->len, length, id };
  g_array_append_val (vocabulary->entries, entry);
  g_string_append_len (vocabulary->bytes, piece, (gssize) length);
  if (length)
    vocabulary->is_first_byte[(guchar) *piece] = TRUE;
  vocabulary->longest = MAX (vocabulary->longest, length);
  vocabulary->id_count = MAX (vocabulary->id_count, id + 1);
}

guint
rlx_vocabulary_count (const RlxVocabulary *vocabulary)
{
  return vocabulary->entries->len;
}

static const Entry *
entry_numbered (const RlxVocabulary *vocabulary, guint32 number)
{
  return &g_array_index (vocabulary->entries, Entry, number - 1);
}

/* The slot of the piece that is lead and then text, or the empty one in which it belongs. */
static guint32 *
find_slot (const RlxVocabulary *vocabulary, guint64 hash, const char *lead, gsize lead_length,
           const char *text, gsize length)
{
  gsize mask = ((gsize) 1 << vocabulary->slot_bits) - 1;
  for (gsize i = hash >> (64 - vocabulary->slot_bits);; i = (i + 1) & mask) {
    guint32 *slot = &vocabulary->by_hash[i];
    if (!*slot)
      return slot;
    const Entry *entry = entry_numbered (vocabulary, *slot);
    const char *piece = vocabulary->bytes->str + entry->start;
    if (entry->length == lead_length + length && !memcmp (piece + lead_length, text, length)
        && (!lead_length || !memcmp (piece, lead, lead_length)))
      return slot;
  }
}

void
rlx_vocabulary_index (RlxVocabulary *vocabulary)
{
  vocabulary->slot_bits = g_bit_storage (vocabulary->entries->len + vocabulary->entries->len / 2);
  vocabulary->beginning_bits = CLAMP (g_bit_storage (vocabulary->bytes->len) + 1, 12, 30);
  vocabulary->by_id = g_new0 (guint32, vocabulary->id_count);
  vocabulary->by_hash = g_new0 (guint32, (gsize) 1 << vocabulary->slot_bits);
  vocabulary->beginnings = g_malloc0 (((gsize) 1 << vocabulary->beginning_bits) / 8);

  for (guint32 number = 1; number <= vocabulary->entries->len; number++) {
    const Entry *entry = entry_numbered (vocabulary, number);
    const char *piece = vocabulary->bytes->str + entry->start;
    guint64 hash = vocabulary->empty_hash;
    for (gsize i = 0; i < entry->length; i++) {
      hash = hash_byte (hash, piece[i]);
      gsize bit = hash >> (64 - vocabulary->beginning_bits);
      vocabulary->beginnings[bit / 8] |= 1U << bit % 8;
    }
    *find_slot (vocabulary, hash, "", 0, piece, entry->length) = number;
    vocabulary->by_id[entry->id] = number;
  }
}

gsize
rlx_vocabulary_seek (const RlxVocabulary *vocabulary, const char *text, gsize from, gsize length)
{
  while (from < length && !vocabulary->is_first_byte[(guchar) text[from]])
    from++;
  return from;
}

gboolean
rlx_vocabulary_find (const RlxVocabulary *vocabulary, const char *piece, gsize length, guint32 *id)
{
  guint32 number =
      length <= vocabulary->longest
          ? *find_slot (vocabulary, hash_bytes (vocabulary, piece, length), "", 0, piece, length)
          : 0;
  if (number)
    *id = entry_numbered (vocabulary, number)->id;
  return number != 0;
}

const char *
rlx_vocabulary_piece (const RlxVocabulary *vocabulary, guint32 id, gsize *length)
{
  if (id >= vocabulary->id_count || !vocabulary->by_id[id])
    return NULL;
  const Entry *entry = entry_numbered (vocabulary, vocabulary->by_id[id]);
  *length = entry->length;
  return vocabulary->bytes->str + entry->start;
}

RlxPrefixes
rlx_vocabulary_prefixes (const RlxVocabulary *vocabulary, const char *lead, const char *text,
                         gsize length)
{
  gsize lead_length = *lead ? strlen (lead) : 0;
  return (RlxPrefixes){
    .vocabulary = vocabulary,
    .lead = lead,
    .text = text,
    .lead_length = lead_length,
    .limit = MIN (length, vocabulary->longest),
    .hash = hash_bytes (vocabulary, lead, lead_length),
  };
}

gboolean
rlx_prefixes_next (RlxPrefixes *prefixes)
{
  const RlxVocabulary *vocabulary = prefixes->vocabulary;
  while (prefixes->length < prefixes->limit) {
    prefixes->hash = hash_byte (prefixes->hash, prefixes->text[prefixes->length++]);
    gsize bit = prefixes->hash >> (64 - vocabulary->beginning_bits);
    if (!(vocabulary->beginnings[bit / 8] & 1U << bit % 8))
      return FALSE;
    guint32 number = *find_slot (vocabulary, prefixes->hash, prefixes->lead, prefixes->lead_length,
                                 prefixes->text, prefixes->length);
    if (number) {
      prefixes->id = entry_numbered (vocabulary, number)->id;
      return TRUE;
    }
  }
  return FALSE;
}
