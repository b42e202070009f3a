/* A short walk backwards through a function, nearest instructions first. */
#pragma once

#include "blame/ways.h"

enum { FARTHEST = 32 }; /* instructions that any look further back may cover */

typedef struct {
    Place places[MOST_WAYS];
    uint8_t distances[MOST_WAYS];
    uint32_t count;
} Walk;

static inline void walk_add(Walk *walk, Place place, unsigned distance)
{
    if (distance > FARTHEST || walk->count == MOST_WAYS)
        return;
    for (uint32_t i = 0; i < walk->count; i++)
        if (walk->places[i].index == place.index && walk->places[i].function == place.function)
            return;
    walk->places[walk->count] = place;
    walk->distances[walk->count++] = distance;
}

/* Adds the predecessors within the function. */
static inline void walk_on(Walk *walk, Place from, unsigned distance)
{
    Indexes before = function_predecessors(from.function, from.index);
    for (uint32_t i = 0; i < MIN(before.count, MOST_WAYS); i++)
        walk_add(walk, place_beside(from, indexes_at(before, i)), distance + 1);
}
