/* The one equation of which every solver is a setting. For component j, with m the other one,
 *
 *     dE_j/dz = -i D_j(K) E_j                                            diffraction, D
 *             + i (s (kerr_j0 u_0 + kerr_j1 u_1) + offset_j + coupling_j V) E_j
 *             - s (loss_j / 2) E_j                                       the medium, N
 *             - i (rabi / 2) E_m                                         R
 *             - i (pump + probe) + noise                                 the drive is on j = 1
 *
 * with u_j = |E_j|^2, blurred if the medium is non-local, and s = 1 / (1 + saturation . u). Beyond
 * the medium's end, kerr and loss are zero. Only src/wave/model knows of solvers or of units. */
#ifndef UD_WAVE_EQUATION_H
#define UD_WAVE_EQUATION_H

#include "wave/stack.h"

#define UD_WAVE_COMPONENTS 2

typedef enum ud_wave_coefficient {
    UD_WAVE_KERR,           /* + 2 j + m, for what u_m does to component j */
    UD_WAVE_SATURATION = 4, /* + j, as are the next three */
    UD_WAVE_LOSS = 6,
    UD_WAVE_OFFSET = 8,
    UD_WAVE_NOISE = 10, /* over a distance h, each part gets this times sqrt(h) of deviation */
    UD_WAVE_RABI = 12,
    UD_WAVE_COEFFICIENTS
} ud_wave_coefficient;

#define UD_WAVE_MAPPABLE UD_WAVE_OFFSET /* those before it may vary over the grid */
#define UD_WAVE_NO_PLANE UINT32_MAX

enum { UD_WAVE_PUMP, UD_WAVE_PROBE, UD_WAVE_DRIVES };

/* What one member of a batch sees. Planes are in the equation's stacks, or UD_WAVE_NO_PLANE. */
typedef struct ud_wave_member {
    double value[UD_WAVE_COEFFICIENTS];
    uint32_t map[UD_WAVE_MAPPABLE]; /* where there is one, it stands in place of the value */
    uint32_t potential[UD_WAVE_COMPONENTS];
    uint32_t drive[UD_WAVE_DRIVES];
} ud_wave_member;

/* What a plan depends on. It has no padding, so it compares as bytes. */
typedef struct ud_wave_shape {
    ud_wave_grid grid;
    size_t members, components;
    size_t potential_planes;
    size_t potential_parts;  /* reals per point: 0 without a potential, 1, or 2 if it is complex */
    size_t potential_frames; /* 2 if it is blended from frames, or else 0 */
    size_t map_planes;       /* real */
    size_t drive_planes;     /* complex */
    size_t blurs;            /* 1 for a non-local medium */
    size_t bends;            /* 1 if D is no sum of one term per axis */
} ud_wave_shape;

typedef struct ud_wave_equation {
    ud_wave_shape shape;
    double window[UD_WAVE_AXES]; /* 1 beyond the rank */

    /* With q_j the sum over axes of curvature K^2, D_j = 2 q_j / (1 + sqrt(1 + bend_j q_j)). An
     * exciton's curvatures are all zero. */
    double curvature[UD_WAVE_COMPONENTS][UD_WAVE_AXES];
    double bend[UD_WAVE_COMPONENTS];

    double coupling[UD_WAVE_COMPONENTS];
    ud_wave_member *members;
    ud_wave_stack maps, drives;
    /* Whether any member has these anywhere. */
    bool has_kerr, has_saturation, has_loss, has_offset, has_noise, has_rabi;

    /* The blur multiplies mode K by 1 / (1 + the sum over axes of (blur_length K)^2); or, if the
     * user gave a kernel, by this array's (re, im) pairs. That is in C order on the first
     * `blur_size` modes of each axis, and repeats along an axis where that is 1. */
    double blur_length[UD_WAVE_AXES];
    double *blur_spectrum;
    size_t blur_size[UD_WAVE_AXES];

    uint64_t seed;
    size_t first_member; /* its number in the whole batch, if these are only a part of that */
    bool may_fuse;       /* whether a library's transform may apply a response as it reads */
} ud_wave_equation;

static inline size_t ud_wave_plane_count(const ud_wave_shape *shape)
{
    return shape->members * shape->components;
}

/* Whether N goes through an engine's `average` and `apply`, and not through its passes. */
static inline bool ud_wave_is_staged(const ud_wave_shape *shape)
{
    return shape->blurs || shape->map_planes > 0;
}

#endif
