#include "circuit/shots/remarks.h"

ud_remarks ud_remarks_of(const ud_circuit_task *task)
{
    ud_remarks remarks = {.spent = task->effort->spent};
    for (size_t i = 0; task->precision && i < UD_COUNT(remarks.operations); i++)
        remarks.operations[i] = task->precision->operations[i];
    return remarks;
}

void ud_remarks_restore(const ud_circuit_task *task, const ud_remarks *remarks)
{
    task->effort->spent = remarks->spent;
    for (size_t i = 0; task->precision && i < UD_COUNT(remarks->operations); i++)
        task->precision->operations[i] = remarks->operations[i];
}

static void pass_sum(ud_parcel *parcel, _Atomic uint64_t *sum, uint64_t before)
{
    const uint64_t more = ud_parcel_number(parcel, *sum - before);
    if (parcel->reads) *sum += more;
}

static void pass_peak(ud_parcel *parcel, _Atomic uint64_t *peak)
{
    const uint64_t other = ud_parcel_number(parcel, *peak);
    if (other > *peak) *peak = other;
}

void ud_remarks_pass(ud_parcel *parcel, const ud_circuit_task *task, const ud_remarks *before)
{
    pass_sum(parcel, &task->effort->spent, before->spent);
    pass_peak(parcel, &task->effort->foreseen);
    pass_peak(parcel, &task->effort->peak_bytes);
    ud_precision_rule *rule = task->precision;
    if (!rule) return;
    for (size_t i = 0; i < UD_COUNT(before->operations); i++)
        pass_sum(parcel, &rule->operations[i], before->operations[i]);
    if (ud_parcel_flag(parcel, rule->has_drifted)) rule->has_drifted = true;
}
