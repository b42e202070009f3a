/*
 * An LWLock starts with the number of its tranche, and a table has each tranche's name. Nothing
 * exported leads to most locks, so shared memory is searched for their shape. A false find does no
 * harm, since only the addresses that are then seen to be used as locks get a name.
 */
#include "record/lwlocks.h"

#include "base/cursor.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum {
    LWLOCK_SIZE = 16,
    PADDED_SIZE = 128,
    MOST_TRANCHES = 1024,
    MOST_PROCESSES = 1 << 18,
    MOST_RUNS = 4096,
    LONGEST_NAME = 64,
    BLOCK_SIZE = 1 << 20,
    BUFFER_HEADER_SIZE = 64,
};

/* Locks of one tranche at equal distances. */
typedef struct {
    uint64_t first, stride, count;
} Run;

typedef struct {
    Process *process;
    Binary program;
    int memory;
    const char *names[MOST_TRANCHES];
    Run runs[MOST_TRANCHES]; /* the one under way in each */
    GString *lines;
    unsigned line_count;
} Server;

/* Zero if it cannot be read. */
static uint64_t number_at(const Server *server, uint64_t address, size_t size)
{
    uint8_t bytes[sizeof(uint64_t)];
    ssize_t got = file_read_at(server->memory, bytes, size, address);
    Cursor cursor = cursor_over(bytes, (size_t)MAX(got, 0), false);
    return size == 2 ? cursor_u16(&cursor) : size == 4 ? cursor_u32(&cursor) : cursor_u64(&cursor);
}

static uint64_t pointer_at(const Server *server, uint64_t address)
{
    return number_at(server, address, sizeof(uint64_t));
}

static uint64_t variable(const Server *server, const char *name)
{
    Symbol symbol = image_dynamic_symbol(server->program.image, name);
    return symbol.address
               ? number_at(server, symbol.address + server->program.bias, MIN(symbol.size, 8))
               : 0;
}

/* NULL unless it is a plain word. */
static const char *name_at(const Server *server, uint64_t address)
{
    char text[LONGEST_NAME + 1] = {0};
    file_read_at(server->memory, text, LONGEST_NAME, address);
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_- ");
    return length && !text[length] ? string_pool_keep(server->process->strings, text) : NULL;
}

/* The entry for XactBuffer, which is the first tranche after those of the individual locks. */
static uint64_t find_table(const Server *server)
{
    for (guint i = 0; i < server->process->regions->len; i++) {
        const Region *region = process_region(server->process, i);
        if (region->is_code || g_strcmp0(region->path, server->process->program) != 0)
            continue;
        size_t size = region->end - region->start;
        g_autofree uint8_t *bytes = g_malloc(size);
        Cursor words = cursor_over(
            bytes, (size_t)MAX(file_read_at(server->memory, bytes, size, region->start), 0), false);
        for (uint64_t at = region->start; cursor_left(&words); at += sizeof at) {
            uint64_t pointer = cursor_u64(&words);
            if (image_segment_holds(server->program.image, pointer - server->program.bias) &&
                g_strcmp0(name_at(server, pointer), "XactBuffer") == 0 &&
                g_strcmp0(name_at(server, cursor_u64(&(Cursor){words.at, words.end})),
                          "CommitTsBuffer") == 0)
                return at;
        }
    }
    return 0;
}

/* Returns the first number that is an extension's. */
static unsigned name_extensions(Server *server, uint64_t main_array)
{
    enum { ENTRY_SIZE = 16 };
    uint64_t entries = variable(server, "NamedLWLockTrancheArray");
    uint64_t first =
        MIN(number_at(server, main_array - sizeof(uint32_t), sizeof(uint32_t)), MOST_TRANCHES);
    for (uint64_t i = MIN(variable(server, "NamedLWLockTrancheRequests"), MOST_TRANCHES);
         i-- > 0;) {
        uint64_t id = number_at(server, entries + i * ENTRY_SIZE, sizeof(uint32_t));
        if (id < MOST_TRANCHES)
            server->names[id] = name_at(server, pointer_at(server, entries + i * ENTRY_SIZE + 8));
        first = MIN(first, id);
    }
    return (unsigned)first;
}

