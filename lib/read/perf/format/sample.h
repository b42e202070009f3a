/* The fields of a SAMPLE record. */
#pragma once

#include "image/unwind/unwind.h"
#include "read/perf/format/recording.h"

/* Whatever the event does not record is empty, zero or UNKNOWN_ID. Cursors point into the record.
 */
typedef struct {
    const Attr *attr;
    CpuMode mode;
    bool is_exact; /* the hardware reported the very instruction */
    uint64_t ip;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint64_t time;
    uint64_t moment; /* see recording_moment() */
    uint64_t address;
    uint64_t id;
    uint64_t period;
    Cursor counters; /* CounterValues; see sample_take_counter() */
    Cursor chain;
    Cursor raw;
    Cursor branches; /* from, to, flags */
    Cursor registers;
    uint64_t register_abi;
    Cursor stack;
    uint64_t weight;
    uint64_t data_source;
} Sample;

/* False if the record is too short, or of no known event. */
bool sample_parse(const Recording *recording, const Record *record, Sample *sample);

/* True if the user part of its chain comes later, in a record with this cookie. */
bool sample_is_deferred(const Sample *sample, uint64_t *cookie);

typedef struct {
    uint64_t id;
    uint64_t total;
} CounterValue;

/* Takes the next of a sample's counters, if there is one. */
bool sample_take_counter(const Sample *sample, Cursor *counters, CounterValue *value);

/* What the sample's process ran as, on the recording's machine. */
Machine sample_machine(const Sample *sample, Machine machine);

/* One user-mode register. False, and zero, if the sample lacks it. */
bool sample_register(const Sample *sample, Machine machine, Register reg, uint64_t *value);

/* Where the thread was, or will go on, in user mode. Zero if its registers do not say. */
uint64_t sample_user_pc(const Sample *sample, Machine machine);

/* All the user-mode registers. False if the sample has none, or the machine is not supported. */
bool sample_registers(const Sample *sample, Machine machine, Registers *registers);

/* Where a memory sample found its data, to be freed: "L2 hit". NULL if it is no memory sample. */
char *level_name(uint64_t data_source);

/* An x86 processor sets a flag from when an instruction faults until it has run again. */
bool sample_has_faulted(const Sample *sample, Machine machine);
