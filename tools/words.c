#include "words.h"

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_spelled_as_file(const char *word)
{
    return strpbrk(word, "./-") != NULL;
}

static bool is_empty_or_program(const char *path)
{
    char magic[SELFMAG];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t size = fread(magic, 1, sizeof magic, file);
    fclose(file);
    return size == 0 || (size == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0);
}

/* A program or a folder of source is often named after a function, as `main` or `parser`. */
static bool may_be_profile(const char *path, mode_t mode)
{
    g_autofree char *header = g_build_filename(path, "data", NULL); /* of perf's directories */
    if (S_ISDIR(mode))
        return g_file_test(header, G_FILE_TEST_IS_REGULAR);
    return !S_ISREG(mode) || !is_empty_or_program(path);
}

WordKind word_kind(const char *word)
{
    struct stat status;
    if (g_str_equal(word, "-"))
        return WORD_FILE;
    if (stat(word, &status) != 0)
        return WORD_FUNCTION;
    if (is_spelled_as_file(word))
        return WORD_FILE;
    return may_be_profile(word, status.st_mode) ? WORD_EITHER : WORD_FUNCTION;
}

void word_explain_failure(const char *command, const char *word)
{
    bool is_pattern_or_qualified = strpbrk(word, "*?(");
    if (is_spelled_as_file(word) && !is_pattern_or_qualified &&
        !g_file_test(word, G_FILE_TEST_EXISTS))
        fprintf(stderr, "%s: '%s' was taken for a function, as there is no such file\n", command,
                word);
}
