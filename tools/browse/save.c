/* The present screen as a file of plain text, narrow enough for a mail. */
#include "browser.h"

#include <errno.h>
#include <fcntl.h>

#define MAIL_WIDTH 72

static Page *lay_out_for_mail(const Browser *browser)
{
    g_autofree char *trail = browser_trail(browser), *scope = browser_scope(browser);
    Page *page = page_new((char *[]){"width=" G_STRINGIFY(MAIL_WIDTH), NULL}, MAIL_WIDTH);
    page_add_paragraph(page, trail, "title");
    if (*scope)
        page_add_paragraph(page, scope, "title");
    page_add_line(page, "", "plain");
    page_add_answers(page, browser_screen(browser)->answers, true);
    return page;
}

/* It is as private as a recording, whose names it has. */
static FILE *create_unused(char **path)
{
    int fd = -1;
    errno = EEXIST;
    for (unsigned number = 1; fd < 0 && errno == EEXIST; number++) {
        g_free(*path);
        *path = g_strdup_printf("hotlock-%u.txt", number);
        fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return fd < 0 ? NULL : fdopen(fd, "w");
}

void browser_save(Browser *browser)
{
    g_autoptr(Page) page = lay_out_for_mail(browser);
    g_autoptr(GArray) shown = screen_unfolded(browser_screen(browser), page);
    g_autofree char *path = NULL;
    FILE *file = create_unused(&path);
    if (!file) {
        browser_say(browser, "Cannot make %s: %s", path, g_strerror(errno));
        return;
    }
    bool is_whole = true;
    for (guint i = 0; i < shown->len; i++)
        is_whole &=
            fprintf(file, "%s\n", page_line(page, g_array_index(shown, guint, i))->text) > 0;
    if (fclose(file) == 0 && is_whole) {
        browser_say(browser, "Saved as %s", path);
        return;
    }
    browser_say(browser, "Cannot write %s: %s", path, g_strerror(errno));
    remove(path);
}
