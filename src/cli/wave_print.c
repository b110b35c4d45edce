#include "cli/wave_print.h"

#include <inttypes.h>
#include <math.h>

#include "cli/wave_scan.h"
#include "wave/stack.h"

enum { COLUMN = 12 };

const char *cli_wave_measure_name(size_t measure)
{
    static const char *const names[CLI_MEASURES] = {"z", "power", "peak", "centre", "width"};
    return names[measure];
}

static size_t plane_count(const cli_wave_run *run)
{
    return cli_wave_member_count(run) * run->solver->components;
}

static size_t row_count(const cli_wave_run *run)
{
    return run->measures[CLI_Z].dtype ? ud_array_count(&run->measures[CLI_Z]) : 0;
}

static size_t parts_of(const cli_wave_run *run, size_t measure)
{
    return measure >= CLI_CENTRE ? run->solver->rank : 1;
}

static double measured(const cli_wave_run *run, size_t measure, size_t row, size_t plane,
                       size_t part)
{
    size_t index = (row * plane_count(run) + plane) * parts_of(run, measure) + part;
    double value = ud_array_real(&run->measures[measure], index);
    return isnan(value) ? NAN : value; /* never printed as -nan */
}

static const char *component_name(const ud_wave_solver *solver, size_t component)
{
    if (solver->family == UD_WAVE_POLARITONS) return component ? "photons" : "excitons";
    return component ? "2" : "1";
}

/* ---- CSV ---- */

static void write_header(FILE *stream, const cli_wave_run *run)
{
    fputs("z,member", stream);
    for (size_t list = 0; list < run->list_count; list++)
        fprintf(stream, ",scan_%s", run->lists[list].name);
    fputs(",component,power,peak", stream);
    for (size_t measure = CLI_CENTRE; measure < CLI_MEASURES; measure++)
        for (const char *axis = run->solver->axes; *axis; axis++)
            fprintf(stream, ",%s_%c", cli_wave_measure_name(measure), *axis);
    fputc('\n', stream);
}

static void write_row(FILE *stream, const cli_wave_run *run, size_t row, size_t plane)
{
    size_t member = plane / run->solver->components;
    fprintf(stream, "%s,%zu", ud_real_label(ud_array_real(&run->measures[CLI_Z], row)).text,
            member);
    for (size_t list = 0; list < run->list_count; list++)
        fprintf(stream, ",%s", cli_wave_list_value(run, list, member).text);
    fprintf(stream, ",%zu", plane % run->solver->components + 1);
    for (size_t measure = CLI_POWER; measure < CLI_MEASURES; measure++)
        for (size_t part = 0; part < parts_of(run, measure); part++)
            fprintf(stream, ",%.17g", measured(run, measure, row, plane, part));
    fputc('\n', stream);
}

void cli_wave_write_measures(FILE *stream, const cli_wave_run *run)
{
    write_header(stream, run);
    for (size_t row = 0; row < row_count(run); row++)
        for (size_t plane = 0; plane < plane_count(run); plane++)
            write_row(stream, run, row, plane);
}

/* ---- JSON ---- */

/* These two release `item`; and after any failure, `into` as well, and return NULL. */
static json_t *appended(json_t *into, json_t *item)
{
    if (json_array_append_new(into, item) == 0) return into;
    json_decref(into);
    return NULL;
}

static json_t *with(json_t *into, const char *key, json_t *item)
{
    if (json_object_set_new(into, key, item) == 0) return into;
    json_decref(into);
    return NULL;
}

/* Nested lists, from `axis` on, of the values from *next on. A complex one is [re, im]. */
static json_t *nested(const undula_array *array, int axis, size_t *next)
{
    if (axis == array->rank) {
        size_t index = (*next)++;
        json_t *real = cli_json_real(ud_array_real(array, index));
        if (!ud_dtype_is_complex(array->dtype)) return real;
        return json_pack("[oo]", real, cli_json_real(ud_array_imag(array, index)));
    }
    json_t *list = json_array();
    for (int64_t i = 0; list && i < array->shape[axis]; i++)
        list = appended(list, nested(array, axis + 1, next));
    return list;
}

static json_t *array_json(const undula_array *array)
{
    return nested(array, 0, &(size_t){0});
}

