#include "gstrlxsettings.h"

GParamSpec *
gst_rlx_setting_mirror (GParamSpec *spec)
{
  const char *name = spec->name, *nick = g_param_spec_get_nick (spec),
             *blurb = g_param_spec_get_blurb (spec);
  GParamFlags flags = spec->flags & RLX_PARAM_LIVE
                          ? (GST_RLX_SETTING & ~GST_PARAM_MUTABLE_READY) | GST_PARAM_MUTABLE_PLAYING
                                | RLX_PARAM_LIVE
                          : GST_RLX_SETTING;
  const GValue *usual = g_param_spec_get_default_value (spec);
  switch (G_TYPE_FUNDAMENTAL (spec->value_type)) {
  case G_TYPE_STRING:
    return g_param_spec_string (name, nick, blurb, g_value_get_string (usual), flags);
  case G_TYPE_BOOLEAN:
    return g_param_spec_boolean (name, nick, blurb, g_value_get_boolean (usual), flags);
  case G_TYPE_ENUM:
    return g_param_spec_enum (name, nick, blurb, spec->value_type, g_value_get_enum (usual), flags);
  case G_TYPE_DOUBLE:
    return g_param_spec_double (name, nick, blurb, G_PARAM_SPEC_DOUBLE (spec)->minimum,
                                G_PARAM_SPEC_DOUBLE (spec)->maximum, g_value_get_double (usual),
                                flags);
  case G_TYPE_UINT:
    return g_param_spec_uint (name, nick, blurb, G_PARAM_SPEC_UINT (spec)->minimum,
                              G_PARAM_SPEC_UINT (spec)->maximum, g_value_get_uint (usual), flags);
  default:
    return gst_param_spec_array (name, nick, blurb,
                                 g_param_spec_string ("text", "Text", "One of the texts", NULL,
                                                      G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS),
                                 flags);
  }
}

static void
free_value (gpointer value)
{
  g_value_unset (value);
  g_free (value);
}

GHashTable *
gst_rlx_settings_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_value);
}

const GValue *
gst_rlx_settings_get (GHashTable *settings, GParamSpec *spec)
{
  const GValue *value = g_hash_table_lookup (settings, spec->name);
  return value ? value : g_param_spec_get_default_value (spec);
}

gboolean
gst_rlx_settings_set (GHashTable *settings, GParamSpec *spec, const GValue *value)
{
  gboolean changes = g_param_values_cmp (spec, value, gst_rlx_settings_get (settings, spec)) != 0;
  GValue *copy = g_value_init (g_new0 (GValue, 1), spec->value_type);
  g_value_copy (value, copy);
  g_hash_table_insert (settings, (gpointer) spec->name, copy);
  if (G_VALUE_HOLDS_STRING (value) && !g_value_get_string (value))
    g_hash_table_remove (settings, spec->name);
  return changes;
}

static void
set_texts (RlxJob *job, const char *name, const GValue *array)
{
  g_autofree const char **texts = g_new0 (const char *, gst_value_array_get_size (array) + 1);
  for (guint i = 0; i < gst_value_array_get_size (array); i++) {
    const char *text = g_value_get_string (gst_value_array_get_value (array, i));
    texts[i] = text ? text : "";
  }
  g_object_set (job, name, texts, NULL);
}

void
gst_rlx_settings_apply (GHashTable *settings, RlxJob *job, gboolean only_live)
{
  guint count = 0;
  g_autofree GParamSpec **specs = g_object_class_list_properties (G_OBJECT_GET_CLASS (job), &count);
  for (guint i = 0; i < count; i++) {
    gboolean is_live = (specs[i]->flags & RLX_PARAM_LIVE) != 0;
    if (!is_live && (only_live || !g_hash_table_contains (settings, specs[i]->name)))
      continue;
    const GValue *value = gst_rlx_settings_get (settings, specs[i]);
    if (GST_VALUE_HOLDS_ARRAY (value))
      set_texts (job, specs[i]->name, value);
    else
      g_object_set_property (G_OBJECT (job), specs[i]->name, value);
  }
}
