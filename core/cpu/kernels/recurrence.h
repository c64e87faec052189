/* One token of RWKV-7's recurrence. */
#pragma once

#include "cpu/kernels/rows.h"

#define STRIP_VECTORS 4

typedef struct {
  float kept[RLX_MAX_RWKV7_HEAD], erase[RLX_MAX_RWKV7_HEAD], removed[RLX_MAX_RWKV7_HEAD];
  float written[RLX_MAX_RWKV7_HEAD], value[RLX_MAX_RWKV7_HEAD], read[RLX_MAX_RWKV7_HEAD];
  const float *receptance;
  float inverse_square; /* 1 / |erase|^2, as the update uses that direction twice */
} Channels;

/* Values are independent, so a strip of them goes through all keys in registers. */
INLINE void
advance_strip (Channels *channels, float *state, gsize size, gsize first, gsize vectors,
               gsize lanes)
{
  Floats erased[STRIP_VECTORS], values[STRIP_VECTORS], reads[STRIP_VECTORS];
  UNROLLED (v, vectors) {
    erased[v] = reads[v] = (Floats){ 0 };
    values[v] = load_some (channels->value + first + v * LANES, lanes);
  }
  for (gsize key = 0; key < size; key++)
    UNROLLED (v, vectors)
      erased[v] += load_some (state + key * size + first + v * LANES, lanes) * channels->erase[key];
  UNROLLED (v, vectors)
    erased[v] *= channels->inverse_square;

  for (gsize key = 0; key < size; key++) {
    float kept = channels->kept[key], removed = channels->removed[key],
          written = channels->written[key], receptance = channels->receptance[key];
    UNROLLED (v, vectors) {
      float *place = state + key * size + first + v * LANES;
      Floats cells = load_some (place, lanes) * kept + values[v] * written - erased[v] * removed;
      memcpy (place, &cells, lanes * sizeof (float));
      reads[v] += cells * receptance;
    }
  }
  UNROLLED (v, vectors) {
    Floats read = reads[v];
    memcpy (channels->read + first + v * LANES, &read, lanes * sizeof (float));
  }
}

static void
advance_rwkv7 (const RlxRwkv7 *rwkv, gsize column, const RlxRwkv7Token *shared, float *state)
{
  const RlxRwkv7Token token = *shared;
  const float *erase_scale = rwkv->erase_scale + column, *rate_mix = rwkv->rate_mix + column,
              *bonus_scale = rwkv->bonus + column;
  gsize size = rwkv->head_size, first = 0;
  Channels channels;
  float square = 0, bonus = 0;
#pragma omp simd reduction(+ : square, bonus)
  for (gsize i = 0; i < size; i++) {
    channels.kept[i] = bounded_exponential (-0.60653066F * token.decay[i]);
    channels.erase[i] = token.key[i] * erase_scale[i];
    channels.removed[i] = channels.erase[i] * token.rate[i];
    channels.written[i] = token.key[i] * (1 + (token.rate[i] - 1) * rate_mix[i]);
    channels.value[i] = token.value[i];
    square += channels.erase[i] * channels.erase[i];
    bonus += token.receptance[i] * channels.written[i] * bonus_scale[i];
  }
  if (token.first_value)
    EACH (i, size)
      channels.value[i] += (token.first_value[i] - token.value[i]) * token.value_gate[i];
  channels.receptance = token.receptance;
  channels.inverse_square = 1 / MAX (square, 1e-24F);

  for (; first + (gsize) STRIP_VECTORS * LANES <= size; first += (gsize) STRIP_VECTORS * LANES)
    advance_strip (&channels, state, size, first, STRIP_VECTORS, LANES);
  for (; first < size; first += 4)
    advance_strip (&channels, state, size, first, 1, 4);

  RlxNorm norm = { .weight = rwkv->norm.weight + column,
                   .bias = rwkv->norm.bias + column,
                   .epsilon = rwkv->norm.epsilon };
  normalize (&norm, channels.read, token.y, size);
  EACH (i, size)
    token.y[i] = (token.y[i] + bonus * channels.value[i]) * token.gate[i];
}
