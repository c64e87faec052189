/* What rlx 0.1 saved after "good morning everyone can you hear me at the ba". */
#pragma once

#include <glib.h>

static inline GBytes *
read_first_state (void)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (RLX_FIRST_STATE, FALSE, NULL);
  return g_mapped_file_get_bytes (file);
}
