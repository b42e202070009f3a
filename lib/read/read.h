/* Reading any input into a profile. The format is found from the content. */
#pragma once

#include "base/file_set.h"
#include "base/option.h"
#include "base/parallel.h"
#include "code/expression.h"
#include "image/images.h"
#include "profile/profile.h"

/* One end of --time: nanoseconds on the recording's clock or from its start, or a fraction. */
typedef struct {
    enum { TIME_OPEN, TIME_ON_CLOCK, TIME_FROM_START, TIME_FRACTION } kind;
    uint64_t nanoseconds;
    double fraction;
} TimeBound;

typedef struct {
    TimeBound from;
    TimeBound until;
} TimeRange;

static inline bool time_range_is_set(const TimeRange *range)
{
    return range->from.kind != TIME_OPEN || range->until.kind != TIME_OPEN;
}

/* From FROM,UNTIL. */
bool time_range_parse(const char *text, TimeRange *range, GError **error);

/* The times that a range selects from a recording whose samples span `whole`. */
TimeSpan time_range_resolve(const TimeRange *range, TimeSpan whole);

/* Warns that a window has no samples, and says when there are some. */
void time_range_report_empty(Profile *profile, TimeSpan whole);

typedef struct {
    TimeRange time;
    unsigned table; /* which table of a text, from one; zero if there should be only one */
    unsigned jobs;
    char **names; /* what to call the inputs, in their order; NULL for their paths */
} ReadOptions;

extern const Option read_options[];

/* base + index * scale + displacement, in the registers that a sample has. */
typedef struct {
    int64_t displacement;
    Register base;
    Register index;
    uint8_t scale;
    bool is_from_ip; /* the sampled address is added too */
    bool is_known;
} AddressSum;

/* How the samples at one place give an Access. */
typedef struct {
    AddressSum address;
    uint16_t flags;
    uint16_t size;
    int16_t word_offset;
    /* The rest is for data that is no lock. Expressions are the oracle's, and may be NULL. */
    bool has_value;
    Register value;             /* that still holds what was loaded */
    const Expression *replayed; /* the address, if no sum gives it */
    const Expression *next;     /* that of the loop's next turn */
    uint64_t sampled_at;        /* a link-time address */
} AccessRule;

/* What a thread is doing in the kernel, by where it will go on in user mode. */
typedef enum {
    CALL_NONE, /* no system call, or one that has nothing to do with locks */
    CALL_FUTEX,
    CALL_BY_NUMBER,  /* a system call whose number the code does not show */
    CALL_UNREADABLE, /* the code is not to be had */
} SystemCall;

/* What a reader asks about code, which it does not decode itself. It holds the store's lock. */
typedef struct {
    const void *settings;
    void *(*open)(const void *settings, const Profile *profile, Images *images);
    AccessRule (*access_at)(void *state, const SampleKey *sample);
    /* The word of the lock that the function at a location works on, in that frame's registers. */
    AddressSum (*word_in_frame)(void *state, LocationId location);
    SystemCall (*call_before)(void *state, LocationId location);
    void (*close)(void *state);
} CodeOracle;

typedef struct {
    ReadOptions options;
    Keep keep;
    Keep keep_for_locks;  /* as well, if the input has waits or data addresses, or is small */
    Keep keep_for_causes; /* as well, if it has data addresses */
    bool is_for_pack;     /* with KEEP_ALL; see profile/details.h */
    uint32_t interval;    /* of the slices to keep, in milliseconds; zero for the usual */
    ImageStore *store;    /* for unwinding; the reader takes its lock */
    Progress progress;
    FileSet *inputs; /* gets every file that is read, so that none is overwritten; or NULL */
    const CodeOracle *oracle; /* without it, registers give no data addresses */
    char **functions; /* if only these will be asked for, which saves loading others ahead; else
                         NULL */
} ReadRequest;

/* Reads a file, a directory from `perf record --threads`, or standard input for "-". */
Profile *read_profile(const char *path, const ReadRequest *request, GError **error);

/* Adds to the profile of one input what follows from it alone. */
typedef struct {
    bool (*add)(Profile *profile, const void *data, GError **error);
    const void *data;
} Derivation;

/* Reads several, which add up. */
Profile *read_profiles(const char *const *paths, size_t count, const ReadRequest *request,
                       Derivation derivation, GError **error);

/* Whether a path has the magic number of a recording or a pack. Text has none. */
bool read_is_binary_profile(const char *path);
