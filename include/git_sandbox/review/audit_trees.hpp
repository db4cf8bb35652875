#pragma once

#include "git_sandbox/journal/inputs.hpp"

namespace git_sandbox {

/// Audits the changes from one snapshot to another, with no look-ups.
AuditReport audit_changes_offline(const Repository& repository, const View& before, const View& after,
                                  const std::vector<Change>& changes, const std::vector<AgentHistory>& histories);
/// The same with those that the settings allow.
AuditReport audit_changes(const Repository& repository, const RunInputs& inputs, const View& before, const View& after,
                          const std::vector<Change>& changes, const std::vector<AgentHistory>& histories);

/// The exact versions that a snapshot's lockfiles and manifests name. One that cannot be read names none.
std::vector<Release> pinned_in(const Repository& repository, const View& snapshot);

/// As `audit_changes`, for two revisions, as of a pull request.
AuditReport audit_revisions(const RunInputs& inputs, const Git& git, const std::string& from, const std::string& to);

/// The same for some of the files in which they differ. `from` need not exist.
AuditReport audit_blobs(const RunInputs& inputs, const Git& git, const std::string& from, const std::string& to,
                        const std::vector<Blob>& blobs);

} // namespace git_sandbox
