// A stamp is text. Its first line is the settings, and each further line begins with a word that says what it is:
//
//   from files|pipe|days
//   file BYTES MODIFIED CHANGED INODE GLANCE THOROUGH "PATH"
//   side-car BYTES MODIFIED CHANGED INODE GLANCE THOROUGH "PATH"
//   exports
//   export BYTES GLANCE THOROUGH "ENDING"
//
// The file ends with the stamp, the line "structure CHECKSUM FIRST COUNT FIRST COUNT ...", a marker, and the length of
// the stamp and that line together.

#include "io/keep/stamp.h"

#include <array>
#include <charconv>
#include <iomanip>
#include <sstream>

namespace skymill {
namespace {

constexpr std::string_view stamp_marker = "\nskymill stamp ";
constexpr Count stamp_length_digits = 7;
constexpr Count stamp_footer_bytes = std::ssize(stamp_marker) + stamp_length_digits;
constexpr std::string_view structure_word = "\nstructure ";
/// In the order of MadeFrom.
constexpr std::array<std::string_view, 3> made_from_words{"files", "pipe", "days"};

void write_mark(std::ostream& text, const char* word, const FileMark& mark) {
    const FileStatus& file = mark.status;
    text << fmt::format("{} {} {} {} {} {} {} ", word, file.bytes, file.modified_nanoseconds, file.changed_nanoseconds,
                        file.inode, mark.digest->glance, mark.digest->thorough)
         << std::quoted(file.real_path) << '\n';
}

FileMark read_mark(std::istream& text) {
    FileMark mark{.digest = Digest{}};
    FileStatus& file = mark.status;
    text >> file.bytes >> file.modified_nanoseconds >> file.changed_nanoseconds >> file.inode >> mark.digest->glance >>
        mark.digest->thorough >> std::quoted(file.real_path);
    if (file.bytes < 0) text.setstate(std::ios::failbit);
    return mark;
}

void read_line(std::istream& text, const std::string& word, Stamp& stamp) {
    if (word == "file") {
        stamp.files.push_back(read_mark(text));
    } else if (word == "side-car") {
        stamp.side_cars.push_back(read_mark(text));
    } else if (word == "exports") {
        stamp.exports.emplace();
    } else if (word == "export" && stamp.exports) {
        ExportMark& mark = stamp.exports->emplace_back();
        text >> mark.bytes >> mark.digest.glance >> mark.digest.thorough >> std::quoted(mark.ending);
        // Exports are removed by these names, so none may lead out of the result's folder.
        if (!mark.ending.starts_with('.') || mark.ending.find('/') != std::string::npos)
            text.setstate(std::ios::failbit);
    } else {
        text.setstate(std::ios::failbit);
    }
}

/// In skymill 0.1 each line was "BYTES MODIFIED PATH", after "with " for a side-car. A pipe had no bytes.
void read_lines_of_format_1(std::istream& text, Stamp& stamp) {
    for (std::string line; std::getline(text, line);) {
        const bool is_side_car = line.starts_with("with ");
        std::istringstream fields(is_side_car ? line.substr(5) : line);
        FileStatus file;
        if (fields >> file.bytes >> file.modified_nanoseconds >> std::ws && std::getline(fields, file.real_path))
            (is_side_car ? stamp.side_cars : stamp.files).push_back({file});
    }
    stamp.made_from = !stamp.files.empty() && stamp.files[0].status.bytes == 0 ? MadeFrom::pipe : MadeFrom::files;
}

bool has_structure(const File& file, const std::string& line) {
    std::istringstream numbers(line);
    std::uint32_t checksum = 0;
    numbers >> checksum;
    std::vector<Range> parts;
    const Count bytes = file.size();
    for (Range part; numbers >> part.first >> part.count; parts.push_back(part)) {
        const Count free_from = parts.empty() ? 0 : parts.back().end();
        if (part.first < free_from || part.count < 0 || part.count > bytes - part.first) return false;
    }
    return checksum_of(file, parts) == checksum;
}

}  // namespace

std::string stamp_text(const Stamp& stamp) {
    std::ostringstream text;
    text << stamp.settings << "\nfrom " << made_from_words.at(static_cast<std::size_t>(stamp.made_from)) << '\n';
    for (const FileMark& mark : stamp.files) write_mark(text, "file", mark);
    for (const FileMark& mark : stamp.side_cars) write_mark(text, "side-car", mark);
    if (!stamp.exports) return text.str();
    text << "exports\n";
    for (const ExportMark& mark : *stamp.exports) {
        text << fmt::format("export {} {} {} ", mark.bytes, mark.digest.glance, mark.digest.thorough)
             << std::quoted(mark.ending) << '\n';
    }
    return text.str();
}

Stamp parse_stamp(const std::string& text) {
    if (std::ssize(text) > most_stamp_bytes) fail("the stamp is longer than {} bytes", most_stamp_bytes);
    std::istringstream lines(text);
    Stamp stamp;
    std::getline(lines, stamp.settings);
    if (lines.peek() != 'f') {
        read_lines_of_format_1(lines, stamp);
    } else {
        std::string word;
        lines >> word >> word;
        const auto* known = std::ranges::find(made_from_words, word);
        if (known == made_from_words.end()) fail("the stamp does not say what the result is made from");
        stamp.made_from = static_cast<MadeFrom>(known - made_from_words.begin());
        while (lines >> word) {
            read_line(lines, word, stamp);
            if (!lines) fail("a line of the stamp is damaged");
        }
    }
    if (stamp.made_from == MadeFrom::files && stamp.files.empty()) fail("the stamp names no recording");
    return stamp;
}

void append_stamp(const File& file, const std::string& stamp, const std::vector<Range>& structure) {
    std::string text = fmt::format("{}{}{}", stamp, structure_word, checksum_of(file, structure));
    for (const Range part : structure) text += fmt::format(" {} {}", part.first, part.count);
    if (std::ssize(text) > most_stamp_bytes) fail("{}: it has too many exports or joined files to list", file.name());
    text += fmt::format("{}{:0{}}", stamp_marker, text.size(), stamp_length_digits);
    file.write_at(file.size(), std::as_bytes(std::span(text)));
}

std::optional<StampCopy> read_stamp_copy(const std::string& path) {
    try {
        const File file = File::open(path);
        const Count end = file.size() - stamp_footer_bytes;
        if (end < 0) return std::nullopt;
        const std::string footer = file.text_at({end, stamp_footer_bytes});
        if (!footer.starts_with(stamp_marker)) return std::nullopt;
        Count length = 0;
        std::from_chars(footer.data() + stamp_marker.size(), footer.data() + footer.size(), length);
        if (length <= 0 || length > end) return std::nullopt;
        const std::string text = file.text_at({end - length, length});
        const std::size_t line = text.rfind(structure_word);
        // Results of skymill 0.1 have no such line. Any program that changed one has cut the whole copy off.
        const bool intact = line == std::string::npos || has_structure(file, text.substr(line + structure_word.size()));
        return StampCopy{parse_stamp(text.substr(0, line)), intact};
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace skymill
