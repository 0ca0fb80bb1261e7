#include "io/read/formats/psrfits.h"

#include <cmath>
#include <mutex>

#include "core/error.h"
#include "io/read/cards.h"
#include "io/read/format.h"
#include "io/read/formats/fits_table.h"
#include "io/read/formats/psrfits_subints.h"
#include "io/read/header.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"
#include "io/read/sign_survey.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

/// Fewer zero bytes than this at the end may well be samples.
constexpr Count least_padding_bytes = 16;

bool has_psrfits_signature(std::string_view head) {
    return head.starts_with("SIMPLE  =");
}

SampleType stored_type(const Header& header, const FitsTable::Column& data, const std::string& name) {
    const Count bits = header.count("NBITS");
    const bool is_signed = header.number("SIGNINT") == 1;
    if (bits == 8 && is_signed) return SampleType::int8;
    if (bits == 1 || bits == 2 || bits == 4 || bits == 8) return code_type(bits);
    if (bits == 16) return SampleType::int16;
    if (bits != 32) fail("{}: NBITS is {}, but PSRFITS samples have 1, 2, 4, 8, 16 or 32 bits", name, bits);
    return data.type == SampleType::int32 ? SampleType::int32 : SampleType::float32;
}

/// A "subint" is one row of the FITS table; "rows" are time samples, as everywhere else.
class PsrfitsReader : public FormatReader {
public:
    explicit PsrfitsReader(Source source)
        : source_(std::move(source)), table_(open_fits_table(source_.file(), "SUBINT")) {
        info_.format = "PSRFITS";
        info_.header = std::move(table_.header);
        const Header header(info_.header, source_.name());
        find_columns(header);
        describe(header);
        place_subints(header);
        find_signed_pols(header);
        calibrated_ =
            first_signed_pol_ < pols() || zero_level_ != 0 || data_->scale != 1 || data_->zero != 0 || has_scales();
        info_.samples = calibrated_ ? SampleFormat{SampleType::float32} : stored_;
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery{box[time_axis].count};
        const std::vector<Box> gaps = visit_spans(spans_, box, [&](Count subint, const Box& part) {
            const std::vector<float> weights = factors(weights_, subint, 0, part[channel_axis], 1);
            if (calibrated_) {
                const Count position =
                    (part[time_axis].first - box[time_axis].first) * box_size(box) / box[time_axis].count;
                read_calibrated(subint, part, weights, reinterpret_cast<float*>(into.data()) + position);
            } else {
                read_stored(subint, part, box, into.data());
            }
            note_missing(subint, part, weights, delivery.missing);
        });
        delivery.missing.insert(delivery.missing.end(), gaps.begin(), gaps.end());
        return delivery;
    }

private:
    using Column = FitsTable::Column;

    Count channels() const { return info_.axes[channel_axis].length; }
    Count pols() const { return info_.axes[pol_axis].length; }

    void find_columns(const Header& header) {
        const std::string& name = source_.name();
        const std::string mode = header.text("OBS_MODE");
        if (mode == "PSR" || mode == "CAL")
            fail("{}: this is a folded archive; only search-mode PSRFITS is read", name);
        data_ = table_.find("DATA");
        if (data_ == nullptr) fail("{}: its SUBINT table has no DATA column", name);
        stored_ = {stored_type(header, *data_, name)};
        if (stored_.bits() < 8 && header.number("SIGNINT") == 1) {
            stored_.levels = twos_complement_levels(stored_.bits());
        }
        subint_rows_ = header.count("NSBLK");
        set_shape(info_, name, subint_rows_, 1, header.count("NPOL"), header.count("NCHAN"));
        const Count needed = stored_.bytes(subint_rows_ * info_.row_size());
        if (needed != data_->bytes) {
            fail("{}: NSBLK, NPOL, NCHAN and NBITS make {} bytes, but DATA has {}; the header contradicts the data",
                 name, needed, data_->bytes);
        }
        zero_level_ = static_cast<float>(std::abs(header.number("ZERO_OFF").value_or(0)));

        const auto per_channel = [&](const std::string& column_name) {
            const Column* column = table_.find(column_name);
            if (column == nullptr || column->length() == channels() || column->length() == info_.row_size())
                return column;
            fail("{}: {} has {} entries for {} channels; the header contradicts the data", name, column_name,
                 column->length(), channels());
        };
        weights_ = per_channel("DAT_WTS");
        scales_ = per_channel("DAT_SCL");
        offsets_ = per_channel("DAT_OFFS");
        frequencies_ = per_channel("DAT_FREQ");

        const double duration = header.number("TBIN").value_or(0) * static_cast<double>(subint_rows_);
        subints_ = count_subints(source_.file(), table_, duration, info_.warnings);
        if (subints_ > table_.rows) as_declared = false;
    }

