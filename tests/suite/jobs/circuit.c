#include "circuit/packing.h"
#include "suite/jobs/job.h"

/* ---- Building ---- */

#define QUBITS(...) (const uint32_t[]){__VA_ARGS__}, UD_COUNT(((const uint32_t[]){__VA_ARGS__}))

static void add_unitaries(job_run *run, undula_circuit *c)
{
    const undula_array *state = job_input_array("state.npy");
    const undula_array *matrix = job_input_array("unitary.npy");
    double signs[] = {1, -1, -1, -1};
    const undula_array swap = {
        (float[16]){[0] = 1, [6] = 1, [9] = 1, [15] = 1}, UNDULA_FLOAT32, 2, {4, 4}};
    const undula_array diagonal = {signs, UNDULA_FLOAT64, 1, {4}};
    STEP(run, undula_circuit_add_gates(c, "h cx rz", QUBITS(0, 0, 1, 2), (double[]){0.3}, 1));
    STEP(run, undula_circuit_add_unitary(c, matrix, QUBITS(0, 2, 1)));
    STEP(run, undula_circuit_add_unitary(c, &diagonal, QUBITS(1, 2)));
    STEP(run, undula_circuit_add_unitary(c, &swap, QUBITS(1, 0)));
    STEP(run, undula_circuit_add_preparation(c, state, QUBITS(2, 0)));
    STEP(run, undula_circuit_add_qft(c, QUBITS(0, 1, 2)));
    STEP(run, undula_circuit_add_phase_oracle(c, (uint64_t[]){5, 2}, 2, QUBITS(0, 1, 2)));
    STEP(run, undula_circuit_add_phase_oracle(c, (uint64_t[]){1}, 1, QUBITS(2, 0)));
    STEP(run, undula_circuit_add_diffusion(c, QUBITS(0, 1, 2)));
    STEP(run, undula_circuit_add_pauli_rotation(c, "XYZ", "0.4", QUBITS(0, 1, 2)));
}

static void build_unitary(job_run *run, undula_circuit *c)
{
    STEP(run, undula_circuit_add_input(c, "theta"));
    STEP(run, undula_circuit_add_formula_gates(c, "ry", QUBITS(3), (const char *[]){"2*theta"}, 1));
    STEP(run, undula_circuit_add_pauli_rotation(c, "XZ", "sin(theta)", QUBITS(3, 1)));
    STEP(run, undula_circuit_begin_control(c, (uint32_t[]){3}, (uint8_t[]){0}, 1));
    STEP(run, undula_circuit_begin_power(c, -1));
    add_unitaries(run, c);
    for (int i = 0; i < 2; i++) STEP(run, undula_circuit_end(c));
    for (int i = 0; i < 2; i++) {
        STEP(run, undula_circuit_begin_power(c, i ? 0.5 : 2));
        STEP(run, undula_circuit_add_gates(c, "h cx", QUBITS(0, 0, 1), NULL, 0));
        STEP(run, undula_circuit_end(c));
    }
    STEP(run, undula_circuit_begin_gate(c, "mine", QUBITS(0, 1, 2)));
    add_unitaries(run, c);
    STEP(run, undula_circuit_end(c));
}

static void build_flow(job_run *run, undula_circuit *c)
{
    STEP(run, undula_circuit_set_initial_state(c, job_input_array("state.npy")));
    STEP(run, undula_circuit_add_register(c, "c", 2));
    STEP(run, undula_circuit_add_variable(c, "turns", 2));
    STEP(run, undula_circuit_add_error(c, "{\"type\": \"amplitude_damping\", \"gamma\": 0.2}",
                                       QUBITS(1)));
    STEP(run, undula_circuit_begin_while(c, "turns < 2"));
    STEP(run, undula_circuit_add_assignment(c, "turns", "turns + 1"));
    STEP(run, undula_circuit_add_measurements(c, (uint32_t[]){0, 1}, (uint32_t[]){0, 1}, 2));
    STEP(run, undula_circuit_begin_if(c, "c == 1"));
    STEP(run, undula_circuit_add_exit(c, 2));
    STEP(run, undula_circuit_end(c));
    STEP(run, undula_circuit_begin_else(c));
    STEP(run, undula_circuit_add_resets(c, QUBITS(1)));
    STEP(run, undula_circuit_begin_noiseless(c));
    STEP(run, undula_circuit_add_gates(c, "h", QUBITS(0), NULL, 0));
    for (int i = 0; i < 3; i++) STEP(run, undula_circuit_end(c));
    STEP(run, undula_circuit_begin_block(c));
    STEP(run, undula_circuit_add_gates(c, "x", QUBITS(0), NULL, 0));
    STEP(run, undula_circuit_cancel(c));
}

