#include <doctest/doctest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "compute/device_list.h"
#include "core/error.h"
#include "core/file.h"
#include "pipeline/wire.h"
#include "planner/plan.h"
#include "selftest/checking.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// What /sys, /dev and /etc might show, with a folder of drivers that holds only PoCL.
class Machine {
public:
    Machine() { put("drivers/pocl.icd", read_text_file("/etc/OpenCL/vendors/pocl.icd")); }

    void put(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ / name).parent_path());
        write_text_file(root_ / name, text);
    }
    void put_card(const std::string& vendor, const std::string& kind) const {
        put("sys/bus/pci/devices/" + vendor + kind + "/vendor", vendor + "\n");
        put("sys/bus/pci/devices/" + vendor + kind + "/class", kind + "\n");
    }
    std::string operator/(const std::string& name) const { return root_ / name; }

    ProgramRun run(const std::string& arguments, const std::string& variables = "") const {
        return run_shell(fmt::format(
            "env -u SKYMILL_DEVICE -u OCL_ICD_FILENAMES SKYMILL_SYSTEM_ROOT={0} OCL_ICD_VENDORS={0}/drivers/ {1} "
            "\"$SKYMILL\" {2}",
            shell_word(root_.path()), variables, arguments));
    }

private:
    TemporaryFolder root_;
};

std::vector<DeviceInfo> workstation() {
    return {{.index = 0, .kind = DeviceKind::cpu, .name = "Xeon", .memory = 64, .shares_host_memory = true},
            {.index = 1, .kind = DeviceKind::gpu, .name = "Iris Xe", .memory = 32, .shares_host_memory = true},
            {.index = 2, .kind = DeviceKind::gpu, .name = "GeForce RTX 4090", .memory = 24},
            {.index = 3, .kind = DeviceKind::gpu, .name = "Radeon RX 6800", .memory = 16}};
}

std::vector<int> chosen(const std::vector<std::string>& choices) {
    std::vector<int> indices;
    for (const DeviceInfo& device : choose_devices(workstation(), choices)) indices.push_back(device.index);
    return indices;
}

}  // namespace

TEST_CASE("devices are chosen by index, name or kind, and the default is the largest card") {
    CHECK(chosen({}) == std::vector{2});
    CHECK(chosen({"1"}) == std::vector{1});
    CHECK(chosen({"4090"}) == std::vector{2});
    CHECK(chosen({"radeon", "CPU", "3"}) == std::vector{3, 0});
    CHECK(chosen({"all"}) == std::vector{1, 2, 3});
    CHECK_CONTAINS(error_of([] { chosen({"7"}); }), "3 (Radeon RX 6800)");
}

TEST_CASE("devices passes over drivers that are broken or have no device") {
    const Machine machine;
    machine.put("drivers/absent.icd", "libno-such-driver.so\n");
    machine.put("drivers/no-driver.icd", "libm.so.6\n");
    machine.put("drivers/empty.icd", "libRusticlOpenCL.so.1\n");
    const ProgramRun run = machine.run("devices --json", "RUSTICL_ENABLE=");
    REQUIRE(run.status == 0);
    const auto json = nlohmann::json::parse(run.out);
    REQUIRE(json.size() == 1);
    CHECK(json[0]["type"] == "cpu");
    CHECK(json[0]["default"] == true);
    CHECK_CONTAINS(machine.run("devices").out, "(default)");
}

TEST_CASE("a driver that is registered but does not load is named, with the loader's reason") {
    const Machine machine;
    machine.put("drivers/absent.icd", "libno-such-driver.so\n");
    machine.put("drivers/no-driver.icd", "libm.so.6\n");
    machine.put("drivers/blank.icd", "");
    const ProgramRun beside_another = machine.run("devices");
    CHECK(beside_another.status == 0);
    CHECK_CONTAINS(beside_another.err, "absent.icd registers, does not load: libno-such-driver.so: cannot open shared");
    CHECK_CONTAINS(beside_another.err, "undefined symbol: clGetExtensionFunctionAddress");
    CHECK_CONTAINS(beside_another.err, "blank.icd registers, does not load: that file is empty");
    CHECK(!contains(beside_another.err, "pocl"));

    for (const std::string& choice : {machine / "drivers/absent.icd", std::string("libno-such-driver.so")}) {
        const ProgramRun alone = machine.run("selftest map", "OCL_ICD_VENDORS=" + shell_word(choice));
        CHECK(alone.status == 3);
        CHECK_CONTAINS(alone.err, "the OpenCL driver 'libno-such-driver.so'");
    }
}

TEST_CASE("with no driver, devices says what to install") {
    const Machine machine;
    std::filesystem::remove(machine / "drivers/pocl.icd");
    machine.put_card("0x1002", "0x030000");
    const ProgramRun run = machine.run("devices --json");
    CHECK(run.status == 3);
    CHECK(run.out == "[]\n");
    CHECK_CONTAINS(run.err, "pocl-opencl-icd");
    CHECK_CONTAINS(run.err, "this machine has an AMD GPU");
}

