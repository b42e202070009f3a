/*
 * Two threads take turns to sleep with a mutex, while the main one computes. With an argument,
 * the main thread keeps the mutex for good, and says so once the others are on their way to it.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define STEP __attribute__((noipa)) static

static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;

STEP void *linger(void *unused)
{
    while (pthread_mutex_lock(&turnstile) == 0) {
        usleep(20000);
        pthread_mutex_unlock(&turnstile);
        usleep(1000);
    }
    return unused;
}

STEP void compute(void)
{
    for (volatile int i = 0; i < 3000000; i++)
        continue;
}

int main(int argc, __attribute__((unused)) char **argv)
{
    if (argc > 1)
        pthread_mutex_lock(&turnstile);
    for (int i = 0; i < 2; i++)
        pthread_create(&(pthread_t){0}, NULL, linger, NULL);
    puts("open for business");
    fflush(stdout);
    for (alarm(600);; usleep(10000))
        compute();
}
