#include "tuner/worker/compilers.h"

#include <nlohmann/json.hpp>

#include "kernels/core/error.h"

namespace lwstune::internal {

Compilers::Compilers(std::string selector, int count, Cores spare)
    : selector_(std::move(selector)),
      processes_(count),
      allowed_(allowed_cores()),
      spare_(std::move(spare)) {}

void Compilers::wake() {
  for (std::unique_ptr<WorkerProcess>& process : processes_) {
    process = std::make_unique<WorkerProcess>();
    process->send({{"do", "wake"}, {"device", selector_}, {"cores", spare_}});
  }
  waking_ = true;
}

void Compilers::precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources) {
  settle();
  std::vector<ProgramSource> missing = sources;
  std::erase_if(missing, [&](const ProgramSource& source) { return binaries_.contains(source); });
  dispatch(std::move(missing));
  settle();
  for (const ProgramSource& source : sources) {
    if (const auto binary = binaries_.extract(source)) {
      std::ignore = to_status([&] { cache.adopt_binary(source, binary.mapped()); });
    }
  }
}

void Compilers::make_way() {
  if (waking_) settle();
  if (ahead_.empty()) return;
  settle();
  binaries_.clear();
  dispatch(std::exchange(ahead_, {}));
  Cores timing = allowed_;
  std::erase_if(timing, [&](int core) { return spare_.contains(core); });
  pin_to(timing);
  beside_launches_ = true;
}

void Compilers::settle() {
  if (std::exchange(waking_, false)) collect(processes_.size(), [](size_t, const Json&) {});
  collect(in_hand_.size(),
          [&](size_t i, const Json& reply) { binaries_[in_hand_[i]] = reply.at("binary"); });
  in_hand_.clear();
  if (std::exchange(beside_launches_, false)) pin_to(allowed_);
}

void Compilers::dispatch(std::vector<ProgramSource> sources) {
  in_hand_ = std::move(sources);
  in_hand_.resize(std::min(in_hand_.size(), processes_.size()));
  for (size_t i = 0; i < in_hand_.size(); ++i) {
    if (!processes_[i]) processes_[i] = std::make_unique<WorkerProcess>();
    processes_[i]->send({{"do", "compile"},
                         {"device", selector_},
                         {"cores", spare_},
                         {"text", in_hand_[i].text},
                         {"options", in_hand_[i].options}});
  }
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
