#include "batch/shard.h"

#include <doctest/doctest.h>

#include "batch/workplace.h"

namespace skymill::test {
namespace {

/// "index/count@local_rank", or the error.
std::string shard_under(const std::map<std::string, std::string>& variables, const std::string& text = "auto") {
    try {
        const Shard shard = parse_shard(
            text, [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
        return fmt::format("{}/{}@{}", shard.index, shard.count, shard.local_rank.value_or(-1));
    } catch (const UsageError& error) {
        return error.what();
    }
}

std::set<std::string> names_in_shard(std::vector<Job> jobs, const Shard& shard, Count& bytes) {
    keep_shard(jobs, shard);
    std::set<std::string> names;
    bytes = 0;
    for (const Job& job : jobs) {
        names.insert(job.result_name);
        bytes += job.bytes();
    }
    return names;
}

}  // namespace

TEST_CASE("a shard is written I/N") {
    CHECK(shard_under({}, "3/8") == "3/8@-1");
    for (const char* text : {"8/8", "-1/2", "0/0"}) CHECK_CONTAINS(shard_under({}, text), "I counts from 0");
    for (const char* text : {"3", "a/b", "1/2/3", "/4"}) CHECK_CONTAINS(shard_under({}, text), "must be I/N");
}

TEST_CASE("an automatic shard comes from the launcher") {
    std::map<std::string, std::string> array{{"SLURM_ARRAY_TASK_ID", "5"},    {"SLURM_ARRAY_TASK_MIN", "1"},
                                             {"SLURM_ARRAY_TASK_MAX", "7"},   {"SLURM_ARRAY_TASK_STEP", "2"},
                                             {"SLURM_ARRAY_TASK_COUNT", "4"}, {"ENVIRONMENT", "BATCH"},
                                             {"SLURM_PROCID", "0"},           {"SLURM_NTASKS", "3"}};
    CHECK(shard_under(array) == "2/4@2");
    array.insert({{"SLURM_STEP_NUM_TASKS", "3"}, {"SLURM_LOCALID", "1"}});
    array["SLURM_PROCID"] = "1";
    CHECK(shard_under(array) == "7/12@1");
    array["SLURM_ARRAY_TASK_MAX"] = "9";
    CHECK_CONTAINS(shard_under(array), "has gaps");

    CHECK(shard_under({{"OMPI_COMM_WORLD_RANK", "5"},
                       {"OMPI_COMM_WORLD_SIZE", "8"},
                       {"OMPI_COMM_WORLD_LOCAL_RANK", "1"},
                       {"SLURM_PROCID", "0"},
                       {"SLURM_STEP_NUM_TASKS", "2"}}) == "5/8@1");
    CHECK(shard_under({{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}}) == "2/3@2");
    CHECK_CONTAINS(shard_under({{"PMI_RANK", "two"}, {"PMI_SIZE", "3"}}), "PMI_RANK");
    CHECK_CONTAINS(shard_under({}), "give --shard I/N");
}

TEST_CASE("under srun --mpi=pmi2, a task's local rank is the one that Slurm gave it") {
    std::map<std::string, std::string> task{{"PMI_RANK", "2"},
                                            {"PMI_SIZE", "4"},
                                            {"SLURM_PROCID", "2"},
                                            {"SLURM_STEP_NUM_TASKS", "4"},
                                            {"SLURM_LOCALID", "1"}};
    CHECK(shard_under(task) == "2/4@1");
    // MPICH's mpirun starts one helper on each machine through srun, and its ranks inherit the helper's variables.
    task["SLURM_PROCID"] = "0";
    CHECK(shard_under(task) == "2/4@2");
    task["SLURM_PROCID"] = "2";
    task["MPI_LOCALRANKID"] = "0";
    CHECK(shard_under(task) == "2/4@0");
}

TEST_CASE("shards are disjoint, complete and balanced, in whatever order the inputs come") {
    std::vector<Job> jobs;
    Count total = 0;
    for (Count i = 0; i < 200; ++i) {
        jobs.push_back({{{.bytes = i % 7 == 0 ? 100'000 : i * 37 % 11 * 1000}}, std::to_string(i)});
        total += jobs.back().bytes();
    }
    std::multiset<std::string> all;
    for (Count index = 0; index < 7; ++index) {
        Count bytes = 0;
        const auto names = names_in_shard(jobs, {index, 7}, bytes);
        CHECK(std::abs(bytes - total / 7) <= 2000);
        CHECK(names == names_in_shard({jobs.rbegin(), jobs.rend()}, {index, 7}, bytes));
        all.insert(names.begin(), names.end());
    }
    CHECK(all.size() == 200);
    CHECK(std::ranges::adjacent_find(all) == all.end());
}

TEST_CASE("a recording's side-car counts towards its size") {
    Workplace place;
    for (const char* name : {"in/a.h5", "in/b.h5", "in/c.h5"}) place.add_recording(name);
    place.write("in/b.raw", std::string(100'000, '\0'));
    CHECK(place.run("in -o out --shard 0/2").status == 0);
    CHECK(place.files_in("out") == "b.mean.h5");
}

TEST_CASE("shards together do what a plain run does, and finished work does not move them") {
    Workplace place;
    place.add_archive(5);
    CHECK_CONTAINS(place.run("in -o out --shard 0/2").err, "3 done\n");
    CHECK_CONTAINS(place.shell("PMI_RANK=1 PMI_SIZE=2 skymill run mean.yaml in -o out --shard auto").err, "2 done\n");
    CHECK(place.archive_is_done(5));
    CHECK_CONTAINS(place.run("in -o out --shard 0/2").err, "0 done, 3 skipped");
    CHECK(place.run("in -o out --shard 7/8").status == 0);
}

}  // namespace skymill::test
