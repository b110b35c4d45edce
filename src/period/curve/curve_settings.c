/* The options that say how to read a light curve. */
#include <string.h>

#include "period/curve/curve.h"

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
              .help = "What the values are; if not given, what the column's unit or name says, or "
                      "else magnitude."),
    UD_OPTION(ud_curve_settings, band, TEXT, .aliases = "band_column",
              .help = "The column by which to split the curve into bands; auto finds it by its "
                      "name, and none searches all rows as one without a notice."),
    UD_OPTION(ud_curve_settings, bands, TEXT,
              .help = "The bands to keep, between commas, such as r or g,r."),
    UD_OPTION(ud_curve_settings, quality, TEXT, .initial = "default",
              .help = "The quality flags that leave a row out: default for the survey's usual "
                      "ones, none, all, or a bit mask."),
    UD_OPTION(ud_curve_settings, id_column, TEXT,
              .help = "In a table of many curves, the column that tells them apart."),
    UD_OPTION(ud_curve_settings, hdu, TEXT,
              .help = "The table in a FITS file, by name or by number from 1; the first if not "
                      "given."),
};

const ud_option_group ud_curve_options = UD_OPTION_GROUP("Columns", ud_curve_settings, curve_table);

bool ud_option_says(const char *text, const char *word)
{
    return text && ud_same_word(text, strlen(text), word);
}
