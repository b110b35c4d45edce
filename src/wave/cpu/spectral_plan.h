/* What the files behind spectral.h share.
 *
 * A filter transforms the strips where they lie, and then across the slabs. One sweep then takes
 * each *bundle*, as many rows as there are lanes, through its transform, the response and back, and
 * the first sweeps are undone in turn. Modes stay in the slots where runtime/lane_fft.h leaves
 * them.
 *
 * A folded line goes the same way, with a twist between the two transforms: mode k of column c is
 * multiplied by exp(-2 pi i c k / length). Mode m along that row is then the line's k + rows m. */
#ifndef UD_WAVE_CPU_SPECTRAL_PLAN_H
#define UD_WAVE_CPU_SPECTRAL_PLAN_H

#include "runtime/lane_fft.h"
#include "wave/cpu/spectral.h"

typedef struct ud_wave_sheet_fft {
    const ud_wave_grid *grid;
    const ud_wave_sheets *sheets;
    ud_wave_sheets modes; /* `sheets` again, with more rows if the line is padded */
    bool is_folded, is_padded;
    size_t bundles;  /* in a slab of `modes` */
    size_t together; /* how many of them are filtered at once */
    size_t point_bytes;
    size_t line_points; /* of scratch for lines; a bundle's table may follow */
    size_t scratch_bytes;

    ud_lane_dft along[UD_WAVE_AXES]; /* a row, a strip, and the line through the slabs */
    ud_lane_twist *twists;           /* by strip, if there is a twist */
    void *twist_tables;
} ud_wave_sheet_fft;

/* Gives the sizes, and allocates nothing. */
ud_wave_sheet_fft ud_wave_sheet_fft_of(const ud_wave_grid *grid, const ud_wave_sheets *sheets);
double ud_wave_sheet_fft_bytes(const ud_wave_sheet_fft *transform);
undula_status ud_wave_sheet_fft_init(ud_wave_sheet_fft *transform, ud_isa isa);
void ud_wave_sheet_fft_free(ud_wave_sheet_fft *transform);

/* One component's response. It is formed a bundle at a time, either into the table or whenever it
 * is needed, with the same result. */
typedef struct ud_wave_factors {
    ud_wave_response response; /* a blur smooths by an amount of 1 */
    bool is_flat;              /* the same for every mode, so that no transform is needed */
    double unit[UD_WAVE_AXES]; /* q, or the blur's sum, is that of unit * cycles^2 */
    double bend;
    /* If not NULL, the values themselves, as ud_wave_equation holds a user's blur. */
    const double *listed;
    size_t listed_size[UD_WAVE_AXES];

    double scale; /* for filter_lanes */
    void *table;
    size_t kept; /* how many bundles the table has, counting on through the slabs */
} ud_wave_factors;

typedef struct ud_wave_factor_loops {
    /* Writes a point for each slot of a row. */
    void (*form)(const ud_wave_sheet_fft *transform, const ud_wave_factors *factors, size_t bundle,
                 void *entries);
} ud_wave_factor_loops;

/* Every slot's responses. */
typedef struct ud_wave_responses {
    ud_wave_factors own[UD_WAVE_SLOTS + 1][UD_WAVE_COMPONENTS];
    const ud_wave_factors *used[UD_WAVE_SLOTS + 1][UD_WAVE_COMPONENTS]; /* equal ones are shared */
    size_t bundles_kept;                                                /* in all tables */
} ud_wave_responses;

double ud_wave_responses_bytes(const ud_wave_shape *shape, const ud_wave_sheet_fft *transform,
                               int slots);
void ud_wave_responses_free(ud_wave_responses *responses);

/* One member's planes on their way through a filter. */
typedef struct ud_wave_filtering {
    const ud_wave_sheet_fft *transform;
    const ud_wave_factors *const *factors;
    const ud_wave_factor_loops *factor_loops;
    size_t member, planes;
    void *to, *modes; /* the same, unless the line is padded */
    const void *from;
    const ud_wave_strip_task *then;
} ud_wave_filtering;

/* In the order they run. The first and last count strips and the middle one bundles, through all
 * slabs; the other two count the tiles of one slab. */
typedef enum ud_wave_stage {
    UD_WAVE_STRIPS_FORWARD,
    UD_WAVE_SLABS_FORWARD,
    UD_WAVE_BUNDLES,
    UD_WAVE_SLABS_BACKWARD,
    UD_WAVE_STRIPS_BACKWARD,
    UD_WAVE_STAGES
} ud_wave_stage;

typedef struct ud_wave_spectral_loops {
    void (*stage[UD_WAVE_STAGES])(const ud_wave_filtering *job, size_t first, size_t end,
                                  void *scratch);
} ud_wave_spectral_loops;

struct ud_wave_spectral {
    const ud_wave_setting *setting;
    const ud_wave_crew *crew;
    const ud_wave_spectral_loops *loops;
    const ud_wave_factor_loops *factor_loops;
    ud_wave_sheet_fft transform;
    ud_wave_responses responses;
    bool by_member; /* a thread takes whole members, and not parts of each sweep */
    size_t units[UD_WAVE_STAGES];
    char *scratch;
    char *padded; /* a member's modes, for each thread if `by_member` */
};

#endif
