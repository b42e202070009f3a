/*
 * The model that every input becomes: counts per distinct combination of event, thread, location,
 * stack, data address and slice of time. Readers build a profile; after that it is immutable, and
 * may be read from any thread. Its strings last as long as it does.
 */
#pragma once

#include "base/diagnostics.h"
#include "base/interner.h"
#include "base/string_pool.h"
#include "profile/snapshot.h"

/* For all but events, id zero exists from the start and stands for "unknown" or "not kept". */
typedef uint32_t EventId, ThreadId, ModuleId, LocationId, StackId, AccessId, HoldId;

/* What a reader keeps apart. Samples that differ only in what is not kept share one count. */
typedef enum {
    KEEP_COMM = 1 << 0,
    KEEP_PID = 1 << 1,
    KEEP_TID = 1 << 2,
    KEEP_CPU = 1 << 3,
    KEEP_CALLER = 1 << 4, /* the innermost CALLER_DEPTH frames of the stack */
    KEEP_STACK = 1 << 5,
    KEEP_ACCESS = 1 << 6, /* the addresses of locks */
    KEEP_LEVEL = 1 << 7,
    KEEP_DATA = 1 << 8,     /* with KEEP_ACCESS, those of all other data too */
    KEEP_TIME = 1 << 9,     /* in slices; see slices.h */
    KEEP_HOLDERS = 1 << 10, /* the events `held` and `blocking`, and the moments that they take */
    KEEP_RUNNERS = 1 << 11, /* the pid and tid, but not of waits, holders and helper events */
    KEEP_ALL = (1 << 12) - 1,
    KEEP_THREADS = KEEP_COMM | KEEP_PID | KEEP_TID,
    KEEP_FOR_CAUSES = KEEP_ACCESS | KEEP_DATA | KEEP_RUNNERS | KEEP_TIME | KEEP_LEVEL,
} Keep;

enum {
    CALLER_DEPTH = 2,
    COUNT_BATCH = MOST_PREFETCHED,
    FEW_SAMPLES = 100000, /* with so few, an overview works out all that it may want */
    MOST_EVENTS = 4096,
    MOST_FRAMES = 4096,
    MOST_ACCESSES = 1 << 20,
    UNKNOWN_ID = -1, /* a pid, tid or cpu */
};

/* What can cause an event, which decides whether and how its samples are blamed. */
typedef enum {
    EVENT_UNKNOWN,
    EVENT_TIME,       /* cycles and clocks */
    EVENT_STALL,      /* back-end stalls */
    EVENT_CACHE_MISS, /* anything that only a data access causes: misses, loads, stores */
    EVENT_NOT_MEMORY, /* no load causes it: branches, front-end stalls, tracepoints */
    EVENT_WAIT,       /* time off the CPU */
    EVENT_HOLDING,    /* time in critical sections, on the CPU or off it */
} EventKind;

/* The event of the samples that hotlock-record's breakpoints caused. */
#define BREAKPOINT_TIME "breakpoint-time"

/* Events that are made from switches and moments. */
#define ON_CPU_EVENT "on-cpu"
#define HELD_EVENT "held"
#define BLOCKING_EVENT "blocking"

/* In the place of a function, in the stacks of those two. */
#define UNSAMPLED_NAME "[not sampled]"
#define UNTIL_RELEASE_NAME "[before this release]"
#define FREE_LOCK_NAME "[lock free]"

/* Where text gives only percentages, a count has no samples, and this period stands for 100%. */
#define WHOLE_SHARE UINT64_C(100000000)

typedef struct {
    const char *name;
    const char *description; /* or NULL */
    EventKind kind;
    bool shares_only;    /* the input has percentages and no counts; see WHOLE_SHARE */
    bool in_nanoseconds; /* the unit of its period */
    bool is_helper;      /* recorded only to build another, so shown only when it is asked for */
    uint64_t frequency;  /* samples a second that were asked for, or zero */
    uint64_t interval;   /* events per sample that were asked for, or zero */
    /* What a table's percentages show that it left out. It counts in totals and has no row. */
    uint64_t elided_samples;
    uint64_t elided_period;
    uint64_t throttled_period; /* an estimate of what it counted while throttled, in no sample */
} Event;

