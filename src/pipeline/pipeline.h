#pragma once

#include "io/export/export.h"
#include "io/read/reader.h"
#include "stages/stage.h"

namespace skymill {

/// The files of pipelines/.
std::span<const EmbeddedFile> shipped_pipelines();
/// "survey" for survey.yaml, and so on.
std::vector<std::string> shipped_pipeline_names();
std::optional<std::string> shipped_pipeline_text(const std::string& name);

/// "stats", "stats.median", "series.x2" or "input", as written in `from` or `outputs`.
struct Reference {
    std::string stage;
    std::string member;  ///< A port or a part.
    std::string place;

    std::string text() const { return member.empty() ? stage : stage + "." + member; }
};

/// A pipeline file, checked as far as it can be without a recording.
struct Pipeline {
    struct Stage {
        std::string id;
        const StageType* type = nullptr;
        std::vector<Reference> from;
        Parameters parameters;
        std::string place;
    };
    struct Output {
        /// The group in the result; empty where it takes its name from `from`.
        std::string name;
        Reference from;
        /// False for an output that is only exported.
        bool kept = true;

        std::string label() const { return name.empty() ? from.text() : name; }
    };

    std::string name;
    std::string folder;
    InputOptions input;
    /// Each after those that it reads.
    std::vector<Stage> stages;
    std::vector<Output> outputs;
    std::vector<Export> exports;
    /// The pipeline with every parameter and default filled in. It is itself a pipeline file.
    std::string resolved_text;
    /// Changes with `resolved_text` and with the files that the stages read.
    std::string fingerprint;
};

/// `name` is a file, or a shipped pipeline. Each of `sets` is "NAME=VALUE", for a pipeline parameter, STAGE.key or
/// input.key. Throws UsageError.
Pipeline load_pipeline(const std::string& name, const std::vector<std::string>& sets = {});

/// As `load_pipeline`, for the text of the file `path`.
Pipeline parse_pipeline(const std::string& text, const std::string& path, const std::vector<std::string>& sets = {});

/// Throws PipelineError unless `name` can name a stage, a group and part of a file name.
void check_name(const std::string& name, const std::string& place);

}  // namespace skymill
