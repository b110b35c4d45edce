#include "circuit/gates.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define ROOT_HALF 0.70710678118654752440

/* name, action, parameters, controls, targets, origin. Of two equal gates, the later has the usual
 * name. */
const ud_gate ud_gates[] = {
    {"U", UD_ACTION_U3, 3, 0, 1, UD_GATE_LANGUAGE},
    {"CX", UD_ACTION_X, 0, 1, 1, UD_GATE_LANGUAGE},

    {"u3", UD_ACTION_U3, 3, 0, 1, UD_GATE_QELIB},
    {"u2", UD_ACTION_U2, 2, 0, 1, UD_GATE_QELIB},
    {"u1", UD_ACTION_PHASE, 1, 0, 1, UD_GATE_QELIB},
    {"cx", UD_ACTION_X, 0, 1, 1, UD_GATE_QELIB},
    {"id", UD_ACTION_IDENTITY, 0, 0, 1, UD_GATE_QELIB},
    {"x", UD_ACTION_X, 0, 0, 1, UD_GATE_QELIB},
    {"y", UD_ACTION_Y, 0, 0, 1, UD_GATE_QELIB},
    {"z", UD_ACTION_Z, 0, 0, 1, UD_GATE_QELIB},
    {"h", UD_ACTION_H, 0, 0, 1, UD_GATE_QELIB},
    {"s", UD_ACTION_S, 0, 0, 1, UD_GATE_QELIB},
    {"sdg", UD_ACTION_SDG, 0, 0, 1, UD_GATE_QELIB},
    {"t", UD_ACTION_T, 0, 0, 1, UD_GATE_QELIB},
    {"tdg", UD_ACTION_TDG, 0, 0, 1, UD_GATE_QELIB},
    {"rx", UD_ACTION_RX, 1, 0, 1, UD_GATE_QELIB},
    {"ry", UD_ACTION_RY, 1, 0, 1, UD_GATE_QELIB},
    {"rz", UD_ACTION_RZ, 1, 0, 1, UD_GATE_QELIB},
    {"cz", UD_ACTION_Z, 0, 1, 1, UD_GATE_QELIB},
    {"cy", UD_ACTION_Y, 0, 1, 1, UD_GATE_QELIB},
    {"ch", UD_ACTION_H, 0, 1, 1, UD_GATE_QELIB},
    {"ccx", UD_ACTION_X, 0, 2, 1, UD_GATE_QELIB},
    {"crz", UD_ACTION_RZ, 1, 1, 1, UD_GATE_QELIB},
    {"cu1", UD_ACTION_PHASE, 1, 1, 1, UD_GATE_QELIB},
    {"cu3", UD_ACTION_U3, 3, 1, 1, UD_GATE_QELIB},

    {"u0", UD_ACTION_IDENTITY, 1, 0, 1, UD_GATE_ADDITION},
    {"delay", UD_ACTION_IDENTITY, 1, 0, 1, UD_GATE_ADDITION},
    {"u", UD_ACTION_U3, 3, 0, 1, UD_GATE_ADDITION},
    {"p", UD_ACTION_PHASE, 1, 0, 1, UD_GATE_ADDITION},
    {"sx", UD_ACTION_SX, 0, 0, 1, UD_GATE_ADDITION},
    {"sxdg", UD_ACTION_SXDG, 0, 0, 1, UD_GATE_ADDITION},
    {"swap", UD_ACTION_SWAP, 0, 0, 2, UD_GATE_ADDITION},
    {"cswap", UD_ACTION_SWAP, 0, 1, 2, UD_GATE_ADDITION},
    {"crx", UD_ACTION_RX, 1, 1, 1, UD_GATE_ADDITION},
    {"cry", UD_ACTION_RY, 1, 1, 1, UD_GATE_ADDITION},
    {"cp", UD_ACTION_PHASE, 1, 1, 1, UD_GATE_ADDITION},
    {"csx", UD_ACTION_SX, 0, 1, 1, UD_GATE_ADDITION},
    {"cu", UD_ACTION_U4, 4, 1, 1, UD_GATE_ADDITION},
    {"rxx", UD_ACTION_RXX, 1, 0, 2, UD_GATE_ADDITION},
    {"rzz", UD_ACTION_RZZ, 1, 0, 2, UD_GATE_ADDITION},
    {"rccx", UD_ACTION_RELATIVE_X, 0, 2, 1, UD_GATE_ADDITION},
    {"rc3x", UD_ACTION_RELATIVE_X, 0, 3, 1, UD_GATE_ADDITION},
    {"c3x", UD_ACTION_X, 0, 3, 1, UD_GATE_ADDITION},
    {"c3sqrtx", UD_ACTION_SX, 0, 3, 1, UD_GATE_ADDITION},
    {"c4x", UD_ACTION_X, 0, 4, 1, UD_GATE_ADDITION},

    {"gphase", UD_ACTION_GLOBAL_PHASE, 1, 0, 0, UD_GATE_ADDITION},
    {"r", UD_ACTION_R, 2, 0, 1, UD_GATE_ADDITION},
    {"cs", UD_ACTION_S, 0, 1, 1, UD_GATE_ADDITION},
    {"csdg", UD_ACTION_SDG, 0, 1, 1, UD_GATE_ADDITION},
    {"ccz", UD_ACTION_Z, 0, 2, 1, UD_GATE_ADDITION},
    {"c3sx", UD_ACTION_SX, 0, 3, 1, UD_GATE_ADDITION},
    {"rcccx", UD_ACTION_RELATIVE_X, 0, 3, 1, UD_GATE_ADDITION},
    {"ryy", UD_ACTION_RYY, 1, 0, 2, UD_GATE_ADDITION},
    {"rzx", UD_ACTION_RZX, 1, 0, 2, UD_GATE_ADDITION},
    {"xx_plus_yy", UD_ACTION_XX_PLUS_YY, 2, 0, 2, UD_GATE_ADDITION},
    {"xx_minus_yy", UD_ACTION_XX_MINUS_YY, 2, 0, 2, UD_GATE_ADDITION},
    {"iswap", UD_ACTION_ISWAP, 0, 0, 2, UD_GATE_ADDITION},
    {"dcx", UD_ACTION_DCX, 0, 0, 2, UD_GATE_ADDITION},
    {"ecr", UD_ACTION_ECR, 0, 0, 2, UD_GATE_ADDITION},

    {"gpi", UD_ACTION_GPI, 1, 0, 1, UD_GATE_ADDITION},
    {"gpi2", UD_ACTION_GPI2, 1, 0, 1, UD_GATE_ADDITION},
    {"ms", UD_ACTION_MS, 3, 0, 2, UD_GATE_ADDITION},
    {"xy", UD_ACTION_XY, 1, 0, 2, UD_GATE_ADDITION},
    {"pswap", UD_ACTION_PSWAP, 1, 0, 2, UD_GATE_ADDITION},
    {"cphaseshift00", UD_ACTION_PHASE_00, 1, 0, 2, UD_GATE_ADDITION},
    {"cphaseshift01", UD_ACTION_PHASE_01, 1, 0, 2, UD_GATE_ADDITION},
    {"cphaseshift10", UD_ACTION_PHASE_10, 1, 0, 2, UD_GATE_ADDITION},
    {"zzmax", UD_ACTION_ZZ_MAX, 0, 0, 2, UD_GATE_ADDITION},
    {"rxxyyzz", UD_ACTION_RXXYYZZ, 3, 0, 2, UD_GATE_ADDITION},
};
const size_t ud_gate_count = UD_COUNT(ud_gates);

