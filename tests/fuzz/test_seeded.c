/* Each harness on its seeds, on each input that once found a fault, and on seeded mutations. The
 * input that fails is left in the working folder as fuzz-NAME. */
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "fuzz/harnesses/harness.h"

enum { MUTATIONS = 300, MOST_SEEDS = 32, MOST_HARNESSES = 32, LONGEST_PIECE = 12 };
#define SECONDS_FOR_A_MUTATION 0.02

static ud_text seeds[MOST_SEEDS];
static size_t seed_count;
static char working_folder[PATH_MAX];
static uint64_t draws;

void fuzz_keep_seed(ud_text *seed)
{
    assert_true(seed_count < MOST_SEEDS);
    seeds[seed_count++] = *seed;
}

static size_t draw_below(size_t limit)
{
    return (size_t)(ud_random_uniform(1, 0, draws++) * (double)limit);
}

/* Cuts the input short, drops a piece or a byte, replaces a piece, or flips a bit. */
static ud_text mutate(const ud_text *input)
{
    const ud_text *other = &seeds[draw_below(seed_count)];
    const size_t at = draw_below(input->length), from = draw_below(other->length);
    const size_t lost = 1 + draw_below(LONGEST_PIECE), gained = 1 + draw_below(LONGEST_PIECE);
    size_t rest = UD_MIN(at + lost, input->length);
    const char flipped = (char)(input->data[at] ^ 1 << draw_below(CHAR_BIT));
    ud_text mutant = fuzz_copy(input->data, at);
    switch (draw_below(8)) {
    case 0: rest = input->length; break;
    case 1: break;
    case 2: rest = at + 1; break;
    case 3:
        ud_text_append(&mutant, other->data + from, UD_MIN(gained, other->length - from));
        break;
    case 4:
        for (size_t i = at; i < rest; i++) ud_text_append(&mutant, "\xff", 1);
        break;
    default: ud_text_append(&mutant, &flipped, 1), rest = at + 1;
    }
    ud_text_append(&mutant, input->data + rest, input->length - rest);
    return mutant;
}

/* The harness's copy has no room to spare, so that reading past its end is caught. */
static undula_status try_input(const fuzz_harness *harness, const ud_text *input, double seconds)
{
    char path[2 * PATH_MAX];
    ud_format(path, sizeof path, "%s/fuzz-%s", working_folder, harness->name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(input->data, 1, input->length, file);
    fclose(file);

    char *copy = ud_alloc(input->length, 1);
    assert_non_null(copy);
    memcpy(copy, input->data, input->length);
    fuzz_allow_seconds(seconds);
    const undula_status status = harness->run(copy, input->length);
    ud_free(copy);
    remove(path);
    return status;
}

static void read_inputs(const fuzz_harness *harness)
{
    char pattern[PATH_MAX];
    ud_format(pattern, sizeof pattern, "%s/%s/*", FUZZ_INPUTS, harness->name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ud_text input;
        assert_ok(ud_input_read(found.gl_pathv[i], SIZE_MAX / 2, &input));
        if (strncmp(strrchr(found.gl_pathv[i], '/'), "/fault-", strlen("/fault-")) != 0) {
            fuzz_keep_seed(&input);
            continue;
        }
        try_input(harness, &input, 1);
        ud_text_free(&input);
    }
    globfree(&found);
}

/* These two read the caller's own bytes, which no NUL ends. */
static void cut_seeds_anywhere(const fuzz_harness *harness)
{
    for (size_t i = 0; i < seed_count; i++)
        for (ud_text cut = seeds[i]; cut.length--;)
            try_input(harness, &cut, SECONDS_FOR_A_MUTATION);
}

static void survives_its_inputs(void **state)
{
    const fuzz_harness *harness = *state;
    seed_count = draws = 0;
    fuzz_allow_seconds(INFINITY);
    if (harness->sow) harness->sow();
    read_inputs(harness);
    assert_true(seed_count);
    for (size_t i = 0; i < seed_count; i++)
        if (try_input(harness, &seeds[i], INFINITY))
            fail_test("seed %zu is refused: %s", i, undula_last_error());

    if (harness == &fuzz_openqasm || harness == &fuzz_stim) cut_seeds_anywhere(harness);
    size_t accepted = 0;
    for (size_t i = 0; i < MUTATIONS; i++) {
        ud_text mutant = mutate(&seeds[draw_below(seed_count)]);
        accepted += !try_input(harness, &mutant, SECONDS_FOR_A_MUTATION);
        ud_text_free(&mutant);
    }
    /* None would get past a checksum that the harness had not made right. */
    assert_in_range(accepted, 1, MUTATIONS - 1);
    for (size_t i = 0; i < seed_count; i++) ud_text_free(&seeds[i]);
}

int main(void)
{
    struct CMUnitTest tests[MOST_HARNESSES];
    size_t count = 0;
    for (const fuzz_harness *harness; (harness = fuzz_harness_at(count)); count++)
        tests[count] = (struct CMUnitTest){harness->name, survives_its_inputs,
                                           .initial_state = (void *)harness};
    if (!getcwd(working_folder, sizeof working_folder)) return 1;
    fuzz_start();
    return _cmocka_run_group_tests("fuzz", tests, count, NULL, NULL);
}
