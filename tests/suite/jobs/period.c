/* One light curve: reading it, searching it, and packing both. */
#include "period/packing.h"
#include "suite/jobs/job.h"

static void keep_curve(job_run *run, const undula_light_curve *curve)
{
    const undula_light_curve_info *info = undula_light_curve_describe(curve);
    job_keep(run, info->time, info->count);
    job_keep(run, info->value, info->count);
    job_keep(run, info->error, info->error ? info->count : 0);
    for (size_t i = 0; info->band && i < info->count; i++) KEEP(run, info->band[i]);
    for (size_t i = 0; i < info->band_count; i++) job_keep_text(run, "%s", info->band_names[i]);
    job_keep_text(run, "%s", info->domain);
}

static void keep_search(job_run *run, const undula_periodogram *result)
{
    const undula_periodogram_info *info = undula_periodogram_describe(result);
    if (info->report->backend) job_keep_report(run, info->report); /* a parcel has none */
    job_keep(run, info->power, info->count);
    job_keep(run, info->bootstrap_maxima, info->bootstrap_count);
    for (size_t i = 0; i < info->extra_count; i++) {
        double extras[3];
        STEP(run, undula_periodogram_column(result, info->extra_names[i], 1, 3, extras));
        job_keep(run, extras, 3);
    }
    STEP(run, undula_peaks_find(result, run->options, &run->peaks));
    const undula_peak *peak;
    for (size_t i = 0; (peak = undula_peaks_describe(run->peaks, i)); i++) {
        job_keep_text(run, "%zu %s %zu", peak->trial, peak->flags, peak->echo_of);
        KEEP(run, peak->refined_period, peak->period_error, peak->preferred_period,
             peak->refined_t0, peak->refined_duration, peak->refined_depth);
        job_keep(run, peak->extras, info->extra_count);
    }
}

static void read_curve(job_run *run)
{
    job_make_options(run, undula_period_options_create);
    STEP(run, undula_light_curve_read(run->job->input, run->options, &run->curves[0]));
    keep_curve(run, run->curves[0]);
}

static void search(job_run *run)
{
    read_curve(run);
    STEP(run, undula_periodogram_compute(run->curves[0], run->options, &run->periodograms[0]));
    keep_search(run, run->periodograms[0]);
}

static void pack_search(job_run *run)
{
    size_t length;
    read_curve(run);
    STEP(run, undula_periodogram_compute(run->curves[0], run->options, &run->periodograms[0]));
    STEP(run, ud_periodogram_pack(run->periodograms[0], &run->parcel, &length));
    STEP(run, ud_periodogram_unpack(run->parcel, length, &run->periodograms[1]));
    keep_search(run, run->periodograms[1]);
}

static void pack_curve(job_run *run)
{
    size_t length;
    read_curve(run);
    STEP(run, ud_curve_pack(run->curves[0], &run->parcel, &length));
    STEP(run, ud_curve_unpack(run->parcel, length, &run->curves[1]));
    keep_curve(run, run->curves[1]);
}

/* With no options, each call makes its own. */
static void join_arrays(job_run *run)
{
    const undula_array *line = job_input_array("ramp.npy");
    undula_light_curve **curves = run->curves;
    STEP(run, undula_light_curve_create(line, line, line, NULL, &curves[0]));
    STEP(run, undula_light_curve_join((const char *[]){"g", "r"},
                                      (const undula_light_curve *[]){curves[0], curves[0]}, 2,
                                      &curves[1]));
    STEP(run, undula_light_curve_band(curves[1], 1, &curves[2]));
    keep_curve(run, curves[1]);
    STEP(run, undula_periodogram_compute(curves[2], NULL, &run->periodograms[0]));
    keep_search(run, run->periodograms[0]);
}

static void take_columns(job_run *run)
{
    const undula_column columns[] = {
        {"time", UNDULA_COLUMN_FLOAT64, (const double[]){1, 2, 3, 5}, NULL, "h"},
        {"flux", UNDULA_COLUMN_FLOAT32, (const float[]){2, 3, 1, 4}, (const uint8_t[]){0, 1, 0, 0},
         "uJy"},
        {"band", UNDULA_COLUMN_TEXT, (const char *[]){"g", "r", "g", "r"}, NULL, NULL},
        {"fid", UNDULA_COLUMN_INT64, (const int64_t[]){1, 2, 2, 1}, NULL, NULL}};
    job_make_options(run, undula_period_options_create);
    STEP(run, undula_light_curve_from_table(columns, 4, 4, run->options, &run->curves[0]));
    keep_curve(run, run->curves[0]);
}

#define NEAR "min_period=2 max_period=4 n_best=2 "
#define LISTED "period=2.1,2.73,2.5,3.3,2.9 n_best=2 "
#define ENGINES "backend=|reference"

static const job jobs[] = {
    {read_curve, "star.csv.gz", "value=|2"},
    {read_curve, "star.ecsv", ""},
    {read_curve, "star.tbl", ""},
    {read_curve, "star.txt", ""},
    {read_curve, "dates.csv", ""},
    {read_curve, "units.csv", ""},
    {read_curve, "star.fits", "hdu=|LIGHTCURVE", .starts_cold = true},
    {read_curve, "star.fits.gz", "band=|auto"},
    {read_curve, "star.csv", "band=auto bands=|g"},
    {read_curve, "star.csv", "value=absent", .is_refused = true},
    {read_curve, "star.csv", "bands=absent", .is_refused = true},
    {read_curve, "bell.qasm", "", .is_refused = true},
    {take_columns, "columns", "band=band|fid"},
    {join_arrays, "arrays", ""},
    {pack_curve, "star.csv", "band=auto"},
    {pack_search, "star.csv", NEAR "method=gls|bls"},
    {pack_search, "star.csv", LISTED "band=auto mb_fap_bootstrap=3"},
    {search, "star.csv", NEAR "method=gls|mhaov|pdm|ce|string-length|bls|tls " ENGINES},
    {search, "star.csv", LISTED "method=gls|mhaov|pdm|ce|string-length|bls|tls precision=single"},
    {search, "star.csv", LISTED "method=tls algorithm=hippke " ENGINES},
    {search, "star.csv", NEAR "method=tls algorithm=hippke transit_template=box threads=2"},
    {search, "star.csv", NEAR "method=bls duration=0.1,0.2 backend=|astropy"},
    {search, "star.csv", NEAR "band=auto mb_model=offsets|perband|flex " ENGINES},
    {search, "star.csv", NEAR "band=auto mb_fap_bootstrap=4 threads=1|2"},
    {search, "star.csv", NEAR "band=auto method=mhaov|pdm|bls"},
    {search, "star.csv", NEAR "detrend=5 mask_period=7 mask_t0=1 mask_duration=1 method=gls|bls"},
    {search, "star.csv", "n_best=3 alias_diverse=true method=gls|pdm"},
    {search, "wild.csv", LISTED "method=bls"},
    {search, "even.csv", LISTED "method=pdm n_bins=30"},
    {search, "dense.csv", "min_period=10 samples_per_peak=40 n_best=1 method=pdm|ce n_covers="},
    {search, "dense.csv", NEAR "method=gls|pdm|ce|string-length|bls|tls threads=2"},
    {search, "dense.csv", "min_period=0.002 n_best=1 threads=2"},
    {search, "star.csv", NEAR "profile=true", .starts_cold = true, .is_slow = true},
};

const job_list period_jobs = {jobs, UD_COUNT(jobs)};
