// Measures what the transforms of a fast folding search have proposed, with the kernel of ffa_refine.cl.

#include "stages/pulsars/ffa_refinement.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <tuple>

#include "compute/copies.h"

namespace skymill {
namespace {

constexpr Count refining_group = 256;
constexpr Count cells_in_run = 64;
/// A launch folds no more turns than this, even if every cell is to be refined, so that no watchdog ends it.
constexpr Count most_refined_turns = Count{1} << 33;

/// A pulse shows at every period that moves it by less than its width. But a narrow pulse has no wide flanks, beyond
/// the next cell.
bool is_flank_of(const FfaFind& find, const FfaFind& other) {
    const double reach = 2 * std::min<double>(find.duty, std::max<double>(other.duty, 1.0 / ffa_cells_per_bin));
    return std::pair(other.snr, other.cell) > std::pair(find.snr, find.cell) &&
           std::abs(other.turns() - find.turns()) < reach;
}

std::vector<FfaFind> without_flanks(std::vector<FfaFind> finds) {
    std::ranges::sort(finds, {}, [](const FfaFind& find) { return std::tuple(find.line, find.turns(), find.cell); });
    std::vector<FfaFind> kept;
    for (Count i = 0; i < std::ssize(finds); ++i) {
        const FfaFind& find = finds[i];
        const auto has_stronger = [&](Count step) {
            for (Count k = i + step; k >= 0 && k < std::ssize(finds) && finds[k].line == find.line; k += step) {
                if (is_flank_of(find, finds[k])) return true;
                if (std::abs(finds[k].turns() - find.turns()) >= 2 * find.duty) break;
            }
            return false;
        };
        if (!has_stronger(-1) && !has_stronger(1)) kept.push_back(find);
    }
    return kept;
}

}  // namespace

void refine_ffa_cells(Work& work, const FfaPlan& plan, const Buffer& cells, Count cell_count, double least_snr,
                      std::function<void(const std::vector<FfaFind>&)> take) {
    const View& in = work.inputs[0];
    const auto [lines, points, inner] = in.info->split("time");
    const Count group = work.device.is_cpu() ? 1 : refining_group;
    const ProgramSource program = ProgramSource{"ffa_refine.cl"}
                                      .define("GROUP", group)
                                      .define("RUN", cells_in_run)
                                      .define("WIDEST_DUTY", fmt::format("{}f", widest_ffa_duty))
                                      .define("FIND_BYTES", sizeof(FfaFind))
                                      .define("CELLS_PER_BIN", ffa_cells_per_bin);
    const Buffer count = work.device.allocate(4);
    const Buffer finds = work.device.allocate(lines * cell_count * Count{sizeof(FfaFind)});
    work.device.compute_queue().fill(count, {0, 4});
    const Count runs = ceil_div(cell_count, cells_in_run);
    const Count at_once = std::max(most_refined_turns / (cells_in_run * cell_count / ffa_cells_per_bin), Count{1});
    for (Count first = 0; first < lines * runs; first += at_once) {
        work.launch(program, "ffa_refine", Grid::of_groups(std::min(at_once, lines * runs - first), group),
                    {in.data, points, plan.samples, static_cast<int>(plan.least_bins), cells, cell_count, runs, first,
                     static_cast<float>(least_snr), count, finds});
    }
    // Few cells pass, so the host waits to learn how much there is to fetch.
    const Count found = read_words(work.device, {{{count}, 1}})[0][0];
    if (found == 0) return;
    work.downloads.fetch(finds, {0, found * Count{sizeof(FfaFind)}},
                         [take = std::move(take)](std::span<const std::byte> bytes) {
                             std::vector<FfaFind> list(bytes.size() / sizeof(FfaFind));
                             std::memcpy(list.data(), bytes.data(), bytes.size());
                             take(without_flanks(std::move(list)));
                         });
}

}  // namespace skymill
