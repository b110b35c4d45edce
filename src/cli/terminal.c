#include "cli/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/monitor.h"
#include "cli/command.h"
#include "cli/interrupts.h"
#include "runtime/job.h"

enum { BAR_WIDTH = 30 };

static const double SECONDS_BEFORE_BAR = 0.5;
static double started;
static ud_progress_range range = {0, 1};
static bool has_bar, is_muted;
static volatile sig_atomic_t bar_shown;

void cli_terminal_clear(void)
{
    static const char erase[] = "\r\033[K";
    if (bar_shown) bar_shown = write(STDERR_FILENO, erase, sizeof erase - 1) < 0;
}

static void show_progress(double done)
{
    /* The pace counts from the first report, since a resumed run does not start at 0. */
    static double first_time, first_done, last_done = 2;
    double now = ud_clock();
    if (done < last_done) {
        first_time = now;
        first_done = done;
    }
    last_done = done;
    if (now - started < SECONDS_BEFORE_BAR || done <= first_done) return;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < done * BAR_WIDTH ? '#' : '.';
    bar_shown = true;
    fprintf(stderr, "\r[%s] %3.0f%%, %.0f s left\033[K", bar, 100 * done,
            (now - first_time) * (1 - done) / (done - first_done));
}

void cli_terminal_narrow(double start, double width)
{
    range = (ud_progress_range){start, width};
}

static int on_progress(void *context, double done)
{
    (void)context;
    if (has_bar) show_progress(range.start + range.width * done);
    return cli_is_interrupted();
}

static void say(const char *kind, const char *message)
{
    char line[UD_MESSAGE_BYTES + 32];
    ud_format(line, sizeof line, "undula: %s: %s\n", kind, message);
    cli_print_plainly(stderr, line);
}

static void show_notice(void *context, const char *message)
{
    (void)context;
    cli_terminal_clear();
    say("notice", message);
}

void cli_print_error(void)
{
    if (is_muted) return;
    cli_terminal_clear();
    fflush(stdout);
    say("error", undula_last_error());
}

void cli_terminal_mute(void)
{
    is_muted = true;
    int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere < 0) return;
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
}

bool cli_terminal_is_muted(void)
{
    return is_muted;
}

void cli_terminal_connect(undula_options *options)
{
    if (is_muted) return;
    started = ud_clock();
    undula_options_on_notice(options, show_notice, NULL);
    has_bar = isatty(STDERR_FILENO) && !ud_run_is_quiet(options);
    if (has_bar) undula_options_on_progress(options, on_progress, NULL);
}

void cli_terminal_stop_gently(undula_options *options)
{
    undula_options_on_progress(options, on_progress, NULL);
    cli_interrupts_defer();
}
