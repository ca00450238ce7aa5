#include "analysis/roofline.hpp"
#include "fixtures/helpers.hpp"
#include "machine/cpu_kernels.hpp"
#include "machine/hazards.hpp"

namespace mlrace {
namespace {

using testing::AllOf;

TEST(Hazards, AreReadFromTheKernelsFiles) {
  const TemporaryFolder root;
  const auto put = [&](std::string_view name, std::string_view text) {
    make_folder((root / name).parent_path());
    write_file(root / name, text);
  };
  const auto found = [&] {
    std::string text;
    for (const Hazard& hazard : find_hazards({.cpus = {0}}, root / "")) text += hazard.what + "\n";
    return text;
  };
  put("proc/meminfo", "MemAvailable: 9000000 kB\nSwapTotal: 4194304 kB\nSwapFree: 1048576 kB\n");
  put("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "powersave\n");
  put("sys/class/power_supply/BAT0/status", "Discharging\n");
  EXPECT_THAT(found(), AllOf(HasSubstr("3.0 GiB is swapped out"), HasSubstr("'powersave'"),
                             HasSubstr("battery"), Not(HasSubstr("is free"))));
  put("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance\n");
  put("sys/class/power_supply/BAT0/scope", "Device\n");
  EXPECT_THAT(found(), AllOf(Not(HasSubstr("governor")), Not(HasSubstr("battery"))));
}

TEST(Ceilings, TheBandwidthKernelReadsEveryValue) {
  EXPECT_EQ(add_up(std::vector(4096, 0.5F)), 2048);
}

TEST(Roofline, TheLowerRoofCountsAndOnlyInFp32) {
  const Ceiling ceiling{{DeviceType::cpu}, "x", 4, 100e9, 10e9, 50'000'000};
  CaseResult outcome{
      .results = {{.latency_ms = {.median = 20}},
                  {.latency_ms = {.median = 5}, .effective = {{"precision", "int8"}}}}};
  place_on_roofline(outcome, {1e9, 60e6}, ceiling);
  EXPECT_DOUBLE_EQ(outcome.results[0].roofline.roofline_share.value_or(0), 0.5);
  place_on_roofline(outcome, {1e9, 200e6}, ceiling);
  EXPECT_DOUBLE_EQ(outcome.results[0].roofline.roofline_share.value_or(0), 0.75);
  EXPECT_DOUBLE_EQ(outcome.results[1].roofline.flop_per_s.value_or(0), 200e9);
  EXPECT_FALSE(outcome.results[1].roofline.roofline_share);

  const auto scaled = ceiling_for({.threads = 1}, {.cpu = "x", .cores = 4}, {ceiling});
  EXPECT_DOUBLE_EQ(scaled.value_or(Ceiling{}).flop_per_s, 25e9);
  EXPECT_FALSE(ceiling_for({}, {.cpu = "y", .cores = 4}, {ceiling}));
}

TEST(Roofline, CeilingThatIsBeatenGivesNoShares) {
  CaseResult outcome{.results = {{.latency_ms = {.median = 8}}, {.latency_ms = {.median = 20}}}};
  place_on_roofline(outcome, {.flops = 1e9}, {{DeviceType::cpu}, "x", 4, 100e9, 10e9});
  EXPECT_FALSE(outcome.results[0].roofline.roofline_share);
  EXPECT_FALSE(outcome.results[1].roofline.roofline_share);
  EXPECT_EQ(outcome.verdict.caveats.size(), 1);
}

TEST(Hazards, PrecisionWithoutInstructionsIsKnownBeforehand) {
  EXPECT_TRUE(lacks_instructions_for(Precision::bf16, "flags : avx2 f16c avx512f"));
  EXPECT_TRUE(lacks_instructions_for(Precision::mixed_fp16, "flags : f16c avx512_bf16"));
  EXPECT_FALSE(lacks_instructions_for(Precision::mixed_bf16, "flags : f16c avx512_bf16"));
  EXPECT_FALSE(lacks_instructions_for(Precision::fp16, "Features : asimd fphp asimdhp"));
  EXPECT_FALSE(lacks_instructions_for(Precision::fp32, "flags : sse2"));
}

}  // namespace
}  // namespace mlrace
