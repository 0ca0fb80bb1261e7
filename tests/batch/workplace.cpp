#include "batch/workplace.h"

#include <cmath>
#include <filesystem>

#include "core/file.h"
#include "core/text.h"
#include "findings/log_file.h"
#include "io/read/reader.h"
#include "io/result/result_reader.h"

namespace skymill::test {
namespace {

std::string program_folder() {
    return std::filesystem::path(program_path()).parent_path();
}

}  // namespace

Workplace::Workplace() {
    write("mean.yaml",
          "params: {factor: 16}\nstages: [{id: level, use: aggregate, by: {time: $factor}, op: mean}]\noutputs: "
          "[level]\n");
}

void Workplace::add_recording(const std::string& name, Count samples, double tstart) {
    simulate(*this / name, {.samples = samples, .channels = 4, .tstart = tstart, .seed = ++seed_});
}

void Workplace::add_archive(int count) {
    for (int i = 0; i < count; ++i) add_recording(fmt::format("in/{}.fil", i), 512 + 160 * i);
}

void Workplace::write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
    write_text_file(*this / name, text);
}

ProgramRun Workplace::shell(const std::string& command) const {
    return run_shell(
        fmt::format("cd {} || exit 99; PATH={}:$PATH\n{}", shell_word(path()), shell_word(program_folder()), command));
}

ProgramRun Workplace::run_with_fault(const std::string& fault, const std::string& arguments) const {
    return shell(fmt::format("{} skymill run mean.yaml {}", with_fault(fault), arguments));
}

std::string Workplace::files_in(const std::string& folder) const {
    std::vector<std::string> names;
    for (const std::string& name : files()) {
        if (name.starts_with(folder + "/") && !name.ends_with(".jsonl"))
            names.push_back(name.substr(folder.size() + 1));
    }
    return joined(names, " ");
}

Count Workplace::logged(const std::string& folder, const std::string& outcome) const {
    Count count = 0;
    read_log(*this / (folder + "/skymill-log.jsonl"),
             [&](const LogEntry& entry) { count += entry.outcome == outcome; });
    return count;
}

bool Workplace::is_mean_of(const std::string& result, const std::string& recording) const {
    const auto reader = open_recording(*this / recording);
    const Count rows = reader->info().rows() / 16 * 16;
    const Count channels = reader->info().row_size();
    std::vector<float> samples(rows * channels);
    reader->read({{0, rows}, {0, 1}, {0, 1}, {0, channels}}, std::as_writable_bytes(std::span(samples)));
    std::vector<double> means(samples.size() / 16);
    for (Count i = 0; i < rows * channels; ++i) means[i / channels / 16 * channels + i % channels] += samples[i] / 16.0;
    return std::ranges::equal(ResultReader(*this / result).values("level"), means,
                              [](double a, double b) { return std::abs(a - b) <= 1e-5 * (1 + std::abs(b)); });
}

bool Workplace::archive_is_done(int count) const {
    std::vector<std::string> names;
    for (int i = 0; i < count; ++i) {
        names.push_back(fmt::format("{}.fil.mean.h5", i));
        if (!is_mean_of("out/" + names.back(), fmt::format("in/{}.fil", i))) return false;
    }
    std::ranges::sort(names);
    return files_in("out") == joined(names, " ");
}

}  // namespace skymill::test
