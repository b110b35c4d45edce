/* Arrays, read and mapped, and then as a wave's field or potential. */
#include "formats/npy.h"

#include "fuzz/harnesses/jobs.h"

/* An input that starts with a brace is a header of one line, which gets its magic and length. */
static const char *write_file(const char *bytes, size_t length)
{
    const char *line_end = memchr(bytes, '\n', UD_MIN(length, UINT16_MAX));
    ud_text file = {0};
    if (line_end && *bytes == '{') {
        const size_t header = (size_t)(line_end + 1 - bytes);
        ud_text_add(&file, UD_NPY_MAGIC);
        ud_text_append(&file, (char[]){1, 0, (char)header, (char)(header >> 8)}, 4);
    }
    ud_text_append(&file, bytes, length);
    const char *path = test_file("array.npy", ud_text_string(&file), file.length);
    ud_text_free(&file);
    return path;
}

static void compare_with_map(const char *path, const undula_array *array)
{
    ud_npy_file file;
    undula_array view;
    assert_ok(ud_npy_open(path, &file));
    if (ud_npy_map(&file, &view))
        assert_memory_equal(view.data, array->data,
                            ud_array_count(array) * ud_dtype_bytes(array->dtype));
    ud_npy_close(&file);
}

static void propagate(const undula_array *array, size_t choice)
{
    static const char *const solvers[] = {"solver=nlse", "solver=nlse_1d", "solver=cnlse_1d"};
    undula_options *options = fuzz_options_for(undula_wave_options_create);
    fuzz_set(options, "window=1e-3 z=2e-4 delta_z=1e-4 n2=-1e-9");
    fuzz_set(options, FUZZ_PICK(solvers, choice));
    const undula_array sample = fuzz_sample_field();
    const bool is_field =
        choice % 2 || fuzz_judge(undula_options_set_array(options, "potential", array));
    undula_wave *wave;
    assert_ok(undula_wave_create(&wave));
    fuzz_run_wave(wave, undula_wave_propagate, options, is_field ? array : &sample);
    undula_wave_destroy(wave);
    undula_options_destroy(options);
}

static undula_status run_npy(const char *bytes, size_t length)
{
    const char *path = write_file(bytes, length);
    undula_array array;
    UD_TRY(fuzz_judge(undula_array_read(path, &array)));
    assert_ok(ud_array_check(&array, "the array"));
    compare_with_map(path, &array);
    propagate(&array, length);
    undula_array_free(&array);
    return UNDULA_OK;
}

static void sow_npy(void)
{
    const undula_array field = fuzz_sample_field();
    assert_ok(undula_array_write("seed", &field));
    fuzz_keep_file(&(ud_text){0}, "seed");
}

const fuzz_harness fuzz_npy = {"npy", run_npy, sow_npy};
