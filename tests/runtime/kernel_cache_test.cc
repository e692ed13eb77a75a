// The one call, on a real driver. Each kernel writes what it was built with and launched at.
#include "lwstune/kernel_cache.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cstring>
#include <thread>

#include "formats/suite/suite.h"
#include "lwstune/c.h"
#include "runtime/database/document.h"
#include "runtime/database/packed.h"
#include "runtime/database/selector.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;

constexpr const char* kSource =
    "kernel void k(global int* out) {\n  out[0] = 1000000 * V + get_local_size(0);\n}\n";
constexpr const char* kVectors =
    R"({"params": {"V": [1, 2, 4]}, "constraints": "N % V == 0", "global": "N / V * 8", "local": 8})";

LaunchConfig width(int64_t v, std::optional<LocalSize> lws = LocalSize{8, 1, 1}) {
  return {"k", {{"V", v}}, lws};
}

class Getting : public ::testing::Test {
 protected:
  void describe(const char* fields = kVectors, const std::string& source = kSource) {
    written("k.cl", source);
    Json item = Json::parse(R"({"source": "k.cl", "name": "k", "sizes": {"N": 32},
        "covers": {"N": [1, 100]}, "args": [{"type": "s32", "count": 1, "role": "out"}]})");
    item.update(Json::parse(fields));
    if (!item.contains("stages")) item["kernel"] = "k";
    one = parse_suite(compact_json({{"cases", {item}}}), scratch("suite.json")).front();
  }

  // A winner at N=32, and a selector that always prefers the earlier of `choices`.
  void store(const DeviceId& device, const LaunchConfig& winner,
             const std::vector<LaunchConfig>& choices = {}, bool baseline_failed = false) {
    const Json family = one->rules()->family();
    Entry entry{.config = winner, .origin = {one->source_hash("opencl"), one->case_hash}};
    entry.date = std::to_string(++clock);
    entry.baseline_failed = baseline_failed;
    entry.recipe = one->rules()->recipe_of(winner, roomy);
    entry.family = family_key(family);
    ASSERT_TRUE(entry.recipe);
    apply_update(document, to_json_with_family(Update{device, one->config_id, entry}, family));
    Selector selector{*covers_of(*one), one->sizes, roomy};
    for (const LaunchConfig& choice : choices) {
      selector.network.output.emplace_back().front() =
          static_cast<int16_t>(selector.choices.size());
      selector.choices.push_back({choice});
    }
    selector.origin = {entry.origin.source_hash};
    selector.family = entry.family;
    if (!choices.empty())
      apply_update(document, selector_update(device, family, to_json(selector)));
    require(database.load_text(format_packed_document(document)));
    require(context.open(cl.handle.get(), cl.device.handle));
    kernels.emplace(database, context);
  }

  DeviceId like_this(const std::string& name, int64_t more_units = 0) const {
    return {"opencl", name, "another", "1", here.compute_units + more_units};
  }

  int output_of(const std::function<void(cl_mem)>& run) const {
    const Owned<cl_mem> out = cl.upload(std::array<std::byte, 4>{});
    run(out.get());
    int value = 0;
    std::memcpy(&value, cl.download(out.get()).data(), sizeof value);
    return value;
  }

  // For example "exact 4 8": the match, V and the local size. Or else the error.
  std::string run(size_t n, const Source& source = kSource) const {
    ReadyKernel kernel;
    if (const Status status = kernels->get("k", {{"N", n}}, source, kernel); !status.ok()) {
      EXPECT_EQ(kernel.kernel(), nullptr);
      EXPECT_FALSE(kernel.enqueue(cl.queue.get()).ok());
      return status.message();
    }
    const int value = output_of([&](cl_mem out) {
      const bool has_local = kernel.launch().counts[0].name != nullptr;
      const auto bytes = static_cast<size_t>(4 * kernel.launch().counts[0].value);
      require(has_local ? kernel.set_arguments(out, LocalMemory{bytes})
                        : kernel.set_arguments(out));
      require(kernel.enqueue(cl.queue.get()));
    });
    constexpr std::array kMatches{"exact", "stale", "", "baseline", "selected"};
    EXPECT_EQ(kernel.borrowed_from() != nullptr, kernel.match() == Match::kNearest);
    return fmt::format("{} {} {}",
                       kernel.borrowed_from() != nullptr
                           ? kernel.borrowed_from()
                           : kMatches.at(static_cast<size_t>(kernel.match())),
                       value / 1000000, value % 1000000);
  }

  const ClFixture& cl = shared_cl();
  const DeviceId here = cl.device.id;
  const DeviceLimits roomy{.max_group_size = 1 << 19, .max_item_sizes = {1 << 19, 1, 1}};
  int clock = 100;
  Json document = empty_document();
  Database database;
  ClContext context;
  std::optional<KernelCache> kernels;
  CasePtr one;
};

