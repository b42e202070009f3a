/* From a sample to the key under which it is counted. */
#pragma once

#include "read/perf/samples/accesses.h"
#include "read/perf/samples/stacks.h"

/* What one counting thread needs to give samples the ids of its profile. */
typedef struct {
    Resolver *resolver;
    StackReader *stacks;    /* NULL unless stacks are kept */
    AccessReader *accesses; /* NULL unless they are kept */
    Interner levels;
    Machine machine;
} KeyReader;

/* `profile` must have the events, strings and modules of the recording's, with the same ids. */
void key_reader_init(KeyReader *reader, Profile *profile, const Tasks *tasks, const CodeView *code);
void key_reader_clear(KeyReader *reader);

/*
 * A new part of the key is a field of SampleKey and a line in this function. The two other places
 * that must know of it, merge.c and repeats.c, then fail to compile and say what they need.
 */
SampleKey key_of_sample(KeyReader *reader, const Sample *sample);
