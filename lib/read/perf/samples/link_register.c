#include "read/perf/samples/link_register.h"

/* What is known of an address in a chain. The symbols are only compared, and may be NULL. */
typedef struct {
    const Symbol *function;
    const Symbol *callee; /* of the direct call before it */
    bool is_code;
} Place;

struct ChainMender {
    Resolver *resolver;
    const CodeView *code;
    GArray *places; /* by location; not code until looked up */
    GArray *words;
};

ChainMender *chain_mender_new(Resolver *resolver, const CodeView *code)
{
    if (code->machine != MACHINE_PPC64)
        return NULL;
    ChainMender *mender = g_new(ChainMender, 1);
    *mender = (ChainMender){resolver, code, g_array_new(FALSE, TRUE, sizeof(Place)),
                            g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    return mender;
}

void chain_mender_free(ChainMender *mender)
{
    if (!mender)
        return;
    g_array_unref(mender->places);
    g_array_unref(mender->words);
    g_free(mender);
}

static Place look_up(const CodeView *code, const Location *location)
{
    Place place = {.is_code = true};
    bool is_return = location->flags & LOCATION_RETURN;
    uint64_t address;
    image_store_lock(code->store);
    Image *image = images_get(code->images, location->module);
    if (images_address(code->images, location->module, location->position, &address)) {
        place.function = image_symbol_at(image, address - is_return);
        place.callee = is_return ? image_callee_before(image, address) : NULL;
    }
    image_store_unlock(code->store);
    return place;
}

static Place place_at(ChainMender *mender, SpaceId space, uint64_t address, bool is_return)
{
    LocationId id = address ? resolve_location(mender->resolver, space, address, is_return) : 0;
    if (id >= mender->places->len)
        g_array_set_size(mender->places, id + 1);
    Place *place = &g_array_index(mender->places, Place, id);
    if (id && !place->is_code)
        *place = look_up(mender->code, profile_location(mender->resolver->profile, id));
    return *place;
}

static bool are_same(const Symbol *a, const Symbol *b)
{
    return a && a == b;
}

static void add(ChainMender *mender, uint64_t word)
{
    g_array_append_val(mender->words, word);
}

/* Takes the next word if it is an address, and otherwise gives zero. */
static uint64_t take_address(Cursor *chain)
{
    Cursor rest = *chain;
    uint64_t word = cursor_u64(&rest);
    if (rest.failed || word >= CONTEXT_LOWEST)
        return 0;
    *chain = rest;
    return word;
}

/* Takes the link register and its slot, and adds those that are callers of the code at `ip`. */
static void add_nearest_callers(ChainMender *mender, SpaceId space, uint64_t ip, Cursor *chain)
{
    uint64_t link = take_address(chain), slot = take_address(chain);
    Place own = place_at(mender, space, ip, false), in_link = place_at(mender, space, link, true);
    Place in_slot = place_at(mender, space, slot, true);
    /* Once a call has returned, the register points into the function itself. */
    bool has_link = in_link.is_code && (link == slot || !are_same(in_link.function, own.function));
    if (!has_link) {
        if (slot)
            add(mender, slot);
        return;
    }
    add(mender, link);
    /* A function that has a frame and has not saved the register finds anything in the slot. */
    Cursor rest = *chain;
    Place next = place_at(mender, space, take_address(&rest), true);
    bool is_passed_over =
        are_same(next.callee, in_link.function) && !are_same(in_slot.callee, in_link.function);
    if (in_slot.is_code && slot != link && !are_same(in_slot.function, in_link.function) &&
        !is_passed_over)
        add(mender, slot);
}

/* The last frame of the kernel's stack has a zero or a user address, which is no caller. */
static bool is_stray(uint64_t word, bool is_kernel)
{
    return is_kernel && !(word >> 63);
}

Cursor chain_mend(ChainMender *mender, const Task *task, Cursor chain)
{
    bool is_kernel = false;
    g_array_set_size(mender->words, 0);
    while (cursor_left(&chain) >= sizeof(uint64_t)) {
        uint64_t word = cursor_u64(&chain);
        if (!is_stray(word, is_kernel))
            add(mender, word);
        if (word != CONTEXT_KERNEL && word != CONTEXT_USER)
            continue;
        is_kernel = word == CONTEXT_KERNEL;
        uint64_t ip = take_address(&chain);
        if (!ip || is_stray(ip, is_kernel))
            continue;
        add(mender, ip);
        add_nearest_callers(mender, is_kernel ? task->state.kernel : task->state.user, ip, &chain);
    }
    return cursor_over(mender->words->data, mender->words->len * sizeof(uint64_t), false);
}
