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

/*
 * Builds the history from those, once, and gives the profile its modules. Each mapped file is first
 * checked against what is at its path now, for which `others` spans the other records.
 */
void tasks_replay(Tasks *tasks, TimeSpan others);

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

/* As recording_role(). */
char *tasks_role(const Tasks *tasks, int32_t pid);
