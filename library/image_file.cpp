#include "image_file.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include <gif_lib.h>
#include <spng.h>
#include <stb_image.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <turbojpeg.h>
#include <unistd.h>

#include <libexif/exif-data.h>
#include <re2/re2.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include "encoded.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace mlrace::bundle {
namespace {

using File = std::span<const unsigned char>;
using Colour = std::array<unsigned char, kColours>;
using Channels = std::vector<unsigned char>;

constexpr double kMostPixels = 100e6;
// A processor scales the shorter side up to its size, and the longer one with it.
constexpr std::int64_t kMostAspect = 100;

struct Picture {
  Picture(std::int64_t rows, std::int64_t columns) : height(rows), width(columns) {
    require_usual_size(height, width);
    rgb.resize(static_cast<std::size_t>(height * width * kColours));
  }

  std::int64_t height;
  std::int64_t width;
  Channels rgb;
  std::optional<int> orientation;  // From 1 to 8, as EXIF numbers them.
  std::optional<Colour> transparent;
};

template <typename Thing, typename Free>
auto owned(Thing* thing, Free free) {
  return std::unique_ptr<Thing, Free>(thing, free);
}

void require_sound(bool holds) {
  if (!holds) throw Error("its image is damaged");
}

// `data` is a JPEG file, or starts with EXIF's own header.
std::optional<int> exif_orientation(File data) {
  const auto exif = owned(exif_data_new_from_data(data.data(), static_cast<unsigned>(data.size())),
                          exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return std::nullopt;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

std::optional<int> chunk_orientation(File chunk) {
  Channels data{'E', 'x', 'i', 'f', 0, 0};
  if (!chunk.empty() && chunk.front() == 'E') data.clear();
  data.insert(data.end(), chunk.begin(), chunk.end());
  return exif_orientation(data);
}

std::optional<int> xmp_orientation(std::string_view text) {
  static const RE2 tag(R"(tiff:Orientation(?:="|>)([0-9]))", RE2::Latin1);
  int orientation = 0;
  return RE2::PartialMatch({text.data(), text.size()}, tag, &orientation)
             ? std::optional(orientation)
             : std::nullopt;
}

Picture read_jpeg(File file) {
  const auto decoder = owned(tjInitDecompress(), tjDestroy);
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = 0;
  require_sound(tjDecompressHeader3(decoder.get(), file.data(), file.size(), &width, &height,
                                    &sampling, &space) == 0);
  Picture picture(height, width);
  const bool has_black = space == TJCS_CMYK || space == TJCS_YCCK;
  Channels inks(has_black ? picture.rgb.size() / kColours * 4 : 0);
  const int failed = tjDecompress2(
      decoder.get(), file.data(), file.size(), (has_black ? inks : picture.rgb).data(), width, 0,
      height, has_black ? TJPF_CMYK : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS);
  // Pillow overlooks a warning, but not a file that ends early.
  require_sound(failed == 0 ||
                (tjGetErrorCode(decoder.get()) == TJERR_WARNING &&
                 !std::string_view(tjGetErrorStr2(decoder.get())).starts_with("Premature")));
  for (std::size_t pixel = 0; pixel < inks.size() / 4; ++pixel) {  // They are stored inverted.
    for (std::size_t colour = 0; colour < kColours; ++colour)
      picture.rgb[pixel * kColours + colour] = static_cast<unsigned char>(
          (inks[4 * pixel + colour] * inks[4 * pixel + 3] + UCHAR_MAX / 2) / UCHAR_MAX);
  }
  picture.orientation = exif_orientation(file);
  return picture;
}

// Pillow takes a palette's transparency for one colour only if all others are opaque.
std::optional<Colour> transparent_colour(spng_ctx* decoder, const spng_ihdr& header) {
  spng_trns chunk{};
  if (header.bit_depth == 16 || spng_get_trns(decoder, &chunk) != 0) return std::nullopt;
  const auto colour = [](auto... channels) {
    return Colour{static_cast<unsigned char>(channels)...};
  };
  if (header.color_type == SPNG_COLOR_TYPE_TRUECOLOR)
    return colour(chunk.red, chunk.green, chunk.blue);
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE) {
    const int grey = header.bit_depth == 1 ? chunk.gray * UCHAR_MAX : chunk.gray;
    return colour(grey, grey, grey);
  }
  const auto alphas = std::span(chunk.type3_alpha).first(chunk.n_type3_entries);
  const auto clear = static_cast<std::size_t>(std::ranges::find(alphas, 0) - alphas.begin());
  spng_plte palette{};
  if (clear == alphas.size() || std::ranges::count(alphas, UCHAR_MAX) + 1 != std::ssize(alphas) ||
      spng_get_plte(decoder, &palette) != 0)
    return std::nullopt;
  const spng_plte_entry& entry = std::span(palette.entries)[clear];
  return colour(entry.red, entry.green, entry.blue);
}

Picture read_png(File file) {
  const auto decoder = owned(spng_ctx_new(0), spng_ctx_free);
  spng_ihdr header{};
  require_sound(spng_set_png_buffer(decoder.get(), file.data(), file.size()) == 0 &&
                spng_get_ihdr(decoder.get(), &header) == 0);
  Picture picture(header.height, header.width);
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth == 16) {
    std::vector<std::uint16_t> greys(picture.rgb.size() / kColours);
    require_sound(
        spng_decode_image(decoder.get(), greys.data(), 2 * greys.size(), SPNG_FMT_PNG, 0) == 0);
    for (std::size_t at = 0; at < picture.rgb.size();
         ++at)  // Pillow clips them, and does not scale them.
      picture.rgb[at] = static_cast<unsigned char>(std::min<int>(greys[at / kColours], UCHAR_MAX));
  } else {
    require_sound(spng_decode_image(decoder.get(), picture.rgb.data(), picture.rgb.size(),
                                    SPNG_FMT_RGB8, 0) == 0);
  }
  spng_decode_chunks(decoder.get());
  picture.transparent = transparent_colour(decoder.get(), header);
  if (spng_exif exif{}; spng_get_exif(decoder.get(), &exif) == 0)
    picture.orientation =
        chunk_orientation({reinterpret_cast<const unsigned char*>(exif.data), exif.length});
  return picture;
}

