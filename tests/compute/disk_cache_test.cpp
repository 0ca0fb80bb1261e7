#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>

#include "compute/program.h"
#include "support/files.h"

namespace skymill::test {

TEST_CASE("a cache entry that cannot be read counts as absent") {
    const TemporaryFolder folder;
    const std::string cache = folder / "cache";
    const char* usual = std::getenv("SKYMILL_CACHE_DIR");
    const std::string before = usual != nullptr ? usual : "off";
    setenv("SKYMILL_CACHE_DIR", cache.c_str(), 1);

    save_cached({}, "key", [] { return "binary"; });
    CHECK(load_cached({}, "key").value_or("") == "binary");
    const std::filesystem::path of_device = std::filesystem::directory_iterator(cache)->path();
    const std::filesystem::path entry = std::filesystem::directory_iterator(of_device)->path();
    std::filesystem::remove(entry);
    std::filesystem::create_directory(entry);
    CHECK(!load_cached({}, "key").has_value());

    setenv("SKYMILL_CACHE_DIR", before.c_str(), 1);
}

}  // namespace skymill::test
