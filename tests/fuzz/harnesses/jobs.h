/* Tiny jobs for what a reader has accepted. They may refuse it, but must not give nonsense. */
#ifndef UD_TESTS_FUZZ_JOBS_H
#define UD_TESTS_FUZZ_JOBS_H

#include "fuzz/harnesses/harness.h"

/* Of two bands, with errors. */
undula_light_curve *fuzz_sample_curve(void);
void fuzz_find_peaks(const undula_periodogram *periodogram, const undula_options *options);
undula_status fuzz_search(const undula_light_curve *curve, const undula_options *options);
/* `choice` picks the method. */
void fuzz_search_somehow(const undula_light_curve *curve, size_t choice);

undula_circuit *fuzz_circuit_of(const char *text);
/* Checks and destroys a result, and passes the status on. */
undula_status fuzz_check_answer(undula_status status, undula_circuit_result **result);
/* `choice` picks the method and the question. `noise` is that option, or NULL. */
undula_status fuzz_ask_somehow(const undula_circuit *circuit, const char *noise, size_t choice);

/* Of the shape (2, 2, 8): two members, or components, or a grid of three axes. */
undula_array fuzz_sample_field(void);
typedef undula_status fuzz_wave_call(undula_wave *, const undula_array *, const undula_options *,
                                     undula_array *);
undula_status fuzz_run_wave(undula_wave *wave, fuzz_wave_call *call, const undula_options *options,
                            const undula_array *in);

#endif
