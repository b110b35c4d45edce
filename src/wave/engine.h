/* What a backend must do. Every scheme is written once, in src/wave/run, from these operations.
 *
 * An engine holds numbered *fields*, each with every plane of the batch; field 0 is the run's own.
 * Members never affect each other, not even by rounding or NaN. Results do not depend on the number
 * of threads. A device queues its work, and waits only where an operation returns values. */
#ifndef UD_WAVE_ENGINE_H
#define UD_WAVE_ENGINE_H

#include "runtime/job.h"
#include "wave/crew.h"
#include "wave/response.h"

#define UD_WAVE_FIELDS 8
#define UD_WAVE_SLOTS 4 /* for responses */
#define UD_WAVE_NO_SLOT (-1)

/* All that an engine's plan depends on: while this stays the same, runs reuse the plan. */
typedef struct ud_wave_setting {
    ud_wave_shape shape;
    bool filters; /* whether `filter` is called; if not, every slot holds a UD_WAVE_DIFFRACT */
    ud_engine kind;
    ud_device *device;
    ud_isa isa;
    ud_precision precision;
    int threads;
    bool uses_library; /* on a device, for its transforms, though one pass would serve */
    bool is_team;      /* it takes ud_wave_team_engine, with these */
    struct {
        ud_device *device;
        size_t members;
    } helpers[UD_MOST_HELPERS];

    size_t group_size; /* on a device. This alone may change while the plan lasts */
} ud_wave_setting;

#define UD_WAVE_GROUP_SIZE 256
#define UD_WAVE_FLOPS_OF_A_POINT 50.0 /* in the medium, roughly; for a profile */

typedef struct ud_wave_needs {
    double host_bytes, device_bytes;
} ud_wave_needs;

/* What happens at each point between two diffractions, in this order:
 *
 *     N(medium[0])  R(rabi[0])  drive  noise  R(rabi[1])  N(medium[1])
 *
 * The numbers are signed distances, and 0 leaves a part out. N is solved to rounding, with the
 * intensity changing as it goes; a staged shape asks for it here only beyond the medium. */
typedef struct ud_wave_local {
    bool in_medium;
    double medium[2], rabi[2];
    double drive[UD_WAVE_DRIVES][2]; /* component 1 gains -i (re + i im) times each drive's plane */
    /* The root of a distance. Point p of the whole batch's member b draws
     * ud_random_bits(seed, step, b points + p). With x = ((word >> 9) + 1/2) / 2^23, component j
     * gains noise noise_j sqrt(-2 ln x[2j]) exp(2 pi i x[2j + 1]). */
    double noise;
    uint64_t step; /* set without noise too, for an engine that varies its rounding */
} ud_wave_local;

/* Whether it has a drive or noise. */
static inline bool ud_wave_has_kick(const ud_wave_local *local)
{
    bool any = local->noise != 0;
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        any |= local->drive[i][0] != 0 || local->drive[i][1] != 0;
    return any;
}

/* Whether it does anything. */
static inline bool ud_wave_has_step(const ud_wave_local *local)
{
    return local->medium[0] != 0 || local->medium[1] != 0 || local->rabi[0] != 0 ||
           local->rabi[1] != 0 || ud_wave_has_kick(local);
}

/* For the fair rounding of a faint gain: from -1/2 to 1/2, and spread evenly over any run of steps,
 * since it goes by the golden ratio. */
static inline double ud_wave_dither(const ud_wave_local *local)
{
    return (double)((local->step + 1) * 0x9E3779B97F4A7C15 >> 11) * 0x1p-53 - 0.5;
}

/* Every splitting is a chain of local steps with a diffraction between each two, and a pass is one
 * local step with the diffraction on either side. One pass's `after` is always the next one's
 * `before`, and the two make that diffraction once between them. Where it is a product of commuting
 * factors, an engine may do those along the lines it holds as `after` and the rest as `before`.
 * Between two such passes that field is *open*: only `measure` and `fetch` look at it, no other
 * field takes a pass, and the slot is not set anew. */
typedef struct ud_wave_pass {
    int before, after; /* slots, or UD_WAVE_NO_SLOT */
    ud_wave_local local;
} ud_wave_pass;