Picture read_webp(File file) {
  const WebPData data{file.data(), file.size()};
  int width = 0;
  int height = 0;
  require_sound(WebPGetInfo(file.data(), file.size(), &width, &height) != 0);
  Picture picture(height, width);
  // It gives the first frame of any file.
  const auto decoder = owned(WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  std::uint8_t* rgba = nullptr;
  int time = 0;
  require_sound(decoder && WebPAnimDecoderGetNext(decoder.get(), &rgba, &time) != 0);
  for (std::size_t at = 0; at < picture.rgb.size(); ++at)
    picture.rgb[at] = rgba[at + at / kColours];
  if (WebPChunkIterator exif{};
      WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder.get()), "EXIF", 1, &exif) != 0)
    picture.orientation = chunk_orientation({exif.chunk.bytes, exif.chunk.size});
  return picture;
}

// The first frame. A transparent pixel has its colour in the palette.
Picture read_gif(File file) {
  const auto take = [](GifFileType* gif, GifByteType* to, int wanted) {
    File& rest = *static_cast<File*>(gif->UserData);
    const File some = rest.first(std::min(rest.size(), static_cast<std::size_t>(wanted)));
    std::ranges::copy(some, to);
    rest = rest.subspan(some.size());
    return static_cast<int>(some.size());
  };
  const auto gif = owned(DGifOpen(&file, take, nullptr),
                         [](GifFileType* open) { DGifCloseFile(open, nullptr); });
  require_sound(gif != nullptr);
  Picture picture(gif->SHeight, gif->SWidth);
  GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
  for (GifRecordType record{}; record != IMAGE_DESC_RECORD_TYPE;) {
    require_sound(DGifGetRecordType(gif.get(), &record) == GIF_OK &&
                  record != TERMINATE_RECORD_TYPE);
    int code = 0;
    GifByteType* block = nullptr;
    if (record == EXTENSION_RECORD_TYPE)
      require_sound(DGifGetExtension(gif.get(), &code, &block) == GIF_OK);
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(*block, block + 1, &control);
    while (block != nullptr) require_sound(DGifGetExtensionNext(gif.get(), &block) == GIF_OK);
  }
  require_sound(DGifGetImageDesc(gif.get()) == GIF_OK);
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  if (palette == nullptr || frame.Width != picture.width || frame.Height != picture.height)
    throw Error("its GIF has no palette, or its first frame does not fill it");

  const auto colour_at = [&](int index) {
    const GifColorType own = index < palette->ColorCount ? palette->Colors[index] : GifColorType{};
    return Colour{own.Red, own.Green, own.Blue};
  };
  if (control.TransparentColor >= 0) picture.transparent = colour_at(control.TransparentColor);

  using Pass = std::pair<int, int>;  // Its first row, and the step to the next.
  const std::vector<Pass> interlaced{{0, 8}, {4, 8}, {2, 4}, {1, 2}};
  Channels line(static_cast<std::size_t>(frame.Width));
  for (const auto& [first, step] : frame.Interlace ? interlaced : std::vector<Pass>{{0, 1}}) {
    for (std::int64_t row = first; row < frame.Height; row += step) {
      require_sound(DGifGetLine(gif.get(), line.data(), frame.Width) == GIF_OK);
      for (auto to = picture.rgb.begin() + row * frame.Width * kColours; const int index : line) {
        to = std::ranges::copy(colour_at(index), to).out;
      }
    }
  }
  return picture;
}

