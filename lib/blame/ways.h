/* The ways in to an instruction: all that may have run just before it, in any function. */
#pragma once

#include "image/images.h"

/* An instruction, and where it belongs. */
typedef struct {
    const Symbol *symbol;
    const Function *function;
    uint32_t index;
} Place;

static inline const Instruction *place_instruction(Place place)
{
    return function_instruction(place.function, place.index);
}

static inline Place place_beside(Place place, uint32_t index)
{
    return (Place){place.symbol, place.function, index};
}

/* What a sample's stack says of its caller. It is a key, so it has no padding. */
typedef struct {
    const Symbol *symbol;    /* in the sample's image; else NULL */
    uint64_t return_address; /* zero for a frame that was put back */
    uint32_t is_elsewhere;   /* the caller is in another image */
    uint32_t may_be_hidden;  /* this may be the caller's caller, as in a chain of frame pointers */
} Caller;

enum { MOST_WAYS = 128 };

typedef struct {
    Place places[MOST_WAYS];
    uint32_t count;
    bool overflowed;
    const char *doubt; /* why the list may be wrong or incomplete, or NULL */
    Place opaque_call; /* a call just before whose returns are unknown; else it has no function */
} Ways;

typedef struct WayFinder WayFinder;

WayFinder *way_finder_new(const Profile *profile, Images *images);
void way_finder_free(WayFinder *finder);

/* Whether calls arrive here. */
bool place_is_entry(Image *image, Place place);

/* With `caller` NULL, the calls that lead to a function's entry are not looked for. */
void find_ways(WayFinder *finder, Image *image, Place place, const Caller *caller, Ways *ways);

typedef enum {
    AREA_POINTER, /* anything that is not known to be one of the others */
    AREA_STACK,
    AREA_GLOBAL,
} Area;

/* What the memory that an instruction accesses is part of. */
Area place_area(Image *image, Place place);
