#include <cmath>
#include <filesystem>

#include "core/error.h"
#include "core/number_attribute.h"
#include "io/export/exporter.h"
#include "io/result/csv.h"

namespace skymill {
namespace {

/// A table of bursts, in the terms of other programs' lists.
class BurstList {
public:
    BurstList(const Table& table, const Destination& destination) : table_(table), destination_(destination) {
        for (const char* name : {"snr", "dm", "time", "sample", "width", "beam"}) {
            if (!table.has(name)) fail("it has no column '{}'; this format is for the table of `single_pulse`", name);
        }
        tsamp_ = number_attribute(table.attributes, "tsamp");
    }

    double at(const char* column, Count row) const { return table_.column(column)[row]; }
    double width_in_samples(Count row) const { return std::max(std::round(at("width", row) / tsamp_), 1.0); }
    long log2_width(Count row) const { return std::lround(std::log2(width_in_samples(row))); }

    /// None of these formats has a place for the beam or for a mark of interference. So each beam gets a file, even an
    /// empty one, and interference is left out.
    template <typename Line>
    void write(const std::string& ending, const std::string& heading, Line line) const {
        std::map<double, std::string> texts;
        for (const double beam : destination_.recording->axes[beam_axis].coordinates()) texts[beam] = heading;
        for (Count row = 0; row < table_.rows(); ++row) {
            if (table_.has("interference") && at("interference", row) != 0) continue;
            texts.try_emplace(at("beam", row), heading).first->second += line(row);
        }
        for (const auto& [beam, text] : texts) {
            destination_.write_text(destination_.part + destination_.beam_suffix(beam) + ending, text);
        }
    }

private:
    const Table& table_;
    const Destination& destination_;
    double tsamp_ = 0;
};

}  // namespace

void export_heimdall(const Table& bursts, const Destination& destination) {
    const BurstList list(bursts, destination);
    list.write(".cand", "", [&](Count row) {
        return fmt::format("{:.4f}\t{:.0f}\t{:.9f}\t{}\t{:.0f}\t{:.4f}\t{:.0f}\t{:.0f}\t{:.0f}\n", list.at("snr", row),
                           list.at("sample", row), list.at("time", row), list.log2_width(row), list.at("dm_index", row),
                           list.at("dm", row), list.at("members", row), list.at("first_sample", row),
                           list.at("last_sample", row));
    });
}

void export_fetch(const Table& bursts, const Destination& destination) {
    const BurstList list(bursts, destination);
    const std::vector<std::string>& files = destination.recording->files;
    const bool named = !files.empty() && files[0] != "-";
    const std::string file = named ? csv_quoted(std::filesystem::absolute(files[0]).string()) : "";
    list.write(".fetch.csv", "file,snr,stime,width,dm,label,chan_mask_path,num_files\n", [&](Count row) {
        return fmt::format("{},{:.4f},{:.9f},{},{:.4f},0,,{}\n", file, list.at("snr", row), list.at("time", row),
                           list.log2_width(row), list.at("dm", row), std::max<std::size_t>(files.size(), 1));
    });
}

void export_singlepulse(const Table& bursts, const Destination& destination) {
    const BurstList list(bursts, destination);
    list.write(".singlepulse", "# DM      Sigma      Time (s)     Sample    Downfact\n", [&](Count row) {
        return fmt::format("{:7.2f} {:7.2f} {:13.6f} {:10.0f} {:7.0f}\n", list.at("dm", row), list.at("snr", row),
                           list.at("time", row), list.at("sample", row), list.width_in_samples(row));
    });
}

}  // namespace skymill
