#include "image/elf_image.h"

#include "image/dwarf/inlined_names.h"
#include "image/elf/elf_symbols.h"
#include "image/elf/got.h"
#include "image/find/debug_files.h"
#include "image/source/source_files.h"
#include "image/source/sources.h"
#include "image/store.h"
#include "image/unwind/cfi.h"

typedef struct {
    Backing backing;
    ElfFile *file;
    char *recorded_path;
    ImageStore *store;
    /* Each of these is looked for once, when it is first needed. */
    ElfFile *debug_file;
    ElfFile *embedded; /* owned */
    DebugInfo *debug_info;
    Fetched fetched;     /* what debuginfod said of the debug file */
    char *dwarf_problem; /* why DWARF that is there cannot be used */
    Sources *sources;
    SourceFiles *source_files;
    Expander *expander;
    InlinedNames *inlined_names;
    Dwarf_CFI *eh_frame;
    GArray *slots; /* GotSlot */
    bool sought_debug_file, sought_embedded, sought_debug_info, sought_eh_frame;
} ElfBacking;

static const BackingOps elf_ops;

static ElfBacking *elf_backing(const Image *image)
{
    return image->backing && image->backing->ops == &elf_ops ? (ElfBacking *)image->backing : NULL;
}

static bool is_first_time(bool *is_done)
{
    bool is_first = !*is_done;
    *is_done = true;
    return is_first;
}

const ElfFile *image_elf_file(const Image *image)
{
    return elf_backing(image) ? elf_backing(image)->file : NULL;
}

bool image_segment_holds(Image *image, uint64_t link_address)
{
    return image_elf_file(image) && elf_file_segment_at(image_elf_file(image), link_address);
}

Symbol image_dynamic_symbol(Image *image, const char *name)
{
    ElfSymbols exported = elf_symbols(image_elf_file(image), SHT_DYNSYM);
    GElf_Sym symbol;
    for (size_t i = 0; elf_symbols_get(&exported, i, &symbol); i++)
        if (g_str_equal(elf_symbols_name(&exported, &symbol), name))
            return (Symbol){name, symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value,
                            symbol.st_size};
    return (Symbol){0};
}

const Symbol *image_function_in_slot(Image *image, uint64_t slot)
{
    ElfBacking *elf = elf_backing(image);
    if (!elf)
        return NULL;
    elf->slots = elf->slots ?: got_slots(elf->file);
    const GotSlot *found = last_up_to_address(elf->slots, slot);
    if (!found || found->slot != slot)
        return NULL;
    if (!found->target.address)
        return found->target.name ? &found->target : NULL;
    const Symbol *function = image_symbol_at(image, found->target.address);
    return function && function->address == found->target.address ? function : NULL;
}

static bool has_symtab(const ElfFile *file)
{
    return elf_symbols(file, SHT_SYMTAB).symbols;
}

/* That no server has a file is usual, and matters only where it leaves a program without names. */
static void report_fetch(const Image *image, const ElfBacking *elf)
{
    const Fetched *fetched = &elf->fetched;
    bool lacks_names = elf->file->is_program && !has_symtab(elf->file);
    if (!fetched->is_declined)
        diagnose(image->diagnostics, SEVERITY_WARNING, "some names or lines are missing: %s",
                 fetched->failure);
    diagnose(image->diagnostics,
             fetched->is_declined && lacks_names ? SEVERITY_WARNING : SEVERITY_DETAIL,
             "%s: no debug file: %s", elf->file->path, fetched->failure);
}

static ElfFile *separate_debug_file(Image *image)
{
    ElfBacking *elf = elf_backing(image);
    if (is_first_time(&elf->sought_debug_file))
        elf->debug_file =
            find_debug_file(image->store, elf->file, elf->recorded_path, &elf->fetched);
    if (elf->fetched.failure && is_first_time(&image->told_of_fetch))
        report_fetch(image, elf);
    return elf->debug_file;
}

const ElfFile *image_symbol_file(Image *image)
{
    ElfBacking *elf = elf_backing(image);
    if (!elf || has_symtab(elf->file))
        return image_elf_file(image);
    if (has_symtab(separate_debug_file(image)))
        return elf->debug_file;
    if (is_first_time(&elf->sought_embedded))
        elf->embedded = elf_file_embedded(elf->file);
    return has_symtab(elf->embedded) ? elf->embedded : NULL;
}

