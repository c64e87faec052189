/* Obeys dictation's commands. The words around a command tell it from the noun of the same name. */
#include <string.h>

#include "jobs/punctuate/numbers.h"
#include "jobs/punctuate/rules.h"

typedef enum {
  OPENS = 1,   /* it goes before the next word */
  NOUN = 2,    /* it is an everyday word too */
  DECIMAL = 4, /* between two numbers, it is part of them */
} Traits;

typedef struct {
  const char *said, *written;
  Traits traits;
} Command;

static const Command english[] = {
  { "comma", ",", 0 },
  { "period", ".", NOUN },
  { "full stop", ".", 0 },
  { "question mark", "?", 0 },
  { "exclamation mark", "!", 0 },
  { "exclamation point", "!", 0 },
  { "colon", ":", NOUN },
  { "semicolon", ";", 0 },
  { "semi colon", ";", 0 },
  { "semi-colon", ";", 0 },
  { "ellipsis", "...", 0 },
  { "dot dot dot", "...", 0 },
  { "new line", "\n", NOUN },
  { "newline", "\n", 0 },
  { "new paragraph", "\n\n", 0 },
  { "next paragraph", "\n\n", 0 },
  { "open quote", "“", OPENS },
  { "open quotes", "“", OPENS },
  { "close quote", "”", 0 },
  { "close quotes", "”", 0 },
  { "end quote", "”", 0 },
  { "open parenthesis", "(", OPENS },
  { "open paren", "(", OPENS },
  { "open bracket", "(", OPENS },
  { "close parenthesis", ")", 0 },
  { "close paren", ")", 0 },
  { "close bracket", ")", 0 },
  { 0 },
};

static const Command german[] = {
  { "komma", ",", DECIMAL },
  { "punkt", ".", NOUN | DECIMAL },
  { "fragezeichen", "?", 0 },
  { "ausrufezeichen", "!", 0 },
  { "ausrufungszeichen", "!", 0 },
  { "doppelpunkt", ":", 0 },
  { "semikolon", ";", 0 },
  { "strichpunkt", ";", 0 },
  { "neue zeile", "\n", 0 },
  { "neuer absatz", "\n\n", 0 },
  { "anführungszeichen auf", "„", OPENS },
  { "anführungszeichen unten", "„", OPENS },
  { "anführungszeichen zu", "“", 0 },
  { "anführungszeichen oben", "“", 0 },
  { "klammer auf", "(", OPENS },
  { "klammer zu", ")", 0 },
  { 0 },
};

static const Command spanish[] = {
  { "coma", ",", NOUN | DECIMAL },
  { "punto", ".", NOUN | DECIMAL },
  { "punto y seguido", ".", 0 },
  { "punto final", ".", 0 },
  { "punto y aparte", ".\n\n", 0 },
  { "punto y coma", ";", 0 },
  { "dos puntos", ":", NOUN },
  { "puntos suspensivos", "...", 0 },
  { "signo de interrogación", "?", 0 },
  { "cerrar interrogación", "?", 0 },
  { "abrir interrogación", "¿", OPENS },
  { "signo de exclamación", "!", 0 },
  { "cerrar exclamación", "!", 0 },
  { "abrir exclamación", "¡", OPENS },
  { "nueva línea", "\n", NOUN },
  { "nuevo párrafo", "\n\n", 0 },
  { "abrir comillas", "«", OPENS },
  { "cerrar comillas", "»", 0 },
  { "abrir paréntesis", "(", OPENS },
  { "cerrar paréntesis", ")", 0 },
  { 0 },
};

static const Command french[] = {
  { "virgule", ",", DECIMAL },
  { "point", ".", NOUN | DECIMAL },
  { "point final", ".", 0 },
  { "point à la ligne", ".\n", 0 },
  { "point d'interrogation", "\u202f?", 0 },
  { "point d'exclamation", "\u202f!", 0 },
  { "deux points", "\u00a0:", NOUN },
  { "deux-points", "\u00a0:", NOUN },
  { "point-virgule", "\u202f;", 0 },
  { "point virgule", "\u202f;", 0 },
  { "points de suspension", "...", 0 },
  { "à la ligne", "\n", NOUN },
  { "nouvelle ligne", "\n", NOUN },
  { "nouveau paragraphe", "\n\n", 0 },
  { "ouvrez les guillemets", "«\u00a0", OPENS },
  { "ouvrir les guillemets", "«\u00a0", OPENS },
  { "fermez les guillemets", "\u00a0»", 0 },
  { "fermer les guillemets", "\u00a0»", 0 },
  { "ouvrez la parenthèse", "(", OPENS },
  { "ouvrir la parenthèse", "(", OPENS },
  { "fermez la parenthèse", ")", 0 },
  { "fermer la parenthèse", ")", 0 },
  { 0 },
};

