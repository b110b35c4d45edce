/* The dimensions of the spreading window, by precision. Host and device code both include this. */
#ifndef UD_PERIOD_WINDOW_SHAPE_H
#define UD_PERIOD_WINDOW_SHAPE_H

/* The cells that one point touches: from TAPS / 2 - 1 before its own to TAPS / 2 after. */
#define UD_WINDOW_TAPS(bits) ((bits) == 64 ? 16 : 8)
/* Coefficients in the polynomial of each tap, and in that of the correction. */
#define UD_WINDOW_TERMS(bits) ((bits) == 64 ? 13 : 9)
#define UD_CORRECTION_TERMS(bits) ((bits) == 64 ? 22 : 12)

/* The window as one table of reals: a row of taps for each power, then the correction. */
#define UD_WINDOW_PITCH 16
#define UD_CORRECTION_AT (UD_WINDOW_TERMS(64) * UD_WINDOW_PITCH)
#define UD_WINDOW_REALS (UD_CORRECTION_AT + UD_CORRECTION_TERMS(64))

#endif
