/*
 * A slow instruction retires, and the interrupt reports the next one that runs, whether or not that
 * uses its result. So blame follows the order of execution, by one step, and not the flow of data.
 */
#include "blame/rule.h"

#include "blame/misprediction.h"
#include "blame/walk.h"

static const char FUSION_DOUBT[] =
    "the samples follow the branch after it, which only some Intel cores fuse with it";

typedef struct {
    const Question *question;
    GArray *suspects;
} Verdict;

/* The suspect is valid until the next is accused. */
static Suspect *accuse(Verdict *verdict, Place place, InstructionKind kind, const char *doubt,
                       double share)
{
    const Instruction *instruction = place_instruction(place);
    for (uint32_t i = 0; i < verdict->suspects->len; i++) {
        Suspect *known = &g_array_index(verdict->suspects, Suspect, i);
        if (known->instruction == instruction) {
            known->share += share;
            return known;
        }
    }
    Confidence confidence = doubt                         ? CONFIDENCE_LOW
                            : verdict->question->is_exact ? CONFIDENCE_EXACT
                                                          : CONFIDENCE_HIGH;
    Suspect suspect = {place.symbol, instruction, kind, confidence, doubt, share};
    g_array_append_val(verdict->suspects, suspect);
    return &g_array_index(verdict->suspects, Suspect, verdict->suspects->len - 1);
}

static void leave(Verdict *verdict, InstructionKind kind, const char *doubt)
{
    accuse(verdict, verdict->question->place, kind, doubt, 1);
}

static bool is_plain_access(const Instruction *instruction)
{
    return instruction->kind == KIND_LOAD || instruction->kind == KIND_STORE;
}

static bool is_costly(Image *image, Place place)
{
    const Instruction *instruction = place_instruction(place);
    return is_plain_access(instruction) ? place_area(image, place) != AREA_STACK
                                        : instruction->kind != KIND_OTHER;
}

/* The comparison that a branch is fused with, if that is costly; else the place itself. */
static Place unfuse(const Question *question, Place place)
{
    const Instruction *branch = place_instruction(place);
    if (!question->fuses_branches || branch->flow != FLOW_BRANCH || !place.index ||
        branch->after_gap)
        return place;
    Place before = place_beside(place, place.index - 1);
    return place_instruction(before)->traits & TRAIT_FUSES && is_costly(question->image, before)
               ? before
               : place;
}

/* A fence waits for earlier stores, and so does a store that finds the store queue full. */
static bool may_wait_for_stores(Image *image, Place place)
{
    const Instruction *instruction = place_instruction(place);
    return instruction->traits & TRAIT_DRAINS_STORES ||
           (instruction->kind == KIND_STORE && !instruction->memory.reads &&
            place_area(image, place) != AREA_POINTER);
}

static bool accuse_earlier_stores(Verdict *verdict, Place waiter, double share)
{
    Walk walk, stores;
    walk.count = stores.count = 0;
    walk_on(&walk, waiter, 0);
    for (uint32_t i = 0; i < walk.count; i++) {
        Place place = walk.places[i];
        const Instruction *instruction = place_instruction(place);
        if (instruction->kind == KIND_ATOMIC || instruction->kind == KIND_FENCE ||
            instruction->flow == FLOW_CALL || instruction->flow == FLOW_UNKNOWN)
            continue;
        if (instruction->kind == KIND_STORE &&
            place_area(verdict->question->image, place) == AREA_POINTER)
            walk_add(&stores, place, 0);
        walk_on(&walk, place, walk.distances[i]);
    }
    const char *doubt = place_instruction(waiter)->kind == KIND_FENCE
                            ? "the samples follow a later fence, which waits for earlier stores"
                            : "the samples follow a later store, which queues behind earlier ones";
    for (uint32_t i = 0; i < stores.count; i++)
        accuse(verdict, stores.places[i], KIND_STORE, doubt, share / stores.count);
    return stores.count;
}

static const char *own_doubt(const Question *question, Place place)
{
    const Instruction *instruction = place_instruction(place);
    if (question->event == EVENT_UNKNOWN)
        return "it is not known what causes this event";
    return is_plain_access(instruction) && instruction->memory.reads ? misprediction_doubt(place)
                                                                     : NULL;
}

/* Keeps the costly ways in, if there are any, and tells whether there were. */
static bool keep_costly(const Question *question, Ways *ways)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ways->count; i++) {
        Place place = unfuse(question, ways->places[i]);
        if (place.index != ways->places[i].index && !ways->doubt)
            ways->doubt = FUSION_DOUBT;
        if (is_costly(question->image, place))
            ways->places[kept++] = place;
    }
    ways->count = kept ? kept : ways->count;
    return kept;
}

