#include "image/symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum { LONGEST_NAME = 1 << 14 };

typedef int Demangler(const char *name, int options, demangle_callbackref emit, void *data);

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

/* Back references let a short name expand exponentially, and libiberty has no way to stop. */
static void emit(const char *piece, size_t size, void *data)
{
    Output *output = data;
    if (output->text->len + size > LONGEST_NAME)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, (gssize)size);
}

static bool attempt(Demangler *demangler, const char *name, int options, GString *text)
{
    Output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return demangler(name, options, emit, &output) && output.text->len;
}

static char *demangle_with(const char *name, int options)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    const char *ending = strchrnul(name, '@');
    g_autofree char *stem = g_strndup(name, ending - name);
    g_autoptr(GString) text = g_string_new(NULL);
    /* Rust's legacy names are valid C++ names too, so Rust goes first. */
    bool may_be_rust = name[1] == 'R' || strstr(stem, "17h");
    if (!(may_be_rust && attempt(rust_demangle_callback, stem, DMGL_NO_OPTS, text)) &&
        !attempt(cplus_demangle_v3_callback, stem, options, text))
        return NULL;
    g_string_truncate(
        text, (gsize)((strstr(text->str, " [clone .") ?: text->str + text->len) - text->str));
    return g_strconcat(text->str, ending, NULL);
}

char *demangle(const char *name)
{
    return demangle_with(name, DMGL_NO_OPTS);
}

char *demangle_signature(const char *name)
{
    return demangle_with(name, DMGL_PARAMS | DMGL_RET_DROP) ?: demangle(name);
}

char *rust_hash(const char *name)
{
    const char *hash = g_str_has_prefix(name, "_ZN") ? g_strrstr(name, "17h") : NULL;
    bool is_hash = hash && strspn(hash + 3, "0123456789abcdef") == RUST_HASH_LENGTH - 1 &&
                   hash[2 + RUST_HASH_LENGTH] == 'E';
    return is_hash ? g_strndup(hash + 2, RUST_HASH_LENGTH) : NULL;
}
