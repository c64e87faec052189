/* A wrong token often shows only in those after it. So where the model is unsure, the likeliest few
 * texts go on side by side for some tokens. Where it is sure there is one, as in greedy decoding.
 * They share the stream's cache, which is rewound to where two of them part. */
#include "jobs/transcribe/whisper-search.h"

#include <math.h>

#include "jobs/transcribe/alignment.h"
#include "models/logits.h"

/* At most so many texts go on. One is dropped when it is so much less likely than the best, as a
 * logarithm, or parted from the best so many tokens ago. */
#define WIDTH 3
#define FURTHEST_BEHIND 1.5F
#define LONGEST_RIVALRY 6
/* On sound that may be no speech, a search only finds a more fluent invention. */
#define MOST_DOUBT 0.3F

/* A loop has at least so many rounds, and so many tokens in all. */
#define LOOP_ROUNDS 3
#define LOOP_TOKENS 16

/* How far before the prefix's end the next word may start, in frames. */
#define OVERLAP 10
/* Attention that leaps further to the window's end has nothing else to look at, and means nothing.
 */
#define LONGEST_LEAP 150

/* A text is its last token, which points to the text before it. The empty text points nowhere. */
typedef struct Text {
  const struct Text *before;
  guint length;
  RlxPiece piece;
  float score;   /* the logarithm of its probability */
  guint row;     /* of attention, with which the token was chosen */
  guint reached; /* the frame that the decoder has come to */
  gboolean is_cut;
} Text;

typedef struct {
  const RlxRecognizer *recognizer;
  const RlxWhisperPass *pass;
  RlxWhisperStep *step;
  guint given, frames, width;
  const Text *cached;
  GPtrArray *texts;  /* owns them all */
  GArray *attention; /* float: a row for each text that was extended */
} Search;

/* Both must have the same length. */
static guint
count_shared (const Text *a, const Text *b)
{
  for (; a != b && a->before; a = a->before)
    b = b->before;
  return a->length;
}

static const Text *
cut_to (const Text *text, guint length)
{
  while (text->length > length)
    text = text->before;
  return text;
}

/* With the pass's prefix first. */
static GArray *
tokens_of (const Search *search, const Text *text)
{
  guint prefix = search->pass->prefix_length;
  GArray *tokens = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_array_append_vals (tokens, search->pass->prefix, prefix);
  g_array_set_size (tokens, prefix + text->length);
  for (; text->before; text = text->before)
    g_array_index (tokens, guint32, prefix + text->length - 1) = text->piece.token;
  return tokens;
}

/* How many of the last tokens only repeat what came just before them, if that makes a loop. */
static guint
count_looped (const Search *search, const Text *text)
{
  g_autoptr (GArray) tokens = tokens_of (search, text);
  const guint32 *end = &g_array_index (tokens, guint32, 0) + tokens->len;
  for (gssize period = 1; period * LOOP_ROUNDS <= tokens->len; period++) {
    gssize same = 0;
    while (same + period < tokens->len && end[-1 - same] == end[-1 - same - period])
      same++;
    if (same + period >= MAX (period * LOOP_ROUNDS, LOOP_TOKENS))
      return MIN (same, text->length);
  }
  return 0;
}

/* Its last token is then no piece. */
static gboolean
is_complete (const Search *search, const Text *text)
{
  const RlxModel *model = search->recognizer->model;
  return text->piece.token == model->whisper.end || text->length >= search->frames
         || search->given + text->length
                > rlx_plan_part (model->plan, RLX_WHISPER_DECODER)->context;
}

static gboolean
is_over (const Search *search, const Text *text)
{
  return is_complete (search, text) || text->is_cut || count_looped (search, text);
}

/* Leaves the decoder about to write the token after a text. */
static gboolean
decode (Search *search, const Text *text, GError **error)
{
  if (text == search->cached)
    return TRUE;
  guint length = MIN (text->length - 1, search->cached->length);
  guint shared = count_shared (cut_to (text, length), cut_to (search->cached, length));
  g_autoptr (GArray) tokens = tokens_of (search, text);
  search->cached = text;
  rlx_stream_rewind (search->recognizer->stream, search->given + shared);
  return rlx_whisper_decode (search->recognizer->model, search->recognizer->stream,
                             &g_array_index (tokens, guint32, search->pass->prefix_length + shared),
                             text->length - shared, search->step, error);
}

