#include "boards/cross_compilers.h"

#include "boards/shared_builds.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline boards {

void CrossCompilers::heard(const std::string& event, const Json& value) {
  if (event != "build") return;
  if (!pool_) {
    WorkerOptions options = job_.run.worker;
    options.toolchain.is_elsewhere = false;
    options.processor = value.at("processor");
    options.stop = {};
    pool_.emplace(Device{"cpu", {}}, options);
  }
  const auto build = FunctionBuild::from_json(parse_json(text_of(value, "request"), "its request"));
  const auto one = std::ranges::find(job_.cases, build.family_hash, &Case::family_hash);
  if (one == job_.cases.end() || !(*one)->is_function)
    fail(StatusCode::kDeviceError, "the board has asked for a build that is not the suite's");
  wanted_[value.at("id")] = (*one)->rules()->program_for(build);
}

std::vector<Json> CrossCompilers::to_tell() {
  std::vector<Json> messages;
  if (!pool_) return messages;
  for (const auto& [id, program] : wanted_) pool_->add(program);
  pool_->run(Deadline(0));
  std::erase_if(wanted_, [&](const auto& one) {
    const std::optional<CompilerPool::Compiled> compiled = pool_->take(one.second);
    if (!compiled) return false;
    if (compiled->binary.empty() && compiled->trial.ok())
      fail(StatusCode::kDeviceError, "{} cannot build here", job_.run.worker.toolchain.program);
    messages.push_back({{"built",
                         {{"id", one.first},
                          {"binary", encoded(compiled->binary)},
                          {"log", encoded(compiled->trial.detail)},
                          {"seconds", compiled->seconds},
                          {"ratio", 0}}}});
    return true;
  });
  return messages;
}

}  // namespace lwstune::internal::inline boards
