/* Finds which builds of the kernels this processor can run. */
#include "cpu/kernels.h"

#define MOST_VARIANTS 6

extern const RlxKernels rlx_kernels_plain;

#if defined(__x86_64__)

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

extern const RlxKernels rlx_kernels_avx2, rlx_kernels_avx2_vnni, rlx_kernels_avx512,
    rlx_kernels_avx512_vnni, rlx_kernels_amx;

/* Linux lends the tiles' registers only to a process that asks. */
static gboolean
may_use_amx (void)
{
  enum {
    AMX_INT8_BIT = 25,
    REQUEST_PERMISSION = 0x1023,
    TILE_DATA = 18
  };
  guint eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count (7, 0, &eax, &ebx, &ecx, &edx) && edx >> AMX_INT8_BIT & 1
         && syscall (SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
}

static guint
list_simd (RlxFeatures allowed, const RlxKernels **list)
{
  guint eax = 0, ebx = 0, ecx = 0, edx = 0, count = 0;
  gboolean has_f16c = __get_cpuid (1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  gboolean has_avx2 = (allowed & RLX_FEATURE_AVX2) && has_f16c && __builtin_cpu_supports ("avx2")
                      && __builtin_cpu_supports ("fma");
  gboolean has_avx512 =
      has_avx2 && (allowed & RLX_FEATURE_AVX512) && __builtin_cpu_supports ("avx512bw")
      && __builtin_cpu_supports ("avx512vl") && __builtin_cpu_supports ("avx512dq");
  gboolean may_dot = (allowed & RLX_FEATURE_DOTPROD) != 0;
  gboolean has_vnni = has_avx512 && may_dot && __builtin_cpu_supports ("avx512vnni");
  if (has_vnni && (allowed & RLX_FEATURE_AMX) && may_use_amx ())
    list[count++] = &rlx_kernels_amx;
  if (has_vnni)
    list[count++] = &rlx_kernels_avx512_vnni;
  if (has_avx512)
    list[count++] = &rlx_kernels_avx512;
  if (has_avx2 && may_dot && __get_cpuid_count (7, 1, &eax, &ebx, &ecx, &edx)
      && (eax & bit_AVXVNNI))
    list[count++] = &rlx_kernels_avx2_vnni;
  if (has_avx2)
    list[count++] = &rlx_kernels_avx2;
  return count;
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

extern const RlxKernels rlx_kernels_neon, rlx_kernels_neon_dotprod, rlx_kernels_neon_f16,
    rlx_kernels_neon_i8mm;

/* NEON is always there, so only "all" turns it off. */
static guint
list_simd (RlxFeatures allowed, const RlxKernels **list)
{
  guint count = 0;
  gboolean has_dot = (allowed & RLX_FEATURE_DOTPROD) && (getauxval (AT_HWCAP) & HWCAP_ASIMDDP);
  gboolean has_f16 =
      has_dot && (allowed & RLX_FEATURE_F16) && (getauxval (AT_HWCAP) & HWCAP_ASIMDFHM);
  if (has_f16 && (allowed & RLX_FEATURE_I8MM) && (getauxval (AT_HWCAP2) & HWCAP2_I8MM))
    list[count++] = &rlx_kernels_neon_i8mm;
  if (has_f16)
    list[count++] = &rlx_kernels_neon_f16;
  if (has_dot)
    list[count++] = &rlx_kernels_neon_dotprod;
  if (allowed)
    list[count++] = &rlx_kernels_neon;
  return count;
}

#else

static guint
list_simd (G_GNUC_UNUSED RlxFeatures allowed, G_GNUC_UNUSED const RlxKernels **list)
{
  return 0;
}

#endif

const RlxKernels *
rlx_kernels_at (RlxFeatures allowed, guint index)
{
  const RlxKernels *list[MOST_VARIANTS] = { 0 };
  list[list_simd (allowed, list)] = &rlx_kernels_plain;
  return index < MOST_VARIANTS ? list[index] : NULL;
}