typedef struct {
    int32_t pid;
    int32_t tid;
    StringId comm;
    StringId role; /* of its process in a server, as hotlock-record learned it; kept with comm */
} Thread;

typedef enum {
    MODULE_UNKNOWN,
    MODULE_FILE,          /* positions are file offsets */
    MODULE_VDSO,          /* positions are offsets into the mapping */
    MODULE_ANONYMOUS,     /* generated code; positions are run-time addresses in `pid` */
    MODULE_KERNEL,        /* positions are run-time addresses */
    MODULE_KERNEL_MODULE, /* positions are run-time addresses; the module starts at `start` */
    MODULE_LINKED,        /* from text or a pack; positions are link-time addresses */
} ModuleKind;

typedef struct {
    uint8_t bytes[20];
    uint8_t size; /* zero if unknown; old recordings pad shorter ids with zeroes to 20 bytes */
} BuildId;

/* What the reader found of the file that is now at a module's path, in rising order of doubt. */
typedef enum {
    FILE_UNCHECKED,
    FILE_UNCHANGED, /* it is the recorded inode, untouched since it was mapped */
    FILE_UNPROVED,  /* nothing speaks against it, or against the recorded build id */
    FILE_ELSEWHERE, /* it was there all along, but the process saw another, as in a container */
    /* These are not the file that ran, and any build id in the header was not that file's. */
    FILE_MISTAKEN, /* as FILE_ELSEWHERE, and perf took it for that other */
    FILE_PERHAPS_OVERWRITTEN,
    FILE_OVERWRITTEN,
    FILE_REPLACED,
} FileCheck;

static inline bool file_check_is_refusal(FileCheck check)
{
    return check >= FILE_MISTAKEN;
}

/* Stands for an inode that no longer holds what was mapped. No file has it. */
#define INODE_REUSED UINT64_MAX

/* A binary as the input describes it. What is in it is for an Image to say. */
typedef struct {
    ModuleKind kind;
    const char *name; /* as perf shows it: "postgres", "[vdso]"; empty if the text does not say */
    const char *path; /* as recorded, or NULL */
    BuildId build_id;
    uint64_t inode;     /* zero if unknown */
    uint64_t extent;    /* the largest file offset that was mapped as code, or zero */
    int32_t pid;        /* of anonymous code */
    const char *anchor; /* the kernel's: the symbol that was at `start`, or NULL */
    /* Also where a program that was moved to anonymous memory starts. A file has one only if the
     * module may be a copy of its code. */
    uint64_t start;
    bool is_program;    /* the executable of some process, not a library */
    Snapshot *snapshot; /* owned; what the input itself says of the code, or NULL */
    uint64_t pack; /* zero unless a pack gave the snapshot; such modules add up if this is equal */
    /* These say what is on this machine now, so packs leave them out. */
    FileCheck check;
    uint32_t generation; /* of the inode; zero if unknown */
    int32_t users[2];    /* the first and the last process that mapped the file, or zero */
} Module;

/* The C or C++ library, the loader or the vdso. */
bool module_is_runtime(const Module *module);

typedef enum {
    LOCATION_POSITIONED = 1 << 0, /* `position` is known */
    LOCATION_RETURN = 1 << 1,     /* a return address: the code meant is the call before it */
} LocationFlags;

typedef struct {
    uint64_t position; /* its meaning depends on the module's kind */
    ModuleId module;
    uint32_t flags;
    /* What text says of the place. A symbol given here is used as written. */
    StringId symbol;
    StringId file;
    uint32_t line;
    uint32_t padding;
} Location;

typedef enum {
    STACK_FRAME_POINTERS = 1 << 0, /* a leaf without a frame hides its caller */
    STACK_CUT_SHORT = 1 << 1,      /* it ran into a limit of depth or of copied bytes */
    STACK_BROKEN = 1 << 2,         /* it led outside any code, or could not be unwound further */
} StackFlags;

/* The callers of a sample, innermost first, without the sampled location itself. */
typedef struct {
    const LocationId *frames;
    uint32_t depth;
    uint32_t flags;
} Stack;

typedef enum {
    MEMORY_NONE,
    MEMORY_STATIC,  /* a module's data: `address` is link-time, `owner` the pid */
    MEMORY_SHARED,  /* `address` is an offset in the object that `owner` and `mapping` tell */
    MEMORY_PRIVATE, /* a private mapping: `address` is run-time, `owner` the pid */
    MEMORY_UNKNOWN, /* its mapping was not recorded: `address` is run-time, `owner` the pid */
    MEMORY_KERNEL,
} MemoryKind;

