#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <unistd.h>

/*
 * Bytes of the lock file. The first is held by the sweep's process. The second is held through a
 * descriptor that its keepers inherit, and so until the last of them has gone.
 */
enum { SWEEP_BYTE, KEEPERS_BYTE };

static const char *const scratch_names[SCRATCHES] = {"run.txt", "run.data", "run.hotlock", "status",
                                                     "chatter"};

static bool system_failure(GError **error, const char *action, const char *path)
{
    return failure(error, "cannot %s %s: %s", action, path, g_strerror(errno));
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

/* perf record --threads makes a directory. */
static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int sync_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                      G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0; /* a recording made under sudo may not be ours to read */
    int result = fsync(fd) == 0 || errno == EINVAL ? 0 : -1;
    close(fd);
    return result;
}

static bool move_durably(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    if (g_mkdir_with_parents(folder, 0777) != 0 || nftw(from, sync_entry, 8, FTW_PHYS) != 0 ||
        rename(from, to) != 0 || sync_entry(folder, NULL, 0, NULL) != 0)
        return system_failure(error, "write", to);
    return true;
}

static bool write_durably(const Store *store, const char *path, const char *text, gssize size,
                          GError **error)
{
    g_autofree char *draft = g_build_filename(store->workspace, "draft", NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_file_set_contents_full(draft, text, size, G_FILE_SET_CONTENTS_NONE, 0666, &cause))
        return failure(error, "%s", cause->message);
    return move_durably(draft, path, error);
}

static bool check_ours(const Store *store, const char *ini, GError **error)
{
    if (g_file_test(ini, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GDir) folder = g_dir_open(store->root, 0, NULL);
    if (!folder)
        return system_failure(error, "read", store->name);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (!g_strv_contains((const char *[]){".lock", ".partial", "lost+found", NULL}, name))
            return failure(error, "%s has other files and is not a sweep; choose another --output",
                           store->name);
    return true;
}

static bool take_lock(Store *store, GError **error)
{
    g_autofree char *path = g_build_filename(store->root, ".lock", NULL);
    struct flock sweep = {.l_type = F_WRLCK, .l_start = SWEEP_BYTE, .l_len = 1};
    struct flock keepers = {.l_type = F_WRLCK, .l_start = KEEPERS_BYTE, .l_len = 1};
    store->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (store->lock < 0)
        return system_failure(error, "write to", store->name);
    if (fcntl(store->lock, F_SETLK, &sweep) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return system_failure(error, "lock", path);
        fcntl(store->lock, F_GETLK, &sweep);
        return failure(error, "another sweep (process %d) is running in %s", sweep.l_pid,
                       store->name);
    }
    return fcntl(store->lock, F_OFD_SETLKW, &keepers) == 0 || system_failure(error, "lock", path);
}

static bool check_same(const Store *store, GKeyFile *old, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(store->description, NULL);
    for (char **group = groups; *group; group++) {
        /* Either side may have keys that the other lacks. */
        GKeyFile *sides[] = {store->description, old};
        for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
            g_auto(GStrv) keys = g_key_file_get_keys(sides[side], *group, NULL, NULL);
            for (char **key = keys; key && *key; key++) {
                g_autofree char *now = g_key_file_get_value(store->description, *group, *key, NULL);
                g_autofree char *then = g_key_file_get_value(old, *group, *key, NULL);
                if (g_strcmp0(now, then) != 0)
                    return failure(error,
                                   "%s holds a different sweep (%s was '%s', and is now '%s'); "
                                   "repeat its command or choose another --output",
                                   store->name, *key, then ? then : "", now ? now : "");
            }
        }
    }
    return true;
}

/* Takes out a setting that may change from one sitting to the next. */
static unsigned take_setting(GKeyFile *file, const char *key)
{
    unsigned value = g_key_file_get_uint64(file, "sweep", key, NULL);
    g_key_file_remove_key(file, "sweep", key, NULL);
    return value;
}

