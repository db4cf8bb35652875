#pragma once

#include "git_sandbox/runtime/image_plan.hpp"

namespace git_sandbox {

struct BuildProgress {
    /// A stage begins.
    std::function<void(const std::string&)> on_stage;
    /// The latest line of its output.
    std::function<void(std::string_view)> on_line;
};

bool has_image(const Engine& engine, const std::string& tag);

/// Builds the stages that the engine lacks.
void build_image(const Engine& engine, const std::vector<ImageStage>& stages, const Settings::Image& settings,
                 const BuildProgress& progress);

/// Looks from inside the image, and notes in the engine's facts which mirrors it uses and whether it sees our files.
void learn_from_image(Engine& engine, const std::string& tag);

/// Removes our images other than these, and returns their tags.
Strings prune_images(const Engine& engine, const Strings& kept);

} // namespace git_sandbox
