/* All that a punctuator knows, as bytes. docs/state.md has the format. */

#include <string.h>

#include "base/common.h"
#include "files/decoder.h"
#include "files/state.h"
#include "jobs/punctuate/punctuator.h"
#include "rlx.h"

GBytes *
rlx_punctuator_save (RlxPunctuator *punctuator, const RlxDecoder *decoder, GError **error)
{
  const RlxTagger *tagger = &punctuator->tagger;
  gsize size = rlx_plan_state_size (tagger->model->plan);
  g_autofree float *recurrent = g_new (float, size);
  if (!rlx_stream_read_state (tagger->stream, recurrent, error))
    return NULL;

  g_auto (GVariantDict) state = G_VARIANT_DICT_INIT (NULL);
  g_variant_dict_insert_value (&state, "recurrent", rlx_state_save_floats (recurrent, size));
  g_variant_dict_insert_value (&state, "logits",
                               rlx_state_save_floats (tagger->last_row, tagger->row_width));
  g_variant_dict_insert_value (&state, "transcript", rlx_transcript_save (&punctuator->transcript));
  g_variant_dict_insert_value (&state, "composer", rlx_composer_save (&punctuator->composer));
  if (decoder)
    g_variant_dict_insert_value (&state, "decoder", rlx_decoder_save (decoder));
  return rlx_state_pack (g_variant_dict_end (&state),
                         rlx_checkpoint_fingerprint (tagger->model->checkpoint));
}

gboolean
rlx_punctuator_load (RlxPunctuator *punctuator, RlxDecoder *decoder, GBytes *bytes, GError **error)
{
  RlxTagger *tagger = &punctuator->tagger;
  g_autoptr (GVariant) state =
      rlx_state_unpack (bytes, rlx_checkpoint_fingerprint (tagger->model->checkpoint), error);
  if (!state)
    return FALSE;

  gsize size = rlx_plan_state_size (tagger->model->plan);
  g_autoptr (GBytes) recurrent = rlx_state_load_floats (state, "recurrent", size);
  g_autoptr (GBytes) row = rlx_state_load_floats (state, "logits", tagger->row_width);
  RlxTranscript transcript;
  RlxComposer composer;
  rlx_transcript_init (&transcript);
  rlx_composer_init (&composer, &punctuator->options);
  gboolean is_sound = recurrent && row
                      && rlx_transcript_load (&transcript, state, punctuator->moment.now)
                      && transcript.read <= tagger->most_lookahead
                      && rlx_composer_load (&composer, state, punctuator->moment.now);
  if (!is_sound)
    rlx_fail (error, RLX_ERROR_DAMAGED, "the state is not a punctuator's, or contradicts itself");
  if (!is_sound
      || !rlx_stream_write_state (tagger->stream, g_bytes_get_data (recurrent, NULL), error)) {
    rlx_transcript_clear (&transcript);
    rlx_composer_clear (&composer);
    return FALSE;
  }

  memcpy (tagger->last_row, g_bytes_get_data (row, NULL), g_bytes_get_size (row));
  rlx_punctuator_adopt (punctuator, &transcript, &composer);
  punctuator->was_loaded = TRUE;
  if (decoder)
    rlx_decoder_load (decoder, state);
  return TRUE;
}
