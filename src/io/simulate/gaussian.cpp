#include "io/simulate/gaussian.h"

#include <array>
#include <cmath>

namespace skymill {
namespace {

/// SplitMix64 (Steele, Lea and Flood 2014): it costs nothing to seed, so every row has its own.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        return bits ^ bits >> 31;
    }

    /// In (0, 1].
    double uniform() { return static_cast<double>((next() >> 11) + 1) * 0x1p-53; }

private:
    std::uint64_t state_;
};

/// The ziggurat of Marsaglia and Tsang (2000): layers of equal area under the bell curve, exact into the far tail.
class Ziggurat {
public:
    Ziggurat() {
        std::array<double, layers + 1> edges{area / bell(tail_start), tail_start};
        for (int i = 2; i < layers; ++i) edges[i] = std::sqrt(-2 * std::log(area / edges[i - 1] + bell(edges[i - 1])));
        for (int i = 0; i <= layers; ++i) {
            edge_[i] = static_cast<float>(edges[i]);
            height_[i] = bell(edges[i]);
        }
    }

    /// The low 8 of `bits` choose a layer, and the rest a point along it.
    float draw(std::uint32_t bits, Random& random) const {
        const float x = point(bits);
        return std::abs(x) < edge_[bits % layers + 1] ? x : draw_at_edge(bits, random);
    }

private:
    static constexpr int layers = 256;
    static constexpr double tail_start = 3.6541528853610088;
    static constexpr double area = 4.92867323399e-3;

    static double bell(double x) { return std::exp(-x * x / 2); }

    float point(std::uint32_t bits) const {
        return static_cast<float>(static_cast<std::int32_t>(bits) >> 8) * 0x1p-23F * edge_[bits % layers];
    }

    static double draw_tail(Random& random) {
        while (true) {
            const double beyond = -std::log(random.uniform()) / tail_start;
            if (-2 * std::log(random.uniform()) > beyond * beyond) return tail_start + beyond;
        }
    }

    [[gnu::noinline]] float draw_at_edge(std::uint32_t bits, Random& random) const {
        const std::uint32_t layer = bits % layers;
        const float x = point(bits);
        if (layer == 0) return std::copysign(static_cast<float>(draw_tail(random)), x);
        if (std::lerp(height_[layer], height_[layer + 1], random.uniform()) < bell(x)) return x;
        return draw(static_cast<std::uint32_t>(random.next()), random);
    }

    std::array<float, layers + 1> edge_{};
    std::array<double, layers + 1> height_{};
};

Random keyed_random(std::uint64_t seed, std::uint64_t purpose, std::uint64_t index) {
    return Random(Random(Random(Random(seed).next() ^ purpose).next() ^ index).next());
}

}  // namespace

void fill_gaussian(std::span<float> into, std::uint64_t seed, std::uint64_t purpose, std::uint64_t index) {
    static const Ziggurat ziggurat;
    Random random = keyed_random(seed, purpose, index);
    Random rare(random.next());
    for (std::size_t i = 0; i < into.size(); i += 2) {
        const std::uint64_t bits = random.next();
        into[i] = ziggurat.draw(static_cast<std::uint32_t>(bits), rare);
        if (i + 1 < into.size()) into[i + 1] = ziggurat.draw(static_cast<std::uint32_t>(bits >> 32), rare);
    }
}

float gaussian_number(std::uint64_t seed, std::uint64_t purpose, std::uint64_t index) {
    float number = 0;
    fill_gaussian({&number, 1}, seed, purpose, index);
    return number;
}

double uniform_number(std::uint64_t seed, std::uint64_t purpose, std::uint64_t index) {
    return 1 - keyed_random(seed, purpose, index).uniform();
}

}  // namespace skymill
