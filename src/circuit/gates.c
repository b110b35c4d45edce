#include "circuit/gates.h"

#include <math.h>
#include <string.h>

#define ROOT_HALF 0.70710678118654752440

/* name, action, parameters, controls, targets, origin */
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
};
const size_t ud_gate_count = UD_COUNT(ud_gates);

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

/* `m` starts as zeros. */
static void set_matrix(ud_complex *m, ud_action action, const double *p, ud_complex half)
{
    const ud_complex up = 0.5 + 0.5 * I, down = 0.5 - 0.5 * I;
    double c = creal(half), s = cimag(half);
    switch (action) {
    case UD_ACTION_IDENTITY: set_rows(m, 1, 0, 0, 1); break;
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
    case UD_ACTION_SWAP: m[0] = m[6] = m[9] = m[15] = 1; break;
    case UD_ACTION_RXX:
        m[0] = m[5] = m[10] = m[15] = c;
        m[3] = m[6] = m[9] = m[12] = -I * s;
        break;
    case UD_ACTION_RZZ:
        m[0] = m[15] = conj(half);
        m[5] = m[10] = half;
        break;
    }
}

int ud_gate_operators(const ud_gate *gate, const double *parameters, const int *qubits,
                      ud_operator parts[UD_GATE_MAX_PARTS])
{
    if (gate->action == UD_ACTION_IDENTITY) return 0;
    parts[0] = (ud_operator){.target_count = gate->targets};
    for (int i = 0; i < gate->controls; i++) parts[0].controls |= ud_bit(qubits[i]);
    memcpy(parts[0].targets, qubits + gate->controls, (size_t)gate->targets * sizeof *qubits);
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
