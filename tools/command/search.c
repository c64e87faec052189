/* rlx search: ranks the lines that rlxembed wrote by their cosine with a query. Only the best are
 * kept, so an index of any size takes the same memory. */
#include <math.h>
#include <stdio.h>

#include "command.h"
#include "index.h"
#include "rlx-job.h"

#define DEFAULT_TOP 10
/* A model must give a line's text the line's vector. Its name would prove less: a folder may be
 * moved, packed or trained further. This leaves room for another device and precision. */
#define SAME_MODEL_COSINE 0.9

/* The properties of rlxembed that a line records beside its model. */
static const char *const recorded[] = { "pooling", "layer", "dimensions", "prefix",
                                        "query-prefix" };

typedef struct {
  const char *path;
  guint64 line;
  double start, end, score;
  char *text;
} Hit;

typedef struct {
  const char *query;
  char *model; /* from --model, or else from the first line */
  guint top;
  RlxJob *embedder;    /* the latest, which keeps the model loaded for the next */
  GHashTable *queries; /* a line's origin -> its RlxEmbedding in a GPtrArray */
  GSequence *hits;     /* the best first */
} Search;

static void
free_hit (gpointer hit)
{
  g_free (((Hit *) hit)->text);
  g_free (hit);
}

static void
clear_search (Search *search)
{
  g_free (search->model);
  g_clear_object (&search->embedder);
  g_hash_table_unref (search->queries);
  g_sequence_free (search->hits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, clear_search)

/* The line has no more values than the embedding. */
static double
cosine (const RlxEmbedding *embedding, const RlxIndexLine *line)
{
  double product = 0, own_squares = 0, line_squares = 0;
  for (guint i = 0; i < line->dimensions; i++) {
    double own = embedding->values[i], value = line->values[i];
    product += own * value;
    own_squares += own * own;
    line_squares += value * value;
  }
  return product ? product / sqrt (own_squares * line_squares) : 0;
}

/* Equal for lines that were embedded in the same way. */
static char *
origin_of (const RlxIndexLine *line)
{
  GString *origin = g_string_new (line->model);
  for (gsize i = 0; line->model && i < G_N_ELEMENTS (recorded); i++) {
    char *value =
        cJSON_PrintUnformatted (cJSON_GetObjectItemCaseSensitive (line->fields, recorded[i]));
    g_string_append_printf (origin, "\n%s", value ? value : "");
    cJSON_free (value);
  }
  return g_string_free (origin, FALSE);
}

static gboolean
apply_setting (RlxJob *job, const cJSON *field, GError **error)
{
  const GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (job), field->string);
  const GEnumValue *choice =
      G_IS_PARAM_SPEC_ENUM (spec) && cJSON_IsString (field)
          ? g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (spec)->enum_class, field->valuestring)
          : NULL;
  if (choice) {
    g_object_set (job, spec->name, choice->value, NULL);
  } else if (G_IS_PARAM_SPEC_STRING (spec) && cJSON_IsString (field)) {
    g_object_set (job, spec->name, field->valuestring, NULL);
  } else if (G_IS_PARAM_SPEC_UINT (spec) && cJSON_IsNumber (field) && field->valueint >= 0) {
    g_object_set (job, spec->name, field->valueint, NULL);
  } else {
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "its \"%s\" is not a value that rlxembed takes; make the index again", spec->name);
    return FALSE;
  }
  return TRUE;
}

static void
print_notice (G_GNUC_UNUSED RlxJob *job, gboolean is_warning, const char *message,
              G_GNUC_UNUSED gpointer data)
{
  if (is_warning)
    rlx_command_warn ("%s", message);
}

static RlxJob *
start_embedder (const char *model, const RlxIndexLine *line, GError **error)
{
  g_autoptr (RlxJob) job = g_object_new (rlx_embedder_get_type (), "model", model, "overflow",
                                         RLX_OVERFLOW_TRUNCATE, NULL);
  g_signal_connect (job, "notice", G_CALLBACK (print_notice), NULL);
  for (gsize i = 0; line->model && i < G_N_ELEMENTS (recorded); i++) {
    const cJSON *field = cJSON_GetObjectItemCaseSensitive (line->fields, recorded[i]);
    if (field && !apply_setting (job, field, error))
      return NULL;
  }
  return rlx_job_start (job, error) ? g_steal_pointer (&job) : NULL;
}

