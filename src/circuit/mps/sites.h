/* The inside of a chain.
 *
 * Every tensor has orthonormal rows, and each site keeps a *root*: a matrix that gives any vector
 * on its left bond the length of the state that this stands for. So any site is a canonical centre,
 * and unitaries on different sites are applied at once, with no inverse (after Hastings, 2009).
 *
 * A cut leaves its tensors shorter than orthonormal and later roots longer than they need be. So
 * what a later cut finds that it drops is still an upper bound. The form is made exact again only
 * for a reading, or once this *drift* would lead cuts astray. */
#ifndef UD_CIRCUIT_MPS_SITES_H
#define UD_CIRCUIT_MPS_SITES_H

#include "circuit/mps/budget.h"
#include "circuit/mps/chain.h"

/* What a step on a tensor is taken to add to the error, times the root of its bond. */
#define UD_ROUNDINGS_OF_A_GATE 4

typedef struct ud_bead {
    ud_tensor tensor; /* a row for each index of the left bond: the qubit's 0, and then its 1 */
    ud_tensor root;
    bool is_diagonal; /* the root, which is then real */
} ud_bead;

/* What one thread works with. */
typedef struct ud_hand {
    ud_algebra algebra;
    ud_tensor joined, weighed, carried, spare;
    double spent, unreported; /* modelled seconds: in all, and since it last saw to progress */
    bool is_sharing;          /* the work with other hands */
} ud_hand;

/* What cuts have lost. */
typedef struct ud_loss {
    double dropped;  /* squared norm, above rounding */
    double rounding; /* a distance */
    bool is_capped;
} ud_loss;

/* What a copy of a chain takes over, beside the sites. */
typedef struct ud_chain_form {
    uint32_t loose; /* the tensors before this site may not be orthonormal */
    uint32_t known; /* the roots after this site's are stale */
    double drift;   /* the squared norm that was cut since the form was exact */
    uint32_t drift_first, drift_end;
    ud_cut_budget budget;
    uint32_t largest_bond;
    bool was_capped;
    double seconds, foreseen_at; /* modelled: so far, and at the last forecast */
    double entries;              /* of all tensors */
} ud_chain_form;

struct ud_chain {
    const ud_carrier_setup *setup;
    uint32_t count, first_count;
    size_t capacity;
    ud_bead *sites;
    ud_chain_form form;

    size_t most_bond;
    ud_hand *hands; /* one for each thread */
    ud_trains trains;
    UD_LIST(ud_stop) stops;
    UD_LIST(ud_loss) losses;
    double reserved; /* bytes */
};

static inline size_t ud_left_bond(const ud_bead *site)
{
    return site->tensor.rows;
}

static inline size_t ud_right_bond(const ud_bead *site)
{
    return site->tensor.columns / 2;
}

/* ---- gauge.c ---- */

/* to = the site's root times `matrix`, which is read with as many rows as fit. */
undula_status ud_bead_weigh(ud_hand *hand, const ud_bead *site, const ud_tensor *matrix,
                            ud_tensor *to);
/* Makes a site the few orthonormal rows that `matrix` needs under its root, and leaves in the
 * hand's `carried` what the site before it must be multiplied by. `matrix` is not the site's own.
 */
undula_status ud_bead_split(ud_hand *hand, ud_bead *site, const ud_tensor *matrix, ud_cut cut,
                            ud_loss *loss);
void ud_loss_add_cut(ud_loss *loss, const ud_cut *cut, const ud_tensor *matrix);
/* Books cuts that were made at once on sites [first, end). It fails on trial if they go too far. */
undula_status ud_chain_note_losses(ud_chain *chain, const ud_loss *losses, size_t count,
                                   double cuts, uint32_t first, uint32_t end);

/* Makes the roots up to `root` and the tensors after `tensor` right, but for drift. */
undula_status ud_chain_reach(ud_chain *chain, uint32_t root, uint32_t tensor);
/* The same without drift, and with norm 1. */
undula_status ud_chain_settle(ud_chain *chain, uint32_t root, uint32_t tensor);
/* After a change to one tensor alone of a chain that was settled there. `square` may be NULL. */
undula_status ud_chain_normalise(ud_chain *chain, uint32_t at, double *square);

/* ---- update.c ---- */

/* On a chain that has been made right around it, and with no change to its form. */
undula_status ud_update_apply(ud_hand *hand, ud_bead *sites, const ud_update *update,
                              const ud_trains *trains, ud_cut cut, ud_loss *loss);

/* The most that an update may take. */
typedef struct ud_update_cost {
    double seconds;         /* modelled, on one core */
    double growth, scratch; /* in entries */
} ud_update_cost;

ud_update_cost ud_update_cost_of(const ud_chain *chain, const ud_update *update,
                                 const ud_trains *trains);

/* ---- labour.c ---- */

/* Runs tasks, on threads if their modelled seconds on one core are worth it, and spends the effort
 * that their hands took. */
typedef undula_status (*ud_hand_fn)(ud_hand *hand, size_t index, void *context);
undula_status ud_chain_share(ud_chain *chain, size_t count, double seconds, ud_hand_fn task,
                             void *context);
/* Spends what a hand has taken, and lets the job be cancelled. */
undula_status ud_hand_account(const ud_chain *chain, ud_hand *hand);
/* The same for the calling thread's, when work has been done with it alone. */
undula_status ud_chain_account(ud_chain *chain);
/* For this many entries beside those of the tensors. */
undula_status ud_chain_reserve(ud_chain *chain, double entries);

#endif
