/* Finding the binary behind text, which has no build id but shows where its functions are. */
#include "image/elf_image.h"
#include "image/find/search.h"
#include "image/snapshot/listing.h"
#include "image/snapshot/snapshot_image.h"
#include "image/symbols/demangle.h"

#include <inttypes.h>

#define MISFIT                                                                                     \
    "%s does not fit the profile (%s), so it is not used; name the profiled build with --binary "  \
    "FILE"

typedef struct {
    Image image; /* on trial */
    size_t agreements;
    GHashTable *agreed; /* Symbol to the last name that it was found to have */
    char *objection;
} Trial;

/* What tools print where they have no name. */
static bool is_placeholder(const char *name)
{
    return !name || !*name || strchr("./([", *name) || g_str_has_prefix(name, "0x") ||
           g_str_has_prefix(name, "anon") || strstr(name, "@plt");
}

/* Text may add a return type, parameters or a version to a name, or leave the version out. */
static bool spells(const char *written, const char *raw)
{
    g_autofree char *plain = demangle(raw);
    g_autofree char *name = g_strdup(plain ? plain : raw);
    *strchrnul(name, '@') = '\0';
    if (plain) { /* nor do tools agree on how to write a template's arguments */
        *strchrnul(name + (*name != '\0'), '<') = '\0';
        return strcmp(written, raw) == 0 || strstr(written, name);
    }
    return g_str_has_prefix(written, name) && strchr("@(", written[strlen(name)]);
}

static bool has_name(Trial *trial, const Symbol *symbol, const char *written)
{
    if (g_hash_table_lookup(trial->agreed, symbol) == written)
        return true;
    SymbolTable *table = image_function_table(&trial->image);
    const char *alias;
    for (size_t i = 0; (alias = symbol_table_alias(table, symbol, i)); i++) {
        if (spells(written, alias)) {
            g_hash_table_insert(trial->agreed, (void *)symbol, (void *)written);
            return true;
        }
    }
    return false;
}

static void object(Trial *trial, const char *what, uint64_t address)
{
    if (!trial->objection)
        trial->objection = g_strdup_printf("it does not have %s at %" PRIx64, what, address);
}

static void check_name(Trial *trial, const char *name, uint64_t address, bool is_start)
{
    if (is_placeholder(name))
        return;
    const Symbol *symbol = image_symbol_at(&trial->image, address);
    /* A stripped file cannot tell, and oprofile gives unnamed code to the symbol before it. */
    if (symbol ? symbol->is_unnamed : image_segment_holds(&trial->image, address))
        return;
    if (symbol && has_name(trial, symbol, name) && (!is_start || symbol->address == address))
        trial->agreements++;
    else
        object(trial, name, address);
}

static void check_boundary(Trial *trial, uint64_t address)
{
    const Function *function =
        image_function(&trial->image, image_symbol_at(&trial->image, address));
    const Instruction *instruction = function ? function_instruction_at(function, address) : NULL;
    if (instruction && instruction->address != address && instruction->flow != FLOW_UNKNOWN)
        object(trial, "an instruction", address);
}

static void check_code(Trial *trial, const Snapshot *listing, const Fact *code)
{
    if (listed_code_is_blank(listing, code))
        return;
    const CodeSource *source = image_code(&trial->image);
    const uint8_t *own = source->bytes_at(source->data, code->address, code->size);
    if (!own || memcmp(own, listing->code->data + code->number, code->size) != 0)
        object(trial, "the listed code", code->address);
}

static void check_listing(Trial *trial, const Snapshot *listing)
{
    const GArray *functions = listing->facts[FACT_FUNCTION], *code = listing->facts[FACT_CODE];
    const GArray *instructions = listing->facts[FACT_INSTRUCTION];
    for (guint i = 0; i < functions->len; i++) {
        const Fact *function = &g_array_index(functions, Fact, i);
        /* An excerpt need not start where its function does. */
        check_name(trial, function->name, function->address, !instructions->len);
    }
    for (guint i = 0; i < code->len && !trial->objection; i++)
        check_code(trial, listing, &g_array_index(code, Fact, i));
    for (guint i = 0; i < instructions->len && !trial->objection; i++)
        check_boundary(trial, g_array_index(instructions, Fact, i).address);
}

/* Why a file is not the one that the text was made from, to be freed; NULL if it fits. */
static char *objection_to(const Search *search, ElfFile *file)
{
    g_autoptr(GHashTable) agreed = g_hash_table_new(NULL, NULL);
    g_autofree char *path = module_file_path(search->module);
    Trial trial = {image_on_trial(search->image, store_elf_backing(search->store, file, path)),
                   .agreed = agreed};
    const GArray *locations = survey_locations(search->survey, search->image->module);
    for (guint i = 0; locations && i < locations->len && !trial.objection; i++) {
        const Location *location =
            profile_location(search->profile, g_array_index(locations, LocationId, i));
        check_name(&trial, profile_string(search->profile, location->symbol),
                   location->position - !!(location->flags & LOCATION_RETURN), false);
    }
    if (search->module->snapshot)
        check_listing(&trial, search->module->snapshot);
    if (!trial.objection && !trial.agreements)
        return g_strdup("it has none of the functions");
    return trial.objection;
}

/* Returns the objection to a file that is there but does not fit. */
static char *try_path(Search *search, const char *path)
{
    ElfFile *file = store_elf_file(search->store, path, NULL);
    char *objection = file ? objection_to(search, file) : NULL;
    if (file && !objection)
        search_accept_file(search, file, IMAGE_ASSUMED);
    return objection;
}

static void search_by_fit(Search *search, GPtrArray *paths)
{
    const Image *image = search->image;
    for (char **given = search->store->search.binaries; given && *given && !image->backing;
         given++) {
        g_autofree char *objection = try_path(search, *given);
        if (objection && (search_is_namesake(search, *given) || !*search->module->name))
            diagnose(image->diagnostics, SEVERITY_WARNING, MISFIT, *given, objection);
    }
    for (guint i = 0; i < paths->len && !image->backing; i++) {
        g_autofree char *objection = try_path(search, paths->pdata[i]);
        if (objection)
            search_fail(search, IMAGE_MISMATCHED, MISFIT, (char *)paths->pdata[i], objection);
    }
}

void search_linked(Search *search)
{
    const Module *module = search->module;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = module_file_path(module);
    if (path)
        store_add_rooted(search->store, paths, path);
    if (search->store->search.vmlinux && strstr(module->name, "vmlinux"))
        g_ptr_array_add(paths, g_strdup(search->store->search.vmlinux));
    if (module->build_id.size)
        search_by_build_id(search, paths, "elf", false);
    else if (survey_locations(search->survey, search->image->module) || module->snapshot)
        search_by_fit(search, paths);
    /* The text has the names, so little is lost without a file. */
    search->is_usual = search->image->status != IMAGE_MISMATCHED;
    if (search->image->backing)
        return;
    if (module->snapshot) {
        Backing *listed = snapshot_backing_new(module, &search->profile->origin);
        search_accept(search, listed, IMAGE_LISTED, "the input's own listing");
        search->owns_backing = true;
    } else if (!search->problem) {
        search_accept(search, NULL, IMAGE_LISTED, "the input, which has no code; see --binary");
    }
}