static void accuse_ways(Verdict *verdict, const Ways *ways, bool are_costly)
{
    const Question *question = verdict->question;
    bool has_call = !are_costly && ways->opaque_call.function;
    if (!ways->count && !has_call) {
        leave(verdict, KIND_OTHER, ways->doubt);
        return;
    }

    double share = 1.0 / (ways->count + has_call);
    const char *doubt = ways->doubt ? ways->doubt
                        : ways->count > 1
                            ? "several instructions lead to the samples, and share them equally"
                            : NULL;
    if (has_call)
        accuse(verdict, ways->opaque_call, KIND_OTHER, doubt, share);
    for (uint32_t i = 0; i < ways->count; i++) {
        Place place = ways->places[i];
        if (may_wait_for_stores(question->image, place) &&
            accuse_earlier_stores(verdict, place, share))
            continue;
        if (are_costly)
            accuse(verdict, place, place_instruction(place)->kind,
                   doubt ?: own_doubt(question, place), share)
                ->may_be_quick = ways->count == 1 && (!doubt || doubt == FUSION_DOUBT) &&
                                 question->event != EVENT_UNKNOWN;
        else
            accuse(verdict, place, KIND_OTHER, doubt, share);
    }
}

/* The nearest accesses off the stack, or failing those the nearest on it. */
static void find_accesses(const Question *question, const Ways *first, Walk *found)
{
    Walk walk, on_stack;
    walk.count = on_stack.count = found->count = 0;
    for (uint32_t i = 0; i < first->count; i++)
        walk_add(&walk, first->places[i], 1);
    for (uint32_t i = 0; i < walk.count; i++) {
        Place place = walk.places[i];
        unsigned distance = walk.distances[i];
        if (found->count && distance > found->distances[0])
            break;
        if (instruction_accesses_memory(place_instruction(place))) {
            Walk *list = place_area(question->image, place) == AREA_STACK ? &on_stack : found;
            if (!list->count || list->distances[0] == distance)
                walk_add(list, place, distance);
        }
        Ways ways;
        find_ways(question->finder, question->image, place, NULL, &ways);
        for (uint32_t w = 0; w < ways.count; w++)
            walk_add(&walk, ways.places[w], distance + 1);
    }
    for (uint32_t i = 0, count = found->count ? 0 : on_stack.count; i < count; i++)
        walk_add(found, on_stack.places[i], 0);
}

/* For an event that comes from memory, however far it has skidded. */
static void accuse_nearest_accesses(Verdict *verdict, const Ways *ways)
{
    Walk found;
    find_accesses(verdict->question, ways, &found);
    if (!found.count)
        leave(verdict, KIND_OTHER,
              ways->doubt ? ways->doubt : "no memory access is in view before it");
    for (uint32_t i = 0; i < found.count; i++)
        accuse(verdict, found.places[i], place_instruction(found.places[i])->kind,
               "this event skids, and this is only the nearest memory access before it",
               1.0 / found.count);
}

static bool is_never_a_load(EventKind event)
{
    return event == EVENT_NOT_MEMORY || event == EVENT_WAIT;
}

static bool stays(const Question *question)
{
    return question->is_exact || question->has_faulted || question->is_inside ||
           is_never_a_load(question->event) ||
           place_instruction(question->place)->kind == KIND_STRING;
}

/* False unless the sample is on a branch, and stands for the comparison that is fused with that. */
static bool accuse_fused_comparison(Verdict *verdict)
{
    const Question *question = verdict->question;
    Place place = unfuse(question, question->place);
    if (place.index == question->place.index || is_never_a_load(question->event))
        return false;
    const char *doubt = question->event == EVENT_CACHE_MISS
                            ? NULL
                            : "the samples are on the branch that is fused with it";
    accuse(verdict, place, place_instruction(place)->kind, doubt, 1)->may_be_quick = true;
    return true;
}

static void blame_in_place(Verdict *verdict)
{
    const Question *question = verdict->question;
    if (question->is_exact && accuse_fused_comparison(verdict))
        return;
    InstructionKind kind =
        is_never_a_load(question->event) ? KIND_OTHER : place_instruction(question->place)->kind;
    bool is_certain = question->is_exact || question->event == EVENT_WAIT;
    if (!is_certain && question->event == EVENT_NOT_MEMORY)
        leave(verdict, kind, "no load causes this event, and its samples may have skidded");
    else if (!is_certain && question->is_inside)
        leave(verdict, KIND_OTHER, "the samples are not at the start of an instruction");
    else if (question->is_exact && question->tags_at_dispatch && question->event == EVENT_TIME)
        leave(verdict, kind,
              "AMD's precise samples pick what was being dispatched, and not what stalled; "
              "record cycles without :p");
    else
        leave(verdict, kind, NULL);
}

bool rule_needs_caller(const Question *question)
{
    return !stays(question) && place_is_entry(question->image, question->place);
}

void rule_apply(const Question *question, GArray *suspects)
{
    Verdict verdict = {question, suspects};
    if (stays(question)) {
        blame_in_place(&verdict);
        return;
    }
    Ways ways;
    find_ways(question->finder, question->image, question->place, &question->caller, &ways);
    if (ways.overflowed) {
        leave(&verdict, KIND_OTHER, "too many instructions lead to it");
        return;
    }
    bool are_costly = question->event != EVENT_CACHE_MISS && keep_costly(question, &ways);
    if (question->may_have_faulted && !are_costly) {
        leave(&verdict, place_instruction(question->place)->kind,
              "many samples fall on the access itself, as they do when it takes page faults");
        return;
    }
    if (question->may_have_faulted)
        ways.doubt = "the samples fall on the next access, which may be taking page faults";
    if (question->event == EVENT_CACHE_MISS || (question->event == EVENT_STALL && !are_costly))
        accuse_nearest_accesses(&verdict, &ways);
    else
        accuse_ways(&verdict, &ways, are_costly);
}
