/* The files that the jobs read. */
#include <complex.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/array.h"
#include "base/random.h"
#include "suite/jobs/job.h"

static void write_and_free(const char *name, ud_text *text)
{
    test_file(name, text->data, text->length);
    ud_text_free(text);
}

static void write_packed(const char *name, const ud_text *text)
{
    gzFile file = gzopen(name, "wb");
    assert_int_equal(gzwrite(file, text->data, (unsigned)text->length), text->length);
    assert_int_equal(gzclose(file), Z_OK);
}

/* ---- Arrays ---- */

static double complex beam(size_t i, double x, double y)
{
    return cexp(-8 * (x * x + y * y) + 0.001 * I * (double)i);
}

static double complex bowl(size_t i, double x, double y)
{
    return (void)i, 1e-5 * (x * x + y * y);
}

static double complex trap(size_t i, double x, double y)
{
    return 1e8 * bowl(i, x, y);
}

static double complex ramp(size_t i, double x, double y)
{
    return (void)x, (void)y, 1 + (double)i + 0.4 * sin((double)(i * i));
}

static double complex unit(size_t i, double x, double y)
{
    return (void)x, (void)y, cexp(I * (double)(i * i)) / 2;
}

static double complex fourier(size_t i, double x, double y)
{
    size_t row = i / 8;
    return (void)x, (void)y, cexp(I * M_PI_4 * (double)(row * (i % 8))) / sqrt(8);
}

static struct {
    const char *name;
    double complex (*value)(size_t index, double x, double y);
    undula_array array;
} arrays[] = {
    {"beam.npy", beam, {NULL, UNDULA_COMPLEX128, 2, {16, 16}}},
    {"pair.npy", beam, {NULL, UNDULA_COMPLEX128, 3, {2, 16, 16}}},
    {"odd.npy", beam, {NULL, UNDULA_COMPLEX128, 2, {15, 19}}},
    {"large.npy", beam, {NULL, UNDULA_COMPLEX128, 2, {128, 128}}},
    {"line.npy", beam, {NULL, UNDULA_COMPLEX128, 1, {1024}}},
    {"prime.npy", beam, {NULL, UNDULA_COMPLEX128, 2, {19, 131}}},
    {"two.npy", bowl, {NULL, UNDULA_FLOAT64, 3, {2, 16, 16}}},
    {"bowl.npy", bowl, {NULL, UNDULA_FLOAT64, 2, {16, 16}}},
    {"trap.npy", trap, {NULL, UNDULA_FLOAT64, 2, {16, 16}}},
    {"scan.npy", ramp, {NULL, UNDULA_FLOAT64, 3, {2, 1, 1}}},
    {"ramp.npy", ramp, {NULL, UNDULA_FLOAT64, 1, {24}}},
    {"rows.npy", ramp, {NULL, UNDULA_FLOAT64, 2, {3, 2}}},
    {"state.npy", unit, {NULL, UNDULA_COMPLEX128, 1, {4}}},
    {"unitary.npy", fourier, {NULL, UNDULA_COMPLEX128, 2, {8, 8}}},
};

const undula_array *job_input_array(const char *name)
{
    for (size_t i = 0; i < UD_COUNT(arrays); i++)
        if (strcmp(name, arrays[i].name) == 0) return &arrays[i].array;
    return NULL;
}

static void write_arrays(void)
{
    for (size_t k = 0; k < UD_COUNT(arrays); k++) {
        undula_array *array = &arrays[k].array;
        size_t count = ud_array_count(array), parts = ud_dtype_is_complex(array->dtype) ? 2 : 1;
        size_t width = (size_t)array->shape[array->rank - 1];
        size_t height = array->rank > 1 ? (size_t)array->shape[array->rank - 2] : 1;
        double *values = array->data = calloc(count * parts, sizeof *values);
        for (size_t i = 0; i < count; i++) {
            double complex value =
                arrays[k].value(i, 2 * (double)(i % width) / (double)width - 1,
                                (double)(i / width % height * 2 + 1) / (double)height - 1);
            memcpy(values + i * parts, &value, parts * sizeof *values);
        }
        assert_ok(undula_array_write(arrays[k].name, array));
    }
    ud_text swapped = {0};
    ud_text_append(&swapped, "\x93NUMPY\1\0\x46\0", 10);
    ud_text_add(&swapped, "%-69s\nabcdefghijkl",
                "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}");
    write_and_free("swapped.npy", &swapped);
}

