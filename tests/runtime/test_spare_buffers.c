/* What a device keeps of the buffers that jobs have finished with, on a driver that only counts. */
#include "support/testing.h"

#include <unistd.h>

#include "runtime/device_state.h"

enum { MEMORY = 64 << 20, MOST_KEPT = MEMORY / 64 };

static size_t allocations, held, free_bytes;

static undula_status allocate(void *context, size_t bytes, void **buffer)
{
    (void)context;
    if (held + bytes > free_bytes) return ud_fail(UNDULA_EUNSUPPORTED, "it is full");
    allocations++;
    held += bytes;
    *buffer = memcpy(malloc(sizeof bytes), &bytes, sizeof bytes);
    return UNDULA_OK;
}

static void release(void *context, void *buffer)
{
    (void)context;
    held -= *(size_t *)buffer;
    free(buffer);
}

static int start(void **state)
{
    static const ud_driver driver = {.allocate = allocate, .release = release};
    static ud_device device;
    device = (ud_device){.driver = &driver,
                         .traits = {.memory_bytes = MEMORY, .max_buffer_bytes = MEMORY},
                         .process = getpid(),
                         .plans = ud_device_plan_pool(),
                         .fused_plans = ud_fused_plan_pool(),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .context = &device};
    allocations = 0;
    free_bytes = MEMORY;
    *state = &device;
    return 0;
}

static int end(void **state)
{
    ud_spares_drop(*state);
    return held != 0;
}

static void use(ud_device *device, size_t bytes)
{
    ud_buffer *buffer;
    assert_ok(ud_buffer_create(device, bytes, &buffer));
    assert_in_range(*(size_t *)buffer->native, bytes, bytes + bytes / 8 + 256);
    ud_buffer_destroy(buffer);
}

static void like_jobs_allocate_once(void **state)
{
    for (size_t job = 0; job < 100; job++) {
        use(*state, 100000 + job);
        use(*state, job);
    }
    assert_int_equal(allocations, 2);
}

static void a_buffer_in_use_is_not_given_out(void **state)
{
    ud_buffer *first, *second;
    use(*state, 1000);
    assert_ok(ud_buffer_create(*state, 1000, &first));
    assert_ok(ud_buffer_create(*state, 1000, &second));
    assert_ptr_not_equal(first->native, second->native);
    ud_buffer_destroy(first);
    ud_buffer_destroy(second);
}

static void little_is_kept(void **state)
{
    for (size_t bytes = 1; bytes <= MEMORY; bytes += 1 + bytes / 20) {
        use(*state, bytes);
        assert_in_range(held, 0, MOST_KEPT);
    }
}

static void spares_give_way_on_a_card_that_others_have_filled(void **state)
{
    free_bytes = (size_t)2 * MOST_KEPT;
    use(*state, MOST_KEPT);
    assert_int_equal(held, MOST_KEPT);
    use(*state, free_bytes);
}

static void none_of_the_hosts_memory_is_kept(void **state)
{
    ((ud_device *)*state)->traits.shares_memory = true;
    use(*state, 0);
    use(*state, 1000);
    assert_int_equal(held, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(like_jobs_allocate_once, start, end),
        cmocka_unit_test_setup_teardown(a_buffer_in_use_is_not_given_out, start, end),
        cmocka_unit_test_setup_teardown(little_is_kept, start, end),
        cmocka_unit_test_setup_teardown(spares_give_way_on_a_card_that_others_have_filled, start,
                                        end),
        cmocka_unit_test_setup_teardown(none_of_the_hosts_memory_is_kept, start, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
