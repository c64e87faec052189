/* What rlxembed and rlxmatch share: an encoder's settings, and input cut into texts or sounds. */
#pragma once

#include "gstrlxfilter.h"

G_DECLARE_DERIVABLE_TYPE (GstRlxEncoder, gst_rlx_encoder, GST_RLX, ENCODER, GstRlxFilter)

/* What the settings come to for text, or for sound. */
typedef struct {
  RlxModel *model;
  RlxSegmentOptions segments;
  RlxEmbedOptions embedding;
} GstRlxEncoding;

struct _GstRlxEncoderClass {
  GstRlxFilterClass parent_class;
  gboolean matches; /* sound is cut into events, and a model gives their frames */

  /* Under the job lock. Replaces the job, tells the element its stream, and on failure leaves the
   * old one. */
  gboolean (*open) (GstRlxEncoder *element, const GstRlxEncoding *encoding, GError **error);
};

/* Clear it even if this fails. */
gboolean gst_rlx_encoding_init (GstRlxEncoding *encoding, GstRlxEncoder *element, gboolean is_audio,
                                GError **error);
void gst_rlx_encoding_clear (GstRlxEncoding *encoding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstRlxEncoding, gst_rlx_encoding_clear)

/* Under the job lock. Each gives NULL if there is none, or the input is of the other kind. */
RlxText *gst_rlx_encoder_pop_text (GstRlxEncoder *element);
RlxSound *gst_rlx_encoder_pop_sound (GstRlxEncoder *element);