/* With neither READ nor WRITE, the sample did not touch that address: the other flags say why. */
typedef enum {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_MEASURED = 1 << 2, /* given by the hardware, not worked out from registers */
    ACCESS_LOCK = 1 << 3,     /* if the sample is lock time, `word_offset` leads to the lock */
    ACCESS_FUTEX = 1 << 4,    /* the sample is known to be in a futex call, on this word */
    ACCESS_WAKES = 1 << 5,    /* that call wakes others */
    ACCESS_JOINS = 1 << 6,    /* that call waits for a thread to end */
    ACCESS_IN_FRAME = 1 << 7, /* the word that a lock function further out was called with */
    ACCESS_AWAITED = 1 << 8,  /* a lock's word, which the instruction itself does not touch */
    /* Where the instruction overwrote its address, these stand for it. */
    ACCESS_NEXT = 1 << 9,     /* the address of its loop's next turn */
    ACCESS_PARTIAL = 1 << 10, /* without its pointer or its index, and so in MEMORY_NONE */
    /* How far it is to the address of the next turn, if that is known. */
    ACCESS_STEPS = 1 << 11, /* a few lines at most */
    ACCESS_LEAPS = 1 << 12, /* more than a page */
    /* Whether the value that was loaded is the one that the last sample there found. */
    ACCESS_CHANGED = 1 << 13,
    ACCESS_UNCHANGED = 1 << 14,
    /* There is no address. CHANGED then says that the value is new to the instruction, and
     * `address` is one if it is larger than the last. */
    ACCESS_VALUE = 1 << 15,
} AccessFlags;

/* The data that a sample touched. */
typedef struct {
    uint64_t address;
    uint64_t bias; /* what `address` lacks to be a run-time address */
    uint64_t owner;
    ModuleId module;  /* of static memory */
    StringId mapping; /* the path of shared memory */
    uint16_t kind;
    uint16_t flags;
    uint16_t size; /* in bytes, or zero if unknown */
    int16_t word_offset;
} Access;

/* What the holder of a lock was doing, or why there is none. */
typedef enum {
    HOLDER_UNKNOWN,
    HOLDER_NONE, /* the lock was free, and its waiter not yet running */
    HOLDER_RUNNING,
    HOLDER_ASLEEP,
    HOLDER_IN_IO,
    HOLDER_PREEMPTED,
    HOLDER_WAITING, /* for another lock */
} HolderState;

typedef enum {
    HOLD_EXCLUSIVE = 1 << 0, /* nobody else can have held the lock meanwhile */
    HOLD_OF_ONE = 1 << 1,    /* the lock is no element of an array, and has no copies */
    HOLD_AT_WORD = 1 << 2,   /* `word` is of this very lock, and not just of one in its row */
    HOLD_INFERRED = 1 << 3,  /* from a release or from nearby samples, not from its own stack */
    HOLD_UNTIL = 1 << 4,     /* `holder` is only where it was released */
} HoldFlags;

/* What a sample of `held` or `blocking` held. */
typedef struct {
    AccessId word;   /* by which the lock is named afresh; or zero */
    StringId lock;   /* its label, for want of a word */
    StringId family; /* by name */
    StringId holder; /* the function whose critical section it is */
    HoldId awaited;  /* with HOLDER_WAITING, the next link of the chain; else zero */
    StringId place;  /* only in such a link: the function that its holder was in */
    uint32_t state;
    uint32_t flags;
} Hold;

typedef enum {
    SAMPLE_EXACT = 1 << 0,           /* the hardware reported the very instruction */
    SAMPLE_PREEMPTED = 1 << 1,       /* a wait for a CPU, not a sleep */
    SAMPLE_SLEEPING_HOLDER = 1 << 2, /* of `held` or `blocking`, with the stack of a wait */
    SAMPLE_FAULTED = 1 << 3, /* its instruction had taken a fault, and was about to run again */
} SampleFlags;

/* Above those, the flags of a wait say how long it was, in steps of an eighth of an octave. */
enum { WAIT_LENGTH_SHIFT = 8, WAIT_STEPS_PER_OCTAVE = 8 };

