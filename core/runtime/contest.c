#include "runtime/contest.h"

#include <math.h>

#include "runtime/device.h"

/* Timings are noisy, so what would run without tuning is beaten only by less than this share of its
 * time. */
#define CLEAR_LEAD 0.95
/* Runs within this factor of the best are timed again, so many times. */
#define CLOSE 1.5
#define REMATCHES 2
/* A GPU that takes so many times as long as the CPU, on a step that is too long for that to be its
 * overhead, will win nothing. */
#define HOPELESS 8
#define HOPELESS_MS 50
/* Another sample may need more shaders compiled, or more arithmetic. */
#define GPU_MARGIN 2

typedef struct {
  char *id;
  gboolean is_usual;    /* whether "auto" takes it without tuning */
  gboolean is_hopeless; /* its other runs then wait until all else is done */
  guint variant_count;
  RlxVariant variants[RLX_MOST_VARIANTS];
  RlxRunner *runners[RLX_MOST_VARIANTS]; /* NULL where it did not start */
  GError *faults[RLX_MOST_VARIANTS];
  double pace; /* the most microseconds that a run has taken, for a sample of the usual size */
} Device;

typedef struct {
  RlxEntrant entrant;
  Device *device;
  RlxRunner *runner;
  guint round; /* 0 for a device's usual choice, and higher for less likely winners */
} Run;

struct RlxContest {
  GPtrArray *devices; /* the CPU first */
  GPtrArray *runs;
};

static void
free_device (gpointer data)
{
  Device *device = data;
  for (guint i = 0; i < device->variant_count; i++) {
    g_clear_pointer (&device->runners[i], rlx_runner_free);
    g_clear_error (&device->faults[i]);
  }
  g_free (device->id);
  g_free (device);
}

static void
free_run (gpointer data)
{
  g_clear_error (&((Run *) data)->entrant.fault);
  g_free (data);
}

static Device *
start_device (RlxVkInstance *instance, guint gpu, RlxFeatures allowed, gboolean is_usual)
{
  Device *device = g_new0 (Device, 1);
  device->id = rlx_device_id (instance, gpu);
  device->is_usual = is_usual;
  device->variant_count = rlx_list_variants (instance, gpu, allowed, device->variants);
  for (guint i = 0; i < device->variant_count; i++) {
    RlxBackend *backend = rlx_variant_start (&device->variants[i], 0, &device->faults[i]);
    device->runners[i] = backend ? rlx_runner_new (backend) : NULL;
  }
  return device;
}

/* Software never wins, and of equal GPUs "auto" takes the first. */
static gboolean
may_win (const RlxVkInstance *instance, guint index)
{
  RlxGpuInfo gpu = rlx_vk_gpu_info (instance, index, 0);
  for (guint i = 0; i < index; i++)
    if (g_str_equal (rlx_vk_gpu_info (instance, i, 0).driver, gpu.driver))
      return FALSE;
  return gpu.rank > 0;
}

RlxContest *
rlx_contest_new (RlxVkInstance *instance, RlxFeatures allowed)
{
  RlxContest *contest = g_new (RlxContest, 1);
  *contest = (RlxContest){ g_ptr_array_new_with_free_func (free_device),
                           g_ptr_array_new_with_free_func (free_run) };
  guint usual = G_MAXUINT;
  gboolean prefers_gpu = rlx_device_guess_gpu (instance, &usual);
  g_ptr_array_add (contest->devices, start_device (NULL, 0, allowed, !prefers_gpu));
  for (guint i = 0; instance && i < rlx_vk_gpu_count (instance); i++)
    if (may_win (instance, i))
      g_ptr_array_add (contest->devices, start_device (instance, i, allowed, i == usual));
  return contest;
}

void
rlx_contest_free (RlxContest *contest)
{
  g_ptr_array_unref (contest->runs);
  g_ptr_array_unref (contest->devices);
  g_free (contest);
}

/* The usual one, and then any other that "auto" takes for this model on some device. So tuning
 * costs no accuracy that "auto" does not already give up. */