static gboolean
check_model (const Search *search, const char *path, const RlxIndexLine *line, GError **error)
{
  g_autoptr (GPtrArray) again =
      rlx_embedder_embed ((RlxEmbedder *) search->embedder, &line->text, 1, error);
  if (!again)
    return FALSE;
  if (again->len > 1) {
    g_set_error_literal (error, RLX_ERROR, RLX_ERROR_INPUT,
                         "it stands for one token; make the index again without pooling=none");
    return FALSE;
  }
  const RlxEmbedding *own = again->pdata[0];
  if (line->dimensions <= own->dimensions && cosine (own, line) >= SAME_MODEL_COSINE)
    return TRUE;

  /* An index that records nothing may have had a prefix, which would explain the difference. */
  if (!line->model && line->dimensions == own->dimensions) {
    rlx_command_warn ("%s does not record its model, and \"%s\" gives its text other vectors; if "
                      "another model made it, name that with --model",
                      path, search->model);
    return TRUE;
  }
  if (!line->model)
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "its %u values are not from model \"%s\", which gives %u; name the model that "
                 "made it with --model",
                 line->dimensions, search->model, own->dimensions);
  else if (g_str_equal (line->model, search->model))
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "model \"%s\" no longer gives its text this vector; make the index again, or "
                 "name a copy of the old model with --model",
                 search->model);
  else
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "it was made with model \"%s\", but the query with \"%s\"; search it alone and "
                 "without --model, or make it again",
                 line->model, search->model);
  return FALSE;
}

/* The query, embedded as this line was. */
static const RlxEmbedding *
find_query (Search *search, const char *path, const RlxIndexLine *line, const char *origin,
            GError **error)
{
  /* Each file is checked, and each way of embedding within it. */
  GPtrArray *query = g_hash_table_lookup (search->queries, origin);
  if (query)
    return query->pdata[0];
  if (!search->model)
    search->model = g_strdup (line->model ? line->model : RLX_DEFAULT_TEXT_EMBEDDING_MODEL);
  g_autoptr (RlxJob) embedder = start_embedder (search->model, line, error);
  if (!embedder)
    return NULL;
  g_set_object (&search->embedder, embedder);
  if (!check_model (search, path, line, error))
    return NULL;
  query = rlx_embedder_embed_queries ((RlxEmbedder *) embedder, &search->query, 1, error);
  if (!query)
    return NULL;
  /* An index that records nothing may keep only each vector's first values. */
  ((RlxEmbedding *) query->pdata[0])->dimensions = line->dimensions;
  g_hash_table_insert (search->queries, g_strdup (origin), query);
  return query->pdata[0];
}

/* GLib puts a new item after those that are equal to it, so the earlier of two lines wins. */
static int
by_score (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  double first = ((const Hit *) a)->score, second = ((const Hit *) b)->score;
  return (first < second) - (first > second);
}

static void
rank (Search *search, const char *path, const RlxIndexLine *line, double score)
{
  if ((guint) g_sequence_get_length (search->hits) == search->top) {
    GSequenceIter *worst = g_sequence_iter_prev (g_sequence_get_end_iter (search->hits));
    if (score <= ((Hit *) g_sequence_get (worst))->score)
      return;
    g_sequence_remove (worst);
  }
  Hit hit = { path, line->number, line->start, line->end, score, g_strdup (line->text) };
  g_sequence_insert_sorted (search->hits, g_memdup2 (&hit, sizeof hit), by_score, NULL);
}

static gboolean
score_line (Search *search, const char *path, const RlxIndexLine *line, GError **error)
{
  g_autofree char *origin = origin_of (line);
  const RlxEmbedding *query = find_query (search, path, line, origin, error);
  if (!query)
    return FALSE;
  if (line->dimensions != query->dimensions) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_INPUT,
                 "it has %u values, but the lines before it have %u; make the index again",
                 line->dimensions, query->dimensions);
    return FALSE;
  }
  rank (search, path, line, cosine (query, line));
  return TRUE;
}