/* ---- Light curves ---- */

typedef struct point {
    double time, flux;
    char band;
} point;

static point point_at(size_t index, size_t count)
{
    double time = 30 * ((double)index + ud_random_uniform(1, 0, index) / 2) / (double)count;
    double wave = sin(2.3 * time);
    return (point){time,
                   1 + 0.02 * wave - 0.2 * (wave < -0.9) + 0.01 * ud_random_normal(1, 1, index),
                   index % 2 ? 'g' : 'r'};
}

/* A row's format takes the time, the flux and the band. */
static ud_text table(const char *heading, const char *row, size_t count)
{
    ud_text text = {0};
    ud_text_add(&text, "%s", heading);
    for (size_t i = 0; i < count; i++) {
        point p = point_at(i, count);
        ud_text_add(&text, row, p.time, p.flux, p.band);
    }
    return text;
}

static void add_fits_header(ud_text *file, const char *cards)
{
    for (; *cards; cards = strchr(cards, '\n') + 1) {
        int key = (int)strcspn(cards, "="), value = (int)strcspn(cards + key + 1, "\n");
        ud_text_add(file, cards[key + 1] == '\'' ? "%-8.*s= %-70.*s" : "%-8.*s= %20.*s%50s", key,
                    cards, value, cards + key + 1, "");
    }
    ud_text_add(file, "%-*s", (int)(2880 - file->length % 2880), "END");
}

static void write_fits(void)
{
    ud_text file = {0}, rows = table("", "%8.4f%8.4f%c", 60);
    add_fits_header(&file, "SIMPLE=T\nBITPIX=8\nNAXIS=0\nEXTEND=T\nTELESCOP='TESS'\n");
    add_fits_header(&file,
                    "XTENSION='TABLE   '\nBITPIX=8\nNAXIS=2\nNAXIS1=17\nNAXIS2=60\nPCOUNT=0\n"
                    "GCOUNT=1\nTFIELDS=3\nEXTNAME='LIGHTCURVE'\nTIMESYS='TDB'\n"
                    "TTYPE1='TIME'\nTFORM1='F8.4'\nTBCOL1=1\nTUNIT1='d'\n"
                    "TTYPE2='FLUX'\nTFORM2='F8.4'\nTBCOL2=9\n"
                    "TTYPE3='BAND'\nTFORM3='A1'\nTBCOL3=17\n");
    ud_text_add(&file, "%-2880s", rows.data);
    ud_text_free(&rows);
    write_packed("star.fits.gz", &file);
    write_and_free("star.fits", &file);
}

