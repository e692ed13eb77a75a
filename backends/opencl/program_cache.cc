#include "backends/opencl/program_cache.h"

#include <numeric>

#include "backends/device_version.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

template <class Value>
std::vector<Value> per_device(cl_program program, cl_program_info what) {
  std::vector<Value> values(
      cl_query<cl_uint>("clGetProgramInfo", cl().GetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  check_cl(
      cl().GetProgramInfo(program, what, values.size() * sizeof(Value), values.data(), nullptr),
      "clGetProgramInfo");
  return values;
}

}  // namespace

std::string binary_key(const DeviceId& device, const ProgramSource& source) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", device.name, device.vendor, device.driver,
                     device_version(device), device.compute_units, source.options.size(),
                     source.options + source.text);
}

std::string binaries_of(cl_program program) {
  const auto sizes = per_device<size_t>(program, CL_PROGRAM_BINARY_SIZES);
  std::string all(std::accumulate(sizes.begin(), sizes.end(), size_t{0}), '\0');
  std::vector<char*> targets;
  targets.reserve(sizes.size());
  char* next = all.data();
  for (const size_t size : sizes) {
    targets.push_back(size > 0 ? next : nullptr);
    next += size;
  }
  check_cl(cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*),
                               targets.data(), nullptr),
           "clGetProgramInfo");
  return all;
}

Owned<cl_kernel> kernel_of(cl_program program, const char* name) {
  cl_int code = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().CreateKernel(program, name, &code));
  if (code == CL_INVALID_KERNEL_NAME) {
    throw Error(StatusCode::kBuildFailed,
                Diagnostic{.text = fmt::format(
                               "the source has no kernel '{}'; it has: {}", name,
                               cl_query<std::string>("clGetProgramInfo", cl().GetProgramInfo,
                                                     program, CL_PROGRAM_KERNEL_NAMES)),
                           .cause = "no_such_kernel"});
  }
  check_cl(code, "clCreateKernel");
  return kernel;
}

ProgramCache::ProgramCache(cl_context context, cl_device_id device)
    : ProgramCache(context, describe_cl_device(device)) {}

ProgramCache::ProgramCache(cl_context context, ClDevice device) : device_(std::move(device)) {
  check_cl(cl().RetainContext(context), "clRetainContext");
  context_.reset(context);
}

void ProgramCache::keep_binaries(const std::string& folder, int64_t most_bytes) {
  binaries_.emplace(folder, most_bytes);
}

Owned<cl_kernel> ProgramCache::create_kernel(const ProgramSource& source, const std::string& name) {
  return kernel_of(program(source).get(), name.c_str());
}

// Only this cache's device was built for, so every other binary is empty.
std::string ProgramCache::binary(const ProgramSource& source) {
  return binaries_of(program(source).get());
}

void ProgramCache::adopt_binary(const ProgramSource& source, const std::string& binary) {
  Program program = from_binary(source, binary);
  const std::lock_guard lock(mutex_);
  programs_.try_emplace(source, std::move(program));
}

bool ProgramCache::contains(const ProgramSource& source) const {
  const std::lock_guard lock(mutex_);
  return programs_.contains(source);
}

size_t ProgramCache::size() const {
  const std::lock_guard lock(mutex_);
  return programs_.size();
}

void ProgramCache::erase(const ProgramSource& source) {
  const std::lock_guard lock(mutex_);
  programs_.erase(source);
}

void ProgramCache::clear() {
  const std::lock_guard lock(mutex_);
  programs_.clear();
}

ProgramCache::Program ProgramCache::program(const ProgramSource& source) {
  std::unique_lock lock(mutex_);
  if (const auto cached = programs_.find(source); cached != programs_.end()) return cached->second;
  // The first thread to wait for a deferred call runs it.
  const auto [place, is_first] = building_.try_emplace(source);
  if (is_first)
    place->second =
        std::async(std::launch::deferred, [this, source] { return load_or_compile(source); });
  const std::shared_future<Program> build = place->second;
  lock.unlock();
  build.wait();
  lock.lock();
  if (is_first) building_.erase(place);
  return programs_.try_emplace(source, build.get()).first->second;
}

ProgramCache::Program ProgramCache::load_or_compile(const ProgramSource& source) {
  const std::string key = binaries_ ? binary_key(device_.id, source) : "";
  Program program;
  if (const std::optional<std::string> binary = binaries_ ? binaries_->load(key) : std::nullopt;
      binary && to_status([&] { program = from_binary(source, *binary); }).ok())
    return program;
  const char* text = source.text.c_str();
  const WorkingFolder folder(source.folder);
  ++compilations_;
  program = built(cl_create("clCreateProgramWithSource", cl().CreateProgramWithSource, context(), 1,
                            &text, nullptr),
                  source);
  if (binaries_)
    std::ignore = to_status([&] { binaries_->store(key, binaries_of(program.get())); });
  return program;
}

ProgramCache::Program ProgramCache::from_binary(const ProgramSource& source,
                                                const std::string& binary) const {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  return built(cl_create("clCreateProgramWithBinary", cl().CreateProgramWithBinary, context(), 1,
                         &device_.handle, &size, &bytes, nullptr),
               source);
}

ProgramCache::Program ProgramCache::built(Owned<cl_program> program,
                                          const ProgramSource& source) const {
  const cl_int code = cl().BuildProgram(program.get(), 1, &device_.handle, source.options.c_str(),
                                        nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS) {
    const auto log = cl_query<std::string>("clGetProgramBuildInfo", cl().GetProgramBuildInfo,
                                           program.get(), device_.handle, CL_PROGRAM_BUILD_LOG);
    if (code == CL_INVALID_BUILD_OPTIONS)
      fail(StatusCode::kBuildFailed, "the build options are not valid:\n{}", trimmed(log));
    throw Error(StatusCode::kBuildFailed,
                Diagnostic{.text = fmt::format("the kernel does not compile:\n{}", trimmed(log)),
                           .cause = "does_not_compile",
                           .facts = {{"log", std::string(trimmed(log))}}});
  }
  check_cl(code, "clBuildProgram");
  return program;
}

}  // namespace lwstune::internal::inline backends
