#include "capture/library/programs.h"

#include <algorithm>
#include <span>

#include "capture/library/handles.h"
#include "capture/library/plain_files.h"
#include "capture/library/program_text.h"

namespace lwstune::internal::inline capture {
namespace {

using Programs = Handles<std::shared_ptr<const Program>>;
using Text = std::shared_ptr<const ProgramText>;
using BuildCallback = void (*)(cl_program, void*);

Text share(ProgramText text) { return std::make_shared<const ProgramText>(std::move(text)); }

void add_program(cl_program handle, Program program) {
  if (handle != nullptr)
    table<Programs>().add(handle, std::make_shared<const Program>(std::move(program)));
}

void replace_program(cl_program handle, std::shared_ptr<const Program> program) {
  const auto lock = lock_tables();
  if (auto* known = table<Programs>().find(handle)) *known = std::move(program);
}

std::string binary_file(std::string_view binary) {
  return orders().binaries_folder + "/" + hexadecimal(digest(binary));
}

void remember_source_of(std::string_view binary, const ProgramText& text) {
  if (!orders().binaries_folder.empty() && !text.files.empty())
    write_checked_file(binary_file(binary), to_bytes(text));
}

ProgramText source_of(std::string_view binary) {
  const std::optional<std::string> stored =
      orders().binaries_folder.empty() ? std::nullopt : read_checked_file(binary_file(binary));
  return stored ? from_bytes<ProgramText>(*stored) : ProgramText{.id = digest(binary)};
}

cl_program create_with_source(cl_context context, cl_uint count, const char** strings,
                              const size_t* lengths, cl_int* code) {
  cl_program handle = driver().clCreateProgramWithSource(context, count, strings, lengths, code);
  if (handle == nullptr) return handle;
  guarded([&] {
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      const bool has_length = lengths != nullptr && lengths[i] != 0;
      // A length often counts the NUL.
      source.append(strings[i], strnlen(strings[i], has_length ? lengths[i] : PTRDIFF_MAX));
    }
    add_program(handle, {std::make_shared<const std::string>(std::move(source))});
  });
  return handle;
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* code) {
  cl_program handle = driver().clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                         statuses, code);
  if (handle == nullptr) return handle;
  bool is_refused = false;
  guarded([&] {
    Program program;
    for (cl_uint i = 0; i < count; ++i) {
      const Text text = share(source_of({reinterpret_cast<const char*>(binaries[i]), lengths[i]}));
      is_refused = is_refused || (orders().refuses_unknown_binaries != 0 && text->files.empty());
      program.builds[devices[i]] = text;
    }
    if (count == 1) program.builds[nullptr] = program.builds[devices[0]];
    if (!is_refused) add_program(handle, std::move(program));
  });
  if (!is_refused) return handle;
  driver().clReleaseProgram(handle);
  if (statuses != nullptr) std::fill_n(statuses, count, CL_INVALID_BINARY);
  if (code != nullptr) *code = CL_INVALID_BINARY;
  return nullptr;
}

cl_program create_with_il(cl_context context, const void* il, size_t length, cl_int* code) {
  cl_program handle = driver().clCreateProgramWithIL(context, il, length, code);
  if (handle == nullptr) return handle;
  guarded([&] {
    const Text text = share({.id = digest({static_cast<const char*>(il), length})});
    add_program(handle, {nullptr, {{nullptr, text}}});
  });
  return handle;
}

