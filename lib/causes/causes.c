/* Gathers what the rule needs to know of an instruction, and remembers its answer. */
#include "blame/ways.h"
#include "causes/rule.h"
#include "code/loop.h"
#include "code/replay.h"

enum { FARTHEST_TOUCH = 8 /* instructions */ };

typedef struct {
    uint64_t instruction;
    Cause cause;
} KnownCause;

struct Causes {
    const Profile *profile;
    Images *images;
    UseIndex *index; /* NULL if the profile has no addresses */
    Interner known;
};

const char *cause_name(CauseKind kind)
{
    static const char *const names[] = {"", "spread", "shared", "compact", "sequential"};
    return names[kind];
}

Causes *causes_new(const Profile *profile, Images *images, Blame *blame)
{
    Causes *causes = g_new(Causes, 1);
    *causes = (Causes){profile, images};
    if (profile_has_data_addresses(profile))
        causes->index = use_index_new(profile, blame);
    interner_init(&causes->known, sizeof(uint64_t), sizeof(KnownCause));
    return causes;
}

void causes_free(Causes *causes)
{
    if (!causes)
        return;
    use_index_free(causes->index);
    interner_clear(&causes->known);
    g_free(causes);
}

static bool differ_only_in_displacement(const MemoryOperand *a, const MemoryOperand *b)
{
    return a->is_plain && b->is_plain && a->base == b->base && a->index == b->index &&
           (a->index == NO_REGISTER || a->scale == b->scale);
}

/* A load by the same pointer that is sure to have run just before an access; or NULL. */
static const Instruction *earlier_load(const Function *function, const Instruction *access)
{
    uint64_t pointer = register_bit(access->memory.base) | register_bit(access->memory.index);
    uint32_t at = access->index;
    for (unsigned distance = 0; pointer && distance < FARTHEST_TOUCH; distance++) {
        Indexes before = function_predecessors(function, at);
        if (before.count != 1)
            break;
        const Instruction *earlier = function_instruction(function, at = indexes_at(before, 0));
        if (earlier->writes & pointer)
            break;
        if (earlier->kind == KIND_LOAD && !(earlier->traits & TRAIT_PREFETCH) &&
            differ_only_in_displacement(&earlier->memory, &access->memory))
            return earlier;
    }
    return NULL;
}

static double touched_share(const Function *function, const Instruction *access, UseList uses)
{
    const Instruction *earlier = access->kind == KIND_LOAD ? earlier_load(function, access) : NULL;
    if (!earlier)
        return 0;
    uint64_t distance =
        (uint64_t)earlier->memory.displacement - (uint64_t)access->memory.displacement;
    double touched = 0;
    for (const Use *use = uses.uses; use < uses.uses + uses.count; use++) {
        uint64_t address = use->access->address;
        touched += (address + distance) >> LINE_BITS == address >> LINE_BITS ? use->samples : 0;
    }
    return touched / samples_in(uses);
}

static bool may_write_data(Image *image, const Symbol *symbol, const Function *function)
{
    for (uint32_t i = 0; i < function->count; i++) {
        const Instruction *instruction = function_instruction(function, i);
        if (instruction->flow == FLOW_CALL ||
            (instruction->memory.writes &&
             place_area(image, (Place){symbol, function, i}) == AREA_POINTER))
            return true;
    }
    return false;
}

static void add_levels(Findings *findings, const Profile *profile, UseList uses)
{
    double whole = 0;
    for (const Use *use = uses.uses; use < uses.uses + uses.count; use++) {
        const Amount *amount = &use->count->amount;
        LevelKind level = use->count->key.level
                              ? level_kind(profile_string(profile, use->count->key.level))
                              : LEVEL_UNKNOWN;
        if (level == LEVEL_UNKNOWN)
            continue;
        double latency = (double)MAX(amount->weight, amount->samples);
        findings->level_samples += use->samples;
        findings->level_shares[level] += latency;
        whole += latency;
    }
    for (size_t i = 0; whole > 0 && i < G_N_ELEMENTS(findings->level_shares); i++)
        findings->level_shares[i] /= whole;
}

