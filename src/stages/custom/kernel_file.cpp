#include "stages/custom/kernel_file.h"

#include <filesystem>

#include "compute/program.h"
#include "compute/source_place.h"
#include "core/file.h"
#include "core/text.h"

namespace skymill {
namespace {

constexpr Count largest_kernel_file = Count{4} << 20;

std::string plain_source(const std::filesystem::path& path) {
    std::string text;
    try {
        text = read_text_file(path, largest_kernel_file);
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
    if (text.find('\0') != std::string::npos) fail<UsageError>("{} is not plain text; save it as UTF-8", path.string());
    std::string plain;
    for (std::size_t i = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < text.size(); ++i) {
        if (text.compare(i, 2, "\xC2\xA0") == 0) {  // The no-break space of text copied from a web page.
            plain += ' ';
            ++i;
        } else if (text.compare(i, 2, "\r\n") != 0) {
            plain += text[i] == '\r' ? '\n' : text[i];
        }
    }
    return plain;
}

std::size_t end_of_quoted(const std::string& text, std::size_t start) {
    std::size_t i = start + 1;
    while (i < text.size() && text[i] != text[start] && text[i] != '\n') i += text[i] == '\\' ? 2 : 1;
    return i;
}

/// A comment that is never closed is left for the compiler to report.
std::string without_comments(std::string text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
        std::size_t end = i;
        if (text[i] == '"' || text[i] == '\'') {
            i = end_of_quoted(text, i);
        } else if (text.compare(i, 2, "//") == 0) {
            end = std::min(text.find('\n', i), text.size());
        } else if (text.compare(i, 2, "/*") == 0) {
            end = text.find("*/", i + 2);
            if (end == std::string::npos) break;
            end += 2;
        }
        for (std::size_t k = i; k < end; ++k) text[k] = text[k] == '\n' ? '\n' : ' ';
    }
    return text;
}

/// The NAME of `#include "NAME"`, or nothing.
std::string included_name(std::string_view line) {
    line = trimmed(line);
    if (!line.starts_with('#') || !trimmed(line.substr(1)).starts_with("include")) return "";
    const auto open = line.find_first_of("\"<");
    if (open == std::string_view::npos) return "";
    return std::string(line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1));
}

void append_source(KernelFile& file, const std::filesystem::path& folder, const std::filesystem::path& name);

/// A file beside the includer wins over a built-in one of the same name, unless it is the includer.
void append_included(KernelFile& file, const std::filesystem::path& folder, const std::filesystem::path& includer,
                     const std::string& included, Count line) {
    const std::filesystem::path own = (includer.parent_path() / included).lexically_normal();
    std::error_code ignored;
    if (own != includer.lexically_normal() && std::filesystem::exists(folder / own, ignored)) {
        return append_source(file, folder, own);
    }
    if (std::ranges::count(kernel_files(), included, &EmbeddedFile::name) == 0) {
        fail<UsageError>(
            "{}:{}: there is no '{}' beside it, and no built-in file of that name, such as group.cl or bitonic.cl",
            includer.string(), line, included);
    }
    file.text += fmt::format("#include \"{}\"\n", included);
}

void append_source(KernelFile& file, const std::filesystem::path& folder, const std::filesystem::path& name) {
    const std::string path = folder / name;
    if (std::ranges::count(file.paths, path) > 0) return;
    file.paths.push_back(path);
    const std::string text = without_comments(plain_source(path));
    file.text += line_marker(1, name);
    std::string_view rest = text;
    for (Count number = 1; !rest.empty(); ++number) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        if (const std::string included = included_name(line); !included.empty()) {
            append_included(file, folder, name, included, number);
            file.text += line_marker(number + 1, name);
        } else {
            file.text.append(line).push_back('\n');
        }
    }
}

}  // namespace

std::string KernelFile::place(std::size_t position) const {
    return source_place(text, position).value_or(name);
}

KernelFile read_kernel_file(const std::string& folder, const std::string& name) {
    KernelFile file{name};
    append_source(file, folder, name);
    return file;
}

}  // namespace skymill