static void load(job_run *run)
{
    const char *input = run->job->input;
    job_make_options(run, undula_circuit_options_create);
    if (strchr(input, '.')) {
        STEP(run, undula_circuit_read(input, run->options, &run->circuits[0]));
        return;
    }
    STEP(run, undula_circuit_create(4, &run->circuits[0]));
    (strcmp(input, "built flow") == 0 ? build_flow : build_unitary)(run, run->circuits[0]);
}

static void keep_circuit(job_run *run, const undula_circuit *circuit)
{
    const undula_circuit_operation_info *operation;
    for (size_t i = 0; (operation = undula_circuit_operation(circuit, i)); i++) {
        job_keep_text(run, "%s", operation->name);
        for (size_t k = 0; k < operation->qubit_count; k++) KEEP(run, operation->qubits[k]);
        job_keep(run, operation->angles, operation->angle_count);
    }
}

/* ---- Questions ---- */

static void keep_analysis(job_run *run, const undula_circuit_analysis *analysis)
{
    const undula_circuit_traits *traits = analysis->traits;
    job_keep_text(run, "%s; %s; %s", analysis->reason, traits->connectivity, traits->symmetries);
    KEEP(run, (double)traits->depth, (double)traits->entanglement_bound, (double)traits->parts,
         (double)traits->non_clifford, (double)traits->coupled_pairs);
    for (size_t i = 0; i < analysis->estimate_count; i++) {
        job_keep_text(run, "%s", analysis->estimates[i]->method);
        job_keep_prose(&run->answer->text, analysis->estimates[i]->note);
    }
}

static void keep_result(job_run *run)
{
    const undula_circuit_result *result = run->result;
    size_t shots = (size_t)result->shots;
    job_keep_report(run, result->report);
    job_keep_text(run, "%s", result->method ? result->method : "no method");
    for (size_t i = 0; i < result->outcome_count; i++) {
        job_keep_text(run, "%s", result->keys + i * result->key_stride);
        KEEP(run, result->counts ? (double)result->counts[i] : result->probabilities[i]);
    }
    for (size_t i = 0; result->memory && i < shots; i++) KEEP(run, (double)result->memory[i]);
    for (size_t i = 0; result->detectors && i < shots * ((result->detector_count + 7) / 8); i++)
        KEEP(run, result->detectors[i]);
    for (size_t i = 0; result->logicals && i < shots * ((result->logical_count + 7) / 8); i++)
        KEEP(run, result->logicals[i]);
    job_keep_array(run, &result->amplitudes);
    job_keep_array(run, &result->density_matrix);
    job_keep_array(run, &result->values);
    job_keep_array(run, &result->standard_errors);
    job_keep_array(run, &result->gradient);
    KEEP(run, result->error_bound);
    if (result->analysis) keep_analysis(run, result->analysis);
    undula_circuit_result_destroy(run->result);
    run->result = NULL;
}

typedef undula_status (*question)(const undula_circuit *circuit, const undula_options *options,
                                  undula_circuit_result **out);

static void ask(job_run *run, question asked, const undula_circuit *circuit)
{
    STEP(run, asked(circuit, run->options, &run->result));
    keep_result(run);
}

static void outcomes(job_run *run)
{
    load(run);
    ask(run, undula_circuit_simulate, run->circuits[0]);
}

static void detectors(job_run *run)
{
    load(run);
    ask(run, undula_circuit_sample_detectors, run->circuits[0]);
}

static void state(job_run *run)
{
    load(run);
    ask(run, undula_circuit_statevector, run->circuits[0]);
}

static void density(job_run *run)
{
    load(run);
    ask(run, undula_circuit_density_matrix, run->circuits[0]);
}

static void amplitudes(job_run *run)
{
    load(run);
    char states[2][128] = {""};
    for (int64_t i = 0; i < undula_circuit_qubits(run->circuits[0]); i++) {
        states[0][i] = '0';
        states[1][i] = i % 2 ? '0' : '1';
    }
    STEP(run, undula_circuit_amplitudes(run->circuits[0], (const char *[]){states[0], states[1]}, 2,
                                        run->options, &run->result));
    keep_result(run);
}

