#include "server.h"

#include "lock.h"

enum {
    MESSAGES_PER_TRANSACTION = 4, /* as in parse, bind, execute, sync */
    TRANSACTIONS_PER_WRITE = 32,
    COMMITS_PER_CHECK = 256,
    IDLE_SLOTS = 64, /* connections that do nothing, but that every snapshot has to look at */
};

/* Keeps each step of a transaction a function of its own in a profile, under its own name. */
#if __has_attribute(noipa)
#define STEP __attribute__((noipa)) static
#else
#define STEP __attribute__((noinline)) static
#endif

typedef struct Row {
    struct Row *next;
    uint64_t key;
    uint64_t credits;
    uint64_t debits; /* equal to `credits`, except under an exclusive lock */
} Row;

/* What a snapshot reads of each worker. */
typedef struct {
    _Atomic uint32_t writing;
    uint32_t commits;
} Status;

typedef struct {
    alignas(CACHE_LINE) Status status; /* unused with DENSE_SLOTS */
    Waiter waiter;
    uint64_t transactions;
    char session[768];
} Slot;

typedef union {
    sem_t semaphore;
    char stride[SEMAPHORE_STRIDE];
} PaddedSemaphore;

typedef struct {
    Lock lock;
    uint32_t commits; /* the sum of the slots' */
} Registry;

struct Server {
    unsigned slot_count;
    uint32_t row_count;
    uint32_t bucket_count; /* a power of two */
    Row *rows;
    Row **buckets;
    Lock *partition_locks;
    Registry *registry;
    Slot *slots;
    Status *dense_statuses;
    PaddedSemaphore *semaphores;
};

static uint64_t scramble(uint64_t number)
{
    number = (number ^ number >> 31) * 0x9e3779b97f4a7c15;
    number = (number ^ number >> 29) * 0x9e3779b97f4a7c15;
    return number >> 32;
}

static Row **bucket_of(const Server *server, uint64_t key)
{
    return &server->buckets[scramble(key) & (server->bucket_count - 1)];
}

static Lock *partition_of(const Server *server, uint64_t key)
{
    return &server->partition_locks[scramble(key) % PARTITIONS];
}

static Status *status_of(const Server *server, unsigned slot)
{
    return DENSE_SLOTS ? &server->dense_statuses[slot] : &server->slots[slot].status;
}

STEP Row *find_row(const Server *server, uint64_t key)
{
    Row *row = *bucket_of(server, key);
    while (row && row->key != key)
        row = row->next;
    check(row, "every key has a row");
    return row;
}

STEP void read_row(const Server *server, uint64_t key, Waiter *self)
{
    Lock *lock = partition_of(server, key);
    lock_acquire(lock, SHARED, self);
    const Row *row = find_row(server, key);
    check(row->credits == row->debits, "a reader never sees half an update");
    lock_release(lock, SHARED, self);
}

STEP void update_row(const Server *server, uint64_t key, Waiter *self)
{
    Lock *lock = partition_of(server, key);
    atomic_store_explicit(&status_of(server, self->number)->writing, 1, memory_order_relaxed);
    lock_acquire(lock, EXCLUSIVE, self);
    volatile Row *row = find_row(server, key);
    row->credits++;
    row->debits++;
    lock_release(lock, EXCLUSIVE, self);
}

STEP void take_snapshot(const Server *server, Waiter *self)
{
    Registry *registry = server->registry;
    uint32_t commits = 0, writers = 0;
    lock_acquire(&registry->lock, SHARED, self);
    for (unsigned slot = 0; slot < server->slot_count; slot++) {
        const Status *status = status_of(server, slot);
        writers += atomic_load_explicit(&status->writing, memory_order_relaxed);
        commits += status->commits;
    }
    check(commits == registry->commits, "nobody commits during a snapshot");
    check(writers < server->slot_count - IDLE_SLOTS, "only other workers are writing");
    lock_release(&registry->lock, SHARED, self);
}

#if ROWS_CHECKED_IN_COMMIT
/* This needs no lock at all, since keys never change. */
STEP void check_rows(const Server *server, uint32_t commits)
{
    for (uint32_t i = 0; i < ROWS_CHECKED_IN_COMMIT; i++) {
        uint64_t key = scramble((uint64_t)commits + i) * server->row_count >> 32;
        check(server->rows[key].key == key, "a row stays where it is");
    }
}
#endif

