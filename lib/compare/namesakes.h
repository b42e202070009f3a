/*
 * A function gets qualifiers only in a build that has another of its name. Where builds differ in
 * that, its rows must still meet.
 */
#pragma once

#include "compare/comparison.h"

/* Adds to the comparison's naming, once all the runs have been read. */
void match_namesakes(Comparison *comparison);
