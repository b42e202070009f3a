#include "read/perf/samples/late_chain.h"

/* No more calls than this are thought to have begun between the sample and its interrupt. */
enum { MOST_NEW_FRAMES = 6 };

/* The innermost frames at the interrupt, each with the part of the chain that starts there. */
typedef struct {
    size_t count;
    ChainPlace places[MOST_NEW_FRAMES];
    Cursor from[MOST_NEW_FRAMES + 1];
} Late;

/* Where the sample's callers start in the chain. */
typedef struct {
    size_t frame;
    bool has_moved_on; /* that frame is no longer at its call of the sampled function */
    Calling calling;
} Cut;

static Late innermost_frames(ChainCode *code, SpaceId space, Cursor chain)
{
    Late late = {.from = {chain}};
    for (uint64_t address;
         late.count < MOST_NEW_FRAMES && (address = chain_take_address(&chain));) {
        late.places[late.count] = chain_place(code, space, address, late.count > 0);
        late.from[++late.count] = chain;
    }
    return late;
}

/* A function without a frame hides its caller, which only the next return address gives away. */
static bool is_hidden_before(const Late *late, size_t frame)
{
    return frame == 1 && late->places[1].callee &&
           late->places[1].callee != late->places[0].function;
}

static bool find_still_running(const Late *late, const Symbol *sampled, Cut *cut)
{
    for (size_t i = 1; i < late->count; i++) {
        bool is_callee = late->places[i].callee == sampled;
        if (is_callee || late->places[i].function == sampled) {
            *cut = (Cut){is_callee ? i : i + 1};
            return true;
        }
    }
    return false;
}

/* The sampled function has returned, most likely to the innermost one that can have called it. */
static Cut find_returned_to(ChainCode *code, const Late *late, ChainPlace sampled)
{
    for (size_t i = 0; i < late->count; i++) {
        const ChainPlace *place = &late->places[i];
        if (is_hidden_before(late, i) &&
            chain_calling(code, place->image, place->callee, sampled).how == CALLS_ITSELF)
            return (Cut){i};
        Calling calling = chain_calling(code, place->image, place->function, sampled);
        if (calling.how)
            return (Cut){i, true, calling};
    }
    return (Cut){0, true, {CALLS_THROUGH}};
}

/* What follows a marker. It has failed if there is no such marker. */
static Cursor after_marker(Cursor chain, uint64_t marker)
{
    while (!chain.failed && cursor_u64(&chain) != marker)
        continue;
    return chain;
}

/* After a marker an address is just a place in a function, and not the return from some call. */
static void add_place(GArray *words, uint64_t marker, uint64_t address)
{
    chain_add(words, marker);
    chain_add(words, address);
}

static Cursor rebuilt(const Sample *sample, uint64_t marker, const Late *late, Cut cut,
                      GArray *words)
{
    Cursor rest = late->from[cut.frame];
    g_array_set_size(words, 0);
    add_place(words, marker, sample->ip);
    if (cut.has_moved_on) {
        uint64_t address = cursor_u64(&rest), bias = address - late->places[cut.frame].linked;
        if (cut.calling.between)
            add_place(words, marker, cut.calling.between->address + bias);
        else if (cut.calling.how == CALLS_THROUGH)
            add_place(words, CONTEXT_LOWEST, 0); /* of no mode, and so unknown */
        add_place(words, marker, address - (cut.frame > 0));
    }
    while (cursor_left(&rest) >= sizeof(uint64_t))
        chain_add(words, cursor_u64(&rest));
    return chain_of(words);
}

Cursor chain_at_sample(ChainCode *code, const Task *task, const Sample *sample, GArray *words)
{
    uint64_t marker = sample->mode == MODE_USER ? CONTEXT_USER : CONTEXT_KERNEL;
    SpaceId space = task_space(task, sample->mode);
    Cursor own = after_marker(sample->chain, marker), callers = own;
    uint64_t interrupted = chain_take_address(&callers);
    bool is_first = cursor_left(&own) + sizeof marker == cursor_left(&sample->chain);
    if (!interrupted || (is_first && interrupted == sample->ip))
        return sample->chain;
    ChainPlace sampled = chain_place(code, space, sample->ip, false);
    if (sampled.function &&
        sampled.function != chain_place(code, space, interrupted, false).function) {
        Late late = innermost_frames(code, space, own);
        Cut cut;
        if (!find_still_running(&late, sampled.function, &cut))
            cut = find_returned_to(code, &late, sampled);
        return rebuilt(sample, marker, &late, cut, words);
    }
    /* The thread may have entered the kernel meanwhile. */
    return is_first ? sample->chain
                    : rebuilt(sample, marker, &(Late){.from = {callers}}, (Cut){0}, words);
}
