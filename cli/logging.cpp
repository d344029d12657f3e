#include "cli/logging.h"

#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "common/limits.h"

namespace afresh {
namespace {

void log_to(spdlog::sinks_init_list sinks) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("afresh", sinks));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %^%l%$ %v");
  spdlog::flush_on(spdlog::level::info);
  // A full disk is reported by whatever needs the disk more than the log does.
  spdlog::set_error_handler([](const std::string&) {});
}

}  // namespace

void log_nowhere() {
  log_to({});
}

void log_to_stderr() {
  log_to({std::make_shared<spdlog::sinks::stderr_color_sink_mt>()});
}

void log_to_file(const fs::path& path) {
  log_to({std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, 8 * limits::mib, 1)});
}

}  // namespace afresh
