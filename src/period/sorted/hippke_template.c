/* Mandel and Agol's model of a transit: a dark disc crosses a star with quadratic limb darkening.
 */
#include "base/array.h"
#include "period/sorted/hippke.h"

#define PI 3.14159265358979323846
#define RINGS 32 /* which leave an error of about 1e-6 of the depth */

/* In stellar radii. */
typedef struct geometry {
    double planet, orbit, impact;
    double u1, u2;
} geometry;

typedef struct node {
    double place, width; /* as shares of the whole */
} node;

static geometry geometry_of(const ud_hippke_settings *settings)
{
    /* In the order of transit_template's choices. The first is inclined by 89.21 degrees. */
    static const geometry shapes[] = {{0.03, 23.1, 0.318495, 0.4804, 0.1867},
                                      {0.03, 23.1, 0.99, 0.4804, 0.1867},
                                      {0.1, 26.9, 0, 0, 0}};
    geometry chosen = shapes[settings->transit_template];
    if (settings->u.dtype) {
        chosen.u1 = ud_array_real(&settings->u, 0);
        chosen.u2 = ud_array_count(&settings->u) > 1 ? ud_array_real(&settings->u, 1) : 0;
    }
    return chosen;
}

undula_status ud_template_check(const ud_hippke_settings *settings)
{
    if (!settings->u.dtype) return UNDULA_OK;
    size_t count = ud_array_count(&settings->u);
    if (count < 1 || count > 2)
        return ud_fail(UNDULA_EINVAL,
                       "u has %zu coefficients; give one for linear limb darkening, or two for "
                       "quadratic",
                       count);
    geometry g = geometry_of(settings);
    bool turns = g.u2 < 0 && g.u1 > 0 && g.u1 < -2 * g.u2;
    if (g.u1 + g.u2 <= 1 && (!turns || g.u1 * g.u1 <= -4 * g.u2)) return UNDULA_OK;
    return ud_fail(
        UNDULA_EINVAL,
        "u of %g and %g makes part of the star darker than black; check the coefficients", g.u1,
        g.u2);
}

static double brightness(const geometry *g, double radius)
{
    double limb = 1 - sqrt(UD_MAX(1 - radius * radius, 0));
    return 1 - g->u1 * limb - g->u2 * limb * limb;
}

/* The light hidden in rings of the star between two radii, by a planet this far from its centre.
 * The rings close up towards both ends, where the hidden arc and the limb vary as square roots. */
static double hidden_between(const geometry *g, const node *nodes, double distance, double inner,
                             double outer)
{
    double sum = 0, span = outer - inner;
    for (int ring = 0; span > 0 && ring < RINGS; ring++) {
        double radius = inner + span * nodes[ring].place;
        double overlap = radius * radius + distance * distance - g->planet * g->planet;
        double reach = 2 * radius * distance;
        double arc = overlap <= -reach ? PI : overlap >= reach ? 0 : acos(overlap / reach);
        sum += brightness(g, radius) * 2 * arc * radius * nodes[ring].width;
    }
    return sum * span;
}

void ud_template_compute(const ud_hippke_settings *settings, ud_transit_template *out)
{
    geometry g = geometry_of(settings);
    node nodes[RINGS];
    for (int ring = 0; ring < RINGS; ring++) {
        double turn = 2 * PI * (ring + 0.5) / RINGS;
        nodes[ring] = (node){(turn - sin(turn)) / (2 * PI), (1 - cos(turn)) / RINGS};
    }
    double touching = 1 + g.planet, across = g.orbit * g.orbit - g.impact * g.impact;
    double contact = asin(sqrt((touching * touching - g.impact * g.impact) / across));
    for (int step = 0; step < UD_TEMPLATE_STEPS; step++) {
        double along = sin(contact * step / UD_TEMPLATE_STEPS);
        double distance = sqrt(g.impact * g.impact + across * along * along);
        double near = fabs(distance - g.planet), far = UD_MIN(distance + g.planet, 1);
        out->dip[step] = hidden_between(&g, nodes, distance, near, far);
        if (distance < g.planet) out->dip[step] += hidden_between(&g, nodes, distance, 0, near);
    }
    out->dip[UD_TEMPLATE_STEPS] = 0;
    double deepest = 0;
    for (int step = 0; step < UD_TEMPLATE_STEPS; step++) deepest = UD_MAX(deepest, out->dip[step]);
    for (int step = 0; step < UD_TEMPLATE_STEPS; step++) out->dip[step] /= deepest;
}

double ud_template_sample(const ud_transit_template *transit, size_t points, double *shape)
{
    double scale = UD_TEMPLATE_STEPS / (double)(points - 1), sum = 0, peak = 0;
    for (size_t k = 0; k < points; k++) {
        double at = fabs(2 * (double)k - (double)(points - 1)) * scale;
        int step = UD_MIN((int)at, UD_TEMPLATE_STEPS - 1);
        double share = UD_MIN(at - step, 1);
        shape[k] = (1 - share) * transit->dip[step] + share * transit->dip[step + 1];
        sum += shape[k];
        peak = UD_MAX(peak, shape[k]);
    }
    /* This is the sum unless the points miss the bottom, where it follows transitleastsquares. */
    return (sum + 2 * (1 - peak) * (double)points) / (2 - peak);
}
