/* What a back end needs to load a plan while its device goes on running steps. */
#pragma once

#include <glib.h>

typedef struct {
  const gint *cancelled; /* may be NULL */

  /* A load holds the device between these two calls, and only for what cannot be done beside a
   * step. The steps that are waiting run first. */
  void (*claim_device) (gpointer data);
  void (*release_device) (gpointer data);
  gpointer data;
} RlxLoading;

/* Fails with RLX_ERROR_CANCELLED if the flag is set. */
gboolean rlx_loading_may_go_on (const gint *cancelled, GError **error);
