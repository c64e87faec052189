/* The same noise for C and GLSL, so that a seed gives the same text on any device. */
#ifndef RLX_SHADERS_NOISE_H
#define RLX_SHADERS_NOISE_H

#ifdef VULKAN
#define RLX_FUNCTION
#define RLX_FLOAT(x) float (x)
#else
#include <glib.h>
#define RLX_FUNCTION static inline
#define RLX_FLOAT(x) ((float) (x))
#endif

/* MurmurHash3's finaliser. */
RLX_FUNCTION guint32
rlx_scramble (guint32 x)
{
  x = (x ^ x >> 16) * 0x85ebca6bU;
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
}

/* Even over the numbers between 0 and 1. */
RLX_FUNCTION float
rlx_noise (guint32 seed, guint32 index)
{
  return (RLX_FLOAT (rlx_scramble (rlx_scramble (seed) + 0x9e3779b9U * (index + 1)) >> 9) + 0.5F)
         / 8388608.0F;
}

#endif
