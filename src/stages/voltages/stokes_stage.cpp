#include "stages/spectra/fft.h"
#include "stages/voltages/voltages.h"

namespace skymill {
namespace {

/// An output, as the factors of |A|^2, |B|^2, Re(A* B) and Im(A* B).
struct PolProduct {
    std::string name;
    std::array<float, 4> factors;
};

/// A reversed band holds the complex conjugates of the sky's voltages.
std::vector<PolProduct> pol_products(const std::string& wanted, bool circular, bool reversed) {
    const float sign = reversed ? -1 : 1;
    if (wanted == "AABBCRCI") {
        return {{"AA", {1, 0, 0, 0}}, {"BB", {0, 1, 0, 0}}, {"CR", {0, 0, 1, 0}}, {"CI", {0, 0, 0, sign}}};
    }
    const PolProduct total{"I", {1, 1, 0, 0}};
    const std::array<float, 4> difference{1, -1, 0, 0};
    const std::array<float, 4> in_phase{0, 0, 2, 0};
    const std::array<float, 4> quadrature{0, 0, 0, 2 * sign};
    if (wanted == "I") return {total};
    if (circular) return {total, {"Q", in_phase}, {"U", quadrature}, {"V", difference}};
    return {total, {"Q", difference}, {"U", in_phase}, {"V", quadrature}};
}

class Stokes : public Operator {
public:
    explicit Stokes(const std::vector<PolProduct>& products) {
        for (const PolProduct& product : products) factors_.push_back(product.factors);
    }

    void start(Work& work) override { table_ = work.device.constant(factors_); }
    void finish(Work& /*work*/) override { table_ = {}; }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const auto [lines, pols, inner] = in.info->split("pol");
        const Count outer = lines * (in.info->streamed ? in.rows.count : 1);
        const Element element = in.info->element;
        work.launch(
            program_for("stokes.cl", element).define("COMPLEX", is_complex(element) ? 1 : 0), "stokes",
            Grid::over(outer * inner),
            {in.data, outer, inner, table_, static_cast<int>(factors_.size()), work.outputs[0].data, work.overflow});
    }

private:
    std::vector<std::array<float, 4>> factors_;
    Buffer table_;
};

StreamId add_stokes(StageContext& context, const std::string& wanted) {
    const auto products =
        pol_products(wanted, context.parameters.text("feed") == "circular", is_lower_sideband(context));
    StreamInfo info = context.info();
    info.element = make_element(false, is_double(info.element));
    if (!info.unit.empty()) info.unit = fmt::format("({})^2", info.unit);
    info.observation.polarisations = wanted == "AABBCRCI" ? Polarisations::two_hands : Polarisations::total_first;
    Axis& pol = info.axis("pol") = {"pol", std::ssize(products)};
    for (const PolProduct& product : products) pol.labels.push_back(product.name);
    const Contract contract{
        .inputs = {{context.stream()}}, .outputs = {{info}}, .independent_axes = axes_other_than(info, {"pol"})};
    return context.graph.add(contract, std::make_unique<Stokes>(products)).outputs[0];
}

void plan_stokes(StageContext& context) {
    const StreamInfo& info = context.info();
    const std::string& wanted = context.parameters.text("products");
    const Count pols = info.axis("pol").length;
    require_voltages(context.graph);
    if (!is_complex(info.element) &&
        (info.has("bin") || is_detected(info.observation) || info.element == Element::int32)) {
        fail("it needs voltages, and its input is already detected; use it in place of power");
    }
    if (wanted == "AABB" || (wanted == "I" && pols == 1))
        return context.publish(add_power(context.graph, context.stream()));
    if (pols != 2)
        fail("{} needs 2 polarisations, and the input has {}; for headerless data, set input.pols", wanted, pols);
    if (wanted != "I" && !is_complex(info.element)) fail("{} needs complex samples; put fft or pfb before it", wanted);
    context.publish(add_stokes(context, wanted));
}

}  // namespace

StageType stokes_stage() {
    using Kind = Parameter::Kind;
    return {
        "stokes",
        "Detects the voltages of two polarisations. The pol axis then holds the products.",
        {{"products",
          Kind::choice,
          "I",
          "Total intensity, all Stokes parameters, the power of each polarisation, or those and their cross terms.",
          "",
          {"I", "IQUV", "AABB", "AABBCRCI"}},
         {"feed", Kind::choice, "linear", "Whether the inputs are X and Y, or L and R.", "", {"linear", "circular"}},
         sideband_parameter()},
        plan_stokes};
}

}  // namespace skymill