/* Which terms of the equation `add_rates` takes, beside the offset, Re V and R. */
typedef struct ud_wave_terms {
    bool in_medium;
    bool dissipates; /* loss and Im V */
    double drive[UD_WAVE_DRIVES][2];
} ud_wave_terms;

/* Sums over one plane, where u = |E|^2 and x is ud_wave_coordinate. They are good to a few
 * roundings of one term, however many there are, and not finite if any point is not. */
typedef struct ud_wave_moments {
    double total;                                     /* of u */
    double first[UD_WAVE_AXES], second[UD_WAVE_AXES]; /* of u x and u x^2 */
    double rim[UD_WAVE_AXES]; /* of u over the first and the last ud_wave_rim indices */
    double peak;              /* the largest u */
    size_t peak_at;           /* a point that has it, in C order */
} ud_wave_moments;

static inline size_t ud_wave_rim(size_t size)
{
    return (size + 63) / 64;
}

/* Lines of `length` points that lie `stride` apart. Points count through all planes in C order. */
typedef struct ud_wave_lines {
    const size_t *firsts;
    size_t count, length, stride;
} ud_wave_lines;

typedef struct ud_wave_engine {
    size_t state_bytes;
    /* With `fields` fields, and `slots` slots in use. */
    ud_wave_needs (*needs)(const ud_wave_setting *setting, int fields, int slots);
    /* Makes field 0. `state` starts zeroed, and is released even if this fails. The other two
     * outlive it. */
    undula_status (*prepare)(void *state, const ud_wave_setting *setting, const ud_wave_crew *crew);
    void (*release)(void *state);
    void (*explain)(const void *state, ud_job *job); /* after `begin` */
    /* Makes or frees fields until there are `count`. New ones hold anything, even NaN. */
    undula_status (*keep_fields)(void *state, int count);

    /* Starts a run: takes in the members, maps, drives and blur. It may overwrite every field, slot
     * and potential. `equation` lasts until the run ends. */
    undula_status (*begin)(void *state, const ud_wave_equation *equation);
    /* Into the potential itself if `frame` is -1, or else into one of two frames. */
    undula_status (*load_potential)(void *state, int frame, const ud_wave_stack *potential);
    undula_status (*blend_potential)(void *state, const double weights[2]); /* of the frames */
    undula_status (*set_slot)(void *state, int slot, ud_wave_response response);

    undula_status (*load)(void *state, const ud_wave_stack *from); /* both are of field 0 */
    undula_status (*store)(void *state, undula_array *to);         /* may forget the density */

    undula_status (*pass)(void *state, int field, const ud_wave_pass *pass);

    /* N for a staged shape, always in the medium, through a *density* w_j per plane, from which s
     * is then reckoned. With b_j = 2 coupling_j Im V, `average` sets w_j to the mean of u_j over
     * `length` at a fixed s, u_j (1 - exp(-r)) / r with r = length (loss_j s + b_j), and blurs it
     * if the shape blurs. That s is 1 if `first`, or else that of the density so far. `apply` then
     * multiplies the field by the exponential of `length` times N's rate, with w for u. */
    undula_status (*average)(void *state, int field, double length, bool first);
    undula_status (*apply)(void *state, int field, double length);

    /* Multiplies the spectrum by a slot's response, which is no UD_WAVE_DIFFRACT. `to` may be
     * `from`. */
    undula_status (*filter)(void *state, int to, int from, int slot);
    /* Adds all of dE/dz at `from` but diffraction and noise to another field. In the medium, a
     * staged shape takes u from the density. */
    undula_status (*add_rates)(void *state, int to, int from, const ud_wave_terms *terms);
    /* to = a x + b y, where any two may be the same. `factors` is (Re a, Im a, Re b, Im b), for all
     * planes or for each in turn. */
    undula_status (*combine)(void *state, int to, int x, int y, const double *factors,
                             bool per_plane);
    /* The sum of conj(x) y over each plane, as (re, im), as good as the moments are. */
    undula_status (*dot)(void *state, int x, int y, double *pairs);

    undula_status (*measure)(void *state, ud_wave_moments *planes); /* both are of field 0 */
    undula_status (*fetch)(void *state, const ud_wave_lines *lines, double *pairs);
} ud_wave_engine;

extern const ud_wave_engine ud_wave_reference_engine, ud_wave_cpu_engine, ud_wave_device_engine,
    ud_wave_team_engine;

#endif
