#include "read/perf/processes/file_checks.h"

#include "image/elf/elf_file.h"
#include "image/find/host.h"
#include "image/find/perf_cache.h"
#include "read/perf/processes/wall_clock.h"

/* After its last record perf soon reads the build ids, but may take long to fill its cache. */
#define UNTIL_IDS_ARE_READ (SECOND / 10)
#define UNTIL_CACHE_IS_FILLED (60 * SECOND)

/* What is known of one path. */
typedef struct {
    const char *path;
    const BuildId *listed; /* the header's build id, or NULL */
    HostFile file;
    bool has_listed_id; /* the file has that id, once that is known */
    bool knows_id;
    bool may_be_copy; /* likewise, the answer of may_be_overwritten() */
    bool knows_if_copied;
    int64_t moved_at;      /* when a directory above it was last renamed; zero until needed */
    GArray *cached;        /* CachedFile; NULL until needed */
    const Mapping *latest; /* the last mapping of the path */
} PathFacts;

struct FileChecker {
    const Recording *recording;
    WallClock clock;
    bool is_foreign;
    GHashTable *paths; /* by the StringId of the path */
};

static void path_facts_free(void *data)
{
    PathFacts *facts = data;
    g_clear_pointer(&facts->cached, g_array_unref);
    g_free(facts);
}

FileChecker *file_checker_new(const Recording *recording, TimeSpan span)
{
    FileChecker *checker = g_new(FileChecker, 1);
    *checker = (FileChecker){recording, wall_clock_new(recording, span),
                             host_is_foreign(&recording->profile->origin),
                             g_hash_table_new_full(NULL, NULL, NULL, path_facts_free)};
    return checker;
}

void file_checker_free(FileChecker *checker)
{
    if (checker)
        g_hash_table_unref(checker->paths);
    g_free(checker);
}

static PathFacts *facts_of(FileChecker *checker, const Mapping *mapping, const char *path)
{
    PathFacts *facts = g_hash_table_lookup(checker->paths, GUINT_TO_POINTER(mapping->path));
    if (facts)
        return facts;
    const BuildId *listed = g_hash_table_lookup(checker->recording->build_ids, path);
    facts = g_new(PathFacts, 1);
    *facts = (PathFacts){path, listed && listed->size ? listed : NULL, host_file_at(path),
                         .latest = mapping};
    g_hash_table_insert(checker->paths, GUINT_TO_POINTER(mapping->path), facts);
    return facts;
}

static const GArray *cached_files(PathFacts *facts)
{
    if (!facts->cached)
        facts->cached = perf_cache_files(facts->path);
    return facts->cached;
}

/* Whether perf may have read the header's build id from the file that is there now. */
static bool has_listed_id(PathFacts *facts)
{
    ElfFile *file = facts->knows_id ? NULL : elf_file_open(facts->path, NULL);
    facts->has_listed_id |= file && build_id_equal(&file->build_id, facts->listed);
    facts->knows_id = true;
    elf_file_free(file);
    return facts->has_listed_id;
}

