/* HTML's character references, which WebVTT defines and many SRT files use. */
#pragma once

#include <glib.h>

/* The length of the reference that the text starts with, or 0. The character is 0 if the reference
 * is not a known one, or stands for nothing that can be shown. */
gsize rlx_entity_scan (const char *text, gunichar *character);
