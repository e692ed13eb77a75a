#include "workloads/worker/compiler_pool.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "backends/host/host_memory.h"
#include "base/numbers.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline workloads {
namespace {

// Each compiler holds a driver context of a few hundred MiB, on the host and on the device.
constexpr int64_t kBytesForACompiler = 2 * kKiB * kMiB;
constexpr int64_t kBytesForAHostCompiler = 768 * kMiB;
constexpr int64_t kMostUsualCompilers = 64;
// With fewer cores to spare, it is faster to compile on all and pause for each launch.
constexpr int64_t kLeastSpareCores = 4;
// Together the compilers may hold this share of the memory that was free at the start.
constexpr double kMemoryShare = 0.5;
constexpr double kMemoryCheckSeconds = 0.1;
// A driver that takes longer to load has hung.
constexpr double kStartTimeoutSeconds = 120;
// A new compiler takes about this long to start, so a build that is no longer wanted gets as much.
constexpr double kAbandonedSeconds = 1;
// For each compiler. Beyond this, the oldest binaries that nobody has asked for are dropped.
constexpr size_t kBinariesKept = 8;
constexpr int kOthersPollMilliseconds = 10;

// Where the device has the host's memory or is its processor, a compiler on any core slows it.
Cores cores_to_spare(const Device& device) {
  if (!device.opencl || !device.opencl->limits.gpu || device.opencl->shares_host_memory) return {};
  return cores_apart_from_two(allowed_cores(), "/sys");
}

size_t compilers_for(const Device& device, const WorkerOptions& options) {
  const bool builds_functions = !device.opencl && !options.toolchain.program.empty();
  if (builds_functions && options.toolchain.is_elsewhere) return 0;
  if (options.jobs > 0 && (device.opencl || builds_functions)) return options.jobs;
  if (builds_functions) {
    return std::clamp<int64_t>(std::min<int64_t>(std::ssize(allowed_cores()),
                                                 available_host_bytes() / kBytesForAHostCompiler),
                               1, kMostUsualCompilers);
  }
  // A driver for the CPU does most of its compiling at the first launch, where no other process can
  // help.
  if (!device.opencl || !device.opencl->limits.gpu) return 1;
  const int64_t spare = std::ssize(cores_to_spare(device));
  const int64_t cores = spare >= kLeastSpareCores ? spare : std::ssize(allowed_cores());
  const int64_t bytes = std::min(available_host_bytes(), device.opencl->memory_bytes);
  return std::clamp<int64_t>(std::min(cores, bytes / kBytesForACompiler), 1, kMostUsualCompilers);
}

}  // namespace

CompilerPool::CompilerPool(const Device& device, const WorkerOptions& options)
    : selector_(device.selector),
      functions_(compact_json(function_setup(options.toolchain, options.processor))),
      timeout_(options.build_timeout),
      stop_(options.stop),
      allowed_bytes_(
          static_cast<int64_t>(kMemoryShare * static_cast<double>(available_host_bytes()))),
      compilers_(compilers_for(device, options)),
      most_running_(compilers_.size()),
      spare_(cores_to_spare(device)),
      remote_(options.other_compilers, queue_) {
  if (compilers_.empty()) remote_.recount();
  if (size() <= 1 || spare_.size() < compilers_.size()) spare_.clear();
  if (size() == 1) return;
  for (Compiler& compiler : compilers_) start(compiler);
}

// All at once, since a driver may take a while to let each go.
CompilerPool::~CompilerPool() {
  for (Compiler& compiler : compilers_) {
    if (compiler.process) compiler.process->subprocess().signal_group(SIGKILL);
  }
}

size_t CompilerPool::count(Compiler::State state) const {
  return std::ranges::count(compilers_, state, &Compiler::state);
}

bool CompilerPool::has_idle_compiler() const {
  return count(Compiler::State::kBusy) + count(Compiler::State::kBroken) + queue_.size() <
         most_running_;
}

bool CompilerPool::is_starting() const { return count(Compiler::State::kStarting) > 0; }

void CompilerPool::add(const ProgramSource& program) {
  for (Compiler& compiler : compilers_) {
    if (compiler.state != Compiler::State::kBusy || compiler.program != program) continue;
    compiler.allowed_seconds = timeout_;
    return;
  }
  const auto is_this = [&](const auto& compiled) { return compiled.first == program; };
  if (std::ranges::none_of(compiled_, is_this) && !remote_.is_building(program) &&
      std::ranges::count(queue_, program) == 0)
    queue_.push_back(program);
}

