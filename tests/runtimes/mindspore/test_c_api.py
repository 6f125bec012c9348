"""The official C API: the shim's side of it, and the adapter with nothing else to call."""

import os

import pytest

from nnffi.core.host import libc
from nnffi.libraries.shims import MissingPackagesError, compile_shim
from nnffi.runtimes.mindspore.library import LIBRARY, shim_flags
from tests.kits import dense
from tests.support.mindspore_models import package
from tests.support.processes import script

ROW = [1, 2, 3, 4]


@pytest.fixture
def built(raw, path):
    ffi, lib = raw.ffi, raw.lib
    context, model = lib.MSContextCreate(), ffi.new("MSModelHandle *", lib.MSModelCreate())
    lib.MSContextSetThreadNum(context, 1)
    lib.MSContextAddDeviceInfo(context, lib.MSDeviceInfoCreate(lib.kMSDeviceTypeCPU))
    assert not lib.MSModelBuildFromFile(
        model[0], os.fsencode(path), lib.kMSModelTypeMindIR, context
    )
    shape = ffi.new("MSShapeInfo *", (2, (1, 4)))
    assert not lib.MSModelResize(model[0], lib.MSModelGetInputs(model[0]), shape, 1)
    yield model[0]
    lib.MSModelDestroy(model)
    assert model[0] == ffi.NULL


def floats(raw, tensor):
    values = raw.ffi.cast("float *", raw.lib.MSTensorGetData(tensor))
    return list(values[0 : raw.lib.MSTensorGetElementNum(tensor)])


def test_the_version(raw):
    assert raw.version == "2.0.0"


def test_contexts_and_devices(raw):
    ffi, lib = raw.ffi, raw.lib
    context = ffi.new("MSContextHandle *", lib.MSContextCreate())
    lib.MSContextSetThreadNum(context[0], 3)
    lib.MSContextSetThreadAffinityMode(context[0], 2)
    assert lib.MSContextGetThreadNum(context[0]) == 3
    assert lib.MSContextGetThreadAffinityMode(context[0]) == 2
    lib.MSContextDestroy(context)
    assert context[0] == lib.MSDeviceInfoCreate(lib.kMSDeviceTypeInvalid) == ffi.NULL
    for kind in (lib.kMSDeviceTypeCPU, lib.kMSDeviceTypeGPU, lib.kMSDeviceTypeKirinNPU):
        device = ffi.new("MSDeviceInfoHandle *", lib.MSDeviceInfoCreate(kind))
        assert lib.MSDeviceInfoGetDeviceType(device[0]) == kind
        lib.MSDeviceInfoDestroy(device)
        assert device[0] == ffi.NULL


def test_predicts_from_the_callers_own_tensor_with_callbacks(raw, built):
    ffi, lib, seen = raw.ffi, raw.lib, []

    @ffi.callback("MSKernelCallBackC")
    def after(inputs, outputs, kernel):
        seen.append((ffi.string(kernel.node_type), floats(raw, outputs.handle_list[0])))
        return True

    values = ffi.new("float[]", ROW)
    made = lib.MSTensorCreate(b"x", lib.kMSDataTypeNumberTypeFloat32, [1, 4], 2, values, 16)
    x, outputs = ffi.new("MSTensorHandle *", made), ffi.new("MSTensorHandleArray *")
    assert not lib.MSModelPredict(built, (1, x), outputs, ffi.NULL, after)
    lib.MSTensorDestroy(x)
    assert outputs.handle_list[0] == lib.MSModelGetOutputByTensorName(built, b"y")
    assert [floats(raw, outputs.handle_list[0])] == dense([ROW])
    assert seen == [(b"MatMulFusion", dense([ROW])[0])]


def test_a_tensor_takes_over_the_memory_that_it_is_given(raw, built):
    ffi, lib = raw.ffi, raw.lib
    assert lib.MSModelGetInputByTensorName(built, b"z") == ffi.NULL
    x = lib.MSModelGetInputByTensorName(built, b"x")
    assert lib.MSTensorGetDataSize(x) == 16
    assert lib.MSTensorGetFormat(x) in (lib.kMSFormatNCHW, lib.kMSFormatNHWC)
    memory = libc.aligned_alloc(64, 64)
    ffi.cast("float *", memory)[0:4] = ROW
    lib.MSTensorSetData(x, memory)
    outputs = ffi.new("MSTensorHandleArray *")
    assert not lib.MSModelPredict(built, lib.MSModelGetInputs(built), outputs, ffi.NULL, ffi.NULL)
    assert [floats(raw, outputs.handle_list[0])] == dense([ROW])


def test_a_missing_compiler_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(MissingPackagesError, match=r"apt-get install g\+\+"):
        LIBRARY.build(tmp_path)


def test_works_with_the_official_functions_alone(tmp_path, path):
    """A stand-in for upstream's libmindspore-lite.so, which no package has: the shim, with its
    own functions hidden."""
    library, hidden = tmp_path / "libmindspore-lite.so", tmp_path / "hidden.map"
    hidden.write_text("{ local: nnffi_*; };")
    extra = ["-O0", f"-Wl,--version-script={hidden},-rpath,{package() / 'lib'}"]
    compile_shim(LIBRARY.sources()[0], library, [*shim_flags(package()), *extra])
    code = """
        import array
        from nnffi.runtimes.mindspore import Context
        from tests.kits import dense
        from tests.support.leaks import collect, growth
        raw = nnffi.raw("mindspore")
        assert (raw.path, raw.version) == (library, "unknown")
        context = Context(threads=2)
        def cycle(counts=(1,)):
            with nnffi.load(path, context=context) as session:
                for count in counts:
                    rows = [[count % 9, 2, 3, 4]] * count
                    x = array.array("f", [count % 9, 2, 3, 4]) * count
                    assert session.run(x)[0].tolist() == dense(rows)
                    assert session.bind(x)()[0].tolist() == dense(rows)
            try:
                nnffi.load(bytes(100), runtime="mindspore", context=context)
            except nnffi.ModelError as error:
                assert "kMSStatusLiteError" in str(error)
            else:
                raise AssertionError
        cycle([1, 1, 1, 3, 0, 5000, 5000, 5000, 1])
        assert growth(lambda: (cycle(), collect()), 40) < 8 << 20
    """
    script(code, path=path, library=library, env={"NNFFI_MINDSPORE_LIBRARY": library})
