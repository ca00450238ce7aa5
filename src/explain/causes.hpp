#pragma once

#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "explain/account.hpp"

namespace mlrace {

/// All that is known of one contender's slowness.
struct Symptoms {
  const Contender& contender;
  const Stack& stack;
  Case spec;  ///< As the contender runs it.
  const Result& result;
  const CallProfile& profile;
  double attention_share = 0;
  double padding_share = 0;
  int cores = 1;
  bool emulates_precision = false;
};

/// A remedy that is yet to be raced.
struct Proposal {
  Remedy remedy;
  Contender changed;
};

/// One for each known cause that shows, and for which the stack has a remedy that is not in use.
std::vector<Proposal> propose_remedies(const Symptoms& symptoms);

}  // namespace mlrace
