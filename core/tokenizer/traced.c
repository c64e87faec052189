#include "tokenizer/traced.h"

#include <string.h>

#include "base/unicode.h"

void
rlx_traced_clear (RlxTraced *text)
{
  g_free (text->bytes);
  g_free (text->origins);
}

void
rlx_traced_reserve (RlxTraced *text, gsize more)
{
  if (text->bytes && text->length + more <= text->room)
    return;
  text->room = MAX (text->length + more + 16, text->room + text->room / 2);
  text->bytes = g_realloc (text->bytes, text->room);
  text->origins = g_renew (gsize, text->origins, text->room);
}

void
rlx_traced_assign (RlxTraced *text, const char *string)
{
  gsize length = strlen (string);
  text->length = 0;
  rlx_traced_reserve (text, length + 1);
  memcpy (text->bytes, string, length + 1);
  for (; text->length < length; text->length++)
    text->origins[text->length] = text->length;
}

void
rlx_traced_add_excerpt (RlxTraced *text, RlxExcerpt excerpt)
{
  if (!excerpt.length)
    return;
  rlx_traced_reserve (text, excerpt.length);
  memcpy (text->bytes + text->length, excerpt.bytes, excerpt.length);
  memcpy (text->origins + text->length, excerpt.origins, excerpt.length * sizeof (gsize));
  text->length += excerpt.length;
}

void
rlx_traced_add_string (RlxTraced *text, const char *string, gsize origin)
{
  rlx_traced_reserve (text, strlen (string));
  for (; *string; string++) {
    text->origins[text->length] = origin + rlx_is_inside_character (*string);
    text->bytes[text->length++] = *string;
  }
}

void
rlx_traced_swap (RlxTraced *a, RlxTraced *b)
{
  RlxTraced held = *a;
  *a = *b;
  *b = held;
}
