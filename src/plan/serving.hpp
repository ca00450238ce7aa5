#pragma once

#include <span>
#include <string>
#include <vector>

#include "domain/plan.hpp"
#include "plan/options.hpp"

namespace mlrace {

// All of these throw InputError.

/// Sets what a served step asks for. For any other task, it refuses the options of serving.
void plan_requests(Case& step, const Options& options);

/// The served step under each of the loads that the options list.
std::vector<Case> under_each_load(const Case& step, const Options& options);

/// Sets the plan's rules for serving, and checks that its other options go with them.
void plan_serving(Plan& plan, const Options& options);

/// Whether the text in --stack is meant as a URL.
bool is_url(std::string_view text);

/// The user's own server. No error repeats the URL, which may hold a secret.
Contender contender_at_url(const std::string& url);

}  // namespace mlrace
