/* The options that say how to read a light curve. */
#include "period/curve.h"

static const ud_option curve_table[] = {
    UD_OPTION(ud_curve_settings, time, TEXT,
              .help = "The column of times in days, by name or by number from 1; found by its "
                      "name if not given."),
    UD_OPTION(ud_curve_settings, value, TEXT,
              .help = "The column of magnitudes or fluxes; found by its name if not given."),
    UD_OPTION(ud_curve_settings, error, TEXT,
              .help = "The column of errors, or none for equal weights; found from the value's "
                      "name if not given."),
    UD_OPTION(ud_curve_settings, domain, CHOICE, .range = "magnitude|flux",
              .help = "What the values are; if not given, what the column's name says, or else "
                      "magnitude."),
};

const ud_option_group ud_curve_options = UD_OPTION_GROUP("Columns", ud_curve_settings, curve_table);
