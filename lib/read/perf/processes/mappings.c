#include "read/perf/processes/mappings.h"

enum { MAPPED_SHARED = 1 };

static void parse_identity(Record *record, Mapping *mapping)
{
    Cursor identity = cursor_take(&record->body, 24, 1);
    if (record->misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(&identity);
        cursor_skip(&identity, 3);
        mapping->build_id.size = MIN(size, sizeof mapping->build_id.bytes);
        for (size_t i = 0; i < mapping->build_id.size; i++)
            mapping->build_id.bytes[i] = cursor_u8(&identity);
    } else {
        mapping->device = cursor_u64(&identity);
        mapping->inode = cursor_u64(&identity);
        mapping->generation = (uint32_t)cursor_u64(&identity);
    }
    cursor_skip(&record->body, 4); /* protection */
    mapping->is_shared = cursor_u32(&record->body) & MAPPED_SHARED;
}

static void set_size(Mapping *mapping, uint64_t size)
{
    if (__builtin_add_overflow(mapping->start, size, &mapping->end))
        mapping->end = UINT64_MAX;
}

static void parse_kernel_symbol(Cursor *body, Mapping *mapping)
{
    *mapping = (Mapping){.start = cursor_u64(body), .in_kernel = true, .is_symbol = true};
    uint32_t size = cursor_u32(body);
    cursor_skip(body, 2); /* its type */
    bool is_going_away = cursor_u16(body) & 1;
    set_size(mapping, is_going_away ? 0 : size);
}

static void parse_mmap(Record *record, Mapping *mapping, int32_t *pid)
{
    Cursor *body = &record->body;
    CpuMode mode = record->misc & MISC_MODE_MASK;
    *pid = (int32_t)cursor_u32(body);
    cursor_skip(body, 4); /* tid */
    *mapping = (Mapping){
        .start = cursor_u64(body),
        .in_kernel = mode == MODE_KERNEL,
        .is_data = record->misc & MISC_MMAP_DATA,
    };
    uint64_t size = cursor_u64(body);
    /* Where perf may not see the kernel's addresses, it writes an empty mapping for all of them. */
    set_size(mapping, mapping->in_kernel && !mapping->start && !size ? UINT64_MAX : size);
    if (mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        mapping->end = mapping->start;
    mapping->offset = cursor_u64(body);
    if (record->type == RECORD_MMAP2)
        parse_identity(record, mapping);
}

bool mapping_parse(Record *record, StringPool *strings, Mapping *mapping, int32_t *pid)
{
    *pid = UNKNOWN_ID;
    if (record->type == RECORD_KSYMBOL)
        parse_kernel_symbol(&record->body, mapping);
    else
        parse_mmap(record, mapping, pid);
    g_autofree char *path = cursor_text(&record->body, cursor_left(&record->body));
    mapping->path = string_pool_id(strings, path);
    return !record->body.failed;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

bool path_is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[stack", "[heap]",    "[anon"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return !*path;
}

bool mapping_is_file_code(const Mapping *mapping, const char *path)
{
    return !mapping->in_kernel && !mapping->is_data && path[0] == '/' && !path_is_anonymous(path);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *kernel_module_name(const char *path, StringPool *strings)
{
    if (path[0] == '[')
        return path;
    const char *base = base_name(path), *suffix = strstr(base, ".ko");
    g_autofree char *name = g_strndup(base, suffix ? (size_t)(suffix - base) : strlen(base));
    return string_pool_printf(strings, "[%s]", g_strdelimit(name, "-", '_'));
}

static Module kernel_module(const Mapping *mapping, const char *path, StringPool *strings)
{
    if (mapping->is_symbol)
        return (Module){MODULE_UNKNOWN, .name = path};
    if (g_str_has_prefix(path, KERNEL_NAME) || g_str_has_prefix(base_name(path), "vmlinux")) {
        const char *anchor = path[0] == '[' ? path + strlen(KERNEL_NAME) : "";
        return (Module){MODULE_KERNEL, KERNEL_NAME, KERNEL_NAME, .anchor = *anchor ? anchor : NULL,
                        .start = mapping->offset};
    }
    return (Module){MODULE_KERNEL_MODULE, kernel_module_name(path, strings), path,
                    .start = mapping->start};
}

static Module user_module(const Mapping *mapping, const char *path, int32_t pid,
                          StringPool *strings)
{
    if (path_is_anonymous(path))
        return (Module){MODULE_ANONYMOUS, string_pool_printf(strings, "[JIT] tid %d", pid),
                        .pid = pid};
    uint64_t size = mapping->end - mapping->start;
    if (g_str_equal(path, "[vdso]"))
        return (Module){MODULE_VDSO, path, path, .extent = size};
    if (path[0] == '[')
        return (Module){MODULE_UNKNOWN, .name = path};
    return (Module){MODULE_FILE,
                    base_name(path),
                    path,
                    .inode = mapping->is_inode_reused ? INODE_REUSED : mapping->inode,
                    .extent = mapping->offset + size,
                    .check = mapping->check,
                    .generation = mapping->generation,
                    .users = {pid, pid}};
}

void mapping_find_module(Mapping *mapping, const Recording *recording, int32_t pid)
{
    if (mapping->is_data)
        return;
    Profile *profile = recording->profile;
    const char *path = profile_string(profile, mapping->path);
    Module module = mapping->in_kernel ? kernel_module(mapping, path, profile->strings)
                                       : user_module(mapping, path, pid, profile->strings);
    const BuildId *listed = module.path && !file_check_is_refusal(mapping->check)
                                ? g_hash_table_lookup(recording->build_ids, module.path)
                                : NULL;
    module.build_id = listed && !mapping->build_id.size ? *listed : mapping->build_id;
    mapping->module = profile_add_module(profile, &module);
}

Location mapping_locate(const Mapping *mapping, const Profile *profile, uint64_t address)
{
    Location location = {address, mapping->module, LOCATION_POSITIONED};
    ModuleKind kind = profile_module(profile, mapping->module)->kind;
    if (kind == MODULE_FILE)
        location.position = address - mapping->start + mapping->offset;
    else if (kind == MODULE_VDSO)
        location.position = address - mapping->start;
    else if (kind == MODULE_UNKNOWN)
        location =
            (Location){.module = mapping->module, .symbol = mapping->is_symbol ? mapping->path : 0};
    return location;
}
