#include "batch/shard.h"

#include <array>
#include <numeric>
#include <queue>

#include "core/quantity.h"
#include "core/text.h"

namespace skymill {
namespace {

/// The variables in which a launcher tells a task its rank, the number of tasks, and its rank on its machine.
struct Launcher {
    const char* rank;
    const char* tasks;
    const char* local_rank;
};

/// mpirun comes first: under Slurm, its ranks inherit the variables of the one step that started them.
constexpr std::array launchers{Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
                               Launcher{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
                               Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};

constexpr Count most_shards = 1'000'000'000;

std::optional<Count> variable(const Environment& environment, const char* name) {
    const char* text = environment(name);
    if (text == nullptr || *text == '\0') return std::nullopt;
    try {
        const Count value = parse_integer(text);
        if (value < 0 || value > most_shards) fail<UsageError>("{} is out of range", value);
        return value;
    } catch (const UsageError& error) {
        fail<UsageError>("--shard auto: {}: {}", name, error.what());
    }
}

std::optional<Shard> array_shard(const Environment& environment) {
    const auto task = variable(environment, "SLURM_ARRAY_TASK_ID");
    const auto count = variable(environment, "SLURM_ARRAY_TASK_COUNT");
    if (!task || !count) return std::nullopt;
    const Count first = variable(environment, "SLURM_ARRAY_TASK_MIN").value_or(0);
    const Count step = std::max<Count>(variable(environment, "SLURM_ARRAY_TASK_STEP").value_or(1), 1);
    const Count last = first + (*count - 1) * step;
    if (variable(environment, "SLURM_ARRAY_TASK_MAX").value_or(last) != last) {
        fail<UsageError>(
            "--shard auto: the job array has gaps; submit a plain range, or give --shard $SLURM_ARRAY_TASK_ID/N");
    }
    const Count index = (*task - first) / step;
    return Shard{index, *count, index};
}

/// `srun --mpi=pmi2` sets the rank of PMI, but gives the rank on the machine only under Slurm's own name.
Count local_rank_of(const Environment& environment, const Launcher& launcher, Count rank) {
    if (const auto given = variable(environment, launcher.local_rank)) return *given;
    const bool started_by_srun = variable(environment, "SLURM_PROCID") == rank;
    return started_by_srun ? variable(environment, "SLURM_LOCALID").value_or(rank) : rank;
}

std::optional<Shard> launcher_shard(const Environment& environment) {
    for (const Launcher& launcher : launchers) {
        const auto rank = variable(environment, launcher.rank);
        const auto tasks = variable(environment, launcher.tasks);
        if (rank && tasks) return Shard{*rank, *tasks, local_rank_of(environment, launcher, *rank)};
    }
    // A job script runs once, whatever number of tasks its job was granted.
    const auto rank = variable(environment, "SLURM_PROCID");
    const auto tasks = variable(environment, "SLURM_NTASKS");
    const char* kind = environment("ENVIRONMENT");
    if (!rank || !tasks) return std::nullopt;
    if (kind != nullptr && std::string_view(kind) == "BATCH") return Shard{};
    return Shard{*rank, *tasks, variable(environment, "SLURM_LOCALID").value_or(*rank)};
}

Shard automatic_shard(const Environment& environment) {
    const auto array = array_shard(environment);
    const auto launched = launcher_shard(environment);
    if (array && launched) {
        return {array->index * launched->count + launched->index, array->count * launched->count,
                launched->count > 1 ? launched->local_rank : array->local_rank};
    }
    if (array) return *array;
    if (launched) return *launched;
    fail<UsageError>("--shard auto: this is no task of a Slurm job array, of srun or of mpirun; give --shard I/N");
}

Shard written_shard(const std::string& text) {
    const std::size_t slash = text.find('/');
    try {
        if (slash == std::string::npos) throw UsageError("there is no '/'");
        return {parse_integer(text.substr(0, slash)), parse_integer(text.substr(slash + 1))};
    } catch (const UsageError&) {
        fail<UsageError>("--shard is '{}', but must be I/N, such as 0/8, or auto", text);
    }
}

}  // namespace

Shard parse_shard(const std::string& text, const Environment& environment) {
    const Shard shard = lower_case(trimmed(text)) == "auto" ? automatic_shard(environment) : written_shard(text);
    if (shard.index < 0 || shard.index >= shard.count) {
        fail<UsageError>("--shard: there is no part {} of {}; I counts from 0 and is less than N", shard.index,
                         shard.count);
    }
    return shard;
}

std::string shard_suffix(const Shard& shard) {
    return shard.count > 1 ? fmt::format(".{}-of-{}", shard.index, shard.count) : "";
}

void keep_shard(std::vector<Job>& jobs, const Shard& shard) {
    if (shard.count == 1) return;
    std::vector<std::size_t> largest_first(jobs.size());
    std::iota(largest_first.begin(), largest_first.end(), 0);
    std::ranges::sort(largest_first, {}, [&](std::size_t i) {
        return std::pair(-jobs[i].bytes(), std::string_view(jobs[i].result_name));
    });

    // Each job goes to the part that has least so far.
    using Load = std::pair<Count, Count>;
    std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
    for (Count part = 0; part < std::min(shard.count, std::ssize(jobs)); ++part) loads.emplace(0, part);
    std::vector<bool> ours(jobs.size());
    for (const std::size_t i : largest_first) {
        const auto [bytes, part] = loads.top();
        loads.pop();
        loads.emplace(bytes + jobs[i].bytes() + 1, part);
        ours[i] = part == shard.index;
    }
    std::vector<Job> kept;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        if (ours[i]) kept.push_back(std::move(jobs[i]));
    }
    jobs = std::move(kept);
}

}  // namespace skymill
