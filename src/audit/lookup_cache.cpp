#include "lookup_cache.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/units.hpp"

namespace git_sandbox {

LookupCache::LookupCache(const std::string& server) : file_(cache_folder() / "lookups" / (short_hash(server) + ".json"))
{
    constexpr std::int64_t lifetime = std::int64_t{6} * 3600;
    const auto stored = Json::parse(read_file(file_).value_or("{}"), nullptr, false);
    for (const auto& [question, entry] : stored.items())
        if (member(entry, "time") > unix_time() - lifetime)
            answers_[question] = entry;
}

Json LookupCache::find(const std::string& question) const
{
    return member(member(answers_, question), "answer");
}

void LookupCache::put(const std::string& question, Json answer)
{
    answers_[question] = {{"time", unix_time()}, {"answer", std::move(answer)}};
}

void LookupCache::save() const
{
    write_file(file_, format_json(answers_));
}

} // namespace git_sandbox
