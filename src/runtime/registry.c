#include "runtime/registry.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/memory.h"
#include "runtime/device_state.h"
#include "runtime/module.h"
#include "runtime/preparation.h"
#include "runtime/simulated_limits.h"

typedef struct known_driver {
    const char *name, *aliases, *build_remedy, *load_remedy;
} known_driver;

static const known_driver known[UD_DRIVER_COUNT] = {
    {"cuda", "cupy|cufinufft",
     "for an NVIDIA GPU, install the CUDA toolkit, 12 or later, and build again",
     "install Undula again"},
    {"hip", "rocm",
     "for an AMD GPU, install HIP and VkFFT (Debian: libamdhip64-dev libvkfft-dev) and build again",
     "for an AMD GPU, install the ROCm that Undula was built with, or build again"},
    {"metal", "mlx", "on a Mac, build with -DUNDULA_METAL=ON, or use backend opencl",
     "it needs macOS"},
    {"opencl", "cl",
     "install the OpenCL headers and VkFFT (Debian: ocl-icd-opencl-dev libvkfft-dev) and build "
     "again",
     "install an OpenCL loader (Debian: ocl-icd-libopencl1)"},
};

typedef struct started_driver {
    ud_device_list list;
    char absence[1024];
    atomic_bool has_started;
} started_driver;

static started_driver started[UD_DRIVER_COUNT];
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static int being_started = -1;

/* The thread that held the lock is not in the child, and its driver is left half started. Holding
 * the lock across the fork instead would deadlock a driver that forks as it starts. */
static void recover_in_child(void)
{
    pthread_mutex_init(&starting, NULL);
    if (being_started >= 0)
        started[being_started].list = (ud_device_list){
            .absence = "it was starting when this process was forked; start workers by 'spawn'"};
    being_started = -1;
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(NULL, NULL, recover_in_child);
}

const char *ud_driver_name(int driver)
{
    return known[driver].name;
}

int ud_driver_named(const char *name)
{
    for (int driver = 0; driver < UD_DRIVER_COUNT; driver++)
        if (ud_find_word(known[driver].name, name) >= 0 ||
            ud_find_word(known[driver].aliases, name) >= 0)
            return driver;
    return -1;
}

static undula_status start(const known_driver *about, ud_device_list *list)
{
    const ud_driver *driver;
    UD_TRY(ud_module_load(about->name, about->build_remedy, about->load_remedy, &driver));
    ud_device_traits traits[UD_MAX_DEVICES] = {0};
    int count = 0;
    locale_t previous = ud_c_locale_enter();
    undula_status probed = driver->probe(traits, UD_MAX_DEVICES, &count);
    uselocale(previous);
    list->faulty = probed == UNDULA_EBACKEND;
    UD_TRY(probed);
    for (int i = 0; i < count; i++) UD_TRY(ud_limits_apply(&traits[i]));

    list->devices = ud_alloc((size_t)count, sizeof *list->devices);
    if (!list->devices) return UNDULA_ENOMEM;
    for (int i = 0; i < count; i++) {
        ud_device *device = &list->devices[i];
        *device = (ud_device){.driver = driver,
                              .backend = about->name,
                              .index = i,
                              .traits = traits[i],
                              .process = getpid(),
                              .plans = ud_device_plan_pool(),
                              .fused_plans = ud_fused_plan_pool()};
        ud_format(device->selector, sizeof device->selector, "%s:%d", about->name, i);
        pthread_mutex_init(&device->lock, NULL);
    }
    list->count = count;
    return UNDULA_OK;
}

const ud_device_list *ud_driver_devices(int driver)
{
    started_driver *state = &started[driver];
    pthread_mutex_lock(&starting);
    if (!state->list.count && !state->list.absence) {
        double begun = ud_clock();
        being_started = driver;
        if (start(&known[driver], &state->list)) {
            ud_format(state->absence, sizeof state->absence, "%s", undula_last_error());
            state->list.absence = state->absence;
        }
        being_started = -1;
        state->list.seconds = ud_note_preparation(begun, 0);
    }
    state->has_started = true;
    pthread_mutex_unlock(&starting);
    return &state->list;
}

bool ud_driver_has_started(int driver)
{
    return started[driver].has_started;
}

static bool has_gpu_node;

static void look_for_gpu_nodes(void)
{
#ifdef __linux__
    static const char *const nodes[] = {"/dev/nvidiactl",    "/dev/kfd",           "/dev/dxg",
                                        "/dev/dri/renderD*", "/dev/nvmap",         "/dev/mali0",
                                        "/dev/kgsl-3d0",     "/proc/driver/nvidia"};
    for (size_t i = 0; i < UD_COUNT(nodes) && !has_gpu_node; i++) {
        glob_t found;
        has_gpu_node = glob(nodes[i], GLOB_NOSORT, NULL, &found) == 0;
        globfree(&found);
    }
#else
    has_gpu_node = true;
#endif
}

bool ud_gpu_possible(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_gpu_nodes);
    ud_device_traits simulated = {0};
    return has_gpu_node || ud_limits_apply(&simulated) || simulated.is_gpu;
}
