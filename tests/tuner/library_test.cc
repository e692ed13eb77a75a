// The libraries as an application uses them, on the first OpenCL device.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "backends/opencl/program_cache.h"
#include "lwstune/autotune.h"
#include "lwstune/c.h"
#include "lwstune/launch.h"
#include "runtime/database/store.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;
using Seconds = Autotuner::Seconds;

TensorInfo weights() { return TensorInfo::image(8, 8, 3, 3, DataType::kF16); }

void edit_entries(const std::string& path, const Json& patch) {
  rewrite_database(path, [&](Json& document) {
    for (Json& entry : document["devices"][0]["entries"]) entry.update(patch);
  });
}

std::pair<std::string, LaunchConfig> configured(const std::string& path, const TensorInfo& in,
                                                const Op& what = flip_weights()) {
  Database database;
  require(database.load(path));
  ClOp op;
  TensorInfo out;
  Answer answer;
  require(configure_tuned(op, database, shared_cl().context, what, in, out, &answer));
  return {to_string(answer), op.launch_config()};
}

TEST(Autotuner, TunesOnFirstUseAndTheRuntimeGivesOnlyLegalAnswers) {
  const std::string path = scratch("db.json");
  Autotuner tuner;
  require(tuner.open(path));
  ClOp op;
  TensorInfo out;
  require(tuner.configure(op, shared_cl().context, flip_weights(), weights(), out, Seconds(0)));
  EXPECT_FALSE(std::filesystem::exists(path));
  require(tuner.save());
  EXPECT_EQ(load_document(path)["devices"][0]["entries"][op.config_id()]["finished"], false);
  EXPECT_EQ(configured(path, weights()), std::pair(std::string("exact"), op.launch_config()));

  edit_entries(path, {{"lws", {32, 1, 1}}, {"source_hash", "old"}});
  EXPECT_EQ(configured(path, weights()).first, "stale (source changed)");
  const auto [kind, borrowed] = configured(path, TensorInfo::image(8, 12, 3, 3, DataType::kF16));
  EXPECT_THAT(kind, HasSubstr("nearest"));
  EXPECT_EQ(borrowed.lws, (LocalSize{32, 1, 1}));

  const std::string good = contents_of(path);
  for (const Json& patch :
       {Json{{"lws", {1 << 19, 1, 1}}}, Json{{"lws", {4, 4, 1}}}, Json{{"variant", "gone"}},
        Json{{"params", {{"vec", 1024}, {"items", 1}}}}}) {
    edit_entries(written("db.json", good), patch);
    EXPECT_EQ(configured(path, weights()), std::pair(std::string("default"), op.launch_config()))
        << patch;
  }
}

TEST(Runtime, BorrowsASmallTileOnlyWhereItFitsNeatly) {
  const std::string path = scratch("db.json");
  const Op window{"im2col", {{"kernel", {3, 3}}}};
  const auto image = [](int64_t channels, int64_t side) {
    return TensorInfo::image(1, channels, side, side, DataType::kF32);
  };
  Autotuner tuner;
  require(tuner.open(path));
  ClOp op;
  TensorInfo out;
  require(tuner.configure(op, shared_cl().context, window, image(64, 16), out, Seconds(0)));
  require(tuner.save());
  for (const auto& [kib, segment] : {std::pair{8, 128}, {32, 128}, {32, 512}}) {
    edit_entries(path,
                 {{"variant", "tile"},
                  {"lws", {64, 1, 1}},
                  {"params", {{"kib", kib}, {"segment", segment}, {"vec", 8}, {"align", 32}}}});
    const auto borrows = [&](int64_t channels, int64_t side) {
      return configured(path, image(channels, side), window).first.starts_with("nearest");
    };
    EXPECT_TRUE(borrows(72, 16));
    EXPECT_EQ(borrows(72, 17), kib == 32) << "15 positions are more than half of a small tile";
    EXPECT_EQ(borrows(67, 16), segment == 512) << "rows of 67 channels are not aligned";
  }
}