/* Package managers put a new file in place of the old one, and never write over it. */
static bool is_packaged(const char *path)
{
    return (g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/")) ||
           g_str_has_prefix(path, "/lib/") || g_str_has_prefix(path, "/lib64/") ||
           g_str_has_prefix(path, "/bin/") || g_str_has_prefix(path, "/sbin/");
}

/* Whether it has a hard link whose making may be its last change. perf's cache dates its own. */
static bool has_new_link(PathFacts *facts)
{
    uint32_t older = 1;
    for (guint i = 0; facts->file.links > 1 && i < cached_files(facts)->len; i++) {
        const CachedFile *cached = &g_array_index(facts->cached, CachedFile, i);
        older += cached->file.inode == facts->file.inode &&
                 cached->entry.modified_at < facts->file.changed_at;
    }
    return facts->file.links > older;
}

/* Whether its modification time is about when a copy or a slow linker would have finished it. */
static bool was_written_once(const HostFile *file)
{
    enum { SLOWEST_BYTES_A_SECOND = 100 << 10 };
    int64_t writing = file->modified_at - file->born_at;
    return file->born_at && writing >= 0 &&
           (uint64_t)(writing / SECOND) <= 1 + file->size / SLOWEST_BYTES_A_SECOND;
}

/* Whether a newer file beside it has its size and, by its own making, its very modification time.
 */
static bool has_original_beside(const PathFacts *facts)
{
    g_autofree char *folder = g_path_get_dirname(facts->path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        HostFile other = host_file_at(path);
        if (other.inode != facts->file.inode && other.size == facts->file.size &&
            other.modified_at == facts->file.modified_at && other.born_at > facts->file.born_at &&
            other.born_at <= other.modified_at)
            return true;
    }
    return false;
}

/*
 * An inode that changed while its modification time stayed old had a chmod or a new link, or else a
 * cp -p. That leaves the modification time of another file.
 */
static bool may_be_overwritten(PathFacts *facts)
{
    if (!facts->knows_if_copied)
        facts->may_be_copy =
            !has_new_link(facts) && (!was_written_once(&facts->file) || has_original_beside(facts));
    facts->knows_if_copied = true;
    return facts->may_be_copy;
}

/* Renaming a directory changes its inode but not its contents. */
static int64_t moved_at(PathFacts *facts)
{
    g_autofree char *folder = facts->moved_at ? NULL : g_strdup(facts->path);
    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        HostFile above = host_file_at(folder);
        int64_t renamed = above.changed_at > above.modified_at ? above.changed_at : 1;
        facts->moved_at = MAX(facts->moved_at, renamed);
    }
    return facts->moved_at;
}

/* One mapping that is being checked. */
typedef struct {
    WallClock *clock;
    PathFacts *facts;
    const Mapping *mapping;
    uint64_t time;
} MappedFile;

static bool is_since_mapping(const MappedFile *at, int64_t time_of_day)
{
    return wall_clock_is_after(at->clock, time_of_day, at->time);
}

static bool is_during(const MappedFile *at, int64_t time_of_day, int64_t delay)
{
    return is_since_mapping(at, time_of_day) &&
           !wall_clock_is_after_end(at->clock, time_of_day, delay);
}

static FileCheck check_same_inode(const MappedFile *at)
{
    PathFacts *facts = at->facts;
    const HostFile *file = &facts->file;
    if (!is_since_mapping(at, file->changed_at))
        return FILE_UNCHANGED;
    int64_t written_at = MIN(file->modified_at, file->changed_at);
    bool was_written = is_since_mapping(at, written_at);
    if (!was_written && is_packaged(facts->path))
        return FILE_UNCHANGED;
    if (!was_written && !may_be_overwritten(facts))
        return FILE_UNPROVED;
    /* A build id shows any change that came after perf read it. */
    if (facts->listed &&
        !(is_during(at, was_written ? written_at : file->changed_at, UNTIL_IDS_ARE_READ) &&
          has_listed_id(facts)))
        return FILE_UNPROVED;
    return was_written ? FILE_OVERWRITTEN : FILE_PERHAPS_OVERWRITTEN;
}

/* Whether another file came to the path between the mapping and the end of the recording. */
static bool has_arrived_during(const MappedFile *at)
{
    PathFacts *facts = at->facts;
    const HostFile *file = &facts->file;
    if (is_since_mapping(at, file->born_at))
        return is_during(at, file->born_at, UNTIL_IDS_ARE_READ);
    /* Of these two kinds, another inode is usual, and a change to it is only perf's new link. */
    if (is_packaged(facts->path) || (file->is_on_overlay && file->links > 1))
        return false;
    int64_t delay = file->links > 1 ? UNTIL_CACHE_IS_FILLED : UNTIL_IDS_ARE_READ;
    return is_during(at, file->changed_at, delay) ||
           is_during(at, moved_at(facts), UNTIL_IDS_ARE_READ);
}

