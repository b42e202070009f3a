/* Warnings that the runs differ in more than what the user means to compare. */
#pragma once

#include "compare/builds.h"
#include "compare/events.h"

void check_soundness(const Builds *builds, const Events *events, const Warnings *warnings);
