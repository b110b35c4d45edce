/* The transport over MPI 3, on a communicator of its own, so that a program's messages and the
 * library's never meet. */
#include "runtime/ranks/transport.h"

#include <mpi.h>
#include <string.h>

#include "drivers/host.h"

_Static_assert(sizeof(MPI_Request) <= sizeof(ud_request), "a request must hold MPI's");

const ud_driver_host *ud_host;
static MPI_Comm world;
static int own_rank;
static bool is_ours;
static void (*farewell)(void);

static undula_status checked(int code)
{
    if (code == MPI_SUCCESS) return UNDULA_OK;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, reason, &length);
    return ud_driver_fail(UNDULA_EFAILED, "MPI failed, as it does when a rank is lost: %s", reason);
}

static MPI_Request *handle_of(ud_request *request)
{
    return (MPI_Request *)(void *)request;
}

static bool is_started(void)
{
    int has_started;
    return MPI_Initialized(&has_started) == MPI_SUCCESS && has_started;
}

/* Open MPI before 3.0 has plug-ins that look for its symbols among the global ones. */
static void publish_library(void)
{
    int (*function)(int *) = MPI_Initialized;
    void *address;
    memcpy(&address, &function, sizeof address);
    Dl_info about;
    if (dladdr(address, &about)) dlopen(about.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_finalize(MPI_Comm self, int key, void *value, void *context)
{
    (void)self, (void)key, (void)value, (void)context;
    farewell();
    return MPI_SUCCESS;
}

static undula_status start(void (*at_end)(void), int *rank, int *count)
{
    int has_ended, level, key;
    UD_TRY(checked(MPI_Finalized(&has_ended)));
    if (has_ended) return ud_driver_fail(UNDULA_EBACKEND, "this program has ended MPI already");
    is_ours = !is_started();
    if (is_ours) publish_library();
    UD_TRY(checked(is_ours ? MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level)
                           : MPI_Query_thread(&level)));
    if (level < MPI_THREAD_SERIALIZED)
        return ud_driver_fail(UNDULA_EBACKEND, "MPI was started without support for threads; give "
                                               "MPI_Init_thread MPI_THREAD_SERIALIZED or more");
    UD_TRY(checked(MPI_Comm_dup(MPI_COMM_WORLD, &world)));
    UD_TRY(checked(MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN)));
    UD_TRY(checked(MPI_Comm_rank(world, &own_rank)));
    UD_TRY(checked(MPI_Comm_size(world, count)));
    *rank = own_rank;
    farewell = at_end;
    UD_TRY(checked(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL)));
    return checked(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
}

static void stop(void)
{
    int has_ended;
    if (is_ours && MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended) MPI_Finalize();
}

static undula_status send(int to, int tag, const void *data, int bytes, ud_request *request)
{
    return checked(MPI_Isend(data, bytes, MPI_BYTE, to, tag, world, handle_of(request)));
}

static undula_status receive(int from, int tag, void *data, int bytes, ud_request *request)
{
    return checked(MPI_Irecv(data, bytes, MPI_BYTE, from, tag, world, handle_of(request)));
}

static undula_status probe(int from, ud_envelope *envelope)
{
    int has_come;
    MPI_Status about;
    *envelope = (ud_envelope){.from = -1};
    UD_TRY(checked(
        MPI_Iprobe(from < 0 ? MPI_ANY_SOURCE : from, MPI_ANY_TAG, world, &has_come, &about)));
    if (!has_come) return UNDULA_OK;
    *envelope = (ud_envelope){about.MPI_SOURCE, about.MPI_TAG, 0};
    return checked(MPI_Get_count(&about, MPI_BYTE, &envelope->bytes));
}

static undula_status largest(uint64_t *words, int count, ud_request *request)
{
    return checked(MPI_Iallreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_MAX, world,
                                  handle_of(request)));
}

static undula_status sum(double *values, int count, ud_request *request)
{
    return checked(MPI_Ireduce(own_rank ? values : MPI_IN_PLACE, own_rank ? NULL : values, count,
                               MPI_DOUBLE, MPI_SUM, 0, world, handle_of(request)));
}

static undula_status broadcast(int from, void *data, int bytes, ud_request *request)
{
    return checked(MPI_Ibcast(data, bytes, MPI_BYTE, from, world, handle_of(request)));
}

static undula_status gather(void *all, int part_bytes, ud_request *request)
{
    return checked(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, part_bytes, MPI_BYTE, world,
                                  handle_of(request)));
}

static undula_status test(ud_request *request, bool *is_done)
{
    int has_finished = 0;
    undula_status status = checked(MPI_Test(handle_of(request), &has_finished, MPI_STATUS_IGNORE));
    *is_done = has_finished;
    return status;
}

UNDULA_API ud_transport_entry_fn undula_transport_entry;

const ud_transport *undula_transport_entry(const ud_driver_host *host)
{
    static const ud_transport transport = {UD_TRANSPORT_VERSION,
                                           is_started,
                                           start,
                                           stop,
                                           send,
                                           receive,
                                           probe,
                                           largest,
                                           sum,
                                           broadcast,
                                           gather,
                                           test};
    if (host->version != UD_DRIVER_VERSION) return NULL;
    ud_host = host;
    return &transport;
}
