"""Write the C source of `undula._native` from the public headers: OUTPUT HEADER..."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from cffi import FFI

CALLBACKS = """
extern "Python" int _on_progress(void *, double);
extern "Python" void _on_notice(void *, const char *);
extern "Python" int _on_row(void *, const undula_verify_row *);
extern "Python" int _on_tune_row(void *, const undula_tune_row *);
extern "Python" int _on_batch_row(void *, const undula_period_batch_row *);
extern "Python" int _on_batch_tend(void *, size_t);
extern "Python" int _on_table_part(void *, const undula_column **, size_t *);
extern "Python" void _on_curve_notice(void *, const char *);
extern "Python" int _on_wave_step(void *, undula_wave_step *);
extern "Python" int _on_wave_potential(void *, double, undula_array *);
"""
# What the package needs of the library beyond its public surface, by header.
INNER = {
    "base/file.h": "undula_status ud_output_save(const char *, const char *, size_t);",
    "base/file_lock.h": "int ud_file_lock(int, bool); void ud_file_unlock(int);",
    "base/memory.h": "void ud_free(const void *);",
    "base/threads.h": "int ud_default_threads(void);",
    "circuit/packing.h": """
        undula_status ud_circuit_pack(const undula_circuit *, char **, size_t *);
        undula_status ud_circuit_unpack(const char *, size_t, undula_circuit **);
    """,
    "period/batch/batch_lending.h": """
        undula_status ud_batch_delegate(undula_period_batch *, size_t, int (*)(void *, size_t),
                                        void *);
        undula_status ud_batch_lend(undula_period_batch *, size_t, char **, size_t *, size_t *);
        undula_status ud_batch_take_back(undula_period_batch *, const char *, size_t, size_t *);
        undula_status ud_batch_serve(const undula_options *const *, size_t, const undula_options *,
                                     const char *, size_t, char **, size_t *);
    """,
    "runtime/ranks/ranks.h": """
        typedef struct { int rank; ...; } ud_ranks;
        undula_status ud_ranks_join_program(ud_ranks *, const undula_options *, uint64_t);
        undula_status ud_ranks_leave(ud_ranks *, undula_status);
        uint64_t ud_fingerprint_text(uint64_t, const char *);
        void ud_error_set(const char *, const char *, ...);
    """,
    "period/packing.h": """
        undula_status ud_curve_pack(const undula_light_curve *, char **, size_t *);
        undula_status ud_curve_unpack(const char *, size_t, undula_light_curve **);
        undula_status ud_periodogram_pack(const undula_periodogram *, char **, size_t *);
        undula_status ud_periodogram_unpack(const char *, size_t, undula_periodogram **);
    """,
    "wave/parts.h": """
        undula_status ud_wave_describe_batch(undula_wave *, const undula_array *,
                                             const undula_options *, const undula_array *, int,
                                             double *);
        void ud_wave_run_as_part(undula_wave *, const double *, int64_t);
    """,
}


def declarations(header: Path) -> str:
    """A header without what cffi cannot parse: all of the preprocessor but integer constants."""
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", header.read_text("utf-8"), flags=re.DOTALL)
    text = re.sub(r"^#(?!define \w+ \d+\b).*", "", text, flags=re.MULTILINE)
    return text.replace("UNDULA_API", "")


def included(header: Path) -> list[Path]:
    names = re.findall(r'^#include "undula/(.*)"', header.read_text("utf-8"), flags=re.MULTILINE)
    return [header.with_name(name) for name in names]


def main() -> None:
    output, *names = sys.argv[1:]
    graph = {header: included(header) for header in map(Path, names)}
    headers = TopologicalSorter(graph).static_order()
    ffi = FFI()
    ffi.cdef("".join(map(declarations, headers)) + "".join(INNER.values()) + CALLBACKS)
    includes = "".join(f'#include "{name}"\n' for name in ["undula/undula.h", *INNER])
    ffi.set_source("undula._native", includes)
    ffi.emit_c_code(output)
    Path(output).touch()  # cffi leaves an unchanged file alone, which would look out of date


if __name__ == "__main__":
    main()
