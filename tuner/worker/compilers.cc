#include "tuner/worker/compilers.h"

#include <nlohmann/json.hpp>

#include "kernels/core/error.h"

namespace lwstune::internal {

void Compilers::wake() {
  for (std::unique_ptr<WorkerProcess>& process : processes_) {
    process = std::make_unique<WorkerProcess>();
    process->send({{"do", "wake"}, {"device", selector_}});
  }
  waking_ = true;
}

void Compilers::settle() {
  if (std::exchange(waking_, false)) collect(processes_.size(), [](size_t, const Json&) {});
}

void Compilers::precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources) {
  settle();
  const size_t count = std::min(sources.size(), processes_.size());
  for (size_t i = 0; i < count; ++i) {
    if (!processes_[i]) processes_[i] = std::make_unique<WorkerProcess>();
    processes_[i]->send({{"do", "compile"},
                         {"device", selector_},
                         {"text", sources[i].text},
                         {"options", sources[i].options}});
  }
  collect(count,
          [&](size_t i, const Json& reply) { cache.adopt_binary(sources[i], reply.at("binary")); });
}

void Compilers::collect(size_t count, const std::function<void(size_t, const Json&)>& take) {
  const Deadline deadline(120);
  for (size_t i = 0; i < count; ++i) {
    try {
      take(i, processes_[i]->receive(deadline));
    } catch (const WorkerDied&) {
      processes_[i].reset();
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace lwstune::internal
