// An OpenCL driver for the real loader to load. It has one GPU, on which every kernel is a
// flatten of whole rows, with the times and faults of a script.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "tests/fake_driver/script.h"

namespace fake {
namespace {

const cl_icd_dispatch* dispatch();

// Every handle is one of these, and the loader needs the table to come first.
struct Object {
  const cl_icd_dispatch* table = dispatch();
  std::vector<char> bytes;
  std::string name;
  std::map<std::string, int64_t> defines;
  std::array<Object*, 4> buffers{};
  std::array<cl_ulong, 4> numbers{};
  std::string fault;
};

Script script = Script::from_environment();
cl_ulong now = 1000;
int launches = 0;
std::set<std::string> candidates;

template <class Handle>
Handle make(cl_int* error = nullptr, Object object = {}) {
  if (error != nullptr) *error = CL_SUCCESS;
  return reinterpret_cast<Handle>(new Object(std::move(object)));
}

template <class Handle>
Object& object(Handle handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <class Value>
std::string raw(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string text(const std::string& value) { return value + '\0'; }

cl_int answer(const std::map<cl_uint, std::string>& answers, cl_uint what, size_t size, void* value,
              size_t* needed) {
  const auto found = answers.find(what);
  if (found == answers.end() || (value != nullptr && size < found->second.size()))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, found->second.data(), found->second.size());
  if (needed != nullptr) *needed = found->second.size();
  return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id /*platform*/, cl_uint what, size_t size, void* value,
                     size_t* needed) {
  return answer({{CL_PLATFORM_NAME, text("Fake")},
                 {CL_PLATFORM_VENDOR, text("lwstune")},
                 {CL_PLATFORM_VERSION, text("OpenCL 1.2")},
                 {CL_PLATFORM_EXTENSIONS, text("cl_khr_icd")},
                 {CL_PLATFORM_ICD_SUFFIX_KHR, text("FAKE")}},
                what, size, value, needed);
}

template <class Handle>
cl_int the_only(Handle* handles, cl_uint* count) {
  static const auto handle = make<Handle>();
  if (handles != nullptr) *handles = handle;
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int platform_ids(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  return the_only(platforms, count);
}

cl_int device_info(cl_device_id /*device*/, cl_uint what, size_t size, void* value,
                   size_t* needed) {
  return answer(
      {{CL_DEVICE_NAME, text("Fake GPU")},
       {CL_DEVICE_VENDOR, text("lwstune")},
       {CL_DRIVER_VERSION, text(script.driver)},
       {CL_DEVICE_VERSION, text(script.device_version)},
       {CL_DEVICE_TYPE, raw<cl_device_type>(CL_DEVICE_TYPE_GPU)},
       {CL_DEVICE_PROFILE, text(script.embedded ? "EMBEDDED_PROFILE" : "FULL_PROFILE")},
       {CL_DEVICE_EXTENSIONS, text(script.clock.empty() ? "cl_lwstune_simulated_time" : "")},
       {CL_DEVICE_MAX_COMPUTE_UNITS, raw<cl_uint>(4)},
       {CL_DEVICE_MAX_WORK_GROUP_SIZE, raw<size_t>(1024)},
       {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, raw<cl_uint>(3)},
       {CL_DEVICE_MAX_WORK_ITEM_SIZES, raw(std::array<size_t, 3>{1024, 1024, 64})},
       {CL_DEVICE_LOCAL_MEM_SIZE, raw<cl_ulong>(32768)},
       {CL_DEVICE_GLOBAL_MEM_SIZE, raw<cl_ulong>(script.memory_kib << 10)},
       {CL_DEVICE_MAX_MEM_ALLOC_SIZE, raw<cl_ulong>(1 << 26)},
       {CL_DEVICE_HOST_UNIFIED_MEMORY, raw<cl_bool>(CL_FALSE)}},
      what, size, value, needed);
}

std::string key_of(const Object& kernel) {
  std::string key = kernel.name;
  for (const char* name : {"VEC", "ITEMS"}) {
    if (kernel.defines.contains(name))
      key += " " + std::string(name) + "=" + std::to_string(kernel.defines.at(name));
  }
  return key;
}

cl_int build(cl_program handle, const char* options) {
  Object& program = object(handle);
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    if (word.starts_with("-D"))
      program.defines[word.substr(2, equals - 2)] = std::strtoll(&word[equals + 1], nullptr, 10);
  }
  // A program from a binary has been compiled already.
  if (program.name.empty()) return CL_SUCCESS;
  script.log("build " + key_of(program) + " pid=" + std::to_string(getpid()));
  const std::string fault = program.fault.empty() ? script.fault(key_of(program)) : program.fault;
  if (fault == "build_crash") std::raise(SIGSEGV);
  while (fault == "build_hang") pause();
  for (int i = 0; i < script.build_ms; ++i) {
    script.log("compiling");
    usleep(1000);
  }
  if (fault == "build_hog") {
    const std::vector<char> held(size_t{256} << 20, 1);
    sleep(held[getpid() % held.size()]);
  }
  return fault == "build" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

// The start and the end that the device's clock gives a launch.
std::array<cl_ulong, 4> reported_times(cl_ulong ns) {
  if (script.samples() < script.lies_from) return {now, now + ns};
  if (script.clock == "counter") return {2, 3};
  if (script.clock == "constant") return {now, now + 1000};
  if (script.clock == "slow") return {1 + now / 1000, 1 + (now + ns) / 1000};
  if (script.clock == "fast") return {now * 100, (now + ns) * 100};
  return {now, now + ns};
}

void take_time(const std::string& key, cl_event* event, double scale = 1) {
  const auto ns = static_cast<cl_ulong>(script.ns(key) * scale);
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::nanoseconds(script.sleep ? ns : 0);
  while (std::chrono::steady_clock::now() < end) {
  }
  const std::string fault = ++launches == script.ends_at ? "ended" : script.fault(key);
  if (event != nullptr)
    *event = make<cl_event>(nullptr, {.numbers = reported_times(ns), .fault = fault});
  now += ns;
}

cl_int launch(Object& kernel, size_t global, const size_t* local, cl_event* event) {
  if (local != nullptr && *local > script.group_limit) return CL_INVALID_WORK_GROUP_SIZE;
  if (kernel.name == "clock_probe") {
    take_time("clock_probe", event, static_cast<double>(global) / 64);
    return CL_SUCCESS;
  }
  if (kernel.name.starts_with("copy")) {
    take_time("copy", event);
    return CL_SUCCESS;
  }
  // A dense input has only the last axis.
  const int64_t unit = kernel.defines.at("UNIT");
  const bool is_dense = kernel.defines.at("E0") == 1;
  const int64_t row = kernel.defines.at(is_dense ? "E8" : "E0") * unit;
  const int64_t bytes = row * (is_dense ? 1 : kernel.defines.at("E8"));
  const std::string key = key_of(kernel) + " lws=" + std::to_string(local != nullptr ? *local : 0) +
                          " bytes=" + std::to_string(bytes);
  candidates.insert(key);
  const std::string fault = candidates.size() == script.hangs_at ? "hang" : script.fault(key);
  script.log("launch " + key);
  if (fault == "refuse") return CL_OUT_OF_RESOURCES;
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "exit") _exit(7);
  while (fault == "hang") pause();
  char* in = kernel.buffers[0]->bytes.data() + kernel.numbers[1];
  char* out = kernel.buffers[2]->bytes.data() + kernel.numbers[3];
  if (fault == "corrupt_input") in[0] = 1;
  for (int64_t i = 0; fault != "nothing" && i < bytes / row; ++i)
    std::memcpy(out + i * row, in + i * kernel.defines.at("I8") * unit, row);
  if (fault == "wrong") ++out[bytes / 2];
  if (fault == "overrun") out[bytes] = 0;
  take_time(key, event);
  return CL_SUCCESS;
}

cl_int event_time(cl_event event, cl_uint what, size_t size, void* value, size_t* needed) {
  const Object& timed = object(event);
  cl_ulong start = timed.numbers[0];
  cl_ulong end = timed.numbers[1];
  if (timed.fault == "missing_events") return CL_PROFILING_INFO_NOT_AVAILABLE;
  if (timed.fault == "zero_events") start = end = 0;
  if (timed.fault == "reversed_events") std::swap(start, end);
  return answer({{CL_PROFILING_COMMAND_START, raw(start)}, {CL_PROFILING_COMMAND_END, raw(end)}},
                what, size, value, needed);
}

void add_setup(cl_icd_dispatch& table) {
  const auto succeed = [](auto...) { return CL_SUCCESS; };
  const auto release = [](auto handle) {
    delete &object(handle);
    return CL_SUCCESS;
  };
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clGetDeviceIDs = [](auto, auto, auto, auto* devices, auto* count) {
    return script.no_device ? CL_DEVICE_NOT_FOUND : the_only(devices, count);
  };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* error) {
    script = Script::from_environment();
    launches = 0;
    candidates.clear();
    return make<cl_context>(error);
  };
  table.clCreateCommandQueue = [](auto, auto, auto, cl_int* error) {
    return make<cl_command_queue>(error);
  };
  table.clRetainContext = succeed;
  table.clReleaseContext = succeed;
  table.clReleaseCommandQueue = succeed;
  table.clEnqueueUnmapMemObject = succeed;
  table.clReleaseProgram = release;
  table.clReleaseKernel = release;
  table.clReleaseMemObject = release;
  table.clReleaseEvent = release;
}

bool uses_int64(const std::string& source) {
  return std::ranges::any_of(
      std::array{"ulong", " long", "(long", "UL ", "upsample"},
      [&](const char* word) { return source.find(word) != std::string::npos; });
}

void add_programs(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = [](auto, auto, const char** sources, auto, cl_int* error) {
    const std::string source = *sources;
    const size_t name = source.rfind("kernel void ") + 12;
    return make<cl_program>(error, {.name = source.substr(name, source.find('(', name) - name),
                                    .fault = script.embedded && uses_int64(source) ? "build" : ""});
  };
  table.clCreateProgramWithBinary = [](auto, auto, auto, auto, auto, auto, cl_int* error) {
    return make<cl_program>(error);
  };
  table.clBuildProgram = [](auto program, auto, auto, auto options, auto, auto) {
    return build(program, options);
  };
  table.clGetProgramBuildInfo = [](auto, auto, cl_uint what, auto... rest) {
    return answer({{CL_PROGRAM_BUILD_LOG, text("error: the script says so")}}, what, rest...);
  };
  table.clGetProgramInfo = [](auto, cl_uint what, auto... rest) {
    if (what == CL_PROGRAM_BINARIES) return CL_SUCCESS;
    return answer(
        {{CL_PROGRAM_NUM_DEVICES, raw<cl_uint>(1)}, {CL_PROGRAM_BINARY_SIZES, raw<size_t>(4)}},
        what, rest...);
  };
  table.clCreateKernel = [](auto program, const char* name, cl_int* error) {
    return make<cl_kernel>(error, {.name = name, .defines = object(program).defines});
  };
  table.clGetKernelWorkGroupInfo = [](auto, auto, cl_uint what, auto... rest) {
    return answer({{CL_KERNEL_WORK_GROUP_SIZE, raw(script.group_limit)},
                   {CL_KERNEL_LOCAL_MEM_SIZE, raw<cl_ulong>(1)},  // as NVIDIA's says for none
                   {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, raw(std::array<size_t, 3>{})}},
                  what, rest...);
  };
  table.clSetKernelArg = [](auto kernel, cl_uint index, size_t size, const void* value) {
    const bool is_start = index % 2 == 1 && !object(kernel).name.starts_with("copy");
    if (is_start && size != (script.embedded ? 4 : 8)) return CL_INVALID_ARG_SIZE;
    std::memcpy(&object(kernel).numbers.at(index), value, size);
    std::memcpy(&object(kernel).buffers.at(index), value, size);
    return CL_SUCCESS;
  };
}

void add_commands(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](auto, auto, size_t size, auto, cl_int* error) {
    return make<cl_mem>(error, {.bytes = std::vector<char>(size)});
  };
  table.clGetMemObjectInfo = [](auto buffer, cl_uint what, auto... rest) {
    return answer({{CL_MEM_SIZE, raw(object(buffer).bytes.size())},
                   {CL_MEM_HOST_PTR, raw<intptr_t>(0)},
                   {CL_MEM_ASSOCIATED_MEMOBJECT, raw<intptr_t>(0)}},
                  what, rest...);
  };
  table.clEnqueueMapBuffer = [](auto, auto buffer, auto, auto, auto, auto, auto, auto, auto,
                                auto) -> void* { return object(buffer).bytes.data(); };
  table.clEnqueueWriteBuffer = [](auto, auto buffer, auto, size_t at, size_t size, auto from,
                                  auto...) {
    std::memcpy(&object(buffer).bytes.at(at), from, size);
    return CL_SUCCESS;
  };
  table.clEnqueueReadBuffer = [](auto, auto buffer, auto, size_t at, size_t size, auto to,
                                 auto...) {
    std::memcpy(to, &object(buffer).bytes.at(at), size);
    return CL_SUCCESS;
  };
  table.clEnqueueFillBuffer = [](auto, auto buffer, const void* pattern, auto, size_t at,
                                 size_t size, auto...) {
    std::memset(&object(buffer).bytes.at(at), *static_cast<const char*>(pattern), size);
    return CL_SUCCESS;
  };
  table.clEnqueueCopyBuffer = [](auto, auto, auto, auto, auto, auto, auto, auto, cl_event* event) {
    take_time("copy", event);
    return CL_SUCCESS;
  };
  table.clEnqueueNDRangeKernel = [](auto, auto kernel, auto, auto, auto global, auto local, auto,
                                    auto, auto event) {
    return launch(object(kernel), *global, local, event);
  };
  table.clFinish = [](auto) {
    if (script.wait_ms > 0) usleep(1000 * script.wait_ms);
    script.next_sample();
    return CL_SUCCESS;
  };
  table.clGetEventProfilingInfo = event_time;
  table.clGetEventInfo = [](auto event, cl_uint what, auto... rest) {
    const cl_int status = object(event).fault == "ended" ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
    return answer({{CL_EVENT_COMMAND_EXECUTION_STATUS, raw(status)}}, what, rest...);
  };
}

const cl_icd_dispatch* dispatch() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch filled{};
    add_setup(filled);
    add_programs(filled);
    add_commands(filled);
    return filled;
  }();
  return &table;
}

}  // namespace
}  // namespace fake

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const std::string_view name = func_name;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(fake::platform_ids);
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(fake::platform_info) : nullptr;
}
