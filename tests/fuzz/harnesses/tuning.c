/* The tuning store, and the entry of the disk cache that holds it. Whatever they say, every job
 * must still succeed. */
#include <glob.h>

#include "base/file.h"
#include "fuzz/harnesses/jobs.h"
#include "runtime/cache.h"
#include "runtime/choice/store.h"

#define ENTRY_NAME "undula cache"

enum { KEY_BYTES_AT = 16, KEY_AT = 40 }; /* in an entry */

/* Of this machine's entry. */
static ud_text path, key;

/* The store is read once, and after that only as it is saved. */
static void merge_file(void)
{
    ud_store_add((ud_record_key){0}, 1);
    assert_true(ud_store_save());
}

static ud_text read_entry(void)
{
    ud_text entry;
    assert_ok(ud_input_read(path.data, SIZE_MAX / 2, &entry));
    return entry;
}

static void start_empty(void)
{
    setenv("UNDULA_TUNING", "1", 1);
    assert_ok(ud_store_clear());
    if (path.length) return;
    merge_file();
    glob_t found;
    assert_int_equal(glob("cache/tuning/[0-9a-f]*", 0, NULL, &found), 0);
    ud_text_add(&path, "%s", found.gl_pathv[0]);
    globfree(&found);
    ud_text entry = read_entry();
    uint64_t key_bytes;
    memcpy(&key_bytes, entry.data + KEY_BYTES_AT, sizeof key_bytes);
    ud_text_append(&key, entry.data + KEY_AT, key_bytes);
    ud_text_free(&entry);
    assert_ok(ud_store_clear());
}

/* Nothing is left to be saved at the exit. */
static void finish(void)
{
    assert_ok(ud_store_clear());
    setenv("UNDULA_TUNING", "0", 1);
}

static void must_succeed(undula_status status)
{
    if (status != UNDULA_ECANCELLED) assert_ok(status);
}

static void run_jobs(void)
{
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_set(options, "threads=2 refine=false period=1,2,3");
    undula_light_curve *curve = fuzz_sample_curve();
    must_succeed(fuzz_search(curve, options));
    undula_light_curve_destroy(curve);
    undula_options_destroy(options);

    options = fuzz_options_for(undula_wave_options_create);
    fuzz_set(options, "window=1e-3 z=1e-4 delta_z=1e-4");
    undula_wave *wave;
    assert_ok(undula_wave_create(&wave));
    const undula_array field = fuzz_sample_field();
    must_succeed(fuzz_run_wave(wave, undula_wave_propagate, options, &field));
    undula_wave_destroy(wave);
    undula_options_destroy(options);

    options = fuzz_options_for(undula_circuit_options_create);
    fuzz_set(options, "method=statevector shots=2 describe=true");
    undula_circuit *circuit = fuzz_circuit_of("H 0\nT 0\nCX 0 1\nMX 0 1");
    undula_circuit_result *result;
    must_succeed(fuzz_check_answer(undula_circuit_simulate(circuit, options, &result), &result));
    undula_circuit_destroy(circuit);
    undula_options_destroy(options);
}

/* An input that starts as an entry does is taken for one. Any other is the value of a sound entry.
 */
static undula_status run_tuning(const char *bytes, size_t length)
{
    start_empty();
    if (fuzz_starts_with(bytes, length, ENTRY_NAME))
        test_file(path.data, bytes, length);
    else
        ud_cache_store("tuning", &key, &(ud_text){(char *)bytes, .length = length});
    merge_file();
    const bool is_read = ud_store_sites((ud_site[UD_MOST_SITES]){0});
    run_jobs();
    assert_true(ud_store_save());
    finish();
    return is_read ? UNDULA_OK : UNDULA_EINVAL;
}

/* With a GPU that is remembered, and the times of these jobs. */
static void sow_tuning(void)
{
    const ud_site gpu = {7, 1 << 30, 0, 0, 1024, 64, .is_gpu = 1, .has_double = 1, .name = "GPU"};
    start_empty();
    for (int round = 0; round < 3; round++) run_jobs();
    ud_store_put_sites(gpu.driver, &gpu, 1);
    assert_true(ud_store_save());
    ud_text entry = read_entry(), value;
    ud_cache_load("tuning", &key, &value);
    finish();
    fuzz_keep_seed(&entry);
    fuzz_keep_seed(&value);
}

const fuzz_harness fuzz_tuning = {"tuning", run_tuning, sow_tuning};