static bool compare_with_old(Store *store, const char *ini, unsigned *runs, GError **error)
{
    g_autoptr(GKeyFile) old = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_file(old, ini, G_KEY_FILE_NONE, &cause))
        return failure(error, "%s/sweep.ini: %s", store->name, cause->message);
    int version = g_key_file_get_integer(old, "sweep", "version", NULL);
    if (version != SWEEP_VERSION)
        return failure(error, "%s/sweep.ini is of version %d, and this hotlock writes version %d",
                       store->name, version, SWEEP_VERSION);
    unsigned old_runs = take_setting(old, "runs");
    *runs = MAX(*runs, old_runs);
    store->seed = take_setting(old, "seed");
    /* Sweeps once recorded with -g by default, and all runs of one must be recorded alike. */
    g_autofree char *options = g_key_file_get_string(old, "recording", "perf-options", NULL);
    if (g_strcmp0(options, "-g") == 0 &&
        !g_key_file_has_key(store->description, "recording", "perf-options", NULL))
        g_key_file_set_string(store->description, "recording", "perf-options", options);
    return check_same(store, old, error);
}

/* Each sitting has a new workspace, which nothing that survived an earlier one knows of. */
static bool make_workspace(Store *store, GError **error)
{
    store->partial = g_build_filename(store->root, ".partial", NULL);
    g_autoptr(GDir) folder = g_dir_open(store->partial, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(store->partial, name, NULL);
        if (g_str_has_prefix(name, "work-"))
            remove_tree(path);
    }
    g_autofree char *workspace = g_build_filename(store->partial, "work-XXXXXX", NULL);
    if (g_mkdir_with_parents(store->partial, 0777) != 0 || !g_mkdtemp_full(workspace, 0777))
        return system_failure(error, "write to", store->name);
    for (Scratch scratch = 0; scratch < SCRATCHES; scratch++)
        store->scratch[scratch] = g_build_filename(workspace, scratch_names[scratch], NULL);
    store->workspace = g_steal_pointer(&workspace);
    return true;
}

bool store_open(Store *store, const Plan *plan, GError **error)
{
    const Arguments *arguments = plan->arguments;
    g_autofree char *here = g_get_current_dir();
    *store = (Store){
        .name = arguments->directory,
        .root = g_build_filename(g_path_is_absolute(arguments->directory) ? "" : here,
                                 arguments->directory, NULL),
        .lock = -1,
        .description = plan_describe(plan),
        .seed = g_random_int(),
    };
    if (g_mkdir_with_parents(store->root, 0777) != 0)
        return system_failure(error, "make", store->name);
    g_autofree char *ini = g_build_filename(store->root, "sweep.ini", NULL);
    unsigned runs = arguments->runs;
    if (!check_ours(store, ini, error) || !take_lock(store, error) ||
        (g_file_test(ini, G_FILE_TEST_EXISTS) && !compare_with_old(store, ini, &runs, error)))
        return false;
    if (arguments->has_seed)
        store->seed = arguments->seed;
    g_key_file_set_uint64(store->description, "sweep", "runs", runs);
    g_key_file_set_uint64(store->description, "sweep", "seed", store->seed);
    return make_workspace(store, error);
}

bool store_begin(Store *store, GError **error)
{
    g_autofree char *ini = g_build_filename(store->root, "sweep.ini", NULL);
    g_autofree char *log = g_build_filename(store->root, "sweep.log", NULL);
    g_autofree char *text = g_key_file_to_data(store->description, NULL, NULL);
    if (!write_durably(store, ini, text, -1, error))
        return false;
    store->log = fopen(log, "ae");
    return store->log || system_failure(error, "write", log);
}

void store_close(Store *store)
{
    if (!store->root)
        return;
    if (store->workspace) {
        remove_tree(store->workspace);
        rmdir(store->partial); /* unless something is still owed */
    }
    if (store->log)
        fclose(store->log);
    if (store->lock >= 0)
        close(store->lock);
    for (Scratch scratch = 0; scratch < SCRATCHES; scratch++)
        g_free(store->scratch[scratch]);
    g_key_file_unref(store->description);
    g_free(store->workspace);
    g_free(store->partial);
    g_free(store->root);
}

void store_clear_scratch(const Store *store)
{
    for (Scratch scratch = 0; scratch < SCRATCHES; scratch++)
        remove_tree(store->scratch[scratch]);
}

char *store_chatter(const Store *store)
{
    char line[256] = "";
    FILE *chatter = fopen(store->scratch[SCRATCH_CHATTER], "re");
    /* perf opens with a line that says only "Error:". */
    while (chatter && fgets(line, sizeof line, chatter))
        if (*g_strstrip(line) && !g_str_equal(line, "Error:"))
            break;
    if (chatter)
        fclose(chatter);
    return g_strdup(line);
}

static char *run_path(const char *root, const Benchmark *benchmark, unsigned run,
                      const char *suffix)
{
    g_autofree char *name = g_strdup_printf("run-%02u%s", run, suffix);
    return g_build_filename(root, benchmark->path, name, NULL);
}

