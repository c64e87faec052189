/* AVX2 or AVX-512, with or without VNNI. */
#pragma once

#include <immintrin.h>
#include <string.h>

#define IS_SIMD TRUE
#define TILE_ROWS 6

#ifdef __AVX512F__
#define LANES 16
#define TILE_VECTORS 4
#define WIDE(name) _mm512_##name
typedef __m512i Integers;
typedef __m256i HalfWide;
#else
#define LANES 8
#define TILE_VECTORS 2
#define WIDE(name) _mm256_##name
typedef __m256i Integers;
typedef __m128i HalfWide;
#endif

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
/* VNNI takes one side unsigned. */
#define GROUP 4
#define INPUT_OFFSET 128
typedef guint8 Quantized;
#else
/* The instruction for bytes saturates, so pairs are multiplied in 16 bits. */
#define GROUP 2
#define INPUT_OFFSET 0
typedef gint16 Quantized;
#endif

typedef float Floats __attribute__ ((vector_size (4 * LANES)));
typedef gint32 Sums __attribute__ ((vector_size (4 * LANES)));
typedef Integers Weights, Inputs;

INLINE HalfWide
load_half_wide (const void *bytes)
{
  HalfWide loaded;
  memcpy (&loaded, bytes, sizeof loaded);
  return loaded;
}

INLINE Floats
load_halves (const guint16 *halves)
{
  return WIDE (cvtph_ps) (load_half_wide (halves));
}

INLINE Weights
load_weights (const gint8 *weights)
{
  Weights loaded;
  if (GROUP == 2)
    return WIDE (cvtepi8_epi16) (load_half_wide (weights));
  memcpy (&loaded, weights, sizeof loaded);
  return loaded;
}

INLINE Sums
load_codes (const guint8 *codes)
{
  const __m128i *place = (const void *) codes;
  return (Sums) WIDE (cvtepu8_epi32) (LANES == 16 ? _mm_loadu_si128 (place)
                                                  : _mm_loadl_epi64 (place));
}

INLINE Inputs
spread_inputs (const Quantized *inputs)
{
  /* As a float, which takes only a load where the integer form takes a shuffle too. */
  Inputs spread;
  __asm__("vbroadcastss %1, %0" : "=v"(spread) : "m"(*(const Quantized (*)[GROUP]) inputs));
  return spread;
}

/* In assembly, as GCC otherwise copies or spills each sum around the instruction. */
INLINE Sums
add_products (Sums sums, Inputs inputs, Weights weights)
{
#if defined(__AVX512VNNI__)
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
#elif defined(__AVXVNNI__)
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
#else
  Integers products;
  __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
          : "+v"(sums), "=&v"(products)
          : "v"(inputs), "v"(weights));
#endif
  return sums;
}
