#include "runtime/simulated_machine.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "runtime/choice/probe_params.h"
#include "runtime/choice/rates.h"
#include "runtime/choice/store.h"
#include "support/testing.h"

#define LAUNCH_SECONDS 10e-6
#define GPU_BANDWIDTH 500e9
#define PEAK_OVER_REACHED 2.5

simulated_machine machine;
static double now;
static int rehearsals;
static bool woke_driver;

static double or_one(double factor)
{
    return factor > 0 ? factor : 1;
}

/* ---- The driver ---- */

static undula_status probe(ud_device_traits *devices, int capacity, int *count)
{
    (void)capacity;
    *devices =
        (ud_device_traits){"Simulated GPU",
                           .is_gpu = true,
                           .has_double = true,
                           .memory_bytes = 1ULL << 34,
                           .max_buffer_bytes = 1ULL << 34,
                           .local_bytes = 1 << 16,
                           .max_group_size = machine.max_group_size ? machine.max_group_size : 1024,
                           .compute_units = 64};
    ud_format(devices->toolchain, sizeof devices->toolchain, "%s",
              machine.toolchain ? machine.toolchain : "1");
    *count = 1;
    now += GPU_START;
    woke_driver = true;
    return UNDULA_OK;
}

static undula_status open_device(int index, void **context)
{
    (void)index;
    *context = &machine;
    return UNDULA_OK;
}

static undula_status finish(void *context)
{
    (void)context;
    return UNDULA_OK;
}

static undula_status allocate(void *context, size_t bytes, void **buffer)
{
    (void)bytes;
    *buffer = context;
    return UNDULA_OK;
}

static void release(void *context, void *buffer)
{
    (void)context, (void)buffer;
}

static undula_status send(void *context, void *buffer, size_t at, const void *from, size_t bytes)
{
    (void)context, (void)buffer, (void)at, (void)from;
    now += (double)bytes / GPU_TRANSFER;
    return UNDULA_OK;
}

static undula_status fetch(void *context, void *buffer, size_t at, void *to, size_t bytes)
{
    return send(context, buffer, at, to, bytes);
}

static undula_status clear(void *context, void *buffer, size_t at, size_t bytes)
{
    (void)context, (void)buffer, (void)at, (void)bytes;
    return UNDULA_OK;
}

static undula_status build(void *context, const char *source, ud_text *image, void **program)
{
    (void)source, (void)image;
    *program = context;
    return UNDULA_OK;
}

static undula_status find_kernel(void *context, void *program, const char *name, void **kernel)
{
    (void)program, (void)name;
    *kernel = context;
    return UNDULA_OK;
}

/* The only kernel is the one that measures a device. */
static undula_status launch(void *context, void *kernel, const ud_driver_launch *asked)
{
    (void)context, (void)kernel;
    const ud_probe_params *p = asked->params;
    double flops = UD_PROBE_FLOPS_OF_A_ROUND * (double)p->packets * p->rounds;
    now += LAUNCH_SECONDS +
           fmax(flops / (PEAK_OVER_REACHED * GPU_FLOPS), 32.0 * p->packets / GPU_BANDWIDTH);
    return UNDULA_OK;
}

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the linker's names */
double __wrap_ud_clock(void);
undula_status __wrap_ud_probe_cpu(ud_isa isa, int threads, ud_rates *rates);
undula_status __wrap_ud_module_load(const char *name, const char *build_remedy,
                                    const char *load_remedy, const ud_driver **out);

double __wrap_ud_clock(void)
{
    return now;
}

undula_status __wrap_ud_probe_cpu(ud_isa isa, int threads, ud_rates *rates)
{
    (void)isa, (void)threads;
    rates->of[UD_RATE_SINGLE] = rates->of[UD_RATE_DOUBLE] = PEAK_OVER_REACHED * CPU_FLOPS / 2;
    return UNDULA_OK;
}

undula_status __wrap_ud_module_load(const char *name, const char *build_remedy,
                                    const char *load_remedy, const ud_driver **out)
{
    (void)build_remedy, (void)load_remedy;
    static const ud_driver driver = {UD_DRIVER_VERSION,
                                     "",
                                     probe,
                                     open_device,
                                     .finish = finish,
                                     allocate,
                                     release,
                                     send,
                                     fetch,
                                     clear,
                                     build,
                                     find_kernel,
                                     launch};
    *out = &driver;
    return strcmp(name, "cuda") == 0 ? UNDULA_OK
                                     : ud_fail(UNDULA_EUNSUPPORTED, "it is not simulated");
}
/* NOLINTEND(clang-diagnostic-reserved-*) */

/* ---- The toy ---- */

