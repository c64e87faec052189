/* Spreads outliers before a row is rounded to int8.
 *
 * A row has one scale, so one large value leaves few levels for the others. Each block of 16 values
 * is therefore multiplied by Sylvester's Hadamard matrix over 4, whose entry (i, j) is negative if
 * i & j has an odd number of bits. That is a rotation, so a dot product stays the same if both of
 * its rows get it, and a lone large value becomes 16 of a quarter its size.
 */
#pragma once

#include <glib.h>

#define RLX_ROTATION_BLOCK 16

/* Rotates a row of int8 in place and rounds it again. Returns the factor for its scale. The count
 * is a multiple of the block, and the room is for as many floats. */
float rlx_int8_rotate (gint8 *values, gsize count, float *room);
