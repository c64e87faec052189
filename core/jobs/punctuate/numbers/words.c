#include "jobs/punctuate/numbers/words.h"

#include <string.h>

#include "base/unicode.h"

#define MILLION G_GUINT64_CONSTANT (1000000)
#define BILLION (1000 * MILLION)
#define TRILLION (1000 * BILLION)

/* In bytes, of a part of a German compound. */
#define SHORTEST_PART 3
#define LONGEST_PART 10

/* Spaces part the words, whose values go up by the step. Slashes part the forms of one word, among
 * them those that have lost their accents. */
typedef struct {
  RlxNumberKind kind;
  guint64 first, step;
  const char *words;
} Row;

static const Row english[] = {
  { RLX_NUMBER_ZERO, 0, 0, "zero" },
  { RLX_NUMBER_UNIT, 1, 1, "one two three four five six seven eight nine" },
  { RLX_NUMBER_TEEN, 10, 1,
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen" },
  { RLX_NUMBER_TENS, 20, 10, "twenty thirty forty fifty sixty seventy eighty ninety" },
  { RLX_NUMBER_HUNDRED, 100, 0, "hundred" },
  { RLX_NUMBER_THOUSAND, 1000, 0, "thousand" },
  { RLX_NUMBER_MILLION, MILLION, 0, "million" },
  { RLX_NUMBER_MILLION, BILLION, 0, "billion" },
  { RLX_NUMBER_MILLION, TRILLION, 0, "trillion" },
  { RLX_NUMBER_ORDINAL, 1, 1,
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth" },
  { RLX_NUMBER_ORDINAL, 20, 10,
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth" },
  { RLX_NUMBER_ORDINAL, 1000, 0, "thousandth" },
  { RLX_NUMBER_PARTS, 3, 1,
    "thirds fourths/quarters fifths sixths sevenths eighths ninths tenths" },
  { RLX_NUMBER_PARTS, 12, 4, "twelfths sixteenths twentieths" },
  { RLX_NUMBER_PARTS, 100, 900, "hundredths thousandths" },
  { RLX_NUMBER_DECADE, 20, 10,
    "twenties thirties forties fifties sixties seventies eighties nineties" },
  { RLX_NUMBER_AND, 0, 0, "and" },
  { RLX_NUMBER_POINT, '.', 0, "point" },
  { RLX_NUMBER_CURRENCY, '$', 0, "dollar/dollars" },
  { RLX_NUMBER_CURRENCY, RLX_EURO_SIGN, 0, "euro/euros" },
  { RLX_NUMBER_CURRENCY, RLX_POUND_SIGN, 0, "pound/pounds" },
  { RLX_NUMBER_CURRENCY, RLX_YEN_SIGN, 0, "yen" },
  { RLX_NUMBER_CURRENCY, 0, 0, "rupees pesos francs yuan" },
  { RLX_NUMBER_MONTH, 1, 1,
    "january february march april may june july august september october november december" },
  { .words = NULL },
};

static const Row german[] = {
  { RLX_NUMBER_ZERO, 0, 0, "null" },
  { RLX_NUMBER_ARTICLE, 1, 0, "ein/eine/einer/einem/einen" },
  { RLX_NUMBER_UNIT, 1, 1, "eins zwei/zwo drei vier fünf/fuenf sechs sieben acht neun" },
  { RLX_NUMBER_TEEN, 10, 1,
    "zehn elf zwölf/zwoelf dreizehn vierzehn fünfzehn/fuenfzehn sechzehn siebzehn achtzehn "
    "neunzehn" },
  { RLX_NUMBER_TENS, 20, 10,
    "zwanzig dreißig/dreissig vierzig fünfzig/fuenfzig sechzig siebzig achtzig neunzig" },
  { RLX_NUMBER_HUNDRED, 100, 0, "hundert" },
  { RLX_NUMBER_THOUSAND, 1000, 0, "tausend" },
  { RLX_NUMBER_MILLION, MILLION, 0, "Million/Millionen" },
  { RLX_NUMBER_MILLION, BILLION, 0, "Milliarde/Milliarden" },
  { RLX_NUMBER_MILLION, TRILLION, 0, "Billion/Billionen" },
  { RLX_NUMBER_AND, 0, 0, "und" },
  { RLX_NUMBER_POINT, ',', 0, "komma" },
  { RLX_NUMBER_CURRENCY, RLX_EURO_SIGN, 0, "euro/euros" },
  { RLX_NUMBER_CURRENCY, '$', 0, "dollar/dollars" },
  { RLX_NUMBER_CURRENCY, 0, 0, "franken" },
  { .words = NULL },
};

static const Row spanish[] = {
  { RLX_NUMBER_ZERO, 0, 0, "cero" },
  { RLX_NUMBER_ARTICLE, 1, 0, "un/una" },
  { RLX_NUMBER_UNIT, 1, 1, "uno dos tres cuatro cinco seis siete ocho nueve" },
  { RLX_NUMBER_TEEN, 10, 1,
    "diez once doce trece catorce quince dieciséis/dieciseis diecisiete dieciocho diecinueve" },
  { RLX_NUMBER_TEEN, 21, 1,
    "veintiuno/veintiuna/veintiún/veintiun veintidós/veintidos veintitrés/veintitres veinticuatro "
    "veinticinco veintiséis/veintiseis veintisiete veintiocho veintinueve" },
  { RLX_NUMBER_TENS, 20, 10, "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa" },
  { RLX_NUMBER_HUNDRED, 100, 0, "cientos/cientas" },
  { RLX_NUMBER_HUNDREDS, 100, 100,
    "cien/ciento doscientos/doscientas trescientos/trescientas cuatrocientos/cuatrocientas "
    "quinientos/quinientas seiscientos/seiscientas setecientos/setecientas "
    "ochocientos/ochocientas novecientos/novecientas" },
  { RLX_NUMBER_THOUSAND, 1000, 0, "mil" },
  { RLX_NUMBER_MILLION, MILLION, 0, "millón/millon/millones" },
  { RLX_NUMBER_MILLION, BILLION, 0, "millardo/millardos" },
  { RLX_NUMBER_MILLION, TRILLION, 0, "billón/billon/billones" },
  { RLX_NUMBER_AND, 0, 0, "y" },
  { RLX_NUMBER_POINT, ',', 0, "coma" },
  { RLX_NUMBER_POINT, '.', 0, "punto" },
  { RLX_NUMBER_CURRENCY, RLX_EURO_SIGN, 0, "euro/euros" },
  { RLX_NUMBER_CURRENCY, '$', 0, "dólar/dolar/dólares/dolares" },
  { RLX_NUMBER_CURRENCY, 0, 0, "pesos" },
  { RLX_NUMBER_MONTH, 1, 1,
    "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre "
    "diciembre" },
  { .words = NULL },
};

static const Row french[] = {
  { RLX_NUMBER_ZERO, 0, 0, "zéro/zero" },
  { RLX_NUMBER_ARTICLE, 1, 0, "un/une" },
  { RLX_NUMBER_UNIT, 2, 1, "deux trois quatre cinq six sept huit neuf" },
  { RLX_NUMBER_TEEN, 10, 1, "dix onze douze treize quatorze quinze seize" },
  { RLX_NUMBER_TENS, 20, 10,
    "vingt/vingts trente quarante cinquante soixante septante huitante/octante nonante" },
  { RLX_NUMBER_HUNDRED, 100, 0, "cent/cents" },
  { RLX_NUMBER_THOUSAND, 1000, 0, "mille/mil" },
  { RLX_NUMBER_MILLION, MILLION, 0, "million/millions" },
  { RLX_NUMBER_MILLION, BILLION, 0, "milliard/milliards" },
  { RLX_NUMBER_MILLION, TRILLION, 0, "billion/billions" },
  { RLX_NUMBER_ORDINAL, 1, 1,
    "unième deuxième troisième quatrième cinquième sixième septième huitième neuvième dixième "
    "onzième douzième treizième quatorzième quinzième seizième" },
  { RLX_NUMBER_ORDINAL, 20, 10, "vingtième trentième quarantième cinquantième soixantième" },
  { RLX_NUMBER_ORDINAL, 100, 900, "centième millième" },
  { RLX_NUMBER_AND, 0, 0, "et" },
  { RLX_NUMBER_POINT, ',', 0, "virgule" },
  { RLX_NUMBER_CURRENCY, RLX_EURO_SIGN, 0, "euro/euros" },
  { RLX_NUMBER_CURRENCY, '$', 0, "dollar/dollars" },
  { RLX_NUMBER_CURRENCY, 0, 0, "francs" },
  { RLX_NUMBER_MONTH, 1, 1,
    "janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre novembre "
    "décembre/decembre" },
  { .words = NULL },
};

static void
add_row (GHashTable *index, const Row *row)
{
  g_auto (GStrv) words = g_strsplit (row->words, " ", -1);
  for (guint i = 0; words[i]; i++) {
    g_auto (GStrv) forms = g_strsplit (words[i], "/", -1);
    for (char **form = forms; *form; form++) {
      RlxNumberWord word = { row->kind, row->first + i * row->step, g_intern_string (*form) };
      g_hash_table_insert (index, rlx_change_case (*form, g_unichar_tolower),
                           g_memdup2 (&word, sizeof word));
    }
  }
}

static GHashTable *
get_index (RlxLanguage language)
{
  static const Row *const tables[] = { [RLX_LANGUAGE_EN] = english,
                                       [RLX_LANGUAGE_DE] = german,
                                       [RLX_LANGUAGE_ES] = spanish,
                                       [RLX_LANGUAGE_FR] = french };
  static GHashTable *indexes[G_N_ELEMENTS (tables)];
  if (g_once_init_enter (&indexes[language])) {
    GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);
    for (const Row *row = tables[language]; row->words; row++)
      add_row (index, row);
    g_once_init_leave (&indexes[language], index);
  }
  return indexes[language];
}

/* Moves past the longest number word that the text opens with. */
static const RlxNumberWord *
take_part (GHashTable *index, const char **text)
{
  char part[LONGEST_PART + 1];
  g_strlcpy (part, *text, sizeof part);
  for (gsize length = strlen (part); length >= SHORTEST_PART; part[--length] = '\0') {
    const RlxNumberWord *word = g_hash_table_lookup (index, part);
    if (word && (rlx_number_is_cardinal (word->kind) || word->kind == RLX_NUMBER_AND)) {
      *text += length;
      return word;
    }
  }
  return NULL;
}

guint
rlx_number_words_find (RlxLanguage language, const char *key,
                       const RlxNumberWord *parts[RLX_MOST_NUMBER_PARTS])
{
  if (language >= RLX_LANGUAGE_OTHER)
    return 0;
  GHashTable *index = get_index (language);
  parts[0] = g_hash_table_lookup (index, key);
  if (parts[0] || language != RLX_LANGUAGE_DE)
    return parts[0] != NULL;

  guint count = 0;
  for (; *key && count < RLX_MOST_NUMBER_PARTS; count++) {
    parts[count] = take_part (index, &key);
    if (!parts[count])
      return 0;
  }
  return *key ? 0 : count;
}