/* Keys are compared as bytes, so this has no padding. */
typedef struct {
    EventId event;
    ThreadId thread;
    int32_t cpu;
    LocationId location;
    StackId stack;
    AccessId access;
    StringId level; /* the cache level of a memory sample */
    uint32_t flags;
    uint32_t time; /* the start of its slice */
    HoldId hold;
} SampleKey;

typedef struct {
    uint64_t samples;
    uint64_t period;
    uint64_t weight; /* the sum of the latencies of memory samples */
} Amount;

typedef struct {
    SampleKey key;
    Amount amount;
} Count;

/* Both ends are included. */
typedef struct {
    uint64_t first;
    uint64_t last;
} TimeSpan;

#define NO_TIME_SPAN ((TimeSpan){UINT64_MAX, 0})

static inline TimeSpan time_span_join(TimeSpan a, TimeSpan b)
{
    return (TimeSpan){MIN(a.first, b.first), MAX(a.last, b.last)};
}

static inline bool time_span_holds(TimeSpan span, uint64_t time)
{
    return time >= span.first && time <= span.last;
}

/* Where and when the profile was taken. Anything unknown is NULL or zero. */
typedef struct {
    const char *name;   /* of the input, as the user gave it */
    const char *format; /* "perf.data", "opreport", ... */
    const char *host;
    const char *kernel_release;
    const char *architecture; /* as uname or objdump names it */
    const char *cpu;
    const char *cpu_id;      /* "vendor,family,model,stepping" */
    const char *run_output;  /* what a pack keeps of the benchmark's output; see runs/figures.h */
    const char *output_path; /* of the benchmark's output, if that lies beside the one input */
    const char *lock_names;  /* that hotlock-record learned, as in a file of names */
    const char *unseen;      /* what hotlock-record could not see, or ""; NULL if it did not run */
    uint32_t cpu_count;
    int64_t written_at; /* when the recording was last written, in seconds since the epoch */
    uint64_t duration;  /* from the first sample to the last, in nanoseconds */
    uint64_t start;     /* of the recording, on its clock */
    uint64_t skipped;   /* the nanoseconds from there to what was read */
    uint32_t interval;  /* the length of a slice in milliseconds; zero if no times are kept */
    bool has_registers;
    bool read_registers; /* for addresses; a pack has only what came of that */
    bool has_data_mappings;
    bool has_stacks;
    bool is_folded;    /* read as folded stacks, which any lines of words and a number resemble */
    bool has_switches; /* a thread was seen to leave the CPU; packs keep only the waits */
    bool is_excerpt;   /* a window of time, or several inputs added up: not one whole run */
    bool is_old_pack;  /* of format 1, which has neither times nor holders */
    bool is_sum;       /* of several inputs, each with its own times */
} Origin;

typedef struct {
    uint64_t samples;    /* dropped by the kernel */
    uint64_t accesses;   /* samples whose data address was dropped; see profile_trim_accesses() */
    bool has_lost_locks; /* among those addresses */
} Losses;

typedef struct Details Details;

typedef struct {
    Keep kept;
    Origin origin;
    Losses lost;
    Diagnostics *diagnostics;
    StringPool *strings;
    GPtrArray *events;
    GPtrArray *modules;
    GHashTable *module_ids;
    Interner threads;
    Interner locations;
    Interner stacks;
    GArray *frames;
    Interner accesses;
    Interner holds;
    Interner counts;
    GPtrArray *moments;   /* ThreadMoments; NULL unless holders are yet to be found */
    Interner moment_keys; /* the SampleKeys that those refer to */
    bool is_for_pack;
    Details *details; /* NULL unless it is, and has grown large; see details.h */
    TimeSpan window;  /* that was asked for */
} Profile;

Profile *profile_new(Keep kept);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Each of these copies its argument, strings included, or finds an equal one already there. */

/* Events are equal when their names are. */
EventId profile_add_event(Profile *profile, const Event *event);
/* Drops the parts of the thread that are not kept. */
ThreadId profile_add_thread(Profile *profile, Thread thread);
/* The module's snapshot is not copied. */
ModuleId profile_add_module(Profile *profile, const Module *module);
/* Keeps no more frames than were asked for. */
StackId profile_add_stack(Profile *profile, Stack stack);
AccessId profile_add_access(Profile *profile, const Access *access);

