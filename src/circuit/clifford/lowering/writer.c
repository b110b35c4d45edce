#include "circuit/clifford/lowering/writer.h"

#include <float.h>
#include <math.h>

#include "circuit/clifford/lowering/lineage.h"
#include "circuit/simulator.h"

#define MOST_MERGED 256

static void write_primitive(ud_writer *w, ud_primitive primitive)
{
    ud_lowered *out = w->out;
    if (out->primitives.count < out->primitives.capacity)
        out->primitives.items[out->primitives.count++] = primitive;
    else if (!w->status)
        w->status = UD_LIST_ADD(out->primitives, &primitive, 1);
}

void ud_write_local(ud_writer *w, ud_local gate, uint32_t qubit)
{
    if (gate == UD_LOCAL_I) return;
    ud_lowered *out = w->out;
    if (out->primitives.count > w->first) {
        ud_primitive *last = &out->primitives.items[out->primitives.count - 1];
        if (last->kind == UD_PRIMITIVE_LOCAL && last->a == qubit) {
            last->local = ud_local_then(last->local, gate);
            w->has_gaps |= last->local == UD_LOCAL_I;
            return;
        }
    }
    write_primitive(w, (ud_primitive){UD_PRIMITIVE_LOCAL, gate, qubit, 0});
}

void ud_writer_refuse(ud_writer *w, const char *what, uint32_t qubits)
{
    if (w->status) return;
    w->status = ud_unable("cannot take %s on %u qubits, which comes to too many Pauli rotations",
                          what, qubits);
}

double ud_split_angle(double angle, unsigned *quarters)
{
    const int64_t whole = (int64_t)(angle * (1 / UD_QUARTER_TURN) + copysign(0.5 - 1e-12, angle));
    const double rest = angle - (double)whole * UD_QUARTER_TURN;
    *quarters = (unsigned)(whole & 3);
    if (fabs(rest) <= UD_QUARTER_TURN / 2) return rest;
    /* An eighth of a turn, give or take rounding, keeps its sign if it can. */
    if (fabs(rest) <= UD_QUARTER_TURN / 2 + DBL_EPSILON) return copysign(UD_QUARTER_TURN / 2, rest);
    *quarters = (*quarters + (rest > 0 ? 1 : 3)) & 3;
    return rest - copysign(UD_QUARTER_TURN, rest);
}

/* By letter, and by quarter turns about it. */
static const ud_local turned[4][4] = {
    [UD_LETTER_X] = {UD_LOCAL_I, UD_LOCAL_SX, UD_LOCAL_X, UD_LOCAL_SXDG},
    [UD_LETTER_Z] = {UD_LOCAL_I, UD_LOCAL_S, UD_LOCAL_Z, UD_LOCAL_SDG},
    [UD_LETTER_Y] = {UD_LOCAL_I, UD_LOCAL(UD_LETTER_Z | UD_LETTER_MINUS, UD_LETTER_X), UD_LOCAL_Y,
                     UD_LOCAL(UD_LETTER_Z, UD_LETTER_X | UD_LETTER_MINUS)}};

/* Gathers the parity of all factors but the first and the last on the last. */
static void write_ladder(ud_writer *w, const ud_axis *axis)
{
    const uint32_t last = axis->factors[axis->count - 1].qubit;
    for (uint32_t i = 1; i + 1 < axis->count; i++)
        write_primitive(w, (ud_primitive){UD_PRIMITIVE_CX, 0, axis->factors[i].qubit, last});
}

static void write_quarters(ud_writer *w, const ud_axis *axis, unsigned quarters)
{
    static const ud_local to_z[4] = {0, UD_LOCAL_H, UD_LOCAL_I, UD_LOCAL_SX};
    static const ud_local from_z[4] = {0, UD_LOCAL_H, UD_LOCAL_I, UD_LOCAL_SXDG};
    const ud_pauli_factor *factors = axis->factors;
    if (axis->count == 1 || quarters == 2) {
        for (uint32_t i = 0; i < axis->count; i++)
            ud_write_local(w, turned[ud_factor_letter(factors[i])][quarters], factors[i].qubit);
        return;
    }
    /* A quarter turn about ZZ is cz, and one about Z on each qubit. */
    const uint32_t first = factors[0].qubit, last = factors[axis->count - 1].qubit;
    for (uint32_t i = 0; i < axis->count; i++)
        ud_write_local(w, to_z[ud_factor_letter(factors[i])], factors[i].qubit);
    ud_write_local(w, turned[UD_LETTER_Z][quarters], first);
    write_ladder(w, axis);
    write_primitive(w, (ud_primitive){UD_PRIMITIVE_CZ, 0, first, last});
    ud_write_local(w, turned[UD_LETTER_Z][quarters], last);
    write_ladder(w, axis);
    for (uint32_t i = axis->count; i-- > 0;)
        ud_write_local(w, from_z[ud_factor_letter(factors[i])], factors[i].qubit);
}

