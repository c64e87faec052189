/* English times of day. */
#include "jobs/punctuate/numbers/amount.h"
#include "jobs/punctuate/numbers/readers.h"
#include "jobs/punctuate/numbers/style.h"

#define BEFORE_TIME "at until till before after"
#define AFTER_TIME                                                                                 \
  "in+the+morning in+the+afternoon in+the+evening at+night this+morning this+afternoon "           \
  "this+evening tonight tomorrow eastern central pacific a.m p.m"

/* Appends " AM", " PM" or " o'clock" if that is there, and returns how many tokens it has. With its
 * dots, "p.m." stays a word of its own. */
static guint
read_ending (RlxPhrase *phrase, guint at, GString *text)
{
  static const struct {
    const char *said, *written;
  } endings[] = { { "am a+m", " AM" },
                  { "pm p+m", " PM" },
                  { "o'clock oclock o+clock", " o'clock" } };
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++) {
    guint count = rlx_phrase_match (phrase, at, endings[i].said);
    if (!count)
      continue;
    /* "Which one am I". */
    if (!rlx_phrase_follows (phrase, BEFORE_TIME) && at == 1
        && rlx_phrase_match (phrase, 0, "one+am+i two+am+i"))
      return 0;
    if (text)
      g_string_append (text, endings[i].written);
    return count;
  }
  return 0;
}

static gboolean
is_named_as_time (RlxPhrase *phrase, guint at)
{
  return read_ending (phrase, at, NULL) || rlx_phrase_match (phrase, at, AFTER_TIME);
}

/* Whether the number that ends there is part of a longer one, or counts something. */
static gboolean
is_quantity (RlxPhrase *phrase, guint at)
{
  return rlx_phrase_gap (phrase, at) < RLX_GAP_LINE
         && (rlx_goes_on_as_amount (phrase, at) || rlx_is_counted (phrase, at)
             || rlx_is_attribute (phrase, at));
}

static RlxReading
write_time (RlxPhrase *phrase, guint64 hour, guint64 minutes, guint end, GString *text)
{
  g_string_append_printf (text, "%u:%02u", (guint) hour, (guint) minutes);
  return RLX_NUMERAL_UP_TO (end + read_ending (phrase, end, text));
}

/* "Half past three", "ten to eleven p m". "Ten to eleven" alone is more often a range. */
static RlxReading
read_minutes_first (RlxPhrase *phrase, GString *text)
{
  RlxCardinal minutes = { 15, rlx_phrase_match (phrase, 0, "quarter a+quarter") };
  gboolean is_quarter = minutes.end > 0;
  if (rlx_phrase_match (phrase, 0, "half"))
    minutes = (RlxCardinal){ 30, 1 };
  else if (!is_quarter)
    minutes = rlx_read_below_hundred (phrase, 0);
  if (!minutes.end || minutes.value > 30 || minutes.value % 5 != 0)
    return RLX_NO_READING;

  gboolean is_past = rlx_phrase_goes_on_with (phrase, minutes.end, "past") > 0;
  gboolean is_expected = rlx_phrase_follows (phrase, is_quarter ? BEFORE_TIME " it's" : "at it's");
  if (!is_past && (minutes.value == 30 || !(is_expected || is_quarter)))
    return RLX_NO_READING;
  if (!is_past && !rlx_phrase_goes_on_with (phrase, minutes.end, "to"))
    return RLX_NO_READING;
  RlxCardinal hour = rlx_read_below_hundred (phrase, minutes.end + 1);
  if (!hour.end || hour.value > 12 || is_quantity (phrase, hour.end))
    return RLX_NO_READING;
  if (is_past)
    return write_time (phrase, hour.value, minutes.value, hour.end, text);
  if (!(is_quarter && is_expected) && !is_named_as_time (phrase, hour.end))
    return RLX_NO_READING;
  return write_time (phrase, hour.value > 1 ? hour.value - 1 : 12, 60 - minutes.value, hour.end,
                     text);
}

/* With nothing to tell, "two thirty" is a time and "two fifty" is 250. */
static gboolean
is_time (RlxPhrase *phrase, RlxCardinal hour, RlxCardinal minutes)
{
  if (hour.value <= 12 && is_named_as_time (phrase, minutes.end))
    return TRUE;
  if (is_quantity (phrase, minutes.end))
    return FALSE;
  if (rlx_phrase_follows (phrase, BEFORE_TIME))
    return hour.value <= 12 || (hour.value < 19 && rlx_phrase_follows (phrase, "at"));
  const RlxNumberStyle *style = rlx_number_style (phrase->language);
  if (hour.value > 12 || rlx_phrase_follows (phrase, style->dating)
      || rlx_phrase_follows (phrase, style->labels) || rlx_phrase_follows (phrase, "flight number"))
    return FALSE;
  if (rlx_phrase_follows (phrase, "it's") || (hour.value >= 10 && minutes.value > 20))
    return minutes.value % 5 == 0;
  return minutes.value == 30 || minutes.value == 45 || (minutes.value == 15 && hour.value != 10);
}

RlxReading
rlx_read_time (RlxPhrase *phrase, GString *text)
{
  RlxReading reading = read_minutes_first (phrase, text);
  if (reading.end)
    return reading;
  RlxCardinal hour = rlx_read_below_hundred (phrase, 0);
  if (!hour.end || hour.value > 23)
    return RLX_NO_READING;
  if (hour.value <= 12
      && (read_ending (phrase, hour.end, NULL) || rlx_phrase_match (phrase, hour.end, "a.m p.m"))) {
    g_string_append_printf (text, "%u", (guint) hour.value);
    return RLX_NUMERAL_UP_TO (hour.end + read_ending (phrase, hour.end, text));
  }
  RlxCardinal minutes = rlx_read_two_digits (phrase, hour.end);
  if (!minutes.end || minutes.value > 59 || !is_time (phrase, hour, minutes))
    return RLX_NO_READING;
  return write_time (phrase, hour.value, minutes.value, minutes.end, text);
}
