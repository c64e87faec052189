#include "rlx.h"
#include "support/testing.h"

static void
assert_stripped (const char *markup, const char *expected)
{
  g_autofree char *text = rlx_strip_markup (markup);
  g_assert_cmpstr (text, ==, expected);
}

static void
tags_go_and_entities_are_decoded (void)
{
  assert_stripped ("<i>so</i> <span color=\"red\">it&apos;s</span>", "so it's");
  assert_stripped ("this<00:05:04.199><c> will</c>", "this will");
  assert_stripped ("<v Speaker One>Q&amp;A &lt;i&gt; &#233;&#x1F642;", "Q&A <i> é🙂");
}

static void
what_is_not_markup_stays (void)
{
  assert_stripped ("R&D <unk> 1 < 2 > 0 &bogus; &#0; <b", "R&D <unk> 1 < 2 > 0 &bogus; &#0; <b");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (tags_go_and_entities_are_decoded);
  ADD_TEST (what_is_not_markup_stays);
  return g_test_run ();
}