static void append_rotation(ud_writer *w, const ud_axis *axis, double angle)
{
    ud_lowered *out = w->out;
    size_t most = UINT32_MAX / UD_LOWERED_QUBITS;
    if (out->most_rotations) most = UD_MIN(most, out->most_rotations);
    if (out->rotations.count >= most)
        w->status = ud_unable("cannot take a circuit of over %zu Pauli rotations", most);
    const ud_pauli_rotation rotation = {angle, (uint32_t)out->factors.count, axis->count};
    const ud_primitive primitive = {UD_PRIMITIVE_ROTATION, 0, (uint32_t)out->rotations.count, 0};
    if (!w->status) w->status = UD_LIST_ADD(out->factors, axis->factors, axis->count);
    if (!w->status) w->status = UD_LIST_ADD(out->rotations, &rotation, 1);
    if (!w->status) write_primitive(w, primitive);
}

/* What is left of an angle once its quarter turns are added to others, or 0 if that is snapped. */
static double take_quarters(ud_lowered *out, double angle, double snap, unsigned *quarters)
{
    unsigned own;
    const double rest = ud_split_angle(angle, &own);
    *quarters = (*quarters + own) & 3;
    const bool is_snapped = fabs(rest) <= snap;
    out->error += is_snapped ? fabs(rest) / 2 : DBL_EPSILON * fabs(angle);
    return is_snapped ? 0 : rest;
}

static void write_rotation(ud_writer *w, const ud_axis *axis, double angle, double snap)
{
    if (!axis->count || w->status) return;
    unsigned quarters = 0;
    const double rest = take_quarters(w->out, angle, snap, &quarters);
    double sign = 1;
    ud_pauli_rotation *twin = rest != 0 ? ud_find_twin(w, axis, &sign) : NULL;
    if (twin) {
        twin->angle = sign * take_quarters(w->out, sign * twin->angle + rest, snap, &quarters);
        w->has_gaps |= twin->angle == 0;
    } else if (rest != 0) {
        append_rotation(w, axis, rest);
        if (axis->count == 1) ud_shorten_run(w, axis->factors[0].qubit);
    }
    if (quarters) write_quarters(w, axis, quarters);
}

/* The controls' projector is the mean of all strings of -Z on them. */
static void write_turn(ud_writer *w, ud_site site, ud_turn turn, double angle)
{
    ud_axis axis;
    axis.count = 0;
    for (uint64_t left = turn.x | turn.z; left;) {
        const int i = ud_pop_bit(&left);
        const unsigned letter = (turn.x >> i & 1) | (turn.z >> i & 1) << 1;
        axis.factors[axis.count++] = ud_letter_on(letter, site.qubits[site.controls + (uint32_t)i]);
    }
    const uint32_t own = axis.count, subsets = turn.is_frame ? 1 : 1U << site.controls;
    const double share = 1.0 / subsets;
    for (uint32_t subset = 0; subset < subsets; subset++) {
        axis.count = own;
        for (uint64_t left = subset; left;)
            axis.factors[axis.count++] = ud_letter_on(UD_LETTER_Z, site.qubits[ud_pop_bit(&left)]);
        write_rotation(w, &axis, ((axis.count - own) % 2 ? -share : share) * angle,
                       share * w->out->snap);
    }
}

void ud_write_turns(ud_writer *w, ud_site site, const ud_turn *turns, size_t count, bool is_inverse)
{
    const uint32_t qubits = site.controls + site.targets;
    if (qubits > UD_LOWERED_QUBITS ||
        (site.controls && count << site.controls > UD_LOWERED_ROTATIONS)) {
        ud_writer_refuse(w, "a controlled gate", qubits);
        return;
    }
    const bool kept_apart = w->keeps_apart;
    w->keeps_apart |= count << site.controls > MOST_MERGED;
    for (size_t i = 0; i < count; i++) {
        const ud_turn turn = turns[is_inverse ? count - 1 - i : i];
        if (turn.angle != 0) write_turn(w, site, turn, is_inverse ? -turn.angle : turn.angle);
    }
    w->keeps_apart = kept_apart;
}
