/* Formulas that are given as text, outside any program. */
#ifndef UD_CIRCUIT_QASM_FORMULA_TEXT_H
#define UD_CIRCUIT_QASM_FORMULA_TEXT_H

#include "circuit/model.h"

/* Reads an OpenQASM 3 expression over the circuit's inputs and registers, hidden ones too. A name
 * that is no identifier stands between backticks. In an angle, all numbers are real. A value of
 * more than 64 bits gives whether it is other than 0. */
undula_status ud_formula_parse(undula_circuit *circuit, const char *text, bool is_angle,
                               ud_formula *out);

#endif