#define NAME_SLOTS 256

static const ud_gate *by_name[NAME_SLOTS], *by_action[UD_ACTION_COUNT][UD_GATE_MAX_QUBITS];
static pthread_once_t indexed = PTHREAD_ONCE_INIT;

/* Where the name is, or the empty slot where it would be. */
static const ud_gate **slot_of(const char *name, size_t length)
{
    size_t at = 0;
    for (size_t i = 0; i < length; i++) at = 37 * at + (unsigned char)name[i];
    for (;; at++) {
        const ud_gate **slot = &by_name[at % NAME_SLOTS];
        if (!*slot) return slot;
        if (strlen((*slot)->name) == length && memcmp((*slot)->name, name, length) == 0)
            return slot;
    }
}

static void index_gates(void)
{
    for (const ud_gate *gate = ud_gates; gate < ud_gates + ud_gate_count; gate++) {
        *slot_of(gate->name, strlen(gate->name)) = gate;
        if (gate->action != UD_ACTION_IDENTITY || !gate->parameters)
            by_action[gate->action][gate->controls] = gate;
    }
}

const ud_gate *ud_gate_find(const char *name, size_t length)
{
    pthread_once(&indexed, index_gates);
    return *slot_of(name, length);
}

const ud_gate *ud_gate_of(ud_action action, size_t controls)
{
    pthread_once(&indexed, index_gates);
    return controls < UD_GATE_MAX_QUBITS ? by_action[action][controls] : NULL;
}

