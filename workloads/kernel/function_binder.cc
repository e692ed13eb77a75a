#include "workloads/kernel/function_binder.h"

#include <nlohmann/json.hpp>

#include "backends/host/runner/fenced_memory.h"
#include "spec/kernel/launch_rules.h"
#include "workloads/case_parts.h"

namespace lwstune::internal::inline workloads {
namespace {

// One build with one candidate's arguments.
class BoundFunction {
 public:
  explicit BoundFunction(std::shared_ptr<HostFunction> function) : function_(std::move(function)) {}

  void add_null() { add(nullptr); }
  void add_buffer() {
    buffer_places_.push_back(addresses_.size());
    add(nullptr);
  }
  void add_value(std::span<const std::byte> bytes) {
    std::vector<Block>& held = values_.emplace_back(1 + bytes.size() / sizeof(Block));
    add(reinterpret_cast<std::byte*>(held.data()));
    std::ranges::copy(bytes, addresses_.back());
  }

  void set_buffers(std::span<const DeviceMemory* const> buffers) {
    function_->load();
    buffers_.assign(buffers.begin(), buffers.end());
  }

  void call() {
    place_buffers({});
    function_->call(addresses_, buffers_);
  }

  void repeat(int64_t calls, std::span<const BufferCopies> copies) {
    place_buffers(copies);
    function_->repeat(addresses_, steps_, calls);
  }

 private:
  // A vector may be passed by value.
  struct alignas(kHostAlignment) Block {
    std::array<std::byte, kHostAlignment> bytes;
  };

  void add(std::byte* address) {
    addresses_.push_back(address);
    steps_.push_back(0);
  }

  void place_buffers(std::span<const BufferCopies> copies) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const auto found = std::ranges::find(copies, buffers_[i], &BufferCopies::of);
      addresses_[buffer_places_[i]] =
          found != copies.end() ? found->first : address_of(*buffers_[i]);
      steps_[buffer_places_[i]] = found != copies.end() ? found->step : 0;
    }
  }

  std::shared_ptr<HostFunction> function_;
  std::vector<std::vector<Block>> values_;
  std::vector<size_t> buffer_places_;
  std::vector<const DeviceMemory*> buffers_;
  std::vector<std::byte*> addresses_;
  std::vector<int64_t> steps_;
};

}  // namespace

FunctionBinder::FunctionBinder(KernelVariant variant, const std::optional<LaunchConfig>& baseline,
                               std::string family_hash, HostRunner& runner)
    : VariantBinder(std::move(variant)),
      call_(variant_),
      is_reference_(baseline.has_value()),
      family_hash_(std::move(family_hash)),
      runner_(runner) {
  argument_names_ = call_.argument_names();
  first_ = baseline ? setting_like(*baseline) : KernelSpace(variant_, space_options()).first();
  const auto build = [this](const LaunchConfig& config) {
    runner_.function_of(program_of(config));
  };
  const std::optional<Error> failure =
      failure_of([&] { is_reference_ ? build(first_) : void(first_that_builds(build)); });
  if (failure) throw call_.explained(*failure);
}

KernelSpace::Options FunctionBinder::space_options() const {
  return {.device = {1, {1, 1, 1}}, .argument_names = argument_names_};
}

std::vector<LaunchConfig> FunctionBinder::fallbacks() const {
  return other_settings(KernelSpace(variant_, space_options()), first_);
}

SpacePtr FunctionBinder::space(const LaunchConfig& best_guess) const {
  KernelSpace::Options options = space_options();
  options.baseline = best_guess;
  return std::make_shared<KernelSpace>(variant_, options);
}

ProgramSource FunctionBinder::program_of(const LaunchConfig& config) const {
  const Params indices = indices_of(variant_, config);
  ProgramSource program = call_.program(indices);
  program.request =
      compact_json(FunctionBuild{family_hash_, variant_.sizes, is_reference_ ? "" : variant_.name,
                                 indices, runner_.limits().compute_units}
                       .to_json());
  return program;
}

Trial FunctionBinder::try_build(const LaunchConfig& config) const {
  return as_trial([&] {
    runner_.function_of(program_of(config));
    return Trial{};
  });
}

BufferLaunch FunctionBinder::bind(const LaunchConfig& config) const {
  const auto bound = std::make_shared<BoundFunction>(runner_.function_of(program_of(config)));
  const Params values = variables_of(variant_, config);
  BufferLaunch launch{.launch = {.commands = {[bound](bool /*is_observed*/) { bound->call(); }},
                                 .repeat = std::bind_front(&BoundFunction::repeat, bound)},
                      .set_handles = std::bind_front(&BoundFunction::set_buffers, bound)};
  for (const size_t place : call_.places()) {
    const KernelArg& arg = variant_.args[place];
    if (arg.has_buffer()) {
      bound->add_buffer();
      launch.uses.push_back({arg.slot, arg.bytes(values)});
    } else if (arg.kind == KernelArg::Kind::kNull) {
      bound->add_null();
    } else {
      bound->add_value(in_path(path_to_argument(argument_names_[place]),
                               [&] { return arg.value.bytes_for(values); }));
    }
  }
  return launch;
}

}  // namespace lwstune::internal::inline workloads
