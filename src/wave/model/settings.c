#include "wave/model/settings.h"

#include "runtime/job.h"
#include "undula/wave.h"

#define FINITE "(-inf, inf)"

#define BOX(...) UD_OPTION(ud_wave_box_settings, __VA_ARGS__)
static const ud_option box_table[] = {
    BOX(solver, CHOICE, .initial = "nlse",
        .range = "nlse|nlse_1d|nlse_3d|cnlse|cnlse_1d|gpe|gpe_1d|gpe_3d|ddgpe",
        .help = "The equation: a paraxial beam (nlse), two coupled beams (cnlse), a condensate "
                "(gpe) or driven polaritons (ddgpe). Without a suffix, the grid has two axes."),
    BOX(window, ARRAY, .range = "(0, inf)",
        .help = "Width of the periodic box, or its widths along x, y and any third axis. "
                "nlse_3d also takes (width, duration). Required."),
    BOX(potential, ARRAY, .aliases = "V",
        .help = "Broadcast over the field. For light, twice the change of index: a positive real "
                "part attracts and a positive imaginary part absorbs. For matter, in rad/s and "
                "with both signs reversed."),
    BOX(potential_frames, ARRAY,
        .help = "A potential that varies along the run: its values at two or more positions, "
                "along a first axis. It changes linearly between them."),
    BOX(frame_positions, ARRAY, .range = FINITE,
        .help = "Where the frames stand, in rising order. Default: evenly from 0 to z."),
    BOX(isat, ARRAY, .range = "(0, inf]", .aliases = "sat|I_sat",
        .help = "Intensity in W/m^2, or density, at which interaction and loss saturate. Default: "
                "they do not."),
    BOX(medium_length, REAL, .initial = "0", .range = "[0, inf]", .aliases = "L",
        .help = "Distance or time after which interaction and loss end; 0 is endless."),
    BOX(nl_length, REAL, .initial = "0", .range = "[0, inf)",
        .help = "Range of a non-local medium, which feels the intensity filtered by "
                "1 / (1 + (nl_length K)^2)."),
    BOX(nl_kernel, ARRAY, .range = FINITE,
        .help = "Or convolve the intensity with these weights, spaced as the grid is and scaled "
                "to a sum of 1. The centre of n of them is at index n // 2."),
    BOX(absorber, REAL, .initial = "0", .range = "[0, 0.5)",
        .help = "Absorb what reaches the edges, in a layer of this share of the box on each side."),
    BOX(absorber_rate, REAL, .range = "(0, inf)",
        .help = "The layer's loss of intensity at the very edge, in 1/m or 1/s. Default: chosen "
                "from the grid."),
};

#define OPTICS(...) UD_OPTION(ud_wave_optics_settings, __VA_ARGS__)
static const ud_option optics_table[] = {
    OPTICS(wavelength, REAL, .initial = "780e-9", .range = "(0, inf)", .aliases = "wvl",
           .help = "Wavelength in vacuum, in m."),
    OPTICS(background_index, REAL, .initial = "1", .range = "(0, inf)", .aliases = "n0",
           .help = "The linear index of the medium, which divides diffraction."),
    OPTICS(power, ARRAY, .range = "[0, inf)",
           .help = "Scale the input to this power in W, or in W/m on one axis. Default: use it as "
                   "it is."),
    OPTICS(energy, ARRAY, .range = "[0, inf)",
           .help = "For nlse_3d: scale the input to this energy in J."),
    OPTICS(n2, ARRAY, .range = FINITE,
           .help = "Nonlinear index in m^2/W; positive focuses. Default: 0."),
    OPTICS(alpha, ARRAY, .range = FINITE,
           .help = "Loss of intensity in 1/m; negative is gain. Default: 0."),
    OPTICS(dispersion, REAL, .initial = "0", .aliases = "D0",
           .help = "For nlse_3d: group velocity dispersion in s^2/m."),
};

#define PAIR(...) UD_OPTION(ud_wave_pair_settings, __VA_ARGS__)
static const ud_option pair_table[] = {
    PAIR(wavelength2, REAL, .range = "(0, inf)", .help = "Default: wavelength."),
    PAIR(power2, ARRAY, .range = "[0, inf)", .help = "Default: power."),
    PAIR(n22, ARRAY, .range = FINITE, .help = "The second beam's own n2. Default: n2."),
    PAIR(n12, ARRAY, .range = FINITE,
         .help = "The index that each beam gives the other, in m^2/W. Default: 0."),
    PAIR(alpha2, ARRAY, .range = FINITE, .help = "Default: alpha."),
    PAIR(isat2, ARRAY, .range = "(0, inf]", .aliases = "I_sat2",
         .help = "Also for ddgpe's photons. Default: isat."),
    PAIR(omega, ARRAY, .range = FINITE,
         .help = "Rabi frequency between the components, in rad/m; also for ddgpe. Default: 0."),
};

#define MATTER(...) UD_OPTION(ud_wave_matter_settings, __VA_ARGS__)
static const ud_option matter_table[] = {
    MATTER(mass, REAL, .initial = "1.4446689899604e-25", .range = "(0, inf)", .aliases = "m",
           .help = "Of an atom, in kg; 87 u is that of rubidium."),
    MATTER(atoms, ARRAY, .range = "[0, inf)", .aliases = "N",
           .help = "Scale the input to this many atoms. Default: use it as it is."),
    MATTER(g, ARRAY, .range = FINITE,
           .help = "Interaction in rad/s per density; positive repels. Also for ddgpe's excitons. "
                   "Default: 0."),
    MATTER(gamma, ARRAY, .range = FINITE,
           .help = "Loss of density in 1/s; also for ddgpe's excitons. Default: 0."),
};

