/* Stands in for lockbench's lock.c and excludes nobody, which its invariants have to notice. */
#include "../../samples/lockbench/lock.h"

void lock_acquire(Lock *lock, LockMode mode, Waiter *self)
{
    (void)lock, (void)mode, (void)self;
}

void lock_release(Lock *lock, LockMode mode, const Waiter *self)
{
    (void)lock, (void)mode, (void)self;
}

bool lock_is_idle(const Lock *lock)
{
    (void)lock;
#ifdef STAYS_TAKEN
    return false;
#else
    return true;
#endif
}
