/*
 * Critical sections of many shapes, to be read and never run. Each call of exclusively() or
 * sharing() is in a section of that mode, each of outside() in none, and each of in_both() in two.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

pthread_mutex_t table_mutex, log_mutex;
pthread_rwlock_t index_lock;
pthread_cond_t news;
sem_t turn, filled, emptied;
int word;

typedef struct {
    long rows;
    pthread_mutex_t latch;
} Store;

/* With a frame of its own, so that a sample in its loop has a whole stack. */
#define WORK(name, steps)                                                                          \
    APART void name(void)                                                                          \
    {                                                                                              \
        for (volatile long i = 0; i < (steps); i++)                                                \
            getppid();                                                                             \
    }

WORK(exclusively, 100)
WORK(sharing, 101)
WORK(in_both, 102)
WORK(outside, 103)

APART void plain(void)
{
    outside();
    pthread_mutex_lock(&table_mutex);
    exclusively();
    pthread_mutex_unlock(&table_mutex);
    outside();
}

APART void returning_early(int is_missing)
{
    pthread_mutex_lock(&table_mutex);
    if (is_missing) {
        pthread_mutex_unlock(&table_mutex);
        outside();
        return;
    }
    exclusively();
    pthread_mutex_unlock(&table_mutex);
}

static inline void let_go(pthread_mutex_t **guard)
{
    pthread_mutex_unlock(*guard);
}

APART void guarded(Store *store)
{
    {
        __attribute__((cleanup(let_go))) pthread_mutex_t *guard = &store->latch;
        pthread_mutex_lock(guard);
        if (store->rows)
            return;
        exclusively();
    }
    outside();
}

APART void begin_change(void)
{
    pthread_mutex_lock(&table_mutex);
}

APART void end_change(void)
{
    pthread_mutex_unlock(&table_mutex);
}

APART void split(void)
{
    begin_change();
    exclusively();
    end_change();
    outside();
}

APART void trying(void)
{
    if (pthread_mutex_trylock(&table_mutex)) {
        outside();
        return;
    }
    exclusively();
    pthread_mutex_unlock(&table_mutex);
}

APART void retrying(void)
{
    while (pthread_mutex_trylock(&table_mutex))
        sched_yield();
    exclusively();
    pthread_mutex_unlock(&table_mutex);
    outside();
}

APART void nested(void)
{
    pthread_mutex_lock(&table_mutex);
    exclusively();
    pthread_mutex_lock(&log_mutex);
    in_both();
    pthread_mutex_unlock(&table_mutex);
    exclusively();
    pthread_mutex_unlock(&log_mutex);
    outside();
}

APART void reading(void)
{
    pthread_rwlock_rdlock(&index_lock);
    sharing();
    pthread_rwlock_unlock(&index_lock);
    outside();
    pthread_rwlock_wrlock(&index_lock);
    exclusively();
    pthread_rwlock_unlock(&index_lock);
}

APART void spinning(void)
{
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE))
        __builtin_ia32_pause();
    exclusively();
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
    outside();
}

APART void hammering(void)
{
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE))
        continue;
    exclusively();
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
}

APART void by_semaphore(void)
{
    sem_wait(&turn);
    sharing();
    sem_post(&turn);
    outside();
}

APART void consuming(void)
{
    sem_wait(&filled);
    outside();
    sem_post(&emptied);
}

APART void echoing(int count)
{
    while (count--) {
        sem_post(&filled);
        sem_wait(&filled);
        outside();
    }
}

APART void failing(int is_broken)
{
    pthread_mutex_lock(&table_mutex);
    if (is_broken)
        abort();
    exclusively();
    pthread_mutex_unlock(&table_mutex);
    outside();
}

APART void napping(void)
{
    pthread_mutex_lock(&table_mutex);
    usleep(1);
    pthread_cond_wait(&news, &table_mutex);
    pthread_mutex_unlock(&table_mutex);
}

APART void flushing(void)
{
    pthread_mutex_lock(&log_mutex);
    fdatasync(1);
    pthread_mutex_unlock(&log_mutex);
}

int main(int count, char **arguments)
{
    plain();
    returning_early(count);
    guarded((Store *)arguments);
    split();
    trying();
    retrying();
    nested();
    reading();
    spinning();
    hammering();
    by_semaphore();
    consuming();
    echoing(count);
    failing(count);
    napping();
    flushing();
}
