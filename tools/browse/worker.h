/* Opens the profile and answers questions about it in another thread, so that keys never wait. */
#pragma once

#include "settings.h"
#include "source.h"

/* One query of a screen, and what came of it. */
typedef struct {
    const char *title; /* a literal, or NULL */
    char **settings;
    bool is_fallback;  /* it is asked only if the one before has failed */
    hl_result *result; /* or NULL */
    char *failure;     /* why not; NULL if it was not asked */
} Question;

/* An array of Question. */
GArray *questions_new(void);

/* Adds one with a copy of `settings`, and returns that copy for more to be added. */
char ***questions_add(GArray *questions, const char *title, char **settings);

typedef struct {
    Source *source;
    char **opening; /* the settings to open it with */
    GArray *questions;
    char **events; /* the profile's */
    char *failure; /* if it could not be opened */
} Job;

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

typedef struct Worker Worker;

Worker *worker_new(void);
/* Only once it is idle. */
void worker_free(Worker *worker);

/* Readable once the job is done. */
int worker_fd(const Worker *worker);
bool worker_is_busy(const Worker *worker);

/* Takes the job, and gives it back done. There is one at a time. */
void worker_start(Worker *worker, Job *job);
Job *worker_finish(Worker *worker);

/* For how many microseconds it has been at the job. */
gint64 worker_time(const Worker *worker);

/* What it is doing, and how far it has come. To be freed. */
char *worker_progress(Worker *worker);