TEST_F(Getting, TheWinnerThenTheSelectorThenTheBaseline) {
  describe();
  store(here, width(2), {width(4), width(2)});
  EXPECT_EQ(run(32), "exact 2 8");
  EXPECT_EQ(run(36), "selected 4 8");
  EXPECT_EQ(run(38), "selected 2 8");
  for (const int n : {37, 400, 37}) EXPECT_EQ(run(n), "baseline 1 8");
  EXPECT_EQ(context.compiled_programs(), 3);
  EXPECT_EQ(database.counts().selected, 2);
  EXPECT_THAT(run(0), HasSubstr("k: the baseline at N=0"));
}

TEST_F(Getting, TheBaselineIsTheSuitesAndMustBeLegal) {
  describe(
      R"({"params": {"V": [1, 2, 4]}, "constraints": ["N % V == 0", "V > 1"], "global": "N * 8", "local": 8})");
  store(here, width(4));
  EXPECT_EQ(run(6), "baseline 2 8");
  EXPECT_THAT(run(7), HasSubstr("no combination of the parameters meets 'V > 1'"));
  describe(R"({"params": {"V": [1, 2, 4]}, "default": {"V": 4, "LWS_X": 2}, "global": "N"})");
  store(here, width(1));
  EXPECT_EQ(run(6), "baseline 4 2");
  store(here, width(1), {}, true);
  EXPECT_EQ(run(32), "exact 1 8");
  EXPECT_THAT(run(6), HasSubstr("it failed in tuning"));
}

TEST_F(Getting, ARequiredLocalSizeIsHonoured) {
  const std::string source =
      std::string("__attribute__((reqd_work_group_size(4, 1, 1))) ") + kSource;
  describe(R"({"params": {"V": [1, 2]}, "global": "N"})", source);
  store(here, width(2, LocalSize{4, 1, 1}));
  EXPECT_EQ(run(12, source), "baseline 1 4");
  EXPECT_THAT(run(13, source), HasSubstr("does not divide"));
}

TEST_F(Getting, OnlyTheTunedCodeIsLaunched) {
  describe();
  store(here, width(2));
  const std::string text = kSource;
  for (const std::string& same : {"\xEF\xBB\xBF// new\r\n" + text, "kernel void a() {}\n" + text})
    EXPECT_EQ(run(32, same), "exact 2 8");
  EXPECT_EQ(run(32, Source::from_files({scratch("k.cl")})), "exact 2 8");
  for (const std::string& other : {"#undef V\n#define V 4\n" + text, "#define int long\n" + text,
                                   std::string("kernel void k(global int* out) {}"), std::string()})
    EXPECT_THAT(run(32, other), HasSubstr("not as it was tuned"));
  EXPECT_THAT(run(32, Source::from_files({"none.cl"})), HasSubstr("none.cl: cannot read"));
  ReadyKernel kernel;
  EXPECT_THAT(kernels->get("q", {}, kSource, kernel).message(), HasSubstr("describes only k"));
  EXPECT_EQ(kernels->get("k", {{"M", 1}}, kSource, kernel).message(), "k: it takes the sizes N");
}

