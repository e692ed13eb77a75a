// Times the CPU's transpositions beside XNNPACK's and oneDNN's, on all cores that the
// process may use. Each peer gets its fastest form, after a check of its output. They are loaded at
// run time, so that nothing else needs them: XNNPACK of 2024 and oneDNN 3.
#include <dlfcn.h>
#include <fmt/format.h>
#include <pthreadpool.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <ranges>
#include <thread>

#include "backends/host/host_memory.h"
#include "base/error.h"
#include "base/statistics.h"
#include "base/stopwatch.h"
#include "bench/suites/selection.h"
#include "kernels/cpu/plan.h"
#include "lwstune/runtime.h"
#include "spec/values/data_type.h"
#include "spec/values/view.h"
#include "workloads/op/op_case.h"

namespace lwstune::internal::inline bench {
namespace {

using Forms = std::vector<std::function<void()>>;
using Sizes = std::vector<size_t>;

// A case as numpy.transpose would have it.
struct Transposition {
  Problem problem;
  Sizes shape;
  Sizes order;
  size_t element = static_cast<size_t>(traits(problem.in.dtype).size);
};

std::optional<Transposition> as_transposition(const Problem& problem) {
  const auto sizes = [](const std::vector<int64_t>& numbers) {
    return Sizes(numbers.begin(), numbers.end());
  };
  const std::string& op = problem.op.name;
  const auto& parameters = problem.op.parameters;
  if (op == "permute") return {{problem, sizes(problem.in.shape), sizes(parameters.at("order"))}};
  if (op == "convert_fc_weights") {
    const std::vector<int64_t>& image = parameters.at("image");
    const auto [c, pixels] = std::pair(image[0], image[1] * image[2]);
    const int64_t outputs = problem.in.shape.back();
    const bool nhwc = parameters.at("trained_in_nhwc")[0] != 0;
    return {{problem, sizes({nhwc ? pixels : c, nhwc ? c : pixels, outputs}), {1, 0, 2}}};
  }
  if (op != "channel_shuffle") return std::nullopt;
  const auto [n, c, h, w] = extents_of(problem.in);
  const int64_t groups = parameters.at("groups")[0];
  if (problem.in.layout == Layout::kNhwc)
    return {{problem, sizes({n * h * w, groups, c / groups}), {0, 2, 1}}};
  return {{problem, sizes({n, groups, c / groups, h * w}), {0, 2, 1, 3}}};
}

// Both peers' functions return 0 for success. What they make is kept until the program ends.
class Library {
 public:
  explicit Library(const char* path) : handle_(dlopen(path, RTLD_NOW)) {
    if (handle_ == nullptr) reject("{}", dlerror());  // NOLINT(concurrency-mt-unsafe)
  }

  template <class... Arguments>
  std::function<void()> bind(const std::string& name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name.c_str()));
    if (function == nullptr) reject("the library has no {}", name);
    return [=] {
      if (const int status = function(arguments...)) reject("{} gave status {}", name, status);
    };
  }
  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    bind(name, arguments...)();
  }

 private:
  void* handle_;
};

Forms xnnpack_forms(const Library& xnn, pthreadpool_t pool, const Transposition& one,
                    const void* in, void* out) {
  const Sizes& shape = one.shape;
  void* op = nullptr;
  std::string name = fmt::format("transpose_nd_x{}", 8 * one.element);
  xnn.call("xnn_create_" + name, 0U, &op);
  xnn.call("xnn_reshape_" + name, op, shape.size(), shape.data(), one.order.data(), pool);
  xnn.call("xnn_setup_" + name, op, in, out);
  Forms forms{xnn.bind("xnn_run_operator", op, pool)};
  if (one.order != Sizes{0, 2, 1} || (one.element != 1 && one.element != 4)) return forms;
  name = fmt::format("channel_shuffle_nc_x{}", 8 * one.element);
  const size_t channels = shape[1] * shape[2];
  xnn.call("xnn_create_" + name, shape[1], shape[2], channels, channels, 0U, &op);
  xnn.call("xnn_reshape_" + name, op, shape[0], pool);
  xnn.call("xnn_setup_" + name, op, in, out);
  forms.push_back(xnn.bind("xnn_run_operator", op, pool));
  return forms;
}

