/* Carrying types along a function's flow graph, to each of its memory accesses. */
#pragma once

#include "fields/step.h"

typedef struct Trace Trace;

/* NULL if the function has no code or no debug information. It covers the other part too. */
Trace *trace_new(Catalog *catalog, Image *image, const Symbol *symbol);
void trace_free(Trace *trace);

const Body *trace_body(const Trace *trace);

ValueKind trace_address_kind(const Trace *trace, uint32_t index);

/* Of an access; or of the first argument of a call that reads no memory. */
void trace_readings(const Trace *trace, uint32_t index, Readings *readings);
