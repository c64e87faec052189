/* Whisper's choice of tokens, with a made-up decoder whose tokens are letters. */
#include "jobs/transcribe/whisper-search.h"

#include <math.h>
#include <string.h>

#include "support/testing.h"

#define END '~'
#define PROMPT 4
#define CONTEXT 64
#define FRAMES 500
/* The decoder attends this much further on with each token. */
#define FRAMES_A_TOKEN 5

/* After the text, the token comes with this probability. */
typedef struct {
  const char *text;
  char token;
  float probability;
} Rule;

typedef struct {
  Rule rules[12];
  const char *sure; /* the text that it writes where no rule applies, after which it ends */
  const char *prefix;
  float doubt;
  gint64 horizon; /* in frames; 0 for none */

  /* What came of it. */
  char cache[CONTEXT + 1], text[CONTEXT + 1];
  float probabilities[CONTEXT];
  guint runs;
  gboolean is_cut;
} Script;

static Script *script;

static void
predict (RlxWhisperStep *step)
{
  static float scores[FRAMES], logits[END + 1];
  gsize length = strlen (script->cache);
  for (gsize i = 0; i < FRAMES; i++)
    scores[i] = i == (length + 1) * FRAMES_A_TOKEN ? 0 : -100;
  for (gsize i = 0; i <= END; i++)
    logits[i] = -100;
  gboolean has_rule = FALSE;
  for (const Rule *rule = script->rules; rule->text; rule++) {
    if (g_str_equal (rule->text, script->cache)) {
      logits[(int) rule->token] = logf (rule->probability);
      has_rule = TRUE;
    }
  }
  if (!has_rule)
    logits[script->sure && length < strlen (script->sure) ? script->sure[length] : END] = 0;
  *step = (RlxWhisperStep){ .scores = scores, .logits = logits };
}

__typeof__ (rlx_stream_rewind) __wrap_rlx_stream_rewind;
__typeof__ (rlx_whisper_decode) __wrap_rlx_whisper_decode;

void
__wrap_rlx_stream_rewind (G_GNUC_UNUSED RlxStream *stream, guint position)
{
  g_assert_cmpuint (position, >=, PROMPT + strlen (script->prefix));
  g_assert_cmpuint (position, <=, PROMPT + strlen (script->cache));
  script->cache[position - PROMPT] = '\0';
}

gboolean
__wrap_rlx_whisper_decode (G_GNUC_UNUSED const RlxModel *model, G_GNUC_UNUSED RlxStream *stream,
                           const guint32 *tokens, guint count, RlxWhisperStep *step,
                           G_GNUC_UNUSED GError **error)
{
  gsize length = strlen (script->cache);
  g_assert_cmpuint (PROMPT + length + count, <=, CONTEXT);
  for (guint i = 0; i < count; i++)
    script->cache[length + i] = (char) tokens[i];
  script->cache[length + count] = '\0';
  script->runs++;
  predict (step);
  return TRUE;
}

static const char *
search (Script *given)
{
  script = given;
  script->prefix = script->prefix ? script->prefix : "";
  guint32 prefix[CONTEXT];
  guint length = g_strlcpy (script->cache, script->prefix, sizeof script->cache);
  for (guint i = 0; i < length; i++)
    prefix[i] = (guchar) script->prefix[i];

  g_autoptr (RlxPlan) plan = rlx_plan_new (rlx_formats);
  plan->context = FRAMES;
  rlx_plan_add_part (plan, rlx_formats)->context = CONTEXT;
  g_autoptr (GArray) none = g_array_new (FALSE, FALSE, sizeof (guint32));
  RlxModel model = {
    .plan = plan,
    .whisper = { .end = END, .suppressed = none, .not_at_first = none, .alignment_heads = 1 },
  };
  RlxWhisperPass pass = { .end = FRAMES * RLX_FRAME,
                          .prefix = prefix,
                          .prefix_length = length,
                          .horizon = script->horizon ? script->horizon * RLX_FRAME : G_MAXINT64,
                          .doubt = script->doubt };
  RlxWhisperStep step;
  predict (&step);
  g_autoptr (GArray) pieces = rlx_whisper_search (&(RlxRecognizer){ .model = &model }, &pass, &step,
                                                  PROMPT + length, &script->is_cut, NULL);
  for (guint i = 0; i < pieces->len; i++) {
    const RlxPiece *piece = &g_array_index (pieces, RlxPiece, i);
    gint64 attended = RLX_FRAME * FRAMES_A_TOKEN * (length + i + 1);
    g_assert_cmpint (piece->start, <=, attended);
    g_assert_cmpint (piece->end, >, attended);
    script->text[i] = (char) piece->token;
    script->probabilities[i] = piece->probability;
  }
  return script->text;
}

