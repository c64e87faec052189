#include "text/sentences.h"

#include <string.h>

/* In English, German, Spanish and French. None is also a common word in any of them. */
static const char titles[] =
    " mr mrs ms mx dr drs st vs jr sr prof inc ltd corp sgt sen rep gov lt col capt "
    "cpl pvt maj cmdr adm rev hon pres supt insp det mt messrs approx cf hr fr nr bzw "
    "ca vgl ggf evtl inkl sog sra srta dra lic ing ud uds ee mme mlle mgr ";
static const char short_forms[] =
    " etc a.m p.m ph.d gen co bros dept ave blvd rd ft vol fig pp est min max tel jan "
    "feb mar apr jun jul aug sep sept oct nov dec okt dez usw mio mrd abs str pág núm "
    "av env uu ";

/* German writes an ordinal as "3.", and its nouns have capitals. */
static const char counted[] = " januar februar märz april mai juni juli august september oktober "
                              "november dezember jahrhundert "
                              "jahrhunderts mal platz klasse etage stock liga bundesliga minute "
                              "runde spieltag geburtstag jahrestag "
                              "lebensjahr quartal auflage sitzung wahlperiode weltkrieg advent ";

static gboolean
may_be_ordinal (const RlxWord *word)
{
  const char *core = word->text + word->core_start;
  gsize digits = strspn (core, "0123456789");
  return digits && digits <= 2 && g_str_equal (core + digits, ".");
}

static gboolean
is_letter (const RlxWord *word)
{
  const char *core = word->text + word->core_start;
  return g_ascii_isalpha (core[0]) && core[1] == '.' && !core[2];
}

static gboolean
has_dots (const char *text, gsize length)
{
  return g_strstr_len (text, (gssize) length, "..") || g_strstr_len (text, (gssize) length, "…");
}

RlxDot
rlx_read_dot (const RlxWord *word)
{
  const char *tail = word->text + word->core_end;
  if (!rlx_word_is_speech (word) || strchr (tail, '!'))
    return RLX_DOT_ENDS;
  if (has_dots (tail, strlen (tail)))
    return RLX_DOT_MAY_END;
  if (*tail != '.')
    return RLX_DOT_ENDS;
  g_autofree char *key = rlx_word_key (word);
  gsize length = strlen (key);
  gboolean is_initial = g_utf8_strlen (key, -1) == 1 && word->has_upper && *key != 'i';
  gboolean is_dotted =
      length >= 3 && key[1] == '.' && key[length - 2] == '.' && g_ascii_isalpha (key[0]);
  if (rlx_is_listed (key, short_forms) || may_be_ordinal (word)
      || (is_letter (word) && word->has_lower))
    return RLX_DOT_MAY_END;
  return is_initial || is_dotted || rlx_is_listed (key, titles) ? RLX_DOT_ABBREVIATES
                                                                : RLX_DOT_ENDS;
}

gboolean
rlx_ends_sentence (const RlxWord *word)
{
  return word->own_mark >= RLX_MARK_STOP && !word->may_go_on;
}

gboolean
rlx_opens_with_dots (const RlxWord *word)
{
  return has_dots (word->text, word->core_start);
}

gboolean
rlx_sentence_ends_between (const RlxWord *before, const RlxWord *word)
{
  if (!before->may_go_on || !rlx_word_is_capitalized (word) || rlx_opens_with_dots (word))
    return FALSE;
  g_autofree char *key = rlx_word_key (word);
  /* As in "z. B." and "am 3. Oktober". */
  return !(is_letter (before) && is_letter (word))
         && !(may_be_ordinal (before) && rlx_is_listed (key, counted));
}
