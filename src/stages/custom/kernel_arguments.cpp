#include "stages/custom/kernel_arguments.h"

#include "core/quantity.h"
#include "core/text.h"
#include "stages/custom/inputs.h"
#include "stages/custom/kernel_types.h"

namespace skymill {
namespace {

using Declared = Signature::Parameter;
using Source = std::function<Argument(KernelCall&)>;
using Number = std::function<double(const KernelCall&)>;

/// The entries along `axis` that `view` holds, in the indices of `view.info`.
Range held_range(const View& view, const std::string& axis) {
    return view.info->is_row_axis(axis) ? view.rows : Range{0, view.info->axis(axis).length};
}

double parse_argument(const std::string& text) {
    return text == "true" ? 1 : text == "false" ? 0 : parse_number(text);
}

class Binder {
public:
    explicit Binder(const KernelScope& scope) : scope_(scope), out_(scope.streams.size() - 1) {
        offer_streams();
        // A bare `channel_length` is the first input's, or failing that the output's.
        offer_axes("", out_);
        offer_axes("", 0);
        for (std::size_t i = 0; i <= out_; ++i) offer_axes(scope.names[i] + "_", i);
        offer_args();
    }

    KernelArguments bind(const Signature& signature) {
        check_all_taken(signature);
        for (const Declared& declared : signature.parameters) result_.values.push_back(source_of(declared));
        return std::move(result_);
    }

private:
    using Offer = std::function<Source(const Declared&)>;

    void check_all_taken(const Signature& signature) const {
        std::vector<std::string> taken;
        taken.reserve(signature.parameters.size());
        for (const Declared& declared : signature.parameters) taken.push_back(declared.name);
        for (const Setting* given : {&scope_.args, &scope_.local}) {
            for (const Setting& value : given->map()) {
                const Declared* declared = signature.find(value.key);
                if (declared == nullptr) {
                    value.reject(fmt::format("the kernel at {} has no such argument; {}", signature.place,
                                             suggestion(value.key, taken)));
                }
                if ((declared->space == Declared::Space::local) != (given == &scope_.local)) {
                    value.reject("a 'local' argument is sized under 'local', and any other is given under 'args'");
                }
            }
        }
    }

    Source source_of(const Declared& declared) {
        if (declared.space == Declared::Space::local) return local_memory(declared);
        if (const auto offer = offers_.find(declared.name); offer != offers_.end()) return offer->second(declared);
        std::vector<std::string> names;
        names.reserve(offers_.size());
        for (const auto& offer : offers_) names.push_back(offer.first);
        const std::string hint = suggestion(declared.name, names);
        fail<UsageError>("{0}: the argument '{1}' has no value; give it one with 'args: {{{1}: ...}}'{2}",
                         declared.place, declared.name, hint.starts_with("did") ? ", or " + hint : "");
    }

    [[noreturn]] static void reject(const Declared& declared, const std::string& reason) {
        fail<UsageError>("{}: the argument '{}' {}", declared.place, declared.name, reason);
    }

    NumberType type_of(const Declared& declared) const {
        const auto type = number_type(declared.type, scope_.doubles());
        if (!type)
            reject(declared, fmt::format("is a {}; use a plain type such as float, int or ulong", declared.type));
        return *type;
    }

    NumberType scalar_type(const Declared& declared) const {
        if (declared.space != Declared::Space::value || type_of(declared).lanes != 1) {
            reject(declared, "is given one number, so it must not be a pointer or a vector");
        }
        return type_of(declared);
    }

    NumberType table_type(const Declared& declared) const {
        if (declared.space != Declared::Space::global || !declared.read_only || type_of(declared).lanes != 1) {
            reject(declared, fmt::format("is given a list, so declare it as 'global const float* {}'", declared.name));
        }
        return type_of(declared);
    }

    Source local_memory(const Declared& declared) {
        const Setting* given = scope_.local.find(declared.name);
        const Count elements = given != nullptr ? given->as(parse_integer) : scope_.group;
        if (given != nullptr && (elements < 1 || elements > 1 << 24))
            given->reject("it must be from 1 to 2^24 elements");
        const LocalMemory memory{elements * type_of(declared).bytes()};
        result_.local_bytes += memory.bytes;
        return [memory](KernelCall&) { return Argument(memory); };
    }

    void offer_number(const std::string& name, const Number& number) {
        offers_[name] = [this, number](const Declared& declared) -> Source {
            return [number, declared, type = scalar_type(declared)](KernelCall& call) {
                const double value = number(call);
                if (!type.holds(value)) {
                    fail("{}: the argument '{}' is {} here, which its type {} cannot hold; make it a long",
                         declared.place, declared.name, value, type.name);
                }
                return type.argument(value);
            };
        };
    }

    template <typename Counter>
    void offer_count(const std::string& name, const Counter& counter) {
        offer_number(name, [counter](const KernelCall& call) { return static_cast<double>(counter(call)); });
    }

    void offer_streams() {
        for (std::size_t i = 0; i <= out_; ++i) {
            offers_[scope_.names[i]] = [this, i](const Declared& declared) -> Source {
                check_stream(declared, i);
                return [i](KernelCall& call) { return Argument(call.streams[i].data); };
            };
            offer_count(i == out_ ? "count" : scope_.names[i] + "_count", [i](const KernelCall& call) {
                return call.streams[i].rows.count * call.streams[i].info->row_size();
            });
        }
        offer_count("workers", [](const KernelCall& call) { return call.workers; });
        for (const auto& entry : scope_.lengths) {
            offer_count(entry.first, [value = entry.second](const KernelCall&) { return value; });
        }
    }

