#include <numeric>

#include <sndfile.h>
#include <soxr.h>
#include <sys/mman.h>
#include <unistd.h>

#include "encoder.hpp"
#include "media_file.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {
namespace {

// For a model that hears all of a sound at once, and whose attention grows with the square of it.
constexpr std::int64_t kMostSeconds = 120;

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

SoundFile open_sound(const std::vector<std::byte>& content, SF_INFO& info) {
  const int descriptor = memfd_create("sound", MFD_CLOEXEC);
  if (pwrite(descriptor, content.data(), content.size(), 0) != std::ssize(content)) {
    close(descriptor);
    throw Error("cannot hold its sound: {}", last_system_error());
  }
  SoundFile file(sf_open_fd(descriptor, SFM_READ, &info, /*close_desc=*/SF_TRUE), sf_close);
  if (!file) throw Error("it is no sound in WAV, FLAC, Ogg, MP3 or AIFF");
  return file;
}

// One channel at `rate`, of at most a second more than the limit.
std::vector<float> decode_sound(const std::vector<std::byte>& content, int rate) {
  SF_INFO info{};
  const SoundFile file = open_sound(content, info);
  std::vector<float> mono;
  std::vector<float> frames(static_cast<std::size_t>(info.channels) << 10U);
  while (std::ssize(mono) < (kMostSeconds + 1) * info.samplerate) {
    const auto end = frames.begin() + sf_read_float(file.get(), frames.data(), std::ssize(frames));
    if (end == frames.begin()) break;
    for (auto frame = frames.begin(); frame != end; frame += info.channels) {
      mono.push_back(std::reduce(frame, frame + info.channels) / static_cast<float>(info.channels));
    }
  }
  if (info.samplerate == rate) return mono;
  std::vector<float> resampled(
      mono.size() * static_cast<std::size_t>(rate) / static_cast<std::size_t>(info.samplerate) + 1);
  std::size_t made = 0;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  if (const soxr_error_t error =
          soxr_oneshot(info.samplerate, rate, 1, mono.data(), mono.size(), nullptr,
                       resampled.data(), resampled.size(), &made, nullptr, &quality, nullptr)) {
    throw Error("cannot resample its sound: {}", error);
  }
  resampled.resize(made);
  return resampled;
}

class SoundEncoder final : public Encoder {
 public:
  SoundEncoder(const Pipeline& pipeline, const Graphs& graphs)
      : rules_(pipeline.sound), graph_(graphs.load_processor(Manifest::kEncoder)) {}

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const override {
    if (example.array && example.array->shape.size() != 1)
      throw Error("its sound is {}, not one row of samples", format_shape(example.array->shape));
    std::vector<float> samples =
        example.array ? example.array->values : decode_sound(content_of(example), rules_.rate);
    const std::size_t most = rules_.most.value_or(samples.size());
    const bool is_truncated = samples.size() > most;
    if (is_truncated) samples.resize(most);
    if (samples.size() < rules_.least) throw Error("its sound is too short for the model");
    if (std::ssize(samples) > kMostSeconds * rules_.rate)
      throw Error("its sound is longer than {} s; cut it into pieces", kMostSeconds);
    return {graph_.run({input_of("samples", "F32", {std::ssize(samples)}, samples)}), is_truncated};
  }

 private:
  SoundRules rules_;
  SharedGraph graph_;
};

}  // namespace

std::unique_ptr<Encoder> sound_encoder(const Pipeline& pipeline, const Graphs& graphs) {
  return std::make_unique<SoundEncoder>(pipeline, graphs);
}

}  // namespace mlrace::bundle