/*
 * If there are over MOST_ACCESSES, it drops the lightest and renumbers the rest and the counts. It
 * then gives each access's new id, to be freed; else NULL.
 */
AccessId *profile_trim_accesses(Profile *profile);

static inline LocationId profile_add_location(Profile *profile, const Location *location)
{
    return interner_add(&profile->locations, location, sizeof *location);
}

static inline HoldId profile_add_hold(Profile *profile, const Hold *hold)
{
    return interner_add(&profile->holds, hold, sizeof *hold);
}

static inline void amount_add(Amount *sum, Amount more)
{
    sum->samples += more.samples;
    sum->period += more.period;
    sum->weight += more.weight;
}

/* Drops the thread, cpu, level and time unless they are kept. An unknown cpu is not zero. */
void profile_add_count(Profile *profile, SampleKey key, Amount amount);

/* The same for up to COUNT_BATCH at once, which is quicker. It gives each count's index. */
void profile_add_counts(Profile *profile, Count *counts, size_t size, uint32_t *indexes);

void profile_add_to_count(Profile *profile, uint32_t index, Amount amount);

/* The module's snapshot, for a reader to fill in; made on first use. */
Snapshot *profile_snapshot(Profile *profile, ModuleId module);

/*
 * Puts the locations in order of address, and the counts in order of location, so that what is
 * looked up for one is at hand for the next. Nothing can be added afterwards.
 */
void profile_seal(Profile *profile);

bool profile_has_waits(const Profile *profile);

static inline bool profile_has_holders(const Profile *profile)
{
    return profile->kept & KEEP_HOLDERS && profile->holds.count > 1;
}

/* Whether it was recorded with registers or memory samples, and read with what they tell. */
static inline bool profile_has_data_addresses(const Profile *profile)
{
    return (profile->kept & KEEP_FOR_CAUSES) == KEEP_FOR_CAUSES &&
           (profile->origin.has_registers || profile->accesses.count > 1);
}

/* False if there is no event of just that name. */
bool profile_find_event(const Profile *profile, const char *name, EventId *id);

/* The sum of an event's counts, with what was elided. */
Amount profile_total(const Profile *profile, EventId event);

Stack profile_stack(const Profile *profile, StackId id);

static inline const char *profile_string(const Profile *profile, StringId id)
{
    return string_pool_text(profile->strings, id);
}

/* Events and modules never move, and a reader may go on filling them in. */
static inline Event *profile_event(const Profile *profile, EventId id)
{
    return g_ptr_array_index(profile->events, id);
}

static inline Module *profile_module(const Profile *profile, ModuleId id)
{
    return g_ptr_array_index(profile->modules, id);
}

static inline const Thread *profile_thread(const Profile *profile, ThreadId id)
{
    return interner_item(&profile->threads, id);
}

static inline const Location *profile_location(const Profile *profile, LocationId id)
{
    return interner_item(&profile->locations, id);
}

static inline const Access *profile_access(const Profile *profile, AccessId id)
{
    return interner_item(&profile->accesses, id);
}

static inline const Hold *profile_hold(const Profile *profile, HoldId id)
{
    return interner_item(&profile->holds, id);
}

/* The kind of the event that gave a sample its stack. */
static inline EventKind sample_kind(const Profile *profile, const SampleKey *sample)
{
    if (sample->hold)
        return sample->flags & SAMPLE_SLEEPING_HOLDER ? EVENT_WAIT : EVENT_TIME;
    return profile_event(profile, sample->event)->kind;
}

/* Whether an event's samples differ so in length that only their seconds mean anything. */
static inline bool event_is_of_spells(const Event *event)
{
    return event->kind == EVENT_WAIT || event->kind == EVENT_HOLDING;
}

/* Holders' samples repeat others, and a wait touches nothing. */
static inline bool event_is_of_running(const Event *event)
{
    return !event_is_of_spells(event) && !event->is_helper;
}

static inline const Count *profile_count(const Profile *profile, uint32_t index)
{
    return interner_item(&profile->counts, index);
}

/* In hexadecimal; empty if unknown. */
typedef struct {
    char text[2 * sizeof(((BuildId *)0)->bytes) + 1];
} BuildIdText;

BuildIdText build_id_text(const BuildId *id);
BuildId build_id_parse(const char *hex);
