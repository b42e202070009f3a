/* Transactions that spend a chosen share under one lock. usage: serial mutex|spin PERCENT CLIENTS
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STEPS_A_PERCENT = 4000, SECONDS = 2, MOST_CLIENTS = 64 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_spinlock_t spinlock;
    long percent, transactions;
    double deadline;
} Server;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Each step waits for the last, so it takes as long beside a busy sibling of the core as alone. */
__attribute__((noinline)) static void work(long percent)
{
    for (unsigned long i = 0, state = 1; i < (unsigned long)percent * STEPS_A_PERCENT; i++) {
        state = state * state + i;
        __asm__ volatile("" : "+r"(state));
    }
}

static void *serve_by_mutex(void *data)
{
    for (Server *server = data; now() < server->deadline; work(100 - server->percent)) {
        pthread_mutex_lock(&server->mutex);
        work(server->percent);
        server->transactions++;
        pthread_mutex_unlock(&server->mutex);
    }
    return NULL;
}

static void *serve_by_spinlock(void *data)
{
    for (Server *server = data; now() < server->deadline; work(100 - server->percent)) {
        pthread_spin_lock(&server->spinlock);
        work(server->percent);
        server->transactions++;
        pthread_spin_unlock(&server->spinlock);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    static Server server = {PTHREAD_MUTEX_INITIALIZER};
    long clients = count == 4 ? strtol(arguments[3], NULL, 10) : 0;
    if (clients < 1 || clients > MOST_CLIENTS)
        return 2;
    pthread_t threads[MOST_CLIENTS];
    pthread_spin_init(&server.spinlock, PTHREAD_PROCESS_PRIVATE);
    server.percent = strtol(arguments[2], NULL, 10);
    server.deadline = now() + SECONDS;
    for (long i = 0; i < clients; i++)
        pthread_create(&threads[i], NULL,
                       strcmp(arguments[1], "spin") == 0 ? serve_by_spinlock : serve_by_mutex,
                       &server);
    for (long i = 0; i < clients; i++)
        pthread_join(threads[i], NULL);
    printf("duration: %d s\nnumber of transactions actually processed: %ld\n", SECONDS,
           server.transactions);
    printf("tps = %f (without initial connection time)\n", (double)server.transactions / SECONDS);
}
