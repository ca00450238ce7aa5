#pragma once

#include "openvino/api.hpp"

namespace mlrace::openvino {

/// Has the request use `input` in place, which must be of the runtime's `type` and outlive the use.
inline void bind_input(const Api& api, InferRequest* request, std::size_t index, int type,
                       worker::Input& input) {
  input.data.reserve(1);  // Even an empty tensor needs an address.
  const StaticShape shape{std::ssize(input.shape), input.shape.data()};
  const auto tensor = api.make(kWrapTensor, kFreeTensor, type, shape, input.data.data());
  api.call(kSetInputTensor, request, index, tensor.get());
}

/// Its data stay with the request.
inline TensorView read_output(const Api& api, InferRequest* request, std::size_t index,
                              const std::string& name) {
  const auto tensor = api.make(kGetOutputTensor, kFreeTensor, request, index);
  const auto& type = worker::find_type(api.get<int>(kGetTensorType, tensor.get()), kTypes);
  const auto* data = static_cast<const std::byte*>(api.get<void*>(kGetTensorData, tensor.get()));
  const auto size = api.get<std::size_t>(kGetTensorBytes, tensor.get());
  TensorView view{name, type.dtype, {}, {data, size}};

  StaticShape extents{};
  const int status = api.find(kGetTensorShape)(tensor.get(), &extents);
  if (status != kOk && size == type.size) return view;  // It refuses to give a scalar's shape.
  api.check(status);
  view.shape.assign(extents.dims, extents.dims + extents.rank);
  api.call(kFreeShape, &extents);
  return view;
}

}  // namespace mlrace::openvino
