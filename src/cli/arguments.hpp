#pragma once

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/config/load.hpp"

#include <map>

namespace git_sandbox {

struct Option {
    /// "--message", or "-m,--message".
    std::string names;
    /// The value's name in the help. Empty for a switch.
    std::string value;
    std::string help;
    /// The setting that it stands for, and what a switch sets it to.
    std::string key;
    std::string switch_value = "true";

    std::string long_name() const { return names.substr(names.rfind(',') + 1); }
};

struct Arguments {
    /// By long name.
    std::map<std::string, Strings> options;
    /// What is not an option, and what follows "--".
    Strings words;
    Strings after_dashes;
    std::vector<Flag> flags;

    bool has(const std::string& name) const { return options.contains(name); }

    std::string value(const std::string& name) const { return has(name) ? options.at(name).back() : ""; }

    /// The --format value, which must be "text" or one of these.
    std::string format(const Strings& others = {"json"}) const;

    /// Adds these words. Throws an Error, with a suggestion, for an unknown option.
    void parse(const std::vector<Option>& known, const Strings& given);
};

/// How many of the words, from the first, are options and their values.
std::size_t count_leading_options(const std::vector<Option>& known, const Strings& given);

/// The options' lines of a help text.
std::string describe_options(const std::vector<Option>& known);

} // namespace git_sandbox
