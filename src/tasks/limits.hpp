#pragma once

#include <optional>

#include "domain/catalogue.hpp"
#include "domain/failure.hpp"
#include "domain/plan.hpp"

namespace mlrace {

// What is known not to run, without trying.

/// Why the stack cannot run the case on any model, if it cannot.
std::optional<Failure> why_unsupported(const Stack& stack, const Case& spec);
/// Why no built-in stack can do the case's task with this model, if none can.
std::optional<Failure> why_unsupported(const Signature& model, const Case& spec);
/// Why the stack lacks the architecture, at the versions that mlrace installs.
std::optional<Failure> why_unsupported(const Stack& stack, const Signature& model,
                                       const Case& spec);

/// The first of these that holds in `plan`. `model` is null where there is none.
std::optional<Failure> why_unsupported(const Stack& stack, const Signature* model, const Case& spec,
                                       const Plan& plan);

/// What the weights take in the case's precision, with their gradients and the optimizer's state if
/// all of them train. No stack needs less.
Bytes state_bytes(double parameters, const Case& spec);

/// An `out_of_memory`, if no built-in stack could even hold the model within `limit`.
std::optional<Failure> why_too_large(const Signature& model, const Case& spec, Bytes limit);

/// A `too_long`, if the case needs more positions than the model has.
std::optional<Failure> why_too_long(const Signature& model, const Case& spec);

}  // namespace mlrace
