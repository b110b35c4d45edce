#ifndef UD_TESTS_COMMANDS_H
#define UD_TESTS_COMMANDS_H

#include "suite/jobs/job.h"

/* The program's own code, run in this process. The settings are its arguments. */
extern const job_list command_jobs;

#endif
