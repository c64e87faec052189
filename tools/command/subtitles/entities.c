#include "entities.h"

#include <string.h>

#define LATIN_1_START 0xa0
#define BYTE_ORDER_MARK 0xfeff

/* In the order of their characters. */
/* clang-format off */
static const char *const latin_1[] = {
  "nbsp", "iexcl", "cent", "pound", "curren", "yen", "brvbar", "sect", "uml", "copy", "ordf",
  "laquo", "not", "shy", "reg", "macr", "deg", "plusmn", "sup2", "sup3", "acute", "micro", "para",
  "middot", "cedil", "sup1", "ordm", "raquo", "frac14", "frac12", "frac34", "iquest", "Agrave",
  "Aacute", "Acirc", "Atilde", "Auml", "Aring", "AElig", "Ccedil", "Egrave", "Eacute", "Ecirc",
  "Euml", "Igrave", "Iacute", "Icirc", "Iuml", "ETH", "Ntilde", "Ograve", "Oacute", "Ocirc",
  "Otilde", "Ouml", "times", "Oslash", "Ugrave", "Uacute", "Ucirc", "Uuml", "Yacute", "THORN",
  "szlig", "agrave", "aacute", "acirc", "atilde", "auml", "aring", "aelig", "ccedil", "egrave",
  "eacute", "ecirc", "euml", "igrave", "iacute", "icirc", "iuml", "eth", "ntilde", "ograve",
  "oacute", "ocirc", "otilde", "ouml", "divide", "oslash", "ugrave", "uacute", "ucirc", "uuml",
  "yacute", "thorn", "yuml",
};
/* clang-format on */

static const struct {
  const char *name;
  gunichar character;
} others[] = {
  { "quot", 0x22 },     { "amp", 0x26 },      { "apos", 0x27 },    { "lt", 0x3c },
  { "gt", 0x3e },       { "OElig", 0x152 },   { "oelig", 0x153 },  { "ensp", 0x2002 },
  { "emsp", 0x2003 },   { "thinsp", 0x2009 }, { "zwnj", 0x200c },  { "zwj", 0x200d },
  { "lrm", 0x200e },    { "rlm", 0x200f },    { "ndash", 0x2013 }, { "mdash", 0x2014 },
  { "lsquo", 0x2018 },  { "rsquo", 0x2019 },  { "sbquo", 0x201a }, { "ldquo", 0x201c },
  { "rdquo", 0x201d },  { "bdquo", 0x201e },  { "bull", 0x2022 },  { "hellip", 0x2026 },
  { "lsaquo", 0x2039 }, { "rsaquo", 0x203a }, { "euro", 0x20ac },  { "trade", 0x2122 },
};

static gunichar
find_name (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    if (g_str_equal (name, others[i].name))
      return others[i].character;
  for (gsize i = 0; i < G_N_ELEMENTS (latin_1); i++)
    if (g_str_equal (name, latin_1[i]))
      return LATIN_1_START + i;
  return 0;
}

/* Captions that were put into capitals have "&AMP;" and "&EACUTE;". */
static gunichar
read_name (const char *name)
{
  gunichar character = find_name (name);
  if (character)
    return character;
  g_autofree char *lower = g_ascii_strdown (name, -1);
  return g_unichar_toupper (find_name (lower));
}

static gunichar
read_number (const char *digits)
{
  gboolean is_hexadecimal = g_ascii_tolower (*digits) == 'x';
  guint64 number = 0;
  if (!g_ascii_string_to_unsigned (digits + is_hexadecimal, is_hexadecimal ? 16 : 10, 1, 0x10ffff,
                                   &number, NULL))
    return 0;
  if (!g_unichar_validate (number) || g_unichar_iscntrl (number) || number == BYTE_ORDER_MARK)
    return 0;
  return number;
}

gsize
rlx_entity_scan (const char *text, gunichar *character)
{
  gboolean is_number = text[1] == '#';
  const char *start = text + 1 + is_number, *end = start;
  while (g_ascii_isalnum (*end))
    end++;
  /* No name has one letter, so "R&D;" is text. */
  if (*end != ';' || end - text < 3)
    return 0;
  g_autofree char *name = g_strndup (start, end - start);
  *character = is_number ? read_number (name) : read_name (name);
  return end + 1 - text;
}
