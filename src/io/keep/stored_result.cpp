#include "io/keep/stored_result.h"

#include "io/result/result_reader.h"

namespace skymill {
namespace {

/// Opens every output, and throws Error if one does not open.
Stamp stamp_through_hdf5(const std::string& path) {
    const ResultReader result(path);
    for (const ResultReader::Output& output : result.outputs()) {
        if (output.is_table) result.outline(output.group);
        for (const std::string& name : output.datasets) result.stream_info(output.group, name);
    }
    const std::string text = text_in(result.attributes(), stamp_attribute);
    if (!text.empty()) return parse_stamp(text);
    // Only the stacks of skymill 0.1 and the captures that never finished have no stamp.
    return {.made_from = text_in(result.attributes(), "pipeline_name") == "stack" ? MadeFrom::days : MadeFrom::pipe};
}

}  // namespace

StoredResult inspect_result(const std::string& path) {
    const FileStatus file = describe_file(path, path);
    if (!file.exists) return {file};
    if (file.is_pipe || file.is_folder) return {file, StoredResult::State::unreadable};
    std::optional<StampCopy> copy = read_stamp_copy(path);
    if (copy && copy->intact) return {file, StoredResult::State::intact, std::move(copy->stamp)};
    try {
        return {file, StoredResult::State::edited, stamp_through_hdf5(path)};
    } catch (const Error&) {
        return {file, StoredResult::State::unreadable, copy ? std::optional(std::move(copy->stamp)) : std::nullopt};
    }
}

bool is_as_exported(const std::string& stem, const ExportMark& mark) {
    const FileStatus file = describe_file(stem + mark.ending, stem + mark.ending);
    return file.exists && !file.is_pipe && !file.is_folder && file.bytes == mark.bytes &&
           digest_of(File::open(file.path), file.bytes) == mark.digest;
}

std::optional<ExportOwners::Owner> ExportOwners::owner_of(const FileStatus& file) {
    const std::string& path = file.path;
    // A result's stem has a dot of its own, before the pipeline's name.
    const std::size_t first_dot = path.find('.', path.rfind('/') + 1);
    if (first_dot == std::string::npos) return std::nullopt;
    // The longest stem comes first, since a tagged result's stem begins with that of the untagged one.
    for (std::size_t dot = path.rfind('.'); dot > first_dot; dot = path.rfind('.', dot - 1)) {
        const std::string result = path.substr(0, dot) + ".h5";
        if (result == path || !describe_file(result, result).exists) continue;
        const std::optional<Known>& found = known(result);
        if (!found) continue;
        if (!found->exports) return Owner{result, found->recording};
        const auto listed = found->exports->find(path.substr(dot));
        if (listed != found->exports->end() && listed->second == file.bytes) return Owner{result, found->recording};
    }
    return std::nullopt;
}

const std::optional<ExportOwners::Known>& ExportOwners::known(const std::string& result) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = results_.try_emplace(result);
    if (!is_new) return entry->second;
    const std::optional<Stamp> stamp = inspect_result(result).stamp;
    if (!stamp) return entry->second;
    Known& found = entry->second.emplace(Known{stamp->files.empty() ? "" : stamp->files[0].status.real_path});
    if (stamp->exports) {
        found.exports.emplace();
        for (const ExportMark& mark : *stamp->exports) found.exports->emplace(mark.ending, mark.bytes);
    }
    return entry->second;
}

}  // namespace skymill
