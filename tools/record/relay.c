#include "relay.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A benchmark gives its settings first, and its figures last. */
enum { KEPT_HEAD = 64 << 10, KEPT_TAIL = 1 << 20 };

static bool open_terminal(int ends[2])
{
    struct termios modes;
    struct winsize size;
    if (tcgetattr(STDOUT_FILENO, &modes) != 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return false;
    cfmakeraw(&modes);
    return openpty(&ends[0], &ends[1], NULL, &modes, &size) == 0;
}

int relay_open(Relay *relay)
{
    int ends[2];
    *relay = (Relay){-1, g_string_new(NULL)};
    if (!open_terminal(ends) && pipe(ends) != 0)
        return -1;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    relay->from = ends[0];
    return ends[1];
}

/* If our own output is closed, the command learns that as it would without us. */
bool relay_pass(Relay *relay)
{
    char bytes[1 << 16];
    ssize_t size = relay->from < 0 ? 0 : read(relay->from, bytes, sizeof bytes);
    if (relay->from < 0 || (size < 0 && errno == EAGAIN))
        return false;
    if (size <= 0 || fwrite(bytes, 1, (size_t)size, stdout) != (size_t)size ||
        fflush(stdout) != 0) {
        close(relay->from);
        relay->from = -1;
        return false;
    }
    for (ssize_t i = 0; i < size; i++)
        g_string_append_c(relay->kept, bytes[i] ?: ' ');
    if (relay->kept->len > KEPT_HEAD + 2 * KEPT_TAIL)
        g_string_erase(relay->kept, KEPT_HEAD, KEPT_TAIL);
    return true;
}

void relay_close(Relay *relay)
{
    relay_pass(relay);
    if (relay->from >= 0) {
        fcntl(relay->from, F_SETFL, 0);
        g_spawn_async_with_fds(NULL, (char *[]){"cat", NULL}, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                               relay->from, -1, -1, NULL);
        close(relay->from);
    }
    if (relay->kept)
        g_string_free(relay->kept, TRUE);
}
