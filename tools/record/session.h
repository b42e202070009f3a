/* One recording, from finding the processes to the finished file. */
#pragma once

#include "request.h"

/* `status` is the command's, and is set even after a failure. */
bool session_record(const Request *request, int *status, GError **error);
