// Builds the image for install.sh, while the rest of the program is compiled.

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/config/load.hpp"
#include "git_sandbox/runtime/backend.hpp"

#include <iostream>

namespace {

class Stages : public git_sandbox::User {
public:
    void tell(std::string_view topic, std::string_view text) override
    {
        std::cerr << "  " << topic << "     " << text << '\n';
    }
};

} // namespace

int main()
{
    using namespace git_sandbox;
    try {
        start_logging(Verbosity::normal);
        Stages stages;
        Backend::prepare(Settings::from(load_layers(std::nullopt, {})).with_local_engine(), nullptr, stages);
    } catch (const std::exception&) {
        // The compiler goes on. `git sandbox image build` comes next, and explains what fails.
        std::cerr << "The image is not finished yet.\n";
    }
}
