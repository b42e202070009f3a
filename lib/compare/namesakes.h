/*
 * A function gets qualifiers only in a build that has another of its name. Where builds differ in
 * that, its rows must still meet.
 */
#pragma once

#include "compare/builds.h"

/* Adds to the naming of the inputs. */
void match_namesakes(const Builds *builds, const Warnings *warnings);
