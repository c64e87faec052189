/* What a user should know about a file that was read all the same. */
#pragma once

#include <glib.h>

typedef struct RlxWarnings RlxWarnings;

RlxWarnings *rlx_warnings_new (void);
void rlx_warnings_free (RlxWarnings *warnings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RlxWarnings, rlx_warnings_free)

/* The format, a string literal, stands for the cause. Only a cause's first message is kept, with a
 * count of the other lines that have it. */
void rlx_warnings_add (RlxWarnings *warnings, guint line, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* A line "FILE, line N: MESSAGE" for each cause, or NULL if there is none. */
char *rlx_warnings_to_text (const RlxWarnings *warnings, const char *file);
