#include "blame/faults.h"

#include "blame/misprediction.h"

/* About as many samples follow the access as fall on it, since it then misses the cache too. */
static const double LEAST_SAMPLES = 20, LEAST_SHARE = 0.25, MOST_IMBALANCE = 3;

struct FaultFinder {
    const Profile *profile;
    Images *images;
    double *samples;    /* of time, by location; counted on first use */
    uint32_t locations; /* that there were then; a profile that is being built gets more */
    double kernel_samples;
};

FaultFinder *fault_finder_new(const Profile *profile, Images *images)
{
    FaultFinder *finder = g_new(FaultFinder, 1);
    *finder = (FaultFinder){profile, images};
    return finder;
}

void fault_finder_free(FaultFinder *finder)
{
    g_free(finder->samples);
    g_free(finder);
}

static void count_samples(FaultFinder *finder)
{
    const Profile *profile = finder->profile;
    finder->locations = profile->locations.count;
    finder->samples = g_new0(double, finder->locations);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (profile_event(profile, count->key.event)->kind != EVENT_TIME)
            continue;
        ModuleId module = profile_location(profile, count->key.location)->module;
        finder->samples[count->key.location] += (double)count->amount.samples;
        if (profile_module(profile, module)->kind == MODULE_KERNEL)
            finder->kernel_samples += (double)count->amount.samples;
    }
}

typedef struct {
    double in_function;
    double on_next;
} Neighbours;

/* Locations are in order of address, so those of one function lie together. */
static void add_neighbours(const FaultFinder *finder, LocationId from, int direction, Place place,
                           Neighbours *neighbours)
{
    const Profile *profile = finder->profile;
    ModuleId module = profile_location(profile, from)->module;
    for (LocationId id = from + direction; id && id < finder->locations; id += direction) {
        if (!finder->samples[id])
            continue;
        if (profile_location(profile, id)->module != module ||
            images_site(finder->images, id)->symbol != place.symbol)
            break;
        neighbours->in_function += finder->samples[id];
        if (images_site(finder->images, id)->address ==
            function_address(place.function, place.index + 1))
            neighbours->on_next += finder->samples[id];
    }
}

/* Whether what ran before an access is unlikely to have earned the samples that fall on that. */
static bool follows_something_quick(Image *image, Place place)
{
    Indexes before = function_predecessors(place.function, place.index);
    if (before.count != 1)
        return false;
    Place previous = place_beside(place, indexes_at(before, 0));
    const Instruction *instruction = place_instruction(previous);
    if (instruction->kind != KIND_LOAD)
        return instruction->effect.kind == EFFECT_SUM;
    return place_area(image, previous) != AREA_POINTER ||
           place_instruction(place)->kind == KIND_STORE;
}

bool may_be_faulting(FaultFinder *finder, LocationId location, Place place)
{
    const Instruction *access = place_instruction(place);
    if ((access->kind != KIND_LOAD && access->kind != KIND_STORE) ||
        place.index + 1 == place.function->count || !finder->profile->counts.count ||
        (finder->profile->origin.has_registers && machine_is_x86(place.function->machine)))
        return false;
    if (!finder->samples)
        count_samples(finder);
    /* Where the kernel was sampled, it has most of a fault's time. */
    double samples = location < finder->locations ? finder->samples[location] : 0;
    Image *image = images_site(finder->images, location)->image;
    if (samples < LEAST_SAMPLES || (finder->kernel_samples && finder->kernel_samples < samples) ||
        !follows_something_quick(image, place) || place_area(image, place) != AREA_POINTER)
        return false;
    Neighbours neighbours = {samples};
    add_neighbours(finder, location, -1, place, &neighbours);
    add_neighbours(finder, location, 1, place, &neighbours);
    return samples >= LEAST_SHARE * neighbours.in_function &&
           samples <= MOST_IMBALANCE * neighbours.on_next &&
           neighbours.on_next <= MOST_IMBALANCE * samples && !misprediction_doubt(place);
}
