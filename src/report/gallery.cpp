#include "report/gallery.h"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "core/thread_pool.h"
#include "io/keep/pending_file.h"
#include "report/page/page.h"
#include "report/plot/image_file.h"
#include "report/plot/inline_svg.h"
#include "report/sheets/outputs.h"
#include "report/sheets/reading.h"

namespace skymill::report {
namespace {

/// The work for a page is limited in proportion to its size. It is counted in values read and not in time, so that the
/// same results always give the same page.
constexpr Count work_per_byte = 16;
constexpr Count work_per_figure = 200'000;
/// Figures are made in parallel, in rounds of this many. A round is cut short once it reads `round_values` values.
constexpr std::size_t round_figures = 32;
constexpr Count round_values = 200'000'000;
/// Further beams wait behind other results' first figures: the second beam of the result at rank r gets the rank of
/// r times this.
constexpr Count choice_discount = 5;

/// A figure that waits for its turn.
struct Claim {
    Count entry = 0;
    Count place = 0;
    Sheet sheet;

    plot::Figure figure;
    std::string svg;
    std::string fault;
};

std::string file_word(const std::string& text) {
    constexpr std::size_t longest = 48;
    std::string word = text.substr(0, longest);
    std::ranges::replace_if(
        word, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.' && letter != '_'; }, '-');
    word.erase(std::unique(word.begin(), word.end(), [](char a, char b) { return a == '-' && b == '-'; }), word.end());
    return word;
}

std::string subtitle_of(const Entry& entry) {
    std::string text = entry.name;
    for (const std::string& part : {entry.observation.source_name, entry.observation.telescope, entry.pipeline}) {
        if (!part.empty()) text += "  ·  " + part;
    }
    return text;
}

class Gallery {
public:
    Gallery(Digest& digest, Count room, const Options& options)
        : digest_(digest),
          options_(options),
          room_(room),
          work_(std::max(options.most_bytes, Options{}.most_bytes) * work_per_byte) {
        for (const auto& [entry, candidate] : digest.candidates) {
            candidate_ranks_.emplace(std::pair(entry, candidate.key), std::ssize(candidate_ranks_) + 1);
        }
    }

    void fill() {
        for (std::vector<Claim> round = next_round(); !round.empty(); round = next_round()) {
            parallel_for(std::ssize(round), [&](Count i) { make(round[i]); });
            const auto refused = std::ranges::find_if_not(round, [&](Claim& claim) { return hang(claim); });
            const bool full = refused != round.end();
            round.erase(refused, round.end());
            if (!options_.plots.empty()) write_plots(round);
            if (full) break;
        }
        for (Entry& entry : digest_.entries) {
            if (entry.figures.empty() && entry.figures_left_out > 0) entry.has_section = false;
        }
    }

private:
    /// A result is opened only when its first figure would be next in line, so that a large batch is not read in full.
    bool is_time_to_open() const {
        const bool remains = next_entry_ < std::ssize(digest_.entries) && digest_.entries[next_entry_].is_read();
        return remains && work_ > 0 && room_ > 0 && (waiting_.empty() || next_entry_ + 1 < waiting_.begin()->first);
    }

    std::vector<Claim> next_round() {
        std::vector<Claim> round;
        for (Count values = 0; round.size() < round_figures && values < round_values;) {
            while (is_time_to_open()) open(next_entry_++);
            if (waiting_.empty()) break;
            Claim claim = std::move(waiting_.extract(waiting_.begin()).mapped());
            const Count work = claim.sheet.values + work_per_figure;
            // The first result shows each of its outputs, however large.
            if (work > work_ && (claim.entry > 0 || claim.sheet.precedence > 0)) continue;
            if (work <= work_) work_ -= work;
            values += claim.sheet.values;
            round.push_back(std::move(claim));
        }
        return round;
    }

    void open(Count index) {
        Entry& entry = digest_.entries[index];
        Contents contents;
        try {
            probe_contents(entry.input.result);
            const ResultReader reader(entry.input.result);
            contents = Outputs(reader).contents(digest_.most_spectrum_values);
        } catch (const std::exception& error) {
            entry.faults.push_back(fault_text(entry.input.result, error));
        }
        work_ -= 2 * work_per_figure;
        entry.details_html = details_html(contents);
        entry.figures_left_out = contents.choices_left_out + std::ssize(contents.sheets);
        room_ -= section_bytes(entry);
        entry.has_section = room_ >= 0;
        Count candidate_sheets = 0;
        for (Count place = 0; entry.has_section && place < std::ssize(contents.sheets); ++place) {
            Sheet& sheet = contents.sheets[place];
            Count rank = (index + 1) * (1 + (choice_discount - 1) * sheet.precedence);
            if (sheet.of_candidate) {
                const auto among_all = candidate_ranks_.find({index, sheet.candidates[0].key});
                rank = (index + 1) * ++candidate_sheets;
                if (among_all != candidate_ranks_.end()) rank = std::min(rank, among_all->second);
            }
            waiting_.emplace(rank, Claim{index, place, std::move(sheet)});
        }
    }

    void make(Claim& claim) const {
        const Entry& entry = digest_.entries[claim.entry];
        try {
            claim.figure = claim.sheet.make(in_turn([&] { return ResultReader(entry.input.result); }));
            claim.figure.subtitle = subtitle_of(entry);
            claim.svg = plot::inline_svg(claim.figure);
        } catch (const std::exception& error) {
            claim.fault = fault_text(entry.input.result, error);
        }
    }

    /// Puts a figure that was made into its entry, or returns false if there is no room.
    bool hang(Claim& claim) {
        Entry& entry = digest_.entries[claim.entry];
        const Sheet& sheet = claim.sheet;
        DrawnFigure drawn{sheet.topic, sheet.choice, sheet.precedence,
                          fmt::format("{}-{}", entry.anchor, claim.place + 1), std::move(claim.svg)};
        room_ -= figure_bytes(drawn) + 6 * std::ssize(claim.fault);
        if (room_ < 0) return false;
        --entry.figures_left_out;
        if (!claim.fault.empty()) {
            if (std::ranges::count(entry.faults, claim.fault) == 0) entry.faults.push_back(claim.fault);
            return true;
        }
        for (const Candidate& candidate : sheet.candidates)
            entry.candidate_anchors.emplace(candidate.key, drawn.anchor);
        entry.figures.emplace(claim.place, std::move(drawn));
        return true;
    }

    std::string plot_path(const Claim& claim) {
        std::string stem = options_.plots + "/" + digest_.entries[claim.entry].result_name;
        if (stem.ends_with(".h5")) stem.resize(stem.size() - 3);
        stem += '.' + file_word(claim.sheet.topic);
        if (!claim.sheet.choice.empty()) stem += '.' + file_word(claim.sheet.choice);
        std::string path = stem;
        for (int copy = 2; !plot_paths_.insert(path).second; ++copy) path = fmt::format("{}.{}", stem, copy);
        return path;
    }

    void write_plots(const std::vector<Claim>& round) {
        std::vector<std::pair<const plot::Figure*, std::string>> files;
        for (const Claim& claim : round) {
            if (claim.fault.empty()) files.emplace_back(&claim.figure, plot_path(claim));
        }
        parallel_for(std::ssize(files), [&](Count i) {
            for (const plot::ImageFormat format : options_.formats) {
                publish_text_file(files[i].second + "." + plot::image_extensions[static_cast<int>(format)],
                                  {"a plot", plot::image_signatures[static_cast<int>(format)]},
                                  plot::image_file(*files[i].first, format));
            }
        });
    }

    Digest& digest_;
    const Options& options_;
    Count room_;
    Count work_;
    std::map<std::pair<Count, CandidateKey>, Count> candidate_ranks_;
    Count next_entry_ = 0;
    /// The figures that are still to be made, by their rank. Rank 1 goes first.
    std::multimap<Count, Claim> waiting_;
    std::set<std::string> plot_paths_;
};

}  // namespace

void draw_figures(Digest& digest, Count room, const Options& options) {
    Gallery(digest, room, options).fill();
}

}  // namespace skymill::report
