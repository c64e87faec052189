/* Valid UTF-8 in which each byte remembers where in the caller's text it came from. */
#pragma once

#include <glib.h>

/* A view, which owns nothing. */
typedef struct {
  const char *bytes;
  const gsize *origins;
  gsize length;
} RlxExcerpt;

/* Starts as all zeros. */
typedef struct {
  char *bytes;
  gsize *origins;
  gsize length, room;
} RlxTraced;

void rlx_traced_clear (RlxTraced *text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RlxTraced, rlx_traced_clear)

/* Each byte's origin is its own place. */
void rlx_traced_assign (RlxTraced *text, const char *string);
void rlx_traced_reserve (RlxTraced *text, gsize more);
void rlx_traced_add_excerpt (RlxTraced *text, RlxExcerpt excerpt);
/* A character's later bytes come from origin + 1, so a token that starts among them can be told. */
void rlx_traced_add_string (RlxTraced *text, const char *string, gsize origin);
void rlx_traced_swap (RlxTraced *a, RlxTraced *b);

static inline void
rlx_traced_add (RlxTraced *text, gunichar c, gsize origin)
{
  if (c >= 0x80) {
    char encoded[8] = { 0 };
    g_unichar_to_utf8 (c, encoded);
    rlx_traced_add_string (text, encoded, origin);
    return;
  }
  if (text->length == text->room)
    rlx_traced_reserve (text, 1);
  text->origins[text->length] = origin;
  text->bytes[text->length++] = (char) c;
}

static inline RlxExcerpt
rlx_traced_all (const RlxTraced *text)
{
  return (RlxExcerpt){ text->bytes, text->origins, text->length };
}

static inline RlxExcerpt
rlx_excerpt_part (RlxExcerpt text, gsize start, gsize end)
{
  return start < end ? (RlxExcerpt){ text.bytes + start, text.origins + start, end - start }
                     : (RlxExcerpt){ text.bytes, text.origins, 0 };
}

/* The character at a place; 0 at the end. */
static inline gunichar
rlx_excerpt_char (RlxExcerpt text, gsize at)
{
  guchar first = at < text.length ? text.bytes[at] : 0;
  return first < 0x80 ? first : g_utf8_get_char (text.bytes + at);
}

static inline gsize
rlx_excerpt_next (RlxExcerpt text, gsize at)
{
  return at + (gsize) g_utf8_skip[(guchar) text.bytes[at]];
}

static inline gsize
rlx_excerpt_previous (RlxExcerpt text, gsize at)
{
  return g_utf8_prev_char (text.bytes + at) - text.bytes;
}

/* The end of the run of characters of a class that starts at a place. */
static inline gsize
rlx_excerpt_skip (RlxExcerpt text, gsize at, gboolean (*belongs) (gunichar))
{
  while (at < text.length && belongs (rlx_excerpt_char (text, at)))
    at = rlx_excerpt_next (text, at);
  return at;
}