static void write_tables(void)
{
    static const char plain[] = "time,flux,flux_err,band\n40,nan,0.01,g\n41,1,0.01,r\n";
    static const char row[] = "%.4f,%.4f,0.01,%c\n";
    static const struct {
        const char *name, *heading, *row;
        size_t count;
    } tables[] = {
        {"star.csv", plain, row, 80},
        {"dense.csv", "time,flux\n", "%.4f,%.4f\n", 700},
        {"stars/one.csv", plain, row, 30},
        {"stars/two.csv", plain, row, 40},
        {"stars/notes.md", "", "", 1},
        {"star.txt", "A title\n\n", "%.4f %.4f 0.01\n", 30},
        {"units.csv", "time,flux,\"the \"\"band\"\"\"\nd,mJy,\n", "%.4f,%.4f,%c\n", 30},
        {"even.csv", "time,flux\n", "%.0f,%.0f\n", 31},
        {"wild.csv", "time,mag\n40,900\n", "%.4f,%.4f\n", 30},
        {"dates.csv",
         "# date;\"mag (mmag)\";quality\n2020-06-01 23:31:39;1,5;1\n2020-06-02;2,5;0\n", "", 0},
        {"star.ecsv",
         "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: time, unit: h, datatype: float64}\n"
         "# - name: flux\n#   unit: uJy\n#   datatype: float64\ntime flux\n",
         "%.4f %.4f\n", 30},
        {"star.tbl",
         "\\fixlen = T\n|    mjd|    mag|\n| double| double|\n|      d|    mag|\n|   null|   "
         "null|\n",
         "%8.4f%8.4f\n", 30},
    };
    assert_int_equal(mkdir("stars", 0700), 0);
    for (size_t i = 0; i < UD_COUNT(tables); i++) {
        ud_text text = table(tables[i].heading, tables[i].row, tables[i].count);
        if (i == 0) write_packed("star.csv.gz", &text);
        write_and_free(tables[i].name, &text);
    }
    write_fits();
}

/* ---- Circuits ---- */

/* Bricks of CX between turns, within each part. */
static void write_bricks(const char *name, int qubits, int part, int layers, int turned)
{
    ud_text text = {0};
    ud_text_add(&text, "qreg q[%d]; creg c[%d]; h q[0];\n", qubits, qubits);
    for (int layer = 0; layer < layers; layer++) {
        for (int i = layer % turned; i < qubits; i += turned)
            ud_text_add(&text, "u3(0.%d, 1, %d) q[%d];\n", layer + 3, i, i);
        for (int i = layer % 2; i + 1 < qubits; i += 2)
            if ((i + 1) % part) ud_text_add(&text, "cx q[%d], q[%d];\n", i, i + 1);
    }
    ud_text_add(&text, "measure q -> c;\n");
    write_and_free(name, &text);
}

