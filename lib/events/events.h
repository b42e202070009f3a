/* Naming events for the CPU that was recorded, and knowing what kind of event each is. */
#pragma once

#include "profile/profile.h"

/* An event as a recording or a text gives it. Anything unknown is NULL or zero. */
typedef struct {
    const char *name; /* "cycles:ppp", "r01a2", "cpu/event=0xd1,umask=0x20/", "RESOURCE_STALLS" */
    bool has_attr;    /* the three fields of perf_event_attr below are known */
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    const char *pmu;    /* the recording's name for `type`, or for a generic config's top half */
    uint32_t unit_mask; /* oprofile's */
    const char *cpu_id; /* "vendor,family,model,stepping" */
    const char *cpu;    /* oprofile's name for the CPU: "Intel Core/i7" */
} EventSpec;

/*
 * Fills in the name, description, kind and unit of an event, with strings from `strings`.
 * A name that the user would recognise is kept; raw codes and missing names are looked up.
 */
void event_identify(const EventSpec *spec, StringPool *strings, Event *event);

/* Whether perf gives this name to samples that it makes from an Arm SPE trace, and to no others. */
bool event_is_of_spe(const char *name);

/* For such samples in a pipe, which has no names for them. */
#define UNNAMED_SPE_EVENT "spe"

/* Whether `pattern`, as given to --event, means this event: "cycles" means "cycles:ppp" too. */
bool event_matches(const Event *event, const char *pattern);

/* A quotient of two events' periods that people want to see, such as instructions per cycle. */
typedef struct {
    const char *name;    /* of the column */
    const char *heading; /* "IPC" */
    EventId numerator;
    EventId denominator;
    bool is_percentage;
} EventRatio;

/* The ratios that a profile's events allow, as an array of EventRatio. */
GArray *event_ratios(const Profile *profile);

/* A way to record on this machine. */
typedef struct {
    const char *goal;    /* "stalls", "cache misses", "locks", ... */
    const char *command; /* a perf record line, or NULL if this machine cannot do it */
    const char *remark;  /* why not, or which setting would give more; or NULL */
} Suggestion;

/* What this user can record on a machine. */
typedef struct {
    int paranoia; /* kernel.perf_event_paranoid */
    bool can_sample;
    bool can_sample_kernel;
    bool has_cycles;
    bool has_backend_stalls;
    bool has_cache_misses;
    bool has_memory_sampling; /* what `perf mem` needs */
    bool has_spe;             /* on Arm that is a trace, which is yet to be made into samples */
    bool has_registers;
    bool has_tracepoints;      /* perhaps; only perf can tell, since it mounts their file system */
    unsigned breakpoints;      /* on instructions */
    unsigned buffer_kilobytes; /* that perf may lock for each CPU, and that are worth it */
    unsigned cache_miss_precision; /* the most p modifiers that the event takes */
} Abilities;

/* Finds out by opening each event on the calling thread. */
Abilities event_abilities(void);

/* Why nothing can be sampled, and what mends that. */
const char *event_refusal(const Abilities *machine, StringPool *strings);

/* Arrays of Suggestion, with strings from `strings`: for given abilities, and for this machine. */
GArray *event_suggestions_for(const Abilities *abilities, StringPool *strings);
GArray *event_suggestions(StringPool *strings);