static json_t *scan_json(const cli_wave_run *run)
{
    json_t *scan = json_object();
    for (size_t list = 0; list < run->list_count; list++) {
        undula_array flat = *run->lists[list].values;
        flat.rank = 1;
        scan = with(scan, run->lists[list].name, array_json(&flat));
    }
    return scan;
}

static json_t *measures_json(const cli_wave_run *run)
{
    json_t *measures = json_object();
    for (size_t i = 0; i < CLI_MEASURES; i++)
        measures = with(measures, cli_wave_measure_name(i), array_json(&run->measures[i]));
    return measures;
}

static json_t *result_json(const cli_wave_run *run, const undula_wave_summary *summary)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < run->field.rank; axis++)
        shape = appended(shape, json_integer(run->field.shape[axis]));
    json_t *object = json_pack(
        "{ss so sI so so so}", "solver", run->solver->name, "shape", shape, "steps",
        (json_int_t)summary->steps, "delta_z", cli_json_real(summary->delta_z), "power_in",
        cli_json_real(summary->power_in), "power_out", cli_json_real(summary->power_out));
    if (summary->seed >= 0) object = with(object, "seed", json_integer(summary->seed));
    if (summary->resumed_at != 0)
        object = with(object, "resumed_at", cli_json_real(summary->resumed_at));
    if (summary->members_resumed)
        object = with(object, "members_resumed", json_integer(summary->members_resumed));
    if (run->list_count) object = with(object, "scan", scan_json(run));
    if (run->chemical_potential.dtype)
        object = with(object, "chemical_potential", array_json(&run->chemical_potential));
    return row_count(run) ? with(object, "measures", measures_json(run)) : object;
}

/* ---- Text ---- */

static const char *norm_name(const ud_wave_solver *solver)
{
    return solver->norm ? solver->norm : "population";
}

static const char *rate_unit(const ud_wave_solver *solver)
{
    if (solver->family == UD_WAVE_POLARITONS) return "";
    return solver->family == UD_WAVE_LIGHT ? " rad/m" : " rad/s";
}

static ud_label peak_unit(const ud_wave_solver *solver)
{
    ud_label unit = {""};
    if (solver->family == UD_WAVE_LIGHT) return (ud_label){" W/m^2"};
    if (solver->family == UD_WAVE_ATOMS)
        ud_format(unit.text, sizeof unit.text, " m^-%zu", solver->rank);
    return unit;
}

static void print_course(FILE *stream, const cli_wave_run *run, const undula_wave_summary *summary)
{
    const ud_wave_solver *solver = run->solver;
    const ud_wave_grid grid = {.rank = solver->rank};
    size_t members = cli_wave_member_count(run);
    if (cli_wave_batch_rank(run))
        fprintf(stream, "%zu member%s of ", members, members == 1 ? "" : "s");
    for (size_t spoken = 0; spoken < grid.rank; spoken++)
        fprintf(stream, "%s%zu", spoken ? " x " : "",
                ud_wave_extent(&run->field, ud_wave_axis_of(&grid, spoken)));
    fprintf(stream, " points, %" PRId64 " step%s", summary->steps, summary->steps == 1 ? "" : "s");
    if (run->is_ground_state)
        fputs(" to the ground state", stream);
    else
        fprintf(stream, ", delta_%s = %g%s", solver->position, summary->delta_z, solver->unit);
    if (summary->seed >= 0) fprintf(stream, ", seed %" PRId64, summary->seed);
    if (summary->resumed_at != 0)
        fprintf(stream, ", resumed at %s = %g%s", solver->position, summary->resumed_at,
                solver->unit);
    if (summary->members_resumed)
        fprintf(stream, ", %" PRId64 " finished before", summary->members_resumed);
    fputc('\n', stream);
}

/* A unit has its leading space, or is "". */
static void print_heading(FILE *stream, const char *name, const char *detail, const char *unit)
{
    ud_label heading;
    ud_format(heading.text, sizeof heading.text, *unit ? "%s%s (%s)" : "%s%s%s", name, detail,
              unit + (*unit != '\0'));
    fprintf(stream, "  %*s", COLUMN, heading.text);
}

