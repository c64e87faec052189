#include "times.h"

#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t"
/* So many hours still fit a job's times, which are nanoseconds. */
#define MOST_DIGITS 6

typedef struct {
  gint64 fields[3]; /* such as minutes and seconds */
  guint count;
  gint64 milliseconds;
  gboolean has_fraction;
} Clock;

/* Returns where the fraction ends. It is a decimal one, so ",5" is 500 ms. */
static const char *
scan_fraction (const char *at, Clock *clock)
{
  if (!*at || !strchr (",.:", *at))
    return at;
  gsize digits = strspn (at + 1, DIGITS);
  /* Two digits after a colon count frames, at a rate that the file does not give. */
  if (!digits || (*at == ':' && digits != 3))
    return at;
  for (gsize i = 1; i <= 3; i++)
    clock->milliseconds = 10 * clock->milliseconds + (i <= digits ? at[i] - '0' : 0);
  clock->has_fraction = TRUE;
  return at + 1 + digits;
}

/* Returns where the time ends, or NULL if there is none. */
static const char *
scan_clock (const char *at, Clock *clock)
{
  *clock = (Clock){ 0 };
  for (;;) {
    gsize digits = strspn (at, DIGITS);
    if (!digits || digits > MOST_DIGITS)
      return NULL;
    clock->fields[clock->count++] = g_ascii_strtoll (at, NULL, 10);
    at += digits;
    if (*at != ':' || clock->count == G_N_ELEMENTS (clock->fields))
      break;
    /* Machine translation puts a space after each colon. */
    at += at[1] == ' ' ? 2 : 1;
  }
  return clock->count > 1 ? scan_fraction (at, clock) : NULL;
}

/* Returns where the next time starts, or NULL. Word processors make a dash of the two hyphens. */
static const char *
scan_arrow (const char *at)
{
  at += strspn (at, SPACES);
  const char *head = at;
  while (*head == ' ' || g_unichar_type (g_utf8_get_char (head)) == G_UNICODE_DASH_PUNCTUATION)
    head = g_utf8_next_char (head);
  return head > at && *head == '>' ? head + 1 + strspn (head + 1, SPACES) : NULL;
}

/* Returns -1 if a field is out of range. */
static gint64
milliseconds_of (const Clock *clock)
{
  gint64 seconds = clock->fields[0];
  for (guint i = 1; i < clock->count; i++) {
    if (clock->fields[i] > 59)
      return -1;
    seconds = 60 * seconds + clock->fields[i];
  }
  return 1000 * seconds + clock->milliseconds;
}

const char *
rlx_times_parse (const char *line, RlxTimes *times)
{
  Clock start, end;
  const char *at = scan_clock (line, &start);
  if (!at || (*at && strchr (",.:", *at)))
    return "the start is not a time";
  at = scan_arrow (at);
  if (!at)
    return "no \"-->\" follows the start";
  at = scan_clock (at, &end);
  if (!at || (*at && !strchr (SPACES, *at)))
    return "the end is not a time";

  *times = (RlxTimes){ milliseconds_of (&start), milliseconds_of (&end), at + strspn (at, SPACES) };
  if (times->start < 0 || times->end < 0)
    return "minutes and seconds go up to 59";
  return NULL;
}

gboolean
rlx_line_is_times (const char *line, gboolean heads_block)
{
  Clock clock;
  const char *end = scan_clock (line, &clock);
  gboolean is_exact = end && (clock.has_fraction || clock.count == 3);
  gboolean has_arrow = end && scan_arrow (end);
  if (heads_block)
    return has_arrow || (end && clock.has_fraction) || strstr (line, "-->");
  return is_exact && (has_arrow || strstr (line, "-->"));
}

static void
write_time (gint64 time, RlxSubtitleFormat format, GString *text)
{
  g_string_append_printf (text, "%02d:%02d:%02d%c%03d", (int) (time / 3600000),
                          (int) (time / 60000 % 60), (int) (time / 1000 % 60),
                          format == RLX_SUBTITLES_SRT ? ',' : '.', (int) (time % 1000));
}

void
rlx_times_write (const RlxCue *cue, RlxSubtitleFormat format, GString *text)
{
  write_time (cue->start, format, text);
  g_string_append (text, " --> ");
  write_time (cue->end, format, text);
}
