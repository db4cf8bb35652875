#include "git_sandbox/base/huge_pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace git_sandbox {

void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size)
{
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    if (std::align(huge_page, huge_page, start, size) != nullptr)
        ::madvise(start, size - (size % huge_page), MADV_HUGEPAGE);
#endif
}

} // namespace git_sandbox
