/* Built twice, with and without -DPATCHED, for functions that stay, move, change, come and go. */
#define FUNCTION __attribute__((noipa))

static volatile long sink;

#ifdef PATCHED
FUNCTION static long fresh(long n)
{
    return n * n + 41;
}
#endif

FUNCTION static long steady(const long *numbers, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += numbers[i] ^ i;
    return sum;
}

FUNCTION static long reworked(const long *number, long divisor)
{
    long value = *number + 7;
#ifdef PATCHED
    value /= divisor;
#endif
    sink = divisor;
    return value;
}

#ifndef PATCHED
FUNCTION static long dropped(long n)
{
    return n * n + 41;
}
#endif

/* Its instructions are alike in both builds, but for the function that it calls. */
FUNCTION static long redirected(long n)
{
#ifdef PATCHED
    return fresh(n) + 1;
#else
    return dropped(n) + 1;
#endif
}

/* Likewise, but for the variable that it reads. */
static volatile long shared_lock, own_lock;

FUNCTION static long relocked(void)
{
#ifdef PATCHED
    return own_lock;
#else
    return shared_lock;
#endif
}

/* The same, where only its cold part reads that. */
__attribute__((cold)) FUNCTION static void complain(long value)
{
    sink = value;
}

FUNCTION static long rarely_relocked(long n)
{
    if (n < 0)
#ifdef PATCHED
        complain(own_lock);
#else
        complain(shared_lock);
#endif
    return n + 1;
}

int main(int argc, char **argv)
{
    long numbers[] = {argc, argv[0][0]};
    shared_lock = own_lock = relocked() + rarely_relocked(argc);
    sink = steady(numbers, 2) + reworked(numbers, argc) + redirected(argc);
    return 0;
}
