/* A job's properties. Each one's id is the offset of its field in the job. */
#include "jobs/job.h"

GType
rlx_enum_type (const char *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);
  return type ? type : g_enum_register_static (name, values);
}

static void
store (gpointer field, const GValue *value)
{
  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
  case G_TYPE_STRING:
    g_free (*(char **) field);
    *(char **) field = g_value_dup_string (value);
    break;
  case G_TYPE_BOXED:
    g_strfreev (*(GStrv *) field);
    *(GStrv *) field = g_value_dup_boxed (value);
    break;
  case G_TYPE_DOUBLE:
    *(double *) field = g_value_get_double (value);
    break;
  case G_TYPE_BOOLEAN:
    *(gboolean *) field = g_value_get_boolean (value);
    break;
  case G_TYPE_ENUM:
    *(int *) field = g_value_get_enum (value);
    break;
  default:
    *(guint *) field = g_value_get_uint (value);
  }
}

static void
get_property (GObject *object, guint offset, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
  gconstpointer field = G_STRUCT_MEMBER_P (object, offset);
  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
  case G_TYPE_STRING:
    g_value_set_string (value, *(char *const *) field);
    break;
  case G_TYPE_BOXED:
    g_value_set_boxed (value, *(const GStrv *) field);
    break;
  case G_TYPE_DOUBLE:
    g_value_set_double (value, *(const double *) field);
    break;
  case G_TYPE_BOOLEAN:
    g_value_set_boolean (value, *(const gboolean *) field);
    break;
  case G_TYPE_ENUM:
    g_value_set_enum (value, *(const int *) field);
    break;
  default:
    g_value_set_uint (value, *(const guint *) field);
  }
}

static gboolean
unsets (const GValue *value, const GParamSpec *spec)
{
  if (!G_VALUE_HOLDS_STRING (value))
    return FALSE;
  const char *text = g_value_get_string (value);
  return !text || (!*text && !(spec->flags & RLX_PARAM_MAY_BE_EMPTY));
}

static void
set_property (GObject *object, guint offset, const GValue *value, GParamSpec *spec)
{
  RlxJob *job = (RlxJob *) object;
  if (job->is_started && !(spec->flags & RLX_PARAM_LIVE)) {
    rlx_job_warn (job, "%s cannot change once the job has started, and stays as it was",
                  spec->name);
  } else if (unsets (value, spec)) {
    g_hash_table_remove (job->set_names, spec->name);
    store (G_STRUCT_MEMBER_P (job, offset), g_param_spec_get_default_value (spec));
  } else {
    g_hash_table_add (job->set_names, (gpointer) spec->name);
    store (G_STRUCT_MEMBER_P (job, offset), value);
  }
}

gboolean
rlx_job_was_set (gpointer job, const char *name)
{
  return g_hash_table_contains (((RlxJob *) job)->set_names, name);
}

static void
store_all (RlxJob *job, gboolean defaults)
{
  guint count = 0;
  g_autofree GParamSpec **specs = g_object_class_list_properties (G_OBJECT_GET_CLASS (job), &count);
  for (guint i = 0; i < count; i++) {
    g_auto (GValue) zero = G_VALUE_INIT;
    store (G_STRUCT_MEMBER_P (job, specs[i]->param_id),
           defaults ? g_param_spec_get_default_value (specs[i])
                    : g_value_init (&zero, specs[i]->value_type));
  }
}

void
rlx_job_set_defaults (RlxJob *job)
{
  store_all (job, TRUE);
}

void
rlx_job_free_settings (RlxJob *job)
{
  store_all (job, FALSE);
}

void
rlx_job_class_install (gpointer klass, const RlxSetting *settings, guint count)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  for (guint i = 0; i < count; i++)
    g_object_class_install_property (klass, settings[i].offset, settings[i].spec);
}

void
rlx_job_class_install_common (gpointer klass)
{
  static const GEnumValue precisions[] = {
    { RLX_PRECISION_AUTO, "The fastest on the device that keeps the model's answers", "auto" },
    { RLX_PRECISION_F32, "32-bit weights and arithmetic", "f32" },
    { RLX_PRECISION_F16, "16-bit weights, with 32-bit sums", "f16" },
    { RLX_PRECISION_INT8, "8-bit weights and inputs, with exact sums", "int8" },
    { RLX_PRECISION_INT4, "4-bit weights in small groups, and 8-bit inputs", "int4" },
    { 0 },
  };
  const RlxSetting settings[] = {
    { offsetof (RlxJob, device),
      g_param_spec_string ("device", "Device",
                           "auto (a GPU that is likely faster, else the CPU), cpu, vulkan or "
                           "vulkan:N; \"rlx devices\" lists them",
                           "auto", RLX_SETTING) },
    { offsetof (RlxJob, precision),
      g_param_spec_enum ("precision", "Precision", "How the model's weights are held",
                         rlx_enum_type ("GstRlxPrecision", precisions), RLX_PRECISION_AUTO,
                         RLX_SETTING) },
    { offsetof (RlxJob, threads),
      g_param_spec_uint ("threads", "Threads", "Threads to use on the CPU; 0 chooses", 0,
                         RLX_MAX_THREADS, 0, RLX_SETTING) },
  };
  rlx_job_class_install (klass, settings, G_N_ELEMENTS (settings));
}

RlxSetting
rlx_model_setting (const char *kind, const char *default_model)
{
  g_autofree char *blurb = g_strconcat (
      kind, ": a folder in Hugging Face layout, or a hub id that \"rlx fetch\" has cached", NULL);
  return (RlxSetting){ offsetof (RlxJob, model_name),
                       g_param_spec_string ("model", "Model", g_intern_string (blurb),
                                            default_model, RLX_SETTING) };
}

RlxSetting
rlx_encoding_setting (void)
{
  return (RlxSetting){ offsetof (RlxJob, encoding),
                       g_param_spec_string ("encoding", "Encoding",
                                            "The charset of text that has no byte order mark, such "
                                            "as ISO-8859-2; unset, UTF-8 or else Windows-1252",
                                            NULL, RLX_SETTING) };
}

RlxSetting
rlx_separator_setting (gsize offset)
{
  static const GEnumValue separators[] = {
    { RLX_SEPARATOR_AUTO, "What makes untimed text readable", "auto" },
    { RLX_SEPARATOR_NONE, "Nothing", "none" },
    { RLX_SEPARATOR_SPACE, "A space", "space" },
    { RLX_SEPARATOR_NEWLINE, "A line end", "newline" },
    { 0 },
  };
  return (RlxSetting){ offset, g_param_spec_enum ("separator", "Separator",
                                                  "What to put after each output buffer's text",
                                                  rlx_enum_type ("GstRlxSeparator", separators),
                                                  RLX_SEPARATOR_AUTO, RLX_SETTING) };
}
