#pragma once

#include <set>
#include <string>
#include <string_view>

namespace git_sandbox {

/// An editor fetches the images in the Markdown that it shows, and their addresses could carry the user's code to any
/// host. This breaks up whatever could complete one, in HTML too, however the text is cut into pieces. Code such as
/// `vec![1]` stays as it is.
class NoImages {
public:
    std::string piece(std::string_view text);

private:
    std::string without_loading_html(std::string_view text);

    /// Starts of HTML's names, such as "<im".
    std::set<std::string> has_ended_on_html_;
    /// Where a tag ends depends on what the editor takes for code, so any later word may be an attribute.
    bool has_tag_ = false;
    bool has_ended_on_bang_ = false;
    bool has_ended_on_bracket_ = false;
    /// "![" has been passed on, or "]:", which defines a label.
    bool has_opened_ = false;
    bool has_label_ = false;
};

} // namespace git_sandbox
