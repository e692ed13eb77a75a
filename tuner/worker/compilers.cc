#include "tuner/worker/compilers.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "kernels/core/error.h"

namespace lwstune::internal {

Compilers::Compilers(std::string selector, int count, Cores spare, Forecast forecast)
    : selector_(std::move(selector)),
      processes_(count),
      allowed_(allowed_cores()),
      spare_(std::move(spare)),
      forecast_(std::move(forecast)) {}

void Compilers::wake() {
  for (std::unique_ptr<WorkerProcess>& process : processes_) {
    process = std::make_unique<WorkerProcess>();
    process->send({{"do", "wake"}, {"device", selector_}, {"cores", spare_}});
  }
  waking_ = true;
}

void Compilers::precompile(ProgramCache& cache, const std::vector<ProgramSource>& sources) {
  settle();
  // The caller compiles a single program as fast.
  if (std::vector<ProgramSource> round = round_for(sources); round.size() > 1) {
    dispatch(std::move(round));
    settle();
  }
  for (const ProgramSource& source : sources) {
    const auto found = std::ranges::find(compiled_, source, &Compiled::source);
    if (found == compiled_.end()) continue;
    if (!found->binary.empty()) {
      std::ignore = to_status([&] { cache.adopt_binary(source, found->binary); });
    }
    compiled_.erase(found);
  }
  // Some forecasts never come true.
  while (compiled_.size() > 4 * count()) compiled_.pop_front();
}

void Compilers::compile_beside_launches(const std::vector<ProgramSource>& sources) {
  settle();
  dispatch(round_for(sources));
  Cores timing = allowed_;
  std::erase_if(timing, [&](int core) { return spare_.contains(core); });
  pin_to(timing);
  beside_launches_ = true;
}

void Compilers::leave_case() {
  if (std::exchange(beside_launches_, false)) pin_to(allowed_);
}

void Compilers::make_way() {
  if (!beside_launches_) settle();
}

// Empty where all of `sources` have been compiled.
std::vector<ProgramSource> Compilers::round_for(const std::vector<ProgramSource>& sources) const {
  std::vector<ProgramSource> round;
  const auto add = [&](const std::vector<ProgramSource>& more) {
    for (const ProgramSource& source : more) {
      const bool known = std::ranges::count(compiled_, source, &Compiled::source) > 0 ||
                         std::ranges::count(round, source) > 0;
      if (!known && round.size() < count()) round.push_back(source);
    }
  };
  add(sources);
  if (!round.empty() && round.size() < count()) add(forecast_());
  return round;
}

void Compilers::dispatch(std::vector<ProgramSource> round) {
  in_hand_ = std::move(round);
  for (size_t i = 0; i < in_hand_.size(); ++i) {
    if (!processes_[i]) processes_[i] = std::make_unique<WorkerProcess>();
    processes_[i]->send({{"do", "compile"},
                         {"device", selector_},
                         {"cores", spare_},
                         {"text", in_hand_[i].text},
                         {"options", in_hand_[i].options}});
  }
}

void Compilers::settle() {
  if (std::exchange(waking_, false)) collect(count(), [](size_t, const Json&) {});
  const size_t first = compiled_.size();
  for (ProgramSource& source : in_hand_) compiled_.push_back({std::move(source), ""});
  collect(in_hand_.size(),
          [&](size_t i, const Json& reply) { compiled_[first + i].binary = reply.at("binary"); });
  in_hand_.clear();
  leave_case();
}

void Compilers::collect(size_t count, const std::function<void(size_t, const Json&)>& take) {
  const Deadline deadline(120);
  for (size_t i = 0; i < count; ++i) {
    try {
      // One that hangs must not cost the others their replies.
      take(i, processes_[i]->receive(Deadline(std::max(deadline.left(), 1.0))));
    } catch (const WorkerDied&) {
      processes_[i].reset();
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace lwstune::internal
