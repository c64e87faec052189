/* Takes a cue's words out of their markup, and puts them back. */
#pragma once

#include <glib.h>

/* The text as a viewer reads it: its lines, less the blank ones and the spaces at their ends. */
char *rlx_cue_words (const char *text);

/* The text with the marks and letter case of its restored words. Its markup and white space stay
 * where they were. Returns NULL if the words differ in anything else. */
char *rlx_cue_merge (const char *text, const char *restored);
