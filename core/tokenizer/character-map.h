/* SentencePiece's precompiled map from characters to their normal spellings. */
#pragma once

#include "tokenizer/traced.h"

typedef struct RlxCharacterMap RlxCharacterMap;

RlxCharacterMap *rlx_character_map_read (const char *base64, GError **error);
void rlx_character_map_free (RlxCharacterMap *map);

/* The length in bytes of its longest spelling. */
gsize rlx_character_map_longest (const RlxCharacterMap *map);
void rlx_character_map_apply (const RlxCharacterMap *map, RlxExcerpt text, RlxTraced *result);
