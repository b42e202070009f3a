#include "display.h"

#include <curses.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <wchar.h>

enum { ESCAPE_DELAY_MS = 25, DEFAULT_COLOUR = -1 };

/* A tone's colour pair is its index. */
static const struct {
    const char *name;
    attr_t attributes;
    short colour;
} tones[] = {
    {"plain", A_NORMAL, DEFAULT_COLOUR}, {"faint", A_DIM, DEFAULT_COLOUR},
    {"heading", A_DIM, DEFAULT_COLOUR},  {"title", A_BOLD, DEFAULT_COLOUR},
    {"bar", A_REVERSE, DEFAULT_COLOUR},  {"hot", A_BOLD, COLOR_RED},
    {"good", A_NORMAL, COLOR_GREEN},     {"bad", A_NORMAL, COLOR_YELLOW},
    {"source", A_NORMAL, COLOR_CYAN},
};

bool display_check(GError **error)
{
    return isatty(STDOUT_FILENO) ||
           failure(error, "needs a terminal; for a file or a pipe, use hotlock-report");
}

/* The handler has been reset by now, so the process then ends as it would have. */
static void leave_on_crash(int number)
{
    endwin();
    raise(number);
}

static int take_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGABRT, SIGTRAP, SIGFPE, SIGILL, SIGQUIT};
    struct sigaction action = {.sa_handler = leave_on_crash, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        sigaction(fatal[i], &action, NULL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGTSTP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static bool start_colours(void)
{
    if (*(g_getenv("NO_COLOR") ?: "") || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return false;
    for (short pair = 1; pair < (short)G_N_ELEMENTS(tones); pair++)
        init_pair(pair, tones[pair].colour, DEFAULT_COLOUR);
    return true;
}

static SCREEN *take_terminal(FILE *keyboard)
{
    SCREEN *terminal = newterm(NULL, stdout, keyboard);
    if (!terminal || tigetstr("cup")) /* how to move the cursor */
        return terminal;
    endwin();
    delscreen(terminal);
    return NULL;
}

bool display_open(Display *display, GError **error)
{
    /* Standard input may be the profile. */
    FILE *keyboard = isatty(STDIN_FILENO) ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")
                                          : fopen("/dev/tty", "re");
    if (!keyboard)
        return failure(error, "has no terminal to read keys from; use hotlock-report");
    *display = (Display){keyboard, take_terminal(keyboard)};
    if (!display->terminal) {
        fclose(keyboard);
        return failure(error, "cannot draw on the terminal '%s'; try TERM=xterm, or hotlock-report",
                       g_getenv("TERM") ?: "");
    }
    display->signals = take_signals();
    display->has_colour = start_colours();
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    return true;
}

/* Some terminals keep the screen, and the shell then writes in its last row. */
static void give_terminal_back(void)
{
    move(LINES - 1, 0);
    clrtoeol();
    refresh();
    endwin();
}

void display_close(Display *display)
{
    give_terminal_back();
    delscreen(display->terminal);
    fclose(display->keyboard);
    close(display->signals);
}

void display_take_signals(const Display *display)
{
    for (struct signalfd_siginfo info; read(display->signals, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGTSTP) {
            give_terminal_back();
            raise(SIGSTOP);
        }
        struct winsize size;
        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
            resize_term(size.ws_row, size.ws_col);
        display_forget();
    }
}

int display_read_key(void)
{
    wint_t key;
    int kind = get_wch(&key);
    return kind == ERR ? 0 : kind == KEY_CODE_YES ? SPECIAL((int)key) : key ? (int)key : DELETE + 1;
}

int display_rows(void)
{
    return LINES;
}

int display_columns(void)
{
    return COLS;
}

static wchar_t character_at(const char *text)
{
    wchar_t character = (wchar_t)g_utf8_get_char(text);
    return wcwidth(character) < 0 ? L'?' : character;
}

int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += wcwidth(character_at(text));
    return width;
}

static attr_t attributes_of(const Display *display, const Row *row)
{
    size_t tone = G_N_ELEMENTS(tones) - 1;
    while (tone > 0 && g_strcmp0(tones[tone].name, row->tone) != 0)
        tone--;
    if (row->is_chosen)
        return A_REVERSE;
    return tones[tone].attributes | (display->has_colour ? (attr_t)COLOR_PAIR(tone) : 0);
}

void display_begin(void)
{
    erase();
}

/* Each character is placed on its own, so that no text can run into the next row. */
void display_put(const Display *display, int y, Row row)
{
    attrset(attributes_of(display, &row));
    mvhline(y, 0, ' ', COLS);
    mvaddnstr(y, 0, row.gutter ?: "", COLS);
    int margin = display_width(row.gutter ?: ""), x = margin - row.left;
    const char *at = row.text;
    for (; *at && x + wcwidth(character_at(at)) <= COLS; at = g_utf8_next_char(at)) {
        wchar_t character = character_at(at);
        if (x >= margin + !wcwidth(character))
            mvaddnwstr(y, x, &character, 1);
        x += wcwidth(character);
    }
    if (*at)
        mvaddch(y, COLS - 1, '>');
}

void display_finish(int cursor)
{
    curs_set(cursor >= 0);
    move(LINES - 1, CLAMP(cursor, 0, COLS - 1));
    refresh();
}

void display_forget(void)
{
    clearok(curscr, TRUE);
}
