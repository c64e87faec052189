/* What the C tests share. */
#pragma once

#include <glib.h>

#define ADD_TEST(function) g_test_add_func ("/" #function, function)

/* A skip that .ci/run accepts, unlike a plain g_test_skip (). */
#define RULE_OUT_FOR_HARDWARE(reason) g_test_skip ("[HARDWARE] " reason)

/* One element of an array, at random. */
#define PICK(random, choices) ((choices)[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))])
