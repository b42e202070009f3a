/* Which locks share a row: those with one name, and the elements of an array that has none. */
#pragma once

#include "locks/words.h"

/* Sets the `row` of Locks that have their names. Rows count from zero in order of address. */
uint32_t arrays_find(GArray *locks);
