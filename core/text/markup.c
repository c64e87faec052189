/* Subtitle files hold markup that no strict parser accepts, such as a bare "&", "<unk>" or a tag
 * left open. So this takes out only what is certainly markup. */
#include "base/common.h"
#include "rlx.h"

static gunichar
entity_character (const char *name)
{
  static const struct {
    const char *name;
    gunichar c;
  } named[] = {
    { "amp", '&' },  { "lt", '<' },    { "gt", '>' },
    { "quot", '"' }, { "apos", '\'' }, { "nbsp", 0xa0 },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (named); i++)
    if (g_str_equal (name, named[i].name))
      return named[i].c;
  gboolean hexadecimal = name[1] == 'x' || name[1] == 'X';
  return g_ascii_strtoull (name + 1 + hexadecimal, NULL, hexadecimal ? 16 : 10);
}

static gboolean
replace (const GMatchInfo *match, GString *text, G_GNUC_UNUSED gpointer data)
{
  g_autofree char *name = g_match_info_fetch (match, 1);
  if (!name || !*name)
    return FALSE;
  gunichar c = entity_character (name);
  if (c && g_unichar_validate (c))
    g_string_append_unichar (text, c);
  else
    g_string_append_printf (text, "&%s;", name);
  return FALSE;
}

static gpointer
compile_pattern (G_GNUC_UNUSED gpointer data)
{
  /* Pango's tags, and the WebVTT and SubRip ones that parsers leave among them. */
  return g_regex_new (
      "</?(?i:markup|span|b|big|i|s|sub|sup|small|tt|u|font|c|v|lang|ruby|rt)(?:[ .][^<>]*)?>"
      "|<[0-9]+(?::[0-9]{2}){1,2}\\.[0-9]{3}>"
      "|&(amp|lt|gt|quot|apos|nbsp|#[0-9]{1,7}|#[xX][[:xdigit:]]{1,6});",
      G_REGEX_RAW, 0, NULL);
}

char *
rlx_strip_markup (const char *markup)
{
  g_return_val_if_fail (markup, NULL);
  static GOnce once = G_ONCE_INIT;
  char *text = g_regex_replace_eval (g_once (&once, compile_pattern, NULL), markup, -1, 0, 0,
                                     replace, NULL, NULL);
  return text ? text : g_strdup (markup);
}
