#pragma once

#include <string_view>

#include "io/keep/stored_result.h"

/// The one rule for writing: skymill replaces only what it can make again from the same recording. Whatever else is
/// under a name that it wants is either moved aside, or left where it is while the work fails.
namespace skymill {

/// What a new result is to be made from.
struct Origin {
    MadeFrom made_from = MadeFrom::days;
    /// As in Stamp.
    std::string settings;
    /// Of a recording: the files that were named, the earliest first.
    std::vector<FileStatus> files;
    /// The user wants the name even if it holds another recording's result, or days that the new stack lacks.
    bool insist = false;
};

/// What is to become of the file under a new result's name.
struct Ruling {
    enum class Fate {
        /// There is none, or it can be made again.
        replace,
        /// It is a capture, and gets the time at which it ended into its name.
        rename,
        /// It goes to the folder `superseded`, with such a name.
        supersede,
        refuse,
    };

    StoredResult earlier;
    Fate fate = Fate::replace;
    /// A refusal's whole message. Otherwise the end of a sentence that begins "the file, which", or nothing.
    std::string reason;
    /// It is what the new result would be, it opens, and its exports are all there.
    bool up_to_date = false;
};

Ruling rule_on_result(const std::string& path, const Origin& origin);

/// Throws Error unless `file`, which is no export of the result that `ruling` is about, may be moved to `superseded`
/// to make way for one.
void check_may_make_way(const FileStatus& file, const Ruling& ruling, const Origin& origin);

/// A kind of file that is made from results, and so can always be made again: a report, a plot, a list or a trace.
struct DerivedKind {
    /// "a trace"
    std::string_view noun;
    /// What files of the kind have among their first bytes. If it is empty, any file may be replaced.
    std::string_view signature;
};

/// Throws UsageError unless `path` is free, empty, or an earlier file of that kind.
void check_may_replace(const std::string& path, const DerivedKind& kind);

}  // namespace skymill
