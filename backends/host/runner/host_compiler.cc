#include "backends/host/runner/host_compiler.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "backends/host/runner/build_folder.h"
#include "backends/host/runner/precompiled_headers.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/source/declaration.h"
#include "spec/source/options.h"

namespace lwstune::internal::inline backends {
namespace {

// A mistake in a template can fill megabytes.
constexpr size_t kLongestLog = 16000;

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view one) { return word.starts_with(one); });
}

// What takes the place of kParameterTypesMark. Empty for a unit without it.
std::string parameter_types_in(std::string_view unit) {
  const size_t mark = unit.rfind(kParameterTypesMark);
  if (mark == std::string_view::npos) return "";
  const Tokens call = tokens_in(unit.substr(mark, unit.find(';', mark) - mark));
  const std::string& function = call.at(2);
  const auto declared = declared_parameters(unit.substr(0, mark), function);
  if (!declared) fail_to_compile(fmt::format("the source has no function '{}'", function));
  std::string types = fmt::format("enum {{ lwt_parameter_count = {} }}", declared->size());
  for (int64_t i = 0; i < parse_integer(call.at(call.size() - 2)); ++i) {
    // The comma makes a pointer of an array that has a name of its own.
    types += fmt::format("; typedef __typeof__(((void)0, *({}*)0)) lwt_parameter_{}",
                         i < std::ssize(*declared) ? (*declared)[i].type : "char", i);
  }
  return types;
}

std::string with_parameter_types(std::string text, const std::string& types) {
  const size_t mark = text.rfind(kParameterTypesMark);
  if (mark != std::string::npos) text.replace(mark, text.find(';', mark) - mark, types);
  return text;
}

}  // namespace

void fail_to_compile(std::string_view log) {
  const std::string shown(trimmed(log.substr(0, kLongestLog)));
  throw Error(StatusCode::kBuildFailed,
              Diagnostic{.text = "the function does not compile:\n" + shown,
                         .cause = "does_not_compile",
                         .facts = {{"log", shown}}});
}

HostCompiler::HostCompiler(Toolchain toolchain, const Processor& processor,
                           std::string build_folder)
    : toolchain_(std::move(toolchain)), folder_(std::move(build_folder)) {
  require_builds_for(toolchain_, processor);
  processor_options_ = processor_options(toolchain_, processor);
}

HostCompiler::Options HostCompiler::options_of(const ProgramSource& program) const {
  Words words = shell_words(program.options);
  if (std::ranges::none_of(words, [](auto& one) {
        return starts_with_any(one, {"-march=", "-mcpu="});
      }))
    words.insert(words.begin(), processor_options_.begin(), processor_options_.end());
  // Hidden functions are called directly, and the linker drops the unused with all that they need.
  Options options{.code = {"-O3", "-w", "-pipe", "-fPIC", "-fvisibility=hidden",
                           "-ffunction-sections", "-fdata-sections"}};
  // GCC then does not even compile those, which in a library's file are nearly all.
  if (!toolchain_.is_clang())
    options.code.insert(options.code.end(), {"-fwhole-program", "-fno-gnu-unique"});
  static const std::set<std::string> kTakesNextWord{
      "-D",       "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include",
      "-imacros", "-L", "-l", "-mllvm",   "-Xclang", "-Xlinker",   "--param"};
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-x" && i + 1 < words.size()) {
      options.language = words[++i];
      continue;
    }
    const bool is_library = starts_with_any(word, {"-l", "-L", "-Wl,"}) || is_library_file(word);
    Words& kind = starts_with_any(word, {"-D", "-U", "-I", "-i"}) ? options.preprocessor
                  : is_library                                    ? options.libraries
                                                                  : options.code;
    kind.push_back(word);
    if (kTakesNextWord.contains(word) && i + 1 < words.size()) kind.push_back(words[++i]);
  }
  return options;
}

std::string HostCompiler::own_file(const char* ending) const {
  return fmt::format("{}/{}.{}", folder_, getpid(), ending);
}

Finished HostCompiler::run(std::initializer_list<Words> parts) const {
  Words command;
  for (const Words& part : parts) command.insert(command.end(), part.begin(), part.end());
  // A compiler that is killed leaves its temporary files.
  Finished finished = run_to_end(command, "", {{"TMPDIR", folder_}, {"LC_ALL", "C"}});
  if (finished.err.find("No space left on device") != std::string::npos)
    fail(StatusCode::kIoError, "{} is full; TMPDIR names another folder for builds", folder_);
  if (finished.err.find("cannot execute 'cc1plus'") != std::string::npos) {
    fail(StatusCode::kDeviceError,
         "{} has no C++ compiler. Install one (Debian: apt-get install g++)", toolchain_.program);
  }
  return finished;
}

