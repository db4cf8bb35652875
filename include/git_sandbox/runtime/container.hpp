#pragma once

#include "git_sandbox/base/finding.hpp"
#include "git_sandbox/runtime/engine.hpp"

#include <memory>

namespace git_sandbox {

/// One container, by its name: all that the back ends do in different ways. It outlasts this object.
class Container {
public:
    /// Is told what takes so long, again and again. It may throw, to give up.
    using Waiting = std::function<void(std::string_view)>;

    static std::unique_ptr<Container> named(const Engine& engine, const std::string& name);

    Container() = default;
    Container(const Container&) = delete;
    Container& operator=(const Container&) = delete;
    virtual ~Container() = default;

    /// Returns the engine's client, which starts it and has its standard streams. With none, it has started, and they
    /// travel over the link.
    virtual std::optional<Command> set_up(const ContainerSpec& spec, const Settings& settings,
                                          const Waiting& waiting) = 0;
    virtual Command exec(const Strings& command, ContainerSpec::Input input) const = 0;
    virtual void kill() const = 0;
    /// Throws an Error where the engine cannot say that it is gone, or will go.
    virtual void remove() = 0;

    /// Nothing while it runs, and where the engine has no more to say than its client does.
    virtual std::optional<Finding> why_it_ended() const { return std::nullopt; }

    /// For when it has ended: one that serves the copy in this volume on its stdio. None where the copy is gone.
    /// Throws an Error where the engine cannot say.
    virtual std::optional<Command> serve_copy(const std::string& image, const std::string& volume) const = 0;
};

} // namespace git_sandbox
