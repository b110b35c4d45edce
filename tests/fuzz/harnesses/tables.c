/* Text and FITS tables, plain and packed, as one light curve and as a catalogue. */
#include <zlib.h>

#include "fuzz/harnesses/jobs.h"

static undula_status read_curve(const char *path, size_t choice, undula_light_curve **curve)
{
    static const char *const settings[] = {"",
                                           "band=auto",
                                           "time=1 value=2 error=3",
                                           "quality=all",
                                           "error=none",
                                           "band=auto hdu=1",
                                           "band=none"};
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_set(options, FUZZ_PICK(settings, choice));
    const undula_status status = fuzz_judge(undula_light_curve_read(path, options, curve));
    undula_options_destroy(options);
    return status;
}

static undula_status search_file(const char *path, size_t choice)
{
    undula_light_curve *curve;
    UD_TRY(read_curve(path, choice, &curve));
    fuzz_search_somehow(curve, choice);
    undula_light_curve_destroy(curve);
    return UNDULA_OK;
}

/* ---- Text ---- */

/* In two members, the second after any byte. */
static const char *pack(const char *bytes, size_t length)
{
    gzFile file = gzopen(test_path("table.gz"), "wb1");
    assert_non_null(file);
    gzfwrite(bytes, 1, length / 2, file);
    gzflush(file, Z_FINISH);
    gzfwrite(bytes + length / 2, 1, length - length / 2, file);
    assert_int_equal(gzclose(file), Z_OK);
    return test_path("table.gz");
}

static undula_status run_table(const char *bytes, size_t length)
{
    enum { PACKED_ONE_IN = 16 };
    const undula_status status = search_file(test_file("table", bytes, length), length);
    if (status || length % PACKED_ONE_IN || fuzz_starts_with(bytes, length, "\x1f\x8b"))
        return status;
    const undula_status packed = search_file(pack(bytes, length), length);
    if (packed != UNDULA_ECANCELLED) assert_ok(packed);
    return status;
}

static void sow_table(void)
{
    static const char table[] =
        "time,mag,err\n1,12.1,0.1\n2.2,12.3,0.1\n3.1,12,0.2\n4.7,12.2,0.1\n";
    fuzz_keep_file(&(ud_text){0}, pack(table, strlen(table)));
}

const fuzz_harness fuzz_table = {"table", run_table, sow_table};

/* ---- FITS ---- */

static void pad(ud_text *file, size_t multiple, char filler)
{
    const size_t missing = (multiple - file->length % multiple) % multiple;
    assert_ok(ud_grow(&file->data, &file->capacity, file->length + missing + 1, 1));
    memset(file->data + file->length, filler, missing);
    file->length += missing;
}

/* The input lacks the padding, which mutations would be wasted on. A card is a line, and the data
 * after a card END go up to the next XTENSION. */
static undula_status run_fits(const char *bytes, size_t length)
{
    enum { CARD = 80, BLOCK = 2880 };
    ud_text file = {0};
    for (const char *at = bytes, *end = bytes + length; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        const bool is_last = fuzz_starts_with(at, (size_t)(end - at), "END\n");
        ud_text_append(&file, at, (size_t)((stop ? stop : end) - at));
        pad(&file, is_last ? BLOCK : CARD, ' ');
        at = stop ? stop + 1 : end;
        if (!is_last) continue;
        stop = memmem(at, (size_t)(end - at), "XTENSION", strlen("XTENSION"));
        ud_text_append(&file, at, (size_t)((stop ? stop : end) - at));
        if (stop) pad(&file, BLOCK, '\0');
        at = stop ? stop : end;
    }
    const char *path = test_file("table", ud_text_string(&file), file.length);
    ud_text_free(&file);
    return search_file(path, length);
}

const fuzz_harness fuzz_fits = {"fits", run_fits, NULL};

/* ---- Many curves ---- */

static int check_row(void *unused, const undula_period_batch_row *row)
{
    (void)unused;
    assert_true(row->status ? *row->error : *row->json);
    return 0;
}

static undula_status run_catalogue(const char *bytes, size_t length)
{
    static const char *const settings[] = {"id_column=id", "id_column=1", "id_column=id band=auto"};
    undula_options *options = fuzz_options_for(undula_period_options_create);
    fuzz_set(options, "min_detections=3 n_best=1 refine=false period=0.9,1.3,2");
    fuzz_set(options, FUZZ_PICK(settings, length));
    undula_period_batch *batch;
    assert_ok(undula_period_batch_create(&(const undula_options *){options}, 1, NULL, 0, check_row,
                                         NULL, &batch));
    undula_status status =
        undula_period_batch_add_path(batch, NULL, test_file("table", bytes, length));
    if (!status) status = undula_period_batch_finish(batch);
    if (!fuzz_judge(status) && !undula_period_batch_summarize(batch)->n_done)
        status = UNDULA_EINVAL;
    undula_period_batch_destroy(batch);
    undula_options_destroy(options);
    return status;
}

const fuzz_harness fuzz_catalogue = {"catalogue", run_catalogue, NULL};
