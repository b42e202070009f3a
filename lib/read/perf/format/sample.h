/* The fields of a SAMPLE record. */
#pragma once

#include "image/unwind/unwind.h"
#include "read/perf/format/attr.h"
#include "read/perf/format/stream.h"

/* The fields of fixed size, which are always decoded. */
typedef struct {
    const Attr *attr;
    CpuMode mode;
    uint64_t ip;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint64_t time;
    uint64_t address;
    uint64_t id;
    uint64_t period;
} Sample;

/* The rest, decoded only where something needs it. Whatever is absent is empty or zero. */
typedef struct {
    Cursor counters; /* CounterValues; see sample_take_counter() */
    Cursor chain;
    Cursor raw;
    Cursor branches; /* from, to, flags */
    Cursor registers;
    uint64_t register_abi;
    Cursor stack;
    uint64_t weight;
    uint64_t data_source;
} SampleTail;

/* Takes the fields that `sample->attr` has from the record's body. False if it is too short. */
static inline bool sample_parse(Record *record, Sample *sample)
{
    Cursor body = record->body;
    uint64_t fields = sample->attr->fields;
    sample->mode = record->misc & MISC_MODE_MASK;
    sample->id = fields & HAS_IDENTIFIER ? cursor_u64(&body) : 0;
    sample->ip = fields & HAS_IP ? cursor_u64(&body) : 0;
    sample->pid = fields & HAS_TID ? (int32_t)cursor_u32(&body) : UNKNOWN_ID;
    sample->tid = fields & HAS_TID ? (int32_t)cursor_u32(&body) : UNKNOWN_ID;
    sample->time = fields & HAS_TIME ? cursor_u64(&body) : 0;
    sample->address = fields & HAS_ADDR ? cursor_u64(&body) : 0;
    if (fields & HAS_ID)
        sample->id = cursor_u64(&body);
    if (fields & HAS_STREAM_ID)
        cursor_u64(&body);
    sample->cpu = fields & HAS_CPU ? (int32_t)cursor_u32(&body) : UNKNOWN_ID;
    if (fields & HAS_CPU)
        cursor_u32(&body);
    sample->period = fields & HAS_PERIOD ? cursor_u64(&body) : sample->attr->period;
    record->body.at = body.at;
    return !body.failed;
}

/* `body` is what sample_parse() left. */
void sample_parse_tail(Cursor *body, const Attr *attr, SampleTail *tail);

typedef struct {
    uint64_t id;
    uint64_t total;
} CounterValue;

/* Takes the next of a tail's counters, if there is one. */
bool sample_take_counter(const Sample *sample, Cursor *counters, CounterValue *value);

/* The user-mode registers. False if the sample has none, or the machine is not supported. */
bool sample_registers(const Sample *sample, const SampleTail *tail, Machine machine,
                      Registers *registers);

/* Where a memory sample found its data, to be freed: "L2 hit". NULL if it is no memory sample. */
char *level_name(uint64_t data_source);