static ud_complex cis(double angle)
{
    return cos(angle) + I * sin(angle);
}

static void set_rows(ud_complex *m, ud_complex a, ud_complex b, ud_complex c, ud_complex d)
{
    m[0] = a;
    m[1] = b;
    m[2] = c;
    m[3] = d;
}

/* `half` holds the cosine and sine of theta / 2. */
static void set_euler(ud_complex *m, ud_complex half, double phi, double lambda, ud_complex phase)
{
    ud_complex c = creal(half) * phase, s = cimag(half) * phase;
    ud_complex after = cis(phi), before = cis(lambda);
    set_rows(m, c, -s * before, s * after, c * after * before);
}

/* Of two targets: turns basis state `from` towards `to`, as r does 0 towards 1. */
static void set_turn(ud_complex *m, size_t from, size_t to, ud_complex half, ud_complex axis)
{
    m[5 * from] = m[5 * to] = creal(half);
    m[4 * to + from] = -I * cimag(half) * axis;
    m[4 * from + to] = -I * cimag(half) * conj(axis);
}

static void set_diagonal(ud_complex *m, ud_complex a, ud_complex b, ud_complex c, ud_complex d)
{
    m[0] = a;
    m[5] = b;
    m[10] = c;
    m[15] = d;
}

static void set_phased_swap(ud_complex *m, ud_complex phase)
{
    m[0] = m[15] = 1;
    m[6] = m[9] = phase;
}

static void set_xxyyzz(ud_complex *m, const double *p)
{
    const ud_complex odd = cis(p[2] / 2);
    set_turn(m, 0, 3, cis((p[0] - p[1]) / 2), 1);
    set_turn(m, 1, 2, cis((p[0] + p[1]) / 2), 1);
    for (size_t i = 0; i < 16; i++) m[i] *= i / 4 == 1 || i / 4 == 2 ? odd : conj(odd);
}

static void set_pair_matrix(ud_complex *m, ud_action action, const double *p, ud_complex half)
{
    const ud_complex eighth = ROOT_HALF + ROOT_HALF * I;
    switch (action) {
    case UD_ACTION_SWAP: set_phased_swap(m, 1); break;
    case UD_ACTION_ISWAP: set_phased_swap(m, I); break;
    case UD_ACTION_PSWAP: set_phased_swap(m, cis(p[0])); break;
    case UD_ACTION_DCX: m[0] = m[7] = m[9] = m[14] = 1; break;
    case UD_ACTION_ECR:
        m[1] = m[4] = m[11] = m[14] = ROOT_HALF;
        m[3] = m[9] = ROOT_HALF * I;
        m[6] = m[12] = -ROOT_HALF * I;
        break;
    case UD_ACTION_RXX:
    case UD_ACTION_RYY:
        set_turn(m, 0, 3, half, action == UD_ACTION_RXX ? 1 : -1);
        set_turn(m, 1, 2, half, 1);
        break;
    case UD_ACTION_RZX:
        set_turn(m, 0, 2, half, 1);
        set_turn(m, 1, 3, half, -1);
        break;
    case UD_ACTION_MS:
        set_turn(m, 0, 3, cis(p[2] / 2), cis(p[0] + p[1]));
        set_turn(m, 2, 1, cis(p[2] / 2), cis(p[0] - p[1]));
        break;
    case UD_ACTION_XX_PLUS_YY:
    case UD_ACTION_XY:
        m[0] = m[15] = 1;
        set_turn(m, 1, 2, half, action == UD_ACTION_XY ? -1 : cis(p[1]));
        break;
    case UD_ACTION_XX_MINUS_YY:
        m[5] = m[10] = 1;
        set_turn(m, 0, 3, half, cis(p[1]));
        break;
    case UD_ACTION_RXXYYZZ: set_xxyyzz(m, p); break;
    case UD_ACTION_RZZ: set_diagonal(m, conj(half), half, half, conj(half)); break;
    case UD_ACTION_ZZ_MAX: set_diagonal(m, conj(eighth), eighth, eighth, conj(eighth)); break;
    case UD_ACTION_PHASE_00: set_diagonal(m, cis(p[0]), 1, 1, 1); break;
    case UD_ACTION_PHASE_01: set_diagonal(m, 1, 1, cis(p[0]), 1); break;
    case UD_ACTION_PHASE_10: set_diagonal(m, 1, cis(p[0]), 1, 1); break;
    default: break;
    }
}

