/* Preloaded ahead of Mesa 25's no-op V3D shim, which poses as a Raspberry Pi 4 and predates some of
 * what the Vulkan driver asks of the kernel. The numbers are from Linux's drm.h and v3d_drm.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>

/* The type and number of a request, without its size and direction. */
#define REQUEST_MASK 0xffffU
#define SUBMIT_CL 0x6440U
#define GET_PARAM 0x6444U
#define SUBMIT_CSD 0x6447U
#define SYNCOBJ_CREATE 0x64bfU
#define SYNCOBJ_WAIT 0x64c3U
#define SYNCOBJ_RESET 0x64c4U

enum {
  PARAM_CORE_IDENT0 = 4, /* has the major version in its top byte */
  PARAM_CORE_IDENT1,     /* and this the minor one in its lowest 4 bits */
  PARAM_SUPPORTS_TFU = 7,
  PARAM_SUPPORTS_CPU_QUEUE = 12,
};

#define MAJOR_VERSION 7U
#define MINOR_VERSION 1U

typedef struct {
  uint32_t name, padding;
  uint64_t value;
} Parameter;

typedef struct {
  uint64_t header[2], waits, signals;
  uint32_t wait_count, signal_count;
} MultiSync;

typedef struct {
  uint32_t job[16];
  const MultiSync *sync;
} Submit;

typedef struct {
  uint32_t handle, is_signalled;
} NewSync;

/* Mesa's shim ends every wait at once, while the driver's thread is still reading the commands. To
 * free them then crashes it. Only one fence is ever awaited, just after it is made or reset. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool is_pending;

static void
set_pending (bool pending)
{
  pthread_mutex_lock (&lock);
  is_pending = pending;
  pthread_cond_broadcast (&changed);
  pthread_mutex_unlock (&lock);
}

static void
wait_for_fence (void)
{
  pthread_mutex_lock (&lock);
  while (is_pending)
    pthread_cond_wait (&changed, &lock);
  pthread_mutex_unlock (&lock);
}

/* Every job signals one object of the driver's own. */
static bool
signals_fence (const Submit *submit)
{
  return submit->sync && submit->sync->signal_count > 1;
}

static int
pass_on (int file, unsigned long request, void *argument)
{
  int (*next) (int, unsigned long, ...) = dlsym (RTLD_NEXT, "ioctl");
  return next (file, request, argument);
}

static int
get_parameter (int file, unsigned long request, Parameter *parameter)
{
  if (parameter->name >= PARAM_SUPPORTS_TFU) {
    parameter->value = parameter->name <= PARAM_SUPPORTS_CPU_QUEUE;
    return 0;
  }
  int result = pass_on (file, request, parameter);
  if (parameter->name == PARAM_CORE_IDENT0)
    parameter->value = (parameter->value & 0xffffffU) | MAJOR_VERSION << 24;
  if (parameter->name == PARAM_CORE_IDENT1)
    parameter->value = (parameter->value & 0xfffffff0U) | MINOR_VERSION;
  return result;
}

int
ioctl (int fd, unsigned long request, ...)
{
  va_list arguments;
  va_start (arguments, request);
  void *argument = va_arg (arguments, void *);
  va_end (arguments);
  switch (request & REQUEST_MASK) {
  case GET_PARAM:
    return get_parameter (fd, request, argument);
  case SUBMIT_CSD:
    return 0;
  case SUBMIT_CL:
    if (signals_fence (argument))
      set_pending (false);
    return 0;
  case SYNCOBJ_CREATE:
    if (!((const NewSync *) argument)->is_signalled)
      set_pending (true);
    return pass_on (fd, request, argument);
  case SYNCOBJ_RESET:
    set_pending (true);
    return 0;
  case SYNCOBJ_WAIT:
    wait_for_fence ();
    return 0;
  default:
    return pass_on (fd, request, argument);
  }
}