typedef struct {
  const Command *commands;
  const char *articles;    /* after one, no word is a command */
  const char *adjectives;  /* nor after an article and one of these */
  const char *compounds;   /* nor before one of these */
  const char *modifiers;   /* after one, an everyday word is not */
  const char *complements; /* nor before one of these */
  const char *followers;   /* nor before one of these, if an article came shortly before it */
} Grammar;

static const Grammar grammars[] = {
  [RLX_LANGUAGE_EN] = {
    .commands = english,
    .articles = " a an the another every each any no word oxford inverted ",
    .adjectives = " big huge large real serious major complete sudden giant ",
    .compounds = " separated delimited splice ",
    .modifiers = " this that these those my your his her its our their same long short brief whole "
"entire first second third last next prior previous current given certain "
"extended time trial grace waiting notice reporting transition cooling-off "
"probation probationary incubation holding review comment year month week day "
"hour quarter comparable year-ago victorian medieval post-war per "
"jurassic cretaceous triassic colonial roman classical romantic modern early late fiscal "
"billing rest recovery transitional implementation consultation peak free quiet difficult ",
    .complements = " of ended ending ends drama pain pains piece costume cancer surgery ",
    .followers = " is was has had will would begins began starts started runs lasts lasted expires "
"expired in for from between when where during after before to that which ",
  },
  [RLX_LANGUAGE_DE] = {
    .commands = german,
    .articles = " der die das den dem des ein einen einem eines kein keinen zum am vom im beim ",
    .adjectives = " großes großen dickes ",
    .compounds = "",
    .modifiers = " dieser diesen diesem jeder jeden mein meinen erste erster ersten zweite zweiter "
"zweiten dritte dritter dritten letzte letzter letzten nächste nächster nächsten "
"weiterer weiteren anderer anderen wichtige wichtiger wichtigen wichtigste "
"wichtigsten zentrale zentraler zentralen entscheidende entscheidender "
"entscheidenden guter guten springende wunden für um zu unter bei in nach ",
    .complements = " für ",
    .followers = " ist war an auf in der des ",
  },
  [RLX_LANGUAGE_ES] = {
    .commands = spanish,
    .articles = " el la los las un una del al ningún cada ",
    .adjectives = " gran ",
    .compounds = "",
    .modifiers = " este ese aquel esta esa estos esos mi su otro otra primer segundo tercer último "
"siguiente mismo cierto buen tal qué a en de por con que no ",
    .complements = " de del por clave importante medio débil fuerte porcentuales ",
    .followers = " es era en que ",
  },
  [RLX_LANGUAGE_FR] = {
    .commands = french,
    .articles = " le la les un une du au aux des aucun chaque ",
    .adjectives = " grand gros ",
    .compounds = "",
    .modifiers = " ce cet cette ces mon son votre notre quel tel premier deuxième troisième "
"dernier autre même bon certain de à en par rond marqué marque gagné perdu ",
    .complements = " de du des d'eau d'ordre commun faible fort important essentiel mort ",
    .followers = " est était sur qui que ",
  },
};

/* The window's keys, after those of the last words that were passed. */
typedef struct {
  const RlxRuleStage *stage;
  const RlxWordWindow *window;
  const Grammar *grammar;
  char *keys[8];
  gboolean needs_more;
} Context;

static const char *
key_at (Context *context, int place)
{
  if (place < 0)
    return context->stage->before[-1 - place];
  if (place >= (int) context->window->count) {
    context->needs_more |= !context->window->is_closed;
    return "";
  }
  if (!context->keys[place])
    context->keys[place] = rlx_word_key (&context->window->words[place]->word);
  return context->keys[place];
}

/* How many words the command takes from that place on; 0 if they are not it. */
static int
count_words (Context *context, int place, const char *said)
{
  for (int count = 1;; count++) {
    const char *key = key_at (context, place + count - 1);
    gsize length = strcspn (said, " ");
    if (strlen (key) != length || strncmp (key, said, length) != 0)
      return 0;
    if (!said[length])
      return count;
    said += length + 1;
  }
}

