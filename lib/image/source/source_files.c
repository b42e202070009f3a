/* libdw gives a table's files only after decoding all its lines, so this reads the headers. */
#include "image/source/source_files.h"

#include "image/dwarf/die.h"
#include "image/elf/debug_sections.h"
#include "image/source/paths.h"
#include "image/symbols/hash_index.h"

#include <dwarf.h>

enum { MOST_ENTRIES = 1 << 22 };

/* A file or a directory. Its strings are in the DWARF. */
typedef struct {
    const char *name;
    const char *folder; /* or NULL */
    const char *built_in;
} Entry;

struct SourceFiles {
    GArray *entries;
    HashIndex *index;   /* by base name */
    GHashTable *labels; /* from a base name to PathLabels */
};

typedef struct {
    Cursor strings;      /* .debug_str */
    Cursor line_strings; /* .debug_line_str */
    const char *built_in;
    bool is_wide;
    GArray *folders; /* Entry */
    size_t entries_read;
} Reader;

/* Empty if it does not end. */
static const char *take_string(Cursor *bytes)
{
    const char *text = (const char *)bytes->at;
    cursor_skip(bytes, strnlen(text, cursor_left(bytes)) + 1);
    return bytes->failed ? "" : text;
}

static uint64_t take_offset(const Reader *reader, Cursor *bytes)
{
    return reader->is_wide ? cursor_u64(bytes) : cursor_u32(bytes);
}

/* Reads a value into `text` or `number`, whichever it is. */
static void take_value(const Reader *reader, Cursor *bytes, uint64_t form, const char **text,
                       uint64_t *number)
{
    if (form == DW_FORM_string) {
        *text = take_string(bytes);
    } else if (form == DW_FORM_line_strp || form == DW_FORM_strp) {
        Cursor at = cursor_ahead(form == DW_FORM_strp ? reader->strings : reader->line_strings,
                                 take_offset(reader, bytes));
        *text = take_string(&at);
    } else if (form == DW_FORM_udata) {
        *number = cursor_leb128(bytes);
    } else if (form == DW_FORM_data1 || form == DW_FORM_data2) {
        *number = form == DW_FORM_data1 ? cursor_u8(bytes) : cursor_u16(bytes);
    } else if (form == DW_FORM_data4 || form == DW_FORM_data8 || form == DW_FORM_data16) {
        cursor_skip(bytes, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
    } else {
        cursor_fail(bytes);
    }
}

/* Units can share one long table, so the size of the file does not bound the work. */
static bool add_entry(Reader *reader, GArray *entries, const char *name, uint64_t folder)
{
    bool has_folder = entries != reader->folders && folder < reader->folders->len;
    Entry entry = {name, has_folder ? g_array_index(reader->folders, Entry, folder).name : NULL,
                   reader->built_in};
    g_array_append_val(entries, entry);
    return ++reader->entries_read < MOST_ENTRIES;
}

/* From DWARF 5 on, a list starts with the meaning and the form of each of its columns. */
static void read_described_list(Reader *reader, Cursor *header, GArray *entries)
{
    uint8_t columns = cursor_u8(header);
    Cursor formats = *header;
    for (int i = 0; i < 2 * columns; i++)
        cursor_leb128(header);
    for (uint64_t left = cursor_leb128(header); left > 0; left--) {
        Cursor format = formats;
        const char *name = "";
        uint64_t folder = 0;
        for (int i = 0; i < columns; i++) {
            uint64_t meaning = cursor_leb128(&format);
            take_value(reader, header, cursor_leb128(&format),
                       meaning == DW_LNCT_path ? &name : &(const char *){0},
                       meaning == DW_LNCT_directory_index ? &folder : &(uint64_t){0});
        }
        if (header->failed || !add_entry(reader, entries, name, folder))
            return;
    }
}

static void read_old_lists(Reader *reader, Cursor *header, GArray *files)
{
    const char *name = reader->built_in;
    while (add_entry(reader, reader->folders, name, 0) && *(name = take_string(header)))
        ;
    while (*(name = take_string(header)) && add_entry(reader, files, name, cursor_leb128(header))) {
        cursor_leb128(header); /* time */
        cursor_leb128(header); /* size */
    }
}

static void read_header(Reader *reader, Cursor header, GArray *files)
{
    reader->is_wide = cursor_u32(&header) == UINT32_MAX;
    cursor_skip(&header, reader->is_wide ? 8 : 0);
    uint16_t version = cursor_u16(&header);
    cursor_skip(&header, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    header = cursor_take(&header, take_offset(reader, &header), 1);
    cursor_skip(&header, version >= 4 ? 5 : 4);    /* how lines are encoded */
    cursor_skip(&header, cursor_u8(&header) - 1U); /* the lengths of the opcodes */
    g_array_set_size(reader->folders, 0);
    if (version < 5) {
        read_old_lists(reader, &header, files);
        return;
    }
    read_described_list(reader, &header, reader->folders);
    read_described_list(reader, &header, files);
}

static GArray *read_entries(DebugInfo *info)
{
    ElfFile *file = debug_info_file(info);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(Entry));
    Cursor tables = elf_file_debug_section(file, ".debug_line");
    Reader reader = {elf_file_debug_section(file, ".debug_str"),
                     elf_file_debug_section(file, ".debug_line_str"), .folders = folders};
    Dwarf_Die unit;
    uint8_t type;
    Dwarf_Off released = 0;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(debug_info_dwarf(info), cu, &cu, NULL, &type, &unit, NULL) == 0;) {
        if (!unit.addr || (type != DW_UT_compile && type != DW_UT_skeleton))
            continue;
        debug_info_release_passed(info, &unit, &released);
        reader.built_in = die_text(&unit, DW_AT_comp_dir);
        read_header(&reader, cursor_ahead(tables, die_number(&unit, DW_AT_stmt_list, UINT64_MAX)),
                    entries);
    }
    return entries;
}

SourceFiles *source_files_new(DebugInfo *info)
{
    GArray *entries = read_entries(info);
    uint32_t *hashes = g_new(uint32_t, entries->len);
    for (guint i = 0; i < entries->len; i++)
        hashes[i] = g_str_hash(path_base_name(g_array_index(entries, Entry, i).name));
    SourceFiles *files = g_new(SourceFiles, 1);
    *files = (SourceFiles){
        entries, hash_index_new(hashes, entries->len),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)path_labels_free)};
    return files;
}

void source_files_free(SourceFiles *files)
{
    if (!files)
        return;
    g_hash_table_unref(files->labels);
    hash_index_free(files->index);
    g_array_unref(files->entries);
    g_free(files);
}

static PathLabels *label_namesakes(const SourceFiles *files, const char *base)
{
    g_autoptr(GArray) found = hash_index_find(files->index, g_str_hash(base));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < found->len; i++) {
        const Entry *entry =
            &g_array_index(files->entries, Entry, g_array_index(found, uint32_t, i));
        g_autofree char *name =
            g_build_filename(g_path_is_absolute(entry->name) || !entry->folder ? "" : entry->folder,
                             entry->name, NULL);
        g_ptr_array_add(paths, source_path_from(entry->built_in, name));
    }
    return path_labels_new(paths);
}

const char *source_files_label(SourceFiles *files, const char *path)
{
    const char *base = path_base_name(path);
    PathLabels *labels = g_hash_table_lookup(files->labels, base);
    if (!labels)
        g_hash_table_insert(files->labels, g_strdup(base), labels = label_namesakes(files, base));
    return path_label(labels, path);
}
