#include "encoder.hpp"
#include "support/error.hpp"

namespace mlrace::bundle {
namespace {

class ArrayEncoder final : public Encoder {
 public:
  explicit ArrayEncoder(Ports ports) : ports_(std::move(ports)) {}

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const override {
    Encoded::Window inputs;
    for (const auto& [name, dtype, batch_shape] : ports_) {
      const Bundle::Array& array = array_for(name, example);
      require_filled(array);
      const Shape like(batch_shape.begin() + 1, batch_shape.end());
      if (array.shape.size() != like.size()) {
        throw Error("its {} is {}, and the model takes the likes of {}", name,
                    format_shape(array.shape), format_shape(like));
      }
      inputs.push_back(input_of(name, "F32", array.shape, array.values));
      inputs.back().convert_to(dtype);
    }
    return {{std::move(inputs)}};
  }

 private:
  [[nodiscard]] const Bundle::Array& array_for(const std::string& name,
                                               const Bundle::Example& example) const {
    if (example.array && ports_.size() == 1) return *example.array;
    const auto found = example.inputs.find(name);
    if (found == example.inputs.end()) throw Error("it has no array {}", name);
    return found->second;
  }

  Ports ports_;
};

}  // namespace

std::unique_ptr<Encoder> array_encoder(const Ports& ports) {
  return std::make_unique<ArrayEncoder>(ports);
}

void require_filled(const Bundle::Array& array) {
  double expected = 1;  // An integer could overflow.
  for (const std::int64_t extent : array.shape)
    expected *= static_cast<double>(std::max<std::int64_t>(extent, 0));
  if (array.values.empty() || expected != static_cast<double>(array.values.size())) {
    throw Error("its array of {} has {}", format_shape(array.shape),
                count_of(array.values.size(), "value"));
  }
}

}  // namespace mlrace::bundle
