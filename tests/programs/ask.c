/*
 * Asks one profile several questions through hotlock.h, and prints the answers.
 * usage: ask FILE [OPTION...] -- [OPTION...] -- [OPTION...] ...
 * An OPTION is NAME or NAME=VALUE. The first list opens the profile, and each other is a question.
 * A line with a form feed ends each answer. They are printed after the profile has been freed.
 */
#include <hotlock.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hl_options *options;
    hl_result *result;
    hl_error *error;
} Answer;

/* Leaves `*words` after the next "--". */
static hl_options *take_options(char ***words)
{
    hl_options *options = hl_options_new();
    for (; **words && strcmp(**words, "--") != 0; ++*words) {
        char *value = **words;
        const char *name = strsep(&value, "=");
        if (!hl_options_set(options, name, value, NULL))
            exit(2);
    }
    *words += **words != NULL;
    return options;
}

static void print_and_free(Answer answer)
{
    if (answer.result && hl_result_write(answer.result, answer.options, stdout, &answer.error))
        for (size_t i = 0; hl_result_warning(answer.result, i); i++)
            printf("warning: %s\n", hl_result_warning(answer.result, i));
    if (answer.error)
        printf("%s: %s\n", hl_error_is_usage(answer.error) ? "refused" : "failed",
               hl_error_message(answer.error));
    puts("\f");
    hl_error_free(answer.error);
    hl_result_free(answer.result);
    hl_options_free(answer.options);
}

int main(int argc, char **argv)
{
    char **words = argv + 2;
    hl_options *opening = take_options(&words);
    hl_profile *profile = hl_profile_open((const char *[]){argv[1]}, 1, opening, NULL);
    hl_options_free(opening);
    if (!profile)
        return 1;
    Answer *answers = calloc(argc, sizeof *answers);
    int count = 0;
    for (; *words; count++) {
        Answer *answer = &answers[count];
        answer->options = take_options(&words);
        answer->result = hl_query(profile, answer->options, &answer->error);
    }
    hl_profile_free(profile);
    for (int i = 0; i < count; i++)
        print_and_free(answers[i]);
    free(answers);
    return 0;
}
