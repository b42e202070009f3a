#include "image/images.h"

#include "base/text.h"
#include "image/elf_image.h"
#include "image/find/search.h"
#include "image/snapshot/snapshot_image.h"

enum { SITES_PER_BLOCK = 1024, MOST_WARNINGS = 3 };

struct Images {
    ImageStore *store;
    const Profile *profile;
    Diagnostics *diagnostics;
    GPtrArray *images;      /* by ModuleId; NULL until asked for */
    GPtrArray *site_blocks; /* blocks, so that a Site stays put while a reader adds locations */
    GPtrArray *backings;    /* those that are not the store's */
    Survey *survey;
    unsigned warnings[2][2]; /* by whether the file is a program, and whether it was refused */
};

static void image_free(void *data)
{
    Image *image = data;
    if (!image)
        return;
    g_hash_table_unref(image->asked);
    g_hash_table_unref(image->fields);
    g_array_unref(image->arguments);
    g_hash_table_unref(image->variables);
    g_hash_table_unref(image->members);
    g_free(image->problem);
    g_free(image);
}

Images *images_new(ImageStore *store, const Profile *profile, Diagnostics *diagnostics)
{
    Images *images = g_new(Images, 1);
    *images = (Images){
        .store = store,
        .profile = profile,
        .diagnostics = diagnostics,
        .images = g_ptr_array_new_with_free_func(image_free),
        .site_blocks = g_ptr_array_new_with_free_func(g_free),
        .backings = g_ptr_array_new_with_free_func((GDestroyNotify)backing_free),
        .survey = survey_new(profile),
    };
    return images;
}

void images_free(Images *images)
{
    if (!images)
        return;
    survey_free(images->survey);
    g_ptr_array_unref(images->backings);
    g_ptr_array_unref(images->site_blocks);
    g_ptr_array_unref(images->images);
    g_free(images);
}

static char *describe_source(const Search *search)
{
    const ElfFile *file = image_elf_file(search->image);
    if (!file)
        return g_strdup(search->source);
    const ElfFile *symbols = image_symbol_file(search->image);
    if (!symbols)
        return g_strdup_printf("%s, which is stripped and names only what it exports", file->path);
    return symbols == file ? g_strdup(file->path)
                           : g_strdup_printf("%s and %s", file->path, symbols->path);
}

static const char *shown_name(const Module *module)
{
    return *module->name ? module->name : "the unnamed image";
}

static void report_success(Images *images, ModuleId id, const Search *search)
{
    static const char *const proofs[] = {
        [IMAGE_ASSUMED] = " (no build id to check)",
        [IMAGE_MATCHED] = " (build id matches)",
        [IMAGE_LISTED] = "",
    };
    g_autofree char *source = describe_source(search);
    bool has_other_id = search->image->status == IMAGE_ASSUMED && search->module->build_id.size &&
                        search->module->kind == MODULE_FILE;
    diagnose(images->diagnostics, SEVERITY_DETAIL, "%s: symbols from %s%s",
             shown_name(search->module), source,
             has_other_id ? " (perf read the build id of another file)"
                          : proofs[search->image->status]);
    /* perf records the build ids of sampled files alone, so a mere caller never has one. */
    if (search->image->status == IMAGE_ASSUMED && !search->is_usual &&
        survey_has_samples(images->survey, id))
        diagnose(images->diagnostics, SEVERITY_WARNING,
                 "files without a recorded build id are assumed unchanged; --verbose lists them");
}

/* A recording from elsewhere lacks dozens of files. Libraries must not crowd out its programs. */
static void report_problem(Images *images, ModuleId id, const Search *search)
{
    unsigned *warnings =
        &images->warnings[search->module->is_program][search->image->status == IMAGE_MISMATCHED];
    bool is_quiet = search->is_usual || survey_is_minor(images->survey, id);
    g_autofree char *problem = g_strjoin("; ", search->problem, search->fetch_failure, NULL);
    if (!is_quiet)
        search->image->problem = text_printable(problem);
    if (!is_quiet && ++*warnings > MOST_WARNINGS) {
        is_quiet = true;
        diagnose(images->diagnostics, SEVERITY_WARNING,
                 "more files are missing or are other builds; --verbose lists them");
    }
    if (is_quiet)
        diagnose(images->diagnostics, SEVERITY_DETAIL, "%s: no symbols: %s",
                 shown_name(search->module), problem);
    else
        diagnose(images->diagnostics, SEVERITY_WARNING, "%s", problem);
}