static void values(job_run *run)
{
    undula_observable **sums = run->observables;
    load(run);
    STEP(run, undula_observable_parse("0.5 Z0 Z1 - 2*X0 X2 + Y1 Z3 + 3", &sums[0]));
    STEP(run, undula_observable_create(&sums[1]));
    STEP(run, undula_observable_add(sums[1], "Z3", 2));
    STEP(run, undula_observable_add_terms(sums[1], "X2 X1\0Z0 Z1", (double[]){1, -1}, 2));
    for (int i = 0; i < 2; i++) { /* the second time, the circuit has its plan */
        STEP(run, undula_circuit_expectation(run->circuits[0], (const undula_observable **)sums, 2,
                                             run->options, &run->result));
        keep_result(run);
    }
}

/* What it says depends on how far an earlier try came. */
static void resume(job_run *run)
{
    load(run);
    undula_options_on_notice(run->options, NULL, NULL);
    for (int i = 0; i < 2; i++) ask(run, undula_circuit_simulate, run->circuits[0]);
}

static void pack(job_run *run)
{
    size_t length;
    load(run);
    STEP(run, ud_circuit_pack(run->circuits[0], &run->parcel, &length));
    STEP(run, ud_circuit_unpack(run->parcel, length, &run->circuits[1]));
    keep_circuit(run, run->circuits[1]);
    ask(run, undula_circuit_simulate, run->circuits[1]);
}

static void append(job_run *run)
{
    load(run);
    uint32_t qubits[16], count = (uint32_t)undula_circuit_qubits(run->circuits[0]);
    for (uint32_t i = 0; i < count; i++) qubits[i] = i;
    STEP(run, undula_circuit_create(count, &run->circuits[1]));
    STEP(run, undula_circuit_append(run->circuits[1], run->circuits[0],
                                    strchr(run->job->input, '.') ? qubits : NULL, count));
    keep_circuit(run, run->circuits[1]);
    ask(run, undula_circuit_simulate, run->circuits[1]);
}

#define SHOTS "seed=1 shots=40 "
#define EXACT "probabilities=true "
#define WIDE "near_clifford|stabilizer_mps|mps|sparse"
#define ALL "auto|statevector|density_matrix|" WIDE
#define ENGINES "backend=|reference"

