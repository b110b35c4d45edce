#include "fuzz/harnesses/harness.h"

#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

const fuzz_harness *fuzz_harness_at(size_t index)
{
    static const fuzz_harness *const harnesses[] = {&fuzz_table,        &fuzz_fits,
                                                    &fuzz_catalogue,    &fuzz_npy,
                                                    &fuzz_openqasm,     &fuzz_stim,
                                                    &fuzz_noise,        &fuzz_wave_checkpoint,
                                                    &fuzz_wave_journal, &fuzz_circuit_checkpoint,
                                                    &fuzz_results,      &fuzz_tuning,
                                                    &fuzz_parcel,       &fuzz_pauli_sum,
                                                    &fuzz_options};
    return index < UD_COUNT(harnesses) ? harnesses[index] : NULL;
}

void fuzz_start(void)
{
    assert_int_equal(chdir(test_path("")), 0);
    setenv("UNDULA_CACHE_DIR", test_path("cache"), 1);
    setenv("UNDULA_TUNING", "0", 1);
    unsetenv("UNDULA_BACKEND");
}

void fuzz_keep_file(ud_text *seed, const char *path)
{
    ud_text file;
    assert_ok(ud_input_read(path, SIZE_MAX / 2, &file));
    ud_text_append(seed, file.data, file.length);
    ud_text_free(&file);
    unlink(path);
    fuzz_keep_seed(seed);
}

/* ---- Options ---- */

static double deadline = INFINITY;

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

void fuzz_allow_seconds(double seconds)
{
    deadline = processor_seconds() + seconds;
}

static int is_late(void *unused, double done)
{
    (void)unused;
    assert_true(done >= 0 && done <= 1);
    return processor_seconds() > deadline;
}

/* Python would fail to show one that is not UTF-8. */
static void check_message(void *unused, const char *message)
{
    (void)unused;
    assert_true(*message);
    for (size_t left = strlen(message), bytes; left; left -= bytes, message += bytes) {
        bytes = ud_utf8_length(message, left);
        if (!bytes) fail_test("a message is not UTF-8 from: %s", message);
    }
}

void fuzz_set(undula_options *options, const char *settings)
{
    while (*settings) {
        const size_t length = strcspn(settings, " ");
        char *name = ud_copy_string(settings, length), *value = name + strcspn(name, "=");
        *value++ = '\0';
        assert_ok(undula_options_set(options, name, value));
        ud_free(name);
        settings += length + (settings[length] == ' ');
    }
}

void fuzz_restrain(undula_options *options)
{
    fuzz_set(options, "threads=1 memory_limit=32MiB");
    undula_options_on_progress(options, is_late, NULL);
    undula_options_on_notice(options, check_message, NULL);
}

undula_options *fuzz_options_for(undula_status (*create)(undula_options **))
{
    undula_options *options;
    assert_ok(create(&options));
    fuzz_restrain(options);
    return options;
}

undula_status fuzz_judge(undula_status status)
{
    if (status) check_message(NULL, undula_last_error());
    if (status == UNDULA_ENOMEM || status == UNDULA_EBACKEND)
        fail_test("status %d: %s", status, undula_last_error());
    return status;
}

/* ---- Bytes ---- */

uint32_t fuzz_seal(ud_text *file, size_t first, size_t count, uint32_t sum, size_t width)
{
    if (count > file->length || first + count + width > file->length) return sum;
    sum = (uint32_t)crc32_z(sum, (const Bytef *)file->data + first, count);
    for (size_t i = 0; i < width; i++)
        file->data[first + count + i] = (char)((uint64_t)sum >> 8 * i);
    return sum;
}

void fuzz_seal_parcel(ud_text *parcel)
{
    fuzz_seal(parcel, 0, parcel->length - sizeof(uint32_t), 0, sizeof(uint32_t));
}

ud_text fuzz_copy(const char *bytes, size_t length)
{
    char *copy = ud_copy_string(bytes, length);
    assert_non_null(copy);
    return (ud_text){copy, length, length + 1, false};
}

bool fuzz_starts_with(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}
