/* Text as a queue of runs: words, the white space between them, and the ends of units. */
#pragma once

#include "rlx.h"
#include "text/markup.h"
#include "text/word.h"

#define RLX_MILLISECOND G_GINT64_CONSTANT (1000000)
/* A line, sentence or window that grows past this goes on as another. */
#define RLX_MAX_LINE_BYTES (1 << 20)
#define RLX_NOTHING_HELD ((RlxHeld){ RLX_NO_TIME, G_MAXUINT64, RLX_NO_TIME })

/* As for rlx_job_advance (). */
typedef struct {
  gint64 now, heard;
} RlxMoment;

/* No time has passed, so nothing is due. */
#define RLX_NO_MOMENT ((RlxMoment){ RLX_NO_TIME, RLX_NO_TIME })

/* State files hold these values. */
typedef enum {
  RLX_RUN_WORD,
  RLX_RUN_SPACE,
  RLX_RUN_UNIT_END
} RlxRunKind;

typedef enum {
  RLX_RUN_IN_UNIT = 1 << 0,
  RLX_RUN_ALONE = 1 << 1, /* its unit's only word, so its times were measured, not shared out */
  RLX_RUN_ANNOTATION = 1 << 2, /* inside brackets that an earlier word opened */
  RLX_RUN_ENDS_TEXT = 1 << 3,
  RLX_RUN_IN_TERM = 1 << 4, /* the next word belongs to the same name */
  RLX_RUN_ENDS_SENTENCE = 1 << 5,
  RLX_RUN_UNMARKED = 1 << 6,    /* a spoken word that is final, with no mark */
  RLX_RUN_BOUNDARY = 1 << 7,    /* what follows is another text */
  RLX_RUN_SHOUTED = 1 << 8,     /* in text that has only capitals, so its own mean nothing */
  RLX_RUN_PARTIAL = 1 << 9,     /* a word so far, which will come again */
  RLX_RUN_OPEN_ENDED = 1 << 10, /* its unit had a start, but no duration */
  RLX_RUN_FOREIGN = 1 << 11,    /* in text of a language that the model does not know */
  RLX_RUN_KEPT = 1 << 12,       /* to be written as it came */
  RLX_RUN_SURE = 1 << 13,       /* the tagger has little doubt of its mark */
  RLX_RUN_SPELLED = 1 << 14,    /* its spelling is the user's */
  RLX_RUN_IN_FINISHED_UNIT =
      1 << 15,                   /* its unit has capitals, small letters and a sentence's end */
  RLX_RUN_BEFORE_MARK = 1 << 16, /* the input has a mark of its own a little further on */
  RLX_RUN_GOES_ON = 1 << 17,     /* its own dot or dots end no sentence here */
  RLX_RUN_REPEAT = 1 << 18,      /* white space that stands for lines which the last cue had too */
  RLX_RUN_DICTATED = 1 << 19,    /* its mark was spoken */
  RLX_RUN_LABEL = 1 << 20,       /* the end of a speaker's name, after which a sentence starts */
  RLX_RUN_OPENS_LINE = 1 << 21,  /* of a caption */
  RLX_RUN_PLACED = 1 << 22,      /* in a roll-up's lines */
} RlxRunFlags;

typedef struct {
  RlxWord word;
  RlxRunKind kind;
  RlxRunFlags flags;
  gint64 start, end; /* a unit's end has the unit's */
  gint64 arrival;    /* from which its deadlines count */
  guint64 source;
  guint shown; /* characters that are already out */

  /* What it is to get when it is written. */
  RlxLanguage language;
  RlxMark mark;
  RlxCase letter_case;
  char *spelling;   /* of its core */
  double cut_score; /* higher where a caption reads better if it ends after this */
  GVariant *styles; /* of type a(us): from which character on each holds; or NULL for none */

  /* For laying out lines. */
  guint width;
  double break_cost; /* of a line end before it */
} RlxRun;

void rlx_run_free (RlxRun *run);
void rlx_run_set_text (RlxRun *run, const char *text);
/* Gives a word that has no capital one. */
void rlx_run_capitalize (RlxRun *run);
/* Cuts a run at that byte, and returns the second part. */
RlxRun *rlx_run_split (RlxRun *run, gsize place);
/* Puts text into the run's, at that byte. */
void rlx_run_insert (RlxRun *run, gsize place, const char *text);
void rlx_runs_clear (GQueue *runs);

/* Running text's last word is not complete until white space or an end follows. */
typedef struct {
  GString *text;
  gint64 arrival;
  guint shown;
} RlxPartialWord;

void rlx_runs_add_text (GQueue *runs, RlxPartialWord *partial, const char *text, gint64 now);
void rlx_runs_end_word (GQueue *runs, RlxPartialWord *partial);
/* The unit's time is shared among its words by their lengths. A timed word arrives at its start, or
 * if as_one at the unit's; an untimed one now. */
void rlx_runs_add_unit (GQueue *runs, const RlxText *unit, gint64 now, gboolean as_one);

/* Gives each of a text's runs its styles. */
void rlx_runs_set_styles (GQueue *runs, const GArray *changes);
/* Writes what is not yet out of a run. */
void rlx_run_write (const RlxRun *run, RlxMarkupWriter *writer);
/* The first count runs, all words, with spaces or line ends between them. The text has their times,
 * and the first one's source. */
RlxText *rlx_runs_join (const GQueue *runs, guint count, gboolean as_markup);
void rlx_runs_drop (GQueue *runs, guint count);
/* Moves what lies later than a time back to it. */
void rlx_runs_clamp (GQueue *runs, gint64 time, gboolean is_timed);

#define RLX_RUNS_TYPE "a(syuxxxusd)"
GVariant *rlx_runs_save (const GQueue *runs);
/* Untimed runs arrive now. */
void rlx_runs_load (GQueue *runs, GVariant *saved, gint64 now);

RlxText *rlx_text_new (const char *text, gint64 start, gint64 end, guint64 source);
void rlx_texts_clear (GQueue *texts);
/* Of type a(sxx). Loading appends. */
GVariant *rlx_texts_save (const GQueue *texts);
void rlx_texts_load (GQueue *texts, GVariant *saved);

/* Lowers each field to the given one's, where there is one. */
void rlx_held_include (RlxHeld *held, gint64 start, guint64 source, gint64 deadline);