/* The file that perf read may have left the path since, and live on as a link in its cache. */
static bool has_cached_another(const MappedFile *at)
{
    PathFacts *facts = at->facts;
    for (guint i = 0; !is_packaged(facts->path) && i < cached_files(facts)->len; i++) {
        const CachedFile *cached = &g_array_index(facts->cached, CachedFile, i);
        bool is_link = cached->file.born_at < cached->entry.born_at;
        if (is_link && build_id_equal(&cached->id, facts->listed) && !cached->file.is_on_overlay &&
            !host_file_is(&cached->file, at->mapping->inode, at->mapping->generation) &&
            is_during(at, cached->entry.born_at, UNTIL_CACHE_IS_FILLED))
            return true;
    }
    return false;
}

/* The recording itself may show a later file at the path. Each container has its own packages. */
static bool has_successor(const MappedFile *at)
{
    const Mapping *own = at->mapping, *latest = at->facts->latest;
    return own->device == latest->device && !is_packaged(at->facts->path) &&
           (own->inode != latest->inode ||
            (own->generation && latest->generation && own->generation != latest->generation));
}

/*
 * Another inode was at the path all along. perf cannot look into a container that has ended, and
 * then reads the host's file. But a twin machine has the same builds, as containers have packages.
 */
static FileCheck check_unrelated_file(const MappedFile *at)
{
    PathFacts *facts = at->facts;
    if (facts->file.is_on_overlay)
        return FILE_UNPROVED;
    bool was_recorded_here = at->clock->is_original && at->mapping->device;
    return was_recorded_here && facts->listed && !is_packaged(facts->path) && has_listed_id(facts)
               ? FILE_MISTAKEN
               : FILE_ELSEWHERE;
}

static FileCheck check_other_inode(const MappedFile *at)
{
    PathFacts *facts = at->facts;
    const HostFile *file = &facts->file;
    if (file->inode && !is_since_mapping(at, file->changed_at) &&
        !is_since_mapping(at, moved_at(facts)))
        return check_unrelated_file(at);
    if (!facts->listed)
        return file->inode ? FILE_REPLACED : FILE_UNCHECKED;
    bool is_of_another = has_successor(at) || has_cached_another(at) ||
                         (file->inode && has_arrived_during(at) && has_listed_id(facts));
    return is_of_another ? FILE_REPLACED : FILE_UNPROVED;
}

/* The oldest records have no inode, so only a change after the recording can be seen. */
static FileCheck check_without_inode(const MappedFile *at)
{
    if (at->facts->listed || !at->facts->file.inode)
        return FILE_UNCHECKED;
    FileCheck check =
        check_same_inode(&(MappedFile){at->clock, at->facts, at->mapping, at->clock->span.last});
    return file_check_is_refusal(check) ? check : FILE_UNCHECKED;
}

static FileCheck check_mapping(const MappedFile *at, bool is_foreign)
{
    if (host_file_is(&at->facts->file, at->mapping->inode, at->mapping->generation))
        return check_same_inode(at);
    if (!at->mapping->inode)
        return is_foreign ? FILE_UNCHECKED : check_without_inode(at);
    if (!is_foreign)
        return check_other_inode(at);
    return at->facts->listed && has_successor(at) ? FILE_REPLACED : FILE_UNCHECKED;
}

void file_checker_check(FileChecker *checker, Mapping *mapping, uint64_t time)
{
    const char *path = profile_string(checker->recording->profile, mapping->path);
    if (!mapping_is_file_code(mapping, path) || mapping->build_id.size)
        return;
    PathFacts *facts = facts_of(checker, mapping, path);
    mapping->check =
        check_mapping(&(MappedFile){&checker->clock, facts, mapping, time}, checker->is_foreign);
    mapping->is_inode_reused = file_check_is_refusal(mapping->check) &&
                               (!mapping->inode || host_file_is(&facts->file, mapping->inode, 0));
}
