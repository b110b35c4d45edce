#include "cli/interrupts.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/terminal.h"

enum { MOST_DRAFTS = 8 };

/* Copies, since a signal may come on any thread while an output is being closed. */
static char drafts[MOST_DRAFTS][PATH_MAX];
static atomic_int draft_count, deferred;
static atomic_bool is_deferring;
static const char *_Atomic last_words;

static void stop(int number)
{
    for (int i = 0; i < draft_count; i++) unlink(drafts[i]);
    cli_terminal_clear();
    const char *line = atomic_exchange(&last_words, NULL);
    if (line && number != SIGPIPE) (void)!write(STDERR_FILENO, line, strlen(line));
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    /* Only Ctrl-C insists: a batch system may well send its SIGTERM twice. */
    bool waits = is_deferring && number != SIGPIPE && !(deferred && number == SIGINT);
    if (waits)
        deferred = number;
    else
        stop(number);
}

void cli_interrupts_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < UD_COUNT(numbers); i++) {
        struct sigaction before, action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that `ulimit -f` fails a write, as a full disk does */
}

void cli_interrupts_remove(const char *draft)
{
    if (draft_count == MOST_DRAFTS) return;
    ud_format(drafts[draft_count], PATH_MAX, "%s", draft);
    draft_count++;
}

void cli_interrupts_say(const char *line)
{
    last_words = line;
}

void cli_interrupts_defer(void)
{
    is_deferring = true;
}

bool cli_is_interrupted(void)
{
    return deferred != 0;
}

void cli_interrupts_deliver(void)
{
    if (deferred) stop(deferred);
}
