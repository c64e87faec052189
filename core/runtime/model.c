#include "runtime/model.h"

#include <glib/gstdio.h>
#include <stddef.h>
#include <stdint.h>

#include "base/common.h"
#include "files/locate.h"
#include "rlx.h"
#include "runtime/shared-runner.h"
#include "runtime/unfetched.h"

typedef struct {
  RlxShared shared;
  RlxModel model;
  RlxSharedRunner *runner;
  RlxOptions options; /* without what was borrowed from the caller */
} SharedModel;

typedef struct {
  SharedModel *unloaded; /* NULL once the registry has taken it */
  const RlxTunedModel *tuned;
  const gint *cancelled;
} Opening;

static SharedModel *
shared_model_of (const RlxModel *model)
{
  return (SharedModel *) ((const char *) model - offsetof (SharedModel, model));
}

static void
free_model (RlxShared *shared)
{
  SharedModel *self = (SharedModel *) shared;
  rlx_model_clear (&self->model);
  rlx_shared_unref (&self->runner->shared);
  g_free (self);
}

static SharedModel *
new_model (const char *name, const char *folder, RlxSharedRunner *runner, const RlxOptions *options)
{
  SharedModel *self = g_new (SharedModel, 1);
  *self = (SharedModel){
    .shared = { .free = free_model, .users = 1 },
    .model = { .name = g_strdup (name), .folder = g_strdup (folder), .runner = runner->runner },
    .runner = runner,
    .options = *options,
  };
  self->options.device = NULL;
  self->options.notice = NULL;
  self->options.notice_data = NULL;
  rlx_shared_ref (&runner->shared);
  return self;
}

/* Equal for models that can share their weights, by whatever path their folder was named. */
static char *
sharing_key (const RlxModel *model, const RlxFormat *format, const RlxOptions *options)
{
  GStatBuf folder = { 0 };
  g_stat (model->folder, &folder);
  return g_strdup_printf ("model %ju %ju %p %s %d %d %u %d %d %u", (uintmax_t) folder.st_dev,
                          (uintmax_t) folder.st_ino, (void *) model->runner, format->name,
                          !!options->random_weights, options->pooling, options->layer,
                          !!options->transcribe, !!options->generate, options->context);
}

/* Its weights, and a quarter of a byte for each of them to cover vectors, states and steps. */
static guint64
memory_needed (const RlxModel *model, const RlxFormat *format)
{
  guint64 count = rlx_checkpoint_count_weights (model->checkpoint);
  return rlx_format_bytes (format, count) + count / 4;
}

static gboolean
fits (const RlxModel *model, const RlxFormat *format, const RlxOptions *options, guint64 room)
{
  g_autofree char *key = sharing_key (model, format, options);
  return options->random_weights || rlx_registry_has (key) || memory_needed (model, format) <= room;
}

/* The first format that the options allow and that fits in the room, or NULL. */
static const RlxFormat *
find_fitting_format (const RlxModel *model, const RlxOptions *options, guint64 room)
{
  const RlxFormat *format = rlx_model_format (model, options);
  while (format && !fits (model, format, options, room))
    format = options->precision == RLX_PRECISION_AUTO ? format->smaller : NULL;
  return format;
}

/* A model is tuned for one use, and may now have another, for which int8 is too coarse. */
static gboolean
is_accurate (const RlxModel *model, const RlxFormat *format, const RlxOptions *options)
{
  if (rlx_checkpoint_packed_format (model->checkpoint))
    return format == rlx_checkpoint_packed_format (model->checkpoint);
  if (format == RLX_INT8)
    return rlx_suits_int8 (model->checkpoint, options);
  return format != RLX_INT4;
}

/* A precision that was asked for is tried whatever the estimate says. */
static gboolean
choose_format (RlxModel *model, const RlxOptions *options, const RlxChoice *tuned, GError **error)
{
  const RlxFormat *wanted = model->format = rlx_model_format (model, options);
  if (options->precision != RLX_PRECISION_AUTO)
    return TRUE;
  guint64 room = rlx_runner_free_memory (model->runner);
  if (tuned && is_accurate (model, tuned->format, options)
      && fits (model, tuned->format, options, room)) {
    model->format = tuned->format;
    return TRUE;
  }
  model->format = find_fitting_format (model, options, room);
  if (model->format == wanted)
    return TRUE;

  g_autofree char *available = g_format_size (room);
  g_autofree char *needed =
      g_format_size (memory_needed (model, model->format ? wanted : RLX_INT4));
  if (!model->format)
    return rlx_fail (error, RLX_ERROR_DEVICE,
                     "it needs about %s of memory even in int4, and %s is free; choose a smaller "
                     "model, or set precision int4 to try all the same",
                     needed, available);
  g_autofree char *printable = g_utf8_make_valid (model->name, -1);
  g_autofree char *message =
      g_strdup_printf ("model \"%s\" needs about %s of memory in %s, and %s is free; using %s",
                       printable, needed, wanted->name, available, model->format->name);
  if (options->notice)
    options->notice (TRUE, message, options->notice_data);
  return TRUE;
}

