#pragma once

#include <string>
#include <vector>

namespace skymill::test {

/// A new folder, removed with all that it holds.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& name) const { return path_ + "/" + name; }
    /// Every file under it, relative to it, sorted.
    std::vector<std::string> files() const;

private:
    std::string path_;
};

/// For `TEST_CASE("..." * doctest::skip(no_recordings()))`.
bool no_recordings();
/// A file under $SKYMILL_RECORDINGS, such as "sigproc/your_28.fil".
std::string recording(const std::string& name);
/// A file of the source tree, such as "data/sample.h5".
std::string source_file(const std::string& name);
/// The built `skymill`.
std::string program_path();

}  // namespace skymill::test