static const job jobs[] = {
    {pack, "version2.qasm", SHOTS},
    {pack, "version3.qasm", SHOTS "inputs=0.3"},
    {pack, "code.stim", SHOTS},
    {pack, "built flow", SHOTS},
    {pack, "built gates", SHOTS "inputs=0.3"},
    {append, "version3.qasm", SHOTS "inputs=0.3"},
    {append, "code.stim", SHOTS},
    {append, "built flow", SHOTS},
    {append, "built gates", SHOTS "inputs=0.3"},
    {outcomes, "star.csv", "", .is_refused = true},
    {outcomes, "mixer.qasm", "method=stabilizer", .is_refused = true},
    {outcomes, "wide.qasm", "memory_limit=100", .is_refused = true},

    {outcomes, "mixer.qasm", SHOTS "memory=true method=distributed|" ALL},
    {outcomes, "mixer.qasm", EXACT "max_outcomes=5 method=distributed|" ALL},
    {outcomes, "mixer.qasm",
     SHOTS "noise=noise.json|aer.json method=auto|trajectories|density_matrix|" WIDE},
    {outcomes, "mixer.qasm", EXACT "noise=noise.json fusion=true|false " ENGINES},
    {outcomes, "built gates", SHOTS "inputs=0.3 method=distributed|" ALL},
    {outcomes, "built flow", SHOTS "method=auto|trajectories|density_matrix|" WIDE},
    {outcomes, "teleport.qasm", SHOTS "memory=true threads=1|2 method=stabilizer|" ALL},
    {outcomes, "teleport.qasm", EXACT "method=stabilizer|" ALL},
    {outcomes, "bell.qasm", EXACT "method=stabilizer noise=|pauli.json"},
    {outcomes, "bell.qasm", SHOTS "method=stabilizer|near_clifford noise=|pauli.json " ENGINES},
    {outcomes, "code.stim", SHOTS "method=stabilizer|near_clifford|trajectories"},
    {outcomes, "early.qasm", SHOTS "method=statevector threads=1|2"},
    {outcomes, "early.qasm", "seed=1 shots=300 noise=pauli.json method=trajectories threads=2",
     .is_slow = true},
    {outcomes, "merging.qasm", EXACT "method=statevector"},
    {outcomes, "deep.qasm", EXACT "max_outcomes=4 noise=noise.json method=density_matrix",
     .is_slow = true},
    {outcomes, "large.qasm", SHOTS "method=statevector|near_clifford threads=2", .is_slow = true},
    {outcomes, "long.qasm", SHOTS},
    {outcomes, "built gates", SHOTS "inputs=0.3 backend=reference"},
    {outcomes, "wide.qasm", SHOTS "describe=true noise=|pauli.json"},
    {outcomes, "wide.qasm", SHOTS "method=mps|stabilizer_mps max_bond=2 threads=2"},
    {outcomes, "parts.qasm", SHOTS "memory=true noise=|pauli.json"},
    {outcomes, "parts.qasm", EXACT "max_outcomes=20"},
    {outcomes, "deep.qasm", SHOTS "method=statevector|" WIDE " threads=2"},
    {outcomes, "deep.qasm", SHOTS "method=statevector tile_qubits=6 precision=single"},
    {outcomes, "deep.qasm", SHOTS "method=sparse max_terms=30"},
    {outcomes, "deep.qasm", "analyze=true rank_count=4"},
    {resume, "mixer.qasm",
     SHOTS
     "noise=pauli.json method=trajectories|near_clifford checkpoint=@kept checkpoint_seconds=0"},
    {resume, "code.stim", SHOTS "method=stabilizer checkpoint=@kept shard=1/2 memory=true"},
    {detectors, "code.stim", "seed=1 shots=40|3000 method=stabilizer " ENGINES},
    {detectors, "code.stim", SHOTS "method=near_clifford|trajectories"},
    {detectors, "plain.stim", "seed=1 shots=3000 method=stabilizer"},
    {detectors, "magic.stim", SHOTS "threads=1|2"},

    {state, "built gates", "inputs=0.3 fusion=true|false " ENGINES},
    {state, "mixer.qasm", "method=mps|sparse"},
    {state, "mixer.qasm", "precision=adaptive tolerance=1e-6"},
    {state, "teleport.qasm", "collapse=true seed=1"},
    {amplitudes, "mixer.qasm", "method=statevector|distributed|mps|sparse"},
    {amplitudes, "parts.qasm", ""},
    {amplitudes, "known.qasm", "method=auto|sparse"},
    {state, "bell.qasm", "in_double=1,0,1,0,1,0,1,0,1,0"},
    {density, "built flow", "seed=1 shots=9 method=auto|trajectories"},
    {density, "built gates", "inputs=0.3 noise=pauli.json"},

    {values, "mixer.qasm", "method=distributed|pauli_propagation|" ALL},
    {values, "mixer.qasm", "noise=noise.json method=density_matrix|pauli_propagation " ENGINES},
    {values, "magic.stim", SHOTS "method=trajectories|" WIDE},
    {values, "teleport.qasm", "method=stabilizer|pauli_propagation|" ALL},
    {values, "bell.qasm", "method=stabilizer noise=|pauli.json"},
    {values, "built gates", "inputs=0.3 gradient=true method=auto|density_matrix"},
    {values, "built gates", "inputs=0.3 method=pauli_propagation|" WIDE, .is_slow = true},
    {values, "ansatz.qasm", "inputs=1,2 gradient=true method=pauli_propagation|" WIDE},
    {values, "ansatz.qasm", "inputs=rows.npy gradient=true noise=|noise.json threads=1|2"},
    {values, "deep.qasm", "method=statevector|pauli_propagation|" WIDE " tolerance=|0.1"},
    {values, "deep.qasm", "method=pauli_propagation max_terms=20 threads=2"},
    {values, "wide.qasm", "describe=true fusion=true|false"},
    {values, "known.qasm", "method=auto|mps"},
    {values, "large.qasm", "method=statevector|pauli_propagation threads=2", .is_slow = true},
    {values, "parts.qasm", "fusion=true|false"},
};

const job_list circuit_jobs = {jobs, UD_COUNT(jobs)};
