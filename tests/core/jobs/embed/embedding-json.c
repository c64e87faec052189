#include <cJSON.h>
#include <math.h>

#include "rlx.h"
#include "support/testing.h"

#define COUNT 200000

static void
every_float_reads_back_the_same (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree float *values = g_new0 (float, COUNT);
  guint count = 1;
  for (int power = -8; power < 8; power++) {
    float edge = (float) pow (10, power);
    values[count++] = edge;
    values[count++] = -nextafterf (edge, 0);
    values[count++] = nextafterf (edge, INFINITY);
  }
  for (; count < COUNT; count++)
    values[count] = (float) ldexp (g_rand_double_range (random, -1, 1),
                                   count % 2 ? g_rand_int_range (random, -20, 16)
                                             : g_rand_int_range (random, -149, 127));

  g_autofree char *line =
      rlx_embedding_to_json (&(RlxEmbedding){ .values = values, .dimensions = COUNT }, -1, -1);
  cJSON *parsed = cJSON_Parse (line);
  count = 0;
  for (const cJSON *value = cJSON_GetObjectItem (parsed, "embedding")->child; value;
       value = value->next)
    g_assert_cmpfloat ((float) value->valuedouble, ==, values[count++]);
  g_assert_cmpuint (count, ==, COUNT);
  cJSON_Delete (parsed);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (every_float_reads_back_the_same);
  return g_test_run ();
}
