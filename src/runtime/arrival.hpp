#pragma once

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/runtime/container.hpp"

namespace git_sandbox {

/// A tar from a container, unpacked in an empty folder, where no link of the agent's can lead it astray.
class Arrival {
public:
    enum class Form : unsigned char { plain, compressed };

    /// Throws an Error where the sender stalls or fails, or the disk fills up.
    Arrival(const fs::path& parent, const Command& sender, Form form);

    fs::path path() const { return scratch_.path() / "files"; }

    /// One of the lists that config/image/changes.sh adds.
    Strings list(const std::string& name) const;
    /// Does to the sources of these mounts what the lists say.
    void apply_to(const std::vector<Mount>& mounts) const;

private:
    TempFolder scratch_;
};

} // namespace git_sandbox
