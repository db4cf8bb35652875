#pragma once

#include "git_sandbox/base/paths.hpp"

namespace git_sandbox {

enum class Verbosity : unsigned char { normal, verbose };

/// With `verbose`, the log goes to stderr too.
void start_logging(Verbosity verbosity);
/// From now on the log goes to this file too. It never holds a secret.
void start_run_log(const fs::path& file);
void log_line(std::string_view topic, std::string_view text);

} // namespace git_sandbox