static RlxShared *
load_model (gpointer data, GError **error)
{
  Opening *opening = data;
  SharedModel *self = opening->unloaded;
  if (!rlx_model_load (&self->model, &self->options, opening->cancelled, error))
    return NULL;
  opening->unloaded = NULL;
  return &self->shared;
}

static SharedModel *
obtain_model (Opening *opening, const RlxOptions *options, GError **error)
{
  RlxModel *model = &opening->unloaded->model;
  /* The key depends on config.json, which decides what precision "auto" means. */
  model->checkpoint = rlx_checkpoint_new (model->folder, error);
  if (!model->checkpoint)
    return NULL;
  const RlxSharedRunner *runner = opening->unloaded->runner;
  const RlxChoice *tuned = rlx_tuned_model_choice (opening->tuned, runner->device, runner->gpus);
  if (!choose_format (model, options, tuned, error))
    return NULL;
  g_autofree char *key = sharing_key (model, model->format, options);
  return (SharedModel *) rlx_registry_obtain (key, load_model, opening, opening->cancelled, error);
}

/* The record, if it is in force, and in it the folder's model. Either may be NULL. */
static RlxTuning *
read_tuning (const char *folder, const RlxOptions *options, const RlxTunedModel **tuned)
{
  RlxFeatures allowed = 0;
  g_autoptr (GError) cause = NULL;
  RlxTuning *tuning =
      rlx_features_allowed (&allowed, NULL) ? rlx_tuning_read (NULL, allowed, &cause) : NULL;
  g_autofree char *key = tuning ? rlx_tuning_key (folder, NULL) : NULL;
  *tuned = rlx_tuning_find (tuning, key);
  if (cause && cause->code != RLX_ERROR_NOT_FOUND && options->notice) {
    g_autofree char *message = g_strdup_printf ("%s; it is ignored", cause->message);
    options->notice (FALSE, message, options->notice_data);
  }
  return tuning;
}

static RlxModel *
open_on_runner (const char *name, const char *folder, RlxSharedRunner *runner,
                const RlxTunedModel *tuned, const RlxOptions *options, const gint *cancelled,
                GError **error)
{
  Opening opening = { new_model (name, folder, runner, options), tuned, cancelled };
  SharedModel *found = obtain_model (&opening, options, error);
  if (opening.unloaded)
    free_model (&opening.unloaded->shared);
  if (!found) {
    rlx_explain_model_error (name, error);
    return NULL;
  }
  return &found->model;
}

static RlxModel *
open_on_device (const char *name, const RlxOptions *options, const gint *cancelled, GError **error)
{
  g_autofree char *folder = rlx_model_locate (name, error);
  if (!folder)
    return NULL;
  const RlxTunedModel *tuned = NULL;
  G_GNUC_UNUSED g_autoptr (RlxTuning) tuning = read_tuning (folder, options, &tuned);
  RlxSharedRunner *runner = rlx_shared_runner_obtain (options, tuned, cancelled, error);
  if (!runner)
    return NULL;
  RlxModel *model = open_on_runner (name, folder, runner, tuned, options, cancelled, error);
  rlx_shared_unref (&runner->shared);
  g_autofree char *warning = model ? rlx_describe_unfetched (model, name) : NULL;
  if (warning && options->notice)
    options->notice (TRUE, warning, options->notice_data);
  return model;
}

