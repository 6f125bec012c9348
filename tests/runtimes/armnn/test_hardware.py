import json
from pathlib import Path

import pytest

from nnffi.runtimes.armnn import hardware, is_gpu_acc_supported, is_neon_detected
from tests.support.downloads import MACHINE
from tests.support.processes import script
from tests.support.stand_ins import library
from tests.support.system import need


def detect(**env):
    code = """
        import json
        from nnffi.runtimes.armnn import hardware, is_gpu_acc_supported
        print(json.dumps([is_gpu_acc_supported(), hardware.opencl_devices()]))
    """
    return json.loads(script(code, env=env))


@pytest.fixture
def pocl():
    return need("/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd ocl-icd-libopencl1")


def test_the_real_pocl_has_a_device_that_is_no_mali(pocl):
    supported, [name] = detect(OCL_ICD_VENDORS=pocl)
    assert supported is False
    assert name.startswith(("pthread", "cpu"))


@pytest.mark.usefixtures("pocl")
def test_the_real_loader_with_no_driver(tmp_path):
    assert detect(OCL_ICD_VENDORS=tmp_path) == [False, []]


def test_no_opencl_at_all(monkeypatch):
    unrelated = str(library("int unrelated;"))
    monkeypatch.setattr(hardware, "OPENCL_LIBRARIES", ("libNoSuchOpenCL.so", unrelated))
    assert is_gpu_acc_supported() is False


@pytest.mark.parametrize("file", ["libOpenCL.so.1", "libmali.so"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("Mali-G78 r1p1", True), ("x" * 300 + " Mali", True), ("QUALCOMM Adreno", False), ("", False)],
    ids=["mali", "long", "adreno", "unnamed"],
)
def test_a_stand_in_device(tmp_path, file, name, expected):
    need("/usr/include/CL/cl.h", "opencl-c-headers")
    folder = library(Path(__file__).with_name("opencl.c").read_text(), name=file).parent
    found = detect(LD_LIBRARY_PATH=folder, DEVICE=name, OCL_ICD_VENDORS=tmp_path)
    assert found == [expected, ["Another GPU", name]]


def test_neon_on_this_machine_is_what_the_kernel_lists():
    words = set(Path("/proc/cpuinfo").read_text().split())
    assert is_neon_detected() is (MACHINE != "x86_64" and bool({"asimd", "neon"} & words))


@pytest.mark.parametrize(
    ("machine", "bits", "capabilities", "expected"),
    [
        ("aarch64", 64, 0b11, True),
        ("aarch64", 64, 1 << 12, False),
        ("armv7l", 32, 1 << 12, True),
        ("armv6l", 32, 0b11, False),
        ("aarch64", 32, 0b11, False),
        ("x86_64", 64, -1, False),
    ],
)
def test_neon_on_stand_in_machines(monkeypatch, machine, bits, capabilities, expected):
    class Machine:
        platform, maxsize = "linux", (1 << bits - 1) - 1

        def uname(self):
            return type("Uname", (), {"machine": machine})

        def getauxval(self, key):
            return {16: capabilities}[key]

    for module in ("os", "sys", "libc"):
        monkeypatch.setattr(hardware, module, Machine())
    assert is_neon_detected() is expected