static void set_r(ud_complex *m, double c, double s, double phi)
{
    const ud_complex axis = cis(phi);
    set_rows(m, c, -I * s * conj(axis), -I * s * axis, c);
}

/* `m` starts as zeros. */
static void set_matrix(ud_complex *m, ud_action action, const double *p, ud_complex half)
{
    const ud_complex up = 0.5 + 0.5 * I, down = 0.5 - 0.5 * I;
    double c = creal(half), s = cimag(half);
    switch (action) {
    case UD_ACTION_X: set_rows(m, 0, 1, 1, 0); break;
    case UD_ACTION_Y: set_rows(m, 0, -I, I, 0); break;
    case UD_ACTION_Z: set_rows(m, 1, 0, 0, -1); break;
    case UD_ACTION_H: set_rows(m, ROOT_HALF, ROOT_HALF, ROOT_HALF, -ROOT_HALF); break;
    case UD_ACTION_S: set_rows(m, 1, 0, 0, I); break;
    case UD_ACTION_SDG: set_rows(m, 1, 0, 0, -I); break;
    case UD_ACTION_T: set_rows(m, 1, 0, 0, ROOT_HALF + ROOT_HALF * I); break;
    case UD_ACTION_TDG: set_rows(m, 1, 0, 0, ROOT_HALF - ROOT_HALF * I); break;
    case UD_ACTION_SX: set_rows(m, up, down, down, up); break;
    case UD_ACTION_SXDG: set_rows(m, down, up, up, down); break;
    case UD_ACTION_PHASE: set_rows(m, 1, 0, 0, cis(p[0])); break;
    case UD_ACTION_RX: set_rows(m, c, -I * s, -I * s, c); break;
    case UD_ACTION_RY: set_rows(m, c, -s, s, c); break;
    case UD_ACTION_RZ: set_rows(m, conj(half), 0, 0, half); break;
    case UD_ACTION_U2: set_euler(m, ROOT_HALF + ROOT_HALF * I, p[0], p[1], 1); break;
    case UD_ACTION_U3: set_euler(m, half, p[1], p[2], 1); break;
    case UD_ACTION_U4: set_euler(m, half, p[1], p[2], cis(p[3])); break;
    case UD_ACTION_RELATIVE_X: set_rows(m, 0, I, I, 0); break;
    case UD_ACTION_GLOBAL_PHASE: m[0] = cis(p[0]); break;
    case UD_ACTION_R: set_r(m, c, s, p[1]); break;
    case UD_ACTION_GPI: set_rows(m, 0, cis(-p[0]), cis(p[0]), 0); break;
    case UD_ACTION_GPI2: set_r(m, ROOT_HALF, ROOT_HALF, p[0]); break;
    default: set_pair_matrix(m, action, p, half); break;
    }
}

int ud_gate_operators(const ud_gate *gate, const double *parameters, const int *qubits,
                      ud_operator parts[UD_GATE_MAX_PARTS])
{
    if (gate->action == UD_ACTION_IDENTITY) return 0;
    parts[0] = (ud_operator){.target_count = gate->targets};
    for (int i = 0; i < gate->controls; i++) parts[0].controls |= ud_bit(qubits[i]);
    for (int i = 0; i < gate->targets; i++) parts[0].targets[i] = qubits[gate->controls + i];
    ud_complex half = gate->parameters ? cis(parameters[0] / 2) : 1;
    set_matrix(parts[0].matrix, gate->action, parameters, half);
    if (gate->action != UD_ACTION_RELATIVE_X) return 1;

    /* The simplified Toffolis are Z (rccx) or iZ (rc3x) under all controls but the last, and then
     * iX under all. */
    parts[1] = parts[0];
    parts[0].controls &= ~ud_bit(qubits[gate->controls - 1]);
    ud_complex phase = gate->controls == 2 ? 1 : I;
    set_rows(parts[0].matrix, phase, 0, 0, -phase);
    return 2;
}
