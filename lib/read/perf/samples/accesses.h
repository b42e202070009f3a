/* The data that a sample touched: measured by the hardware, or worked out from its registers. */
#pragma once

#include "read/perf/format/sample.h"
#include "read/perf/samples/memory.h"
#include "read/perf/samples/stacks.h"

enum { ACCESS_FIELDS = HAS_REGS_USER | HAS_DATA_SRC };

typedef struct AccessReader AccessReader;

AccessReader *access_reader_new(Resolver *resolver, const CodeView *code);
void access_reader_free(AccessReader *reader);

/* Zero if it is unknown or not kept. `key` has the sample's event, location and flags. */
AccessId access_of_sample(AccessReader *reader, const Task *task, const Sample *sample,
                          const SampleKey *key, const SavedFrames *saved);
