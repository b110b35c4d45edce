/* Undula: periods in light curves, nonlinear Schrödinger waves, and quantum circuits. */
#ifndef UNDULA_H
#define UNDULA_H

#include "undula/circuit.h"
#include "undula/period.h"
#include "undula/runtime.h"
#include "undula/wave.h"

#endif