RlxModel *
rlx_model_open_cancellable (const char *name, const RlxOptions *options, const gint *cancelled,
                            GError **error)
{
  RlxOptions chosen = options ? *options : (RlxOptions){ 0 };
  g_autoptr (GError) cause = NULL;
  RlxModel *model = open_on_device (name, &chosen, cancelled, &cause);
  if (model)
    return model;
  gboolean is_auto = !chosen.device || g_str_equal (chosen.device, "auto");
  if (!is_auto || !g_error_matches (cause, RLX_ERROR, RLX_ERROR_DEVICE)) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return NULL;
  }

  chosen.device = "cpu";
  chosen.notice = NULL;
  model = open_on_device (name, &chosen, cancelled, error);
  if (model && options && options->notice) {
    g_autofree char *message = g_strdup_printf ("%s; using the CPU", cause->message);
    options->notice (TRUE, message, options->notice_data);
  }
  return model;
}

RlxModel *
rlx_model_open (const char *name, const RlxOptions *options, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);
  return rlx_model_open_cancellable (name, options, NULL, error);
}

RlxModel *
rlx_model_open_beside (const RlxModel *model, const char *name, const gint *cancelled,
                       GError **error)
{
  const SharedModel *first = shared_model_of (model);
  g_autofree char *folder = rlx_model_locate (name, error);
  if (!folder)
    return NULL;
  const RlxTunedModel *tuned = NULL;
  G_GNUC_UNUSED g_autoptr (RlxTuning) tuning = read_tuning (folder, &first->options, &tuned);
  return open_on_runner (name, folder, first->runner, tuned, &first->options, cancelled, error);
}

RlxModel *
rlx_model_ref (RlxModel *model)
{
  g_return_val_if_fail (model != NULL, NULL);
  rlx_shared_ref (&shared_model_of (model)->shared);
  return model;
}

void
rlx_model_unref (RlxModel *model)
{
  g_return_if_fail (model != NULL);
  rlx_shared_unref (&shared_model_of (model)->shared);
}

/* Why a job with these options would refuse the folder's model, or NULL. */
static GError *
find_refusal (const char *folder, RlxSharedRunner *runner, const RlxOptions *options)
{
  GError *fault = NULL;
  SharedModel *trial = new_model (folder, folder, runner, options);
  trial->model.checkpoint = rlx_checkpoint_new (folder, NULL);
  if (trial->model.checkpoint)
    rlx_model_rehearse (&trial->model, options, &fault);
  free_model (&trial->shared);
  if (!g_error_matches (fault, RLX_ERROR, RLX_ERROR_UNSUPPORTED))
    g_clear_error (&fault);
  return fault;
}

gboolean
rlx_model_check_support (const char *folder, GError **error)
{
  g_return_val_if_fail (folder != NULL, FALSE);
  const RlxOptions encoding = { .device = "cpu", .threads = 1 };
  const RlxOptions decoding = { .transcribe = TRUE, .generate = TRUE };
  RlxSharedRunner *runner = rlx_shared_runner_obtain (&encoding, NULL, NULL, error);
  if (!runner)
    return FALSE;
  g_autoptr (GError) as_encoder = find_refusal (folder, runner, &encoding);
  GError *refusal = as_encoder ? find_refusal (folder, runner, &decoding) : NULL;
  rlx_shared_unref (&runner->shared);
  if (refusal)
    g_propagate_error (error, refusal);
  return !refusal;
}

gboolean
rlx_model_fits (const char *name, const RlxOptions *options)
{
  RlxOptions quiet = options ? *options : (RlxOptions){ 0 };
  quiet.notice = NULL;
  g_autofree char *folder = rlx_model_locate (name, NULL);
  g_autoptr (RlxCheckpoint) checkpoint = folder ? rlx_checkpoint_new (folder, NULL) : NULL;
  if (!checkpoint)
    return TRUE;
  const RlxTunedModel *tuned = NULL;
  G_GNUC_UNUSED g_autoptr (RlxTuning) tuning = read_tuning (folder, &quiet, &tuned);
  RlxSharedRunner *runner = rlx_shared_runner_obtain (&quiet, tuned, NULL, NULL);
  if (!runner)
    return TRUE;
  RlxModel model = { .folder = folder, .checkpoint = checkpoint, .runner = runner->runner };
  gboolean has_room =
      find_fitting_format (&model, &quiet, rlx_runner_free_memory (model.runner)) != NULL;
  rlx_shared_unref (&runner->shared);
  return has_room;
}

gboolean
rlx_folder_generates (const char *folder)
{
  g_autoptr (cJSON) config = rlx_json_read (folder, "config.json", NULL);
  const RlxFamily *family = rlx_family_of (config);
  return family && family->generates && family->generates (config);
}
