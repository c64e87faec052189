/* rlx.h's functions for each kind of job, as calls of the verbs that all jobs share. */
#include "jobs/job.h"

static RlxJob *
job_of (gpointer job)
{
  return job;
}

static RlxStream *
get_stream (gpointer job)
{
  g_return_val_if_fail (RLX_IS_JOB (job), NULL);
  return job_of (job)->stream;
}

static RlxHeld
get_held (gpointer job)
{
  RlxHeld held = RLX_NOTHING_HELD;
  rlx_job_get_held (job, &held.start, &held.source, &held.deadline);
  return held;
}

static void
put_back (gpointer job, const RlxText *text)
{
  g_return_if_fail (text);
  rlx_job_put_back (job, &(RlxResult){ RLX_RESULT_TEXT, text->text, text->start, text->end,
                                       .source = text->source });
}

/* Punctuator */

void
rlx_punctuator_free (RlxPunctuator *punctuator)
{
  g_object_unref (punctuator);
}

RlxStream *
rlx_punctuator_get_stream (RlxPunctuator *punctuator)
{
  return get_stream (punctuator);
}

gboolean
rlx_punctuator_push (RlxPunctuator *punctuator, const char *text, GError **error)
{
  return rlx_job_push_utf8 (job_of (punctuator), text, error);
}

gboolean
rlx_punctuator_push_unit (RlxPunctuator *punctuator, const RlxText *unit, GError **error)
{
  return rlx_job_push_utf8_unit (job_of (punctuator), unit, error);
}

void
rlx_punctuator_put_back (RlxPunctuator *punctuator, const RlxText *text)
{
  put_back (punctuator, text);
}

GBytes *
rlx_punctuator_save (RlxPunctuator *punctuator, const RlxDecoder *decoder, GError **error)
{
  return rlx_job_save_with (job_of (punctuator), decoder, error);
}

gboolean
rlx_punctuator_load (RlxPunctuator *punctuator, RlxDecoder *decoder, GBytes *bytes, GError **error)
{
  return rlx_job_load_with (job_of (punctuator), decoder, bytes, error);
}

gboolean
rlx_punctuator_advance (RlxPunctuator *punctuator, gint64 now, gint64 heard, GError **error)
{
  return rlx_job_advance (job_of (punctuator), now, heard, error);
}

gboolean
rlx_punctuator_finish (RlxPunctuator *punctuator, gboolean more_follows, GError **error)
{
  return rlx_job_finish (job_of (punctuator), more_follows, error);
}

RlxText *
rlx_punctuator_pop (RlxPunctuator *punctuator)
{
  return rlx_job_pop_text (job_of (punctuator), NULL);
}

RlxHeld
rlx_punctuator_get_held (RlxPunctuator *punctuator)
{
  return get_held (punctuator);
}

void
rlx_punctuator_reset (RlxPunctuator *punctuator)
{
  rlx_job_reset (job_of (punctuator));
}

/* Generator */

void
rlx_generator_free (RlxGenerator *generator)
{
  g_object_unref (generator);
}

RlxStream *
rlx_generator_get_stream (RlxGenerator *generator)
{
  return get_stream (generator);
}

gboolean
rlx_generator_push (RlxGenerator *generator, const char *text, GError **error)
{
  return rlx_job_push_utf8 (job_of (generator), text, error);
}

gboolean
rlx_generator_push_unit (RlxGenerator *generator, const RlxText *unit, GError **error)
{
  return rlx_job_push_utf8_unit (job_of (generator), unit, error);
}

void
rlx_generator_put_back (RlxGenerator *generator, const RlxText *text)
{
  put_back (generator, text);
}

GBytes *
rlx_generator_save (RlxGenerator *generator, const RlxDecoder *decoder, GError **error)
{
  return rlx_job_save_with (job_of (generator), decoder, error);
}

gboolean
rlx_generator_load (RlxGenerator *generator, RlxDecoder *decoder, GBytes *bytes, GError **error)
{
  return rlx_job_load_with (job_of (generator), decoder, bytes, error);
}

void
rlx_generator_finish (RlxGenerator *generator)
{
  rlx_job_finish (job_of (generator), TRUE, NULL);
}

RlxText *
rlx_generator_pop (RlxGenerator *generator, GError **error)
{
  return rlx_job_pop_text (job_of (generator), error);
}

RlxHeld
rlx_generator_get_held (RlxGenerator *generator)
{
  return get_held (generator);
}

void
rlx_generator_reset (RlxGenerator *generator)
{
  rlx_job_reset (job_of (generator));
}

/* Transcriber */

void
rlx_transcriber_free (RlxTranscriber *transcriber)
{
  g_object_unref (transcriber);
}

RlxStream *
rlx_transcriber_get_stream (RlxTranscriber *transcriber)
{
  return get_stream (transcriber);
}

gboolean
rlx_transcriber_push (RlxTranscriber *transcriber, const RlxSound *sound, GError **error)
{
  return rlx_job_push_unbroken_sound (job_of (transcriber), sound, error);
}

gboolean
rlx_transcriber_finish (RlxTranscriber *transcriber, GError **error)
{
  return rlx_job_finish (job_of (transcriber), TRUE, error);
}

RlxText *
rlx_transcriber_pop (RlxTranscriber *transcriber)
{
  return rlx_job_pop_text (job_of (transcriber), NULL);
}

RlxHeld
rlx_transcriber_get_held (RlxTranscriber *transcriber)
{
  return get_held (transcriber);
}

void
rlx_transcriber_reset (RlxTranscriber *transcriber)
{
  rlx_job_reset (job_of (transcriber));
}

/* Embedder */

void
rlx_embedder_free (RlxEmbedder *embedder)
{
  g_object_unref (embedder);
}

RlxStream *
rlx_embedder_get_stream (RlxEmbedder *embedder)
{
  return get_stream (embedder);
}

guint
rlx_embedder_get_dimensions (const RlxEmbedder *embedder)
{
  return rlx_job_get_dimensions (job_of ((RlxEmbedder *) embedder));
}

/* Matcher */

void
rlx_matcher_free (RlxMatcher *matcher)
{
  g_object_unref (matcher);
}

RlxStream *
rlx_matcher_get_stream (RlxMatcher *matcher)
{
  return get_stream (matcher);
}

void
rlx_matcher_reset (RlxMatcher *matcher)
{
  rlx_job_reset (job_of (matcher));
}
