#include <gmock/gmock.h>

#include <numeric>

#include "lwstune/cpu.h"
#include "lwstune/weights.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/golden.h"
#include "tests/support/random_case.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TensorInfo image(int64_t n, int64_t c, int64_t h, int64_t w, DataType type = DataType::kU8) {
  return TensorInfo::image(n, c, h, w, type);
}

std::vector<std::byte> counting(size_t count) {
  std::vector<std::byte> bytes(count);
  for (size_t i = 0; i < count; ++i) bytes[i] = static_cast<std::byte>(i);
  return bytes;
}

std::string id_of(const std::string& text) { return parse_problem(fields_of(text)).config_id; }

TEST(Reference, MatchesTheGoldenOutputsShapesAndIds) {
  for (const GoldenCase& golden : golden_cases()) {
    const Problem problem = parse_problem(golden.fields);
    std::vector<std::byte> out(problem.out.buffer_bytes());
    run_reference(problem, golden.input.data(), out.data());
    EXPECT_EQ(sha256(out), golden.output_sha256) << text_of(golden.fields);
    EXPECT_EQ(problem.out.shape, golden.output_dims);
    EXPECT_TRUE(golden.config_id.empty() || problem.config_id == golden.config_id)
        << problem.config_id;
  }
}

TEST(Reference, AppendsEachTypesOwnOne) {
  const std::map<std::string, std::vector<uint8_t>> ones{
      {"s8", {1}},       {"u16", {1, 0}},        {"qs8", {32}},
      {"qs16", {32, 0}}, {"bf16", {0x80, 0x3f}}, {"f64", {0, 0, 0, 0, 0, 0, 0xf0, 0x3f}}};
  for (const auto& [type, one] : ones) {
    const Problem problem = parse_problem(
        fields_of("op=im2col shape=1x1x1x1 kernel=1x1 bias=true fraction_bits=5 dtype=" + type));
    std::vector<uint8_t> out(2 * one.size());
    run_reference(problem, counting(8).data(), reinterpret_cast<std::byte*>(out.data()));
    EXPECT_EQ(std::vector(out.begin() + std::ssize(one), out.end()), one) << type;
  }
}

TEST(Reference, PermutesAsNumpyDoes) {
  const Problem problem = make_problem(permute({2, 0, 1}), {{2, 2, 3}, DataType::kU8}, {});
  std::vector<uint8_t> out(12);
  run_reference(problem, counting(12).data(), reinterpret_cast<std::byte*>(out.data()));
  EXPECT_THAT(problem.out.shape, ElementsAre(3, 2, 2));
  EXPECT_THAT(out, ElementsAre(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11));
}

TEST(Permute, SaysWhyAnOrderIsNoPermutation) {
  for (const auto& [fields, reason] : std::map<std::string, std::string>{
           {"shape=2x3x4 order=0,1,1", "it repeats 1"},
           {"shape=2x3x4 order=1,0", "it lacks 2"},
           {"shape=2x3x4 order=1,2,3", "there is no axis 3"},
           {"shape=2x3x4 order=0,1,-1", "there is no axis -1"},
           {"shape=2x3x4", "permute needs it"},
           {"shape=2x3 order=1,0 layout=nhwc", "no such field"},
           {"shape=1x1x1x1x1x1x1x1x1 order=0,1,2,3,4,5,6,7,8", "the limit is 8"}}) {
    const Status status = to_status([&, &text = fields] { id_of("op=permute " + text); });
    EXPECT_THAT(status.message(), HasSubstr(reason));
  }
}

TEST(ConfigId, NamesEverythingThatChangesTheWork) {
  EXPECT_EQ(id_of("op=permute shape=8x3x224x224 order=0,2,3,1 dtype=u8"),
            "permute_u8_8x3x224x224_o0x2x3x1");
  EXPECT_EQ(id_of("op=channel_shuffle shape=1x82x3x3 groups=2"),
            "channel_shuffle_nchw_f32_1x82x3x3_g2");
  EXPECT_EQ(id_of("op=convert_fc_weights shape=9x4x3x5 outputs=6 layout=nhwc"),
            "convert_fc_weights_nhwc_f32_1x4x3x5_m6");
  EXPECT_EQ(id_of("op=im2col shape=1x2x5x6 kernel=3x2 pad=1,2,3,4 dtype=qasymm8 zero_point=7"),
            "im2col_nchw_qasymm8_1x2x5x6_k3x2_s1x1_p1x2x3x4_d1x1_b0_z7");
  EXPECT_EQ(id_of("op=im2col shape=1x1x2x2 kernel=1x1 dtype=qs8 bias=true fraction_bits=3"),
            "im2col_nchw_qs8_1x1x2x2_k1x1_s1x1_p0x0x0x0_d1x1_b1_z0_f3");
  EXPECT_EQ(id_of("op=flip_weights shape=2x2x3x3 in_strides=32,16,4,1 out_start=2"),
            "flip_weights_nchw_f32_2x2x3x3_in32x16x4x1a128_out18x9x3x1a8");
  EXPECT_EQ(config_id(convert_fc_weights(4, 3, 5, Layout::kNhwc), {.shape = {60, 6}}),
            "convert_fc_weights_nhwc_f32_1x4x3x5_m6");
  EXPECT_EQ(config_id(channel_shuffle(5), image(1, 4, 2, 2)), "");
}