Picture read_tiff(File file) {
  TIFFSetErrorHandler(nullptr);
  TIFFSetWarningHandler(nullptr);
  const int descriptor = memfd_create("image", MFD_CLOEXEC);
  const bool is_held = pwrite(descriptor, file.data(), file.size(), 0) == std::ssize(file);
  const auto tiff = owned(is_held ? TIFFFdOpen(descriptor, "image", "r") : nullptr, TIFFClose);
  if (!tiff) close(descriptor);
  require_sound(tiff != nullptr);
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint16_t bits = 1;
  std::uint16_t extras = 0;
  std::uint16_t* kinds = nullptr;
  std::uint16_t orientation = 1;
  // NOLINTBEGIN(*-vararg): the library has no other way.
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits);
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
  // NOLINTEND(*-vararg)
  if (bits > CHAR_BIT || extras > 0)
    throw Error("its TIFF has more than 8 bits or an alpha channel; save it as PNG");
  Picture picture(height, width);
  std::vector<std::uint32_t> pixels(picture.rgb.size() / kColours);
  require_sound(
      TIFFReadRGBAImageOriented(tiff.get(), width, height, pixels.data(), orientation, 1) != 0);
  for (std::size_t at = 0; at < picture.rgb.size(); ++at)
    picture.rgb[at] =
        static_cast<unsigned char>(pixels[at / kColours] >> (CHAR_BIT * (at % kColours)));
  picture.orientation = orientation;
  return picture;
}

// BMP and PPM, which hold their pixels as they are.
Picture read_plain(File file) {
  const int size = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int colours = 0;
  require_sound(stbi_info_from_memory(file.data(), size, &width, &height, &colours) != 0);
  if (stbi_is_16_bit_from_memory(file.data(), size) != 0)
    throw Error("its PPM has 16 bits; save it as PNG");
  Picture picture(std::abs(height), width);
  const auto pixels =
      owned(stbi_load_from_memory(file.data(), size, &width, &height, &colours, kColours),
            stbi_image_free);
  require_sound(pixels != nullptr);
  std::copy_n(pixels.get(), picture.rgb.size(), picture.rgb.begin());
  return picture;
}

// A camera stores a picture as its sensor lay, and notes how to turn it.
worker::Input upright(worker::Input image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const std::int64_t height = image.shape[0];
  const std::int64_t width = image.shape[1];
  const bool swaps_axes = orientation >= 5;
  const bool flips_rows = contains(std::array{3, 4, 6, 7}, orientation);
  const bool flips_columns = contains(std::array{2, 3, 7, 8}, orientation);
  worker::Input turned = image;
  if (swaps_axes) turned.shape = {width, height, kColours};
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const std::int64_t y = flips_rows ? height - 1 - row : row;
      const std::int64_t x = flips_columns ? width - 1 - column : column;
      const std::int64_t to = swaps_axes ? x * height + y : y * width + x;
      std::copy_n(image.data.begin() + (row * width + column) * kColours, kColours,
                  turned.data.begin() + to * kColours);
    }
  }
  return turned;
}

}  // namespace

void require_usual_size(std::int64_t height, std::int64_t width) {
  if (height < 1 || width < 1) throw Error("its image has no pixels");
  if (static_cast<double>(height) * static_cast<double>(width) > kMostPixels)
    throw Error("its image of {}x{} has more than 100 million pixels", width, height);
  if (std::max(height, width) > kMostAspect * std::min(height, width))
    throw Error("its image of {}x{} is more than {} times as long as wide", width, height,
                kMostAspect);
}

worker::Input decode_image(std::span<const std::byte> content, bool whitens_transparent) {
  static constexpr auto kReaders =
      std::to_array<std::pair<std::string_view, Picture (*)(File)>>({{"\xFF\xD8", read_jpeg},
                                                                     {"\x89PNG", read_png},
                                                                     {"RIFF", read_webp},
                                                                     {"GIF8", read_gif},
                                                                     {"II*", read_tiff},
                                                                     {"MM", read_tiff},
                                                                     {"BM", read_plain},
                                                                     {"P5", read_plain},
                                                                     {"P6", read_plain}});
  const std::string_view text(reinterpret_cast<const char*>(content.data()), content.size());
  const auto* reader =
      std::ranges::find_if(kReaders, [&](const auto& one) { return text.starts_with(one.first); });
  if (reader == kReaders.end())
    throw Error("it is no image in JPEG, PNG, WebP, GIF, TIFF, BMP or PPM");
  Picture picture =
      reader->second({reinterpret_cast<const unsigned char*>(content.data()), content.size()});
  if (const auto transparent = picture.transparent; transparent && whitens_transparent) {
    const auto& colour = *transparent;
    for (auto pixel = picture.rgb.begin(); pixel != picture.rgb.end(); pixel += kColours) {
      if (std::equal(pixel, pixel + kColours, colour.begin()))
        std::fill_n(pixel, kColours, UCHAR_MAX);
    }
  }
  // XMP lies in a file as plain text, and counts only where EXIF says nothing.
  const int orientation =
      picture.orientation ? *picture.orientation : xmp_orientation(text).value_or(1);
  return upright(input_of("image", "U8", {picture.height, picture.width, kColours}, picture.rgb),
                 orientation);
}

}  // namespace mlrace::bundle