Forms onednn_forms(const Library& dnnl, const Transposition& one, void* in, void* out) {
  enum : uint8_t { kCpu = 1, kInOrder = 1, kFrom = 1, kTo = 17, kImplementation = 8 };
  enum Type : uint8_t { kF16 = 1, kBf16 = 2, kF32 = 3, kU8 = 6 };
  struct Argument {
    int role;
    void* memory;
  };
  std::array<int64_t, 12> extents{};
  std::array<std::array<int64_t, 12>, 2> strides{};
  std::ranges::copy(one.shape, extents.begin());
  for (size_t i = one.shape.size(), read = 1, written = 1; i-- > 0;) {
    strides[0][i] = static_cast<int64_t>(std::exchange(read, read * one.shape[i]));
    const size_t axis = one.order[i];
    strides[1][axis] = static_cast<int64_t>(std::exchange(written, written * one.shape[axis]));
  }
  void* engine = nullptr;
  void* stream = nullptr;
  dnnl.call("dnnl_engine_create", &engine, int{kCpu}, size_t{0});
  dnnl.call("dnnl_stream_create", &stream, engine, int{kInOrder});
  Forms forms;
  const std::map<size_t, std::vector<int>> types{{1, {kU8}}, {2, {kF16, kBf16}}, {4, {kF32}}};
  if (!types.contains(one.element)) reject("{}: oneDNN has no such type", one.problem.config_id);
  for (const int type : types.at(one.element)) {
    std::array<void*, 2> layouts{};
    const auto arguments = std::make_shared<std::vector<Argument>>(
        std::vector<Argument>{{kFrom, nullptr}, {kTo, nullptr}});
    for (const size_t i : {0, 1}) {
      dnnl.call("dnnl_memory_desc_create_with_strides", &layouts[i],
                static_cast<int>(one.shape.size()), extents.data(), type, strides[i].data());
      dnnl.call("dnnl_memory_create", &(*arguments)[i].memory, layouts[i], engine,
                i == 0 ? in : out);
    }
    void* description = nullptr;
    void* reorder = nullptr;
    dnnl.call("dnnl_reorder_primitive_desc_create", &description, layouts[0], engine, layouts[1],
              engine, nullptr);
    // Its plain loop, for a type that the processor lacks, would take minutes and never win.
    const char* implementation = nullptr;
    dnnl.call("dnnl_primitive_desc_query", description, int{kImplementation}, 0, &implementation);
    if (std::string_view(implementation) == "simple:any") continue;
    dnnl.call("dnnl_primitive_create", &reorder, description);
    forms.emplace_back([arguments, run = dnnl.bind("dnnl_primitive_execute", reorder, stream, 2,
                                                   arguments->data())] { run(); });
  }
  return forms;
}

double median_seconds(const std::function<void()>& run, int64_t bytes) {
  const int64_t calls = ceil_div(8 * kMiB, bytes);
  std::vector<double> samples(bytes > kBeyondCaches ? 2 : 6);
  for (double& sample : samples) {
    const Stopwatch watch;
    for (int64_t i = 0; i < calls; ++i) run();
    sample = watch.seconds() / static_cast<double>(calls);
  }
  samples.erase(samples.begin());
  return median(samples);
}

using Times = std::array<double, 3>;  // lwstune, XNNPACK and oneDNN