// The build is noted first, since its callback may make kernels before the driver returns.
template <class Headers, class Build>
cl_int noting_build(cl_program handle, cl_uint count, const cl_device_id* devices,
                    const char* options, const Headers& headers, const Build& build) {
  std::shared_ptr<const Program> before;
  guarded([&] {
    before = program_behind(handle);
    if (!before->source) return;
    Program after = *before;
    const Text text = share(gather_program_text(*after.source, options ? options : "", headers()));
    if (devices == nullptr) after.builds = {{nullptr, text}};
    for (cl_uint i = 0; devices != nullptr && i < count; ++i) after.builds[devices[i]] = text;
    // For sub-devices.
    if (count == 1 && after.builds.size() <= 2) after.builds[nullptr] = text;
    replace_program(handle, std::make_shared<const Program>(std::move(after)));
  });
  const cl_int code = build();
  if (code != CL_SUCCESS) guarded([&] { replace_program(handle, before); });
  return code;
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                     const char* options, BuildCallback callback, void* data) {
  return noting_build(
      handle, count, devices, options, [] { return std::vector<SourceFile>(); },
      [&] { return driver().clBuildProgram(handle, count, devices, options, callback, data); });
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** names, BuildCallback callback, void* data) {
  const auto given = [&] {
    std::vector<SourceFile> files;
    for (cl_uint i = 0; headers != nullptr && names != nullptr && i < header_count; ++i) {
      if (const auto source = program_behind(headers[i])->source; source && names[i] != nullptr)
        files.push_back({names[i], *source});
    }
    return files;
  };
  return noting_build(handle, count, devices, options, given, [&] {
    return driver().clCompileProgram(handle, count, devices, options, header_count, headers, names,
                                     callback, data);
  });
}

std::vector<cl_device_id> devices_of(cl_program handle) {
  std::vector<cl_device_id> devices(
      ask<cl_uint>(driver().clGetProgramInfo, handle, CL_PROGRAM_NUM_DEVICES));
  if (driver().clGetProgramInfo(handle, CL_PROGRAM_DEVICES, std::span(devices).size_bytes(),
                                devices.data(), nullptr) != CL_SUCCESS) {
    devices.clear();
  }
  return devices;
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint part_count, const cl_program* parts,
                        BuildCallback callback, void* data, cl_int* code) {
  cl_program handle = driver().clLinkProgram(context, count, devices, options, part_count, parts,
                                             callback, data, code);
  if (handle == nullptr) return handle;
  guarded([&] {
    Program program;
    for (cl_device_id device : devices_of(handle)) {
      std::vector<ProgramText> texts;
      for (cl_program part : std::span(parts, part_count))
        texts.push_back(*program_behind(part)->build_for(device));
      program.builds[device] = share(link_program_texts(texts, options ? options : ""));
    }
    add_program(handle, std::move(program));
  });
  return handle;
}

// A program that asks for its binaries means to load them in a later run.
cl_int get_program_info(cl_program handle, cl_program_info what, size_t size, void* value,
                        size_t* size_out) {
  const cl_int code = driver().clGetProgramInfo(handle, what, size, value, size_out);
  if (code != CL_SUCCESS || what != CL_PROGRAM_BINARIES || value == nullptr) return code;
  guarded([&] {
    const std::vector<cl_device_id> devices = devices_of(handle);
    std::vector<size_t> sizes(devices.size());
    if (driver().clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, std::span(sizes).size_bytes(),
                                  sizes.data(), nullptr) != CL_SUCCESS) {
      return;
    }
    const auto* binaries = static_cast<const char* const*>(value);
    for (size_t i = 0; i < std::min(devices.size(), size / sizeof(char*)); ++i) {
      if (binaries[i] != nullptr && sizes[i] > 0)
        remember_source_of({binaries[i], sizes[i]}, *program_behind(handle)->build_for(devices[i]));
    }
  });
  return code;
}

}  // namespace

const Text& Program::build_for(cl_device_id device) const {
  static const Text* const unknown = new Text(share({}));
  auto build = builds.find(device);
  if (build == builds.end()) build = builds.find(nullptr);
  return build == builds.end() ? *unknown : build->second;
}

std::shared_ptr<const Program> program_behind(cl_program handle) {
  auto known = table<Programs>().copy_of(handle);
  return known ? *std::move(known) : std::make_shared<const Program>();
}

void hook_programs(cl_icd_dispatch& hooks) {
  replace(hooks.clCreateProgramWithSource, create_with_source);
  replace(hooks.clCreateProgramWithBinary, create_with_binary);
  replace(hooks.clCreateProgramWithIL, create_with_il);
  replace(hooks.clBuildProgram, build_program);
  replace(hooks.clCompileProgram, compile_program);
  replace(hooks.clLinkProgram, link_program);
  replace(hooks.clGetProgramInfo, get_program_info);
  count_references<Programs, &cl_icd_dispatch::clRetainProgram, &cl_icd_dispatch::clReleaseProgram>(
      hooks);
}

}  // namespace lwstune::internal::inline capture