TEST_F(Getting, EachSourceHasItsOwnWinnerAndTheLatestOptionsCount) {
  const std::string edited = "kernel void k(global int* out) { out[0] = 1000000 * V + MORE; }";
  describe();
  store(here, width(2));
  for (const char* more : {"5", "6"}) {
    Json fields = Json::parse(kVectors);
    fields["options"] = std::string("-DMORE=") + more;
    describe(compact_json(fields).c_str(), edited);
    store(here, width(4), *more == '5' ? std::vector{width(4)} : std::vector<LaunchConfig>());
  }
  EXPECT_EQ(run(32), "exact 2 8");
  EXPECT_EQ(run(32, edited), "exact 4 6");
  EXPECT_EQ(run(36, edited), "baseline 1 6");
}

TEST_F(Getting, HeadersMayBeFilesOrTexts) {
  const std::string outer = "#pragma once\n#include \"in/b.h\"\nint more() { return MORE; }\n";
  const std::string inner = "#ifndef B\n#define B\n#include \"../a.h\"\n#define MORE 7\n#endif\n";
  const std::string text =
      "#include \"a.h\"\n#include \"a.h\"\n"
      "kernel void k(global int* out) { out[0] = 1000000 * V + more(); }";
  written("a.h", outer);
  written("in/b.h", inner);
  describe(kVectors, text);
  store(here, width(2));
  EXPECT_EQ(run(32, Source::from_files({scratch("k.cl")})), "exact 2 7");
  Source source(text);
  EXPECT_THAT(run(32, source), HasSubstr("does not compile"));
  source.headers = {{"a.h", outer}, {"in/b.h", inner}};
  EXPECT_EQ(run(32, source), "exact 2 7");
  source.headers["a.h"] += "#define OTHER\n";
  EXPECT_THAT(run(32, source), HasSubstr("not as it was tuned"));
}

TEST_F(Getting, HeadersMeanWhatTheyDoToTheCompiler) {
  const std::map<std::string, std::string> headers{
      {"half/config.h", "#define A 1\n"},
      {"config.h",
       "#ifndef AGAIN\n#define AGAIN\n#include \"config.h\"\n#else\n#define B 10\n#endif\n"},
      {"sub/util.h", "#include <util.h>\n"},
      {"util.h", "#define C 100\n"}};
  const std::string text =
      "#include \"half/config.h\"\n#include \"config.h\"\n#include \"sub/util.h\"\n"
      "kernel void k(global int* out) { out[0] = A + B + C; }";
  for (const auto& [name, header] : headers) written("inc/" + name, header);
  Json fields = Json::parse(kVectors);
  fields["include"] = "inc";
  describe(compact_json(fields).c_str(), text);
  store(here, width(2));
  Source source(text);
  source.include = {scratch("inc")};
  EXPECT_EQ(run(32, source), "exact 0 111");
  written("inc/util.h", "#define C 200\n");
  EXPECT_THAT(run(33, source), HasSubstr("util.h has changed"));
  source.headers = headers;
  EXPECT_EQ(run(32, source), "exact 0 111");
}

TEST_F(Getting, WhatWasWrittenForOneSizeServesNoOther) {
  const std::string text = "kernel void k(global int* out) { out[0] = LEN; }";
  const auto tune_at = [&](int n) {
    describe(
        fmt::format(
            R"({{"sizes": {{"N": {0}}}, "options": "-DLEN={0}", "global": "N", "local": 8}})", n)
            .c_str(),
        text);
    --clock;
    store(here, {"k", {}, LocalSize{8, 1, 1}});
  };
  tune_at(64);
  EXPECT_THAT(run(32, text), HasSubstr("tuned only at N=64"));
  tune_at(16);
  EXPECT_EQ(run(64, text) + run(16, text), "exact 0 64exact 0 16");
  EXPECT_THAT(run(32, text), HasSubstr("different rules or options"));
  describe(R"({"params": {"V": [1, 2]}, "global": 8, "local": 8})");
  store(here, width(2));
  EXPECT_THAT(run(64), HasSubstr("tuned only at N=32"));
}

