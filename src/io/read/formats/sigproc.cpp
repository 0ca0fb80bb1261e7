#include "io/read/formats/sigproc.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/read/flat_reader.h"
#include "io/read/formats/sigproc_header.h"
#include "io/read/header.h"
#include "io/read/samples.h"
#include "io/read/sign_survey.h"
#include "io/sigproc_telescopes.h"

namespace skymill {
namespace {

/// Looks at stretches from all over a file, or at the start of a pipe.
SignSurvey survey_signs(Source& source, Count offset, Count width) {
    constexpr Count stretch_bytes = 1 << 16;
    const Count stretches = source.is_pipe() ? 1 : 8;
    const Count spacing =
        source.is_pipe() ? 0 : std::max((source.size() - offset) / width / stretches * width, stretch_bytes);
    SignSurvey survey;
    for (Count i = 0; i < stretches; ++i) {
        survey.add(std::as_bytes(std::span(source.peek(offset + i * spacing, stretch_bytes))), width);
    }
    return survey;
}

/// SIGPROC's own programs write a `signed` of -1 for signed samples and +1 for unsigned. PRESTO's and others write +1
/// for signed, so there the samples decide.
bool has_signed_samples(Source& source, Count offset, RecordingInfo& info) {
    const Header header(info.header, source.name());
    const double flag = header.number("signed").value_or(0);
    if (flag <= 0) return flag < 0;
    const SignSurvey survey = survey_signs(source, offset, header.count("nbits") / 8);
    if (const auto shown = survey.is_signed()) return *shown;
    if (survey.straddles_zero()) {
        info.warnings.push_back(
            fmt::format("writers disagree on what a `signed` of 1 means, and the samples do not tell; they are taken "
                        "as signed, and "
                        "input.type=uint{} overrides that",
                        header.count("nbits")));
    }
    return survey.straddles_zero();
}

SampleType sample_type(Source& source, Count offset, const InputSettings& settings, RecordingInfo& info) {
    const std::string& name = source.name();
    const Count bits = Header(info.header, name).count("nbits");
    if (settings.type) {
        if (settings.type->complex || settings.type->bits() != bits) {
            fail("{}: nbits is {}, so input.type must be a real type of that size", name, bits);
        }
        return settings.type->type;
    }
    if ((bits == 8 || bits == 16) && has_signed_samples(source, offset, info)) {
        return bits == 8 ? SampleType::int8 : SampleType::int16;
    }
    if (bits == 1 || bits == 2 || bits == 4 || bits == 8) return code_type(bits);
    if (bits != 16 && bits != 32)
        fail("{}: nbits is {}, but SIGPROC samples have 1, 2, 4, 8, 16 or 32 bits", name, bits);
    return bits == 16 ? SampleType::uint16 : SampleType::float32;
}

void check_runs_along_time(const Header& header, const std::string& name) {
    const double type = header.number("data_type").value_or(0);
    const char* content = type == 3 ? "folded profiles" : type == 4 || type == 5 ? "a Fourier spectrum" : nullptr;
    if (content != nullptr) fail("{}: data_type is {}, so it holds {}, not samples in time", name, type, content);
}

/// From the digits ddmmss.s read as one number.
std::optional<double> from_digits(std::optional<double> digits) {
    if (!digits) return std::nullopt;
    const double size = std::abs(*digits);
    const double minutes = std::fmod(std::floor(size / 100), 100);
    return std::copysign(std::floor(size / 10000) + minutes / 60 + std::fmod(size, 100) / 3600, *digits);
}

/// Whether the IF axis holds beams. One beam of a receiver that has as many beams as products looks the same.
bool holds_beams(const Header& header, const InputSettings& settings) {
    if (!settings.axes.empty()) return std::ranges::count(settings.axes, beam_axis) > 0;
    return header.has("nbeams") && header.number("nbeams") == header.number("nifs");
}

void compare_with_stated_length(RecordingInfo& info, const std::string& name) {
    const double stated = Header(info.header, name).number("nsamples").value_or(0);
    Count& rows = info.axes[time_axis].length;
    if (stated <= 0 || rows == unknown_length) return;
    const auto count = static_cast<Count>(stated);
    // Under 8 bits, the last byte may be filled out with what looks like further samples.
    if (count < rows && info.samples.bytes(count * info.row_size()) == info.samples.bytes(rows * info.row_size())) {
        rows = count;
    }
    if (count != rows) {
        info.warnings.push_back(fmt::format("nsamples says {}, but the file holds {}; those are read", count, rows));
    }
}

Opened open_sigproc(Source source, const InputSettings& settings) {
    const std::string name = source.name();
    if (!settings.axes.empty() && settings.axes != std::vector{time_axis, beam_axis, channel_axis} &&
        settings.axes != std::vector{time_axis, pol_axis, channel_axis}) {
        fail("{}: input.axes of a SIGPROC file is time,beam,channel or time,pol,channel", name);
    }
    SigprocHeader parsed = read_sigproc_header(source);
    RecordingInfo info{"SIGPROC"};
    info.header = std::move(parsed.fields);
    const Header header(info.header, name);
    check_runs_along_time(header, name);
    info.samples.type = sample_type(source, parsed.bytes, settings, info);
    const Count listed = std::ssize(parsed.channel_table);
    const Count channels = header.count("nchans", std::max<Count>(listed, 1));
    const Count ifs = header.count("nifs", 1);
    const bool beams = holds_beams(header, settings);
    set_shape(info, name, 0, beams ? ifs : 1, beams ? 1 : ifs, channels);
    describe_filterbank(info, name);
    if (listed > 0) {
        if (listed != channels) fail("{}: nchans is {}, but the header lists {} frequencies", name, channels, listed);
        set_channel_table(info, std::move(parsed.channel_table));
    }
    info.observation.right_ascension_hours = from_digits(header.number("src_raj"));
    info.observation.declination_degrees = from_digits(header.number("src_dej"));
    if (!parsed.unknown_keys.empty()) {
        info.warnings.push_back(
            fmt::format("unknown header keys were passed over: {:.200}", joined(parsed.unknown_keys)));
    }
    auto reader = std::make_unique<FlatReader>(std::move(source), std::move(info), FlatLayout{parsed.bytes});
    reader->as_declared = listed == 0 && parsed.unknown_keys.empty();
    compare_with_stated_length(reader->description(), name);
    return reader;
}

}  // namespace

void describe_filterbank(RecordingInfo& info, const std::string& name) {
    const Header header(info.header, name);
    set_sampling(info, header.number("tsamp"));
    set_channels(info, header.number("fch1"), header.number("foff"));
    Observation& observation = info.observation;
    observation.source_name = header.text("source_name");
    observation.telescope = sigproc::telescope_name(header.number("telescope_id").value_or(0));
    observation.start = Epoch::from_mjd(header.number("tstart"));
    observation.barycentric = header.number("barycentric").value_or(0) != 0 || header.number("pulsarcentric") == 1;
    observation.polarisations =
        info.samples.complex ? Polarisations::voltages : polarisations_counted(info.axes[pol_axis].length);
    // Some writers put a refdm in every file; only a single series is taken to be dedispersed.
    if (info.axes[channel_axis].length == 1) observation.dedispersed_at = header.number("refdm");
}

Format sigproc_format() {
    return {"sigproc", ".fil .tim", has_sigproc_signature, open_sigproc};
}

}  // namespace skymill
