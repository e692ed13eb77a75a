#include "tuner/worker/compilers.h"

#include <nlohmann/json.hpp>

#include "kernels/core/error.h"

namespace lwstune::internal {

void Compilers::precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources) {
  const size_t count = std::min(sources.size(), processes_.size());
  for (size_t i = 0; i < count; ++i) {
    if (!processes_[i]) processes_[i] = std::make_unique<WorkerProcess>();
    processes_[i]->send({{"do", "compile"},
                         {"device", selector_},
                         {"text", sources[i].text},
                         {"options", sources[i].options}});
  }
  const Deadline deadline(120);
  for (size_t i = 0; i < count; ++i) {
    try {
      cache.adopt_binary(sources[i], processes_[i]->receive(deadline)["binary"]);
    } catch (const WorkerDied&) {
      processes_[i].reset();
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace lwstune::internal