bool image_elf_symbol_value(Image *image, const char *name, uint64_t *value)
{
    ElfSymbols symbols = elf_symbols(image_symbol_file(image), SHT_SYMTAB);
    GElf_Sym symbol;
    for (size_t i = 0; elf_symbols_get(&symbols, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF &&
            strcmp(elf_symbols_name(&symbols, &symbol), name) == 0) {
            *value = symbol.st_value;
            return true;
        }
    }
    return false;
}

/* Only a plain word is sure to be spelled out in a name that is still mangled. */
static bool is_plain_word(const char *name)
{
    return !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

bool image_may_name(Image *image, const char *name)
{
    if (!elf_backing(image) || !is_plain_word(name))
        return true;
    ElfSymbols all = elf_symbols(image_symbol_file(image), SHT_SYMTAB);
    ElfSymbols exported = elf_symbols(image_elf_file(image), SHT_DYNSYM);
    return elf_symbols_may_spell(&exported, name) || elf_symbols_may_spell(&all, name);
}

/* The table outlives the image that loaded it, so this has none to report to. */
static const char *file_at(void *backing, uint64_t address)
{
    Image image = image_on_trial(&(Image){.store = ((ElfBacking *)backing)->store}, backing);
    DebugInfo *info = image_debug_info(&image);
    return info ? debug_info_file_at(info, address) : NULL;
}

static SymbolTable *load_functions(Image *image)
{
    const ElfFile *file = image_elf_file(image);
    ElfSymbols all = elf_symbols(image_symbol_file(image), SHT_SYMTAB);
    ElfSymbols exported = elf_symbols(file, SHT_DYNSYM);
    SymbolTable *table = symbol_table_new(ALIAS_BEST);
    elf_symbols_add_functions(&all, file, table);
    elf_symbols_add_functions(&exported, file, table);
    plt_add_stubs(file, &all, table);
    g_autoptr(GArray) frames = eh_frame_functions(file);
    symbol_table_finish(table, frames);
    symbol_table_keep_apart(table, (SourceFinder){file_at, image->backing});
    return table;
}

static SymbolTable *load_variables(Image *image)
{
    ElfSymbols all = elf_symbols(image_symbol_file(image), SHT_SYMTAB);
    ElfSymbols exported = elf_symbols(image_elf_file(image), SHT_DYNSYM);
    SymbolTable *table = symbol_table_new(ALIAS_BEST);
    elf_symbols_add_variables(&all, table);
    elf_symbols_add_variables(&exported, table);
    symbol_table_finish(table, NULL);
    return table;
}

static void open_debug_info(Image *image, ElfBacking *elf)
{
    ElfFile *file = has_dwarf(elf->file) ? elf->file : separate_debug_file(image);
    /* A kernel module's DWARF is right only after relocation. */
    if (elf->file->header.e_type == ET_REL || !file || !has_dwarf(file))
        return;
    g_autoptr(GError) error = NULL;
    ElfFile *shared = find_shared_debug_file(image->store, file, &error);
    elf->debug_info = debug_info_new(file, shared, image->store->inputs);
    if (!elf->debug_info)
        elf->dwarf_problem =
            g_strdup_printf("%s gives no lines or fields: %s", file->path,
                            error ? error->message : "its debug information cannot be read");
}

static void report_dwarf(Image *image, const ElfBacking *elf)
{
    if (!has_dwarf(elf->file))
        separate_debug_file(image);
    if (elf->dwarf_problem)
        diagnose(image->diagnostics, SEVERITY_WARNING, "%s", elf->dwarf_problem);
    else if (!elf->debug_info)
        diagnose(image->diagnostics, SEVERITY_DETAIL,
                 "%s: no debug information, so no source lines or fields", elf->file->path);
}

DebugInfo *image_debug_info(Image *image)
{
    ElfBacking *elf = elf_backing(image);
    if (!elf)
        return NULL;
    if (is_first_time(&elf->sought_debug_info))
        open_debug_info(image, elf);
    if (is_first_time(&image->told_of_dwarf))
        report_dwarf(image, elf);
    return elf->debug_info;
}

static SourceLine line_at(Image *image, uint64_t address)
{
    DebugInfo *info = image_debug_info(image);
    return info ? debug_info_line_at(info, address) : (SourceLine){0};
}

static void inline_frames(Image *image, uint64_t address, bool qualified, GArray *frames)
{
    ElfBacking *elf = elf_backing(image);
    DebugInfo *info = image_debug_info(image);
    if (!info)
        return;
    guint first = frames->len;
    g_autoptr(GArray) dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug_info_inline_frames(info, address, frames, dies);
    for (guint i = 0; qualified && i < dies->len; i++) {
        if (!elf->inlined_names)
            elf->inlined_names = inlined_names_new(info);
        g_array_index(frames, InlineFrame, first + i).name =
            inlined_name(elf->inlined_names, image, &g_array_index(dies, Dwarf_Die, i));
    }
}

static char *full_name(Image *image, const Symbol *symbol)
{
    return symbol_table_full_name(image_function_table(image), symbol);
}

static const char *file_label(Image *image, const char *path)
{
    ElfBacking *elf = elf_backing(image);
    if (image_debug_info(image) && !elf->source_files)
        elf->source_files = source_files_new(elf->debug_info);
    return elf->source_files ? source_files_label(elf->source_files, path) : NULL;
}

static const char *source_at(Image *image, uint64_t address)
{
    SourceLine line = line_at(image, address);
    return line.file ? sources_line(elf_backing(image)->sources, line, image->diagnostics) : NULL;
}

Expander *image_expander(Image *image)
{
    ElfBacking *elf = elf_backing(image);
    if (!image_debug_info(image))
        return NULL;
    return elf->expander = elf->expander ?: expander_new(elf->sources, elf->debug_info);
}

static bool has_debug_frame(const ElfFile *file)
{
    return file && (elf_file_section(file, ".debug_frame", NULL) ||
                    elf_file_section(file, ".zdebug_frame", NULL));
}

static Dwarf_Frame *frame_in(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *frame;
    return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}

Dwarf_Frame *image_cfi_frame(Image *image, uint64_t link_address)
{
    ElfBacking *elf = elf_backing(image);
    if (!elf)
        return NULL;
    if (is_first_time(&elf->sought_eh_frame))
        elf->eh_frame = dwarf_getcfi_elf(elf->file->elf);
    Dwarf_Frame *frame = frame_in(elf->eh_frame, link_address);
    if (frame || !(has_debug_frame(elf->file) || has_debug_frame(separate_debug_file(image))))
        return frame;
    DebugInfo *info = image_debug_info(image);
    return info ? frame_in(dwarf_getcfi(debug_info_dwarf(info)), link_address) : NULL;
}

static const uint8_t *bytes_at(void *file, uint64_t address, size_t size)
{
    Cursor bytes = elf_file_bytes_from(file, address, size);
    return bytes.failed ? NULL : cursor_bytes(&bytes, size);
}

static void elf_backing_free(Backing *backing)
{
    ElfBacking *elf = (ElfBacking *)backing;
    if (elf->eh_frame)
        dwarf_cfi_end(elf->eh_frame);
    g_clear_pointer(&elf->slots, g_array_unref);
    inlined_names_free(elf->inlined_names);
    expander_free(elf->expander);
    source_files_free(elf->source_files);
    sources_free(elf->sources);
    debug_info_free(elf->debug_info);
    elf_file_free(elf->embedded);
    fetched_clear(&elf->fetched);
    g_free(elf->dwarf_problem);
    g_free(elf->recorded_path);
    g_free(elf);
}

static const BackingOps elf_ops = {
    .load_functions = load_functions,
    .load_variables = load_variables,
    .line_at = line_at,
    .inline_frames = inline_frames,
    .full_name = full_name,
    .file_label = file_label,
    .source_at = source_at,
    .free = elf_backing_free,
};

static Backing *elf_backing_new(ImageStore *store, ElfFile *file, const char *recorded_path)
{
    ElfBacking *elf = g_new(ElfBacking, 1);
    *elf = (ElfBacking){
        .backing.ops = &elf_ops,
        .backing.code = {elf_file_machine(file), file->header.e_ident[EI_DATA] == ELFDATA2MSB,
                         bytes_at, file},
        .file = file,
        .recorded_path = g_strdup(recorded_path),
        .store = store,
        .sources = sources_new(store, file),
    };
    return &elf->backing;
}

Backing *store_elf_backing(ImageStore *store, ElfFile *file, const char *recorded_path)
{
    /* A debug link is also followed from where the file ran, so it may lead to other symbols. */
    if (!elf_file_section(file, ".gnu_debuglink", NULL) ||
        g_strcmp0(recorded_path, file->path) == 0)
        recorded_path = NULL;
    g_autofree char *key = g_strdup_printf("%p %s", (void *)file, recorded_path ?: "");
    Backing *backing = g_hash_table_lookup(store->backings, key);
    if (!backing) {
        backing = elf_backing_new(store, file, recorded_path);
        g_hash_table_insert(store->backings, g_steal_pointer(&key), backing);
    }
    return backing;
}