void print(const std::vector<Transposition>& cases, const std::vector<Times>& times) {
  std::map<std::string, std::vector<double>> gains;
  fmt::print("{:52} {:>9} {:>9} {:>9}  gain\n", "us", "lwstune", "XNNPACK", "oneDNN");
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto [ours, xnn, dnnl] = times[i];
    const double gain = std::min(xnn, dnnl) / ours;
    fmt::print("{:52} {:9.1f} {:9.1f} {:>9.1f} {:5.2f}\n", cases[i].problem.config_id, ours * 1e6,
               xnn * 1e6, dnnl * 1e6, gain);
    gains[cases[i].problem.op.name].push_back(gain);
    gains["all"].push_back(gain);
  }
  for (const auto& [op, some] : gains) {
    fmt::print("{}: {} cases, {:.2f} times the better peer's speed, and at worst {:.2f}\n", op,
               some.size(), geometric_mean(some), std::ranges::min(some));
  }
}

void measure(const Library& xnn, const Library& dnnl, const Database& database,
             const std::vector<std::string>& suites) {
  std::vector<Transposition> cases;
  int64_t most_bytes = 0;
  for (const CasePtr& one : select_cases({suites})) {
    const auto* op_case = dynamic_cast<const OpCase*>(one.get());
    if (op_case == nullptr) continue;
    if (auto found = as_transposition(op_case->problem())) cases.push_back(*std::move(found));
    if (!cases.empty()) most_bytes = std::max(most_bytes, dense_bytes(cases.back().problem.in));
  }
  if (cases.empty()) reject("the suites have no transposition");
  // XNNPACK may read a little too far.
  HostBuffer in(most_bytes + 64, HostBuffer::Pages::kOrdinary);
  HostBuffer out(most_bytes, HostBuffer::Pages::kOrdinary);
  HostBuffer expected(most_bytes);
  // Ordinary numbers in every type, which oneDNN therefore leaves as they are.
  std::ranges::generate(in.bytes(), [random = std::minstd_rand(std::random_device{}())]() mutable {
    return static_cast<std::byte>(0x20 + random() % 0x30);
  });

  const ThreadPool our_pool;
  pthreadpool_t xnn_pool = pthreadpool_create(available_cores());
  xnn.call("xnn_initialize", nullptr);
  const auto ours = [&](Problem problem, void* output) -> Forms {
    CpuOp op;
    require(configure_tuned(op, database, problem.op, problem.in, problem.out));
    return {[&, op, output] { require(op.run(in.data(), output, our_pool)); }};
  };
  std::vector<std::array<Forms, 3>> forms;
  for (const Transposition& one : cases) {
    forms.push_back({ours(one.problem, out.data()),
                     xnnpack_forms(xnn, xnn_pool, one, in.data(), out.data()),
                     onednn_forms(dnnl, one, in.data(), out.data())});
    const int64_t bytes = dense_bytes(one.problem.in);
    ours(one.problem, expected.data())[0]();
    for (const auto& run : forms.back() | std::views::join) {
      std::memset(out.data(), 0, bytes);
      run();
      if (std::memcmp(out.data(), expected.data(), bytes) != 0)
        reject("{}: the outputs differ", one.problem.config_id);
    }
  }

  // A library at a time, after the last one's threads have stopped spinning. The best round counts.
  std::vector<Times> times(cases.size(), {HUGE_VAL, HUGE_VAL, HUGE_VAL});
  for (size_t turn = 0; turn < 6; ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    for (size_t i = 0; i < cases.size(); ++i) {
      double& best = times[i][turn % 3];
      for (const auto& run : forms[i][turn % 3])
        best = std::min(best, median_seconds(run, dense_bytes(cases[i].problem.in)));
    }
  }
  print(cases, times);
}

}  // namespace
}  // namespace lwstune::internal::inline bench

int main(int argc, char** argv) {
  using namespace lwstune::internal;
  const lwstune::Status status = to_status([&] {
    if (argc < 5) reject("usage: cpu_peers_benchmark libXNNPACK.so libdnnl.so DATABASE SUITE...");
    lwstune::Database database;
    require(database.load(argv[3]));
    measure(Library(argv[1]), Library(argv[2]), database, {argv + 4, argv + argc});
  });
  if (!status.ok()) fmt::print(stderr, "{}\n", status.message());
  return status.ok() ? 0 : 2;
}
