#include "wave/run/run.h"

undula_status ud_wave_relax(ud_wave_run *run)
{
    (void)run;
    return ud_fail(UNDULA_EUNSUPPORTED, "ground states are not built");
}
