/* The definition of Hippke and Heller's fit: every window of every width, one point at a time. */
#include "period/sorted/hippke.h"

static size_t wrapped(size_t place, size_t points)
{
    return place < points ? place : place - points;
}

void ud_hippke_try_window(const ud_hippke_model *model, const uint32_t *order, u32 width, u32 start,
                          ud_hippke_window *best)
{
    const double *shape = model->shapes + model->widths[width].first_shape;
    size_t points = model->widths[width].points;
    double dips = 0, signal = 0, weight = 0;
    for (size_t k = 0; k < points; k++) {
        uint32_t j = order[wrapped(start + k, model->points)];
        dips += model->dip[j];
        signal += shape[k] * model->weight[j] * model->dip[j];
        weight += shape[k] * model->weight[j] * shape[k];
    }
    if (!(dips > model->least_dip * (double)points)) return;

    /* The sum of weight x (dip^2 - (dip - depth x shape)^2). */
    double depth = dips / model->widths[width].area, gain = depth * (2 * signal - depth * weight);
    bool is_earlier = width < best->width || (width == best->width && start < best->start);
    if (gain > best->gain || (gain == best->gain && gain > 0 && is_earlier))
        *best = (ud_hippke_window){gain, depth, width, start};
}

static ud_hippke_window search(const ud_hippke_model *model, const ud_phase_sorter *sorter,
                               const ud_hippke_trial *trial, void *scratch)
{
    (void)scratch;
    ud_phase_sort_reference(sorter, trial->period);
    ud_hippke_range range = ud_hippke_widths_at(model, trial->period);
    ud_hippke_window best = {0};
    for (u32 width = range.first; width < range.end; width++)
        for (u32 start = 0; start < model->points; start += model->widths[width].stride) {
            if (ud_hippke_is_cancelled(trial, &model->widths[width])) return best;
            ud_hippke_try_window(model, sorter->order, width, start, &best);
        }
    return best;
}

static size_t scratch_bytes(const ud_hippke_model *model)
{
    (void)model;
    return 0;
}

const ud_hippke_loops ud_hippke_reference = {search, scratch_bytes};

/* Places past the last lie a cycle later. */
static double phase_at(const ud_hippke_model *model, const uint32_t *order, double period,
                       size_t place)
{
    double time = model->time[order[wrapped(place, model->points)]];
    return ud_phase_of(time, period) + (place < model->points ? 0 : 1);
}

ud_hippke_fit ud_hippke_place(const ud_hippke_model *model, const uint32_t *order, double period,
                              ud_hippke_window window)
{
    if (window.gain == 0) return (ud_hippke_fit){0};
    size_t first = window.start, points = model->widths[window.width].points;
    double middle = phase_at(model, order, period, first + (points - 1) / 2) / 2 +
                    phase_at(model, order, period, first + points / 2) / 2;
    double duty =
        phase_at(model, order, period, first + points - 1) - phase_at(model, order, period, first);
    return (ud_hippke_fit){window.gain, window.depth, middle, duty};
}