std::optional<CompilerPool::Compiled> CompilerPool::take(const ProgramSource& program) {
  const auto found =
      std::ranges::find_if(compiled_, [&](const auto& one) { return one.first == program; });
  if (found == compiled_.end()) return std::nullopt;
  // For the next size. A driver's own cache would not have what another machine has built.
  if (keeps_binaries_ || remote_.is_possible()) return found->second;
  Compiled compiled = std::move(found->second);
  compiled_.erase(found);
  return compiled;
}

void CompilerPool::keep_binaries(bool keeps) {
  if (std::exchange(keeps_binaries_, keeps) && !keeps) compiled_.clear();
}

void CompilerPool::forget(const ProgramSource& program) {
  std::erase_if(compiled_, [&](const auto& one) { return one.first == program; });
}

void CompilerPool::abandon(const ProgramSource& program) {
  remote_.withdraw_timing(program);
  std::erase(queue_, program);
  for (Compiler& compiler : compilers_) {
    if (compiler.state == Compiler::State::kBusy && compiler.program == program) {
      compiler.allowed_seconds = std::min(timeout_, kAbandonedSeconds);
    }
  }
}

void CompilerPool::run(const Deadline& deadline) {
  resume();
  bool has_news = collect(0);
  while (true) {
    has_news = end_overdue() || has_news;
    has_news = limit_memory() || has_news;
    has_news = collect_remote() || has_news;
    const size_t known = compiled_.size();
    // They come first, since a compiler here is paused for the launches.
    remote_.dispatch();
    dispatch();
    if (has_news || compiled_.size() != known || deadline.passed()) return;
    if (std::ranges::none_of(compilers_, &Compiler::is_working) && remote_.is_idle()) return;
    if (stop_ && stop_()) throw Stopped();
    has_news = collect(std::min(poll_milliseconds(deadline),
                                remote_.is_possible() ? kOthersPollMilliseconds : INT32_MAX));
  }
}

void CompilerPool::pause() {
  if (pause_) return;
  // One that has ended must not be charged for the pause.
  collect(0);
  for (Compiler& compiler : compilers_) {
    if (compiler.is_working()) compiler.process->subprocess().signal_group(SIGSTOP);
  }
  for (Compiler& compiler : compilers_) {
    if (compiler.is_working()) compiler.process->subprocess().wait_until_stopped();
  }
  pause_.emplace();
}

void CompilerPool::resume() {
  if (!pause_) return;
  paused_seconds_ += pause_->seconds();
  pause_.reset();
  for (Compiler& compiler : compilers_) {
    if (compiler.is_working()) compiler.process->subprocess().signal_group(SIGCONT);
  }
}

void CompilerPool::start(Compiler& compiler) {
  compiler.process = std::make_unique<WorkerProcess>();
  begin(compiler, Compiler::State::kStarting, kStartTimeoutSeconds,
        {{"do", "start compiler"},
         {"device", selector_},
         {"cores", spare_},
         {"functions", Json::parse(functions_)}});
}

void CompilerPool::begin(Compiler& compiler, Compiler::State state, double allowed_seconds,
                         const Json& request) {
  compiler.state = state;
  compiler.allowed_seconds = allowed_seconds;
  compiler.started = running_seconds();
  compiler.paused_then = paused_seconds_;
  compiler.process->send(request);
}

// Whether any build has ended.
bool CompilerPool::collect_remote() {
  std::vector<OtherCompilers::Answer> ended = remote_.collect();
  for (OtherCompilers::Answer& answer : ended) {
    finish(std::move(answer.program),
           {answer.log.empty() ? Trial{} : Trial{Fault::kBuild, answer.log},
            std::move(answer.binary), answer.seconds, std::move(answer.timed), answer.ratio});
  }
  remote_.take_back_overdue([this] { return has_idle_compiler(); });
  return !ended.empty();
}

