/* Subsequence dynamic time warping, a frame at a time. Each of the example's frames meets one of
 * the stream's, at half to twice its speed, and a path may start anywhere. */
#include "jobs/match/template.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "jobs/match/similarity.h"

/* The cosine that scores 0.5 for an example of the usual length. docs/keywords.md has the method.
 */
#define LIMIT 0.36
#define USUAL_FRAMES 35.0
#define LEAST_FRAMES 8
#define MOST_FRAMES 50
/* The examples of one word do not all end on the same frame, so a fit lasts for this many. */
#define RECENT 3

typedef struct {
  float costs[2]; /* of the example's halves */
  gint64 start;
} Path;

struct RlxTemplate {
  guint count, width;
  double limit;
  float *rows;
  Path *columns[3]; /* the best path to each row: for this frame, the last, and the one before */
  Path ends[RECENT];
};

static const Path no_path = { { INFINITY, INFINITY }, 0 };

void
rlx_center_frames (float *rows, gsize count, gsize width)
{
  g_autofree float *mean = g_new0 (float, width);
  for (gsize row = 0; row < count; row++)
    for (gsize i = 0; i < width; i++)
      mean[i] += rows[row * width + i] / (float) count;
  for (gsize row = 0; row < count; row++) {
    for (gsize i = 0; i < width; i++)
      rows[row * width + i] -= mean[i];
    rlx_normalize_vector (rows + row * width, width);
  }
}

RlxTemplate *
rlx_template_new (const float *rows, guint count, guint width)
{
  RlxTemplate *template = g_new (RlxTemplate, 1);
  *template = (RlxTemplate){
    .count = count,
    .width = width,
    /* Chance fits a short word better. */
    .limit = LIMIT * pow (USUAL_FRAMES / CLAMP (count, LEAST_FRAMES, MOST_FRAMES), 0.25),
    .rows = g_memdup2 (rows, sizeof (float) * count * width),
  };
  for (gsize i = 0; i < G_N_ELEMENTS (template->columns); i++)
    template->columns[i] = g_new (Path, count);
  rlx_center_frames (template->rows, count, width);
  rlx_template_reset (template);
  return template;
}

void
rlx_template_free (RlxTemplate *template)
{
  for (gsize i = 0; i < G_N_ELEMENTS (template->columns); i++)
    g_free (template->columns[i]);
  g_free (template->rows);
  g_free (template);
}

void
rlx_template_reset (RlxTemplate *template)
{
  for (gsize i = 0; i < G_N_ELEMENTS (template->columns); i++)
    for (guint row = 0; row < template->count; row++)
      template->columns[i][row] = no_path;
  for (gsize i = 0; i < RECENT; i++)
    template->ends[i] = no_path;
}

static Path
cheaper (Path a, Path b)
{
  return a.costs[0] + a.costs[1] <= b.costs[0] + b.costs[1] ? a : b;
}

RlxFit
rlx_template_follow (RlxTemplate *template, const float *frame, gint64 number)
{
  Path *now = template->columns[2], *last = template->columns[0], *earlier = template->columns[1];
  const Path fresh = { .start = number };
  gsize middle = (template->count + 1) / 2;
  Path shared = no_path; /* on which the row before meets this frame too */
  for (gsize row = 0; row < template->count; row++) {
    /* The cube makes one sound that does not fit count for more than many that nearly do. */
    float distance = 1 - rlx_dot (template->rows + row * template->width, frame, template->width),
          cost = distance * distance * distance;
    now[row] = row ? cheaper (cheaper (last[row - 1], earlier[row - 1]), shared) : fresh;
    now[row].costs[row >= middle] += cost;
    shared = row ? last[row - 1] : fresh;
    shared.costs[row >= middle] += cost;
  }
  memcpy (template->columns, (Path *[]){ now, last, earlier }, sizeof template->columns);

  Path best = template->ends[number % RECENT] = now[template->count - 1];
  for (gsize i = 0; i < RECENT; i++)
    best = cheaper (best, template->ends[i]);
  /* The worse half decides, or a word that only starts or ends like the example would fit. */
  double cosine = 1
                  - cbrt (fmax (best.costs[0] / (double) middle,
                                best.costs[1] / fmax ((double) (template->count - middle), 1)));
  return (RlxFit){ rlx_cosine_score (cosine, template->limit), best.start };
}