static const char *const texts[][2] = {
    {"bell.qasm", "qreg q[4]; creg c[4]; h q[0]; cx q[0], q[1]; h q[2]; s q[2]; cz q[1], q[2];"
                  "cx q[2], q[3]; measure q -> c;"},
    {"mixer.qasm",
     "qreg q[5]; creg c[5]; h q; t q[0]; cx q[0], q[3]; rx(1) q[1]; ccx q[1], q[2], q[4];"
     "rzz(0.3) q[0], q[4]; swap q[1], q[3]; cp(2) q[2], q[0]; ry(2) q; cx q[3], q[2];"
     "rxx(1) q[1], q[4]; cswap q[0], q[1], q[2]; measure q -> c;"},
    {"teleport.qasm", "qreg q[4]; creg a[1]; creg b[1]; creg c[1]; h q[0]; s q[0]; h q[1];"
                      "cx q[1], q[2]; cx q[0], q[1]; h q[0]; measure q[0] -> a[0];"
                      "measure q[1] -> b[0]; if (b == 1) x q[2]; if (a == 1) z q[2]; reset q[0];"
                      "cx q[2], q[3]; h q[1]; measure q[2] -> c[0];"},
    {"known.qasm",
     "qreg q[5]; creg c[5]; x q[4]; h q[0]; t q[0]; cx q[0], q[1]; ccx q[4], q[1], q[2];"
     "ry(1) q[3]; swap q[1], q[3]; measure q -> c;"},
    {"early.qasm",
     "qreg q[4]; qreg r[4]; qreg s[4]; creg c[4]; creg d[4]; ry(0.3) q; cx q, r; cx r, s;"
     "h s; measure q -> c; reset q; if (c == 1) x r; cx r, q; measure q -> d;"},
    {"merging.qasm",
     "qreg q[4]; creg c[1]; h q; cx q[0], q[1]; reset q[0]; h q[0]; reset q[0]; h q[0];"
     "reset q[0]; reset q[1]; h q[0]; t q[0]; h q[0]; measure q[0] -> c[0];"},
    {"plain.stim", "X_ERROR(0.1) 0 1\nM 0 1\nREADOUT_NOISE(0.1, 0.2) rec[-1]\nDETECTOR rec[-1]\n"},
    {"ansatz.qasm", "OPENQASM 3; input float a; input float b; qubit[4] q; ry(a) q; cx q[0], q[1];"
                    "crx(a * b) q[1], q[2]; rzz(b) q[2], q[3]; u3(a, b, 1) q[0]; cx q[3], q[0];"},
    {"mine.inc", "gate twist(a) p, q { rz(a / 2) p; cx p, q; U(a, 0, pi) q; }"},
    {"version2.qasm", "OPENQASM 2.0; include \"qelib1.inc\"; include \"mine.inc\"; opaque far p;\n"
                      "qreg q[2]; qreg r[2]; creg c[2]; creg d[70]; h q; twist(sin(1)) q, r;\n"
                      "barrier q; measure q -> c; if (c == 2) twist(1) r[0], r[1]; reset q;\n"
                      "if (d == 0) x q[0]; c = (c + 1) ^ 3; measure r[1] -> d[69];"},
    {"version3.qasm",
     "OPENQASM 3; include \"stdgates.inc\"; input float theta; qubit[4] q; bit[4] c; bit[70] "
     "wide;\n"
     "const int n = 2; array[int, 2, 2] table = {{0, 1}, {2, 3}}; angle[4] turn = pi / 2;\n"
     "gate pair(a) p, r { h p; ctrl @ rz(a) p, r; gphase(a); }\n"
     "def look(qubit p, int k) -> bit { if (k > 1) { x p; } return measure p; }\n"
     "def total(readonly array[int, 2, 2] t) -> int { return t[1, 0] + sizeof(t); }\n"
     "let ends = q[{0, 3}] ++ q[1:1]; h ends; rx(1 / 2) q[2]; ry(turn) q[-1]; rz(total(table)) "
     "q[0];\n"
     "for int i in [0:n] { pair(theta * i) q[i], q[i + 1]; if (i == 1) { continue; } }\n"
     "inv @ pair(1) q[0], q[1]; pow(0.5) @ pair(1) q[2], q[3]; negctrl @ pow(2) @ s q[0], q[2];\n"
     "c[0] = look(q[0], 2); uint[2] k = 0; delay[10ns] q; box { t q[1]; }\n"
     "while (c[0] && k < 2) { h q[0]; c[0] = measure q[0]; k += 1; if (k == 2) break; }\n"
     "switch (int(k)) { case 0, 1 { x q[1]; } default { z q[1]; } }\n"
     "for int j in {0, 1} { if (c[j]) { y q[2]; } else { reset q[2]; } }\n"
     "wide[3] = c[0]; wide = ~wide; if (popcount(wide) == 69) x q[3]; if (c[k]) h q[3];\n"
     "#pragma braket noise bit_flip(0.1) q[0]\n"
     "#pragma braket noise kraus([[0.8, 0], [0, 0.8]], [[0, 0.6], [0.6, 0]]) q[1]\n"
     "#pragma braket unitary([[0, -1im], [1im, 0]]) q[2]\n#pragma unknown\nc = measure q;"},
    {"code.stim", "R 0 1 2 3 4\nREPEAT 3 {\nCX 0 1 2 3 2 1 4 3\nDEPOLARIZE2(0.05) 0 1\n"
                  "X_ERROR(0.1) 2\nPAULI_CHANNEL_1(0.01, 0.02, 0.03) 4\nMR(0.02) 1 3\n"
                  "DETECTOR(1, 0) rec[-1]\nDETECTOR rec[-2]\n}\nE(0.1) X0 Z2\n"
                  "ELSE_CORRELATED_ERROR(0.1) Y4\nHERALDED_ERASE(0.05) 0\nCX rec[-1] 1\n"
                  "MPP Z2*Z0 X1*X3\nDETECTOR rec[-2]\nSQRT_XX 1 3\nSPP Z0*Z4\nMPAD 1\n"
                  "OBSERVABLE_INCLUDE(1) Z4\nM 0 2 4\nREADOUT_NOISE(0.01) rec[-1]\n"
                  "OBSERVABLE_INCLUDE(0) rec[-1]\n"},
    {"magic.stim",
     "H 0 1\nT 0 1\nCX 0 2 1 3\nDEPOLARIZE1(0.1) 0 1 2\nR_X(0.2) 4\nCX 4 0 4 2\nT_DAG 2\n"
     "MPP Z0*Z2\nDETECTOR rec[-1]\nMX 4\nCZ rec[-1] 1\nTPP X1*X3\nM 1 3\n"
     "OBSERVABLE_INCLUDE(0) rec[-1] rec[-2]\n"},
    {"pauli.json",
     "{\"format_version\": 1, \"errors\": ["
     "{\"gates\": \"cx\", \"type\": \"depolarizing\", \"strength\": 0.05},"
     "{\"gates\": [\"h\", \"mine\"], \"type\": \"pauli\", \"probabilities\": {\"X\": 0.1}}]}"},
    {"noise.json",
     "{\"format_version\": 1, \"basis_gates\": [\"cx\"], \"errors\": ["
     "{\"gates\": \"cx\", \"qubits\": [[0, 3]], \"on\": [1], \"type\": \"phase_damping\", "
     "\"strength\": 0.1},"
     "{\"gates\": \"cx\", \"type\": \"depolarizing\", \"strength\": 0.1},"
     "{\"gates\": \"ry\", \"qubits\": [1], \"type\": \"amplitude_damping\", \"gamma\": 0.1},"
     "{\"gates\": \"rx\", \"type\": \"thermal_relaxation\", \"t1\": 5, \"t2\": 7, \"time\": 1},"
     "{\"gates\": \"t\", \"type\": \"reset\", \"probabilities\": [0.1, 0.1]},"
     "{\"gates\": \"odd\", \"type\": \"kraus\", \"matrices\": [[[1, 0], [0, 0.6]], [[0, 0.8], [0, "
     "0]]]},"
     "{\"type\": \"readout\", \"probabilities\": [[0.9, 0.1], [0.2, 0.8]]}]}"},
    {"aer.json",
     "{\"errors\": [{\"type\": \"qerror\", \"operations\": [\"cx\"], \"probabilities\": [0.9, 0.1],"
     "\"instructions\": [[{\"name\": \"id\", \"qubits\": [0]}],"
     "[{\"name\": \"x\", \"qubits\": [1]}, {\"name\": \"reset\", \"qubits\": [0]}]]},"
     "{\"type\": \"qerror\", \"operations\": [\"t\"], \"gate_qubits\": [[0]], \"probabilities\": "
     "[0.5, 0.5],"
     "\"instructions\": [[{\"name\": \"pauli\", \"params\": [\"Z\"], \"qubits\": [0]}], "
     "[{\"name\": \"kraus\", \"qubits\": [0],"
     "\"params\": [[[1, 0], [0, 0.6]], [[0, 0.8], [0, 0]]]}]]},"
     "{\"type\": \"roerror\", \"operations\": [\"measure\"], \"probabilities\": [[0.9, 0.1], [0, "
     "1]]}]}"},
};

void job_prepare_inputs(void)
{
    assert_int_equal(chdir(test_path("")), 0);
    write_arrays();
    write_tables();
    for (size_t i = 0; i < UD_COUNT(texts); i++)
        test_file(texts[i][0], texts[i][1], strlen(texts[i][1]));
    write_bricks("deep.qasm", 10, 10, 5, 2);
    write_bricks("wide.qasm", 32, 32, 3, 13);
    write_bricks("large.qasm", 17, 17, 3, 1);
    write_bricks("long.qasm", 4, 4, 400, 2);
    write_bricks("parts.qasm", 24, 3, 3, 1);
}
