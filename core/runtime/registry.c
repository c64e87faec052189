#include "runtime/registry.h"

#include "base/common.h"
#include "plan/loading.h"

/* Whoever sets a cancelled flag wakes nobody, so a waiting thread looks at it this often. */
#define POLL_MICROSECONDS 5000

typedef struct {
  char *key;
  RlxShared *shared; /* NULL while a thread is making it */
} Entry;

static GMutex lock;
static GCond changed;
static GSList *entries;

static Entry *
find_entry (const char *key)
{
  for (GSList *link = entries; link; link = link->next) {
    Entry *entry = link->data;
    if (g_str_equal (entry->key, key))
      return entry;
  }
  return NULL;
}

static Entry *
add_entry (const char *key)
{
  Entry *entry = g_new0 (Entry, 1);
  entry->key = g_strdup (key);
  entries = g_slist_prepend (entries, entry);
  return entry;
}

static void
remove_entry (Entry *entry)
{
  entries = g_slist_remove (entries, entry);
  g_free (entry->key);
  g_free (entry);
}

static gboolean
wait_for_maker (const char *key, const gint *cancelled, GError **error)
{
  for (const Entry *entry = find_entry (key); entry && !entry->shared; entry = find_entry (key)) {
    if (!rlx_loading_may_go_on (cancelled, error))
      return FALSE;
    if (cancelled)
      g_cond_wait_until (&changed, &lock, g_get_monotonic_time () + POLL_MICROSECONDS);
    else
      g_cond_wait (&changed, &lock);
  }
  return TRUE;
}

RlxShared *
rlx_registry_obtain (const char *key, RlxMakeFunc make, gpointer data, const gint *cancelled,
                     GError **error)
{
  RLX_LOCK (&lock);
  if (!wait_for_maker (key, cancelled, error))
    return NULL;

  Entry *entry = find_entry (key);
  if (entry && entry->shared->is_stale && entry->shared->is_stale (entry->shared))
    g_clear_pointer (&entry, remove_entry);
  if (entry) {
    entry->shared->users++;
    return entry->shared;
  }

  entry = add_entry (key);
  g_mutex_unlock (&lock);
  RlxShared *shared = make (data, error);
  g_mutex_lock (&lock);

  entry->shared = shared;
  if (!shared)
    remove_entry (entry);
  g_cond_broadcast (&changed);
  return shared;
}

gboolean
rlx_registry_has (const char *key)
{
  RLX_LOCK (&lock);
  return find_entry (key) != NULL;
}

void
rlx_shared_ref (RlxShared *shared)
{
  RLX_LOCK (&lock);
  shared->users++;
}

/* Returns whether it was the last. */
static gboolean
drop_use (RlxShared *shared)
{
  RLX_LOCK (&lock);
  if (--shared->users)
    return FALSE;
  for (GSList *link = entries, *next = NULL; link; link = next) {
    next = link->next;
    if (((Entry *) link->data)->shared == shared)
      remove_entry (link->data);
  }
  return TRUE;
}

void
rlx_shared_unref (RlxShared *shared)
{
  if (drop_use (shared))
    shared->free (shared);
}