static void search_pack(Search *search)
{
    Backing *backing = snapshot_backing_new(search->module, &search->profile->origin);
    search_accept(search, backing, search->module->snapshot->status, "the pack");
    search->owns_backing = true;
}

static void open_image(Images *images, ModuleId id, Image *image)
{
    static void (*const searches[])(Search *) = {
        [MODULE_FILE] = search_binary,
        [MODULE_VDSO] = search_vdso,
        [MODULE_ANONYMOUS] = search_anonymous,
        [MODULE_KERNEL] = search_kernel,
        [MODULE_KERNEL_MODULE] = search_kernel_module,
        [MODULE_LINKED] = search_linked,
    };
    const Module *module = profile_module(images->profile, id);
    if (module->kind == MODULE_UNKNOWN)
        return;
    Search search = {
        .store = images->store,
        .profile = images->profile,
        .siblings = survey_siblings(images->survey),
        .module = module,
        .survey = images->survey,
        .image = image,
    };
    (module->pack ? search_pack : searches[module->kind])(&search);
    if (search.owns_backing)
        g_ptr_array_add(images->backings, image->backing);
    (image->status >= IMAGE_ASSUMED ? report_success : report_problem)(images, id, &search);
    g_free(search.source);
    g_free(search.problem);
    g_free(search.fetch_failure);
}

static void **slot_of(GPtrArray *array, guint index)
{
    if (index >= array->len)
        g_ptr_array_set_size(array, (int)index + 1);
    return &array->pdata[index];
}

Image *images_get(Images *images, ModuleId module)
{
    Image *image = *slot_of(images->images, module);
    if (!image) {
        image = *slot_of(images->images, module) = g_new(Image, 1);
        *image = (Image){
            .module = module,
            .store = images->store,
            .diagnostics = images->diagnostics,
            .arguments = g_array_new(FALSE, FALSE, sizeof(Fact)),
            .asked = g_hash_table_new(NULL, NULL),
            .fields = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .variables = g_hash_table_new(NULL, NULL),
            .members = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        };
        open_image(images, module, image);
    }
    return image;
}

const char *images_problem(Images *images, ModuleId module)
{
    return images_get(images, module)->problem;
}

bool images_address(Images *images, ModuleId module, uint64_t position, uint64_t *address)
{
    const Image *image = images_get(images, module);
    ModuleKind kind = profile_module(images->profile, module)->kind;
    if (profile_module(images->profile, module)->pack && image->backing) {
        const Fact *fact = fact_holding(image_facts(image, FACT_POSITIONS), position);
        if (fact)
            *address = fact->number + (position - fact->address);
        return fact;
    }
    if ((kind == MODULE_FILE || kind == MODULE_VDSO) && image_elf_file(image))
        return elf_file_address_of(image_elf_file(image), position, address);
    if (!image->backing && kind != MODULE_LINKED && kind != MODULE_ANONYMOUS)
        return false;
    *address = position + image->shift;
    return true;
}

static Site resolve(Images *images, const Location *location)
{
    Site site = {
        .image = images_get(images, location->module),
        .is_return = location->flags & LOCATION_RETURN,
    };
    site.has_address = location->flags & LOCATION_POSITIONED &&
                       images_address(images, location->module, location->position - site.is_return,
                                      &site.address);
    if (site.has_address) {
        site.symbol = image_symbol_at(site.image, site.address);
        site.address += site.is_return;
    }
    if (location->symbol)
        site.name = profile_string(images->profile, location->symbol);
    else if (site.symbol)
        site.name = site.symbol->name;
    return site;
}

const Site *images_site(Images *images, LocationId location)
{
    void **block = slot_of(images->site_blocks, location / SITES_PER_BLOCK);
    if (!*block)
        *block = g_new0(Site, SITES_PER_BLOCK);
    Site *site = (Site *)*block + location % SITES_PER_BLOCK;
    if (!site->image)
        *site = resolve(images, profile_location(images->profile, location));
    return site;
}

SourceLine images_line(Images *images, LocationId location)
{
    const Site *site = images_site(images, location);
    SourceLine line = {0};
    if (site->has_address)
        line = image_line_at(site->image, site->address - site->is_return);
    const Location *written = profile_location(images->profile, location);
    if (line.file || !written->file)
        return line;
    return (SourceLine){profile_string(images->profile, written->file), written->line};
}