#define POLARITON(...) UD_OPTION(ud_wave_polariton_settings, __VA_ARGS__)
static const ud_option polariton_table[] = {
    POLARITON(omega_exc, ARRAY, .range = FINITE, .help = "The exciton's frequency. Required."),
    POLARITON(omega_cav, REAL, .range = "(0, inf)", .help = "The cavity's frequency. Required."),
    POLARITON(k_z, REAL, .range = "(0, inf)", .help = "The cavity's wavenumber. Required."),
    POLARITON(detuning, ARRAY, .range = FINITE,
              .help = "Of the pump, above the lower polariton. Default: 0."),
    POLARITON(g12, ARRAY, .range = FINITE,
              .help = "Interaction of excitons with photons; positive attracts. Default: 0."),
    POLARITON(g2, ARRAY, .range = FINITE,
              .help = "Interaction among photons; positive attracts. Default: 0."),
    POLARITON(gamma2, ARRAY, .range = FINITE, .help = "Loss of photons. Default: gamma."),
    POLARITON(pump, ARRAY, .help = "The drive on the photons, broadcast over one component."),
    POLARITON(pump_profile, ARRAY,
              .help = "A factor on the pump for each step of delta_z. Default: 1 throughout."),
    POLARITON(probe, ARRAY, .help = "A second drive, like the pump."),
    POLARITON(probe_profile, ARRAY, .help = "As pump_profile, for the probe."),
    POLARITON(noise, ARRAY, .range = "[0, inf)",
              .help = "Strength of the noise that goes with loss; 1 is that of the truncated "
                      "Wigner method. Default: 0."),
    POLARITON(seed, INTEGER, .range = "[0, 9007199254740992]",
              .help = "Makes the noise repeat. Default: a fresh one, which the result reports."),
};

#define STEPPING(...) UD_OPTION(ud_wave_stepping_settings, __VA_ARGS__)
static const ud_option stepping_table[] = {
    STEPPING(z, REAL, .range = "[0, inf)", .aliases = "time",
             .help = "Distance in m, or time, to propagate. Required."),
    STEPPING(delta_z, REAL, .aliases = "delta_t",
             .help = "The step, used as given; negative runs backwards. Default: a safe step, "
                     "chosen from the input."),
    STEPPING(splitting, CHOICE, .initial = "lie", .range = "lie|strang|yoshida",
             .help = "The scheme, of order 1, 2 or 4. strang costs the same as lie, yoshida three "
                     "times as much."),
    STEPPING(method, CHOICE, .initial = "split_step", .range = "split_step|rk4",
             .help = "rk4 is the classical Runge-Kutta scheme, of order 4, in place of a "
                     "splitting."),
    STEPPING(tolerance, REAL, .range = "(0, 1)",
             .help = "Choose the steps so that each has at most this relative error; delta_z is "
                     "then only the first try. For a ground state, the relative residual to "
                     "reach. Default: fixed steps, or a residual near rounding."),
    STEPPING(max_steps, INTEGER, .initial = "20000", .range = "[1, 1000000000000]",
             .help = "For a ground state: fail if it is not reached in this many steps."),
    STEPPING(fuse_propagator, BOOL,
             .help = "Where a run takes cuFFT's transforms, let them apply the propagator as they "
                     "read. Default: UNDULA_FUSE_PROPAGATOR, then false."),
};

#define RECORD(...) UD_OPTION(ud_wave_record_settings, __VA_ARGS__)
static const ud_option record_table[] = {
    RECORD(snapshots, ARRAY, .range = "[0, inf)",
           .help = "Keep the field at exactly these positions. The run's own steps stay as they "
                   "are."),
    RECORD(measure_every, INTEGER, .range = "[1, 1000000000000]",
           .help = "Record power, centre, width and peak at both ends and every so many steps."),
    RECORD(checkpoint, TEXT,
           .help = "Save the run to this file now and then, and resume from it if it is there."),
    RECORD(checkpoint_seconds, REAL, .initial = "60", .range = "[0, inf)",
           .help = "Seconds of work between checkpoints."),
    RECORD(shard, TEXT,
           .help = "I/N, with I from 0 to N-1: run only that one of N shares of a batch's members, "
                   "and keep it beside the output or the checkpoint. The same call without shard "
                   "gathers them."),
};

const ud_option_group ud_wave_box_options =
    UD_OPTION_GROUP("Box and medium", ud_wave_box_settings, box_table);
const ud_option_group ud_wave_optics_options =
    UD_OPTION_GROUP("Light (nlse, cnlse)", ud_wave_optics_settings, optics_table);
const ud_option_group ud_wave_pair_options =
    UD_OPTION_GROUP("The second component (cnlse)", ud_wave_pair_settings, pair_table);
const ud_option_group ud_wave_matter_options =
    UD_OPTION_GROUP("Condensates (gpe)", ud_wave_matter_settings, matter_table);
const ud_option_group ud_wave_polariton_options =
    UD_OPTION_GROUP("Polaritons (ddgpe)", ud_wave_polariton_settings, polariton_table);
const ud_option_group ud_wave_stepping_options =
    UD_OPTION_GROUP("Stepping", ud_wave_stepping_settings, stepping_table);
const ud_option_group ud_wave_record_options =
    UD_OPTION_GROUP("Along the run", ud_wave_record_settings, record_table);

undula_status undula_wave_options_create(undula_options **out)
{
    static const ud_option_group *const groups[] = {&ud_wave_box_options,
                                                    &ud_wave_optics_options,
                                                    &ud_wave_pair_options,
                                                    &ud_wave_matter_options,
                                                    &ud_wave_polariton_options,
                                                    &ud_wave_stepping_options,
                                                    &ud_wave_record_options,
                                                    &ud_run_options,
                                                    NULL};
    return ud_options_create("wave", groups, out);
}
