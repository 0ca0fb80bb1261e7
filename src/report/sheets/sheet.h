#pragma once

#include "report/sheets/candidate.h"
#include "report/sheets/field.h"

namespace skymill::report {

/// A figure that a result can have. It is made only if the page has room.
struct Sheet {
    /// Sheets of one topic differ in `choice`, and the page shows one of them at a time.
    std::string topic;
    std::string choice;
    /// Within its topic: 0 is shown first, and the highest is left out first.
    Count precedence = 0;
    /// How many values making it reads.
    Count values = 0;
    std::function<plot::Figure(const ResultReader&)> make;
    /// The candidates whose rows in the page's list link to this sheet.
    std::vector<Candidate> candidates;
    /// Whether it is the sheet of one candidate, and so is ranked as that candidate is when room is short.
    bool of_candidate = false;
};

/// The first rows of a table, to be shown as text.
struct Listing {
    std::string title;
    Table table;
    Count all_rows = 0;
};

/// All that can be shown of one result, in the order for the page.
struct Contents {
    std::vector<Sheet> sheets;
    std::vector<Listing> listings;
    /// Outputs that are single numbers.
    std::vector<plot::Fact> numbers;
    /// Choices that got no sheet, because a topic has too many.
    Count choices_left_out = 0;

    using Maker = std::function<plot::Figure(const ResultReader&, const Position&)>;
    /// Adds a sheet for each way to fix the axes of `field` that are not `shown`, and puts the choice in its title.
    /// Those with greater `interest`, where that is given, take precedence. `make` reads `copies` such fields.
    void add_choices(const std::string& topic, const Field& field, const std::vector<int>& shown, Maker make,
                     const std::vector<double>& interest = {}, Count copies = 1);
};

/// The frame of a panel that has the whole width, less the room for a colour bar.
plot::Rect wide_frame(double top, double height, bool colour_bar = false);
/// A figure whose height suits its panels.
plot::Figure figure_of(std::string title, std::vector<plot::Panel> panels, std::string note = "");

}  // namespace skymill::report
