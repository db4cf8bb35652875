#include "git_sandbox/base/log.hpp"

#include "git_sandbox/base/encoding.hpp"

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace git_sandbox {

void start_logging(Verbosity verbosity)
{
    auto logger = std::make_shared<spdlog::logger>("git-sandbox");
    if (verbosity == Verbosity::verbose)
        logger->sinks().push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_pattern("%T.%e %v");
    logger->set_level(spdlog::level::debug);
    logger->flush_on(spdlog::level::debug);
    // A full disk must not end a run because of its log.
    logger->set_error_handler([](const std::string&) {});
    spdlog::set_default_logger(logger);
}

void start_run_log(const fs::path& file)
{
    auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(file.string());
    sink->set_pattern("%Y-%m-%d %T.%e %v");
    spdlog::default_logger()->sinks().push_back(std::move(sink));
}

void log_line(std::string_view topic, std::string_view text)
{
    spdlog::info("{}: {}", topic, printable(text));
}

} // namespace git_sandbox