static gboolean
is_meant (Context *context, const Command *command, int place, int count)
{
  const Grammar *grammar = context->grammar;
  const RlxRun *first = context->window->words[place],
               *last = context->window->words[place + count - 1];
  gboolean follows_mark = place && context->window->words[place - 1]->word.own_mark;
  const char *before = follows_mark ? "" : key_at (context, place - 1);
  if (rlx_is_listed (before, grammar->articles))
    return FALSE;
  if (rlx_is_listed (before, grammar->adjectives)
      && rlx_is_listed (key_at (context, place - 2), grammar->articles))
    return FALSE;
  /* No mark opens a text or follows another. */
  gboolean is_stranded = !place && !*before && *command->written != '\n';
  if (command->traits & NOUN && (is_stranded || rlx_is_listed (before, grammar->modifiers)))
    return FALSE;
  gboolean may_compound = *grammar->compounds && *command->written == ',';
  if (!(command->traits & (NOUN | DECIMAL) || may_compound) || last->word.own_mark
      || context->window->ends_line[place + count - 1])
    return TRUE;

  const char *after = key_at (context, place + count);
  if (rlx_is_listed (after, grammar->compounds))
    return FALSE;
  if (command->traits & DECIMAL && rlx_is_number_word (first->language, before)
      && rlx_is_number_word (first->language, after))
    return FALSE;
  gboolean is_in_phrase = *before && rlx_is_listed (key_at (context, place - 2), grammar->articles);
  return !(command->traits & NOUN)
         || !(rlx_is_listed (after, grammar->complements)
              || (is_in_phrase && rlx_is_listed (after, grammar->followers)));
}

/* The longest command at a place, and its count of words. */
static const Command *
find_command (Context *context, int place, int *count)
{
  const Command *found = NULL;
  *count = 0;
  for (const Command *command = context->grammar->commands; command->said; command++) {
    int length = count_words (context, place, command->said);
    if (length > *count) {
      found = command;
      *count = length;
    }
  }
  return found && is_meant (context, found, place, *count) ? found : NULL;
}

static void
close_word (RlxRuleStage *stage, RlxRun *word, const Command *command, int count)
{
  /* A mark that the recogniser guessed gives way to the one that was spoken. */
  gsize length = strlen (word->word.text), mark = strcspn (command->written, "\n");
  while (!(word->flags & RLX_RUN_DICTATED) && strpbrk (command->written, ",.?!:;")
         && length > word->word.core_end && strchr (",.?!", word->word.text[length - 1]))
    length--;
  g_autofree char *text =
      g_strdup_printf ("%.*s%.*s", (int) length, word->word.text, (int) mark, command->written);
  gboolean breaks_line = command->written[mark] != '\0';
  /* The command's last word is left to become the line end. */
  rlx_rule_replace (stage, 1 + count - breaks_line, text)->flags |= RLX_RUN_DICTATED;
  if (breaks_line) {
    RlxRun *rest = g_queue_peek_nth (&stage->stage.words, 1);
    word->flags |= g_str_has_suffix (command->written, "\n\n") ? RLX_RUN_ENDS_TEXT : 0;
    rest->flags |= RLX_RUN_DICTATED;
    rlx_rule_unspeak (stage, rest, command->written + mark);
    rlx_rule_pass (stage, 1);
  }
}

/* A command that has no word before it to take its mark. */
static void
obey_first (RlxRuleStage *stage, const RlxWordWindow *window, const Command *command, int count)
{
  if (command->traits & OPENS && count < (int) window->count) {
    /* The mark goes to the next word, which keeps its own style and time. */
    const RlxWord *first = &window->words[0]->word;
    g_autofree char *marks =
        g_strdup_printf ("%.*s%s", (int) first->core_start, first->text, command->written);
    rlx_run_insert (window->words[count], 0, marks);
    rlx_rule_drop (stage, rlx_rule_replace (stage, count, "x"));
    return;
  }
  RlxRun *run = rlx_rule_join (stage, count, "x");
  run->flags |= RLX_RUN_DICTATED;
  rlx_rule_unspeak (stage, run, command->written);
}

static gboolean
decide (RlxRuleStage *stage, Context *context)
{
  const RlxWordWindow *window = context->window;
  int count = 0;
  const Command *command =
      window->words[0]->flags & RLX_RUN_DICTATED ? NULL : find_command (context, 0, &count);
  gboolean is_first = command != NULL;
  if (is_first && command->traits & OPENS)
    key_at (context, count);
  if (!is_first)
    command = find_command (context, 1, &count);
  if (context->needs_more)
    return FALSE;
  if (is_first)
    obey_first (stage, window, command, count);
  else if (command && !(command->traits & OPENS))
    close_word (stage, window->words[0], command, count);
  else
    rlx_rule_pass (stage, 1);
  return TRUE;
}

gboolean
rlx_spoken_marks_rule (RlxRuleStage *stage, const RlxWordWindow *window)
{
  const RlxRun *first = window->words[0];
  if (first->flags & RLX_RUN_FOREIGN || first->language == RLX_LANGUAGE_OTHER) {
    rlx_rule_pass (stage, 1);
    return TRUE;
  }
  Context context = { stage, window, .grammar = &grammars[first->language] };
  gboolean is_decided = decide (stage, &context);
  for (gsize i = 0; i < G_N_ELEMENTS (context.keys); i++)
    g_free (context.keys[i]);
  return is_decided;
}
