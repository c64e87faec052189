/* The fast paths that RLX_DISABLE can turn off. */
#pragma once

#include <glib.h>

typedef enum {
  RLX_FEATURE_COOPMAT = 1 << 0,
  RLX_FEATURE_DOT = 1 << 1,
  RLX_FEATURE_F16 = 1 << 2,
  RLX_FEATURE_SUBGROUPS = 1 << 3,
  RLX_FEATURE_AVX512 = 1 << 4,
  RLX_FEATURE_AVX2 = 1 << 5,
  RLX_FEATURE_DOTPROD = 1 << 6,
  RLX_FEATURE_AMX = 1 << 7,
  RLX_FEATURE_ALL = (1 << 8) - 1,
} RlxFeatures;

/* The features that the environment leaves on. */
gboolean rlx_features_allowed (RlxFeatures *allowed, GError **error);