static guint
list_formats (const RlxSample *sample, const RlxRunner *runner, const RlxFormat *formats[2])
{
  if (sample->packed || !runner) {
    formats[0] = sample->packed ? sample->packed : RLX_F16;
    return 1;
  }
  formats[0] = rlx_runner_format (runner, RLX_PRECISION_AUTO, sample->suits_int8);
  formats[1] =
      formats[0] == RLX_INT8 ? rlx_runner_format (runner, RLX_PRECISION_AUTO, FALSE) : RLX_INT8;
  return sample->suits_int8 ? 2 : 1;
}

static void
enter_variant (RlxContest *contest, RlxSample *sample, Device *device, guint variant)
{
  const RlxFormat *formats[2] = { NULL };
  guint count = list_formats (sample, device->runners[variant], formats);
  for (guint i = 0; i < count; i++) {
    Run run = { .entrant = { .sample = sample,
                             .device = device->id,
                             .kernels = device->variants[variant].name,
                             .format = formats[i] },
                .device = device,
                .runner = device->runners[variant],
                .round = variant + i * RLX_MOST_VARIANTS };
    if (!run.runner)
      run.entrant.fault = g_error_copy (device->faults[variant]);
    g_ptr_array_add (contest->runs, g_memdup2 (&run, sizeof run));
  }
}

void
rlx_contest_enter (RlxContest *contest, RlxSample *sample)
{
  for (guint i = 0; i < contest->devices->len; i++) {
    Device *device = contest->devices->pdata[i];
    for (guint variant = 0; variant < device->variant_count; variant++)
      enter_variant (contest, sample, device, variant);
  }
}

/* A smaller sample is no quicker, as compiling shaders and timing take their time anyway. */
static double
size_of (const RlxSample *sample)
{
  return MAX (1, (double) sample->weights / RLX_SAMPLE_WEIGHTS);
}

/* A run cannot be stopped part way, so one that would end late is not started. No device is taken
 * to be quicker than the CPU. */
static gboolean
has_time (const Run *run, const Device *cpu, gint64 deadline)
{
  double pace = run->device == cpu ? cpu->pace : GPU_MARGIN * MAX (run->device->pace, cpu->pace);
  double expected = pace * size_of (run->entrant.sample);
  return expected < (double) (deadline - g_get_monotonic_time ());
}

static void
note_pace (Device *device, const RlxSample *sample, gint64 start)
{
  double pace = (double) (g_get_monotonic_time () - start) / size_of (sample);
  device->pace = MAX (device->pace, pace);
}

/* Other work only ever adds time, so the least that a step has taken is kept. */
static void
time_entrant (Run *run, gint64 deadline)
{
  RlxEntrant *entrant = &run->entrant;
  double ms[RLX_SAMPLE_SHAPES] = { 0 };
  g_autoptr (GError) fault = NULL;
  if (rlx_sample_time (entrant->sample, run->runner, entrant->format, deadline, ms, &fault)) {
    for (guint i = 0; i < RLX_SAMPLE_SHAPES; i++)
      entrant->ms[i] = entrant->is_timed ? MIN (entrant->ms[i], ms[i]) : ms[i];
    entrant->is_timed = TRUE;
  } else if (!g_error_matches (fault, RLX_ERROR, RLX_ERROR_CANCELLED)) {
    entrant->is_timed = FALSE;
    entrant->fault = g_steal_pointer (&fault);
  }
}

static void
take_turn (const RlxContest *contest, Run *run, gint64 deadline)
{
  Device *cpu = contest->devices->pdata[0];
  RlxSample *sample = run->entrant.sample;
  if (run->entrant.fault || !has_time (run, cpu, deadline))
    return;
  gint64 start = g_get_monotonic_time ();
  if (!rlx_sample_run_reference (sample, cpu->runners[0], &run->entrant.fault))
    return;
  note_pace (cpu, sample, start);

  if (!has_time (run, cpu, deadline))
    return;
  start = g_get_monotonic_time ();
  time_entrant (run, deadline);
  note_pace (run->device, sample, start);
}

/* The geometric mean, so that a live step counts as much as a long one. */
static double
score_of (const RlxEntrant *entrant, gboolean is_usual)
{
  double product = 1;
  guint count = 0;
  for (; count < RLX_SAMPLE_SHAPES && entrant->sample->shapes[count].name; count++)
    product *= entrant->ms[count];
  return pow (product, 1.0 / count) * (is_usual ? CLEAR_LEAD : 1);
}

/* Whether its place may be due to noise: it is close to the best of the others, or it is the usual
 * choice and has lost. */
