#include "jobs/punctuate/numbers/style.h"

#define NO_BREAK_SPACE "\u00a0"
#define NARROW_NO_BREAK_SPACE "\u202f"

static const RlxNumberStyle english = {
  .separator = ",",
  .least_separated = 1000,
  .space = "",
  .sign_leads = TRUE,
  .percent = "percent per+cent",
  .per = "per",
  .cents = "cents cent pence",
  .with = "and",
  .measures = "cents pence degrees basis+points percentage+points kilograms kilos grams "
              "milligrams kilometers kilometres centimeters centimetres millimeters millimetres "
              "kilobytes megabytes gigabytes terabytes volts watts kilowatts megawatts gigawatts "
              "megahertz gigahertz",
  .labels = "page slide chapter section paragraph article version phase tier stage grade room "
            "gate platform channel route episode season extension star press dial minus",
  .hours = "",
  .counted = "seconds minutes hours days weeks months years times people feet miles cents bucks "
             "degrees basis",
  .vague = "few several couple many some half",
  .idioms = "thanks apologies pardons",
  .dating = "in since year fiscal during early late mid spring summer fall autumn winter",
  .to = "to or through out+of",
  .between = "between",
  .pointing = "no the this that which any each every some a another last next other",
};

static const RlxNumberStyle german = {
  .separator = ".",
  .least_separated = 1000,
  .space = NO_BREAK_SPACE,
  .percent = "prozent",
  .per = "vom",
  .cents = "cent cents",
  .with = "und",
  .measures = "cent grad uhr prozentpunkte kilo kilogramm gramm kilometer zentimeter millimeter",
  .labels = "seite kapitel artikel absatz paragraph paragraf nummer version gleis zimmer minus",
  .hours = "uhr",
  .counted = "sekunden minuten stunden tage wochen monate jahre jahren mal leute menschen",
  .vague = "paar einige einigen einiger mehrere mehreren mehrerer viele vielen vieler etliche "
           "wenige wenigen",
  .idioms = "dank mal",
  .dating = "jahr jahre jahres seit",
  .to = "bis oder",
  .between = "zwischen",
  .pointing = "",
};

static const RlxNumberStyle spanish = {
  .separator = ".",
  .least_separated = 10000,
  .space = NO_BREAK_SPACE,
  .percent = "por+ciento por+cien porciento",
  .per = "por",
  .cents = "céntimos céntimo centimos centavos centavo",
  .with = "con y",
  .measures = "céntimos centavos grados kilos kilogramos gramos kilómetros centímetros milímetros",
  .labels = "página capítulo artículo apartado número versión",
  .hours = "",
  .counted = "segundos minutos horas días semanas meses años veces personas",
  .vague = "varios varias cuantos cuantas pocos pocas",
  .idioms = "gracias veces disculpas perdones y+una y+un",
  .dating = "año en desde",
  .to = "a al o",
  .between = "entre las",
  .pointing = "cada",
};

static const RlxNumberStyle french = {
  .separator = NARROW_NO_BREAK_SPACE,
  .least_separated = 1000,
  .space = NO_BREAK_SPACE,
  .percent = "pour+cent pour+cents pourcent pourcents",
  .per = "pour",
  .cents = "centimes centime cents",
  .with = "et",
  .measures = "centimes degrés kilos kilogrammes grammes kilomètres centimètres millimètres",
  .labels = "page chapitre article l'article paragraphe alinéa numéro version",
  .hours = "heures heure",
  .counted = "secondes minutes heures jours semaines mois ans années fois personnes",
  .vague = "quelques plusieurs",
  .idioms = "fois mercis merci excuses pardons et+un et+une",
  .dating = "en an l'an année l'année depuis",
  .to = "à au ou",
  .between = "entre",
  .pointing = "",
};

const RlxNumberStyle *
rlx_number_style (RlxLanguage language)
{
  static const RlxNumberStyle *const styles[] = { [RLX_LANGUAGE_EN] = &english,
                                                  [RLX_LANGUAGE_DE] = &german,
                                                  [RLX_LANGUAGE_ES] = &spanish,
                                                  [RLX_LANGUAGE_FR] = &french };
  return styles[language];
}