TEST_F(Getting, AMacroMayNameAHeaderOnTheDisk) {
  written("a.h", "#define MORE 7\n");
  describe(kVectors,
           "#define NAME \"a.h\"\n#include NAME\n"
           "kernel void k(global int* out) { out[0] = 1000000 * V + MORE; }");
  store(here, width(2));
  EXPECT_EQ(run(32, Source::from_files({scratch("k.cl")})), "exact 2 7");
}

TEST_F(Getting, EachVariantIsBuiltFromItsOwnSources) {
  const std::string other = "kernel void k(global int* out) { out[0] = 1000000 * V + 3; }";
  written("other.cl", other);
  describe(R"({"params": {"V": [1, 2]}, "global": "N * 8", "local": 8,
               "variants": [{"name": "plain"}, {"name": "k", "source": "other.cl"}]})");
  store(here, width(2));
  Source both(kSource);
  both.texts.push_back(other);
  EXPECT_EQ(run(32, both), "exact 2 3");
  EXPECT_EQ(run(33, both), "baseline 1 8");
  EXPECT_EQ(run(32, kSource), "baseline 1 8");
}

TEST_F(Getting, ADeviceBorrowsFromTheMostSimilar) {
  describe();
  store(like_this("Mali-G52"), width(4), {width(4)});
  EXPECT_EQ(run(32), "baseline 1 8");
  store({"opencl", "of this vendor", here.vendor, "1", 1}, width(2), {width(2)});
  EXPECT_EQ(run(32), "of this vendor 2 8");
  store(like_this(here.name + " rev 2"), width(4), {width(4)});
  EXPECT_EQ(run(36), here.name + " rev 2 4 8");
  EXPECT_EQ(run(38), "of this vendor 2 8");
  EXPECT_EQ(run(39), "baseline 1 8");
  store(like_this(here.name, 9), width(1));
  store(like_this(here.name, 2), width(2));
  EXPECT_EQ(run(32), here.name + " 2 8");
  store(here, width(4));
  EXPECT_EQ(run(36), "baseline 1 8");
}

TEST_F(Getting, WhatIsBorrowedMustFitThisDevice) {
  const auto group = static_cast<size_t>(cl.device.limits.max_group_size);
  describe(
      R"({"params": {"V": [1, 2, 4]}, "global": "V == 4 ? 262144 : 8", "local": "V == 4 ? 262144 : 8"})");
  ASSERT_LT(group, 262144);
  const LaunchConfig large = width(4, LocalSize{262144, 1, 1});
  store(like_this(here.name + "!"), large, {large, width(2)});
  EXPECT_EQ(run(32), here.name + "! 2 8");

  const std::string source =
      "kernel void k(global int* out, local int* room) { out[0] = 1000000 * V; }";
  describe(R"({"params": {"V": [1, 2, 4]}, "global": 8, "local": 8, "args": [
      {"type": "s32", "count": 1, "role": "out"},
      {"name": "room", "type": "s32", "count": "V == 4 ? 2**27 : V", "role": "local"}]})",
           source);
  store(like_this(here.name + "!"), width(4), {width(4), width(2)});
  EXPECT_EQ(run(32, source), here.name + "! 2 0");

  const std::string picky = std::string("#if V == 4\n#error\n#endif\n") + kSource;
  describe(kVectors, picky);
  store(like_this(here.name + "!"), width(4), {width(4), width(2)});
  EXPECT_EQ(run(32, picky) + run(32, picky), here.name + "! 2 8" + here.name + "! 2 8");
  EXPECT_EQ(context.compiled_programs(), 2);
}

TEST_F(Getting, ThreadsShareEachBuildAndAllCanBeBuiltAhead) {
  describe();
  store(here, width(1), {width(4), width(2)});
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i) threads.emplace_back([&] { EXPECT_EQ(run(36), "selected 4 8"); });
  threads.clear();
  EXPECT_EQ(context.compiled_programs(), 1);
  require(kernels->build_all("k", kSource));
  EXPECT_EQ(context.compiled_programs(), 3);
  EXPECT_EQ(run(38) + run(32), "selected 2 8exact 1 8");
  EXPECT_EQ(context.compiled_programs(), 3);
}