/* Adds the texts that are one likely token longer than the one that was just decoded. */
static void
extend (Search *search, const Text *text, GPtrArray *longer)
{
  const RlxModel *model = search->recognizer->model;
  const RlxWhisperPass *pass = search->pass;
  Text next = { .before = text,
                .length = text->length + 1,
                .row = search->attention->len / search->frames };
  guint peak =
      rlx_add_attention_row (search->attention, model, search->step->scores, search->frames);
  gboolean is_at_horizon = pass->start + peak * RLX_FRAME >= pass->horizon;
  next.is_cut = is_at_horizon && peak <= text->reached + LONGEST_LEAP;
  next.reached = is_at_horizon ? text->reached : peak;

  float *logits = search->step->logits, best = 0;
  guint32 token =
      rlx_whisper_choose (&model->whisper, logits, !pass->prefix_length && !text->length, &best);
  float best_logit = logits[token], least = best * expf (-FURTHEST_BEHIND), left = 1;
  for (guint count = 0; count < search->width; count++) {
    next.piece =
        (RlxPiece){ .token = token, .probability = best * expf (logits[token] - best_logit) };
    next.score = text->score + logf (next.piece.probability);
    Text *copy = g_memdup2 (&next, sizeof next);
    g_ptr_array_add (search->texts, copy);
    g_ptr_array_add (longer, copy);
    left -= next.piece.probability;
    if (left < least)
      break;
    logits[token] = -G_MAXFLOAT;
    token = rlx_likeliest (logits, model->whisper.end + 1);
  }
}

static int
best_first (gconstpointer left, gconstpointer right)
{
  const Text *a = *(const Text *const *) left, *b = *(const Text *const *) right;
  return (a->score < b->score) - (a->score > b->score);
}

static gboolean
is_rival (const Search *search, const Text *text, const Text *best)
{
  return text->score >= best->score - FURTHEST_BEHIND
         && text->length - count_shared (text, best) <= LONGEST_RIVALRY && !is_over (search, text);
}

/* The first text that is over while it is the best. */
static const Text *
find_best (Search *search, GError **error)
{
  g_autoptr (GPtrArray) beam = g_ptr_array_new (), longer = g_ptr_array_new ();
  g_ptr_array_add (beam, (gpointer) search->cached);
  for (;;) {
    g_ptr_array_set_size (longer, 0);
    /* The best goes last, so that it is in the cache when its rivals are gone. */
    for (guint i = beam->len; i--;) {
      if (!decode (search, beam->pdata[i], error))
        return NULL;
      extend (search, beam->pdata[i], longer);
    }
    g_ptr_array_sort (longer, best_first);
    Text *best = longer->pdata[0];
    if (is_over (search, best))
      return best;
    g_ptr_array_set_size (beam, 0);
    g_ptr_array_add (beam, best);
    for (guint i = 1; i < longer->len && beam->len < search->width; i++)
      if (is_rival (search, longer->pdata[i], best))
        g_ptr_array_add (beam, longer->pdata[i]);
  }
}

static GArray *
time_pieces (const Search *search, const Text *best, guint first_frame)
{
  guint count = best->length - (is_complete (search, best) ? 1 : count_looped (search, best));
  gsize frames = search->frames;
  GArray *pieces = g_array_new (FALSE, FALSE, sizeof (RlxPiece));
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (float));
  for (guint i = 0; i < MIN (count + 1, best->length); i++) {
    const Text *text = cut_to (best, i + 1);
    g_array_append_vals (rows, &g_array_index (search->attention, float, text->row *frames),
                         frames);
    if (i < count)
      g_array_append_val (pieces, text->piece);
  }
  rlx_align_pieces (pieces, rows, first_frame, frames, search->pass->start);
  return pieces;
}

GArray *
rlx_whisper_search (const RlxRecognizer *recognizer, const RlxWhisperPass *pass,
                    RlxWhisperStep *step, guint given, gboolean *is_cut, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) attention = g_array_new (FALSE, FALSE, sizeof (float));
  Text empty = { .reached = MAX ((pass->prefix_end - pass->start) / RLX_FRAME - OVERLAP, 0) };
  Search search = { .recognizer = recognizer,
                    .pass = pass,
                    .step = step,
                    .given = given,
                    .frames = CLAMP (rlx_divide_up (pass->end - pass->start, RLX_FRAME), 1,
                                     recognizer->model->plan->context),
                    .width = pass->doubt <= MOST_DOUBT ? WIDTH : 1,
                    .cached = &empty,
                    .texts = texts,
                    .attention = attention };
  const Text *best = find_best (&search, error);
  if (!best)
    return NULL;
  *is_cut = best->is_cut && !is_complete (&search, best);
  return time_pieces (&search, best, empty.reached);
}
