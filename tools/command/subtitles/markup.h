/* Cuts a cue's text into characters and markup. Files mix the two formats' markup, and no strict
 * parser takes their bare "&" and "<" or their open tags, so one lenient scanner serves both. */
#pragma once

#include <glib.h>

typedef enum {
  RLX_PIECE_CHARACTER,
  RLX_PIECE_ENTITY,      /* "&amp;" */
  RLX_PIECE_BREAK,       /* "<br>" or "\N" */
  RLX_PIECE_STYLE,       /* italics, bold or underline, as "<i>", "{i}" or "{\i1}" */
  RLX_PIECE_SRT_TAG,     /* "<font>" */
  RLX_PIECE_WEBVTT_TAG,  /* "<v Ann>", "<c.loud>", a time, or "<rt>" with its reading */
  RLX_PIECE_OVERRIDE,    /* "{\an8}" */
  RLX_PIECE_UNKNOWN_TAG, /* "<inaudible>" */
} RlxPieceKind;

typedef struct {
  RlxPieceKind kind;
  const char *text;
  gsize length;
  /* What it is among the words, or 0. It is U+FFFD for an entity that is not known, and a space for
   * a voice's tag, which parts two words. */
  gunichar character;
  char style; /* 'i', 'b' or 'u' */
  gboolean closes;
} RlxPiece;

#define RLX_UNKNOWN_CHARACTER 0xfffd

/* Reads the piece at the cursor, and moves past it. Returns FALSE at the end of the text. */
gboolean rlx_next_piece (const char **cursor, RlxPiece *piece);
