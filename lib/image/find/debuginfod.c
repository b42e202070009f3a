/* The library is loaded by hand: with curl and TLS behind it, linking it slows every start. */
#include "image/find/debuginfod.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>

typedef int Find(void *client, const unsigned char *id, int size, char **path);
typedef int FindSource(void *client, const unsigned char *id, int size, const char *source,
                       char **path);

struct Debuginfod {
    void *client; /* NULL if the library cannot be used */
    Find *find_executable;
    Find *find_debuginfo;
    FindSource *find_source;
    void (*end)(void *client);
};

Debuginfod *debuginfod_open(void)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    /* It is never unloaded, since the libraries behind it leave exit handlers. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library)
        return g_new0(Debuginfod, 1);
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    Debuginfod servers = {
        .find_executable = dlsym(library, "debuginfod_find_executable"),
        .find_debuginfo = dlsym(library, "debuginfod_find_debuginfo"),
        .find_source = dlsym(library, "debuginfod_find_source"),
        .end = dlsym(library, "debuginfod_end"),
    };
    if (begin && servers.find_executable && servers.find_debuginfo && servers.find_source &&
        servers.end)
        servers.client = begin();
    return g_memdup2(&servers, sizeof servers);
}

void debuginfod_close(Debuginfod *servers)
{
    if (servers && servers->client)
        servers->end(servers->client);
    g_free(servers);
}

void fetched_clear(Fetched *fetched)
{
    g_clear_pointer(&fetched->path, g_free);
    g_clear_pointer(&fetched->failure, g_free);
}

void fetched_reject(Fetched *fetched)
{
    if (fetched->path)
        fetched->failure = g_strdup_printf(
            "debuginfod sent another file than was asked for; delete %s and check DEBUGINFOD_URLS",
            fetched->path);
}

/* The library gives ENOENT for any refusal over HTTP, and then does not ask again for a while. */
static char *describe_error(int number)
{
    if (number == ENOENT)
        return g_strdup("debuginfod does not have it, or answered with an error; "
                        "DEBUGINFOD_VERBOSE=1 shows which");
    const char *setting = number == ETIME   ? "DEBUGINFOD_URLS and DEBUGINFOD_TIMEOUT"
                          : number == EFBIG ? "DEBUGINFOD_MAXSIZE"
                                            : "DEBUGINFOD_URLS and DEBUGINFOD_CACHE_PATH";
    return g_strdup_printf("debuginfod failed (%s); check %s",
                           g_strerror(number == ETIME ? ETIMEDOUT : number), setting);
}

/* With `find` NULL, it asks for the source file at `source`. */
static Fetched fetch(const Debuginfod *servers, Find *find, const BuildId *id, const char *source)
{
    if (!id->size)
        return (Fetched){0};
    if (!servers->client)
        return (Fetched){.failure = g_strdup("DEBUGINFOD_URLS is set, but libdebuginfod.so.1 "
                                             "cannot be loaded; install it")};
    char *path = NULL;
    auto_fd int fd =
        find ? find(servers->client, id->bytes, id->size, &path)
             : servers->find_source(servers->client, id->bytes, id->size, source, &path);
    return fd >= 0 ? (Fetched){path} : (Fetched){NULL, describe_error(-fd), fd == -ENOENT};
}

Fetched debuginfod_fetch_binary(Debuginfod *servers, const BuildId *id)
{
    return servers ? fetch(servers, servers->find_executable, id, NULL) : (Fetched){0};
}

Fetched debuginfod_fetch_debug_file(Debuginfod *servers, const BuildId *id)
{
    return servers ? fetch(servers, servers->find_debuginfo, id, NULL) : (Fetched){0};
}

Fetched debuginfod_fetch_source(Debuginfod *servers, const BuildId *id, const char *path)
{
    return servers && g_path_is_absolute(path) ? fetch(servers, NULL, id, path) : (Fetched){0};
}