TEST(Validate, RejectsAPresetOutputThatIsWrong) {
  const TensorInfo in = image(2, 4, 3, 3, DataType::kQasymm8);
  const auto message = [&](void (*spoil)(TensorInfo&)) {
    TensorInfo out = in;
    spoil(out);
    return validate(channel_shuffle(2), in, out).message();
  };
  EXPECT_EQ(message([](TensorInfo&) {}), "");
  EXPECT_THAT(message([](TensorInfo& out) { out.shape[3] = 4; }), HasSubstr("shape"));
  EXPECT_THAT(message([](TensorInfo& out) { out.dtype = DataType::kU8; }), HasSubstr("type"));
  EXPECT_THAT(message([](TensorInfo& out) { out.layout = Layout::kNhwc; }), HasSubstr("layout"));
  EXPECT_THAT(message([](TensorInfo& out) { out.quantization.zero_point = 3; }),
              HasSubstr("quantisation"));
  EXPECT_THAT(message([](TensorInfo& out) { out.strides = {36, 9, 2, 1}; }), HasSubstr("overlap"));
}

TEST(Validate, RejectsImpossibleParameters) {
  EXPECT_THAT(validate(channel_shuffle(1), image(1, 4, 2, 2)).message(), HasSubstr("groups"));
  EXPECT_THAT(validate(channel_shuffle(3), image(1, 4, 2, 2)).message(),
              HasSubstr("does not divide"));
  EXPECT_THAT(validate(im2col({.kernel = {3, 3}, .pad = {1, 1, 1, 1}, .dilation = {3, 1}}),
                       image(1, 1, 4, 4))
                  .message(),
              HasSubstr("larger than the padded input"));
  EXPECT_TRUE(validate(im2col({.kernel = {3, 3}, .pad = {1, 2, 1, 1}, .dilation = {3, 1}}),
                       image(1, 1, 4, 4))
                  .ok());
  EXPECT_THAT(
      validate(im2col({.kernel = {1, 1}, .bias = true}), image(1, 1, 4, 4, DataType::kQsymm16))
          .message(),
      HasSubstr("bias"));
  EXPECT_THAT(validate(convert_fc_weights(2, 2, 2, Layout::kNchw), {.shape = {9, 4}}).message(),
              HasSubstr("rows"));
  EXPECT_THAT(validate(flatten(), image(1 << 30, 1 << 30, 1 << 30, 1)).message(),
              HasSubstr("overflows"));
  EXPECT_THAT(validate(flatten(), image(1 << 20, 1 << 20, 2, 1)).message(), HasSubstr("limit"));
}

TEST(Planning, UsesWideIndicesPastTwoToThe31) {
  for (const char* text : {"op=flip_weights shape=3000x80000x3x3 dtype=u8",
                           "op=im2col shape=1200x64x56x56 kernel=3x3 pad=1,1,1,1 dtype=u8",
                           "op=flatten shape=2x3x4x4 dtype=u8 in_strides=4294967296,16,4,1"}) {
    const Problem problem = parse_problem(fields_of(text));
    const ClSpace space = problem.def->cl_space(problem, {});
    for (const ClVariant& variant : space) {
      EXPECT_THAT(plan_for(space, variant.preferred).program.options, HasSubstr("-DWIDE=1"))
          << text;
    }
  }
}

TEST(Configure, FillsTheOutputAndFoldsOuterDimensions) {
  TensorInfo in{.shape = {2, 3, 4, 1, 2}, .dtype = DataType::kQasymm8, .quantization = {0.5F, 9}};
  TensorInfo flat;
  TensorInfo shuffled;
  CpuOp op;
  require(op.configure(flatten(), in, flat));
  require(op.configure(channel_shuffle(2), in, shuffled));
  EXPECT_THAT(flat.shape, ElementsAre(6, 8));
  EXPECT_EQ(flat.quantization, in.quantization);
  EXPECT_EQ(shuffled.shape, in.shape);
  EXPECT_EQ(op.config_id(), "channel_shuffle_nchw_qasymm8_6x4x1x2_g2");
}

