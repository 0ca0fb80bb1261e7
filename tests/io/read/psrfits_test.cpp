#include <fmt/format.h>

#include "io/read/joined.h"
#include "io/read/reading.h"
#include "io/read/recognise.h"

namespace skymill::test {
namespace {

constexpr Count subint_rows = 16;
constexpr Count fits_pols = 2;
constexpr Count fits_channels = 5;
constexpr Count fits_row_size = fits_pols * fits_channels;

std::string padded(std::string unit, char filler) {
    unit.resize(round_up(std::ssize(unit), 2880), filler);
    return unit;
}

/// Three subints of half a second. Channel 1 of the second has no weight.
struct Psrfits {
    int bits = 8;
    bool scaled = false;
    Count start_second = 0;
    std::vector<Count> slots{0, 1, 2};
    Count recorded_rows = 3 * subint_rows;
    std::string mode = "'SEARCH'";
    std::vector<std::pair<std::string, std::string>> extra;

    Count code(Count index) const {
        if (index >= recorded_rows * fits_row_size) return 0;
        return bits > 8 ? scrambled(index, 2000) - 1000 : scrambled(index, Count{1} << bits);
    }
    float scale(Count subint, Count entry) const { return scaled ? static_cast<float>(1 + subint + entry) : 1; }
    float offset(Count subint, Count entry) const { return scaled ? static_cast<float>(100 * subint - entry) : 0; }
    float weight(Count subint, Count channel) const { return subint == 1 && channel == 1 ? 0 : scaled ? 0.5F : 1; }

    double value(Count t, Count p, Count c) const {
        const Count subint = t / subint_rows;
        const Count entry = p * fits_channels + c;
        if (weight(subint, c) == 0 || t >= recorded_rows) return missing;
        const double stored = static_cast<double>(code(t * fits_row_size + entry)) - (scaled ? 1.5 : 0);
        return (stored * scale(subint, entry) + offset(subint, entry)) * weight(subint, c);
    }
    Truth truth() const {
        return [this](Count t, Count, Count p, Count c) { return value(t, p, c); };
    }

    std::string subint(Count index) const {
        std::string row = big_endian(0.25 + 0.5 * static_cast<double>(slots[index]));
        for (Count c = 0; c < fits_channels; ++c) row += big_endian(1400.1F - 0.1F * static_cast<float>(c));
        for (Count c = 0; c < fits_channels; ++c) row += big_endian(weight(index, c));
        for (Count entry = 0; entry < fits_row_size; ++entry) row += big_endian(offset(index, entry));
        for (Count entry = 0; entry < fits_row_size; ++entry) row += big_endian(scale(index, entry));
        const Count count = subint_rows * fits_row_size;
        if (bits <= 8)
            return row + packed(
                             count, bits, [&](Count i) { return code(index * count + i); }, true);
        for (Count i = index * count; i < (index + 1) * count; ++i) {
            row +=
                bits == 16 ? big_endian(static_cast<std::int16_t>(code(i))) : big_endian(static_cast<float>(code(i)));
        }
        return row;
    }