void CompilerPool::dispatch() {
  using enum Compiler::State;
  for (Compiler& compiler : compilers_) {
    if (compiler.state != kIdle || queue_.empty()) continue;
    compiler.program = std::move(queue_.front());
    queue_.pop_front();
    begin(compiler, kBusy, timeout_, {{"do", "compile"}, {"program", compiler.program}});
  }
  for (Compiler& compiler : compilers_) {
    const size_t starting = count(kStarting);
    if (compiler.state == kOff && starting < queue_.size() &&
        starting + count(kBusy) < most_running_)
      start(compiler);
  }
  if (compilers_.empty() && remote_.takes_everything()) return;
  // With no compiler left, the worker must build them.
  for (; count(kBroken) == compilers_.size() && !queue_.empty(); queue_.pop_front())
    finish(queue_.front(), {});
}

// Whether any build has ended.
bool CompilerPool::collect(int milliseconds) {
  std::vector<pollfd> sockets;
  sockets.reserve(compilers_.size());
  for (const Compiler& compiler : compilers_) {
    sockets.push_back({compiler.is_working() ? compiler.process->socket() : -1, POLLIN, 0});
  }
  if (poll(sockets.data(), sockets.size(), milliseconds) <= 0) return false;
  const size_t busy = count(Compiler::State::kBusy);
  for (size_t i = 0; i < compilers_.size(); ++i) {
    if (sockets[i].revents != 0) receive(compilers_[i]);
  }
  return count(Compiler::State::kBusy) < busy;
}

void CompilerPool::receive(Compiler& compiler) {
  try {
    const Json reply = compiler.process->receive({});
    if (std::exchange(compiler.state, Compiler::State::kIdle) != Compiler::State::kBusy) return;
    const double paused = paused_seconds_ - compiler.paused_then;
    finish(std::move(compiler.program),
           {reply.contains("log") ? Trial{Fault::kBuild, reply["log"]} : Trial{},
            reply.value("binary", ""), std::max(0.0, reply.at("seconds").get<double>() - paused)});
  } catch (const WorkerDied& death) {
    end(compiler, {Fault::kBuild, "the compiler " + death.how.reason()});
  } catch (const Error&) {
    // No fault of the program's: a driver may have no binary to give.
    end(compiler, {});
    compiler.state = Compiler::State::kBroken;
  }
}

bool CompilerPool::end_overdue() {
  bool any = false;
  for (Compiler& compiler : compilers_) {
    if (!compiler.is_working() || running_seconds() - compiler.started < compiler.allowed_seconds)
      continue;
    if (compiler.state == Compiler::State::kBusy && compiler.allowed_seconds < timeout_) {
      compiler = {};
    } else {
      end(compiler, timed_out_build(timeout_));
      any = true;
    }
  }
  return any;
}

// Ends the largest compiler while they hold too much. Its build is tried again among fewer, and is
// to blame only if it was alone.
bool CompilerPool::limit_memory() {
  if (!next_memory_check_.passed()) return false;
  next_memory_check_ = Deadline(kMemoryCheckSeconds);
  std::multimap<int64_t, Compiler*, std::greater<>> by_size;
  int64_t total = 0;
  for (Compiler& compiler : compilers_) {
    if (compiler.process)
      total += by_size.emplace(compiler.process->subprocess().resident_bytes(), &compiler)->first;
  }
  size_t left = by_size.size();
  for (const auto& [bytes, compiler] : by_size) {
    if (total <= allowed_bytes_) break;
    total -= bytes;
    if (--left == 0 && compiler->is_working()) {
      end(*compiler, {Fault::kBuild,
                      fmt::format("the compiler needed more than {} MiB, half of the free memory",
                                  allowed_bytes_ / kMiB)});
      return true;
    }
    if (compiler->state == Compiler::State::kBusy) queue_.push_front(std::move(compiler->program));
    *compiler = {};
    most_running_ = std::max<size_t>(1, std::min(most_running_, left));
  }
  return false;
}

void CompilerPool::finish(ProgramSource program, Compiled compiled) {
  remote_.note_finished(program, compiled.seconds);
  compiled_.emplace_back(std::move(program), std::move(compiled));
  if (!keeps_binaries_ && compiled_.size() > kBinariesKept * size()) compiled_.pop_front();
}

// Ends the process. One that never started is not started again.
void CompilerPool::end(Compiler& compiler, Trial why) {
  const bool was_busy = compiler.state == Compiler::State::kBusy;
  if (was_busy)
    finish(std::move(compiler.program), {std::move(why), "", running_seconds() - compiler.started});
  compiler = {.state = was_busy ? Compiler::State::kOff : Compiler::State::kBroken};
}

}  // namespace lwstune::internal::inline workloads
