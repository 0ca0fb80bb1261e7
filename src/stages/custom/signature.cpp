#include "stages/custom/signature.h"

#include <span>

#include "core/error.h"
#include "core/text.h"
#include "stages/custom/expression.h"

namespace skymill {
namespace {

struct Token {
    /// A word, with the underscores of `__global` dropped, or one other character.
    std::string_view text;
    std::size_t position = 0;
};

using Tokens = std::span<const Token>;

std::size_t end_of_directive(std::string_view text, std::size_t start) {
    std::size_t end = text.find('\n', start);
    while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
    return std::min(end, text.size());
}

std::vector<Token> tokens_of(std::string_view text) {
    std::vector<Token> tokens;
    for (std::size_t i = 0; i < text.size();) {
        std::size_t end = text[i] == '#' ? end_of_directive(text, i) : i + 1;
        while (is_name_letter(text[i]) && end < text.size() && is_name_letter(text[end])) ++end;
        std::string_view word = text.substr(i, end - i);
        for (const std::string_view keyword :
             {"__kernel", "__global", "__local", "__constant", "__private", "__restrict"}) {
            if (word == keyword) word.remove_prefix(2);
        }
        if (text[i] != '#' && !trimmed(word).empty()) tokens.push_back({word, i});
        i = end;
    }
    return tokens;
}

/// The index of the bracket that closes the one at `open`, or the size if none does.
std::size_t closing_bracket(Tokens tokens, std::size_t open) {
    int depth = 0;
    for (std::size_t i = open; i < tokens.size(); ++i) {
        depth += (tokens[i].text == "(" ? 1 : 0) - (tokens[i].text == ")" ? 1 : 0);
        if (depth == 0) return i;
    }
    return tokens.size();
}

std::vector<Token> without_attributes(Tokens tokens) {
    std::vector<Token> kept;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].text == "__attribute__") {
            i = closing_bracket(tokens, i + 1);
        } else {
            kept.push_back(tokens[i]);
        }
    }
    return kept;
}

/// `words` are those before the name.
void read_declaration(Signature::Parameter& parameter, Tokens words) {
    using Space = Signature::Parameter::Space;
    int stars = 0;
    bool is_unsigned = false;
    std::vector<std::string> types;
    for (const Token& token : words) {
        const std::string_view word = token.text;
        if (word == "global" || word == "constant") parameter.space = Space::global;
        if (word == "local") parameter.space = Space::local;
        if ((word == "const" && stars == 0) || word == "constant") parameter.read_only = true;
        if (word == "constant") parameter.constant = true;
        if (word == "*") ++stars;
        if (word == "unsigned") is_unsigned = true;
        constexpr std::string_view qualifiers[] = {"global", "constant", "local",  "private",  "const",
                                                   "*",      "unsigned", "signed", "restrict", "volatile"};
        if (std::ranges::count(qualifiers, word) == 0) types.emplace_back(word);
    }
    if (types.size() == 2 && types[1] == "int") types.pop_back();  // long int
    if (types.empty() && is_unsigned) types.emplace_back("int");
    if (types.size() != 1 || !is_identifier(parameter.name) || stars != (parameter.space == Space::value ? 0 : 1)) {
        fail<UsageError>(
            "{}: cannot read the argument before '{}'; write each as 'float limit', 'global const float* in' or 'local "
            "float* scratch'",
            parameter.place, parameter.name);
    }
    parameter.type = (is_unsigned ? "u" : "") + types[0];
}

/// `tokens` run from the kernel's name to its opening brace.
Signature read_signature(const KernelFile& file, Tokens tokens) {
    Signature signature{std::string(tokens[0].text), file.place(tokens[0].position), {}, tokens.back().position + 1};
    std::size_t first = 2;
    for (std::size_t i = first; i + 1 < tokens.size(); ++i) {
        if (tokens[i].text != "," && i + 2 != tokens.size()) continue;
        const Token& name = tokens[i - 1];
        if (i > first && name.text != "void") {
            Signature::Parameter parameter{.name = std::string(name.text),
                                           .place = file.place(name.position),
                                           .name_position = name.position,
                                           .end_position = tokens[i].position};
            read_declaration(parameter, tokens.subspan(first, i - 1 - first));
            signature.parameters.push_back(parameter);
        }
        first = i + 1;
    }
    return signature;
}

/// For each `kernel void NAME(...) {`, the tokens from NAME on.
std::vector<Tokens> kernel_heads(const KernelFile& file, Tokens tokens) {
    std::vector<Tokens> heads;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].text != "kernel") continue;
        const bool opens = i + 3 < tokens.size() && tokens[i + 1].text == "void" && tokens[i + 3].text == "(";
        const std::size_t after = opens ? closing_bracket(tokens, i + 3) + 1 : tokens.size();
        if (after < tokens.size() && tokens[after].text == ";") continue;
        if (after >= tokens.size() || tokens[after].text != "{") {
            fail<UsageError>("{}: expected 'kernel void NAME(ARGUMENTS) {{'", file.place(tokens[i].position));
        }
        heads.push_back(tokens.subspan(i + 2, after - i - 1));
    }
    return heads;
}

}  // namespace

const Signature::Parameter* Signature::find(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

Signature find_signature(const KernelFile& file, const std::string& entry) {
    const std::vector<Token> tokens = without_attributes(tokens_of(file.text));
    const std::vector<Tokens> heads = kernel_heads(file, tokens);
    if (heads.empty()) fail<UsageError>("{} has no 'kernel void NAME(ARGUMENTS) {{'", file.name);
    std::vector<std::string> names;
    names.reserve(heads.size());
    for (const Tokens head : heads) names.emplace_back(head[0].text);
    const std::string& wanted = entry.empty() ? names[0] : entry;
    const auto matches = std::ranges::count(names, wanted);
    if (matches > 1) fail<UsageError>("{} defines '{}' twice; give each version a name of its own", file.name, wanted);
    if (matches == 0) fail<UsageError>("{} has no kernel '{}'; {}", file.name, entry, suggestion(entry, names));
    if (entry.empty() && names.size() > 1) {
        fail<UsageError>("{} has the kernels {}; choose one with 'entry'", file.name, joined(names));
    }
    return read_signature(file, heads[std::ranges::find(names, wanted) - names.begin()]);
}

std::string with_offsets(const KernelFile& file, const Signature& signature, const std::vector<std::string>& pointers) {
    std::string text;
    std::string prologue;
    std::size_t copied = 0;
    const auto insert = [&](std::size_t position, const std::string& addition) {
        text.append(file.text, copied, position - copied).append(addition);
        copied = position;
    };
    for (const Signature::Parameter& parameter : signature.parameters) {
        if (std::ranges::count(pointers, parameter.name) == 0) continue;
        insert(parameter.name_position, "skymill_start_of_");
        insert(parameter.end_position, ", long skymill_offset_of_" + parameter.name);
        prologue += fmt::format(" global {1}{2}* {0} = skymill_start_of_{0} + skymill_offset_of_{0};", parameter.name,
                                parameter.read_only ? "const " : "", parameter.type);
    }
    insert(signature.body_position, prologue);
    return text.append(file.text, copied);
}

}  // namespace skymill
