#include "jobs/punctuate/numbers.h"

gboolean
rlx_is_number_word (G_GNUC_UNUSED RlxLanguage language, const char *key)
{
  return g_ascii_isdigit (*key);
}
