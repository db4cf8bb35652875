#pragma once

#include <algorithm>
#include <iterator>

namespace git_sandbox {

template <typename Range, typename Value>
bool has(const Range& range, const Value& value)
{
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Container, typename Range = Container>
void append(Container& container, const Range& more)
{
    container.insert(container.end(), std::begin(more), std::end(more));
}

template <typename Container>
void sort_unique(Container& container)
{
    std::sort(container.begin(), container.end());
    container.erase(std::unique(container.begin(), container.end()), container.end());
}

} // namespace git_sandbox