    /// GUPPI and its descendants store Q, U and V, or the cross terms, as signed bytes beside unsigned powers, and no
    /// card says so. Other programs copy their headers, so the samples decide where they can.
    void find_signed_pols(const Header& header) {
        if (stored_.type != SampleType::uint8 || pols() != 4 || zero_level_ != 0 || data_->zero != 0) return;
        const Count first = info_.observation.polarisations == Polarisations::total_first ? 1 : 2;
        constexpr Count surveyed_samples = 1 << 16;
        const Range rows{0, std::min(subint_rows_, ceil_div(surveyed_samples, channels()))};
        const Range band{0, std::min(channels(), surveyed_samples)};
        SignSurvey survey;
        for (Count subint = 0; subint < subints_; subint += ceil_div(subints_, 4)) {
            const Box part{{spans_[subint].first, rows.count}, {0, 1}, between(first, pols()), band};
            const Scratch samples(box_size(part));
            read_stored(subint, part, part, samples.data());
            survey.add(samples.bytes());
        }
        const std::string backend = header.text("BACKEND");
        const bool guppi = (backend.ends_with("UPPI") || backend == "VEGAS") && !header.has("SIGNINT");
        if (survey.is_signed().value_or(guppi)) first_signed_pol_ = first;
    }

    void describe(const Header& header) {
        Observation& observation = info_.observation;
        observation.source_name = header.text("SRC_NAME");
        observation.telescope = header.text("TELESCOP");
        observation.right_ascension_hours = from_sexagesimal(header.text("RA"));
        observation.declination_degrees = from_sexagesimal(header.text("DEC"));
        observation.polarisations = polarisations_named(header.text("POL_TYPE"));
        if (observation.polarisations == Polarisations::unknown || pols() == 1) {
            observation.polarisations = polarisations_counted(pols());
        }
        // Recorders that do not dedisperse write a 0.
        if (const auto dm = header.number("CHAN_DM"); dm != 0) observation.coherent_dm = dm;
        set_sampling(info_, header.number("TBIN"));
        set_channels_about(info_, header.number("OBSFREQ"), header.number("CHAN_BW"));
        if (frequencies_ == nullptr || subints_ == 0) return;

        const auto centres = table_.read<double>(source_.file(), *frequencies_, 0, {0, channels()});
        if (centres[0] == 0 && centres.back() == 0) return;
        const double last = table_.read<double>(source_.file(), *frequencies_, subints_ - 1, {0, 1})[0];
        const double width = std::abs(channels() > 1 ? centres[1] - centres[0] : header.number("CHAN_BW").value_or(0));
        if (last > 0 && width > 0 && std::abs(last - centres[0]) > width / 2) {
            fail(
                "{}: DAT_FREQ starts at {} MHz in the first subint and at {} MHz in the last; a band that moves is not "
                "read",
                source_.name(), centres[0], last);
        }
        if (channels() == 1) return set_channels(info_, centres[0], header.number("CHAN_BW"));
        const double precision = frequencies_->type == SampleType::float32 ? 2e-7 : 1e-12;
        set_channel_table(info_, centres, precision * std::max(centres[0], centres.back()));
    }

    /// Nothing if the table lacks the column.
    std::optional<double> scalar(const std::string& name, Count subint) const {
        const Column* column = table_.find(name);
        if (column == nullptr || subint >= subints_) return std::nullopt;
        return table_.read<double>(source_.file(), *column, subint, {0, 1})[0];
    }

