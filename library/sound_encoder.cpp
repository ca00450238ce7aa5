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
constexpr std::int64_t kMostSecondsInWindows = 3600;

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
std::vector<float> decode_sound(const std::vector<std::byte>& content, int rate,
                                std::int64_t most_seconds) {
  SF_INFO info{};
  const SoundFile file = open_sound(content, info);
  std::vector<float> mono;
  std::vector<float> frames(static_cast<std::size_t>(info.channels) << 10U);
  while (std::ssize(mono) < (most_seconds + 1) * info.samplerate) {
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
    const std::int64_t most_seconds = rules_.overlap ? kMostSecondsInWindows : kMostSeconds;
    std::vector<float> samples = example.array
                                     ? example.array->values
                                     : decode_sound(content_of(example), rules_.rate, most_seconds);
    const std::size_t most = rules_.most.value_or(samples.size());
    Encoded encoded{.is_truncated = !rules_.overlap && samples.size() > most};
    if (encoded.is_truncated) samples.resize(most);
    if (samples.size() < rules_.least) throw Error("its sound is too short for the model");
    if (std::ssize(samples) > most_seconds * rules_.rate)
      throw Error("its sound is longer than {} s; cut it into pieces", most_seconds);
    for (std::span rest(samples);; rest = rest.subspan(most - rules_.overlap.value_or(0))) {
      const auto window = rest.first(std::min(most, rest.size()));
      encoded.windows.push_back(
          graph_.run({input_of("samples", "F32", {std::ssize(window)}, window)}));
      if (rest.size() <= most) return encoded;
    }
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
