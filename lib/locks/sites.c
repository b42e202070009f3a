#include "locks/sites.h"

#include "fields/fields.h"
#include "locks/data_names.h"
#include "locks/postgres.h"
#include "locks/semaphores.h"

struct LockSites {
    const Profile *profile;
    const Catalogue *catalogue;
    Wrappers *wrappers;
    StringPool *strings;
    GHashTable *by_place; /* by Instruction, or failing that by Frame */
};

LockSites *lock_sites_new(const Profile *profile, const Catalogue *catalogue, Wrappers *wrappers)
{
    LockSites *sites = g_new(LockSites, 1);
    *sites = (LockSites){profile, catalogue, wrappers, string_pool_new(),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return sites;
}

void lock_sites_free(LockSites *sites)
{
    g_hash_table_unref(sites->by_place);
    string_pool_free(sites->strings);
    g_free(sites);
}

/* The system's debug information is slow to load, and names should not depend on having it. */
static bool is_named_by_members(const LockSites *sites, const Frame *frame)
{
    const Module *module = profile_module(sites->profile, frame->module);
    return !module_is_runtime(module) && module->kind != MODULE_KERNEL &&
           module->kind != MODULE_KERNEL_MODULE;
}

static const Symbol *variable_at(Image *image, SymbolicAddress address)
{
    bool is_static =
        (address.base == ORIGIN_IMAGE || address.base == ORIGIN_ZERO) && !address.scale;
    return is_static ? image_variable_at(image, (uint64_t)address.offset) : NULL;
}

static const char *name_by_pointer(const Frame *frame, const Values *values, SymbolicAddress lock)
{
    const Instruction *load = values_writer(values, lock.base);
    const Symbol *pointer = load && load->effect.kind == EFFECT_LOAD
                                ? variable_at(frame->image, values_address(values, load->index))
                                : NULL;
    return pointer ? postgres_lock_at(pointer->name, lock.offset) : NULL;
}

static LockSite describe_call(const LockSites *sites, const Frame *frame, const Function *function,
                              const Values *values, const Instruction *call)
{
    LockFunction callee = lock_function_called(sites->wrappers, frame->image, function, call);
    if (!callee.phase)
        return (LockSite){0};
    SymbolicAddress lock = values_first_argument(values, call->index);
    lock.offset += callee.offset;
    LockSite site = {name_by_pointer(frame, values, lock), true, .family = callee.family};
    site.is_of_one = site.name;
    site.is_paired = callee.family && callee.family->signals &&
                     semaphore_use(sites->catalogue, frame->image, function, values, call->index) ==
                         SEMAPHORE_LOCK;
    if (!site.name && callee.family)
        site.name = catalogue_named(sites->catalogue, callee.family, frame->name ?: "");
    if (site.name)
        return site;
    if (variable_at(frame->image, lock))
        site.word = (Access){(uint64_t)lock.offset, .module = frame->module, .kind = MEMORY_STATIC};
    else if (is_named_by_members(sites, frame))
        site.name = image_lock_argument(frame->image, frame->symbol, call, callee.offset);
    site.is_own_name = false;
    return site;
}

/* A frame that was put back has no address, but its function may know only one lock. */
static LockSite describe_any_call(const LockSites *sites, const Frame *frame,
                                  const Function *function, const Values *values)
{
    LockSite agreed = {0};
    bool is_first = true;
    for (uint32_t at = 0; at < function->count; at++) {
        const Instruction *call = function_instruction(function, at);
        if (call->flow != FLOW_CALL ||
            !lock_function_called(sites->wrappers, frame->image, function, call).phase)
            continue;
        LockSite site = describe_call(sites, frame, function, values, call);
        if (!is_first &&
            (g_strcmp0(site.name, agreed.name) || site.word.address != agreed.word.address))
            return (LockSite){0};
        agreed = site;
        is_first = false;
    }
    return agreed;
}

static const LockSite *keep(LockSites *sites, const void *place, LockSite site)
{
    LockSite *kept = g_memdup2(&site, sizeof site);
    g_hash_table_insert(sites->by_place, (void *)place, kept);
    return kept;
}

const LockSite *lock_site_of_call(LockSites *sites, const Frame *frame)
{
    const Function *function = frame->symbol ? image_function(frame->image, frame->symbol) : NULL;
    const Instruction *call = function && frame->is_return && frame->address
                                  ? function_instruction_at(function, frame->address - 1)
                                  : NULL;
    const void *place = call ?: (const void *)frame;
    const LockSite *known = g_hash_table_lookup(sites->by_place, place);
    if (known || !function || (!call && frame->address))
        return known ?: keep(sites, place, (LockSite){0});
    g_autoptr(Values) values = values_new(function);
    return keep(sites, place,
                call ? describe_call(sites, frame, function, values, call)
                     : describe_any_call(sites, frame, function, values));
}

const LockSite *lock_site_of_access(LockSites *sites, const Frame *frame, const Instruction *access,
                                    const LockCode *code)
{
    const LockSite *known = g_hash_table_lookup(sites->by_place, access);
    if (known)
        return known;
    if (access->flow == FLOW_CALL) {
        g_autoptr(Values) values = values_new(code->function);
        return keep(sites, access, describe_call(sites, frame, code->function, values, access));
    }
    const AddressSum *word = &code->steps[access->index].before;
    if (word->is_known && word->base == NO_REGISTER && word->index == NO_REGISTER &&
        image_variable_at(frame->image, (uint64_t)word->displacement))
        return keep(sites, access,
                    (LockSite){.word = {(uint64_t)word->displacement, .module = frame->module,
                                        .kind = MEMORY_STATIC}});
    const Field *field = is_named_by_members(sites, frame)
                             ? image_field_at(frame->image, frame->symbol, access)
                             : NULL;
    g_autofree char *name = field && field->name ? data_without_insides(field->name) : NULL;
    bool is_member = name && strchr(name, '.');
    return keep(
        sites, access,
        (LockSite){is_member ? string_pool_keep(sites->strings, name) : NULL, .is_of_word = true});
}
