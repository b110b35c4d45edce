/* A catalogue's results, as they are read on resuming. The first byte picks their layout, and
 * whether they are the output, its journal or a shard. */
#include "fuzz/harnesses/jobs.h"
#include "period/batch/batch_sink.h"

static const struct {
    const char *output, *settings, *older;
} layouts[] = {{"peaks.csv", "", "peaks.csv"},
               {"peaks.csv", "wide=true", "peaks.csv"},
               {"peaks.jsonl", "", "peaks.jsonl"},
               {"peaks.csv", "", "peaks.csv" UD_JOURNAL_SUFFIX},
               {"peaks.jsonl", "wide=true", "peaks.jsonl" UD_JOURNAL_SUFFIX},
               {"peaks.csv", "", "peaks.shard-0-of-1.csv"},
               {"peaks.jsonl", "", "peaks.shard-0-of-1.jsonl"}};

static undula_status search_catalogue(size_t choice, size_t curves)
{
    static const char *const keys[] = {"one", "=\"two\",\n", "three"};
    undula_options *search = fuzz_options_for(undula_period_options_create), *options;
    fuzz_set(search, "n_best=2 refine=false period=0.9,1.3,2,2.1,2.5,3.3,4");
    assert_ok(undula_period_batch_options_create(&options));
    assert_ok(undula_options_set(options, "output", FUZZ_PICK(layouts, choice).output));
    fuzz_set(options, FUZZ_PICK(layouts, choice).settings);
    undula_light_curve *curve = fuzz_sample_curve();
    undula_period_batch *batch;
    undula_status status = undula_period_batch_create(&(const undula_options *){search}, 1, options,
                                                      0, NULL, NULL, &batch);
    for (size_t i = 0; !status && i < curves; i++)
        status = undula_period_batch_add_curve(batch, keys[i], curve, NULL);
    if (!status) status = undula_period_batch_finish(batch);
    fuzz_judge(status);
    undula_period_batch_destroy(batch);
    undula_light_curve_destroy(curve);
    undula_options_destroy(options);
    undula_options_destroy(search);
    return status;
}

static undula_status run_results(const char *bytes, size_t length)
{
    if (!length) return UNDULA_EINVAL;
    const size_t choice = (uint8_t)*bytes;
    ud_text file = fuzz_copy(bytes + 1, length - 1);
    /* The files that rows name are looked up, and must be in this folder. */
    for (char *at = file.data; (at = memchr(at, '/', (size_t)(file.data + file.length - at)));)
        *at = '_';
    test_file(FUZZ_PICK(layouts, choice).older, file.data, file.length);
    ud_text_free(&file);
    const undula_status status = search_catalogue(choice, 3);
    for (size_t i = 0; i < UD_COUNT(layouts); i++) remove(layouts[i].older);
    return status;
}

static void sow_results(void)
{
    for (size_t i = 0; i < UD_COUNT(layouts); i++) {
        assert_ok(search_catalogue(i, 2));
        ud_text seed = fuzz_copy(&(char){(char)i}, 1);
        fuzz_keep_file(&seed, layouts[i].output);
    }
}

const fuzz_harness fuzz_results = {"results", run_results, sow_results};
