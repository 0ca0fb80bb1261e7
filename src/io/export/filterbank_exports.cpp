#include <array>
#include <cmath>
#include <list>

#include "core/error.h"
#include "core/quantity.h"
#include "io/export/exporter.h"
#include "io/export/filterbank_writer.h"

namespace skymill {
namespace {

enum class Container { sigproc, hdf5 };

/// The share of the step by which a channel may lie off the even grid that the header describes.
constexpr double grid_tolerance = 0.05;

/// For each of beam, pol and channel, its position in the stream, or -1.
std::array<int, 3> inner_positions(const StreamInfo& stream) {
    return {stream.find("beam"), stream.find("pol"), stream.find("channel")};
}

/// For one beam, with the channels in the stream's order.
FilterbankHeader header_of(const StreamInfo& stream) {
    const double tsamp = sample_interval(stream);
    std::vector<std::string> expected{"beam", "pol", "channel"};
    std::erase_if(expected, [&](const std::string& name) { return !stream.has(name); });
    if (!stream.has("channel") || stream.inner_axes() != expected) {
        fail("a filterbank is time x beam x pol x channel, but its shape is {}", describe_shape(stream.axes));
    }
    const Axis& channels = stream.axis("channel");
    const Quantity unit = unit_quantity(channels.unit);
    if (unit.dimension != Dimension::frequency) {
        fail("the frequencies of its channels are not known; give `input.fch1` and `input.foff`");
    }
    double step = channels.step;
    if (!channels.values.empty() && channels.length > 1) {
        step = (channels.values.back() - channels.values[0]) / static_cast<double>(channels.length - 1);
        for (Count i = 0; i < channels.length; ++i) {
            if (std::abs(channels.at(i) - channels.at(0) - step * static_cast<double>(i)) >=
                grid_tolerance * std::abs(step)) {
                fail("its channels are not evenly spaced, from channel {} on; `select` a range that is", i);
            }
        }
    }
    const double megahertz = unit.value / 1e6;
    return {.observation = stream.observation,
            .first_time = stream.axes[0].origin,
            .tsamp = tsamp,
            .fch1 = channels.at(0) * megahertz,
            .foff = step * megahertz,
            .rows = stream.rows(),
            .pols = stream.split("pol").length,
            .channels = channels.length};
}

class FilterbankExporter final : public StreamExporter {
public:
    FilterbankExporter(const StreamInfo& stream, const Destination& destination, Container container)
        : positions_(inner_positions(stream)), header_(header_of(stream)) {
        // PRESTO and Heimdall take the first channel for the highest, whatever the header says.
        flipped_ = container == Container::sigproc && header_.foff > 0;
        if (flipped_) {
            header_.fch1 += header_.foff * static_cast<double>(header_.channels - 1);
            header_.foff = -header_.foff;
        }
        const Axis beams = stream.has("beam") ? stream.axis("beam") : Axis{"beam"};
        if (destination.standard_output && beams.length > 1 && header_.pols > 1) {
            fail("standard output takes several beams or several polarisations, not both; `select` one");
        }
        const bool one_file = destination.standard_output || (container == Container::hdf5 && header_.pols == 1);
        header_.beams = one_file ? beams.length : 1;
        for (Count beam = 1; beam < header_.beams; ++beam) {
            if (beams.at(beam) == beams.at(0) + static_cast<double>(beam)) continue;
            fail("one file can only number its beams consecutively; `select` a range of beams, or export 'fil' files");
        }
        for (Count beam = 0; beam < beams.length; beam += header_.beams) {
            header_.first_beam = std::llround(beams.at(beam));
            const bool named = header_.beams == 1 && stream.has("beam");
            open(destination, container, destination.part + (named ? destination.beam_suffix(beams.at(beam)) : ""));
        }
    }

    void write(const Box& box, std::span<const float> values) override {
        const auto along = [&](int axis) { return positions_[axis] < 0 ? Range{0, 1} : box[positions_[axis]]; };
        const Range beams = along(0);
        const Range pols = along(1);
        Range channels = along(2);
        if (flipped_) channels.first = header_.channels - channels.end();
        if (header_.beams > 1) return write_part(*writers_[0], {box[0], beams, channels}, values, beams.count);
        for (Count beam = 0; beam < beams.count; ++beam) {
            write_part(*writers_[beams.first + beam], {box[0], pols, channels},
                       values.subspan(beam * pols.count * channels.count), beams.count * pols.count);
        }
    }

    void finish(Count /*rows*/) override {
        for (const auto& writer : writers_) writer->finish();
        for (File& file : files_) file.close();
    }

private:
    void open(const Destination& destination, Container container, const std::string& suffix) {
        if (destination.standard_output) {
            writers_.push_back(stream_sigproc(files_.emplace_back(File::standard_output()), header_));
            return;
        }
        const bool hdf5 = container == Container::hdf5;
        const File& file = files_.emplace_back(destination.add(suffix + (hdf5 ? ".h5" : ".fil")));
        writers_.push_back(hdf5 ? write_filterbank_hdf5(file, header_) : write_sigproc(file, header_));
    }

    /// Each row of `values` has `spectra_in_row` spectra, the first of which are those of `box`.
    void write_part(FilterbankWriter& writer, const Box& box, std::span<const float> values, Count spectra_in_row) {
        if (!flipped_ && spectra_in_row == box[1].count) return writer.write(box, std::as_bytes(values));
        const Count channels = box[2].count;
        gathered_.resize(box_size(box));
        auto next = gathered_.begin();
        for (Count row = 0; row < box[0].count; ++row) {
            for (Count i = 0; i < box[1].count; ++i) {
                const auto spectrum = values.subspan((row * spectra_in_row + i) * channels, channels);
                next = flipped_ ? std::ranges::reverse_copy(spectrum, next).out : std::ranges::copy(spectrum, next).out;
            }
        }
        writer.write(box, std::as_bytes(std::span(gathered_)));
    }

    std::array<int, 3> positions_;
    FilterbankHeader header_;
    bool flipped_ = false;
    std::list<File> files_;
    std::vector<std::unique_ptr<FilterbankWriter>> writers_;
    std::vector<float> gathered_;
};

}  // namespace

void check_filterbank(const StreamInfo& stream) {
    header_of(stream);
}

std::unique_ptr<StreamExporter> export_fil(const StreamInfo& stream, const Destination& destination) {
    return std::make_unique<FilterbankExporter>(stream, destination, Container::sigproc);
}

std::unique_ptr<StreamExporter> export_filterbank_hdf5(const StreamInfo& stream, const Destination& destination) {
    return std::make_unique<FilterbankExporter>(stream, destination, Container::hdf5);
}

}  // namespace skymill
