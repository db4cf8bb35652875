#include "masked_input.hpp"

#include "git_sandbox/base/json.hpp"
#include "git_sandbox/network/sockets.hpp"

namespace git_sandbox {

MaskedInput::MaskedInput(Mask mask)
    : thread_([this, mask = std::move(mask)] {
          read_lines(STDIN_FILENO, SIZE_MAX, is_stopping_, [&](std::string_view line) {
              const auto text = cut(line, "\n").first;
              send_until(is_stopping_, pipe_.write_end.get(),
                         with_texts_edited(text, mask).append(line.substr(text.size())));
              return !is_stopping_;
          });
          pipe_.write_end.reset();
      })
{
}

MaskedInput::~MaskedInput()
{
    is_stopping_ = true;
    thread_.join();
}

} // namespace git_sandbox
