#include "locks/wrappers.h"

#include "locks/values.h"

enum { LARGEST_WRAPPER = 512 /* bytes */, MOST_LAYERS = 4 };

struct Wrappers {
    const Catalogue *catalogue;
    LockCodes *codes;
    Interner known;
};

/* The answer depends on how many layers may be looked through, and on nothing asked before. */
typedef struct {
    const Symbol *symbol;
    uint64_t layers;
    LockFunction function;
} Known;

Wrappers *wrappers_new(const Catalogue *catalogue, LockCodes *codes)
{
    Wrappers *wrappers = g_new(Wrappers, 1);
    *wrappers = (Wrappers){catalogue, codes};
    interner_init(&wrappers->known, offsetof(Known, function), sizeof(Known));
    return wrappers;
}

void wrappers_free(Wrappers *wrappers)
{
    interner_clear(&wrappers->known);
    g_free(wrappers);
}

/* A plain store is how a spinlock is released. */
static bool stores_to(const Function *function, const Values *values, int32_t offset)
{
    for (uint32_t at = 0; at < function->count; at++) {
        SymbolicAddress address = values_address(values, at);
        if (function_instruction(function, at)->memory.writes && address.offset == offset &&
            values_is_first_argument(values, address))
            return true;
    }
    return false;
}

static LockFunction look_through(Wrappers *wrappers, Image *image, const Symbol *symbol,
                                 unsigned layers);

/* All the lock functions that a wrapper calls get its argument, and either take or release it. */
static LockFunction wrapped_by(Wrappers *wrappers, Image *image, const Function *function,
                               unsigned layers)
{
    g_autoptr(Values) values = NULL;
    LockFunction found = {0};
    for (uint32_t at = 0; at < function->count; at++) {
        const Symbol *callee = image_callee(image, function, at);
        LockFunction inner = look_through(wrappers, image, callee, layers - 1);
        if (!inner.phase)
            continue;
        values = values ?: values_new(function);
        SymbolicAddress lock = values_first_argument(values, at);
        if (!values_is_first_argument(values, lock) ||
            (found.phase && (found.phase == PHASE_RELEASING) != (inner.phase == PHASE_RELEASING)))
            return (LockFunction){0};
        if (!found.phase)
            found =
                (LockFunction){inner.phase, (int32_t)(lock.offset + inner.offset), inner.family};
    }
    return found.phase && !stores_to(function, values, found.offset) ? found : (LockFunction){0};
}

static LockFunction own_function(const Wrappers *wrappers, const Symbol *symbol,
                                 const LockCode *code)
{
    bool releases = catalogue_hint(wrappers->catalogue, symbol->name).phase == PHASE_RELEASING;
    return (LockFunction){releases ? PHASE_RELEASING : PHASE_ACQUIRING, code->word_offset};
}

static LockFunction classify(Wrappers *wrappers, Image *image, const Symbol *symbol,
                             unsigned layers)
{
    const Entry *entry = catalogue_find(wrappers->catalogue, symbol->name, SCOPE_ANY);
    if (entry->role == ROLE_LOCK)
        return (LockFunction){entry->phase, 0, entry->family};
    bool is_small = symbol->size <= LARGEST_WRAPPER;
    if ((entry->role && entry->role != ROLE_WRAPPER) ||
        (!is_small && !catalogue_hint(wrappers->catalogue, symbol->name).phase))
        return (LockFunction){0};
    const LockCode *code = lock_code_of(wrappers->codes, image, symbol);
    if (code->is_own)
        return own_function(wrappers, symbol, code);
    return is_small && code->function && layers
               ? wrapped_by(wrappers, image, code->function, layers)
               : (LockFunction){0};
}

static LockFunction look_through(Wrappers *wrappers, Image *image, const Symbol *symbol,
                                 unsigned layers)
{
    if (!symbol)
        return (LockFunction){0};
    Known key = {symbol, layers};
    uint32_t count = wrappers->known.count;
    uint32_t id = interner_add(&wrappers->known, &key, offsetof(Known, function));
    if (id == count) {
        LockFunction found = classify(wrappers, image, symbol, layers);
        ((Known *)interner_item(&wrappers->known, id))->function = found;
    }
    return ((Known *)interner_item(&wrappers->known, id))->function;
}

LockFunction lock_function_of(Wrappers *wrappers, Image *image, const Symbol *symbol)
{
    return look_through(wrappers, image, symbol, MOST_LAYERS);
}

LockFunction lock_function_called(Wrappers *wrappers, Image *image, const Function *function,
                                  const Instruction *instruction)
{
    return lock_function_of(wrappers, image, image_callee(image, function, instruction->index));
}