    /// Each subint's place in time, counted in subints. A recorder that falls behind leaves some out.
    std::vector<Count> subint_slots(double duration) {
        std::vector<Count> slots(subints_);
        for (Count subint = 0; subint < subints_; ++subint) slots[subint] = subint;
        if (subints_ < 2 || duration <= 0) return slots;
        const double origin = scalar("OFFS_SUB", 0).value_or(0);
        const auto exact = [&](Count subint) { return (scalar("OFFS_SUB", subint).value_or(0) - origin) / duration; };
        const double last = exact(subints_ - 1);
        if (last == 0 || std::abs(last - static_cast<double>(subints_ - 1)) < 0.5) return slots;

        std::vector<Count> stamped{0};
        for (Count subint = 1; subint < subints_; ++subint) {
            const double place = exact(subint);
            if (!(std::abs(place - std::round(place)) < 0.01 &&
                  std::round(place) > static_cast<double>(stamped.back()))) {
                info_.warnings.emplace_back("OFFS_SUB does not agree with TBIN; the subints are taken to have no gaps");
                return slots;
            }
            check_gaps(source_.name(), place * static_cast<double>(subint_rows_), subints_ * subint_rows_);
            stamped.push_back(std::llround(place));
        }
        info_.warnings.push_back(
            fmt::format("{} subints were not recorded, and are missing", stamped.back() + 1 - subints_));
        as_declared = false;
        return stamped;
    }

    void place_subints(const Header& header) {
        const double duration = header.number("TBIN").value_or(0) * static_cast<double>(subint_rows_);
        for (const Count slot : subint_slots(duration)) spans_.push_back({slot * subint_rows_, subint_rows_});
        const double padding = static_cast<double>(subints_ * subint_rows_) - header.number("NSTOT").value_or(0);
        length_is_stated_ = subints_ < table_.rows;
        if (subints_ > 0 && padding >= 0 && padding < static_cast<double>(subint_rows_)) {
            spans_.back().count -= static_cast<Count>(padding);
            length_is_stated_ = true;
        }
        info_.axes[time_axis].length = spans_.empty() ? 0 : spans_.back().end();

        const double centre = scalar("OFFS_SUB", 0).value_or(0);
        const double delay = centre != 0 ? centre - scalar("TSUBINT", 0).value_or(duration) / 2
                                         : header.number("NSUBOFFS").value_or(0) * duration;
        info_.observation.start = mjd_in_scan(header, delay);
    }

    /// The entries of `column` for `range` of the channels, or `otherwise` for each if the table lacks it.
    std::vector<float> factors(const Column* column, Count subint, Count pol, Range range, float otherwise) const {
        if (column == nullptr) {
            std::vector<float> same(range.count, otherwise);
            return same;
        }
        if (column->length() > channels()) range.first += pol * channels();
        return table_.read<float>(source_.file(), *column, subint, range);
    }

    /// Whether the stored numbers differ from the values anywhere that has weight.
    bool has_scales() const {
        const Range all{0, channels()};
        for (Count subint = 0; subint < subints_; ++subint) {
            const std::vector<float> weights = factors(weights_, subint, 0, all, 1);
            for (Count pol = 0; pol < pols(); ++pol) {
                const std::vector<float> scales = factors(scales_, subint, pol, all, 1);
                const std::vector<float> offsets = factors(offsets_, subint, pol, all, 0);
                for (Count at = 0; at < all.count; ++at) {
                    if (weights[at] != 0 && (weights[at] != 1 || scales[at] != 1 || offsets[at] != 0)) return true;
                }
            }
        }
        return false;
    }

    /// Writes `part` to its place in the dense array of `box`; the two differ only in time.
    void read_stored(Count subint, const Box& part, const Box& box, std::byte* into) const {
        const Count bits = stored_.bits();
        Transfer transfer =
            plan_transfer(bits, part, {spans_[subint], {}, {}, {}}, dense_strides({1, 1, pols(), channels()}), box,
                          dense_strides(box_shape(box)));
        if (bits < 8) transfer.high_first_bits = bits;
        transfer.read(source_.file(), table_.offset_of(*data_, subint), into);
        if (bits > 8) swap_bytes(std::span(into + stored_.bytes(transfer.to), stored_.bytes(box_size(part))), bits / 8);
    }

