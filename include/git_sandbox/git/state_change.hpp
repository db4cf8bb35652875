#pragma once

#include "git_sandbox/git/git_state.hpp"

namespace git_sandbox {

/// The refs that differ, made and deleted ones too.
Strings refs_between(const GitState& from, const GitState& to);
bool is_same_state(const GitState& one, const GitState& other);

/// Waits briefly for other git processes to let go of the index, HEAD and these refs, and else throws an Error.
void wait_for_git_locks(const Git& git, const Strings& refs);

/// Keeps, under a ref prefix, the commits and staged contents that only the first state leads to.
void keep_what_is_dropped(const Git& git, const GitState& from, const GitState& to, const std::string& prefix);

/// Sets the index, the refs, HEAD and the stash. For Transaction alone, which rolls back where this fails half-way.
void write_git_state(const Git& git, const GitState& from, const GitState& to, const std::string& reflog_message);

} // namespace git_sandbox
