/* One harness under libFuzzer, which passes over arguments that start with two dashes:
 *
 *     undula_fuzz --harness=NAME [--sow=FOLDER] [libFuzzer's flags, folders and files]
 *
 * The folder gets the seeds that the library writes. Every path must be absolute. */
#include "fuzz/harnesses/harness.h"

#define SECONDS_FOR_AN_INPUT 0.02

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const fuzz_harness *harness;
static const char *seed_folder;

void fuzz_keep_seed(ud_text *seed)
{
    static int count;
    ud_text path = {0};
    ud_text_add(&path, "%s/seed-%d", seed_folder, count++);
    FILE *file = fopen(ud_text_string(&path), "wb");
    if (!file) fail_test("cannot write %s", path.data);
    fwrite(seed->data, 1, seed->length, file);
    assert_int_equal(fclose(file), 0);
    ud_text_free(&path);
    ud_text_free(seed);
}

static const char *value_of(const char *flag, char *const *arguments)
{
    for (; *arguments; arguments++)
        if (strncmp(*arguments, flag, strlen(flag)) == 0) return *arguments + strlen(flag);
    return NULL;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const char *name = value_of("--harness=", *arguments);
    for (size_t i = 0; name && fuzz_harness_at(i); i++)
        if (strcmp(fuzz_harness_at(i)->name, name) == 0) harness = fuzz_harness_at(i);
    if (!harness) {
        for (size_t i = 0; fuzz_harness_at(i); i++) puts(fuzz_harness_at(i)->name);
        exit(name ? 2 : 0);
    }
    fuzz_start();
    seed_folder = value_of("--sow=", *arguments);
    if (seed_folder && harness->sow) harness->sow();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_allow_seconds(SECONDS_FOR_AN_INPUT);
    harness->run((const char *)bytes, length);
    return 0;
}
