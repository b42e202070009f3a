/* Decoded functions: each is decoded once, when it is asked for or by other threads just before. */
#include "base/parallel.h"
#include "image/backing.h"
#include "image/store.h"

#include <sched.h>

enum { FUNCTIONS_WORTH_A_THREAD = 16 };

typedef struct {
    Image *image;
    const Symbol *symbol;
    Function *function;
    atomic_bool is_taken;
    atomic_bool is_done;
} Job;

struct Decoding {
    ImageStore *store;
    Job *jobs;
    atomic_size_t count;
    atomic_size_t next;
    atomic_bool is_complete; /* no more jobs will come */
    size_t threads;
    GHashTable *unclaimed; /* Symbol to Job, until its function is the backing's */
    Workers *workers;
};

static Function *decode_bytes(const Image *image, const Symbol *symbol, Decoder *decoder)
{
    if (!image_code(image))
        return NULL;
    return function_decode(decoder, image_code(image), symbol->address, symbol->size);
}

static void try_job(Job *job, Decoder *decoder)
{
    if (atomic_exchange(&job->is_taken, true))
        return;
    job->function = decode_bytes(job->image, job->symbol, decoder);
    job->is_done = true;
}

/* False if there is none for now. */
static bool try_next_job(Decoding *decoding, Decoder *decoder)
{
    size_t index = decoding->next;
    if (index >= decoding->count)
        return false;
    if (atomic_compare_exchange_strong(&decoding->next, &index, index + 1))
        try_job(&decoding->jobs[index], decoder);
    return true;
}

static void work(G_GNUC_UNUSED size_t thread, void *data)
{
    enum { PAUSE = 200 }; /* microseconds */
    Decoding *decoding = data;
    g_autoptr(Decoder) decoder = decoder_new();
    for (bool is_last = false; !is_last;) {
        is_last = decoding->is_complete;
        while (try_next_job(decoding, decoder))
            ;
        if (!is_last)
            g_usleep(PAUSE);
    }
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

Decoding *decoding_start(ImageStore *store, size_t most, unsigned jobs)
{
    g_assert(!store->decoding);
    Decoding *decoding = store->decoding = g_new(Decoding, 1);
    size_t threads = MIN(parallel_jobs(jobs) - 1, most / FUNCTIONS_WORTH_A_THREAD);
    *decoding =
        (Decoding){store, g_new(Job, most), .threads = threads, g_hash_table_new(NULL, NULL)};
    return decoding;
}

void decoding_add(Decoding *decoding, Image *image, const Symbol *symbol)
{
    if (!image_code(image) || g_hash_table_contains(decoded_of(image->backing), symbol) ||
        g_hash_table_contains(decoding->unclaimed, symbol))
        return;
    Job *job = &decoding->jobs[decoding->count];
    *job = (Job){image, symbol};
    g_hash_table_insert(decoding->unclaimed, (void *)symbol, job);
    if (++decoding->count == FUNCTIONS_WORTH_A_THREAD)
        decoding->workers = workers_start(decoding->threads, decoding->threads, work, decoding);
}

void decoding_complete(Decoding *decoding)
{
    decoding->is_complete = true;
}

void decoding_stop(Decoding *decoding)
{
    if (!decoding)
        return;
    decoding->next = decoding->count;
    if (decoding->workers)
        workers_finish(decoding->workers);
    for (size_t i = 0; i < decoding->count; i++)
        if (decoding->jobs[i].is_done)
            image_function(decoding->jobs[i].image, decoding->jobs[i].symbol);
    decoding->store->decoding = NULL;
    g_hash_table_unref(decoding->unclaimed);
    g_free(decoding->jobs);
    g_free(decoding);
}