    void read_calibrated(Count subint, const Box& part, const std::vector<float>& weights, float* into) const {
        const Scratch packed(stored_.bytes(box_size(part)));
        read_stored(subint, part, part, packed.data());
        const Range range = part[channel_axis];
        const auto gain = static_cast<float>(data_->scale);
        const auto zero = static_cast<float>(zero_level_ - data_->zero);
        for (Count pol = 0; pol < part[pol_axis].count; ++pol) {
            const std::vector<float> scales = factors(scales_, subint, part[pol_axis].first + pol, range, 1);
            const std::vector<float> offsets = factors(offsets_, subint, part[pol_axis].first + pol, range, 0);
            const SampleFormat format =
                part[pol_axis].first + pol < first_signed_pol_ ? stored_ : SampleFormat{SampleType::int8};
            for (Count row = 0; row < part[time_axis].count; ++row) {
                const Count first = (row * part[pol_axis].count + pol) * range.count;
                const std::span<float> values(into + first, range.count);
                unpack_samples(format, packed.data(), first, values);
                for (Count at = 0; at < range.count; ++at) {
                    values[at] = ((values[at] * gain - zero) * scales[at] + offsets[at]) * weights[at];
                }
            }
        }
    }

    /// The rows at the end of the last subint that hold only zero bytes.
    Range find_padding() const {
        const Count start = table_.offset_of(*data_, subints_ - 1);
        Count used = data_->bytes;
        for (bool all_zero = true; used > 0 && all_zero;) {
            std::string piece(std::min<Count>(used, 1 << 16), '\0');
            used -= std::ssize(piece);
            source_.file().read_at(start + used, std::as_writable_bytes(std::span(piece)));
            const auto last = piece.find_last_not_of('\0');
            all_zero = last == std::string::npos;
            if (!all_zero) used += static_cast<Count>(last) + 1;
        }
        if (data_->bytes - used < least_padding_bytes) return {};
        return between(spans_.back().first + ceil_div(used * 8, info_.row_size() * stored_.bits()),
                       spans_.back().end());
    }

    void note_missing(Count subint, Box part, const std::vector<float>& weights, std::vector<Box>& missing) {
        if (subint == subints_ - 1 && !length_is_stated_) {
            const std::lock_guard lock(padding_mutex_);
            if (!padding_) padding_ = find_padding();
            const Range padded = overlap(*padding_, part[time_axis]);
            if (!padded.empty()) missing.emplace_back(part)[time_axis] = padded;
            part[time_axis].count -= padded.count;
        }
        const Count first = part[channel_axis].first;
        for (Count at = 0; at < std::ssize(weights) && !part[time_axis].empty(); ++at) {
            if (weights[at] != 0) continue;
            if (at == 0 || weights[at - 1] != 0) missing.emplace_back(part)[channel_axis] = {first + at, 0};
            ++missing.back()[channel_axis].count;
        }
    }

    Source source_;
    FitsTable table_;
    const Column* data_ = nullptr;
    const Column* weights_ = nullptr;
    const Column* scales_ = nullptr;
    const Column* offsets_ = nullptr;
    const Column* frequencies_ = nullptr;
    SampleFormat stored_;
    float zero_level_ = 0;
    bool calibrated_ = false;
    /// From this one on, bytes are signed though `stored_` is not.
    Count first_signed_pol_ = unknown_length;

    Count subints_ = 0;
    Count subint_rows_ = 0;
    std::vector<Range> spans_;
    bool length_is_stated_ = false;
    /// Found on first need, since it takes reading a subint.
    std::optional<Range> padding_;
    std::mutex padding_mutex_;
};

Opened open_psrfits(Source source, const InputSettings& /*settings*/) {
    if (!has_psrfits_signature(source.peek(0, card_bytes))) {
        fail("{}: not a FITS file, or a damaged or compressed one: it does not start with SIMPLE", source.name());
    }
    return std::make_unique<PsrfitsReader>(std::move(source));
}

}  // namespace

bool is_other_fits(std::string_view head) {
    Attributes fields;
    const bool whole = parse_cards(head, fields).has_value();
    const std::string name;
    const Header header(fields, name);
    if (header.has("OBS_MODE") && header.text("FITSTYPE") == "PSRFITS")
        return !header.text("OBS_MODE").starts_with('S');
    return header.number("NAXIS").value_or(0) > 0 || (whole && !header.has("FITSTYPE") && !header.has("OBS_MODE"));
}

Format psrfits_format() {
    return {"psrfits", ".fits .sf", has_psrfits_signature, open_psrfits};
}

}  // namespace skymill
