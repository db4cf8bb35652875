#pragma once

#include <memory>

namespace git_sandbox {

template <auto Free>
struct FreeWith {
    template <typename T>
    void operator()(T* pointer) const
    {
        Free(pointer);
    }
};

/// Owns an object of a C library.
template <typename T, auto Free>
using Handle = std::unique_ptr<T, FreeWith<Free>>;

} // namespace git_sandbox
