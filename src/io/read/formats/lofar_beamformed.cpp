#include "core/error.h"
#include "core/text.h"
#include "io/read/formats/lofar.h"
#include "io/read/hdf5/dataset_reader.h"

namespace skymill {
namespace {

std::vector<std::string> stokes_datasets(const Hdf5Input& input) {
    std::vector<std::string> paths;
    for (const std::string& pointing : input.members("/", "SUB_ARRAY_POINTING_")) {
        for (const std::string& beam : input.members(pointing, "BEAM_")) {
            for (std::string& stokes : input.members(beam, "STOKES_")) paths.push_back(std::move(stokes));
        }
    }
    return paths;
}

std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

void describe_channels(const Hdf5Input& input, const std::string& beam, RecordingInfo& info) {
    const std::string coordinate = beam + "/COORDINATES/COORDINATE_1";
    std::vector<double> centres =
        input.has(coordinate) ? input.numbers(coordinate, "AXIS_VALUES_WORLD") : std::vector<double>{};
    if (std::ssize(centres) == info.axes[channel_axis].length) {
        // They are in Hz, whatever AXIS_UNITS says.
        for (double& centre : centres) centre /= 1e6;
        set_channel_table(info, std::move(centres));
    }
    const double width = lofar_quantity(Header(info.header, input.name()), "CHANNEL_WIDTH", "Hz") / 1e6;
    if (width > 0) info.observation.channel_width = info.observation.channel_width < 0 ? -width : width;
}

void describe_beam(const Header& header, RecordingInfo& info) {
    const double step = lofar_quantity(header, "SAMPLING_TIME", "s");
    const double rate = lofar_quantity(header, "SAMPLING_RATE", "Hz");
    set_sampling(info, step > 0 || rate <= 0 ? step : 1 / rate);
    Observation& observation = info.observation;
    observation.telescope = "LOFAR";
    observation.source_name = header.text("TARGETS");
    observation.start = Epoch::from_mjd(header.number("OBSERVATION_START_MJD"));
    observation.barycentric = header.number("BARYCENTERED").value_or(0) != 0;
    if (const auto degrees = header.number("POINT_RA")) observation.right_ascension_hours = *degrees / 15;
    observation.declination_degrees = header.number("POINT_DEC");

    const std::string component = header.text("STOKES_COMPONENT");
    const bool voltages = header.number("COMPLEX_VOLTAGE") == 1 || header.number("COMPLEX_VOLTAGES") == 1;
    const bool total = !voltages && (component == "I" || component.empty());
    observation.polarisations = total ? Polarisations::total_first : Polarisations::no_total;
    if (voltages)
        info.warnings.push_back(fmt::format("it holds only {:.20}, one of the four parts of the voltages", component));
}

}  // namespace

Opened open_lofar_beamformed(const Hdf5Input& input, const InputSettings& settings) {
    const std::vector<std::string> paths = stokes_datasets(input);
    if (paths.empty()) fail("{}: this LOFAR file holds no STOKES dataset", input.name());
    const std::string path = settings.dataset.empty() ? paths[0] : settings.dataset;
    if (std::ranges::count(paths, path) == 0) {
        fail("{}: '{}' is not one of its Stokes datasets; {}", input.name(), path, suggestion(path, paths));
    }
    auto reader = std::make_unique<DatasetReader>(std::make_unique<Dataset>(input, path),
                                                  std::vector{time_axis, channel_axis}, input.name());
    RecordingInfo& info = reader->description();
    info.format = "LOFAR beamformed";
    if (paths.size() > 1 && settings.dataset.empty()) {
        info.warnings.push_back(
            fmt::format("only {} of its {} datasets is read; input.dataset chooses another", path, paths.size()));
    }
    const std::string beam = parent_of(path);
    for (const std::string& object : {path, beam, parent_of(beam), std::string("/")})
        info.header.merge(input.attributes(object));
    if (Header(info.header, input.name()).number("FOLDED_DATA") == 1) {
        fail("{}: FOLDED_DATA is set, so it holds profiles, not samples in time", input.name());
    }
    if (sample_bits(info.samples.type) < 32) {
        fail("{}: {} is quantised, and its scales are not read; for the bare codes, give input.dataset and input.axes",
             input.name(), path);
    }
    describe_beam(Header(info.header, input.name()), info);
    describe_channels(input, beam, info);
    return reader;
}

}  // namespace skymill
