/*
 * The history of every process's mappings and every thread's name. Records come out of order, so
 * they are all gathered first and then replayed by time.
 */
#pragma once

#include "read/perf/processes/mappings.h"
#include "read/perf/processes/spaces.h"

typedef struct Tasks Tasks;

Tasks *tasks_new(Recording *recording);
void tasks_free(Tasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tasks, tasks_free)

/* Takes a COMM or FORK record, or one that maps something. False if it is damaged. */
bool tasks_add(Tasks *tasks, Record *record);

/* How many records have been taken. */
size_t tasks_change_count(const Tasks *tasks);

/*
 * Checks each mapped file against what is at its path now, for the next replay. `others` spans
 * the other records. True if one is refused, which makes earlier replays and their modules wrong.
 */
bool tasks_check_files(Tasks *tasks, TimeSpan others);

/* Builds the history anew from those, and gives the profile its modules. */
void tasks_replay(Tasks *tasks);

/* Whether those since the last replay may alter the history of some pids and tids, up to a time. */
bool tasks_have_changed(const Tasks *tasks, GHashTable *ids, uint64_t until);

/* A thread's state for as long as nothing about it changes. */
typedef struct {
    TimeSpan span;
    int32_t pid;
    int32_t tid;
    StringId comm; /* zero if it was never named */
    SpaceId user;
    SpaceId kernel;
} TaskState;

TaskState tasks_state(const Tasks *tasks, int32_t pid, int32_t tid, uint64_t time);

/* The mapping that holds `address` or is next below it, or NULL; `start` is where it now starts. */
const Mapping *tasks_mapping_below(const Tasks *tasks, SpaceId space, uint64_t address,
                                   uint64_t *start);

/* NULL if nothing is mapped there. */
const Mapping *tasks_mapping(const Tasks *tasks, SpaceId space, uint64_t address);