/* Before version 17 the individual locks have a table of their own. */
static bool name_tranches(Server *server, uint64_t main_array)
{
    unsigned individual = 0;
    while (individual < MOST_TRANCHES &&
           number_at(server, main_array + (uint64_t)individual * PADDED_SIZE, 2) == individual)
        individual++;
    uint64_t table = find_table(server);
    if (individual < 2 || !table)
        return false;
    table -= individual * sizeof table;
    uint64_t own_table =
        image_dynamic_symbol(server->program.image, "IndividualLWLockNames").address;
    for (unsigned id = 0, end = name_extensions(server, main_array); id < end; id++) {
        uint64_t entries = own_table && id < individual ? own_table + server->program.bias : table;
        const char *name = name_at(server, pointer_at(server, entries + id * sizeof table));
        if (name && id < individual && !g_str_has_suffix(name, "Lock"))
            name = string_pool_printf(server->process->strings, "%sLock", name);
        if (!name && id >= individual)
            break;
        server->names[id] = name;
    }
    return true;
}

static void add_line(Server *server, const char *name, Run run, unsigned size)
{
    if (run.count && server->line_count++ < MOST_RUNS)
        g_string_append_printf(server->lines, "\"%s\" %#" PRIx64 " %u %" PRIu64 " %" PRIu64 "\n",
                               name, run.first, size, MAX(run.stride, size), run.count);
}

static void add_lock(Server *server, unsigned tranche, uint64_t address)
{
    Run *run = &server->runs[tranche];
    if (run->count == 1)
        run->stride = address - run->first;
    if (run->count && address == run->first + run->count * run->stride) {
        run->count++;
        return;
    }
    add_line(server, server->names[tranche], *run, LWLOCK_SIZE);
    *run = (Run){address, 0, 1};
}

/* Its state has a flag at the top, and its list of waiters is empty or has processes' numbers. */
static bool is_lock(const Server *server, Cursor bytes, uint64_t address, unsigned *tranche)
{
    *tranche = cursor_u16(&bytes);
    uint16_t padding = cursor_u16(&bytes);
    uint32_t state = cursor_u32(&bytes), head = cursor_u32(&bytes), tail = cursor_u32(&bytes);
    if (*tranche >= MOST_TRANCHES || padding || !(state >> 28) || !server->names[*tranche])
        return false;
    bool is_in_place = address % PADDED_SIZE == 0 ||
                       address == server->runs[*tranche].first +
                                      server->runs[*tranche].count * server->runs[*tranche].stride;
    return (head == tail && (head == INT32_MAX || head == UINT32_MAX)) ||
           (is_in_place && head < MOST_PROCESSES && tail < MOST_PROCESSES);
}

static void search(Server *server, uint64_t start, uint64_t end)
{
    g_autofree uint8_t *block = g_malloc(BLOCK_SIZE + LWLOCK_SIZE);
    for (; start < end; start += BLOCK_SIZE) {
        ssize_t size =
            file_read_at(server->memory, block, MIN(end - start, BLOCK_SIZE + LWLOCK_SIZE), start);
        unsigned tranche;
        for (ssize_t at = 0; at + LWLOCK_SIZE <= size && at < BLOCK_SIZE; at += sizeof(uint32_t))
            if (is_lock(server, cursor_over(block + at, LWLOCK_SIZE, false), start + (uint64_t)at,
                        &tranche))
                add_lock(server, tranche, start + (uint64_t)at);
    }
}

/* The buffers themselves are nearly all of the memory, and have no locks. */
static void search_shared_memory(Server *server, uint64_t main_array)
{
    enum { USUAL_PAGE = 8192 };
    uint64_t blocks = variable(server, "BufferBlocks"), buffers = variable(server, "NBuffers");
    for (guint i = 0; i < server->process->regions->len; i++) {
        const Region *region = process_region(server->process, i);
        if (main_array - region->start >= region->end - region->start)
            continue;
        search(server, main_array, MIN(blocks, region->end));
        search(server, MAX(blocks + buffers * USUAL_PAGE, main_array), region->end);
    }
    for (unsigned tranche = 0; tranche < MOST_TRANCHES; tranche++)
        add_line(server, server->names[tranche], server->runs[tranche], LWLOCK_SIZE);
    add_line(server, "BufferHeader",
             (Run){variable(server, "BufferDescriptors"), BUFFER_HEADER_SIZE, buffers},
             BUFFER_HEADER_SIZE);
}

bool lwlocks_describe(Process *process, GString *names)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", process->pid);
    auto_fd int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    g_autofree Server *server = g_new0(Server, 1);
    server->process = process;
    server->program = process_binary(process, process_program_code(process));
    server->memory = memory;
    server->lines = names;
    uint64_t main_array = server->program.image ? variable(server, "MainLWLockArray") : 0;
    if (!main_array || !name_tranches(server, main_array)) {
        errno = ENOTSUP;
        return false;
    }
    search_shared_memory(server, main_array);
    return true;
}
