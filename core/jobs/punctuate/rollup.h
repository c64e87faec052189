/* A roll-up in lines. It grows by words and scrolls by whole lines, so a line that is up never
 * changes. A word that the next may be bound to waits for it, so that both can go on a new line. */
#pragma once

#include "jobs/punctuate/composer.h"

/* Sends the caption up to a word, with that word's times. */
void rlx_rollup_send (RlxComposer *composer, const GList *word);
/* For the word that has just joined the composer's runs. */
void rlx_rollup_add (RlxComposer *composer);
/* The first word that waits, or NULL. */
GList *rlx_rollup_waiting (const RlxComposer *composer);
/* Puts up the words that wait before this one, or with NULL all, leaving room for more characters.
 */
void rlx_rollup_place (RlxComposer *composer, const GList *end, guint room);
