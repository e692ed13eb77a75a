#include "boards/shared_builds.h"

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/text.h"
#include "boards/helper_timer.h"
#include "spec/source/options.h"
#include "workloads/worker/compiler_pool.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline boards {
namespace {

// In place of a board's own folder, and around a folder of headers. No path holds them.
constexpr const char* kRootMark = "\1";
constexpr const char* kFolderMark = "\2";
constexpr double kHelperPollSeconds = 0.01;

std::string decoded(const std::string& digits) { return boost::algorithm::unhex(digits); }

std::string real_path(const std::string& path) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);
  return error ? path : real;
}

// A descriptor names a folder only on the board that holds it.
std::string with_folders_named(std::string options) {
  constexpr std::string_view kFlag = " -I ";
  for (size_t at = 0; (at = options.find(" -I /proc/", at)) != std::string::npos;) {
    const size_t size = options.find(' ', at + kFlag.size()) - at;
    const std::string folder = options.substr(at, size).substr(kFlag.size());
    options.replace(at, size, kFolderMark + real_path(folder) + kFolderMark);
  }
  return options;
}

std::string with_folders_held(const std::string& options) {
  std::string held;
  bool is_folder = true;
  for (const std::string_view part : split(options, kFolderMark)) {
    is_folder = !is_folder;
    held += is_folder ? include_option(std::string(part)) : std::string(part);
  }
  return held;
}

}  // namespace

std::string encoded(const std::string& bytes) { return boost::algorithm::hex(bytes); }

HelpingBoards::HelpingBoards(BoardInput& input, std::string root, const Job& job)
    : input_(input), root_(std::move(root)), asks_sender_(job.run.worker.toolchain.is_elsewhere) {
  if (asks_sender_) count_ = job.run.worker.jobs;
}

void HelpingBoards::read_messages() {
  for (const Json& message : input_.messages()) {
    if (message.contains("compilers")) count_ = message["compilers"];
    const Json& built = member(message, "built");
    auto asked = waiting_.extract(text_of(built, "id"));
    if (!asked) continue;
    Answer& answer = answers_.emplace_back(std::move(asked.mapped()));
    answer.binary = decoded(built.at("binary"));
    answer.seconds = built.at("seconds");
    answer.ratio = built.at("ratio");
    answer.log = decoded(text_of(built, "log"));
  }
}

size_t HelpingBoards::count() {
  read_messages();
  return count_;
}

bool HelpingBoards::submit(const ProgramSource& program, const TimingRequest& timing) {
  const std::string id = std::to_string(submitted_++);
  if (asks_sender_) {
    waiting_[id] = {program, "", 0, {}, 0};
    send_event("build",
               {{"id", id}, {"request", program.request}, {"processor", this_processor()}});
    return true;
  }
  const std::string options = with_folders_named(program.options);
  if (options.find("/proc/") != std::string::npos) return false;
  const auto elsewhere = [&](const std::string& text) {
    return encoded(boost::replace_all_copy(text, root_, kRootMark));
  };
  waiting_[id] = {program, "", 0, timing, 0};
  send_event("build", {{"id", id},
                       {"text", encoded(program.text)},
                       {"options", elsewhere(options)},
                       {"folder", elsewhere(real_path(program.folder))},
                       {"case", timing.config_id},
                       {"candidate", to_json(timing.candidate)},
                       {"control", to_json(timing.control)}});
  return true;
}

std::vector<OtherCompilers::Answer> HelpingBoards::answers() {
  read_messages();
  return std::exchange(answers_, {});
}

OtherCompilers::Answer HelpingBoards::build(const ProgramSource& program,
                                            const std::function<bool()>& stop) {
  for (submit(program, {}); !stop(); BoardInput::wait(kHelperPollSeconds)) {
    read_messages();
    // It stays among them, since the pool may have asked for it too.
    const auto found = std::ranges::find(answers_, program, &Answer::program);
    if (found != answers_.end()) return *found;
  }
  throw Stopped();
}

void compile_for_others(const Job& job, const std::string& root, BoardInput& input,
                        const std::function<void(const RemoteWorkload&)>& on_start) {
  const WorkerOptions& options = job.run.worker;
  std::optional<CompilerPool> pool;
  RemoteWorkload worker(options, [&](const Device& device) { pool.emplace(device, options); });
  on_start(worker);
  if (!pool) return;
  send_event("compilers", pool->size());
  HelperTimer timer(worker, job.cases);
  std::map<std::string, std::pair<ProgramSource, TimingRequest>> wanted;  // by id
  while (!options.stop()) {
    for (const Json& message : input.messages()) {
      const Json& build = message.at("build");
      const auto here = [&](const char* key) {
        return boost::replace_all_copy(decoded(build.at(key)), kRootMark, root);
      };
      const ProgramSource program{decoded(build.at("text")), with_folders_held(here("options")),
                                  here("folder")};
      wanted[build.at("id")] = {program,
                                {build.at("case"), config_from_wire(build.at("candidate")),
                                 config_from_wire(build.at("control"))}};
      pool->add(program);
    }
    if (wanted.empty()) BoardInput::wait(kHelperPollSeconds);
    pool->run(Deadline(wanted.empty() ? 0 : kHelperPollSeconds));
    std::erase_if(wanted, [&](const auto& one) {
      const auto& [program, timing] = one.second;
      const std::optional<CompilerPool::Compiled> compiled = pool->take(program);
      if (!compiled) {
        // Another lead may have asked for the same, and taken it.
        pool->add(program);
        return false;
      }
      double ratio = 0;
      if (!timing.config_id.empty() && !compiled->binary.empty()) {
        pool->pause();
        ratio = timer.ratio_of(timing, compiled->binary);
      }
      send_event("built", {{"id", one.first},
                           {"binary", encoded(compiled->binary)},
                           {"seconds", compiled->seconds},
                           {"ratio", ratio}});
      return true;
    });
  }
}

}  // namespace lwstune::internal::inline boards
