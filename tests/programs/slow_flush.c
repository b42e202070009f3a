/* For LD_PRELOAD: while the file `slow` is in the working directory, a flush takes 0.2 seconds. */
#include <sys/stat.h>
#include <time.h>

int fdatasync(__attribute__((unused)) int fd)
{
    struct stat status;
    return stat("slow", &status) == 0 ? nanosleep(&(struct timespec){0, 200000000}, NULL) : 0;
}
