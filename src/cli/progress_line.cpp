#include "cli/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <utility>

#include "cli/command.h"
#include "core/text.h"

namespace skymill {
namespace {

constexpr double seconds_between_lines = 10;
constexpr Count widest_bar = 30;

bool can_redraw() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Count terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string progress_figures(const Progress& progress) {
    std::vector<std::string> parts{progress.share ? fmt::format("{:3.0f}%", std::floor(*progress.share * 100))
                                                  : format_bytes(progress.bytes_read)};
    if (progress.jobs > 1) parts.push_back(fmt::format("{} of {} files", progress.jobs_ended, progress.jobs));
    parts.push_back(format_rate(progress.bytes_read, progress.seconds));
    if (progress.share && *progress.share > 0 && *progress.share < 1) {
        parts.push_back(format_seconds(std::ceil(progress.seconds * (1 / *progress.share - 1))) + " left");
    }
    return joined(parts);
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(can_redraw()) {}

void ProgressLine::show(const Progress& progress) {
    std::string line = progress_figures(progress);
    if (!on_terminal_) {
        if (progress.seconds < last_line_ + seconds_between_lines) return;
        last_line_ = progress.seconds;
        return say(trimmed(line));
    }
    // A line that wraps cannot be drawn over.
    const Count columns = terminal_columns() - 1;
    if (const Count width = std::min(widest_bar, columns - 50); progress.share && width > 0) {
        const std::string filled(static_cast<std::size_t>(*progress.share * static_cast<double>(width)), '#');
        line = fmt::format("[{:.<{}}] {}", filled, width, line);
    }
    std::fputs(fmt::format("\r{}\x1b[K", line.substr(0, columns)).c_str(), stderr);
    drawn_ = true;
}

void ProgressLine::clear() {
    if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

std::string format_rate(Count bytes, double seconds) {
    return format_bytes(seconds > 0 ? static_cast<Count>(static_cast<double>(bytes) / seconds) : 0) + "/s";
}

}  // namespace skymill
