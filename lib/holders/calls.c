#include "holders/calls.h"

enum {
    LAYERS_A_CALL = 4,   /* the catalogue's wrappers count as one */
    SMALL_CALLEE = 1024, /* bytes; a larger one is read only if it is on some stack */
};

struct Calls {
    Walker *walker;
    GHashTable *on_stacks; /* Symbols */
    GHashTable *by_caller; /* from a Symbol to its Calls */
    Interner names;
};

typedef struct {
    const Symbol *symbol;
    SectionRule rule;
    Hint hint;
    unsigned layers;
} KnownName;

Calls *calls_new(Walker *walker, Images *images)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){walker, g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    interner_init(&calls->names, offsetof(KnownName, rule), sizeof(KnownName));
    for (LocationId id = 1; id < walker->profile->locations.count; id++)
        g_hash_table_add(calls->on_stacks, (void *)images_site(images, id)->symbol);
    return calls;
}

void calls_free(Calls *calls)
{
    interner_clear(&calls->names);
    g_hash_table_unref(calls->by_caller);
    g_hash_table_unref(calls->on_stacks);
    g_free(calls);
}

static KnownName name_of(Calls *calls, const Symbol *symbol)
{
    const Catalogue *catalogue = calls->walker->catalogue;
    uint32_t count = calls->names.count;
    KnownName *known = interner_get(&calls->names, &(KnownName){symbol}, offsetof(KnownName, rule));
    if (calls->names.count == count)
        return *known;
    known->layers = LAYERS_A_CALL;
    if (symbol->is_unnamed)
        return *known;
    known->rule = catalogue_section(catalogue, symbol->name, -1);
    known->hint = catalogue_hint(catalogue, symbol->name);
    if (catalogue_find(catalogue, symbol->name, SCOPE_USER)->role == ROLE_WRAPPER)
        known->layers = 1;
    return *known;
}

bool calls_is_locks_own(Calls *calls, const Symbol *symbol)
{
    SectionRule rule = name_of(calls, symbol).rule;
    return rule.is_listed && !(rule.family && rule.family->is_lasting);
}

bool symbol_is_import(const Symbol *symbol)
{
    return !symbol->size || g_str_has_suffix(symbol->name, "@plt");
}

/* Whether a function does with its argument what its name says, as far as its code shows. */
static bool is_as_named(Calls *calls, Image *image, const Symbol *callee, Hint hint)
{
    if (!hint.phase || symbol_is_import(callee))
        return hint.is_lock;
    const LockCode *code = lock_code_of(calls->walker->codes, image, callee);
    bool only_stores = hint.is_lock && hint.phase == PHASE_RELEASING && code->function &&
                       callee->size <= SMALL_RELEASER;
    for (uint32_t at = 0; only_stores && at < code->function->count; at++)
        only_stores = !function_target(code->function, at) &&
                      !(function_instruction(code->function, at)->traits & TRAIT_PC_RELATIVE);
    return code->is_own || only_stores;
}

/* False if it can have nothing to do with locks. */
static bool classify(Calls *calls, Image *image, Call *call)
{
    KnownName name = name_of(calls, call->callee);
    *call = (Call){call->callee, call->at, CALL_LISTED, name.hint, name.layers};
    if (calls_is_locks_own(calls, call->callee))
        return name.rule.effect;
    bool is_named = !name.rule.is_listed && is_as_named(calls, image, call->callee, name.hint);
    call->kind = is_named ? CALL_NAMED : CALL_TO_READ;
    return is_named || (!symbol_is_import(call->callee) &&
                        (call->callee->size <= SMALL_CALLEE ||
                         g_hash_table_contains(calls->on_stacks, call->callee)));
}

const GArray *calls_in(Calls *calls, Body *body)
{
    GArray *found = g_hash_table_lookup(calls->by_caller, body->symbol);
    if (found)
        return found;
    found = g_array_new(FALSE, FALSE, sizeof(Call));
    for (uint32_t at = 0; body->function && at < body->function->count; at++) {
        Call call = {body_callee(body, at), at};
        if (call.callee && classify(calls, body->image, &call))
            g_array_append_val(found, call);
    }
    g_hash_table_insert(calls->by_caller, (void *)body->symbol, found);
    return found;
}
