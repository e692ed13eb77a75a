#include "spec/kernel/kernel_program.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "base/files.h"
#include "spec/kernel/fields.h"
#include "spec/source/include_tracer.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

namespace fs = std::filesystem;

bool is_of_function(const Json& item) {
  return item.contains("function") || as_list(member(item, "stages"))[0].contains("function");
}

std::vector<std::string> libraries_in(const std::vector<std::string>& words) {
  const auto values_of = [&](std::string_view flag) {
    std::vector<std::string> values;
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i].starts_with(flag))
        values.push_back(words[i] == flag && i + 1 < words.size() ? words[++i]
                                                                  : words[i].substr(2));
    }
    return values;
  };
  std::vector<std::string> files;
  std::ranges::copy_if(words, std::back_inserter(files), is_library_file);
  for (const std::string& folder : values_of("-L")) {
    for (const std::string& name : values_of("-l")) {
      for (const char* kind : {".so", ".a"})
        files.push_back(fs::path(folder) /
                        (name.starts_with(':') ? name.substr(1) : "lib" + name + kind));
    }
  }
  std::erase_if(files, [](const std::string& file) {
    std::error_code missing;
    return !fs::is_regular_file(file, missing);
  });
  return files;
}

// With the headers and the libraries that the options name.
KernelFiles trace_function(KernelProgram& program) {
  std::vector<std::string> paths = program.paths;
  std::vector<std::string> include = program.include;
  std::string libraries;
  const std::vector<std::string> words = shell_words(program.options);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    for (const std::string_view flag :
         {"-include", "-imacros", "-isystem", "-iquote", "-idirafter"}) {
      if (!word.starts_with(flag) || (word == flag && i + 1 == words.size())) continue;
      const std::string named = word == flag ? words[i + 1] : word.substr(flag.size());
      if (std::error_code error; fs::exists(named, error))
        (fs::is_directory(named, error) ? include : paths).push_back(named);
    }
  }
  program.libraries = libraries_in(words);
  for (const std::string& file : program.libraries)
    libraries += hash_text(read_file(file, INT64_MAX));
  KernelFiles traced = trace_kernel_source(paths, program.options, include, true);
  if (!libraries.empty()) traced.hash = hash_text(traced.hash + libraries);
  return traced;
}

void read_sources(KernelProgram& program, bool is_for_host) {
  bool may_include = false;
  std::vector<std::string> folders;
  for (const std::string& path : program.paths) {
    const std::string source = without_raw_string_delimiters(read_kernel_source(path));
    program.text += fmt::format("#line 1 {}\n{}\n", compact_json(path), source);
    may_include = may_include || source.find("include") != std::string::npos;
    const std::string folder = fs::path(path).parent_path();
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  const KernelFiles traced =
      is_for_host ? trace_function(program)
                  : trace_kernel_source(program.paths, program.options, program.include);
  program.hash = traced.hash;
  program.files = traced.paths;
  // Drivers cache programs without looking at included files, so the hash must be in the options.
  program.own_options =
      fmt::format("{}-DLWSTUNE_SOURCE_{}", is_for_host ? "" : "-cl-kernel-arg-info ", program.hash);
  if (traced.paths.size() > program.paths.size() || may_include) {
    folders.insert(folders.end(), program.include.begin(), program.include.end());
    for (const std::string& folder : folders)
      program.own_options += is_for_host ? quoted_include_option(folder) : include_option(folder);
  }
  if (is_for_host || !traced.may_be_shadowed) return;
  program.build_folder = fs::absolute(program.paths.front()).parent_path();
  // The other folders must not move with it.
  for (const std::string& folder : traced.other_folders) {
    if (std::error_code error; fs::is_directory(folder, error))
      program.own_options += include_option(folder);
  }
}

}  // namespace

std::string options_in(const Json& item) {
  std::string options;
  with_field(item, "options", [&](const Json& list) {
    for (const Json& value : as_list(list))
      options += (options.empty() ? "" : " ") + as_text(value);
  });
  return options;
}

KernelProgram parse_kernel_program(const Json& item, const ReadOptions& options) {
  KernelProgram program;
  program.options = options_in(item);
  with_field(item, "include", [&](const Json& list) {
    for (const Json& value : as_list(list)) {
      const std::string& path =
          program.include.emplace_back(fs::path(options.folder) / as_text(value));
      if (std::error_code error; options.reads_files && !fs::is_directory(path, error))
        reject("{} is not a folder", path);
    }
  });
  with_required_field(item, "source", [&](const Json& list) {
    for (const Json& value : as_list(list))
      program.paths.push_back(fs::path(options.folder) /
                              program.names.emplace_back(as_text(value)));
    if (program.paths.empty()) reject("the list is empty");
    if (options.reads_files) read_sources(program, is_of_function(item));
  });
  return program;
}

}  // namespace lwstune::internal::inline spec
