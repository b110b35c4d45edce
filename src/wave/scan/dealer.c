#include "wave/scan/dealer.h"

#define SECONDS_TO_LISTEN 0.1

static undula_status stop_all(const ud_wave_scan *scan, ud_text *letter)
{
    for (int rank = 1; rank < scan->ranks.count; rank++) {
        letter->length = 0;
        UD_TRY(ud_wave_letter_close(letter, (ud_wave_cover){.subject = UD_WAVE_STOP}));
        UD_TRY(ud_post_send(scan->post, rank, letter));
    }
    return UNDULA_OK;
}

/* Ranks that are stopped may still hand in what they have. */
static undula_status serve(const ud_wave_scan *scan, ud_text *letter)
{
    ud_wave_ledger *ledger = scan->ledger;
    bool has_stopped_all = false;
    for (int from = UD_NO_LETTER; from != UD_ALL_CLOSED;) {
        if (ledger->is_stopping && !has_stopped_all) {
            has_stopped_all = true;
            UD_TRY(stop_all(scan, letter));
        }
        UD_TRY(ud_post_fetch(scan->post, SECONDS_TO_LISTEN, &from, letter));
        if (from < 0) continue;
        if (ud_wave_letter_cover(letter).subject == UD_WAVE_STOP) {
            ledger->is_stopping = true;
            continue;
        }
        ud_wave_ledger_answer(ledger, letter);
        UD_TRY(ud_post_send(scan->post, from, letter));
    }
    return UNDULA_OK;
}

static void *deal(void *subject)
{
    ud_wave_dealer *dealer = subject;
    ud_text letter = {0};
    undula_status status = serve(dealer->scan, &letter);
    ud_failure_note(&dealer->failure, status);
    ud_text_free(&letter);
    if (status) dealer->scan->ledger->is_stopping = true;
    dealer->is_over = true;
    return NULL;
}

undula_status ud_wave_dealer_start(ud_wave_dealer *dealer, ud_wave_scan *scan)
{
    *dealer = (ud_wave_dealer){.scan = scan};
    if (ud_thread_start(&dealer->thread, UD_WORKER_STACK_BYTES, deal, dealer)) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "rank 0 cannot start the thread that deals out a scan; raise its "
                                  "limit on processes or memory");
}

undula_status ud_wave_dealer_end(ud_wave_dealer *dealer)
{
    pthread_join(dealer->thread, NULL);
    return ud_failure_raise(&dealer->failure);
}