TEST_F(Getting, NoTwoHoldOneKernel) {
  describe();
  store(here, width(2));
  ReadyKernel first;
  ReadyKernel second;
  require(kernels->get("k", {{"N", 32}}, kSource, first));
  cl_kernel handle = first.kernel();
  std::optional<ReadyKernel> moved(std::move(first));
  require(kernels->get("k", {{"N", 32}}, kSource, second));
  EXPECT_NE(second.kernel(), handle);
  EXPECT_EQ(moved->kernel(), handle);
  moved.reset();
  require(kernels->get("k", {{"N", 32}}, kSource, moved.emplace()));
  EXPECT_EQ(moved->kernel(), handle);
  kernels.reset();
  EXPECT_EQ(second.set_arguments(1, 2).message(), "k takes 1 argument, not 2");
  EXPECT_THAT(second.set_arguments('x').message(), HasSubstr("argument 0 of k"));
}

TEST_F(Getting, StagesRunInTurnFromC) {
  const std::string text =
      std::string(kSource) + "kernel void add(global int* out) { out[0] += 100; }";
  describe(R"({"params": {"V": [1, 2]}, "stages": [{"kernel": "k", "global": "N", "local": 8},
               {"kernel": "add", "global": 1, "local": 1}]})",
           text);
  store(like_this(here.name + "!"), width(2));
  const std::string file = format_document(document);
  lwstune_db* db = lwstune_open_text(file.c_str(), file.size() + 1);
  lwstune_cache* cache = lwstune_open_cache(db, cl.handle.get(), cl.device.handle, nullptr, 0);
  lwstune_close(db);
  const lwstune_source source{.text = text.c_str()};
  EXPECT_EQ(lwstune_build_all(cache, "k", &source), 0);
  lwstune_ready ready;
  for (const auto& [n, match, output] :
       {std::tuple(32, LWSTUNE_BORROWED, 2000108), std::tuple(40, LWSTUNE_MISS, 1000108)}) {
    const lwstune_value size{"N", n};
    ASSERT_EQ(lwstune_get(cache, "k", &size, 1, &source, &ready), match) << lwstune_error();
    EXPECT_EQ(output, output_of([&](cl_mem out) {
                for (const int stage : {0, 1}) set_argument(ready.kernels[stage], 0, out);
                EXPECT_EQ(lwstune_run(&ready, cl.queue.get(), nullptr), 0);
              }));
    lwstune_release(&ready);
  }
  EXPECT_EQ(lwstune_get(cache, "k", nullptr, 0, nullptr, &ready), LWSTUNE_ERROR);
  EXPECT_EQ(lwstune_run(&ready, cl.queue.get(), nullptr), LWSTUNE_ERROR);
  const lwstune_value size{"N", 32};
  lwstune_get(cache, "k", &size, 1, &source, &ready);
  lwstune_close_cache(cache);
  EXPECT_STREQ(ready.launch.stages[1].kernel, "add");
  lwstune_release(&ready);
  EXPECT_EQ(lwstune_open_text("{", 1), nullptr);
}

TEST_F(Getting, ASecondStartCompilesNothingUntilAHeaderChanges) {
  const std::string text = "#include \"a.h\"\nkernel void k(global int* out) { out[0] = MORE; }";
  for (const auto& [more, compiled] : {std::pair(5, 1), {5, 0}, {6, 1}, {5, 0}}) {
    written("a.h", fmt::format("#define MORE {}\n", more));
    describe(kVectors, text);
    store(here, width(2));
    require(context.open(cl.handle.get(), cl.device.handle, scratch("binaries")));
    kernels.emplace(database, context);
    EXPECT_EQ(run(32, Source::from_files({scratch("k.cl")})), fmt::format("exact 0 {}", more));
    EXPECT_EQ(context.compiled_programs(), compiled);
  }
}

}  // namespace
}  // namespace lwstune::testing
