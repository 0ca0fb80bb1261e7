#include "batch/inputs.h"

#include <filesystem>

#include "core/file.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "io/keep/names.h"

namespace skymill {
namespace {

std::vector<std::string> names_in(const std::string& folder, std::error_code& error) {
    std::vector<std::string> names;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    std::ranges::sort(names);
    return names;
}

class Walk {
public:
    explicit Walk(FoundFiles& found) : found_(found) {}

    void enter(const std::string& path, const std::string& mirrored) {
        const FileStatus folder = describe_file(path);
        if (!seen_.insert(folder.real_path).second) return;
        std::error_code error;
        std::vector<std::string> names = names_in(path, error);
        if (error) {
            const auto fault = fmt::format("{}: cannot list the folder: {}", path, error.message());
            found_.files.push_back({folder, mirrored.empty() ? fingerprint(folder.real_path) : mirrored, false, fault});
        }
        found_.hidden += std::erase_if(names, [](const std::string& name) { return name[0] == '.'; });

        std::vector<FileStatus> entries(names.size());
        parallel_for(std::ssize(names), [&](Count i) {
            entries[i] = describe_file(path_in(path, names[i]), path_in(folder.real_path, names[i]));
        });
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (entries[i].is_folder) {
                enter(entries[i].path, path_in(mirrored, names[i]));
            } else {
                found_.files.push_back({std::move(entries[i]), path_in(mirrored, names[i])});
            }
        }
    }

private:
    FoundFiles& found_;
    std::set<std::string> seen_;
};

/// A file has one real path whether it is named or met in a folder: only the links in its folder's path are resolved.
FileStatus describe_named(const std::string& path) {
    const std::size_t name = path.rfind('/') + 1;
    const FileStatus folder = describe_file(name == 0 ? "." : path.substr(0, name));
    return describe_file(path, path_in(folder.real_path, path.substr(name)));
}

/// Blanks around a name, and the quotes that "copy as path" adds, are dropped unless a file really is called so.
std::string listed_path(std::string_view line) {
    std::string_view bare = trimmed(line);
    if (bare.size() >= 2 && bare.front() == '"' && bare.back() == '"') bare = bare.substr(1, bare.size() - 2);
    if (bare.starts_with('#')) bare = {};
    std::error_code ignored;
    return std::string(bare == line || std::filesystem::exists(line, ignored) ? line : bare);
}

}  // namespace

bool FoundFile::is_stray_superseded() const {
    return is_superseded(mirrored);
}

FoundFiles find_files(const std::vector<std::string>& inputs) {
    std::vector<FileStatus> named(inputs.size());
    parallel_for(std::ssize(inputs), [&](Count i) { named[i] = describe_named(inputs[i]); });
    FoundFiles found;
    Walk walk(found);
    for (FileStatus& file : named) {
        if (file.is_folder) {
            walk.enter(file.path, "");
            continue;
        }
        std::string name = file.path == "-" ? "stdin" : file.path.substr(file.path.rfind('/') + 1);
        found.files.push_back({std::move(file), std::move(name), true});
    }
    return found;
}

std::vector<std::string> read_file_list(const std::string& path) {
    std::string text;
    try {
        text = read_text_file(path == "-" ? "/dev/stdin" : path);
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
    if (text.find('\0') != std::string::npos) {
        fail<UsageError>("{}: this is not a list of files, or it is in UTF-16; save it as UTF-8, one path on each line",
                         path);
    }
    std::vector<std::string> paths;
    for (std::size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; start < text.size();) {
        const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        std::string listed = listed_path(std::string_view(text).substr(start, end - start));
        if (!listed.empty()) paths.push_back(std::move(listed));
        start = end + 1;
    }
    return paths;
}

std::string path_in(const std::string& folder, const std::string& name) {
    if (folder.empty() || folder == ".") return name == "-" ? "./-" : name;
    return folder + (folder.ends_with('/') ? "" : "/") + name;
}

}  // namespace skymill
