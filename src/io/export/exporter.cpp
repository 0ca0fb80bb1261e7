#include "io/export/exporter.h"

#include "core/error.h"
#include "io/keep/publication.h"

namespace skymill {

std::string Destination::beam_suffix(double beam) const {
    const Axis& beams = recording->axes[beam_axis];
    return beams.length == 1 && beam == beams.at(0) ? "" : fmt::format("_beam{}", beam);
}

File Destination::add(const std::string& ending) const {
    return files->add_export(stem + ending);
}

File Destination::reopen(const std::string& ending) const {
    return files->reopen_export(stem + ending);
}

void Destination::write_text(const std::string& ending, std::string_view text) const {
    File file = standard_output ? File::standard_output() : add(ending);
    file.write(text);
    file.close();
}

double sample_interval(const StreamInfo& stream) {
    if (is_complex(stream.element)) fail("its values are complex; put a `power` stage before it");
    if (stream.axes.empty() || !stream.is_row_axis("time")) {
        fail("it must run along time, but its shape is {}", describe_shape(stream.axes));
    }
    const Axis& time = stream.axes[0];
    if (time.unit != "s") fail("the time between its samples is not known; give `input.tsamp`");
    if (!time.values.empty()) fail("its samples are not evenly spaced in time; select a range, not a list");
    return time.step;
}

}  // namespace skymill
