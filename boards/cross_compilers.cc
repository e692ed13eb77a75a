#include "boards/cross_compilers.h"

#include "boards/shared_builds.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline boards {

void CrossCompilers::heard(const std::string& event, const Json& value) {
  if (event != "build") return;
  const auto build = FunctionBuild::from_json(parse_json(text_of(value, "request"), "its request"));
  const auto case_among = [&](const std::vector<CasePtr>& cases) {
    const auto one = std::ranges::find(cases, build.family_hash, &Case::family_hash);
    return one == cases.end() ? nullptr : one->get();
  };
  const Case* one = case_among(job_.cases);
  std::string folder;
  if (one == nullptr && job_.past) {
    one = case_among(job_.past->cases);
    folder = job_.past->working_folder;
  }
  if (one == nullptr || !one->is_function)
    fail(StatusCode::kDeviceError, "the board has asked for a build that is not the suite's");
  const WorkingFolder working(folder);
  Builds& builds = by_folder_[folder];
  if (!builds.pool) {
    WorkerOptions options = job_.run.worker;
    options.toolchain.is_elsewhere = false;
    options.processor = value.at("processor");
    options.stop = {};
    builds.pool.emplace(Device{"cpu", {}}, options);
  }
  builds.wanted[value.at("id")] = one->rules()->program_for(build);
}

std::vector<Json> CrossCompilers::to_tell() {
  std::vector<Json> messages;
  for (auto& [folder, builds] : by_folder_) {
    const WorkingFolder working(folder);
    collect(builds, messages);
  }
  return messages;
}

void CrossCompilers::collect(Builds& builds, std::vector<Json>& messages) const {
  CompilerPool& pool = builds.pool.value();
  for (const auto& [id, program] : builds.wanted) pool.add(program);
  pool.run(Deadline(0));
  std::erase_if(builds.wanted, [&](const auto& one) {
    const std::optional<CompilerPool::Compiled> compiled = pool.take(one.second);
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
}

}  // namespace lwstune::internal::inline boards
