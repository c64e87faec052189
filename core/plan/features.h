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
  RLX_FEATURE_I8MM = 1 << 8,
  RLX_FEATURE_COOPMAT2 = 1 << 9,
  /* A GPU without matrices has kernels of these two kinds. With both, it takes what suits it. */
  RLX_FEATURE_TILES = 1 << 10,
  RLX_FEATURE_DIRECT = 1 << 11,
  RLX_FEATURE_ALL = (1 << 12) - 1,
} RlxFeatures;

/* The features that the environment leaves on. */
gboolean rlx_features_allowed (RlxFeatures *allowed, GError **error);