static gboolean
needs_rematch (const RlxContest *contest, const Run *run)
{
  double rival = INFINITY;
  for (guint i = 0; i < contest->runs->len; i++) {
    const Run *other = contest->runs->pdata[i];
    if (other != run && other->entrant.sample == run->entrant.sample && other->entrant.is_timed)
      rival = MIN (rival, score_of (&other->entrant, FALSE));
  }
  double share = score_of (&run->entrant, FALSE) / rival;
  gboolean is_usual = run->round == 0 && run->device->is_usual;
  return share > 1 / CLOSE && (share < CLOSE || is_usual);
}

/* Compares it with the sample's first run, which is the CPU's usual one. */
static gboolean
is_hopeless (const RlxContest *contest, const Run *run)
{
  const RlxEntrant *gpu = &run->entrant, *cpu = NULL;
  for (guint i = 0; !cpu; i++)
    if (((const Run *) contest->runs->pdata[i])->entrant.sample == gpu->sample)
      cpu = &((const Run *) contest->runs->pdata[i])->entrant;
  guint longest = gpu->sample->shapes[1].name ? 1 : 0;
  return gpu->is_timed && cpu->is_timed
         && gpu->ms[longest] > MAX (HOPELESS * cpu->ms[longest], HOPELESS_MS);
}

/* Gives a turn to each run that has had none, on the hopeless devices or on the others. */
static void
hold_rounds (RlxContest *contest, gboolean of_hopeless, gint64 deadline)
{
  for (guint round = 0; round < 2 * RLX_MOST_VARIANTS; round++)
    for (guint i = 0; i < contest->runs->len; i++) {
      Run *run = contest->runs->pdata[i];
      if (run->round != round || run->entrant.is_timed || run->device->is_hopeless != of_hopeless)
        continue;
      take_turn (contest, run, deadline);
      run->device->is_hopeless |= round == 0 && is_hopeless (contest, run);
    }
}

void
rlx_contest_run (RlxContest *contest, gint64 deadline)
{
  hold_rounds (contest, FALSE, deadline);
  for (guint rematch = 0; rematch < REMATCHES; rematch++)
    for (guint i = 0; i < contest->runs->len; i++) {
      Run *run = contest->runs->pdata[i];
      if (run->entrant.is_timed && !run->device->is_hopeless && needs_rematch (contest, run))
        take_turn (contest, run, deadline);
    }
  hold_rounds (contest, TRUE, deadline);
}

GPtrArray *
rlx_contest_entrants (const RlxContest *contest, const RlxSample *sample)
{
  GPtrArray *entrants = g_ptr_array_new ();
  for (guint i = 0; i < contest->runs->len; i++) {
    Run *run = contest->runs->pdata[i];
    if (run->entrant.sample == sample)
      g_ptr_array_add (entrants, &run->entrant);
  }
  return entrants;
}

/* Returns whether the device's usual choice had its turn, or needs none. */
static gboolean
find_best (const RlxContest *contest, const RlxSample *sample, const Device *device,
           RlxEntrant **best)
{
  double least = INFINITY;
  for (guint i = 0; i < contest->runs->len; i++) {
    Run *run = contest->runs->pdata[i];
    RlxEntrant *entrant = &run->entrant;
    if (entrant->sample != sample || run->device != device)
      continue;
    if (run->round == 0 && !entrant->is_timed && !entrant->fault)
      return device->is_hopeless;
    if (entrant->is_timed && score_of (entrant, run->round == 0) < least) {
      least = score_of (entrant, run->round == 0);
      *best = entrant;
    }
  }
  return TRUE;
}

GPtrArray *
rlx_contest_winners (const RlxContest *contest, const RlxSample *sample)
{
  g_autoptr (GPtrArray) winners = g_ptr_array_new ();
  double least = INFINITY;
  for (guint i = 0; i < contest->devices->len; i++) {
    const Device *device = contest->devices->pdata[i];
    RlxEntrant *best = NULL;
    if (!find_best (contest, sample, device, &best))
      return g_ptr_array_new ();
    if (!best)
      continue;
    double score = score_of (best, device->is_usual);
    g_ptr_array_insert (winners, score < least ? 0 : -1, best);
    least = MIN (least, score);
  }
  return g_steal_pointer (&winners);
}
