#pragma once

#include "host/ops/contract/blocking.hpp"

namespace warpnest::ops::contract {

/// The launches of `contract_staged` for an order, and their costs. Nothing if the parameters are illegal.
std::optional<core::recipe> staged_recipe(const form& f, const order& steps, const core::device_info& device,
                                          const staged_parameters& p);

}  // namespace warpnest::ops::contract
