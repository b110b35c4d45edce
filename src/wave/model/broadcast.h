/* NumPy's broadcasting, of a parameter against the field. */
#ifndef UD_WAVE_MODEL_BROADCAST_H
#define UD_WAVE_MODEL_BROADCAST_H

#include "wave/stack.h"

bool ud_wave_broadcasts(const undula_array *array, const undula_array *whole);
/* The same as a status. `name` is the option's, and a literal. */
undula_status ud_wave_check_broadcast(const undula_array *array, const undula_array *whole,
                                      const char *name);

bool ud_wave_varies_on_grid(const undula_array *array, const ud_wave_grid *grid);

/* Which of the array's planes lies on plane `plane` of `whole`. */
size_t ud_wave_broadcast_plane(const undula_array *array, const undula_array *whole,
                               const ud_wave_grid *grid, size_t plane);

/* Refuses an array with a value that is not finite, and says where that is. */
undula_status ud_wave_check_finite(const undula_array *array, const char *name);

/* Element `index` of the first `rank` axes of an array, as in "[2, 0]". */
ud_label ud_wave_index_label(const undula_array *array, int rank, size_t index);

#endif