static gboolean
search_file (Search *search, const char *path, GError **error)
{
  g_autoptr (RlxIndex) index = rlx_index_open (path, error);
  g_autoptr (GError) fault = NULL;
  if (!index)
    return FALSE;
  g_hash_table_remove_all (search->queries);
  for (const RlxIndexLine *line = NULL; (line = rlx_index_read (index, &fault));) {
    if (!score_line (search, path, line, error)) {
      rlx_index_locate_error (index, error);
      return FALSE;
    }
  }
  if (!fault)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

static void
print_json (gpointer data, G_GNUC_UNUSED gpointer unused)
{
  const Hit *hit = data;
  g_autofree char *file = g_utf8_make_valid (hit->path, -1);
  cJSON *object = cJSON_CreateObject ();
  cJSON_AddStringToObject (object, "file", file);
  cJSON_AddNumberToObject (object, "line", (double) hit->line);
  if (hit->start >= 0)
    cJSON_AddNumberToObject (object, "start", hit->start);
  if (hit->end >= 0)
    cJSON_AddNumberToObject (object, "end", hit->end);
  cJSON_AddNumberToObject (object, "score", hit->score);
  cJSON_AddStringToObject (object, "text", hit->text);
  rlx_print_json (object);
}

static void
print_columns (gpointer data, G_GNUC_UNUSED gpointer unused)
{
  const Hit *hit = data;
  gint64 time = llround (hit->start * 1000);
  printf ("%s\t", hit->path);
  if (hit->start >= 0)
    printf ("%d:%02d:%02d.%03d", (int) (time / 3600000), (int) (time / 60000 % 60),
            (int) (time / 1000 % 60), (int) (time % 1000));
  else
    putchar ('-');
  printf ("\t%.3f\t", hit->score);
  /* A cue's line ends and tabs would break the columns. */
  for (const char *at = hit->text; *at; at++)
    putchar (g_ascii_iscntrl (*at) ? ' ' : *at);
  putchar ('\n');
}

static gboolean
check_arguments (const char *query, int top, GError **error)
{
  g_autofree char *words = g_strstrip (g_strdup (query));
  const char *fault = NULL;
  if (top < 1)
    fault = "--top must be 1 or more";
  else if (!*words)
    fault = "the query is empty";
  else if (!g_utf8_validate (query, -1, NULL))
    fault = "the query is not UTF-8";
  if (fault)
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, fault);
  return !fault;
}

gboolean
rlx_command_search (char ***arguments, GError **error)
{
  g_auto (Search) search = {
    .queries =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref),
    .hits = g_sequence_new (free_hit),
  };
  gboolean json = FALSE;
  int top = DEFAULT_TOP;
  const GOptionEntry options[] = {
    { "top", 0, 0, G_OPTION_ARG_INT, &top, "How many lines to print (default: 10)", "N" },
    { "model", 0, 0, G_OPTION_ARG_FILENAME, &search.model,
      "The model that made the files (default: the one that they record)", "MODEL" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each", NULL },
    { 0 },
  };
  RlxUsage usage = {
    .operands = "QUERY FILE...",
    .least_operands = 2,
    .most_operands = G_MAXUINT,
    .summary = "Finds the lines that mean most nearly what QUERY does, in files that rlxembed\n"
               "wrote, and prints their file, time, score and text. A FILE of - is standard input.",
    .options = options
  };
  if (!rlx_parse_arguments (&usage, arguments, error))
    return FALSE;
  search.query = (*arguments)[1];
  if (!check_arguments (search.query, top, error))
    return FALSE;
  search.top = top;

  for (char **path = *arguments + 2; *path; path++)
    if (!search_file (&search, *path, error))
      return FALSE;
  if (g_sequence_is_empty (search.hits))
    rlx_command_warn ("there are no lines to search");
  g_sequence_foreach (search.hits, json ? print_json : print_columns, NULL);
  return TRUE;
}