TEST(Autotuner, ReusesWhatItSavedOnTheCpu) {
  const std::string path = scratch("db.json");
  std::vector<std::string> files;
  for (int run = 0; run < 2; ++run) {
    Autotuner tuner;
    CpuOp op;
    TensorInfo out;
    require(tuner.open(path));
    require(tuner.configure(op, flip_weights(), weights(), out, Seconds(1000)));
    require(tuner.save());
    if (run == 0) edit_entries(path, {{"time_ns", 1}});
    files.push_back(contents_of(path));
  }
  EXPECT_EQ(files[0], files[1]);
  EXPECT_FALSE(load_document(path)["devices"][0]["entries"].front().contains("lws"));
}

class OwnKernel : public ::testing::Test {
 protected:
  static constexpr size_t kCount = 64;

  void bind(const std::string& body, const std::string& attribute = "", bool from_binary = false) {
    const ProgramSource source{"kernel " + attribute +
                                   " void k(global uchar* y) { size_t i = get_global_id(0); " +
                                   body + " }",
                               ""};
    ProgramCache programs(cl_.handle.get(), cl_.device.handle);
    if (from_binary)
      programs.adopt_binary(source,
                            ProgramCache(cl_.handle.get(), cl_.device.handle).binary(source));
    kernel_ = programs.create_kernel(source, "k");
    set_argument(kernel_.get(), 0, buffer_.get());
  }
  Status tune(const KernelTuning& tuning = {}, size_t global = kCount) {
    return tune_kernel(path_, cl_.queue.get(), kernel_.get(), "k", {global}, {buffer_.get()},
                       tuning);
  }
  std::string launch(size_t global = kCount, bool bounds_checked = false) {
    Database database;
    require(database.load(path_));
    Answer answer;
    require(launch_tuned(database, cl_.queue.get(), kernel_.get(), "k", {global},
                         {.bounds_checked = bounds_checked, .answer = &answer}));
    return to_string(answer);
  }
  Json entry() const { return load_document(path_)["devices"][0]["entries"]["k"]; }
  std::vector<std::byte> contents() const { return cl_.download(buffer_.get()); }
  static std::vector<std::byte> all(int value) { return {kCount, static_cast<std::byte>(value)}; }

  const ClFixture& cl_ = shared_cl();
  std::string path_ = scratch("db.json");
  Owned<cl_mem> buffer_ = cl_.upload(all(5));
  Owned<cl_kernel> kernel_;
};

TEST_F(OwnKernel, AProgramFromABinaryDoesNotPassForAnother) {
  bind("y[i] += 1;", "", true);
  require(tune());
  const Json first = entry();
  require(tune());
  EXPECT_EQ(entry(), first);
  bind("y[i] += 2;", "", true);
  require(tune());
  EXPECT_NE(entry()["source_hash"], first["source_hash"]);
}

TEST_F(OwnKernel, IsTunedWithoutChangingItsBuffersAndLaunchedFromTheDatabase) {
  // The wrong one is the fastest, so it is checked even where checks are slow.
  bind(
      "if (get_local_size(0) == 4) ++y[i]; else for (volatile int j = 0; j < 2000; ++j) {} "
      "++y[i];");
  require(tune({.budget = Seconds(1000)}));
  EXPECT_EQ(contents(), all(5));
  EXPECT_THAT(entry()["rejected"]["k lws=4"], HasSubstr("wrong output"));
  EXPECT_EQ(launch(), "exact");
  EXPECT_EQ(contents(), all(6));
}

TEST_F(OwnKernel, IsNeverPaddedUnlessItChecksItsBounds) {
  bind("y[0] = get_global_size(0);");
  require(tune({.budget = Seconds(0)}, 1));
  edit_entries(path_, {{"lws", {16, 1, 1}}});
  EXPECT_EQ(launch(61), "default");
  EXPECT_EQ(contents()[0], std::byte{61});
  EXPECT_EQ(launch(61, true), "exact");
  EXPECT_EQ(contents()[0], std::byte{64});
}