void HostCompiler::require_run(std::initializer_list<Words> parts) const {
  if (const Finished finished = run(parts); finished.code != 0)
    fail_to_compile(finished.err.empty() ? fmt::format("exit code {}", finished.code)
                                         : finished.err);
}

void HostCompiler::build(const std::string& text, const Options& options, const Words& output) {
  const std::string source = own_file("source");
  const Words compiler{toolchain_.program};
  const Words input{"-x", options.language, source, "-x", "none"};
  put_build_file(source, text);
  const Finished expanded = run({compiler, options.code, options.preprocessor, input, {"-E"}});
  if (expanded.code != 0) fail_to_compile(expanded.err);
  const PreprocessedUnit unit(expanded.out, source);
  const std::string types = parameter_types_in(unit.text);
  const PrecompiledHeader header = header_for(
      unit, options.language + join(options.code, " "), folder_,
      [&](const std::string& from, const std::string& to) {
        return run({compiler, options.code, {"-x", options.language + "-header", from, "-o", to}})
                   .code == 0;
      });
  if (header.bytes > 0) {
    const std::string rest = with_parameter_types(unit.text.substr(header.bytes), types);
    // Clang's preprocessor leaves the macros in a pragma to the compiler.
    const bool needs_macros = toolchain_.is_clang() && rest.find("#pragma") != std::string::npos;
    Words included{"-include", header.path};
    if (needs_macros) {
      std::ranges::copy_if(options.preprocessor, std::back_inserter(included),
                           [](auto& word) { return word.starts_with("-D") && word != "-D"; });
    }
    put_build_file(source, rest);
    const Finished quick = run({compiler, options.code, included, input, output});
    if (quick.code == 0) return;
    if (faithful_headers_.contains(header.path) && !needs_macros) fail_to_compile(quick.err);
  }
  put_build_file(source, with_parameter_types(text, types));
  const Finished plain = run({compiler, options.code, options.preprocessor, input, output});
  if (plain.code == 0) return;
  faithful_headers_.insert(header.path);
  fail_to_compile(plain.err);
}

std::string HostCompiler::compile(const ProgramSource& program) {
  const std::string path = library_path(folder_, program);
  const std::string log = path + ".log";
  if (file_size(log) >= 0) fail_to_compile(read_file(log, INT64_MAX));
  if (file_size(path) >= 0) return read_file(path, INT64_MAX);
  try {
    const Options options = options_of(program);
    put_build_file(own_file("exports"), fmt::format("{{ global: {}; local: *; }};", kRepeatSymbol));
    Words output{"-shared",
                 "-o",
                 own_file("so"),
                 "-Xlinker",
                 "--version-script=" + own_file("exports"),
                 "-Wl,--gc-sections,-z,defs,--as-needed"};
    output.insert(output.end(), options.libraries.begin(), options.libraries.end());
    if (options.language != "c") output.emplace_back("-lstdc++");
    output.emplace_back("-lm");
    build(program.text, options, output);
  } catch (const Error& error) {
    if (error.code() == StatusCode::kBuildFailed)
      put_build_file(log, error.diagnostic().facts.at("log"));
    throw;
  }
  std::filesystem::rename(own_file("so"), path);
  return read_file(path, INT64_MAX);
}

void HostCompiler::compile_object(const ProgramSource& program, const std::string& entry,
                                  const std::string& path) {
  Options options = options_of(program);
  options.preprocessor.push_back("-DLWSTUNE_ENTRY=" + entry);
  options.code.emplace_back("-fno-lto");
  // Without their groups, the linker cannot take one build's inline function for another's.
  build(program.text, options,
        {"-r", "-nostdlib", "-o", path, "-Wl,--gc-sections,--force-group-allocation,-u," + entry});
  const std::string objcopy(trimmed(run({{toolchain_.program, "-print-prog-name=objcopy"}}).out));
  require_run({{objcopy, "--keep-global-symbol", entry, path}});
}

void HostCompiler::join_objects(const Words& objects, const std::string& path) const {
  require_run({{toolchain_.program, "-r", "-nostdlib", "-o", path}, objects});
}

}  // namespace lwstune::internal::inline backends
