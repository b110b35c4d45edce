/* What the host and the kernels both know.
 *
 * A field holds every member's last component, and then every member's first. So where only the
 * last diffracts, one transform of the field's start covers it. */
#ifndef UD_WAVE_DEVICE_PARAMS_H
#define UD_WAVE_DEVICE_PARAMS_H

#include "runtime/kernel_types.h"

#define UD_WAVE_ABSENT 0xFFFFFFFFU /* UD_WAVE_NO_PLANE */

/* ud_wave_member, by component. */
typedef struct ud_wave_device_member {
    ud_scalar kerr[2][2], saturation[2], loss[2], offset[2], noise[2], rabi;
    u32 kerr_map[2][2], saturation_map[2], loss_map[2];
    u32 potential[2], drive[2];
} ud_wave_device_member;

typedef struct ud_wave_extent_params {
    u64 members;
    u32 points, components; /* the points of one plane */
} ud_wave_extent_params;

/* What a step of the medium multiplies the members' coefficients by, and then Re V and Im V. */
typedef struct ud_wave_medium_params {
    ud_scalar kerr, offset, saturation, loss, attraction[2], absorption[2];
} ud_wave_medium_params;

/* ud_wave_local or ud_wave_terms, and what the equation has for all members. */
typedef struct ud_wave_local_params {
    ud_wave_extent_params extent;
    ud_wave_medium_params medium[2];
    ud_scalar length[2], rabi[2], drive[2][2], noise, coupling[2];
    ud_scalar dither; /* from -1/2 to 1/2, for the rounding of a faint gain */
    u64 seed, step, first_member;
    u32 potential_parts, in_medium, dissipates;
    u32 has_density; /* whether it holds anything yet */
} ud_wave_local_params;

/* A group's lines form a block of tiles: some bands, each a run of neighbours in memory. Every
 * name that ends in _bits is a base-2 logarithm, and counts points. */
typedef struct ud_wave_pass_params {
    ud_wave_local_params step;
    ud_scalar scale;                     /* as in ud_lane_fft */
    u32 size_bits, line_bits, tile_bits; /* a line's length, the number of lines, a tile's edge */
    u32 run_bits, band_bits;             /* a run's length, and from one to the next */
    u32 block_bits;                      /* from a row of blocks to the next */
    u32 group_bits;                      /* the number of groups to a member */
    u32 along_runs;                      /* whether the lines are */
    u32 twiddles;                        /* where they start among the tables */
    u32 before, after;                   /* where the first component's responses do; 0 for none */
    u32 steps;                           /* whether there is a local step */
} ud_wave_pass_params;

/* How a table gives a response. The first three have a line of it for each axis. */
#define UD_WAVE_PRODUCT 0    /* of 1 + each axis's entry */
#define UD_WAVE_SUM 1        /* of the entries */
#define UD_WAVE_RECIPROCAL 2 /* of 1 + the modulus of their real sum */
#define UD_WAVE_TABULATED 3

typedef struct ud_wave_multiply_params {
    ud_wave_extent_params extent; /* of what is transformed */
    ud_scalar scale;
    u64 component_entries; /* from one component's table to the next */
    u32 size[3];
    u32 kept[3]; /* modes in the table: all; one; or half, for a response that is even */
    u32 form;
    u32 less_one; /* whether the entries give the response less 1 */
} ud_wave_multiply_params;

/* Where a term of wave_combine comes from. */
#define UD_WAVE_OWN_BUFFER 0
#define UD_WAVE_FROM_TARGET 1
#define UD_WAVE_FROM_FIRST 2

typedef struct ud_wave_combine_params {
    ud_wave_extent_params extent;
    ud_scalar factors[2][4]; /* by component, unless they are in a table by plane */
    u32 x_source, y_source, tabulated, unused;
} ud_wave_combine_params;

typedef struct ud_wave_sum_params {
    ud_wave_extent_params extent;
    ud_scalar half_cell[3];
    u64 count, length, stride; /* of the lines to fetch */
    u32 size[3], rim[3];
    u32 tile_bits;
    u32 groups; /* to a plane */
    u32 same;   /* whether both sides of a dot product are one field */
    u32 unused;
} ud_wave_sum_params;

#define UD_WAVE_SUMMANDS 32 /* for each thread */

/* What a group of wave_measure leaves. */
#define UD_WAVE_TOTAL 0
#define UD_WAVE_FIRST 1 /* + axis, as are the next two */
#define UD_WAVE_SECOND 4
#define UD_WAVE_RIM 7
#define UD_WAVE_PEAK 10
#define UD_WAVE_PEAK_AT 11 /* in memory, from the group's first point */
#define UD_WAVE_MEASURES 12

/* A group of wave_dot leaves the sum, and then the sum with both sides multiplied by this, which
 * serves where the first overflows. It is 2^-40. */
#define UD_WAVE_DOT_SCALE 9.094947017729282379150390625e-13
#define UD_WAVE_DOT_PARTS 4

#endif
