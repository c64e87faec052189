/* Makes a library find a processor with no AMX, and unless KEEPS_AVX512 with no AVX-512 or VNNI.
 *
 * onnx_peer.py replaces each CPUID in a copy of the library with UD2, which is as long, and loads
 * this first. The handler answers in the instruction's place. */
#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define AMX_IN_EDX 0x03400000U
#define AVX512_IN_EBX 0xdc230000U
#define AVX512_IN_ECX 0x00005842U
#define AVX512_IN_EDX 0x0080010cU

#ifndef KEEPS_AVX512
#define KEEPS_AVX512 0
#endif

static void
answer (int number, __attribute__ ((unused)) siginfo_t *info, void *context)
{
  greg_t *registers = ((ucontext_t *) context)->uc_mcontext.gregs;
  unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], eax = 0, ebx = 0, ecx = 0,
           edx = 0;
  if (memcmp ((const void *) registers[REG_RIP], "\x0f\x0b", 2) != 0) {
    signal (number, SIG_DFL);
    return;
  }
  /* Leaf 7's later subleaves have only newer extensions, AVX-VNNI among them. */
  if (leaf != 7 || subleaf == 0)
    __cpuid_count (leaf, subleaf, eax, ebx, ecx, edx);
  if (leaf == 7)
    edx &= ~AMX_IN_EDX;
  if (leaf == 7 && !KEEPS_AVX512) {
    ebx &= ~AVX512_IN_EBX;
    ecx &= ~AVX512_IN_ECX;
    edx &= ~AVX512_IN_EDX;
  }
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

__attribute__ ((constructor)) static void
install (void)
{
  sigaction (SIGILL, &(struct sigaction){ .sa_sigaction = answer, .sa_flags = SA_SIGINFO }, NULL);
}
