#include "git_sandbox/base/pattern.hpp"

#include "git_sandbox/base/error.hpp"

#include <re2/re2.h>

#include <mutex>

namespace git_sandbox {

struct Pattern::Compiled {
    std::string expression;
    std::once_flag once;
    std::optional<RE2> regex;

    const RE2& get()
    {
        std::call_once(once, [&] {
            RE2::Options options;
            options.set_log_errors(false);
            // Files are bytes here. Only an expression that names Unicode characters needs them decoded.
            if (!contains(expression, "\\p") && !contains(expression, "\\x{"))
                options.set_encoding(RE2::Options::EncodingLatin1);
            regex.emplace(expression, options);
        });
        if (!regex || !regex->ok())
            throw Error(
                fmt::format("`{}` is not a valid regular expression: {}", expression, regex ? regex->error() : ""));
        return *regex;
    }
};

Pattern::Pattern(std::string expression) : compiled_(std::make_shared<Compiled>())
{
    compiled_->expression = std::move(expression);
}

void Pattern::check() const
{
    compiled_->get();
}

bool Pattern::found_in(std::string_view text) const
{
    return RE2::PartialMatch({text.data(), text.size()}, compiled_->get());
}

Pattern::Groups Pattern::find(std::string_view text, std::size_t from, std::size_t to) const
{
    const auto& regex = compiled_->get();
    std::vector<re2::StringPiece> pieces(static_cast<std::size_t>(regex.NumberOfCapturingGroups()) + 1);
    Groups groups;
    if (regex.Match({text.data(), text.size()}, from, std::min(to, text.size()), RE2::UNANCHORED, pieces.data(),
                    static_cast<int>(pieces.size())))
        for (const auto& piece : pieces)
            groups.emplace_back(piece.data(), piece.size());
    return groups;
}

std::vector<Pattern::Groups> Pattern::find_all(std::string_view text) const
{
    std::vector<Groups> matches;
    for (std::size_t from = 0; from < text.size();) {
        auto groups = find(text, from);
        if (groups.empty())
            break;
        from = static_cast<std::size_t>(groups[0].data() - text.data()) + std::max<std::size_t>(groups[0].size(), 1);
        matches.push_back(std::move(groups));
    }
    return matches;
}

} // namespace git_sandbox
