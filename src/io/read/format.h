#pragma once

#include "io/read/settings.h"
#include "io/read/source.h"

namespace skymill {

/// What the readers of all formats share: a description that stays open to `input:` until the reader is handed out.
class FormatReader : public Reader {
public:
    const RecordingInfo& info() const final { return info_; }
    RecordingInfo& description() { return info_; }

    /// For `RecordingInfo::Part`.
    bool as_declared = true;

protected:
    RecordingInfo info_;
};

using Opened = std::unique_ptr<FormatReader>;

struct Format {
    /// The value of `input.format`.
    std::string_view key;
    /// In lower case, separated by spaces. They decide only where the content does not.
    std::string_view extensions;
    /// Given the first `signature_bytes` of the file, or all of a shorter one. Null where there is no signature.
    bool (*matches)(std::string_view head);
    Opened (*open)(Source source, const InputSettings& settings);
};

inline constexpr Count signature_bytes = 4096;

std::span<const Format> formats();
/// Each is null where there is none.
const Format* format_by_content(std::string_view head);
const Format* format_by_extension(std::string_view path);
/// ".fil" for "obs/a.FIL"; empty if there is none.
std::string extension_of(std::string_view path);

Format sigproc_format();
Format hdf5_format();
Format psrfits_format();
Format presto_format();
Format bsa_format();
Format dada_format();
Format guppi_format();
Format vdif_format();
Format raw_format();

}  // namespace skymill
