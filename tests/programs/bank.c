/* Code that takes heap and static locks. It is never run: tests put samples into it. */
#include <pthread.h>
#include <stdlib.h>

#define STEP __attribute__((noipa, used)) static

typedef struct {
    _Alignas(64) pthread_mutex_t inner;
} Turnstile;

typedef struct {
    pthread_mutex_t vault;
    long balance;
    Turnstile door, desk;
} Bank;

STEP void deposit(Bank *bank)
{
    pthread_mutex_lock(&bank->vault);
    bank->balance++;
    pthread_mutex_unlock(&bank->vault);
}

STEP void withdraw(Bank *bank)
{
    pthread_mutex_lock(&bank->vault);
    bank->balance--;
    pthread_mutex_unlock(&bank->vault);
}

STEP void take_any(pthread_mutex_t *locks, size_t index)
{
    pthread_mutex_lock(&locks[index]);
    pthread_mutex_unlock(&locks[index]);
}

STEP void step_in(Turnstile *turnstile)
{
    if (pthread_mutex_lock(&turnstile->inner) != 0)
        abort();
}

STEP void open_door(Bank *bank)
{
    step_in(&bank->door);
    pthread_mutex_unlock(&bank->door.inner);
}

STEP void open_desk(Bank *bank)
{
    step_in(&bank->desk);
    pthread_mutex_unlock(&bank->desk.inner);
}

static Bank central;

STEP void open_central(void)
{
    pthread_mutex_lock(&central.desk.inner);
    pthread_mutex_unlock(&central.desk.inner);
}

int main(void)
{
    return 0;
}