STEP void commit(const Server *server, Waiter *self)
{
    Status *status = status_of(server, self->number);
    lock_acquire(&server->registry->lock, EXCLUSIVE, self);
    atomic_store_explicit(&status->writing, 0, memory_order_relaxed);
    status->commits++;
    server->registry->commits++;
#if ROWS_CHECKED_IN_COMMIT
    if (server->registry->commits % COMMITS_PER_CHECK == 0)
        check_rows(server, server->registry->commits);
#endif
    lock_release(&server->registry->lock, EXCLUSIVE, self);
}

/* A client would post the semaphore to send a message. Here each worker is its own client. */
STEP void await_message(const Waiter *self)
{
    sem_post(self->semaphore);
    check(sem_trywait(self->semaphore) == 0, "nobody else takes a worker's message");
}

void server_serve(Server *server, unsigned worker, uint64_t limit, const atomic_bool *stop)
{
    Waiter *self = &server->slots[worker].waiter;
    uint64_t done = 0, draws = (uint64_t)worker << 48;
    for (; done < limit && !atomic_load_explicit(stop, memory_order_relaxed); done++) {
        for (int i = 0; i < MESSAGES_PER_TRANSACTION; i++)
            await_message(self);
        take_snapshot(server, self);
        read_row(server, scramble(++draws) * server->row_count >> 32, self);
        if (done % TRANSACTIONS_PER_WRITE == 0) {
            update_row(server, scramble(++draws) * server->row_count >> 32, self);
            commit(server, self);
        }
    }
    server->slots[worker].transactions = done;
}

static void create_table(Server *server, uint32_t rows)
{
    server->row_count = rows;
    server->bucket_count = PARTITIONS;
    while (server->bucket_count < rows / 2)
        server->bucket_count *= 2;
    server->rows = shared_memory("rows", rows * sizeof(Row));
    server->buckets = shared_memory("buckets", server->bucket_count * sizeof(Row *));
    server->partition_locks = shared_memory("partition_locks", PARTITIONS * sizeof(Lock));
    for (uint32_t key = 0; key < rows; key++) {
        Row **bucket = bucket_of(server, key);
        server->rows[key] = (Row){.next = *bucket, .key = key};
        *bucket = &server->rows[key];
    }
}

static void create_slots(Server *server, unsigned count)
{
    server->slot_count = count;
    server->registry = shared_memory("registry", sizeof(Registry));
    server->slots = shared_memory("slots", count * sizeof(Slot));
    server->dense_statuses = shared_memory("statuses", count * sizeof(Status));
    server->semaphores = shared_memory("semaphores", count * sizeof(PaddedSemaphore));
    for (unsigned slot = 0; slot < count; slot++) {
        sem_t *semaphore = &server->semaphores[slot].semaphore;
        check(sem_init(semaphore, true, 0) == 0, "processes can share a semaphore");
        server->slots[slot].waiter = (Waiter){.semaphore = semaphore, .number = slot};
    }
}

Server *server_new(unsigned workers, uint32_t rows)
{
    Server *server = shared_memory("server", sizeof *server);
    create_table(server, rows);
    create_slots(server, workers + IDLE_SLOTS);
    return server;
}

void server_attach(const Server *server)
{
    touch_pages(server->rows, server->row_count * sizeof(Row));
    touch_pages(server->buckets, server->bucket_count * sizeof(Row *));
}

uint64_t server_audit(const Server *server)
{
    uint64_t transactions = 0, writes = 0, credits = 0;
    for (unsigned slot = 0; slot < server->slot_count; slot++) {
        uint64_t done = server->slots[slot].transactions;
        transactions += done;
        writes += (done + TRANSACTIONS_PER_WRITE - 1) / TRANSACTIONS_PER_WRITE;
        check(sem_trywait(server->slots[slot].waiter.semaphore) != 0, "no wake-up is left over");
    }
    for (uint32_t key = 0; key < server->row_count; key++)
        credits += server->rows[key].credits;
    check(credits == writes, "no update is lost");
    check(server->registry->commits == (uint32_t)writes, "no commit is lost");
    check(lock_is_idle(&server->registry->lock), "the registry's lock ends up free");
    for (int i = 0; i < PARTITIONS; i++)
        check(lock_is_idle(&server->partition_locks[i]), "the partitions' locks end up free");
    return transactions;
}
