#include "workloads/op/run_once.h"

#include <algorithm>
#include <cstring>

#include "backends/host/host_memory.h"
#include "backends/opencl/context.h"
#include "backends/opencl/runner/cl_runner.h"
#include "base/error.h"
#include "kernels/opencl/launch.h"
#include "lwstune/runtime.h"

namespace lwstune::internal::inline workloads {
namespace {

bool fills_its_buffer(const TensorInfo& view) { return view.start == 0 && is_dense(view); }

std::string spread_out(std::string dense, const TensorInfo& view) {
  if (fills_its_buffer(view)) return dense;
  std::string buffer(view.buffer_bytes(), '\0');
  const char* next = dense.data();
  for_each_piece(view, [&](int64_t offset, int64_t bytes) {
    std::memcpy(&buffer[offset], std::exchange(next, next + bytes), bytes);
  });
  return buffer;
}

std::string packed(std::string buffer, const TensorInfo& view) {
  if (fills_its_buffer(view)) return buffer;
  std::string dense;
  for_each_piece(view, [&](int64_t offset, int64_t bytes) { dense.append(buffer, offset, bytes); });
  return dense;
}

template <class Plan>
LaunchConfig completed(const ForcedLaunch& forced, const Variants<Plan>& space) {
  // A command that names no variant must outlast a change of the default.
  const auto fitting = std::ranges::find_if(space, [&](const Variant<Plan>& variant) {
    return std::ranges::all_of(forced.params, [&](const auto& param) {
      const auto knob = std::ranges::find(variant.knobs, param.first, &Knob::name);
      return knob != variant.knobs.end() && std::ranges::count(knob->values, param.second) > 0;
    });
  });
  const Variant<Plan>& unnamed = fitting == space.end() ? space.front() : *fitting;
  LaunchConfig config =
      (forced.variant ? variant_named(space, *forced.variant) : unnamed).preferred;
  for (const auto& [name, value] : forced.params) config.params[name] = value;
  if (forced.lws) config.lws = *forced.lws;
  return config;
}

RunResult run_on_cpu(Problem& problem, const std::string& input, const Database& database,
                     const ForcedLaunch& forced) {
  CpuOp op;
  Answer answer;
  if (forced.any()) {
    const LaunchConfig config = completed(forced, problem.def->cpu_space(problem));
    require(op.configure(problem.op, problem.in, problem.out, &config));
  } else {
    require(configure_tuned(op, database, problem.op, problem.in, problem.out, &answer));
  }
  std::string output(problem.out.buffer_bytes(), '\0');
  require(op.run(input.data(), output.data(), ThreadPool()));
  return {std::move(output), op.launch_config(), to_string(answer)};
}

RunResult run_on_opencl(const ClDevice& device, Problem& problem, const std::string& input,
                        const Database& database, const ForcedLaunch& forced) {
  const Owned<cl_context> handle = create_context(device.handle);
  ClRunner runner(handle.get(), device.handle, {});
  const int64_t out_bytes = problem.out.buffer_bytes();
  runner.require_memory({std::ssize(input), out_bytes}, out_bytes);
  ClContext context;
  require(context.open(handle.get(), device.handle));
  ClOp op;
  Answer answer;
  if (forced.any()) {
    const ClSpace space = problem.def->cl_space(problem, device.limits);
    LaunchConfig config = completed(forced, space);
    if (!forced.lws) config = fitted_cl_config(ContextAccess::programs(context), space, config);
    require(op.configure(context, problem.op, problem.in, problem.out, &config));
  } else {
    require(configure_tuned(op, database, context, problem.op, problem.in, problem.out, &answer));
  }

  const Owned<cl_mem> in = create_buffer(handle.get(), std::ssize(input));
  const Owned<cl_mem> out = create_buffer(handle.get(), out_bytes);
  runner.write(ClBuffer(in.get()), 0, std::as_bytes(std::span(input)));
  runner.run(runner.launch(
      [&](cl_event* event) { require(op.run(runner.queue(), in.get(), out.get(), event)); }));
  std::string output;
  output.reserve(out_bytes);
  runner.read(ClBuffer(out.get()), 0, out_bytes, [&](std::span<const std::byte> piece) {
    output.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  });
  return {std::move(output), op.launch_config(), to_string(answer)};
}

}  // namespace

RunResult run_once(const Device& device, Problem problem, std::string input,
                   const Database& database, const ForcedLaunch& forced) {
  require_host_memory(problem.out.buffer_bytes() +
                      (fills_its_buffer(problem.in) ? 0 : problem.in.buffer_bytes()));
  input = spread_out(std::move(input), problem.in);
  RunResult result = device.opencl ? run_on_opencl(*device.opencl, problem, input, database, forced)
                                   : run_on_cpu(problem, input, database, forced);
  result.output = packed(std::move(result.output), problem.out);
  if (forced.any()) result.source = "forced";
  return result;
}

}  // namespace lwstune::internal::inline workloads