static void
a_sure_text_takes_one_run_a_token (void)
{
  Script sure = { .sure = "a sure text" };
  g_assert_cmpstr (search (&sure), ==, "a sure text");
  g_assert_cmpuint (sure.runs, ==, strlen (sure.sure));
  g_assert_false (sure.is_cut);
}

/* After the prefix, "a" is likelier than "b", but nothing fits well two tokens later. */
static const Script garden_path = {
  .prefix = "p",
  .rules = { { "p", 'a', 0.6F },
             { "p", 'b', 0.4F },
             { "pa", 'c', 1 },
             { "pb", 'd', 1 },
             { "pac", 'x', 0.4F },
             { "pac", 'y', 0.3F },
             { "pac", 'z', 0.3F },
             { "pbd", 'e', 1 } },
};

static void
later_tokens_overturn_an_unsure_one (void)
{
  Script speech = garden_path;
  g_assert_cmpstr (search (&speech), ==, "bde");
  g_assert_cmpfloat_with_epsilon (speech.probabilities[0], 0.4, 1e-4);
  g_assert_cmpfloat_with_epsilon (speech.probabilities[1], 1, 1e-4);
}

static void
doubtful_sound_is_decoded_greedily (void)
{
  Script noise = garden_path;
  noise.doubt = 0.5F;
  g_assert_cmpstr (search (&noise), ==, "acx");
}

static void
a_rival_is_given_up_after_a_few_tokens (void)
{
  Script close = { .rules = { { "", 'a', 0.51F }, { "", 'b', 0.49F } },
                   .sure = "abcdefghijklmnopqrstuvwxyz" };
  g_assert_cmpstr (search (&close), ==, close.sure);
  g_assert_cmpuint (close.runs, <=, 26 + 6);
}

static void
a_loop_is_cut_to_one_round (void)
{
  Script loop = { .sure = "so:again,again,again,again,again,again,again," };
  g_assert_cmpstr (search (&loop), ==, "so:again,");
  g_assert_cmpstr (search (&(Script){ .sure = "oh nooooooooooooooooooooooooo" }), ==, "oh no");
  g_assert_cmpstr (search (&(Script){ .sure = loop.sure, .prefix = "so:again,again," }), ==, "");
}

static void
a_short_repetition_is_no_loop (void)
{
  g_assert_cmpstr (search (&(Script){ .sure = "no,no,no,no!" }), ==, "no,no,no,no!");
}

static void
a_text_is_cut_at_the_horizon (void)
{
  Script live = { .sure = "abcdefgh", .horizon = 3 * (gint64) FRAMES_A_TOKEN };
  g_assert_cmpstr (search (&live), ==, "abc");
  g_assert_true (live.is_cut);
}

static void
a_text_ends_where_the_decoder_is_full (void)
{
  Script endless = { .sure = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-" };
  g_assert_cmpuint (strlen (search (&endless)), ==, CONTEXT - PROMPT);
  g_assert_true (g_str_has_prefix (endless.sure, endless.text));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (a_sure_text_takes_one_run_a_token);
  ADD_TEST (later_tokens_overturn_an_unsure_one);
  ADD_TEST (doubtful_sound_is_decoded_greedily);
  ADD_TEST (a_rival_is_given_up_after_a_few_tokens);
  ADD_TEST (a_loop_is_cut_to_one_round);
  ADD_TEST (a_short_repetition_is_no_loop);
  ADD_TEST (a_text_is_cut_at_the_horizon);
  ADD_TEST (a_text_ends_where_the_decoder_is_full);
  return g_test_run ();
}
