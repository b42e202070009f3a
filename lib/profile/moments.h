/*
 * What holders are found from: each thread's samples, wake-ups of others and spells off the CPU, in
 * order of time. There may be millions, so each is a few LEB128 numbers, about eight bytes in all.
 */
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"

typedef enum __attribute__((packed)) {
    MOMENT_SAMPLE, /* of the first event of time */
    MOMENT_WAKE,   /* the thread is about to wake another */
    MOMENT_ASLEEP,
    MOMENT_PREEMPTED,
    MOMENT_KINDS,
} MomentKind;

typedef struct {
    uint64_t start;   /* in nanoseconds, on the recording's clock */
    uint64_t length;  /* of a sample, its period */
    uint64_t channel; /* the address that both a sleeper and its waker give; or zero */
    uint32_t key;     /* among the profile's `moment_keys` */
    ThreadId thread;
    int32_t cpu; /* even without KEEP_CPU; or UNKNOWN_ID */
    MomentKind kind;
} StoredMoment;

/* A thread gets another id when it is renamed. */
typedef struct {
    uint64_t since;
    ThreadId thread;
} Naming;

typedef struct {
    int32_t pid, tid; /* even without KEEP_TID */
    uint32_t count;
    uint64_t last_start;
    GArray *namings;
    GPtrArray *parts; /* GString; small, so that they fit in memory that has been freed */
} ThreadMoments;

ThreadMoments *thread_moments_new(int32_t pid, int32_t tid);
void thread_moments_free(void *thread);

void thread_moments_add(ThreadMoments *thread, const StoredMoment *moment);

typedef struct {
    const GPtrArray *parts;
    guint next_part;
    Cursor unread;
    StoredMoment moment;
} MomentIterator;

static inline MomentIterator moments_of(const ThreadMoments *thread)
{
    return (MomentIterator){thread->parts, 0, cursor_over(NULL, 0, false)};
}

/* NULL after the last. It leaves out the thread. */
const StoredMoment *moments_next(MomentIterator *iterator);

/* A key without its thread, CPU, time and data. Key zero says nothing of its moment. */
uint32_t profile_add_moment_key(Profile *profile, SampleKey key);

static inline const SampleKey *profile_moment_key(const Profile *profile, uint32_t id)
{
    return interner_item(&profile->moment_keys, id);
}

/* Once holders have been found. */
void profile_drop_moments(Profile *profile);