    std::string bytes() const {
        const std::string primary = cards({{"SIMPLE", "T"},
                                           {"BITPIX", "8"},
                                           {"NAXIS", "0"},
                                           {"FITSTYPE", "'PSRFITS'"},
                                           {"OBS_MODE", mode},
                                           {"SRC_NAME", "'it''s / here' / a comment"},
                                           {"DEC", "'-00:30:00.0'"},
                                           {"STT_IMJD", "60000"},
                                           {"STT_SMJD", std::to_string(start_second)},
                                           {"STT_OFFS", "0.0D0"}});
        const std::string data = bits <= 8    ? fmt::format("'{}B'", subint_rows * fits_row_size * bits / 8)
                                 : bits == 16 ? "'160I'"
                                              : "'160E'";
        std::vector<std::pair<std::string, std::string>> table{{"XTENSION", "'BINTABLE'"},
                                                               {"BITPIX", "8"},
                                                               {"NAXIS", "2"},
                                                               {"NAXIS1", std::to_string(subint(0).size())},
                                                               {"NAXIS2", "3"},
                                                               {"PCOUNT", "0"},
                                                               {"GCOUNT", "1"},
                                                               {"TFIELDS", "6"},
                                                               {"TTYPE1", "'OFFS_SUB'"},
                                                               {"TFORM1", "'1D'"},
                                                               {"TTYPE2", "'DAT_FREQ'"},
                                                               {"TFORM2", "'5E'"},
                                                               {"TTYPE3", "'DAT_WTS'"},
                                                               {"TFORM3", "'5E'"},
                                                               {"TTYPE4", "'DAT_OFFS'"},
                                                               {"TFORM4", "'10E'"},
                                                               {"TTYPE5", "'DAT_SCL'"},
                                                               {"TFORM5", "'10E'"},
                                                               {"TTYPE6", "'DATA'"},
                                                               {"TFORM6", data},
                                                               {"EXTNAME", "'SUBINT'"},
                                                               {"POL_TYPE", "'AABB'"},
                                                               {"NPOL", "2"},
                                                               {"NCHAN", "5"},
                                                               {"NSBLK", "16"},
                                                               {"TBIN", "0.03125"},
                                                               {"NBITS", std::to_string(bits)},
                                                               {"ZERO_OFF", scaled ? "1.5" : "'*'"}};
        table.insert(table.end(), extra.begin(), extra.end());
        return padded(primary, ' ') + padded(cards(table), ' ') + padded(subint(0) + subint(1) + subint(2), '\0');
    }
};

TEST_CASE("CHAN_DM gives the DM of coherent dedispersion, and input.coherent_dm overrides it") {
    const TemporaryFolder folder;
    const auto coherent_dm = [&](const std::string& card, const InputOptions& options = {}) {
        const Psrfits file{.extra = {{"CHAN_DM", card}}};
        return open_recording(save(folder, "a.sf", file.bytes()), options)->info().observation.coherent_dm;
    };
    CHECK(coherent_dm("250.5") == 250.5);
    for (const char* none : {"0.0", "'*'", "-3"}) CHECK(!coherent_dm(none));
    CHECK(coherent_dm("250.5", {{"coherent_dm", "30"}}) == 30);
    CHECK_THROWS_AS(coherent_dm("0", {{"coherent_dm", "-1"}}), UsageError);
}

TEST_CASE("PSRFITS is read at every width, calibrated only where it has scales") {
    const TemporaryFolder folder;
    for (const int bits : {1, 2, 4, 8, 16, 32}) {
        for (const bool scaled : {false, true}) {
            CAPTURE(bits);
            CAPTURE(scaled);
            const Psrfits file{bits, scaled};
            const auto reader = open_recording(save(folder, "a.sf", file.bytes()));
            check_recording(*reader, {48, 1, fits_pols, fits_channels}, file.truth());
            CHECK(reader->info().samples.bits() == (scaled ? 32 : bits));
        }
    }
}

TEST_CASE("a PSRFITS header is read, whatever the file is called") {
    const TemporaryFolder folder;
    const RecordingInfo info = open_recording(save(folder, "a [1]*(b).fits+2", Psrfits{}.bytes()))->info();
    CHECK(info.observation.source_name == "it's / here");
    CHECK(info.observation.declination_degrees == -0.5);
    CHECK(info.observation.mjd_at(0) == 60000);
    CHECK(info.observation.polarisations == Polarisations::two_hands);
    CHECK(info.axes[channel_axis].values.empty());
    CHECK(info.axes[channel_axis].at(4) == doctest::Approx(1399.7).epsilon(1e-7));
}

TEST_CASE("PSRFITS padding and subints that were not recorded are missing") {
    const TemporaryFolder folder;
    const Psrfits padding{.scaled = true, .recorded_rows = 37};
    check_recording(*open_recording(save(folder, "a.sf", padding.bytes())), {48, 1, fits_pols, fits_channels},
                    padding.truth());
    const Psrfits stated{.recorded_rows = 37, .extra = {{"NSTOT", "37"}}};
    check_recording(*open_recording(save(folder, "a.sf", stated.bytes())), {37, 1, fits_pols, fits_channels},
                    stated.truth());
    const Psrfits gap{.bits = 2, .slots = {0, 1, 4}};
    check_recording(*open_recording(save(folder, "a.sf", gap.bytes())), {80, 1, fits_pols, fits_channels},
                    [&](Count t, Count, Count p, Count c) {
                        return t < 32 ? gap.value(t, p, c) : t < 64 ? missing : gap.value(t - 32, p, c);
                    });
}

TEST_CASE("PSRFITS subints beyond NAXIS2 are read, and whatever else follows the table is not") {
    const TemporaryFolder folder;
    const Psrfits file{.scaled = true};
    const std::string unit = padded(cards({{"XTENSION", "'BINTABLE'"}}), ' ');
    for (const int stated : {0, 1, 3}) {
        for (const std::string& tail : {std::string(), std::string(9000, '\0'), unit}) {
            std::string bytes = file.bytes();
            bytes.replace(bytes.find("NAXIS2"), 80, fmt::format("NAXIS2  = {:<70}", stated));
            const auto reader = open_recording(save(folder, "a.sf", bytes + tail));
            check_recording(*reader, {48, 1, fits_pols, fits_channels}, file.truth());
            CHECK(contains(warnings_of(*reader), "but the file holds 3") == (stated < 3));
        }
    }
}

TEST_CASE("PSRFITS polarisation products are signed where the samples show it") {
    const TemporaryFolder folder;
    constexpr Count count = Count{256} * 4 * 8;
    for (const Count first_signed : {1, 2, 4}) {
        const auto value = [&](Count i) { return scrambled(i, 41) - 20 + (i / 8 % 4 < first_signed ? 128 : 0); };
        const std::string primary = cards({{"SIMPLE", "T"}, {"BITPIX", "8"}, {"NAXIS", "0"}, {"BACKEND", "'GUPPI'"}});
        const std::string table = cards({{"XTENSION", "'BINTABLE'"},
                                         {"BITPIX", "8"},
                                         {"NAXIS", "2"},
                                         {"NAXIS1", "8192"},
                                         {"NAXIS2", "1"},
                                         {"PCOUNT", "0"},
                                         {"GCOUNT", "1"},
                                         {"TFIELDS", "1"},
                                         {"TTYPE1", "'DATA'"},
                                         {"TFORM1", "'8192B'"},
                                         {"EXTNAME", "'SUBINT'"},
                                         {"POL_TYPE", first_signed == 2 ? "'AABBCRCI'" : "'IQUV'"},
                                         {"NPOL", "4"},
                                         {"NCHAN", "8"},
                                         {"NSBLK", "256"},
                                         {"NBITS", "8"}});
        const std::string bytes = padded(primary, ' ') + padded(table, ' ') + padded(packed(count, 8, value), '\0');
        check_recording(*open_recording(save(folder, "a.sf", bytes)), {256, 1, 4, 8},
                        [&](Count t, Count, Count p, Count c) { return value((t * 4 + p) * 8 + c); });
    }
}

TEST_CASE("PSRFITS files join though only one has scales") {
    const TemporaryFolder folder;
    const Psrfits first;
    const Psrfits second{.scaled = true, .start_second = 2};
    const auto reader = open_joined({save(folder, "a.sf", first.bytes()), save(folder, "b.sf", second.bytes())});
    check_recording(*reader, {112, 1, fits_pols, fits_channels}, [&](Count t, Count, Count p, Count c) {
        return t < 64 ? first.value(t, p, c) : second.value(t - 64, p, c);
    });
}

TEST_CASE("truncated, folded and self-contradicting PSRFITS say so") {
    const TemporaryFolder folder;
    const Psrfits file;
    const auto reader = open_recording(save(folder, "a.sf", file.bytes().substr(0, 2 * 2880 + 700)));
    check_recording(*reader, {32, 1, fits_pols, fits_channels}, file.truth());
    CHECK_CONTAINS(warnings_of(*reader), "2 of the 3 subints");
    CHECK_CONTAINS(refusal(save(folder, "a.sf", file.bytes().substr(0, 3000))), "SUBINT");
    CHECK(recognise(folder / "a.sf") == FileKind::recording);
    CHECK_CONTAINS(refusal(save(folder, "a.sf", Psrfits{.extra = {{"NCHAN", "6"}}}.bytes())), "contradicts");
    for (const std::string& card :
         std::vector<std::string>{"TFIELDS = 60000000", "TFIELDS = 6 %", "NAXIS2  = '3'", "GCOUNT  = 2"}) {
        std::string bytes = file.bytes();
        bytes.replace(bytes.find(card.substr(0, 8)), 80, fmt::format("{:<80}", card));
        CHECK_CONTAINS(refusal(save(folder, "a.sf", bytes)), "does not give " + card.substr(0, 6));
    }
    std::string retuned = file.bytes();
    retuned.replace(retuned.rfind(big_endian(1400.1F)), 4, big_endian(800.0F));
    CHECK_CONTAINS(refusal(save(folder, "a.sf", retuned)), "a band that moves");
    CHECK_CONTAINS(refusal(save(folder, "a.sf", Psrfits{.mode = "'PSR'"}.bytes())), "folded");
    CHECK(recognise(folder / "a.sf") == FileKind::other);
}

}  // namespace
}  // namespace skymill::test
