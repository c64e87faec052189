/* Punctuates standard input through rlx.h alone, for builds without GStreamer. */
#include <stdio.h>

#include "rlx.h"

int
main (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *words = NULL;
  g_assert_true (g_file_get_contents ("/dev/stdin", &words, NULL, NULL));
  g_autoptr (RlxModel) model = rlx_model_open (RLX_DEFAULT_PUNCTUATION_MODEL, NULL, &error);
  g_assert_no_error (error);
  g_autoptr (RlxPunctuator) punctuator = rlx_punctuator_new (model, NULL, NULL);
  g_assert_true (rlx_punctuator_push (punctuator, words, NULL));
  g_assert_true (rlx_punctuator_finish (punctuator, FALSE, NULL));
  for (RlxText *text = NULL; (text = rlx_punctuator_pop (punctuator)); rlx_text_free (text))
    fputs (text->text, stdout);
  return 0;
}
