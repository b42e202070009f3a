/* An event as the recording declares it, and the layout of its records that follows from that. */
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"
#include "read/notes.h"
#include "read/perf/format/abi.h"

/* Where some fields of fixed size start in a sample's body, or NO_FIELD. */
typedef struct {
    uint16_t id;
    uint16_t ip;
    uint16_t time;
    uint16_t cpu;
    uint16_t end; /* of all such fields, the last of which is the period */
    /* These count from the first user register. Those go by perf's numbers. */
    uint16_t registers[64];
    uint16_t registers_end;
} SampleOffsets;

/* How far from the end of any other kernel record its trailer's fields start; zero if absent. */
typedef struct {
    uint8_t id, task, time, cpu;
} TrailerDistances;

typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t period; /* or frequency */
    uint64_t fields;
    uint64_t read_format;
    uint64_t branch_type;
    uint64_t user_registers;
    uint16_t most_frames;
    SampleOffsets offsets;
    TrailerDistances trailer;
    bool by_frequency;
    bool inherited;
    bool has_trailers; /* sample_id_all */
    bool maps_data;
    bool defers_chains;
    bool has_own_clock; /* perf record -k chose it */
    bool is_spe;        /* perf inject made it from an Arm SPE trace */
    bool is_off_cpu;    /* of perf record --off-cpu */
    const char *name;   /* or NULL */
    EventId event;
    Marker marker;
} Attr;

enum { SMALLEST_ATTR = 64, NO_FIELD = UINT16_MAX /* past the end of any record */ };

/* `bytes` is one perf_event_attr of any size. */
Attr attr_parse(Cursor bytes);

/* The field that tells whose a record is, or zero if there is none. */
static inline uint64_t attr_id_field(const Attr *attr)
{
    return attr->fields & HAS_IDENTIFIER ? HAS_IDENTIFIER : attr->fields & HAS_ID;
}