TEST(Configure, BuildsEachProgramOnceAndRefusesIllegalLaunches) {
  const ClFixture cl;
  ClOp op;
  TensorInfo out;
  require(op.configure(cl.context, flatten(), image(2, 4, 4, 4), out));
  LaunchConfig config = op.launch_config();
  config.lws = {32, 1, 1};
  require(op.configure(cl.context, flatten(), image(2, 4, 4, 4), out, &config));
  EXPECT_EQ(cl.context.cached_programs(), 1);

  for (const LaunchConfig& bad :
       std::vector<LaunchConfig>{{"nonesuch"},
                                 {config.variant, {{"vec", 3}, {"items", 1}}},
                                 {config.variant, config.params, LocalSize{0, 1, 1}},
                                 {config.variant, config.params, LocalSize{1 << 20, 1, 1}},
                                 {config.variant, config.params, LocalSize{8, 2, 1}}}) {
    EXPECT_EQ(op.configure(cl.context, flatten(), image(2, 4, 4, 4), out, &bad).code(),
              StatusCode::kIllegalLaunch);
  }
  EXPECT_EQ(op.launch_config(), config);
}

TEST(Run, RefusesShortBuffersAndOverlap) {
  const ClFixture& cl = shared_cl();
  const TensorInfo in = image(1, 4, 4, 4);
  std::vector<std::byte> host = counting(128);
  const Owned<cl_mem> both = cl.upload(host);
  for (const int64_t start : {63, 64, 65}) {
    TensorInfo out{.shape = {1, 64}, .dtype = in.dtype, .start = start};
    ClOp op;
    CpuOp cpu;
    require(op.configure(cl.context, flatten(), in, out));
    require(cpu.configure(flatten(), in, out));
    const std::string message = op.run(cl.queue.get(), both.get(), both.get()).message();
    EXPECT_THAT(message, HasSubstr(start == 63 ? "overlap" : start == 65 ? "needs 129" : ""));
    EXPECT_EQ(message.empty(), start == 64);
    if (start < 65) {
      EXPECT_EQ(cpu.run(host.data(), host.data(), cpu.window()).ok(), start == 64);
    }
  }
  EXPECT_EQ(cl.download(both.get()), host);
  EXPECT_EQ(host[127], std::byte{63});
  EXPECT_FALSE(ClOp().run(cl.queue.get(), both.get(), both.get()).ok());
}

TEST(ManagedWeights, RunOnceAndAreFreedOnTheLastRelease) {
  const ClFixture& cl = shared_cl();
  const TensorInfo info = image(1, 1, 2, 2);
  const Owned<cl_mem> weights = cl.upload(counting(4));
  WeightsManager manager;
  std::array<ManagedWeights, 3> shares;
  for (size_t i = 0; i < 3; ++i)
    require(manager.acquire(cl.context, flip_weights(), weights.get(), info, i / 2, shares[i]));
  EXPECT_EQ(manager.allocated_bytes(), 0);

  std::array<cl_mem, 3> outputs{};
  require(shares[0].run(cl.queue.get(), outputs[0]));
  const std::vector<std::byte> changed(4, std::byte{9});
  check_cl(internal::cl().EnqueueWriteBuffer(cl.queue.get(), weights.get(), CL_TRUE, 0, 4,
                                             changed.data(), 0, nullptr, nullptr),
           "write");
  require(shares[1].run(cl.queue.get(), outputs[1]));
  require(shares[2].run(cl.queue.get(), outputs[2]));
  EXPECT_EQ(outputs[0], outputs[1]);
  EXPECT_THAT(cl.download(outputs[1]),
              ElementsAre(std::byte{3}, std::byte{2}, std::byte{1}, std::byte{0}));
  EXPECT_EQ(cl.download(outputs[2]), changed);

  shares[0].release();
  EXPECT_EQ(manager.allocated_bytes(), 8);
  shares[1].release();
  EXPECT_EQ(manager.allocated_bytes(), 4);
  EXPECT_THAT(manager.acquire(cl.context, flatten(), weights.get(), info, 0, shares[0]).message(),
              HasSubstr("not a weight transform"));
}

TEST(ManagedWeights, AreKeyedByTheirParametersOnTheCpuToo) {
  const std::vector<std::byte> weights = counting(6);
  const TensorInfo info{.shape = {6, 1}, .dtype = DataType::kU8};
  WeightsManager manager;
  std::vector<std::byte> second_rows;
  std::array<ManagedWeights, 2> shares;
  for (const Layout layout : {Layout::kNchw, Layout::kNhwc}) {
    ManagedWeights& share = shares[second_rows.size()];
    const void* out = nullptr;
    require(manager.acquire(convert_fc_weights(2, 1, 3, layout), weights.data(), info, 0, share));
    require(share.run(out));
    second_rows.push_back(static_cast<const std::byte*>(out)[1]);
  }
  EXPECT_THAT(second_rows, ElementsAre(std::byte{3}, std::byte{2}));
}

}  // namespace
}  // namespace lwstune::testing
