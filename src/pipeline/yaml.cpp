#include "pipeline/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>

namespace skymill {
namespace {

constexpr int deepest_nesting = 32;
/// Counted after aliases are applied: a few lines of them can stand for a huge tree.
constexpr Count most_values = 300000;

class Converter {
public:
    Converter(std::string name, bool numbered) : name_(std::move(name)), numbered_(numbered) {}

    std::string place(const YAML::Mark& mark) const {
        return numbered_ && !mark.is_null() ? fmt::format("{}:{}", name_, mark.line + 1) : name_;
    }

    Setting convert(const YAML::Node& node, int depth) {
        Setting value{.place = place(node.Mark())};
        if (depth > deepest_nesting) value.reject(fmt::format("nested more than {} deep", deepest_nesting));
        if (++values_ > most_values) value.reject(fmt::format("more than {} values", most_values));
        if (node.IsScalar()) {
            value.kind = Setting::Kind::scalar;
            value.text = node.Scalar();
            text_bytes_ += std::ssize(value.text);
            if (text_bytes_ > 4 * largest_yaml_bytes) value.reject("its aliases stand for too much text");
        } else if (node.IsSequence()) {
            value.kind = Setting::Kind::list;
            for (const YAML::Node& item : node) value.items.push_back(convert(item, depth + 1));
        } else if (node.IsMap()) {
            value.kind = Setting::Kind::map;
            convert_entries(node, depth, value);
        }
        return value;
    }

private:
    void convert_entries(const YAML::Node& node, int depth, Setting& map) {
        std::set<std::string> keys;
        std::vector<Setting> merged;
        for (const auto& entry : node) {
            const Setting key = convert(entry.first, depth + 1);
            Setting item = convert(entry.second, depth + 1);
            item.key = key.scalar();
            item.place = key.place;
            if (item.key == "<<") {
                for (const Setting& other : item.is_map() ? std::vector{item} : item.list()) {
                    merged.insert(merged.end(), other.map().begin(), other.map().end());
                }
            } else if (keys.insert(item.key).second) {
                map.items.push_back(std::move(item));
            } else {
                key.reject(fmt::format("the key '{}' is repeated; remove one", item.key));
            }
        }
        for (Setting& item : merged) {
            if (keys.insert(item.key).second) map.items.push_back(std::move(item));
        }
    }

    std::string name_;
    bool numbered_;
    Count values_ = 0;
    Count text_bytes_ = 0;
};

/// At a comma outside all brackets, yaml-cpp starts empty documents without end. This refuses the text instead.
class ProgressCheck : public YAML::EventHandler {
public:
    void run(const std::string& text) {
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(*this)) continue;
    }

private:
    using Mark = const YAML::Mark&;
    using Text = const std::string&;

    void OnDocumentStart(Mark mark) override {
        if (mark.pos == last_start_) throw YAML::ParserException(mark, "a stray comma or bracket");
        last_start_ = mark.pos;
    }
    void OnDocumentEnd() override {}
    void OnNull(Mark, YAML::anchor_t) override {}
    void OnAlias(Mark, YAML::anchor_t) override {}
    void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
    void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}

    int last_start_ = -1;
};

/// What cannot be seen in an editor comes first.
const char* likely_remedy(const std::string& text) {
    if (text.find("\u00A0") != std::string::npos) return "replace the non-breaking spaces by plain ones";
    if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos)
        return "save it with LF or CRLF line ends";
    return "check the brackets, quotes and indentation (spaces, not tabs)";
}

void emit(YAML::Emitter& out, const Setting& value) {
    if (!value.given()) {
        out << YAML::Null;
    } else if (value.kind == Setting::Kind::scalar) {
        out << value.text;
    } else {
        out << YAML::Flow << (value.is_map() ? YAML::BeginMap : YAML::BeginSeq);
        for (const Setting& item : value.items) {
            if (value.is_map()) out << YAML::Key << item.key << YAML::Value;
            emit(out, item);
        }
        out << (value.is_map() ? YAML::EndMap : YAML::EndSeq);
    }
}

}  // namespace

Setting parse_yaml(const std::string& text, const std::string& name, bool numbered) {
    Converter converter(name, numbered);
    try {
        ProgressCheck().run(text);
        std::vector<YAML::Node> documents = YAML::LoadAll(text);
        while (!documents.empty() && documents.back().IsNull()) documents.pop_back();
        if (documents.empty()) return {.place = name};
        if (documents.size() > 1) {
            fail<PipelineError>("{}: a second YAML document starts here; keep one",
                                converter.place(documents[1].Mark()));
        }
        return converter.convert(documents[0], 0);
    } catch (const YAML::Exception& error) {
        fail<PipelineError>("{}: not valid YAML: {}; {}", converter.place(error.mark), error.msg, likely_remedy(text));
    }
}

std::string to_yaml(const Setting& value) {
    YAML::Emitter out;
    emit(out, value);
    return out.c_str();
}

}  // namespace skymill
