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

#define GROUP 4

/* Products of bytes take one side unsigned. Without VNNI that is the weights. */
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define INPUT_OFFSET 128
typedef guint8 Quantized;
#else
#define SUMS_SATURATE
#define INPUT_OFFSET 0
typedef gint8 Quantized;
#endif

typedef float Floats __attribute__ ((vector_size (4 * LANES)));
typedef gint32 Sums __attribute__ ((vector_size (4 * LANES)));
typedef guint32 Words __attribute__ ((vector_size (4 * LANES)));
typedef guint16 Pairs __attribute__ ((vector_size (4 * LANES)));
typedef Integers Weights, Inputs;

#define max_floats(x, y) WIDE (max_ps) (y, x)
#define min_floats(x, y) WIDE (min_ps) (y, x)

INLINE Sums
max_sums (Sums x, Sums y)
{
  return (Sums) WIDE (max_epi32) ((Integers) x, (Integers) y);
}

INLINE void
store_bytes (Quantized *bytes, Sums x)
{
#if LANES == 16
  __m128i narrow = _mm512_cvtepi32_epi8 ((Integers) x);
#else
  __m128i pairs = _mm_packs_epi32 (_mm256_castsi256_si128 ((Integers) x),
                                   _mm256_extracti128_si256 ((Integers) x, 1));
  __m128i narrow = INPUT_OFFSET ? _mm_packus_epi16 (pairs, pairs) : _mm_packs_epi16 (pairs, pairs);
#endif
  memcpy (bytes, &narrow, LANES);
}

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
spread_inputs (const void *inputs)
{
  /* As a float, which takes only a load where the integer form takes a shuffle too. */
  Inputs spread;
  __asm__("vbroadcastss %1, %0" : "=v"(spread) : "m"(*(const Quantized (*)[GROUP]) inputs));
  return spread;
}

/* These are in assembly, as GCC otherwise copies or spills each sum around the instruction. */
#ifdef SUMS_SATURATE

/* Each 16 bits get the sum of two products, which saturates. */
INLINE Pairs
pair_products (Integers unsigned_bytes, Integers signed_bytes)
{
  return (Pairs) WIDE (maddubs_epi16) (unsigned_bytes, signed_bytes);
}

/* Adds to each 16-bit sum its two products. Their own sum saturates, and the addition wraps. */
INLINE Pairs
add_pair_products (Pairs sums, Integers unsigned_bytes, Integers signed_bytes)
{
  Integers products;
  __asm__("vpmaddubsw %2, %3, %1\n\tvpaddw %1, %0, %0"
          : "+v"(sums), "=&v"(products)
          : "v"(signed_bytes), "v"(unsigned_bytes));
  return sums;
}

/* Adds to each 32-bit sum its two signed 16-bit ones. */
INLINE Sums
add_pairs (Sums sums, Pairs pairs)
{
  __asm__("vpmaddwd %2, %1, %1\n\tvpaddd %1, %0, %0"
          : "+v"(sums), "+v"(pairs)
          : "vm"(WIDE (set1_epi16) (1)));
  return sums;
}

#else

INLINE Sums
add_products (Sums sums, Inputs inputs, Weights weights)
{
#ifdef __AVX512VNNI__
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
#else
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
#endif
  return sums;
}

#endif
