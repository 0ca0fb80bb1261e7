#include "astro/dispersion.h"

#include <cmath>

namespace skymill {

double dispersion_smearing(double dm, double frequency, double width, double constant) {
    return 2 * constant * dm * width / std::pow(frequency, 3);
}

}  // namespace skymill
