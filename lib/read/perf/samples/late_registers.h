/*
 * On x86 the kernel puts a precise sample's address among the registers of the interrupt that
 * follows it, so they look like the sample's own. Only PEBS saves those, and only if asked.
 */
#pragma once

#include "read/perf/format/attr.h"

/* For the exact samples of an event on x86. */
bool registers_are_late(const Origin *origin, const Attr *attr);