double toy_seconds(toy_job job, bool on_gpu)
{
    double flops = job.items * job.flops_of_an_item;
    if (!on_gpu) return 20e-6 + or_one(machine.cpu_slowness) * flops / CPU_FLOPS;
    return 150e-6 + or_one(machine.gpu_slowness) *
                        (flops / GPU_FLOPS + TOY_BYTES * job.items / GPU_TRANSFER);
}

typedef struct toy {
    toy_job job;
    toy_outcome outcome;
} toy;

static double noise(void)
{
    static uint64_t draws;
    return 1 + machine.noise * ud_random_uniform(7, 0, draws++);
}

static void run_on_gpu(ud_job *job, toy *t)
{
    toy_outcome *o = &t->outcome;
    int pieces = UD_MAX(t->job.pieces, 1);
    o->least_group_size = SIZE_MAX;
    for (int piece = 0; piece < pieces; piece++) {
        size_t group = ud_job_group_size(job, 256);
        o->group_changes += piece && group != o->group_size;
        o->group_size = group;
        o->least_group_size = UD_MIN(o->least_group_size, group);
        double seconds =
            toy_seconds(t->job, true) / pieces * or_one(machine.of_groups[group / 512]) *
            (machine.heat ? machine.heat(piece, group) : 1) * noise() * or_one(t->job.mishap);
        now += seconds;
        ud_job_govern(job, 0, 1, seconds);
    }
}

static undula_status attempt(ud_job *job, void *context)
{
    toy *t = context;
    double seconds = toy_seconds(t->job, false);
    if (job->device) {
        run_on_gpu(job, t);
        return UNDULA_OK;
    }
    if (job->helper_count)
        seconds = or_one(machine.sharing_slowness) / (1 / seconds + 1 / toy_seconds(t->job, true));
    seconds = job->threads == 1 ? 2 * seconds : seconds + machine.cost_of_threads;
    now += seconds * noise() * or_one(t->job.mishap);
    return UNDULA_OK;
}

static undula_status create_options(undula_options **out)
{
    return ud_options_create("toy", (const ud_option_group *[]){&ud_run_options, NULL}, out);
}

static undula_status run(toy *t, const ud_job_kind *kind, undula_options *options,
                         undula_report *report)
{
    const ud_job_wish wish = {
        UD_DOUBLE,
        .work = {kind, t->job.items, t->job.items * t->job.flops_of_an_item, .launches = 1,
                 .transfers = TOY_BYTES * t->job.items, .varies = UD_VARIES_GROUP,
                 .sharing = t->job.is_shared ? UD_SHARES_ITEMS : UD_UNSHARED}};
    ud_job job;
    undula_status status = ud_job_begin(&job, options, "toy", create_options);
    if (!status) status = ud_job_run(&job, &wish, attempt, t);
    return ud_job_end(&job, status, report);
}

static undula_status rehearse(const ud_job_kind *kind, double size, double flops,
                              undula_options *options)
{
    rehearsals++;
    return run(&(toy){.job = {size, .flops_of_an_item = flops / size}}, kind, options, NULL);
}

toy_outcome toy_run(toy_job job)
{
    static const ud_job_kind plain = {.name = "a toy"};
    static const ud_job_kind rehearsed = {"a rehearsed toy", rehearse, create_options, 1, 0x1p24,
                                          .least_flops = 16};
    undula_options *options;
    undula_report report = {0};
    toy t = {.job = job};
    rehearsals = 0;
    if (create_options(&options) || undula_options_set(options, "backend", job.backend) ||
        undula_options_set(options, "governor", job.is_ungoverned ? "false" : NULL) ||
        run(&t, job.is_rehearsed ? &rehearsed : &plain, options, &report))
        abort();
    ud_format(t.outcome.backend, sizeof t.outcome.backend, "%s", report.backend);
    ud_format(t.outcome.explanation, sizeof t.outcome.explanation, "%s", report.explanation);
    t.outcome.seconds = report.seconds;
    t.outcome.threads = report.threads;
    t.outcome.rehearsals = rehearsals;
    t.outcome.woke_driver = woke_driver;
    ud_report_free(&report);
    undula_options_destroy(options);
    return t.outcome;
}

const toy_outcome *in_new_process(void (*scenario)(toy_outcome *outcomes))
{
    static toy_outcome *outcomes;
    if (!outcomes)
        outcomes = mmap(NULL, MOST_OUTCOMES * sizeof *outcomes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcomes == MAP_FAILED) fail_test("no memory to share");
    pid_t child = fork();
    if (child == 0) {
        scenario(outcomes);
        _exit(!ud_store_save());
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    return outcomes;
}
