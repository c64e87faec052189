#include "plan/features.h"

#include "base/common.h"
#include "rlx.h"

static RlxFeatures
parse_feature (const char *name)
{
  static const GDebugKey features[] = {
    { "coopmat", RLX_FEATURE_COOPMAT }, { "dot", RLX_FEATURE_DOT },
    { "f16", RLX_FEATURE_F16 },         { "subgroups", RLX_FEATURE_SUBGROUPS },
    { "avx512", RLX_FEATURE_AVX512 },   { "avx2", RLX_FEATURE_AVX2 },
    { "dotprod", RLX_FEATURE_DOTPROD }, { "amx", RLX_FEATURE_AMX },
    { "i8mm", RLX_FEATURE_I8MM },       { "coopmat2", RLX_FEATURE_COOPMAT2 },
    { "tiles", RLX_FEATURE_TILES },     { "direct", RLX_FEATURE_DIRECT },
    { "all", RLX_FEATURE_ALL },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (features); i++)
    if (!g_ascii_strcasecmp (name, features[i].key))
      return features[i].value;
  return 0;
}

gboolean
rlx_features_allowed (RlxFeatures *allowed, GError **error)
{
  const char *setting = g_getenv ("RLX_DISABLE");
  g_auto (GStrv) names = g_strsplit_set (setting ? setting : "", ",:; ", -1);
  *allowed = RLX_FEATURE_ALL;
  for (char **name = names; *name; name++) {
    RlxFeatures feature = parse_feature (*name);
    if (**name && !feature)
      return rlx_fail (error, RLX_ERROR_SETTING,
                       "RLX_DISABLE has \"%s\"; choose from coopmat, coopmat2, tiles, direct, dot, "
                       "f16, subgroups, avx512, avx2, dotprod, i8mm, amx and all",
                       *name);
    *allowed &= ~feature;
  }
  return TRUE;
}
