#include "compute/matrix_product.h"

#include <clblast.h>

#include <mutex>
#include <set>

#include "compute/compiling.h"

namespace skymill {
namespace {

/// The batch is the third dimension of CLBlast's grid.
constexpr Count largest_gemm_batch = 65535;

void check_clblast(clblast::StatusCode status, std::string_view attempt) {
    const int code = static_cast<int>(status);
    // CLBlast's own codes start at -1007; the others are OpenCL's.
    if (code < -1000) fail<DeviceError>("cannot {}: CLBlast's status is {}", attempt, code);
    check_cl(code, attempt);
}

/// Weights are thin matrices, which CLBlast's kernel for large products would copy and pad many times over. So only
/// its direct kernel is used, with a tile that every device can run, and the other is cut down to compile quickly.
void choose_gemm_kernels(const DeviceInfo& device, clblast::Precision precision) {
    const auto choose = [&](const std::string& kernel, const std::unordered_map<std::string, std::size_t>& parameters) {
        check_clblast(clblast::OverrideParameters(device.id, kernel, precision, parameters), "set up CLBlast");
    };
    const std::size_t tile = device.kind == DeviceKind::cpu ? 8 : 16;
    choose("GemmRoutine", {{"XGEMM_MIN_INDIRECT_SIZE", 1 << 20}});
    choose("XgemmDirect", {{"WGD", tile},
                           {"MDIMCD", 8},
                           {"NDIMCD", 8},
                           {"MDIMAD", 8},
                           {"NDIMBD", 8},
                           {"KWID", 2},
                           {"VWMD", 1},
                           {"VWND", 1},
                           {"PADA", 1},
                           {"PADB", 1}});
    choose("Xgemm", {{"GEMMK", 0},
                     {"KREG", 1},
                     {"MWG", 8},
                     {"NWG", 8},
                     {"KWG", 8},
                     {"KWI", 1},
                     {"MDIMC", 8},
                     {"NDIMC", 8},
                     {"MDIMA", 8},
                     {"NDIMB", 8},
                     {"VWM", 1},
                     {"VWN", 1},
                     {"SA", 0},
                     {"SB", 0},
                     {"STRM", 0},
                     {"STRN", 0}});
}

template <typename Real>
void enqueue_gemm(cl_command_queue queue, const DeviceInfo& device, const MatrixProduct& shape, const Buffer& values,
                  const Buffer& weights, const Buffer& sums) {
    const Count values_size = shape.lines * shape.terms;
    const Count weights_size = shape.outputs * shape.terms;
    const Count sums_size = shape.outputs * shape.lines;
    if (std::max({values_size, weights_size, sums_size}) * shape.batch > INT32_MAX) {
        fail("a block has more values than CLBlast can index; lower --block or --memory");
    }
    for (Count first = 0; first < shape.batch; first += largest_gemm_batch) {
        check_clblast(
            clblast::GemmStridedBatched<Real>(
                clblast::Layout::kColMajor, clblast::Transpose::kYes, clblast::Transpose::kNo, shape.lines,
                shape.outputs, shape.terms, 1, values.get(), first * values_size, shape.terms, values_size,
                weights.get(), first * weights_size, shape.terms, weights_size, 0, sums.get(), first * sums_size,
                shape.lines, sums_size, std::min(largest_gemm_batch, shape.batch - first), &queue),
            "compile or start CLBlast's kernels on " + name_with_driver(device));
    }
}

}  // namespace

void multiply(Device& device, const MatrixProduct& shape, const Buffer& values, const Buffer& weights,
              const Buffer& sums) {
    // CLBlast's caches are shared by all devices, and before 1.6.1 are not safe for threads.
    static std::mutex mutex;
    static std::set<std::pair<cl_device_id, clblast::Precision>> prepared;
    const std::lock_guard lock(mutex);
    const auto precision = shape.double_precision ? clblast::Precision::kDouble : clblast::Precision::kSingle;
    const auto enqueue = [&] {
        device.compute_queue().library_call("gemm", [&](cl_command_queue queue) {
            (shape.double_precision ? enqueue_gemm<double> : enqueue_gemm<float>)(queue, device.info(), shape, values,
                                                                                  weights, sums);
        });
    };
    if (prepared.emplace(device.info().id, precision).second) choose_gemm_kernels(device.info(), precision);
    bool& compiled = *device.kept<bool>(fmt::format("gemm {}", shape.double_precision), [] { return new bool(false); });
    if (compiled) return enqueue();
    run_compiler(device.info(), "and first ran CLBlast's kernels", [&] {
        enqueue();
        device.compute_queue().finish();
    });
    compiled = true;
}

}  // namespace skymill
