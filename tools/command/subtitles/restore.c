/* Puts a file's cues through a punctuator, one unit a cue. */
#include <string.h>

#include "../command.h"
#include "subtitles.h"
#include "words.h"

#define NANOSECONDS_A_MILLISECOND 1000000

static int
by_start (gconstpointer a, gconstpointer b)
{
  const RlxCue *first = *(RlxCue *const *) a, *second = *(RlxCue *const *) b;
  return (first->start > second->start) - (first->start < second->start);
}

/* A result's source is its cue's place in the array. */
static gboolean
take_results (const char *path, const GPtrArray *cues, RlxJob *punctuator, GError **error)
{
  for (;;) {
    GError *fault = NULL;
    g_autoptr (RlxResult) result = rlx_job_pop (punctuator, &fault);
    if (fault) {
      g_propagate_error (error, fault);
      return FALSE;
    }
    if (!result)
      return TRUE;
    g_assert (result->source < cues->len);
    RlxCue *cue = cues->pdata[result->source];
    char *merged = rlx_cue_merge (cue->text, result->text);
    if (merged) {
      g_free (cue->text);
      cue->text = merged;
    } else {
      rlx_command_warn (
          "%s, line %u: more than marks and case would change, so the cue is left as it is", path,
          cue->line);
    }
  }
}

gboolean
rlx_subtitles_restore (RlxSubtitles *subtitles, RlxJob *punctuator, GError **error)
{
  /* The model reads the cues in the order that a viewer does. The sort is stable. */
  g_autoptr (GPtrArray) cues = g_ptr_array_sized_new (subtitles->cues->len);
  g_ptr_array_extend (cues, subtitles->cues, NULL, NULL);
  g_ptr_array_sort (cues, by_start);

  rlx_job_describe_input (punctuator, RLX_SOURCE_FILE, RLX_TEXT_UTF8);
  rlx_job_set_language (punctuator, subtitles->language);
  for (guint i = 0; i < cues->len; i++) {
    const RlxCue *cue = cues->pdata[i];
    g_autofree char *words = rlx_cue_words (cue->text);
    if (!*words)
      continue;
    if (!rlx_job_push_unit (punctuator, (const guint8 *) words, strlen (words),
                            cue->start * NANOSECONDS_A_MILLISECOND,
                            cue->end * NANOSECONDS_A_MILLISECOND, i, error)) {
      g_prefix_error (error, "%s, line %u: ", subtitles->path, cue->line);
      return FALSE;
    }
    if (!take_results (subtitles->path, cues, punctuator, error))
      return FALSE;
  }
  if (!rlx_job_finish (punctuator, FALSE, error))
    return FALSE;
  return take_results (subtitles->path, cues, punctuator, error);
}
