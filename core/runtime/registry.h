/* What the process shares, by key: each device's runner, and each open model. Any thread may call
 * these. Nothing is made or freed under the registry's lock, so a slow load delays only the threads
 * that want the same key. */
#pragma once

#include <glib.h>

/* The first member of a shared object. */
typedef struct RlxShared RlxShared;

struct RlxShared {
  void (*free) (RlxShared *shared);
  gboolean (*is_stale) (const RlxShared *shared); /* optional: whether new users need a new one */
  guint users;                                    /* under the registry's lock */
};

/* Returns an object with one use, which is the caller's: a new one, or one that another key has. */
typedef RlxShared *(*RlxMakeFunc) (gpointer data, GError **error);

/* Returns the key's object with one more use, and makes it if there is none. While another thread
 * is making it, this waits, unless the flag is set. If that thread fails, this one tries. */
RlxShared *rlx_registry_obtain (const char *key, RlxMakeFunc make, gpointer data,
                                const gint *cancelled, GError **error);

/* Whether the key has an object, or a thread is making one. */
gboolean rlx_registry_has (const char *key);

void rlx_shared_ref (RlxShared *shared);
/* The last use frees the object, and forgets all of its keys. */
void rlx_shared_unref (RlxShared *shared);
