/* What is written about a circuit: OpenQASM, Stim's format, noise models and Pauli sums. */
#include "circuit/packing.h"
#include "fuzz/harnesses/jobs.h"

/* Whatever can be read can be pickled. */
static void check_parcel(const undula_circuit *circuit)
{
    char *bytes;
    size_t length;
    undula_circuit *copy;
    assert_ok(ud_circuit_pack(circuit, &bytes, &length));
    assert_ok(ud_circuit_unpack(bytes, length, &copy));
    undula_circuit_destroy(copy);
    ud_free(bytes);
}

static undula_status run_program(const char *name, const char *bytes, size_t length)
{
    undula_options *options = fuzz_options_for(undula_circuit_options_create);
    fuzz_set(options, "memory_limit=1MiB");
    undula_circuit *circuit;
    const undula_status status =
        fuzz_judge(undula_circuit_parse(bytes, length, name, options, &circuit));
    undula_options_destroy(options);
    assert_true(!circuit != !status);
    if (status == UNDULA_EINVAL && !strstr(undula_last_error(), name) &&
        !strstr(undula_last_error(), ", line "))
        fail_test("this names no place: %s", undula_last_error());
    if (status) return status;
    check_parcel(circuit);
    fuzz_ask_somehow(circuit, NULL, length);
    undula_circuit_destroy(circuit);
    return UNDULA_OK;
}

/* Whether some line has a slash between quotes, by which an include could leave the folder. */
static bool may_name_a_folder(const char *bytes, size_t length)
{
    bool has_quote = false, has_slash = false;
    for (size_t i = 0; i < length; i++) {
        const bool is_quote = bytes[i] == '"' || bytes[i] == '\'' || bytes[i] == '`';
        if (is_quote && has_slash) return true;
        has_quote = bytes[i] != '\n' && (has_quote || is_quote);
        has_slash = has_quote && (has_slash || bytes[i] == '/');
    }
    return false;
}

static bool may_read_elsewhere(const char *bytes, size_t length)
{
    return memmem(bytes, length, "include", strlen("include")) && may_name_a_folder(bytes, length);
}

/* What follows a form feed is the file more.inc. */
static undula_status run_openqasm(const char *bytes, size_t length)
{
    if (may_read_elsewhere(bytes, length)) return UNDULA_EINVAL;
    const char *feed = memchr(bytes, '\f', length);
    if (!feed) return run_program("fuzz.qasm", bytes, length);
    test_file("more.inc", feed + 1, (size_t)(bytes + length - feed - 1));
    const undula_status status = run_program("fuzz.qasm", bytes, (size_t)(feed - bytes));
    remove("more.inc");
    return status;
}

const fuzz_harness fuzz_openqasm = {"openqasm", run_openqasm, NULL};

/* Without an extension, the text decides the format. */
static undula_status run_stim(const char *bytes, size_t length)
{
    if (may_read_elsewhere(bytes, length)) return UNDULA_EINVAL;
    return run_program(length % 8 ? "fuzz.stim" : "fuzz", bytes, length);
}

const fuzz_harness fuzz_stim = {"stim", run_stim, NULL};

static undula_status run_noise(const char *bytes, size_t length)
{
    undula_circuit *circuit = fuzz_circuit_of(
        "OPENQASM 3; qubit[3] q; bit[3] c; gate pair a, b { h a; cx a, b; } pair q[0], q[1];"
        "x q[2]; delay[40dt] q[0]; delay[2us] q[1]; rz(0.3) q[1]; cx q[1], q[2];"
        "ccx q[0], q[1], q[2]; reset q[0]; h q[0]; c = measure q;");
    const char *path = test_file("noise.json", bytes, length);
    /* The second way is to analyse, which any sound model allows. */
    const undula_status status = fuzz_ask_somehow(circuit, path, 1);
    if (!status) fuzz_ask_somehow(circuit, path, length);

    /* The same text as one error, or a list of them. */
    char *error = fuzz_copy(bytes, length).data;
    const bool is_error =
        !fuzz_judge(undula_circuit_add_error(circuit, error, (uint32_t[]){2, 0}, 2));
    if (is_error) fuzz_ask_somehow(circuit, NULL, length);
    ud_free(error);
    undula_circuit_destroy(circuit);
    return is_error ? UNDULA_OK : status;
}

const fuzz_harness fuzz_noise = {"noise", run_noise, NULL};

static undula_status run_pauli_sum(const char *bytes, size_t length)
{
    static const char *const methods[] = {"", "method=pauli_propagation", "method=stabilizer",
                                          "method=mps", "method=sparse"};
    char *text = fuzz_copy(bytes, length).data;
    undula_observable *sum;
    const undula_status status = fuzz_judge(undula_observable_parse(text, &sum));
    ud_free(text);
    if (status) return status;
    undula_circuit *circuit = fuzz_circuit_of("H 0\nCX 0 1\nS 2");
    undula_options *options = fuzz_options_for(undula_circuit_options_create);
    fuzz_set(options, FUZZ_PICK(methods, length));
    undula_circuit_result *result;
    fuzz_check_answer(
        undula_circuit_expectation(circuit, &(const undula_observable *){sum}, 1, options, &result),
        &result);
    undula_options_destroy(options);
    undula_circuit_destroy(circuit);
    undula_observable_destroy(sum);
    return UNDULA_OK;
}

const fuzz_harness fuzz_pauli_sum = {"pauli_sum", run_pauli_sum, NULL};
