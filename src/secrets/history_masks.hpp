#pragma once

#include "history_store.hpp"

namespace git_sandbox {

/// Adds what stands in for the hidden blobs to a folder of objects, and returns which object replaces which.
/// The store must be locked. Those in `shown` are added as they are.
std::map<std::string, ObjectId> add_masks(const HistoryStore& store, const std::vector<HiddenBlob>& hidden,
                                          const Strings& shown, const fs::path& objects);

} // namespace git_sandbox
