/* Builds the tree of an object that the splitter has found, and so has held to its limits. */
#pragma once

#include "files/json.h"

/* Also takes what recognisers write by mistake: a decimal comma, NaN and Infinity. If it returns
 * NULL, the place is near the fault. */
cJSON *rlx_tree_parse (const char *text, gsize length, gsize *wrong_place);
/* The tree of a broken object, up to the last object or array in it that ends before the fault;
 * or NULL. */
cJSON *rlx_tree_salvage (const char *text, gsize length);