char *store_run_name(const Store *store, const Benchmark *benchmark, unsigned run)
{
    return run_path(store->name, benchmark, run, "");
}

bool store_has_run(const Store *store, const Benchmark *benchmark, unsigned run)
{
    g_autofree char *path = run_path(store->root, benchmark, run, ".txt");
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* An earlier attempt may have failed, or been killed between two renames. */
static void remove_attempt(const Store *store, const Benchmark *benchmark, unsigned run)
{
    static const char *const suffixes[] = {".data", ".hotlock", ".failed"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = run_path(store->root, benchmark, run, suffixes[i]);
        remove_tree(path);
    }
}

static bool keep_scratch(const Store *store, Scratch scratch, const Benchmark *benchmark,
                         unsigned run, GError **error)
{
    g_autofree char *path =
        run_path(store->root, benchmark, run, strchr(scratch_names[scratch], '.'));
    return move_durably(store->scratch[scratch], path, error);
}

bool store_check_room(const Store *store, GError **error)
{
    enum { PROBE_SIZE = 1 << 16 };
    g_autofree char *path = g_build_filename(store->workspace, "probe", NULL);
    g_autofree char *text = g_strnfill(PROBE_SIZE, '.');
    g_autoptr(GError) cause = NULL;
    g_file_set_contents_full(path, text, PROBE_SIZE, G_FILE_SET_CONTENTS_NONE, 0666, &cause);
    unlink(path);
    return !cause ||
           failure(error, "the last run is dropped, since its output may be cut short: %s",
                   cause->message);
}

bool store_keep_run(const Store *store, const Benchmark *benchmark, unsigned run, GError **error)
{
    bool is_packed = g_file_test(store->scratch[SCRATCH_PACK], G_FILE_TEST_EXISTS);
    Scratch profile = is_packed ? SCRATCH_PACK : SCRATCH_RECORDING;
    remove_attempt(store, benchmark, run);
    if (g_file_test(store->scratch[profile], G_FILE_TEST_EXISTS) &&
        !keep_scratch(store, profile, benchmark, run, error))
        return false;
    return keep_scratch(store, SCRATCH_OUTPUT, benchmark, run, error);
}

/* A command that fails by printing without end must not take the sweep's memory with it. */
static void append_tail(GString *text, const char *path)
{
    enum { MOST_BYTES = 1 << 20 };
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fseeko(file, -MOST_BYTES, SEEK_END) == 0)
        g_string_append(text, "[earlier output left out]\n");
    g_autofree char *tail = g_malloc(MOST_BYTES);
    g_string_append_len(text, tail, (gssize)fread(tail, 1, MOST_BYTES, file));
    fclose(file);
}

bool store_keep_failure(const Store *store, const Benchmark *benchmark, unsigned run,
                        const char *reason, GError **error)
{
    g_autofree char *path = run_path(store->root, benchmark, run, ".failed");
    g_autoptr(GString) text = g_string_new(reason);
    g_string_append(text, "\n\n");
    append_tail(text, store->scratch[SCRATCH_OUTPUT]);
    append_tail(text, store->scratch[SCRATCH_CHATTER]);
    remove_attempt(store, benchmark, run);
    return write_durably(store, path, text->str, (gssize)text->len, error);
}

static char *debt_path(const Store *store, Step step)
{
    return g_strconcat(store->partial, "/owed-", step_names[step], NULL);
}

/* The file names a benchmark: commands come from the command line only, never from a directory. */
bool store_owe(const Store *store, Step step, const Benchmark *benchmark, GError **error)
{
    g_autofree char *path = debt_path(store, step);
    return !benchmark->steps[step] || write_durably(store, path, benchmark->path, -1, error);
}

void store_settle(const Store *store, Step step)
{
    g_autofree char *path = debt_path(store, step);
    unlink(path);
}

const Benchmark *store_owed(const Store *store, const Plan *plan, Step step)
{
    g_autofree char *path = debt_path(store, step);
    g_autofree char *debtor = NULL;
    if (!g_file_get_contents(path, &debtor, NULL, NULL))
        return NULL;
    for (guint i = 0; i < plan->benchmarks->len; i++) {
        const Benchmark *benchmark = plan->benchmarks->pdata[i];
        if (g_str_equal(benchmark->path, debtor))
            return benchmark;
    }
    return NULL;
}