TEST_CASE("a GPU that OpenCL does not offer is named, with the remedy") {
    const Machine machine;
    machine.put_card("0x8086", "0x020000");  // A network card.
    machine.put_card("0x1a03", "0x030000");  // A server's console.
    CHECK(machine.run("devices").err.empty());

    SUBCASE("installed but not registered, as in a container") {
        machine.put("dev/nvidiactl", "");
        const ProgramRun linked = run_shell("ln -s \"$(ldd \"$SKYMILL\" | grep -o '/.*/libm.so.6')\" " +
                                            shell_word(machine / "libnvidia-opencl.so.1"));
        REQUIRE(linked.status == 0);
        CHECK_CONTAINS(machine.run("devices", "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:" + shell_word(machine / "")).err,
                       "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd");
    }
    SUBCASE("run says so too") {
        machine.put("dev/nvidiactl", "");
        const std::string sample = shell_word(source_file("data/sample.h5"));
        machine.put("p.yaml", "stages: [{use: select, time: [0]}]\noutputs: [select]");
        const ProgramRun run =
            machine.run(fmt::format("run {0}p.yaml {1} -o {0}out", shell_word(machine / ""), sample));
        CHECK(run.status == 0);
        CHECK_CONTAINS(run.err, "this machine has an NVIDIA GPU");
    }
    SUBCASE("not installed") {
        machine.put_card("0x1002", "0x120000");
        CHECK_CONTAINS(machine.run("devices").err, "an AMD GPU, but its OpenCL driver is not");
    }
    SUBCASE("hidden, or registered with no device") {
        machine.put_card("0x8086", "0x030000");
        machine.put("etc/OpenCL/vendors/intel.icd", "/absent/libigdrcl.so\n");
        CHECK_CONTAINS(machine.run("devices").err, "OCL_ICD_VENDORS hides");
        machine.put("drivers/intel.icd", "/absent/libigdrcl.so\n");
        CHECK_CONTAINS(machine.run("devices").err, "an Intel GPU, but its OpenCL driver does not load");
        // The loader has the one function that a driver must have, and is no driver of any device.
        const ProgramRun linked = run_shell("ln -s \"$(ldd \"$SKYMILL\" | grep -o '/.*/libOpenCL.so.1')\" " +
                                            shell_word(machine / "libigdrcl.so"));
        REQUIRE(linked.status == 0);
        machine.put("drivers/intel.icd", machine / "libigdrcl.so");
        CHECK_CONTAINS(machine.run("devices").err, "the group 'render'");
    }
}

TEST_CASE("SKYMILL_LIMITS lowers what a device reports, and never raises it") {
    const Machine machine;
    const ProgramRun run =
        machine.run("devices --json", "SKYMILL_LIMITS='memory=64M, local=1000G,group=256,doubles=no,kind=gpu'");
    const auto device = nlohmann::json::parse(run.out).at(0);
    CHECK(device["memory"] == 64 << 20);
    CHECK(device["largest_buffer"] == 64 << 20);
    CHECK(device["local_memory"] < 1 << 30);
    CHECK(device["largest_group"] == 256);
    CHECK(device["doubles"] == false);
    CHECK(device["type"] == "gpu");

    const ProgramRun wrong = machine.run("devices", "SKYMILL_LIMITS=colour=red");
    CHECK(wrong.status == 2);
    CHECK_CONTAINS(wrong.err, "SKYMILL_LIMITS: 'colour=red'");
}

TEST_CASE("a plan keeps within a small largest buffer, and leaves most of shared memory to the host") {
    const DeviceInfo laptop{.kind = DeviceKind::gpu,
                            .memory = Count{1} << 30,
                            .largest_buffer = Count{4} << 20,
                            .shares_host_memory = true};
    const Plan plan =
        make_plan(wire(load_pipeline("survey"), plain_recording(1 << 20, 48, 1, 32)), limits_for(laptop, 0, 0));
    for (const Pass& pass : plan.passes) CHECK(pass.largest_buffer <= laptop.largest_buffer);
    CHECK(plan.passes[0].tiles() > 1);
    CHECK(plan.limits.memory < laptop.memory / 2);
}

TEST_CASE("double precision on a device without it is refused, with the remedy") {
    const Machine machine;
    machine.put("p.yaml", "stages: [{use: map, expr: x, precision: double}]\noutputs: [map]");
    const ProgramRun run = machine.run(
        fmt::format("run {0}p.yaml {1} -o {0}out", shell_word(machine / ""), shell_word(source_file("data/sample.h5"))),
        "SKYMILL_LIMITS=doubles=no");
    CHECK(run.status != 0);
    CHECK_CONTAINS(run.err, "has no double precision; use 'precision: single'");
}

}  // namespace skymill::test
