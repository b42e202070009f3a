/* A profile's samples by the instruction that they are blamed on, and by the line that they touch.
 */
#pragma once

#include "blame/blame.h"

/* POWER's lines are twice as long, and so is what Intel's cores fetch at once. */
enum { LINE_BITS = 6, PAGE_BITS = 12 };

/* A count, or the share of it that is blamed on one instruction. */
typedef struct {
    const Count *count;
    const Access *access;
    uint32_t line; /* the same for the same line of the same memory */
    int32_t tid;
    double samples;
} Use;

typedef struct {
    const Use *uses;
    size_t count;
} UseList;

/* From the first slice to the last. */
typedef struct {
    uint32_t first, last;
} SliceRange;

static inline SliceRange slice_range_with(SliceRange range, uint32_t time)
{
    return (SliceRange){MIN(range.first, time), MAX(range.last, time)};
}

typedef struct UseIndex UseIndex;

UseIndex *use_index_new(const Profile *profile, Blame *blame);
void use_index_free(UseIndex *index);

/* Those with an address, thread by thread, in the order in which the addresses were first seen. */
UseList uses_of_instruction(const UseIndex *index, const Instruction *instruction);

/* Those that have only a value. */
UseList values_of_instruction(const UseIndex *index, const Instruction *instruction);

/* All that is blamed on it at the places where those fell, with an address or not. */
double samples_of_instruction(const UseIndex *index, const Instruction *instruction);

/* That of the whole function, for the event of one of the instruction's uses. */
double period_of_function(const UseIndex *index, Images *images, const Instruction *instruction);

/* Those that really touched a line within some slices, in order of time. */
UseList uses_of_line(const UseIndex *index, uint32_t line, SliceRange when);

typedef enum { OVERLAP_NONE, OVERLAP_POSSIBLE, OVERLAP_SURE } Overlap;

/* Whether one of those was part of work that went on during a time, and not just next to it. */
Overlap overlap_of_work(const UseIndex *index, const Use *use, SliceRange when);

/* Whether another thread of a use's process ran during a time. */
bool has_company(const UseIndex *index, const Use *use, SliceRange when);

/* Whether any sample touched memory that other processes may have mapped. */
bool uses_shared_memory(const UseIndex *index);

double samples_in(UseList list);
SliceRange time_of(UseList list);

/* The share of the samples whose access has one of the flags. */
double share_with(UseList list, uint16_t flags);

/* Takes the uses of the first thread off a list that is in order of threads. */
UseList take_thread(UseList *rest);

static inline uint32_t use_time(const Use *use)
{
    return use->count->key.time;
}
