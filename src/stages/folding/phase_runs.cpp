#include "stages/folding/phase_runs.h"

#include <cmath>

namespace skymill {
namespace {

static_assert(sizeof(PhaseRun) == 40 && sizeof(FoldTask) == 24, "fold.cl reads them as they lie in memory");

Count fold_lanes(const Device& device) {
    return device.is_cpu() ? 1 : 256;
}

std::uint64_t in_fixed_point(long double turns) {
    return static_cast<std::uint64_t>(std::ldexp(turns - std::floor(turns), 63)) << 1;
}

}  // namespace

void add_phase_runs(std::vector<PhaseRun>& runs, Range slab, Count length, Count bins,
                    const std::function<EvenPhase(Count)>& phase_from) {
    const Count before_zero = round_up(std::max<Count>(-slab.first, 0), length);
    for (Count origin = (slab.first + before_zero) / length * length - before_zero; origin < slab.end();
         origin += length) {
        const auto [turns, rate] = phase_from(origin);
        const Range own = overlap({origin, length}, slab);
        runs.push_back({in_fixed_point(turns), in_fixed_point(rate / fold_delay_units),
                        static_cast<std::uint64_t>(std::llround(0x1p32L / (rate * static_cast<long double>(bins)))),
                        static_cast<int>(origin - slab.first), static_cast<int>(own.first - origin),
                        static_cast<int>(own.end() - origin)});
    }
}

Count fold_bundle(const Device& device, Count groups) {
    return device.is_cpu() || groups == 1 ? 1 : 2;
}

ProgramSource fold_program(const Device& device, Count bundle) {
    return ProgramSource{"fold.cl"}
        .define("LANES", fold_lanes(device))
        .define("BUNDLE", bundle)
        .define("STRIP", fold_strip)
        .define("RUN_BYTES", sizeof(PhaseRun))
        .define("TASK_BYTES", sizeof(FoldTask));
}

Grid fold_grid(const Device& device, Count groups) {
    return Grid::of_groups(groups, fold_lanes(device));
}

}  // namespace skymill