TEST_F(OwnKernel, KeepsItsRequiredSize) {
  bind("y[i] = get_local_size(0);", "__attribute__((reqd_work_group_size(8, 1, 1)))");
  require(tune());
  EXPECT_EQ(entry()["lws"][0], 8);
  edit_entries(path_, {{"lws", {16, 1, 1}}});
  EXPECT_EQ(launch(), "default");
  EXPECT_EQ(contents(), all(8));
}

TEST_F(OwnKernel, IsCheckedEvenIfItsOutputIsThereAlready) {
  bind("if (get_local_size(0) != 4) y[i] = 5;");
  require(tune({.budget = Seconds(1000)}));
  EXPECT_EQ(entry()["rejected"]["k lws=4"], "wrote nothing");
  EXPECT_EQ(contents(), all(5));
}

TEST_F(OwnKernel, IsNotTunedIfItWritesNothing) {
  bind("");
  EXPECT_EQ(tune().code(), StatusCode::kWrongOutput);
  EXPECT_EQ(contents(), all(5));
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(OwnKernel, IsNotTunedIfItDoesNotReproduceItself) {
  // The counter lies in a buffer that is not declared as written, so it is never restored.
  ProgramCache programs(cl_.handle.get(), cl_.device.handle);
  kernel_ = programs.create_kernel(
      {"kernel void k(global uchar* y, global uchar* n) { y[0] = ++n[0]; }", ""}, "k");
  const Owned<cl_mem> counter = cl_.upload(all(9));
  set_argument(kernel_.get(), 0, buffer_.get());
  set_argument(kernel_.get(), 1, counter.get());
  EXPECT_THAT(tune({.lists_all_written = true}, 1).message(), HasSubstr("does not reproduce"));
  EXPECT_EQ(contents(), all(5));
}

TEST_F(OwnKernel, IsNotLaunchedIfItMayWriteABufferThatIsNotListed) {
  ProgramCache programs(cl_.handle.get(), cl_.device.handle);
  const Owned<cl_mem> other = cl_.upload(all(9));
  const auto tune_with = [&](const char* declaration, const char* body) {
    kernel_ = programs.create_kernel(
        {fmt::format(
             "#define AT(p) ((p[0]))\ntypedef global uchar* Bytes;\nstruct Bag {{ uchar v[2]; }};\n"
             "void bump(global uchar* p) {{ ++*p; }}\n"
             "kernel void k(global uchar* y, {} n) {{ y[0] = 1; {}; }}",
             declaration, body),
         ""},
        "k");
    set_argument(kernel_.get(), 0, buffer_.get());
    set_argument(kernel_.get(), 1, other.get());
    return tune({.budget = Seconds(0)}, 1).message();
  };
  for (const char* body : {"n[0] += 1", "*n = 1", "--n[0]", "AT(n)++", "bump(n)", "bump(&n[1])",
                           "vstore2((uchar2)1, 0, n)", "global uchar* p = n + 1; *p = 1"}) {
    EXPECT_THAT(tune_with("global uchar*", body), HasSubstr("may write n, y")) << body;
  }
  EXPECT_THAT(tune_with("global uchar* const", "n[0] = 1"), HasSubstr("may write n, y"));
  EXPECT_THAT(tune_with("Bytes", "*n = 1"), HasSubstr("may write n, y"));
  EXPECT_THAT(tune_with("global const uchar*", "((global uchar*)n)[0] = 1"),
              HasSubstr("may write n, y"));
  EXPECT_THAT(tune_with("global struct Bag*", "vstore2((uchar2)1, 0, n[0].v)"),
              HasSubstr("may write n, y"));
  EXPECT_EQ(cl_.download(other.get()), all(9));
  EXPECT_EQ(tune_with("global uchar*", "int i = 5 & n[0]; if (n[1]) ++i; y[1] = i"), "");
  EXPECT_EQ(tune_with("global uchar*", "y[1] = n[n[0]] + vload2(0, n).x"), "");
  EXPECT_EQ(tune_with("global const uchar*", "global const uchar* p = n + 1; y[1] = *p"), "");
}

TEST_F(OwnKernel, IsNotLaunchedIfAHelperMayWriteThroughConst) {
  kernel_ = ProgramCache(cl_.handle.get(), cl_.device.handle)
                .create_kernel(
                    {"void bump(global const uchar* p) { ++*(global uchar*)p; }\n"
                     "kernel void k(global uchar* y, global const uchar* n) { y[0] = 1; bump(n); }",
                     ""},
                    "k");
  EXPECT_THAT(tune({}, 1).message(), HasSubstr("may write n, y"));
}

TEST_F(OwnKernel, KeepsToItsLargestGroupWhereNoEntryFits) {
  bind("y[i] = get_local_size(0) > 2 ? 0 : 1;");
  require(tune({.max_group_size = 2}));
  edit_entries(path_, {{"lws", {7, 1, 1}}});
  EXPECT_EQ(launch(), "default");
  EXPECT_EQ(contents(), all(1));
  Database database;
  require(database.load(path_));
  require(launch_tuned(database, cl_.queue.get(), kernel_.get(), "another id", {kCount}));
  EXPECT_EQ(contents(), all(1));
  edit_entries(path_, {{"lws", {2, 1, 1}}});
  require(tune({.max_group_size = 1}));
  EXPECT_EQ(entry()["lws"][0], 1);
}

TEST_F(OwnKernel, IsTunedAgainAfterAnEditOfItsHeader) {
  std::set<Json> hashes;
  for (const char* step : {"1", "2"}) {
    written("step.h", step);
    kernel_ =
        ProgramCache(cl_.handle.get(), cl_.device.handle)
            .create_kernel({"kernel void k(global uchar* y) { y[0] +=\n#include \"step.h\"\n; }",
                            "-I " + scratch("")},
                           "k");
    set_argument(kernel_.get(), 0, buffer_.get());
    require(tune({.budget = Seconds(0)}, 1));
    hashes.insert(entry()["source_hash"]);
  }
  EXPECT_EQ(hashes.size(), 2);
}

TEST_F(OwnKernel, IsLookedUpAndLaunchedFromC) {
  EXPECT_EQ(lwstune_open(path_.c_str()), nullptr);
  EXPECT_THAT(lwstune_error(), HasSubstr(path_));
  bind("y[i] = get_local_size(0);");
  require(tune({.budget = Seconds(0)}));
  edit_entries(path_, {{"lws", {16, 1, 1}}, {"params", {{"A", 1}, {"B", -2}, {"x -Werror", 3}}}});

  lwstune_db* db = lwstune_open(path_.c_str());
  LocalSize lws{};
  std::array<char, 16> options{};
  EXPECT_EQ(lwstune_lookup(db, cl_.device.handle, "k", nullptr, lws.data(), options.data(),
                           options.size()),
            LWSTUNE_EXACT);
  EXPECT_EQ(lws, (LocalSize{16, 1, 1}));
  EXPECT_STREQ(options.data(), "-DA=1 -DB=-2");
  EXPECT_EQ(lwstune_lookup(db, cl_.device.handle, "k", "other", nullptr, nullptr, 0),
            LWSTUNE_STALE);
  EXPECT_EQ(lwstune_lookup(db, cl_.device.handle, "k", nullptr, nullptr, options.data(), 12),
            LWSTUNE_ERROR);
  EXPECT_EQ(lwstune_launch(db, cl_.queue.get(), kernel_.get(), "other", 1, &kCount, 0, nullptr),
            LWSTUNE_MISS);
  EXPECT_EQ(lwstune_launch(db, cl_.queue.get(), kernel_.get(), "k", 1, &kCount, 0, nullptr),
            LWSTUNE_EXACT);
  EXPECT_EQ(contents(), all(16));
  lwstune_close(db);
}

}  // namespace
}  // namespace lwstune::testing
