#pragma once

#include "agent_launch.hpp"

namespace git_sandbox {

/// The look at the work tree before a run: its listing, the tools that it asks for, and its secrets.
std::pair<View, Screened> screen_work_tree(const Repository& repository, Journal& journal, const RunInputs& inputs,
                                           const Backend& backend, Backend::Build build, User& user);

} // namespace git_sandbox
