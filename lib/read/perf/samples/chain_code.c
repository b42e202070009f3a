#include "read/perf/samples/chain_code.h"

typedef struct {
    uint64_t caller;
    uint64_t callee;
    Calling calling;
} KnownCalling;

struct ChainCode {
    Resolver *resolver;
    const CodeView *view;
    GArray *places; /* by location; without an image until looked up */
    Interner callings;
};

ChainCode *chain_code_new(Resolver *resolver, const CodeView *view)
{
    ChainCode *code = g_new(ChainCode, 1);
    *code = (ChainCode){resolver, view, g_array_new(FALSE, TRUE, sizeof(ChainPlace))};
    interner_init(&code->callings, offsetof(KnownCalling, calling), sizeof(KnownCalling));
    return code;
}

void chain_code_free(ChainCode *code)
{
    interner_clear(&code->callings);
    g_array_unref(code->places);
    g_free(code);
}

static ChainPlace look_up(const CodeView *view, const Location *location)
{
    bool is_return = location->flags & LOCATION_RETURN;
    uint64_t address;
    image_store_lock(view->store);
    ChainPlace place = {images_get(view->images, location->module)};
    if (images_address(view->images, location->module, location->position, &address)) {
        place.linked = address;
        place.function = image_symbol_at(place.image, address - is_return);
        place.callee = is_return ? image_callee_before(place.image, address) : NULL;
    }
    image_store_unlock(view->store);
    return place;
}

ChainPlace chain_place(ChainCode *code, SpaceId space, uint64_t address, bool is_return)
{
    LocationId id = address ? resolve_location(code->resolver, space, address, is_return) : 0;
    if (id >= code->places->len)
        g_array_set_size(code->places, id + 1);
    ChainPlace *place = &g_array_index(code->places, ChainPlace, id);
    if (id && !place->image)
        *place = look_up(code->view, profile_location(code->resolver->profile, id));
    return *place;
}

static bool has_direct_call(Image *image, const Symbol *caller, const Symbol *callee)
{
    const Function *function = image_function(image, caller);
    for (uint32_t i = 0; function && i < function->count; i++)
        if (image_callee(image, function, i) == callee)
            return true; /* a tail call too */
    return false;
}

/* What the code shows goes before what an indirect call might have done. */
static Calling find_calling(Image *image, const Symbol *caller, ChainPlace callee)
{
    const Function *function = image_function(image, caller);
    bool is_foreign = callee.image != image, may_call = !function;
    Calling through = {CALLS_NOT};
    for (uint32_t i = 0; function && i < function->count; i++) {
        if (function_flow(function, i) != FLOW_CALL)
            continue;
        const Symbol *target = image_callee(image, function, i);
        if (target == callee.function)
            return (Calling){CALLS_ITSELF};
        may_call |= !target || (is_foreign && g_str_has_suffix(target->name, "@plt"));
        if (target && !is_foreign && has_direct_call(image, target, callee.function))
            through =
                (Calling){CALLS_THROUGH, !through.how || through.between == target ? target : NULL};
    }
    return through.how || !may_call ? through : (Calling){CALLS_ITSELF};
}

Calling chain_calling(ChainCode *code, Image *image, const Symbol *caller, ChainPlace callee)
{
    if (!caller)
        return (Calling){CALLS_ITSELF};
    uint32_t count = code->callings.count;
    KnownCalling key = {(uintptr_t)caller, (uintptr_t)callee.function};
    KnownCalling *known = interner_get(&code->callings, &key, offsetof(KnownCalling, calling));
    if (code->callings.count > count) {
        image_store_lock(code->view->store);
        known->calling = find_calling(image, caller, callee);
        image_store_unlock(code->view->store);
    }
    return known->calling;
}
