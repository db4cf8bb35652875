#pragma once

#include <cstddef>

namespace git_sandbox {

/// A hint, which does nothing for less than a huge page or where the system has none.
void ask_for_huge_pages(void* start, std::size_t size);

/// For a large tree's listings, which take longer to fault in 4 KiB at a time than to fill.
template <typename Container>
void reserve_in_huge_pages(Container& container, std::size_t count)
{
    container.reserve(count);
    ask_for_huge_pages(container.data(), count * sizeof(typename Container::value_type));
}

} // namespace git_sandbox