static void print_headings(FILE *stream, const cli_wave_run *run)
{
    const ud_wave_solver *solver = run->solver;
    fputs("member", stream);
    for (size_t list = 0; list < run->list_count; list++)
        print_heading(stream, run->lists[list].name, "", "");
    if (solver->components > 1) print_heading(stream, "component", "", "");
    if (row_count(run)) {
        print_heading(stream, "in", "", solver->norm_unit);
        print_heading(stream, "out", "", solver->norm_unit);
        print_heading(stream, "peak", "", peak_unit(solver).text);
        for (const char *axis = solver->axes; *axis; axis++)
            print_heading(stream, "rms ", (char[]){*axis, '\0'},
                          !*solver->unit ? ""
                          : *axis == 't' ? " s"
                                         : " m");
    }
    if (run->chemical_potential.dtype) print_heading(stream, "mu", "", rate_unit(solver));
    fputc('\n', stream);
}

static void print_plane(FILE *stream, const cli_wave_run *run, size_t plane)
{
    const ud_wave_solver *solver = run->solver;
    size_t member = plane / solver->components, rows = row_count(run);
    fprintf(stream, "%6zu", member);
    for (size_t list = 0; list < run->list_count; list++)
        fprintf(stream, "  %*s", COLUMN, cli_wave_list_value(run, list, member).text);
    if (solver->components > 1)
        fprintf(stream, "  %*s", COLUMN, component_name(solver, plane % solver->components));
    if (rows) {
        fprintf(stream, "  %*.7g  %*.7g  %*.7g", COLUMN, measured(run, CLI_POWER, 0, plane, 0),
                COLUMN, measured(run, CLI_POWER, rows - 1, plane, 0), COLUMN,
                measured(run, CLI_PEAK, rows - 1, plane, 0));
        for (size_t part = 0; part < solver->rank; part++)
            fprintf(stream, "  %*.7g", COLUMN, measured(run, CLI_WIDTH, rows - 1, plane, part));
    }
    if (run->chemical_potential.dtype)
        fprintf(stream, "  %*.7g", COLUMN, ud_array_real(&run->chemical_potential, plane));
    fputc('\n', stream);
}

static void print_text(FILE *stream, const cli_wave_run *run, const undula_wave_summary *summary)
{
    const ud_wave_solver *solver = run->solver;
    size_t planes = plane_count(run);
    print_course(stream, run, summary);
    fprintf(stream, "%s in %.7g%s, out %.7g%s%s\n", norm_name(solver), summary->power_in,
            solver->norm_unit, summary->power_out, solver->norm_unit,
            planes > 1 ? ", in total" : "");
    if (planes > 1) {
        print_headings(stream, run);
        for (size_t plane = 0; plane < planes; plane++) print_plane(stream, run, plane);
    } else if (run->chemical_potential.dtype) {
        fprintf(stream, "chemical potential %.10g%s\n", ud_array_real(&run->chemical_potential, 0),
                rate_unit(solver));
    }
}

undula_status cli_wave_print(const cli_wave_run *run)
{
    const cli_call *call = run->call;
    const undula_wave_summary *summary = undula_wave_summarize(run->wave);
    if (!call->json) print_text(cli_results(call), run, summary);
    return cli_print_result(call, call->json ? result_json(run, summary) : NULL, summary->report);
}

static void print_shard_members(const cli_wave_run *run, const undula_wave_summary *summary,
                                const char *journal)
{
    FILE *stream = cli_results(run->call);
    fprintf(stream, "members %" PRId64 " to %" PRId64 " of %zu are in ", summary->first_member,
            summary->first_member + summary->members - 1, cli_wave_member_count(run));
    cli_print_plainly(stream, journal);
    fputs("; once all shards have ended, run this without --shard\n", stream);
}

undula_status cli_wave_print_shard(const cli_wave_run *run, ud_shard shard, const char *journal)
{
    const cli_call *call = run->call;
    const undula_wave_summary *summary = undula_wave_summarize(run->wave);
    json_t *object = NULL;
    if (call->json)
        object =
            json_pack("{ss sI sI sI so}", "solver", run->solver->name, "first_member",
                      (json_int_t)summary->first_member, "members", (json_int_t)summary->members,
                      "members_resumed", (json_int_t)summary->members_resumed, "journal",
                      summary->members ? cli_json_text(journal) : json_null());
    else if (!summary->members)
        fprintf(cli_results(call), "shard %zu/%zu has none of the %zu members\n", shard.index,
                shard.count, cli_wave_member_count(run));
    else
        print_shard_members(run, summary, journal);
    return cli_print_result(call, object, summary->report);
}
