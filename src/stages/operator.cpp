#include "stages/operator.h"

namespace skymill {

Count rows_of_first_input(const std::vector<Count>& input_rows) {
    return input_rows[0];
}

ProgramSource program_for(const std::string& file, Element element) {
    return ProgramSource{file}.define("DOUBLE", is_double(element) ? 1 : 0);
}

std::vector<std::string> axes_other_than(const StreamInfo& info, const std::vector<std::string>& names) {
    std::vector<std::string> others = info.inner_axes();
    for (const std::string& name : names) std::erase(others, name);
    return others;
}

}  // namespace skymill
