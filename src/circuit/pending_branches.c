#include "circuit/walk/walk.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
static undula_status start(const ud_walk *walk, ud_carrier **c)
{
    const ud_wiring *w = walk->setup.task->wiring;
    *c = NULL;
    if (w->is_dynamic || (w->has_channels && !walk->kind->is_mixed)) PENDING
    double bytes;
    UD_TRY(walk->kind->reserve(&walk->setup, &bytes));
    UD_TRY(walk->kind->open(&walk->setup, c));
    return walk->kind->evolve(*c, 0, w->circuit->operations.count, &(ud_values){walk->inputs, NULL});
}
static undula_status finish(const ud_walk *walk, ud_carrier *c, undula_status status, double *error)
{
    if (!status) *error = walk->kind->error(c);
    if (!status) walk->kind->explain(c);
    walk->kind->close(c);
    return status;
}
undula_status ud_walk_outcomes(const ud_walk *walk, double *error)
{
    const ud_circuit_task *task = walk->setup.task;
    const ud_wiring *w = task->wiring;
    ud_carrier *c;
    ud_tally t = {0};
    bool sampled = task->question == UD_ASK_COUNTS;
    undula_status status = start(walk, &c);
    if (!status) status = sampled ? walk->kind->sample(c, task->shots, task->seed, &t) : walk->kind->list(c, (size_t)task->settings->max_outcomes, &t);
    UD_TRY(finish(walk, c, status, error));
    size_t stride = 0, *place = ud_alloc(w->circuit->clbits + 1, sizeof *place);
    char *blank = ud_alloc(2 * w->circuit->clbits + 1, 1);
    for (size_t i = w->circuit->registers.count; i-- > 0;) {
        const ud_register *r = &w->circuit->registers.items[i];
        if (r->is_hidden || !r->info.bits) continue;
        for (size_t k = (size_t)r->info.bits; k-- > 0;) blank[place[r->first + k] = stride++] = '0';
        blank[stride++] = ' ';
    }
    stride = UD_MAX(stride, 1);
    blank[stride - 1] = 0;
    char *keys = ud_alloc(t.count, stride);
    int64_t *counts = sampled ? ud_alloc(t.count, 8) : NULL;
    double *p = sampled ? NULL : ud_alloc(t.count, 8);
    for (size_t i = 0; i < t.count; i++) {
        __builtin_memcpy(keys + i * stride, blank, stride);
        for (size_t k = 0; k < w->finals.count; k++)
            if (w->finals.items[k].source >= 0) keys[i * stride + place[w->finals.items[k].bit]] = (char)('0' + (t.items[i].bits >> w->finals.items[k].source & 1));
        if (sampled) counts[i] = (int64_t)t.items[i].amount; else p[i] = t.items[i].amount;
    }
    undula_circuit_result *r = task->result;
    r->outcome_count = t.count, r->keys = keys, r->key_stride = stride, r->counts = counts, r->probabilities = p;
    ud_free(t.items), ud_free(place), ud_free(blank);
    return UNDULA_OK;
}
undula_status ud_walk_expectation(const ud_walk *walk, const ud_pauli_sums *sums, double *values, double *standard_errors, double *error)
{
    ud_carrier *c;
    undula_status status = start(walk, &c);
    if (!status) status = walk->kind->expect(c, sums, values);
    for (size_t i = 0; i < walk->setup.task->count; i++) standard_errors[i] = 0;
    return finish(walk, c, status, error);
}
undula_status ud_walk_state(const ud_walk *walk, double *error)
{
    ud_carrier *c;
    undula_status status = start(walk, &c);
    if (!status) status = walk->kind->hand_over(c);
    return finish(walk, c, status, error);
}
