#include "hub.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "config.h"

#define ATTEMPTS 4
#define FIRST_PAUSE_MICROSECONDS 250000
/* The hub counts requests in windows of five minutes. */
#define LONGEST_PAUSE_SECONDS 310
#define STALL_SECONDS 300L
#define MOST_REDIRECTS 8L

struct RlxHub {
  char *id;
  char *endpoint;
  char *token;        /* empty for none */
  char *token_source; /* its variable or file */
  gboolean withholds_token;
  CURL *curl;
  GHashTable *headers; /* of the last answer, by their names in lower case */
  char reason[CURL_ERROR_SIZE];
};

/* HF_TOKEN, or what "hf auth login" stored. */
static void
read_token (RlxHub *hub)
{
  const char *given = g_getenv ("HF_TOKEN");
  gboolean is_given = given && *given;
  hub->token_source = is_given ? g_strdup ("HF_TOKEN") : rlx_hub_token_path ();
  if (is_given || !g_file_get_contents (hub->token_source, &hub->token, NULL, NULL))
    hub->token = g_strdup (is_given ? given : "");
  g_strstrip (hub->token);
}

static gboolean
is_offline (void)
{
  const char *value = g_getenv ("HF_HUB_OFFLINE");
  return value
         && g_regex_match_simple ("^(1|on|yes|true)\\z", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

RlxHub *
rlx_hub_new (const char *id, GError **error)
{
  if (is_offline ()) {
    g_set_error (error, RLX_ERROR, RLX_ERROR_SETTING,
                 "HF_HUB_OFFLINE forbids asking the hub for \"%s\"; unset it", id);
    return NULL;
  }
  const char *endpoint = g_getenv ("HF_ENDPOINT");
  RlxHub *hub = g_new0 (RlxHub, 1);
  hub->id = g_strdup (id);
  hub->endpoint = g_strdup (endpoint && *endpoint ? endpoint : "https://huggingface.co");
  if (g_str_has_suffix (hub->endpoint, "/"))
    hub->endpoint[strlen (hub->endpoint) - 1] = '\0';
  read_token (hub);
  hub->headers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  hub->curl = curl_easy_init ();
  return hub;
}

void
rlx_hub_free (RlxHub *hub)
{
  curl_easy_cleanup (hub->curl);
  g_hash_table_unref (hub->headers);
  g_free (hub->token_source);
  g_free (hub->token);
  g_free (hub->endpoint);
  g_free (hub->id);
  g_free (hub);
}

void
rlx_hub_file_clear (RlxHubFile *file)
{
  g_free (file->commit);
  g_free (file->checksum);
  *file = (RlxHubFile){ 0 };
}

/* Over redirects, the hub's own "X-" headers keep their first value, so that the store of a large
 * file cannot vouch for its own bytes. The others keep their last. */
static size_t
keep_header (char *bytes, size_t size, size_t count, void *headers)
{
  g_autofree char *line = g_strndup (bytes, size * count);
  char *colon = strchr (line, ':');
  g_autofree char *name = colon ? g_ascii_strdown (line, colon - line) : NULL;
  if (name && !(g_str_has_prefix (name, "x-") && g_hash_table_contains (headers, name)))
    g_hash_table_insert (headers, g_steal_pointer (&name), g_strdup (g_strstrip (colon + 1)));
  return size * count;
}

static void
prepare (RlxHub *hub, const char *revision, const char *name)
{
  g_autofree char *path = g_uri_escape_string (name, "/", FALSE);
  g_autofree char *step = g_uri_escape_string (revision, NULL, FALSE);
  g_autofree char *url =
      g_strdup_printf ("%s/%s/resolve/%s/%s", hub->endpoint, hub->id, step, path);
  const char *authorities =
      g_getenv ("CURL_CA_BUNDLE") ? g_getenv ("CURL_CA_BUNDLE") : g_getenv ("SSL_CERT_FILE");
  CURL *curl = hub->curl;

  curl_easy_reset (curl);
  hub->reason[0] = '\0';
  g_hash_table_remove_all (hub->headers);
  curl_easy_setopt (curl, CURLOPT_HEADERFUNCTION, keep_header);
  curl_easy_setopt (curl, CURLOPT_HEADERDATA, hub->headers);
  curl_easy_setopt (curl, CURLOPT_ERRORBUFFER, hub->reason);
  curl_easy_setopt (curl, CURLOPT_URL, url);
  curl_easy_setopt (curl, CURLOPT_USERAGENT, "rlx/" RLX_VERSION);
  curl_easy_setopt (curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt (curl, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
  curl_easy_setopt (curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt (curl, CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt (curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt (curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
  if (authorities && *authorities)
    curl_easy_setopt (curl, CURLOPT_CAINFO, authorities);
  /* libcurl keeps credentials from any other host that a redirect names. */
  if (*hub->token && !hub->withholds_token) {
    curl_easy_setopt (curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt (curl, CURLOPT_XOAUTH2_BEARER, hub->token);
  }
}

static long
last_status (const RlxHub *hub)
{
  long status = 0;
  curl_easy_getinfo (hub->curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

/* What the last answer asks for, or 0. A RateLimit such as "resolvers";r=0;t=55 has the requests
 * that remain, and the seconds until there are more. */
static gint64
seconds_to_wait (const RlxHub *hub)
{
  const char *limit = g_hash_table_lookup (hub->headers, "ratelimit");
  g_autoptr (GRegex) used_up =
      g_regex_new (";\\s*r\\s*=\\s*0\\s*;\\s*t\\s*=\\s*(\\d{1,9})", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  if (limit && last_status (hub) == 429 && g_regex_match (used_up, limit, 0, &match)) {
    g_autofree char *digits = g_match_info_fetch (match, 1);
    return g_ascii_strtoll (digits, NULL, 10) + 1;
  }
  curl_off_t seconds = 0;
  curl_easy_getinfo (hub->curl, CURLINFO_RETRY_AFTER, &seconds);
  return MAX (seconds, 0);
}

static const char *
quota_advice (const RlxHub *hub)
{
  gboolean is_anonymous = !*hub->token || hub->withholds_token;
  return last_status (hub) == 429 && is_anonymous ? " (a token in HF_TOKEN raises the quota)" : "";
}

/* Pauses, longer each time, if another attempt might go better. */
static gboolean
should_retry (const RlxHub *hub, CURLcode code, guint attempt)
{
  gboolean busy =
      code == CURLE_HTTP_RETURNED_ERROR && (last_status (hub) == 429 || last_status (hub) >= 500);
  gboolean cut = code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR
                 || code == CURLE_GOT_NOTHING || code == CURLE_HTTP2_STREAM;
  gint64 asked = busy ? seconds_to_wait (hub) : 0;
  if ((!busy && !cut) || attempt + 1 >= ATTEMPTS || asked > LONGEST_PAUSE_SECONDS)
    return FALSE;
  if (asked)
    g_printerr ("%s is busy; waiting %d s%s\n", hub->endpoint, (int) asked, quota_advice (hub));
  g_usleep (MAX (asked * G_USEC_PER_SEC, FIRST_PAUSE_MICROSECONDS << attempt));
  return TRUE;
}

static gboolean
fail (const RlxHub *hub, CURLcode code, const char *name, GError **error)
{
  long status = code == CURLE_HTTP_RETURNED_ERROR ? last_status (hub) : 0;
  if ((status == 401 || status == 403) && hub->withholds_token)
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "%s refused the token in %s, and has no public model \"%s\"; check the id, and "
                 "replace the token for a private or gated model",
                 hub->endpoint, hub->token_source, hub->id);
  else if ((status == 401 || status == 403) && *hub->token)
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "%s has no model \"%s\" that may be read with your token, from %s (HTTP %ld); "
                 "check the id and the token, and accept a gated model's terms",
                 hub->endpoint, hub->id, hub->token_source, status);
  else if (status == 401 || status == 403)
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "%s has no model \"%s\" that you may read (HTTP %ld); check the id, and set "
                 "HF_TOKEN for a private or gated model",
                 hub->endpoint, hub->id, status);
  else if (status && seconds_to_wait (hub))
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "%s answered HTTP %ld for %s; try again in %" G_GINT64_FORMAT " s%s",
                 hub->endpoint, status, name, seconds_to_wait (hub), quota_advice (hub));
  else if (status)
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "%s answered HTTP %ld for %s; try again later%s", hub->endpoint, status, name,
                 quota_advice (hub));
  else
    g_set_error (error, RLX_ERROR, RLX_ERROR_NOT_FOUND,
                 "cannot get %s from %s: %s; check the network and HF_ENDPOINT, then run this "
                 "again to resume",
                 name, hub->endpoint, *hub->reason ? hub->reason : curl_easy_strerror (code));
  return FALSE;
}

/* The hub's answer for a large file is a redirect, whose headers describe the file. */
static const char *
linked_header (GHashTable *headers, const char *linked, const char *plain)
{
  const char *value =
      g_hash_table_lookup (headers, g_hash_table_contains (headers, linked) ? linked : plain);
  return value ? value : "";
}

/* These become file names, so nothing but a hash is let through. */
static char *
parse_hash (const char *value)
{
  g_autoptr (GRegex) pattern =
      g_regex_new ("^(?:W/)?\"?([0-9a-f]{64}|[0-9a-f]{40})\"?$", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  return value && g_regex_match (pattern, value, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

static CURLcode
ask_for_headers (RlxHub *hub, const char *revision, const char *name)
{
  CURLcode code = CURLE_OK;
  guint attempt = 0;
  do {
    prepare (hub, revision, name);
    curl_easy_setopt (hub->curl, CURLOPT_NOBODY, 1L);
    code = curl_easy_perform (hub->curl);
  } while (should_retry (hub, code, attempt++));
  return code;
}

/* The hub answers 401 to a stale token even for a public model, which needs none. It also answers
 * so for a model that does not exist, and only its message tells the two apart. */
static CURLcode
ask_without_token (RlxHub *hub, const char *revision, const char *name)
{
  const char *message = g_hash_table_lookup (hub->headers, "x-error-message");
  gboolean blames_token =
      message
      && g_regex_match_simple ("credentials|expired", message, G_REGEX_CASELESS | G_REGEX_RAW, 0);
  hub->withholds_token = TRUE;
  CURLcode code = ask_for_headers (hub, revision, name);
  if (last_status (hub) == 401)
    hub->withholds_token = blames_token;
  else
    rlx_command_warn (
        "%s refused the token in %s, so this goes on without it; replace or remove it",
        hub->endpoint, hub->token_source);
  return code;
}

gboolean
rlx_hub_describe (RlxHub *hub, const char *revision, const char *name, RlxHubFile *file,
                  GError **error)
{
  GHashTable *headers = hub->headers;
  CURLcode code = ask_for_headers (hub, revision, name);
  if (last_status (hub) == 401 && *hub->token && !hub->withholds_token)
    code = ask_without_token (hub, revision, name);

  *file = (RlxHubFile){ .exists = code == CURLE_OK };
  /* The hub may describe a large file whose store then refuses to be asked the same. */
  if (code == CURLE_HTTP_RETURNED_ERROR && g_hash_table_contains (headers, "x-linked-size"))
    file->exists = TRUE;
  else if (code == CURLE_HTTP_RETURNED_ERROR && last_status (hub) == 404)
    return TRUE;
  if (!file->exists)
    return fail (hub, code, name, error);

  file->commit = parse_hash (g_hash_table_lookup (headers, "x-repo-commit"));
  file->checksum = parse_hash (linked_header (headers, "x-linked-etag", "etag"));
  if (file->commit && file->checksum
      && g_ascii_string_to_unsigned (linked_header (headers, "x-linked-size", "content-length"), 10,
                                     0, G_MAXINT64, &file->size, NULL))
    return TRUE;
  g_set_error (error, RLX_ERROR, RLX_ERROR_DAMAGED,
               "%s gave no commit, checksum and size for %s; check that HF_ENDPOINT names a "
               "Hugging Face hub",
               hub->endpoint, name);
  return FALSE;
}

typedef struct {
  const char *name;
  FILE *target;
  guint64 done, size;
  RlxProgressFunc progress;
  int write_error;
} Transfer;

static size_t
write_bytes (char *bytes, size_t size, size_t count, void *data)
{
  Transfer *transfer = data;
  gsize length = size * count;
  if (transfer->done + length > transfer->size)
    return 0;
  if (fwrite (bytes, 1, length, transfer->target) != length || fflush (transfer->target) != 0) {
    transfer->write_error = errno;
    return 0;
  }
  transfer->done += length;
  transfer->progress (transfer->name, transfer->done, transfer->size);
  return length;
}

static CURLcode
transfer_rest (RlxHub *hub, const RlxHubFile *file, Transfer *transfer)
{
  prepare (hub, file->commit, transfer->name);
  curl_easy_setopt (hub->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t) transfer->done);
  curl_easy_setopt (hub->curl, CURLOPT_WRITEFUNCTION, write_bytes);
  curl_easy_setopt (hub->curl, CURLOPT_WRITEDATA, transfer);
  return curl_easy_perform (hub->curl);
}

gboolean
rlx_hub_download (RlxHub *hub, const char *name, const RlxHubFile *file, FILE *target,
                  RlxProgressFunc progress, GError **error)
{
  fseeko (target, 0, SEEK_END);
  Transfer transfer = { name, target, ftello (target), file->size, progress, 0 };
  if (transfer.done >= file->size)
    return TRUE;

  CURLcode code = CURLE_OK;
  guint attempt = 0;
  guint64 furthest = transfer.done;
  do {
    code = transfer_rest (hub, file, &transfer);
    /* A server that cannot resume sends it all. */
    if (code == CURLE_RANGE_ERROR && ftruncate (fileno (target), 0) == 0) {
      transfer.done = 0;
      code = transfer_rest (hub, file, &transfer);
    }
    /* Only attempts that get no further count, so a poor line still brings a large file. */
    if (transfer.done > furthest) {
      furthest = transfer.done;
      attempt = 0;
    }
  } while (should_retry (hub, code, attempt++));

  if (transfer.write_error)
    g_set_error_literal (error, G_FILE_ERROR, g_file_error_from_errno (transfer.write_error),
                         g_strerror (transfer.write_error));
  else if (code == CURLE_WRITE_ERROR)
    g_set_error (error, RLX_ERROR, RLX_ERROR_DAMAGED,
                 "%s sent more of %s than it announced; try again later", hub->endpoint, name);
  else if (code != CURLE_OK)
    fail (hub, code, name, error);
  return code == CURLE_OK;
}
