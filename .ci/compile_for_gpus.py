"""Compiles kernels from SKYMILL_DUMP_KERNELS with AMD's and Intel's offline compilers.

The arguments are three folders: skymill's own kernels, those that VkFFT wrote for AMD, and those that it wrote for Intel.
Fails on an error, on too much local memory, on a large spill, and if a file of cl_kernels/ is in none of them.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

AMD_TARGETS = ("gfx90a", "gfx1030")
INTEL_TARGETS = ("tgllp", "dg2")
MOST_LOCAL_BYTES = 32768
VKFFT_LOCAL_BYTES = 65536  # It is told what the device has.
MOST_SPILLED_BYTES = 256  # For each work-item.
INTEL_REGISTER_BYTES = 32
KERNELS = Path(__file__).resolve().parent.parent / "cl_kernels"


def compile_with(command: list[str]) -> tuple[str, list[str]]:
    """What the compiler printed, and its errors."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr, [] if done.returncode == 0 else [f"does not compile:\n{done.stderr}{done.stdout}"]


def over(kernel: str, what: str, size: int, limit: int) -> list[str]:
    return [f"{kernel} has {size} bytes of {what}, and may have {limit}"] if size > limit else []


def is_vkfft(source: Path) -> bool:
    return "VkFFT" in source.name


def amd_faults(source: Path, target: str) -> list[str]:
    library = next(Path("/usr/lib").glob("*/amdgcn/bitcode"))
    assembly, faults = compile_with(
        ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}"]
        + [f"--rocm-device-lib-path={library}", "-O3", "-w", "-S", "-o", "-", str(source)]
    )
    kernels = re.findall(
        r"\.amdhsa_kernel (\w+)\s+\.amdhsa_group_segment_fixed_size (\d+)\s+\.amdhsa_private_segment_fixed_size (\d+)",
        assembly,
    )
    for name, local, private in kernels:
        faults += over(name, "local memory", int(local), VKFFT_LOCAL_BYTES if is_vkfft(source) else MOST_LOCAL_BYTES)
        faults += over(name, "spills and private arrays", int(private), MOST_SPILLED_BYTES)
    return faults if kernels or faults else ["the assembly describes no kernel"]


def intel_faults(source: Path, target: str) -> list[str]:
    text = source.read_text()
    if "#define DOUBLE 1\n" in text:
        return []  # Neither target has doubles.
    with tempfile.TemporaryDirectory() as folder:
        # On such a device, `map` keeps the digits of its coordinates in software.
        adapted = Path(folder) / source.name
        adapted.write_text(text.replace("#define HARDWARE_DOUBLES 1\n", "#define HARDWARE_DOUBLES 0\n"))
        log, faults = compile_with(
            ["ocloc", "compile", "-file", str(adapted), "-device", target]
            + ["-options", "-cl-std=CL1.2", "-out_dir", folder]
        )
    for name, lanes, registers in re.findall(r"kernel (\w+) +compiled SIMD(\d+).*spilled around (\d+)", log):
        faults += over(name, "spills", int(registers) * INTEL_REGISTER_BYTES // int(lanes), MOST_SPILLED_BYTES)
    return faults


def describe(source: Path) -> str:
    """The file's name, with the macros that specialise it."""
    defines = re.findall(r"^#define (\w+) (.{1,20})$", source.read_text().partition("#line")[0], re.MULTILINE)
    return " ".join([source.name.partition("-")[2]] + [f"{name}={value}" for name, value in defines])


def faults_of(job: tuple[Path, str]) -> list[str]:
    source, target = job
    faults = amd_faults(source, target) if target in AMD_TARGETS else intel_faults(source, target)
    return [f"{describe(source)} for {target}: {fault}" for fault in faults]


def never_compiled(sources: list[Path]) -> list[str]:
    seen = {name for source in sources for name in re.findall(r'^#line 1 "(.*)"', source.read_text(), re.MULTILINE)}
    return [
        f"{file.name} was not among the kernels; give it a case in src/selftest"
        for file in sorted(KERNELS.rglob("*.cl"))
        if file.name not in seen and "_cpu" not in file.name and re.search(r"^kernel ", file.read_text(), re.MULTILINE)
    ]


def main() -> int:
    own, for_amd, for_intel = (sorted(Path(folder).glob("*.cl")) for folder in sys.argv[1:])
    own = [source for source in own if not is_vkfft(source)]
    jobs = [(source, target) for source in own for target in AMD_TARGETS + INTEL_TARGETS]
    faults = never_compiled(own)
    for sources, targets in (for_amd, AMD_TARGETS), (for_intel, INTEL_TARGETS):
        generated = list(filter(is_vkfft, sources))
        print(f"{len(own)} programs of skymill and {len(generated)} of VkFFT for {', '.join(targets)}")
        jobs += [(source, target) for source in generated for target in targets]
        if not generated:
            faults.append(f"VkFFT wrote no kernel for {', '.join(targets)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults += [fault for found in pool.map(faults_of, jobs) for fault in found]
    print(*faults, f"{len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
