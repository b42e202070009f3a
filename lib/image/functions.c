/* Decoded functions: each is decoded once, when it is asked for or by other threads just before. */
#include "base/parallel.h"
#include "image/backing.h"
#include "image/store.h"

#include <sched.h>

/* Well above any real function; a size past it is damage, and would cost gigabytes to decode. */
enum { LARGEST_FUNCTION = 16 << 20 };

enum { FUNCTIONS_WORTH_A_THREAD = 16 };

typedef struct {
    ImageSymbol wanted;
    Function *function;
    atomic_bool is_taken;
    atomic_bool is_done;
} Job;

struct Decoding {
    ImageStore *store;
    Job *jobs;
    size_t count;
    atomic_size_t next;
    GHashTable *unclaimed; /* Symbol to Job, until its function is the backing's */
    Workers *workers;
};

static Function *decode_bytes(const Image *image, const Symbol *symbol, Decoder *decoder)
{
    if (!image_code(image) || symbol->size > LARGEST_FUNCTION)
        return NULL;
    return function_decode(decoder, image_code(image), symbol->address, symbol->size);
}

static void try_job(Job *job, Decoder *decoder)
{
    if (atomic_exchange(&job->is_taken, true))
        return;
    job->function = decode_bytes(job->wanted.image, job->wanted.symbol, decoder);
    job->is_done = true;
}

/* False once there are none left. */
static bool try_next_job(Decoding *decoding, Decoder *decoder)
{
    size_t index = atomic_fetch_add(&decoding->next, 1);
    if (index < decoding->count)
        try_job(&decoding->jobs[index], decoder);
    return index < decoding->count;
}

static void work(G_GNUC_UNUSED size_t thread, void *decoding)
{
    g_autoptr(Decoder) decoder = decoder_new();
    while (try_next_job(decoding, decoder))
        ;
}

static Function *decode_or_claim(Image *image, const Symbol *symbol)
{
    Decoding *decoding = image->store->decoding;
    Decoder *decoder = image->store->decoder;
    void *claimed;
    if (!decoding || !g_hash_table_steal_extended(decoding->unclaimed, symbol, NULL, &claimed))
        return decode_bytes(image, symbol, decoder);
    Job *job = claimed;
    try_job(job, decoder);
    while (!job->is_done)
        if (!try_next_job(decoding, decoder))
            sched_yield();
    if (job->function)
        job->function->decoder = decoder;
    return job->function;
}

static void drop_function(void *function)
{
    if (function)
        function_free(function);
}

static GHashTable *decoded_of(Backing *backing)
{
    if (!backing->decoded)
        backing->decoded = g_hash_table_new_full(NULL, NULL, NULL, drop_function);
    return backing->decoded;
}

const Function *image_function(Image *image, const Symbol *symbol)
{
    if (!image->backing || !symbol)
        return NULL;
    void *function;
    if (image->asked && g_hash_table_lookup_extended(image->asked, symbol, NULL, &function))
        return function;
    if (!g_hash_table_lookup_extended(decoded_of(image->backing), symbol, NULL, &function)) {
        function = decode_or_claim(image, symbol);
        if (!function && image->backing->ops->parse)
            function = image->backing->ops->parse(image, symbol);
        g_hash_table_insert(image->backing->decoded, (void *)symbol, function);
    }
    if (image->asked)
        g_hash_table_insert(image->asked, (void *)symbol, function);
    return function;
}

bool decoding_is_under_way(const ImageStore *store)
{
    return store->decoding;
}

Decoding *decoding_start(ImageStore *store, const ImageSymbol *functions, size_t count,
                         unsigned jobs)
{
    g_assert(!store->decoding);
    Decoding *decoding = store->decoding = g_new(Decoding, 1);
    *decoding = (Decoding){store, g_new0(Job, count), .unclaimed = g_hash_table_new(NULL, NULL)};
    for (const ImageSymbol *wanted = functions; wanted < functions + count; wanted++) {
        if (!image_code(wanted->image) ||
            g_hash_table_contains(decoded_of(wanted->image->backing), wanted->symbol))
            continue;
        Job *job = &decoding->jobs[decoding->count++];
        job->wanted = *wanted;
        g_hash_table_insert(decoding->unclaimed, (void *)wanted->symbol, job);
    }
    size_t threads = MIN(parallel_jobs(jobs) - 1, decoding->count / FUNCTIONS_WORTH_A_THREAD);
    decoding->workers = workers_start(threads, threads, work, decoding);
    return decoding;
}

void decoding_stop(Decoding *decoding)
{
    if (!decoding)
        return;
    decoding->next = decoding->count;
    workers_finish(decoding->workers);
    for (size_t i = 0; i < decoding->count; i++)
        if (decoding->jobs[i].is_done)
            image_function(decoding->jobs[i].wanted.image, decoding->jobs[i].wanted.symbol);
    decoding->store->decoding = NULL;
    g_hash_table_unref(decoding->unclaimed);
    g_free(decoding->jobs);
    g_free(decoding);
}
