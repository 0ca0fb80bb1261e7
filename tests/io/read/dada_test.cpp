#include "io/read/voltage_files.h"

namespace skymill::test {
namespace {

/// Of two keys of one name, the first counts.
std::string dada_file(const std::string& lines, const std::string& samples) {
    return (lines + dada_header("")).substr(0, 4096) + samples;
}

TEST_CASE("PSRDADA follows its instrument's layout") {
    const TemporaryFolder folder;
    const std::string bytes = packed(8192 * 12, 8, signed_byte);
    const auto open = [&](const std::string& lines, const std::string& samples) {
        return open_recording(save(folder, "a.dada", dada_file(lines, samples)));
    };
    for (const Count swap : {0, 1}) {
        check_recording(
            *open(swap == 0 ? "INSTRUMENT MeerKAT\n" : "INSTRUMENT MKBFRo\n", bytes.substr(0, 6144)), {512, 1, 2, 3},
            [&](Count t, Count, Count p, Count c) {
                return signed_byte((((t / 256 * 2 + p) * 3 + c / 2) * 256 + ((t % 256) ^ swap)) * 2 + c % 2);
            });
    }
    check_recording(*open("INSTRUMENT KPSR\nNPOL 1\n", bytes.substr(0, 1536)), {256, 1, 1, 3},
                    [](Count t, Count, Count, Count c) {
                        return signed_byte(((t / 128 * 3 + c / 2) * 128 + t % 128) * 2 + c % 2);
                    });
    check_recording(*open("INSTRUMENT CASPSR\nNDIM 1\nNCHAN 1\n", bytes.substr(0, 80)), {40, 1, 2, 1},
                    [](Count t, Count, Count p, Count) { return signed_byte((t / 4 * 2 + p) * 4 + t % 4); });
    check_recording(
        *open("INSTRUMENT dspsr\n", bytes.substr(0, 480)), {40, 1, 2, 3},
        [](Count t, Count, Count p, Count c) { return signed_byte(((t * 3 + c / 2) * 2 + p) * 2 + c % 2); });

    const auto wide = [](Count i) { return i % 100 == 0 ? 0 : 200 * signed_byte(i); };
    const std::string offset_binary = packed(4096 * 4, 16, [&](Count i) { return i % 100 == 0 ? 0 : wide(i) + 32768; });
    check_recording(
        *open("INSTRUMENT Medusa\nNBIT 16\nNCHAN 1\n", offset_binary), {4096, 1, 2, 1},
        [&](Count t, Count, Count p, Count c) { return wide(((t / 2048 * 2 + p) * 2048 + t % 2048) * 2 + c); });
    check_recording(*open("INSTRUMENT UWB\nNCHAN 1\nDAT_SCL_0_1 2\nDAT_OFF_0_1 0.5\n", bytes.substr(0, 160)),
                    {40, 1, 2, 1}, [](Count t, Count, Count p, Count c) {
                        const auto stored = static_cast<double>(signed_byte((t * 2 + p) * 2 + c));
                        return p == 0 ? stored : 2 * stored + 0.5;
                    });
    std::string big;
    for (Count i = 0; i < 160; ++i) big += big_endian(static_cast<float>(i));
    check_recording(*open("ENDIAN BIG\nNBIT 32\nNCHAN 1\n", big), {40, 1, 2, 1},
                    [](Count t, Count, Count p, Count c) { return (t * 2 + p) * 2 + c; });
}

TEST_CASE("a PSRDADA order that the header leaves open is named, and input.axes sets it") {
    const TemporaryFolder folder;
    const std::string bytes = packed(480, 8, signed_byte);
    const auto pol_fastest = [](Count t, Count, Count p, Count c) {
        return signed_byte(((t * 3 + c / 2) * 2 + p) * 2 + c % 2);
    };
    const std::string path = save(folder, "a.dada", dada_file("INSTRUMENT novel\n", bytes));
    CHECK_CONTAINS(warnings_of(*open_recording(path)), "time, pol, channel is taken; input.axes=time,channel,pol");
    const auto given = open_recording(path, {{"axes", "time,channel,pol"}});
    check_recording(*given, {40, 1, 2, 3}, pol_fastest);
    CHECK(warnings_of(*given).empty());
    CHECK_CONTAINS(refusal(path, {{"axes", "channel,time,pol"}}), "starts with time");
    CHECK_CONTAINS(refusal(path, {{"axes", "time,pol"}}), "names each axis");

    check_recording(*open_recording(save(folder, "a.dada", dada_file("ORDER FTP\nNCHAN 1\n", bytes))), {120, 1, 2, 1},
                    [](Count t, Count, Count p, Count c) { return signed_byte((t * 2 + p) * 2 + c); });
    check_recording(*open_recording(save(folder, "a.dada", dada_file("ORDER TFA\nNPOL 1\nNANT 2\n", bytes))),
                    {40, 2, 1, 3}, [&](Count t, Count b, Count, Count c) { return pol_fastest(t, 0, b, c); });
}

TEST_CASE("a PSRDADA layout that is not read is refused by its key") {
    const TemporaryFolder folder;
    const std::pair<const char*, const char*> cases[] = {{"ORDER FTP\n", "ORDER is FTP"},
                                                         {"ORDER TAFTP\n", "ORDER is TAFTP"},
                                                         {"INSTRUMENT LowCBF\n", "INSTRUMENT LowCBF"},
                                                         {"INSTRUMENT CASPSR\n", "INSTRUMENT CASPSR"},
                                                         {"NANT 4\n", "NANT is 4"},
                                                         {"ENCODING SIGNMAGNITUDE\n", "ENCODING SIGNMAGNITUDE"},
                                                         {"STATE Coherence\n", "STATE is Coherence"}};
    for (const auto& entry : cases) {
        CHECK_CONTAINS(refusal(save(folder, "a.dada", dada_file(entry.first, std::string(480, 'x')))), entry.second);
    }
}

}  // namespace
}  // namespace skymill::test
