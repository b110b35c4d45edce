"""The .npy reader and writer, against NumPy's."""

import gzip
import io

import numpy as np
import pytest

import undula
from undula._core import array_view, check, encode, ffi, lib


def through_undula(path):
    array = ffi.new("undula_array *")
    check(lib.undula_array_read(encode(path), array))
    copy = path.with_name("copy.npy")
    check(lib.undula_array_write(encode(copy), array))
    lib.undula_array_free(array)
    return np.load(copy)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("code", ["f4", "f8", "c8", "c16", "i1", "u2", "i4", "i8", "u8", "b1"])
def test_reads_what_numpy_writes(tmp_path, code, endian, order):
    values = np.random.default_rng(1).integers(-100, 100, (2, 70, 5, 9))
    values = values[0] + 1j * values[1] if code[0] == "c" else values[0]
    sent = values.astype(endian + code, order=order)
    np.save(tmp_path / "in.npy", sent)
    got = through_undula(tmp_path / "in.npy")
    assert got.dtype == np.dtype(code if code[0] in "fc" else "f8")
    np.testing.assert_array_equal(got, sent.astype(got.dtype))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (2,) * 8])
def test_versions_and_shapes(tmp_path, version, shape):
    sent = np.random.default_rng(2).random(shape)
    with open(tmp_path / "in.npy", "wb") as stream:
        np.lib.format.write_array(stream, np.asarray(sent), version)
    np.testing.assert_array_equal(through_undula(tmp_path / "in.npy"), sent, strict=True)


def test_writes_numpys_bytes(tmp_path):
    array = np.arange(6, dtype=np.complex64).reshape(2, 3)
    check(lib.undula_array_write(encode(tmp_path / "out.npy"), array_view(array)))
    assert (tmp_path / "out.npy").read_bytes() == saved(np.save, array)


def saved(save, array):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


GOOD = saved(np.save, np.zeros(4))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (saved(np.savez, np.zeros(4)), "npz"),
        (saved(np.save, np.array(["a"])), "dtype is '<U1'"),
        (saved(np.save, np.array([None])), r"dtype is '\|O'"),
        (saved(np.save, np.zeros(2, "f8,f8")), "structured"),
        (saved(np.save, np.zeros((1,) * 9)), "more than 8 axes"),
        (GOOD[:-1], "holds 3 values"),
        (GOOD.replace(b"\n", b"\r\n"), "more bytes follow"),
        (b"\xef\xbb\xbf" + GOOD, "not a .npy file"),
        (gzip.compress(GOOD), "run gunzip"),
        (GOOD + GOOD, "one array per file"),
        (GOOD.replace(b"(4,), }" + b" " * 14, b"(400000000000000,), }"), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, content, message):
    (tmp_path / "bad.npy").write_bytes(content)
    with pytest.raises(undula.InputError, match=f"bad.npy.*{message}"):
        through_undula(tmp_path / "bad.npy")