    void check_stream(const Declared& declared, std::size_t stream) const {
        const Element element = scope_.streams[stream].element;
        const bool right_kind =
            declared.space == Declared::Space::global && !declared.constant && declared.read_only == (stream != out_);
        const auto type = number_type(declared.type, scope_.doubles());
        if (right_kind && type && type->name == opencl_type(element)) return;
        const std::string message =
            fmt::format("{0}: the argument '{1}' must be 'global {2}{3}* {1}', for a stream of {4}{5}", declared.place,
                        declared.name, stream == out_ ? "" : "const ", opencl_type(element), element_name(element),
                        stream == out_ ? "; the stage's 'type' chooses another" : "");
        const bool follows_recording = is_complex(element) == scope_.complex_recording;
        const std::string other_kind = opencl_type(make_element(!is_complex(element), is_double(element)));
        if (right_kind && type && stream != out_ && follows_recording && type->name == other_kind) throw Error(message);
        throw UsageError(message);
    }

    void offer_axes(const std::string& prefix, std::size_t i) {
        for (const Axis& whole_axis : scope_.streams[i].axes) {
            const std::string& axis = whole_axis.name;
            const std::string name = prefix + axis;
            offer_count(name + "_length",
                        [=](const KernelCall& call) { return held_range(call.streams[i], axis).count; });
            offer_count(name + "_first", [=](const KernelCall& call) {
                return held_range(call.streams[i], axis).first + call.tile.first(axis);
            });
            offer_count(name + "_stride", [=](const KernelCall& call) {
                const StreamInfo& info = *call.streams[i].info;
                return info.is_row_axis(axis) ? info.row_size() : info.split(axis).inner;
            });
            offers_[name + "_step"] = [this, &whole_axis](const Declared& declared) {
                return spacing(declared, whole_axis);
            };
            offers_[name + "_coordinates"] = [this, i, axis](const Declared& declared) {
                return coordinates(declared, i, axis);
            };
        }
    }

    Source spacing(const Declared& declared, const Axis& axis) const {
        const NumberType type = scalar_type(declared);
        if (!type.is_floating()) reject(declared, "must be a float");
        check_coordinates_known(axis);
        if (!axis.values.empty())
            fail("{}: '{}' is not evenly spaced; take its coordinates", declared.place, axis.name);
        return [value = type.argument(axis.step)](KernelCall&) { return value; };
    }

    Source coordinates(const Declared& declared, std::size_t stream, const std::string& axis) {
        const NumberType type = table_type(declared);
        if (!type.is_floating()) reject(declared, "must point to float or double");
        const StreamInfo& info = scope_.streams[stream];
        check_coordinates_known(info.axis(axis));
        const bool per_row = info.is_row_axis(axis);
        (per_row ? result_.table_bytes_per_row : result_.table_bytes) +=
            type.bytes() * (per_row ? 1 : info.axis(axis).length);
        return [=, name = declared.name](KernelCall& call) {
            const View& view = call.streams[stream];
            Buffer& table = call.tables[name];
            if (per_row || table.bytes == 0) {
                table = real_table(call.device, coordinates_of(view.info->axis(axis), held_range(view, axis)),
                                   type.bytes() == 8);
            }
            return Argument(table);
        };
    }

    void offer_args() {
        for (const Setting& value : scope_.args.map()) {
            if (value.key == "count" || value.key == "workers" || std::ranges::count(scope_.names, value.key) > 0)
                value.reject("skymill supplies an argument of this name; choose another");
            if (value.kind == Setting::Kind::list) {
                offers_[value.key] = [this, &value](const Declared& declared) { return list(declared, value); };
                if (scope_.args.find(value.key + "_length") != nullptr) continue;
                offer_count(value.key + "_length", [size = value.items.size()](const KernelCall&) { return size; });
                continue;
            }
            offers_[value.key] = [this, &value](const Declared& declared) -> Source {
                const NumberType type = scalar_type(declared);
                return
                    [argument = type.argument(checked_number(value, declared, type))](KernelCall&) { return argument; };
            };
        }
    }

    static double checked_number(const Setting& value, const Declared& declared, const NumberType& type) {
        const double number = value.as(parse_argument);
        if (!type.holds(number))
            value.reject(
                fmt::format("{} does not fit the type {} that it has at {}", value.text, type.name, declared.place));
        return number;
    }

    Source list(const Declared& declared, const Setting& value) {
        const NumberType type = table_type(declared);
        std::vector<std::byte> bytes;
        for (const Setting& item : value.list()) type.append(bytes, checked_number(item, declared, type));
        result_.table_bytes += std::ssize(bytes);
        return [bytes, name = declared.name](KernelCall& call) {
            Buffer& table = call.tables[name];
            if (table.bytes == 0) table = call.device.constant(bytes);
            return Argument(table);
        };
    }

    const KernelScope& scope_;
    std::size_t out_;
    std::map<std::string, Offer> offers_;
    KernelArguments result_;
};

}  // namespace

KernelArguments bind_arguments(const Signature& signature, const KernelScope& scope) {
    return Binder(scope).bind(signature);
}

}  // namespace skymill
