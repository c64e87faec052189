/* How a sequence's rows become one vector. */
#pragma once

typedef enum {
  RLX_POOL_MEAN,
  RLX_POOL_FIRST,
  RLX_POOL_LAST,
} RlxPooling;