static Cause cause_of_uses(const Causes *causes, const Suspect *suspect, UseList uses)
{
    Image *image = images_site(causes->images, uses.uses->count->key.location)->image;
    const Function *function = image_function(image, suspect->symbol);
    Findings findings = {
        footprint_of(uses),
        rivals_of(causes->index, causes->images, uses),
        .next_share = share_with(uses, ACCESS_NEXT),
        .partial_share = share_with(uses, ACCESS_PARTIAL),
        .step_share = share_with(uses, ACCESS_STEPS),
        .leap_share = share_with(uses, ACCESS_LEAPS),
        .touched_share = touched_share(function, suspect->instruction, uses),
        .may_write_itself = may_write_data(image, suspect->symbol, function),
    };
    findings.gap = period_of_function(causes->index, causes->images, suspect->instruction) /
                   findings.footprint.samples;
    double changed = share_with(uses, ACCESS_CHANGED);
    findings.changes = changed * findings.footprint.samples;
    findings.changed_share = changed / share_with(uses, ACCESS_CHANGED | ACCESS_UNCHANGED);
    add_levels(&findings, causes->profile, uses);
    Cause cause = cause_from(&findings);
    if (cause.kind == CAUSE_COMPACT && suspect->kind != KIND_ATOMIC) {
        Loop loop = loop_through(function, NULL, suspect->instruction->index);
        cause.should_be_quick = !replay_feeds_itself(function, &loop);
    }
    return cause;
}

static double faulted_share(UseList uses)
{
    double faulted = 0;
    for (size_t i = 0; i < uses.count; i++)
        faulted += uses.uses[i].count->key.flags & SAMPLE_FAULTED ? uses.uses[i].samples : 0;
    return faulted / samples_in(uses);
}

/* Many values prove many addresses, or else a writer. So there must be nobody to write. */
static Cause cause_of_values(const Causes *causes, const Suspect *suspect)
{
    UseList values = values_of_instruction(causes->index, suspect->instruction);
    if (!values.count || uses_shared_memory(causes->index) ||
        has_company(causes->index, values.uses, time_of(values)))
        return (Cause){.ground = GROUND_ADDRESS_LOST};
    Image *image = images_site(causes->images, values.uses->count->key.location)->image;
    const Function *function = image_function(image, suspect->symbol);
    if (may_write_data(image, suspect->symbol, function) ||
        !loop_through(function, NULL, suspect->instruction->index).count)
        return (Cause){.ground = GROUND_ADDRESS_LOST};
    double samples = samples_in(values), rising = 0;
    for (size_t i = 0; i < values.count; i++)
        rising += values.uses[i].access->address ? values.uses[i].samples : 0;
    return cause_from_values(samples, share_with(values, ACCESS_CHANGED), rising / samples);
}

static Cause find_cause(const Causes *causes, const Suspect *suspect)
{
    if (!causes->index)
        return (Cause){.ground = GROUND_NO_REGISTERS};
    UseList uses = uses_of_instruction(causes->index, suspect->instruction);
    double all = samples_of_instruction(causes->index, suspect->instruction);
    double samples = samples_in(uses);
    /* Those that found no room in the profile are like the rest. Others without one may not be. */
    if (samples == 0 || (samples < all / 2 && !causes->profile->lost.accesses))
        return cause_of_values(causes, suspect);
    if (samples < LEAST_SAMPLES)
        return (Cause){.ground = GROUND_FEW_SAMPLES, .samples = samples};
    Cause cause = cause_of_uses(causes, suspect, uses);
    cause.faulted_share = faulted_share(uses);
    cause.should_be_quick &= cause.faulted_share < NOTABLE_FAULTS;
    return cause;
}

Cause cause_of(Causes *causes, const Suspect *suspect)
{
    if (suspect->kind != KIND_LOAD && suspect->kind != KIND_STORE && suspect->kind != KIND_ATOMIC)
        return (Cause){0};
    KnownCause *known = interner_get(&causes->known, &(uint64_t){(uintptr_t)suspect->instruction},
                                     sizeof(uint64_t));
    if (!known->cause.ground)
        known->cause = find_cause(causes, suspect);
    return known->cause;
}
