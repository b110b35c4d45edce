/* undula devices */
#include "cli/command.h"

static json_t *device_json(const undula_device_info *device)
{
    if (!device->available)
        return json_pack("{ss sb so}", "backend", device->backend, "available", false, "reason",
                         cli_json_text(device->reason));
    return json_pack("{ss sb so sb sI sb sb sI so ss?}", "backend", device->backend, "available",
                     true, "name", cli_json_text(device->name), "is_gpu", device->is_gpu,
                     "memory_bytes", (json_int_t)device->memory_bytes, "has_double",
                     device->has_double, "shares_memory", device->shares_memory,
                     "local_memory_bytes", (json_int_t)device->local_memory_bytes, "mismatch",
                     device->mismatch ? cli_json_text(device->mismatch) : json_null(), "caveat",
                     device->caveat);
}

static void print_device(const undula_device_info *device)
{
    printf("%-10s ", device->backend);
    if (!device->available) {
        printf("unavailable: %s\n", device->reason);
        return;
    }
    bool small = device->memory_bytes < 1 << 30;
    printf("%s: %s, %.1f %s %s, ", device->name, device->is_gpu ? "GPU" : "CPU",
           (double)device->memory_bytes / (small ? 1 << 20 : 1 << 30), small ? "MiB" : "GiB",
           device->shares_memory ? "of host memory" : "of its own");
    if (device->local_memory_bytes)
        printf("%.0f KiB of local memory, ", (double)device->local_memory_bytes / (1 << 10));
    puts(device->has_double ? "single and double" : "single only");
    if (device->caveat) printf("%-10s %s\n", "", device->caveat);
    if (device->mismatch)
        printf("%-10s failed verification, so auto leaves it out: %s\n", "", device->mismatch);
}

static undula_status run(const cli_call *call)
{
    if (call->operand_count) return ud_fail(UNDULA_EINVAL, "devices takes no file");
    const undula_device_info *device;
    for (size_t i = 0; (device = undula_device_describe(i)); i++) {
        if (call->json)
            UD_TRY(cli_print_json(call, device_json(device)));
        else
            print_device(device);
    }
    return UNDULA_OK;
}

const cli_command cli_devices_command = {
    .name = "devices",
    .summary = "List the backends and devices of this machine.",
    .usage = "[--json]",
    .run = run,
};
